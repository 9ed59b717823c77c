"""Telling a struck-out price from the one that has replaced it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.visibility import hides
from wiescrapy.values.numbers import NUMBER
from wiescrapy.wrapper.reading.positions import EVERYTHING, Position, plain, region

_TAGS = frozenset({"del", "s", "strike"})
_NAME = re.compile(
    r"(?!has|with|no-|is-)(?:.*[-_])?(?:old|was|strike\w*|struck|crossed|line-?through|rrp|msrp)(?:[-_].*)?"
    r"|(?!has|with|no-|is-).*(?:(?:old|was|original|previous|compare|list)[-_]*(?:at[-_]*)?price"
    r"|price[-_]*(?:item[-_]*)?(?:old|was|original|previous|compare|before)|compare[-_]?at).*"
)
_DISCOUNT = re.compile(r"(?:\bsave\w*:?|[-−–])\s*$", re.IGNORECASE)
_LEVELS = 4
LONGEST_PRICE = 40


class FormerPrices:
    """One page's ways of striking out. `exempt` has the tags and classes that an example had."""

    def __init__(self, page: Page):
        self._page = page
        self._marks: dict[tuple[str, str | None, str | None], str | None] = {}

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
            skipped = [*self.inside(above, frozenset()), *filter(hides, above.iterdescendants())]
            text = plain(region(Position(above), EVERYTHING, skipped))
            if len(text) > 2 * LONGEST_PRICE:
                break
            for match in pattern.finditer(text):
                if not _DISCOUNT.search(text[: match.start()]) and match[0][0] not in "-−":
                    return match[0].strip(), above
        return None

    def _strikes(self, element: Element, exempt: frozenset[str]) -> bool:
        look = element.tag, element.get("class"), element.get("style")
        if look not in self._marks:
            self._marks[look] = self._mark(*look)
        mark = self._marks[look]
        if mark is None or mark in exempt:
            return False
        # A class such as `was-now` stands round both prices.
        return mark[0] != "." or len(NUMBER.findall(text_in(element))) == 1

    def _mark(self, tag: str, classes: str | None, style: str | None) -> str | None:
        if tag in _TAGS:
            return tag
        if style and "line-through" in style:
            return "style"
        styled = self._page.striking_classes
        names = (n for n in (classes or "").split() if _is_former(n) or n in styled)
        return next((f".{name}" for name in names), None)


@lru_cache(maxsize=8192)
def _is_former(name: str) -> bool:
    return _NAME.fullmatch(name[:60].lower()) is not None
