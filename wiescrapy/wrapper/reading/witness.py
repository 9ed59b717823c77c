"""JSON-LD as a second witness: it chooses among a page's texts, and checks what was read.

It never adds a value that the page does not show, since markup for search engines goes stale.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from wiescrapy.page import Element, Page
from wiescrapy.page.paths import class_step
from wiescrapy.page.visibility import is_struck
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.reading.analysis import FoundRecord, Given
from wiescrapy.wrapper.reading.best_path import Match
from wiescrapy.wrapper.reading.embedded import DataField

_LEAST_PART = 24
"""A text this long is not inside a longer one by chance."""
_LEAST_WHOLE = 2
"""One character stands on any page."""
_MOST_TRIES = 200
_AMOUNT = re.compile(r"\D{0,4}\d[\d.,\s]*\D{0,4}")


def testify(witnesses: Sequence[DataField], found: FoundRecord, page: Page) -> None:
    shown = None
    for witness in witnesses:
        if not (said := witness.read(page)):
            continue
        matches = [match for match in found.matches if match.state.name == witness.name]
        read = [fold(value) for match in matches for value in match.values]
        folded = list(map(fold, said))
        found.testimony[witness.name] = "agrees" if read == folded else "differs"
        if read == folded or _is_outranked(matches, witness, said, read[: len(said)] == folded):
            continue
        shown = shown or _Shown(page)
        places = [shown.find(text, witness.many) for text in folded]
        if elements := [place for place in places if place is not None] * (None not in places):
            if _adds_subheadings(matches, read, folded, elements):
                continue
            found.given[witness.name] = Given(witness.path, witness.many, said, "witness", elements)
            found.testimony[witness.name] = "overrules"


def _is_outranked(
    matches: list[Match], witness: DataField, said: list[str], is_prefix: bool
) -> bool:
    """Any amount may stand on a page, as the site's name does. Data may list only some items."""
    if not matches or matches[0].state.items:
        return False
    is_weak = said == [witness.constant] or _AMOUNT.fullmatch(said[0]) is not None
    return is_prefix or (matches[0].is_sure and is_weak)


def _adds_subheadings(
    matches: list[Match], read: list[str], said: list[str], places: list[Element]
) -> bool:
    """Whether the data has every item that was read, and others only in markup of their own."""
    steps = {class_step(e) for text, e in zip(said, places, strict=True) if text in read}
    others = {class_step(e) for text, e in zip(said, places, strict=True) if text not in read}
    return (
        len(matches) > 1
        and [text for text in said if text in read] == read
        and steps.isdisjoint(others)
    )


class _Shown:
    def __init__(self, page: Page):
        self._texts = page.texts
        pieces = list(map(fold, page.texts.strings))
        self._starts = [0, *accumulate(map(len, pieces))]
        self._text = "".join(pieces)

    def find(self, folded: str, in_list: bool) -> Element | None:
        """Return the element in which a text begins. A short one must be whole, and in view."""
        start = -1
        for _ in range(_MOST_TRIES * (len(folded) >= (1 if in_list else _LEAST_WHOLE))):
            if (start := self._text.find(folded, start + 1)) < 0:
                break
            first = bisect_right(self._starts, start) - 1
            end = self._starts[bisect_left(self._starts, start + len(folded))]
            is_whole = self._starts[first] == start and end == start + len(folded)
            element = self._texts.nodes[first].element
            in_view = not self._texts.hidden[first] and not is_struck(element)
            is_long = len(folded) >= _LEAST_PART and element.tag != "title"
            if in_list or (is_whole and (in_view or is_long)) or (is_long and in_view):
                return element
        return None
