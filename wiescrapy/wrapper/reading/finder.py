"""Which positions are worth scoring: first where the examples were, and only then everywhere."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from lxml import etree

from wiescrapy.page import Element
from wiescrapy.page.attributes import attribute_text
from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.reading.positions import elements, has_text, is_blank, text_positions

ROUTE = re.compile(r"\.(?:/(?:[a-z][a-z0-9-]*|\*)(?:\[\d{1,6}\])?){0,256}")


@dataclass
class Finder:
    routes: list[list[str]]
    """XPaths from a fragment's root, in tiers from the narrowest."""
    tags: list[str]
    attributes: list[str]
    """Where the examples' values were: attributes by name, and "" for text."""
    tails: bool
    """Whether a value has begun after a child element."""
    spans: bool

    def __post_init__(self) -> None:
        if not all(tier and all(map(ROUTE.fullmatch, tier)) for tier in self.routes):
            raise ValueError("a route is malformed")

    @cached_property
    def _tiers(self) -> list[etree.XPath]:
        return [etree.XPath("|".join(tier)) for tier in self.routes]

    @cached_property
    def _is_simple(self) -> bool:
        return self.attributes == [""] and not self.tails

    def routed(self, root: Element) -> Iterator[list[Element]]:
        """Yield the elements that each tier of routes leads to."""
        for tier in self._tiers:
            yield cast("list[Element]", tier(root))

    def at(self, found: Iterable[Element]) -> list[Position]:
        """Return the positions of these elements that are of the examples' kind."""
        if self._is_simple:
            return [Position(element) for element in found if has_text(element)]
        positions = []
        for element in found:
            for name in self.attributes:
                if name:
                    if not is_blank(attribute_text(element, name)):
                        positions.append(Position(element, None, name))
                elif has_text(element):
                    positions.append(Position(element))
                    if self.tails:
                        tails = text_positions(element, self.spans)
                        positions += [tail for tail in tails if tail.after is not None]
        return positions

    def everywhere(self, root: Element) -> list[Position]:
        found = elements(root)
        positions = self.at(element for element in found if element.tag in self.tags)
        for name in self.attributes:
            if name:
                positions += [
                    Position(e, None, name) for e in found if attribute_text(e, name).strip()
                ]
            else:
                positions += [position for e in found for position in text_positions(e)]
        return list(dict.fromkeys(positions))
