"""The features of a candidate that its own page gives, and its place in that page."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np

from wiescrapy.euwc.ballot import Ballot
from wiescrapy.euwc.candidates import Candidate, Edge
from wiescrapy.euwc.declared import Declared, words_of
from wiescrapy.euwc.forms import (
    FORMS,
    element_features,
    is_header,
    left_out,
    markup,
    splits_word,
    text_features,
)
from wiescrapy.euwc.labels import Label, kind_of, word_count
from wiescrapy.euwc.opinions import ADDRESS, NAME
from wiescrapy.euwc.outline import ABSENT, Outline, Slots, shared_depth
from wiescrapy.page import Element
from wiescrapy.records.markup import meanings_of_markup
from wiescrapy.records.templates.constants import text_key
from wiescrapy.records.trees import Matrix
from wiescrapy.values.lexicon import pattern

FAR = 30
"""Distances in lines are counted up to this."""

_REGIONS = ("content", "navigation", "footer")
FOOTER = _REGIONS.index("footer")
"""The value of the feature `boilerplate` there."""
_LABELS = (Label.ADDRESS, Label.NAME, Label.PLACE, Label.PARTY, Label.UNKNOWN)
FEATURES = (
    *("tagged_name", "tagged_address", "whole_name", "whole_address", "name_in_line"),
    *("address_in_line", "words", "digits", "capitals", "commas", "sentence", "unbalanced"),
    *("phone", "is_label", "bracketed_end", *FORMS),
    *("left", "right", "cuts_before", "cuts_inside", "cuts_after", "share_of_line", "lines"),
    *("splits_word", "whole_element", "blocks", "fills_block"),
    *("rest_before", "markup_before", "rest_after", "markup_after"),
    *(f"label_{kind.name.lower()}" for kind in _LABELS),
    *("label_other", "heading", "bold", "link", "small", "name_class", "address_class"),
    *("title", "header_cell", "boilerplate", "aside_class", "hidden", "repeats_visible"),
    *("only_declared", "position", "line_words", "number_in_block", "line_imprint"),
    *("links_around", "in_title", "in_heading", "times_on_page"),
    *("declared_name", "declared_address", "declared_publisher"),
    *("to_next_address", "from_last_address", "up_to_address", "addresses_on_page"),
    *("prose_on_page", "previous_name", "previous_address", "next_name", "next_address"),
    *("outer_name", "outer_address", "inner_name", "inner_address"),
)
COLUMN = {name: number for number, name in enumerate(FEATURES)}

_PROSE_WORDS = 25
_OPENING_LENGTH = 12


@dataclass
class Sheet:
    """A page's candidates as plain data."""

    candidates: list[Candidate]
    features: Matrix
    slots: list[Slots]
    extents: list[tuple[int, int]]
    """Each candidate's offsets in the whole page."""
    declared: list[int]
    """The number of the declared place that each candidate is part of."""
    keys: list[tuple[str, int]]
    """Each line's tag path and `text_key`."""
    kinds: list[int]
    ancestors: list[tuple[int, ...]]
    """For each line, the numbers of the elements around it, from the root."""
    ranges: list[tuple[int, int]]
    """The first and last line of each of those elements."""
    cells: list[tuple[int, int, int, int] | None]
    """Each line's table, row and column, and the rows that its cell spans."""

    def column(self, name: str) -> Matrix:
        return self.features[:, COLUMN[name]]


def sheet_of(ballot: Ballot) -> Sheet:
    context, offsets = _Context(ballot), ballot.offsets()
    candidates, page, outline = ballot.candidates, ballot.page, context.outline
    extents = [(offsets[c.first] + c.start, offsets[c.last] + c.end) for c in candidates]
    features = np.zeros((len(candidates), len(FEATURES)), np.float32)
    declared = []
    for row, candidate in zip(features, candidates, strict=True):
        place, own = context.features(candidate)
        row[: len(own)] = own
        declared.append(place)
    _compare_overlapping(features, extents)
    paths = [page.paths[line.block] for line in ballot.lines]
    keys = [(p, text_key(p, line.text)) for p, line in zip(paths, ballot.lines, strict=True)]
    slots = [outline.slots(candidate) for candidate in candidates]
    tree = outline.ancestors, outline.ranges, outline.cells
    return Sheet(candidates, features, slots, extents, declared, keys, ballot.kinds, *tree)


