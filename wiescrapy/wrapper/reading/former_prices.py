"""Telling a struck-out price from the one that has replaced it."""

from __future__ import annotations

import re
from itertools import islice

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.nodes import Position
from wiescrapy.records.markup import former_mark
from wiescrapy.values.numbers import NUMBER
from wiescrapy.wrapper.reading.positions import ALL_THAT_IS_SEEN, plain, region

_DISCOUNT = re.compile(r"(?:\bsave\w*:?|[-−–])\s*$", re.IGNORECASE)
_LEVELS = 4
LONGEST_PRICE = 40


class FormerPrices:
    """One page's ways of striking out. `exempt` has the tags and classes that an example had."""

    def __init__(self, page: Page):
        self._page = page
        self._marks: dict[tuple[str, str | None, str | None], str] = {}

    def holder(self, element: Element, exempt: frozenset[str]) -> Element | None:
        """Return the element that strikes this one out, if any."""
        above: Element | None = element
        for _ in range(_LEVELS):
            if above is None:
                break
            if self._strikes(above, exempt):
                return above
            above = above.getparent()
        return None

    def inside(self, element: Element, exempt: frozenset[str]) -> list[Element]:
        return [inner for inner in element.iterdescendants() if self._strikes(inner, exempt)]

    def successor(self, holder: Element, value: str) -> tuple[str, Element] | None:
        """Return the nearest amount beside a struck one that is written as it is, and its place."""
        if len(parts := NUMBER.split(value)) != 2:
            return None
        before, behind = (re.escape(part.strip()) for part in parts)
        pattern = re.compile(
            rf"(?<![\d.,]){before}\s*(?:{NUMBER.pattern})\s*{behind}(?![\d%]|[.,]\d|\s*(?:%|off\b))"
        )
        for above in islice(holder.iterancestors(), _LEVELS - 1):
            text = plain(region(Position(above), ALL_THAT_IS_SEEN, self.inside(above, frozenset())))
            if len(text) > 2 * LONGEST_PRICE:
                break
            for match in pattern.finditer(text):
                if not _DISCOUNT.search(text[: match.start()]) and match[0][0] not in "-−":
                    return match[0].strip(), above
        return None

    def _strikes(self, element: Element, exempt: frozenset[str]) -> bool:
        look = element.tag, element.get("class"), element.get("style")
        if look not in self._marks:
            self._marks[look] = former_mark(element, self._page)
        mark = self._marks[look]
        if not mark or mark in exempt:
            return False
        # A class such as `was-now` stands round both prices.
        return mark[0] != "." or len(NUMBER.findall(text_in(element))) == 1
