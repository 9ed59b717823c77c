"""What a list's page says of the list's length: "1–20 of 203", "Page 1 of 4", `"total": 64`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from wiescrapy.page.json_paging import stated_counts
from wiescrapy.page.paging import is_first_page
from wiescrapy.values.lexicon import meanings_in, phrases

if TYPE_CHECKING:
    from wiescrapy.page import Page

_NUMBER = r"(?<![\d.,$£€])(\d{1,3}(?:[,.  ]\d{3})+|\d{1,9})(?![\d%+]|[.,]\d)"
_LONGEST_LINE = 120


class Total(NamedTuple):
    records: int
    """How many the list has from this page on."""
    on_this_page: int | None = None
    """How many of them the same words say that this page shows."""


class Counts(NamedTuple):
    totals: list[Total]
    pages_left: int = 0
    """After this one."""

    def total(self, rows: int) -> int | None:
        """Return the total that is plainly about a list of which this page has `rows` records."""
        borne_out = {each.records for each in self.totals if each.on_this_page == rows}
        # A bare number among others counts something else, as those of a shop's filters do.
        bare = {each.records for each in self.totals if each.on_this_page is None}
        found = borne_out or bare
        return max(found) if len(found) == 1 and max(found) >= rows else None


def find_counts(page: Page) -> Counts:
    is_first = is_first_page(page.url or "")
    if page.json is not None:
        stated, left = stated_counts(page.json)
        return Counts([Total(stated)] if stated is not None and is_first else [], left)
    in_range, some_of, bare, page_of = _patterns()
    totals, pages_left = [], set[int]()
    for line, is_content in _lines(page):
        if found := page_of.search(line):
            number, last = _numbers(found)
            pages_left |= {last - number} if 0 < number <= last else set()
        if found := in_range.search(line):
            first, last, total = _numbers(found)
            totals += [Total(total - max(first, 1) + 1, last - first + 1)] * (
                first <= last <= total
            )
        elif is_first and (found := some_of.search(line)):
            totals.append(Total(*reversed(_numbers(found))))
        elif is_first and is_content and (found := bare.match(line)):
            totals += [Total(*_numbers(found))] * ("each" not in meanings_in(line))
    # Of two pagers, either may be the list's.
    return Counts(totals, min(pages_left, default=0))


def _numbers(found: re.Match[str]) -> list[int]:
    return [int(re.sub(r"\D", "", group)) for group in found.groups()]


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    of, results, found, page = (
        f"(?:{'|'.join(map(re.escape, sorted(phrases()[meaning], key=len, reverse=True)))})"
        for meaning in ("out_of", "results", "found", "page")
    )
    of, results = rf"\s?(?:[^\W\d]+\s)?(?:{of}|/)\s?", rf"\s?{results}(?![a-zа-я])"
    return tuple(
        re.compile(pattern, re.IGNORECASE)
        for pattern in (
            rf"{_NUMBER}(?:\s?[-–—]\s?|\s[^\W\d]{{1,3}}\s){_NUMBER}{of}{_NUMBER}",
            rf"{_NUMBER}{of}{_NUMBER}{results}",
            rf"(?:{found}:?\s?)?{_NUMBER}{results}",
            rf"(?<![a-z]){page}:?\s?{_NUMBER}{of}{_NUMBER}(?!{results})",
        )
    )


def _lines(page: Page) -> Iterator[tuple[str, bool]]:
    """Yield the short lines with a number, and whether each is content that is not a link."""
    texts = page.texts
    starts = [number for number, opens in enumerate(texts.opens_line) if opens or not number]
    for start, end in zip(starts, [*starts[1:], len(texts.nodes)], strict=False):
        if 0 in texts.unseen[start:end]:
            # With tabs, so that the numbers of a pager's links do not run together.
            line = "\t".join([texts.strings[number] for number in texts.seen(range(start, end))])
            element = texts.nodes[start].element
            if len(line) <= _LONGEST_LINE and any(map(str.isdigit, line)):
                is_link = element.tag == "a" or next(element.iterancestors("a"), None) is not None
                yield line, not is_link and page.regions[element] == "content"
