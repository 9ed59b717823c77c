"""Learning how far a field's values run, what divides them and what is cut off."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from wiescrapy.page.attributes import is_placeholder
from wiescrapy.records.networks import NetworkName
from wiescrapy.values.dates import DATE
from wiescrapy.values.shapes import form
from wiescrapy.wrapper.folding import fold, unfold, unfolded_span
from wiescrapy.wrapper.learning.cutter import Cut, learn_cutter
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.reading.former_prices import FormerPrices
from wiescrapy.wrapper.reading.positions import DIRECTION_MARKS, Extent, Glue, plain, region
from wiescrapy.wrapper.reading.values import DANGLING, ELLIPSES, PROSE_LENGTH, ValueReader
from wiescrapy.wrapper.weights import Weights

_LONGEST_SEPARATOR = 5
_SHORT_ITEM = 30
_SEPARATORS = ",;|/·•、，；"


@dataclass
class Sample:
    """The example values of one field that stand at one position."""

    index: PageIndex
    items: list[Occurrence]
    others: list[Occurrence]
    """The values of other fields at that position."""

    def within(self, extent: Extent) -> Sample:
        items, others = ([o.within(extent) for o in own] for own in (self.items, self.others))
        return Sample(self.index, items, others)


def learn_reader(
    samples: Sequence[Sample], many: bool, network: NetworkName, weights: Weights
) -> tuple[ValueReader, list[Cut]]:
    """Return the reader, and where each sample lies in the text that it reads."""
    extent = _learn_extent(samples, many)
    samples = [sample.within(extent) for sample in samples]
    cuts, between = [], Counter[str]()
    glues = Counter[Glue]()
    for sample in samples:
        text = region(sample.items[0].position, extent)
        lengths = unfold(text)
        spans = sorted(_span(lengths, item) for item in sample.items)
        gaps = [text[one[1] : other[0]] for one, other in pairwise(spans)]
        between.update(re.sub(r"[\s\ud800\ud801]+", " ", gap) for gap in gaps)
        cuts.append(Cut(text, spans[0][0], spans[-1][1]))
        value = text[slice(*_span(lengths, sample.items[0]))]
        words = len(sample.items[0].value.split())
        glues.update(g for g in get_args(Glue) if len(plain(value, g).split()) == words)
    separators = _shortest(
        [gap for gap in between if 0 < len(gap.strip() or gap) <= _LONGEST_SEPARATOR]
    )
    if many:
        separators = separators or _guess_separators(samples, cuts)
        cuts = [_widen(s, cut, separators) for s, cut in zip(samples, cuts, strict=True)]
    partial = any(fold(cut.text[: cut.start] + cut.text[cut.end :]) for cut in cuts)
    glue: Glue = max(get_args(Glue), key=glues.__getitem__)
    cutter = learn_cutter(cuts, network, weights) if partial else None
    values = [item.value for sample in samples for item in sample.items]
    trims = not any(map(DANGLING.search, values))
    dates = not many and all(map(DATE.fullmatch, values))
    lone = many and len(values) == len({sample.index for sample in samples})
    commas = lone and all(len(v) < _SHORT_ITEM and not re.search("[,，、]", v) for v in values)
    struck = any(
        FormerPrices(sample.index.page).inside(sample.items[0].position.element, frozenset())
        for sample in samples
        if cutter or sample.items[0].spans
    )
    placeholders = any(map(is_placeholder, values))
    shown, given = (
        any(t != t.strip(DIRECTION_MARKS) for t in texts)
        for texts in ([plain(c.text) for c in cuts], values)
    )
    numbers = not many and all(form(value) == "number" for value in values)
    completes = not many and not any(value.endswith(ELLIPSES) for value in values)
    flags = trims, dates, commas, struck, placeholders, shown and not given, numbers, completes
    return ValueReader(extent, glue, cutter, separators, *flags), cuts


def _span(lengths: list[int], item: Occurrence) -> tuple[int, int]:
    return unfolded_span(lengths, item.start, item.end)


def _learn_extent(samples: Sequence[Sample], many: bool) -> Extent:
    joined, stopped, lengths = set(), set(), []
    for sample in samples:
        index, items = sample.index, sample.items
        element, after, attribute = position = items[0].position
        if attribute:
            continue
        start = index.offset(position)
        end = start + max(item.end for item in items)
        lengths.append(max(item.end - item.start for item in items))
        if any(item.spans for item in items):
            joined.add("")
        for child in element if after is None else after.itersiblings():
            if index.begins[child] >= end:
                if index.ends[element] > index.begins[child]:
                    stopped.add(child.tag)
                break
            if index.begins[child] > start:
                joined.add(child.tag)
    prose = sum(lengths) > PROSE_LENGTH * len(lengths) and not stopped
    items = [item for sample in samples for item in sample.items]
    breaks = not (many or stopped) and all(
        o.position.after is None and not o.spare and form(o.value).endswith("words") for o in items
    )
    # The text as a reader sees it, unless the examples were written otherwise.
    extents = [
        Extent(bool(joined), prose, sorted(stopped - joined), keeps_unseen, marks_cents, breaks)
        for keeps_unseen in (False, True)
        for marks_cents in (True, False)
    ]
    return max(
        extents, key=lambda e: sum(fold(o.value) in fold(region(o.position, e)) for o in items)
    )


def _shortest(separators: list[str]) -> list[str]:
    """Drop a bare space if marks divide items too, since items then hold spaces."""
    marked = [separator for separator in separators if separator.strip()]
    return sorted(marked or separators, key=lambda separator: (-len(separator), separator))


def _guess_separators(samples: Sequence[Sample], cuts: Sequence[Cut]) -> list[str]:
    """With one item to go by, take the mark that stands between it and unlabelled text."""
    found = Counter[str]()
    for sample, (text, start, end) in zip(samples, cuts, strict=True):
        low, high = _free_range(sample, Cut(text, start, end))
        before, behind = plain(text[low:start] + "x")[:-1], plain("x" + text[end:high])[1:]
        if match := re.match(rf" ?[{_SEPARATORS}] ?(?=\w)", behind):
            found[match[0]] += 2
        elif match := re.search(r"(?<=\w) ?[,;、，；] ?$", before):
            found[match[0]] += 1
    return [separator for separator, _ in found.most_common(1)]


def _widen(sample: Sample, cut: Cut, separators: list[str]) -> Cut:
    """Take in the unlabelled items on either side of the labelled ones."""
    marks = "|".join(re.escape(mark.strip()) for mark in separators if mark.strip())
    if not marks:
        return cut
    text, start, end = cut
    low, high = _free_range(sample, cut)
    item = rf"[^{_SEPARATORS}:：\ud800\ud801]*"
    last = rf"[^\s{_SEPARATORS}:：\ud800\ud801]"
    if more := re.match(rf"(?:\s*(?:{marks}){item}{last})+", text[end:high]):
        end += more.end()
    reverse = "|".join(re.escape(mark.strip()[::-1]) for mark in separators if mark.strip())
    if more := re.match(rf"(?:\s*(?:{reverse}){item}{last})+", text[low:start][::-1]):
        start -= more.end()
    return Cut(text, start, end)


def _free_range(sample: Sample, cut: Cut) -> tuple[int, int]:
    """Return the part of the text round a cut that holds no other field's value."""
    lengths = unfold(cut.text)
    spans = [_span(lengths, other) for other in sample.others]
    low = max((end for _, end in spans if end <= cut.start), default=0)
    return low, min((start for start, _ in spans if start >= cut.end), default=len(cut.text))
