"""What a wrapper makes of one page."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from wiescrapy.page import Element
from wiescrapy.records import Record


class Location(NamedTuple):
    """Where a value stands."""

    field: str
    """A field of a nested record is named like `offers.price`."""
    text: str
    element: Element
    attribute: str | None


@dataclass
class Extraction:
    fits: bool = False
    fit: float = 0.0
    """From 0 to 1: how much the page is of the examples' kind."""
    records: list[Record] = field(default_factory=list)
    confidences: list[float] = field(default_factory=list)
    """For each record, the chance that it is wholly right."""
    unparsed: dict[str, int] = field(default_factory=dict)
    """For each typed field, how many values were kept as text."""
    texts: list[tuple[str, str]] = field(default_factory=list, repr=False)
    """Every value with its field, as the page has it, before any type is applied."""
    locate: Callable[[], list[list[Location]]] = field(default=list, repr=False, compare=False)
    reason: str = field(default="", compare=False)
    """Why the page fits or does not, in a few words."""
    outline: Callable[[], list[list[Element]]] = field(default=list, repr=False, compare=False)

    @cached_property
    def locations(self) -> list[list[Location]]:
        """For each record, where its values stand."""
        return self.locate()

    @cached_property
    def extents(self) -> list[list[Element]]:
        """For each record, the elements that make it up. Only a saved table's list knows them."""
        return self.outline() or [[] for _ in self.records]