class _Context:
    """What is worked out once for a page or a line."""

    def __init__(self, ballot: Ballot) -> None:
        self._ballot, self._page, self._lines = ballot, ballot.page, ballot.lines
        self.outline = Outline(self._page, self._lines)
        self._name_share = [0.0] * (len(self._lines) + 1)
        self._address_share = [0.0] * (len(self._lines) + 1)
        addressed = set()
        for each in ballot.candidates:
            opinion = ballot.opinions[each.text]
            if each.first == each.last and each.left <= Edge.LABEL and each.right <= Edge.LABEL:
                for shares, own in (
                    (self._name_share, opinion.name),
                    (self._address_share, opinion.address),
                ):
                    shares[each.first] = max(shares[each.first], own)
            if each.first == each.last and opinion.whole == ADDRESS:
                addressed.add(each.first)
        self._addressed = sorted(addressed)
        self._times = Counter(each.text for each in ballot.candidates)
        visible = (each for each in ballot.candidates if not self._lines[each.first].hidden)
        self._visible = {each.text[:_OPENING_LENGTH] for each in visible}
        self._headings = " ".join(line.text for line in self._lines if line.block.tag == "h1")[:500]
        self._words = [word_count(line.text) for line in self._lines]
        self._prose = sum(n for n in self._words if n > _PROSE_WORDS) / max(1, sum(self._words))
        linked = (markup(line.pieces[-1].element)[2] for line in self._lines)
        self._links = [0, *accumulate(linked)]
        self._of_line: dict[int, tuple[tuple[float, ...], tuple[float, ...]]] = {}
        self._of_element: dict[Element, tuple[float, ...]] = {}
        self._by_name = {place.name.casefold(): n for n, place in enumerate(ballot.declared)}
        self._by_street: dict[str, list[int]] = {}
        shared = Counter(word for place in ballot.declared for word in words_of(place.street))
        for number, place in enumerate(ballot.declared):
            rarest = min(sorted(words_of(place.street)), key=shared.__getitem__, default="")
            self._by_street.setdefault(rarest, []).append(number)

    def features(self, candidate: Candidate) -> tuple[int, tuple[float, ...]]:
        """Return the number of the candidate's declared place, and its features in order."""
        text, first, last, start, end = candidate[:5]
        line, closing = self._lines[first], self._lines[last]
        opinion, kind = self._ballot.opinions[text], kind_of(candidate.label)
        in_line = self._ballot.opinions.get(line.text)
        spans = {span.role for span in in_line.spans if span[:2] == (start, end)} if in_line else ()
        element, final = line.element_at(start), closing.element_at(end - 1)
        if first not in self._of_line:
            self._of_line[first] = self._line_features(first)
        if element not in self._of_element:
            self._of_element[element] = element_features(element)
        region, (position, *placed) = self._of_line[first]
        place, declared = self._declared(text)
        block = self.outline.ranges[self.outline.ancestors[first][-1]]
        return place, (
            *(opinion.name, opinion.address, opinion.whole == NAME, opinion.whole == ADDRESS),
            *(NAME in spans, ADDRESS in spans, *text_features(text)),
            *(candidate.left, candidate.right, *candidate[-3:]),
            min(1.0, len(text) / len(line.text)),
            last - first + 1,
            splits_word(line.text, start) + splits_word(closing.text, end),
            element is final
            and len(element) == 0
            and len(text) >= len((element.text or "").strip()),
            len({each.block for each in self._lines[first : last + 1]}),
            block == (first, last),
            *(left_out(line, element, 0, start) if candidate.left > Edge.NUMBERING else (0, 0)),
            *(
                left_out(closing, final, end, len(closing.text))
                if candidate.right > Edge.LABEL
                else (0, 0)
            ),
            *(kind is each for each in _LABELS),
            kind in (Label.OTHER, Label.PHONE, Label.FAX),
            *self._of_element[element],
            *region,
            line.hidden and text[:_OPENING_LENGTH] in self._visible,
            line.declared,
            position,
            *placed[:4],
            len(text) / len(self._page.title) if text in self._page.title else 0,
            len(text) / len(self._headings) if text in self._headings else 0,
            self._times[text],
            *declared,
            *placed[4:],
            *(self._name_share[first - 1], self._address_share[first - 1]),
            *(self._name_share[last + 1], self._address_share[last + 1]),
        )

    def _line_features(self, number: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
        line, addressed = self._lines[number], self._addressed
        after, before = bisect_left(addressed, number), bisect_right(addressed, number) - 1
        nearest = [addressed[at] for at in (after, before) if 0 <= at < len(addressed)]
        own = self.outline.ancestors[number]
        shared = max(
            (shared_depth(own, self.outline.ancestors[other]) for other in nearest), default=0
        )
        around = max(0, number - 3), min(len(self._lines), number + 4)
        region = (
            line.block.tag == "title",
            is_header(self._page, line.block),
            _REGIONS.index(self._page.regions[line.block]),
            "others" in meanings_of_markup(islice(line.block.iterancestors(), 6)),
            line.hidden,
        )
        return region, (
            number / len(self._lines),
            self._words[number],
            line.number,
            any(
                pattern("imprint").search(each.text)
                for each in self._lines[max(0, number - 2) : number + 3]
            ),
            (self._links[around[1]] - self._links[around[0]]) / (around[1] - around[0]),
            min(FAR, addressed[after] - number) if after < len(addressed) else FAR,
            min(FAR, number - addressed[before]) if before >= 0 else FAR,
            len(own) - shared if nearest else FAR,
            min(FAR, len(addressed)),
            self._prose,
        )

    def _declared(self, text: str) -> tuple[int, tuple[float, float, float]]:
        places: list[Declared] = self._ballot.declared
        if not places:
            return ABSENT, (ABSENT, ABSENT, ABSENT)
        if (number := self._by_name.get(text.casefold())) is not None:
            return number, (1, 0, places[number].is_publisher)
        words = words_of(text)
        overlaps = [
            (len(words & other) / len(words | other), number)
            for word in words
            for number in self._by_street.get(word, ())[:FAR]
            if words_of(places[number].street) <= words
            for other in [words_of(places[number].address)]
        ]
        overlap, number = max(overlaps, default=(0.0, ABSENT))
        return number, (0, overlap, bool(overlaps) and places[number].is_publisher)


def _compare_overlapping(features: Matrix, extents: list[tuple[int, int]]) -> None:
    """Note whether a longer or a shorter candidate at the same place is a whole value."""
    for role in (NAME, ADDRESS):
        scores = (
            features[:, COLUMN[f"tagged_{role}"]] * features[:, COLUMN[f"whole_{role}"]]
        ).tolist()
        outer, inner = [0.0] * len(scores), [0.0] * len(scores)
        for one, (start, end) in enumerate(extents):
            for other in range(bisect_left(extents, (start, 0)), bisect_left(extents, (end, 0))):
                if other != one and extents[other][1] <= end:
                    outer[other] = max(outer[other], scores[one])
                    inner[one] = max(inner[one], scores[other])
        features[:, COLUMN[f"outer_{role}"]], features[:, COLUMN[f"inner_{role}"]] = outer, inner
