"""From the position where a slot opens to its value: how far it runs, and what is cut off."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from wiescrapy.page import Page, collapse, resolve
from wiescrapy.wrapper.cutter import Cut, Cutter, learn_cutter
from wiescrapy.wrapper.networks import NetworkName
from wiescrapy.wrapper.occurrences import Occurrence, PageIndex, fold, unfold
from wiescrapy.wrapper.positions import LINK_ATTRIBUTES, Extent, Glue, Position, plain, region
from wiescrapy.wrapper.spellings import DATE

_DIVIDERS = "|·•"
_DANGLING = re.compile(f"^[{_DIVIDERS}] | [{_DIVIDERS}]$")
_PROSE_LENGTH = 60
_LONGEST_SEPARATOR = 5
_COMMAS = [", ", "，", "、"]
_SHORT_ITEM = 30
_SEPARATORS = ",;|/·•、，；"


@dataclass
class ValueReader:
    extent: Extent
    glue: Glue
    cutter: Cutter | None
    separators: list[str]
    """What divides the items of a list that stand in one text."""
    trims: bool
    """Whether a bar or a bullet at either end is taken for a divider, as no example had one."""
    dates: bool
    """Whether every example was a date, so that words beside one are not the value."""
    commas: bool
    """Whether commas divide items, as every example of the list was one short item."""

    def read(self, position: Position, page: Page) -> list[str]:
        text = region(position, self.extent)
        if self.cutter:
            text = self.cutter.cut(text)
        text = plain(text, self.glue)
        if position.attribute in LINK_ATTRIBUTES and not self.cutter and page.base_url:
            return [_absolute(page, text)]
        if self.trims and text and (text[0] in _DIVIDERS or text[-1] in _DIVIDERS):
            text = _DANGLING.sub("", text)
        if self.dates and len(text) < _PROSE_LENGTH and len(found := DATE.findall(text)) == 1:
            return found
        if separators := self.separators or _COMMAS * self.commas:
            items = re.split("|".join(map(re.escape, separators)), text)
            return [item for item in map(collapse, items) if item]
        return [text] if text else []


def _absolute(page: Page, link: str) -> str:
    url = resolve(page.base_url, link, page.encoding)
    return link if url is None else url + "".join(link.partition("#")[1:])


@dataclass
class Sample:
    """The example values of one field that stand at one position."""

    index: PageIndex
    items: list[Occurrence]
    others: list[Occurrence]
    """The values of other fields at that position."""


def learn_reader(
    samples: Sequence[Sample], many: bool, network: NetworkName
) -> tuple[ValueReader, list[Cut]]:
    """Return the reader, and where each sample lies in the text that it reads."""
    extent = _learn_extent(samples)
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
    cutter = learn_cutter(cuts, network) if partial else None
    values = [item.value for sample in samples for item in sample.items]
    trims = not any(map(_DANGLING.search, values))
    dates = not many and all(map(DATE.fullmatch, values))
    lone = many and len(values) == len({sample.index for sample in samples})
    commas = lone and all(len(v) < _SHORT_ITEM and not re.search("[,，、]", v) for v in values)
    return ValueReader(extent, glue, cutter, separators, trims, dates, commas), cuts


def _span(lengths: list[int], item: Occurrence) -> tuple[int, int]:
    end = min(bisect_left(lengths, item.end) + 1, len(lengths))
    return min(bisect_right(lengths, item.start), end), end


def _learn_extent(samples: Sequence[Sample]) -> Extent:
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
    prose = sum(lengths) > _PROSE_LENGTH * len(lengths) and not stopped
    return Extent(bool(joined), prose, sorted(stopped - joined))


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
