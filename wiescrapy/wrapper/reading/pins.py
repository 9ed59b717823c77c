"""Fields that the user has pinned to a CSS or XPath selector."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from lxml import etree

from wiescrapy.errors import InputError
from wiescrapy.page import Element, Page, collapse, text_in
from wiescrapy.page.attributes import is_link
from wiescrapy.records import as_list
from wiescrapy.wrapper.reading.analysis import Given
from wiescrapy.wrapper.reading.cutter import Cutter
from wiescrapy.wrapper.reading.values import absolute_link

_XPATH = re.compile(r"[(/]|\.\.?(?:/|$)|[a-z-]+::|(?:string|normalize-space|substring[a-z-]*)\(")
_CSS_PSEUDO = re.compile(r"::(?:text|attr\()")


class _Selected(NamedTuple):
    text: str
    element: Element
    attribute: str | None = None


@dataclass
class Pin:
    name: str
    selector: str
    """XPath if it begins with `/`, `./` or `(`; else CSS, with `::text` and `::attr()`."""
    many: bool = False
    cutter: Cutter | None = None

    def __post_init__(self) -> None:
        self._select(etree.Element("html"))

    @cached_property
    def _xpath(self) -> etree.XPath:
        if _XPATH.match(self.selector) and not _CSS_PSEUDO.search(self.selector):
            return etree.XPath(self.selector)
        from parsel.csstranslator import css2xpath

        return etree.XPath(css2xpath(self.selector))

    def read(self, page: Page, records: Sequence[Sequence[Element]]) -> list[Given]:
        """Return the values for each record, given the elements that the record is made of."""
        found: list[list[_Selected]] = [[] for _ in records]
        owners = {element: place for place, own in enumerate(records) for element in own}
        is_relative = _XPATH.match(self.selector) and not self.selector.lstrip("(").startswith("/")
        for scope in owners if is_relative else [page.root]:
            for selected in self._select(scope):
                lineage = (
                    (scope,)
                    if is_relative
                    else (selected.element, *selected.element.iterancestors())
                )
                if (place := next((owners[e] for e in lineage if e in owners), None)) is not None:
                    found[place].append(selected)
        return [self._given(selected, page) for selected in found]

    def _given(self, selected: list[_Selected], page: Page) -> Given:
        values, elements, attribute = [], [], None
        for text, element, attribute in selected:
            if text := collapse(self.cutter.cut(text) if self.cutter else text):
                is_address = attribute and is_link(attribute) and not self.cutter
                values.append(absolute_link(page, text) if is_address else text)
                elements.append(element)
        kept = values if self.many else values[:1]
        return Given(self.name.split("."), self.many, kept, "selector", elements, attribute)

    def _select(self, scope: Element) -> list[_Selected]:
        from cssselect import SelectorError

        try:
            found: Any = self._xpath(scope)
        except (etree.XPathError, SelectorError, ValueError) as error:
            raise InputError(
                f"the selector {self.selector!r} of the field {self.name!r} is neither CSS nor "
                f"XPath: {error}."
            ) from error
        return [_described(each, scope) for each in as_list(found)]


def _described(found: Any, scope: Element) -> _Selected:
    if etree.iselement(found):
        return _Selected(text_in(found), found)
    if not isinstance(found, str):
        return _Selected(f"{found:g}" if isinstance(found, float) else str(found).lower(), scope)
    element = found.getparent() if hasattr(found, "getparent") else None
    if element is not None and getattr(found, "is_tail", False):
        element = element.getparent()
    return _Selected(
        str(found), scope if element is None else element, getattr(found, "attrname", None)
    )
