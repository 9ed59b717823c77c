"""Cuts a line into segments: the stretches of text that could be a name or an address."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from wiescrapy.euwc.labels import is_known, plain_label, reads_as_label
from wiescrapy.euwc.lines import Line
from wiescrapy.page import Element
from wiescrapy.tagger import Span
from wiescrapy.values.lexicon import pattern

LONGEST_VALUE = 200
_MOST_CUTS_COMBINED = 10

_COLON = re.compile(r"：|:(?!//|\d\d)|(?<=[^\d]):(?!//)|】")
_BEFORE_LABEL = re.compile(r"[\s,，;；。|(（【]")
_NUMBERING = re.compile(
    r"\W{0,2}(?:\d{1,4}|[A-Z]|[一二三四五六七八九十]{1,3})(?:[.、)）．]|\s[-–]) ?(?=\D)"
)
_SEPARATOR = re.compile(r"[|｜•·_>»›—－：；;]+|\s[-–/]\s|:\s|(?<=[^\x00-\x7f])[-/](?=[^\x00-\x7f])")
_BRACKET = re.compile(r"(?=[(（【\[])|(?<=[)）】\]])")
_LEADING = re.compile(r"(?:[^\w(（【\[《「“\"'#&@$]|_)*")
_TRAILING = " ,，;；:：|｜•·_>»›—–－-/、。(（【["
_CLOSING = {"(": ")", "（": "）", "【": "】", "[": "]"}
_BREAK_IN_A_WORD = re.compile(r"(?<=[\u3040-\u9fff])\n(?=[\u3040-\u9fff])")


class Edge(IntEnum):
    """What bounds a segment, from the surest to the least sure."""

    LINE = 0
    LABEL = 1
    NUMBERING = 2
    GAP = 3
    SEPARATOR = 4
    ELEMENT = 5
    BRACKET = 6
    TAGGER = 7


class Segment(NamedTuple):
    text: str
    """With a line break between its lines."""
    first: int
    last: int
    """The numbers of its first and last line."""
    start: int
    end: int
    """Its offsets in those two."""
    left: Edge
    right: Edge
    label: str
    cuts_before: int
    cuts_inside: int
    cuts_after: int


def segments_in(line: Line, number: int, spans: Sequence[Span]) -> list[Segment]:
    """Cut a line at its labels, elements and separators, and where the tagger's `spans` end."""
    text, labels = line.text, list(_labels(line))
    starts = _cuts(line)
    ends = dict(starts)
    if numbering := _NUMBERING.match(text):
        starts[numbering.end()] = Edge.NUMBERING
    for start, end in labels:
        starts[end] = ends[start] = Edge.LABEL
    starts[0] = ends[len(text)] = Edge.LINE
    cuts = sorted({*starts, *ends})
    label_starts, label_ends = [start for start, _ in labels], [end for _, end in labels]

    ranges = {(0, len(text)), *pairwise(cuts), *_extents(line)}
    for start, end in zip([0, *label_ends], [*label_starts, len(text)], strict=True):
        inside = cuts[bisect_left(cuts, start) : bisect_right(cuts, end)]
        firsts = [start, numbering.end()] if numbering and not start else [start]
        ranges |= {(first, end) for first in firsts}
        if len(inside) <= _MOST_CUTS_COMBINED:
            ranges |= {(first, cut) for first in firsts for cut in inside}
            ranges |= {(cut, end) for cut in inside} | set(
                zip(inside[1:], inside[3:], strict=False)
            )
    # A value that fills its line keeps its final stop, as in `12 Elm St.`
    ranges |= {
        (span.start, len(text) if text[span.end :] == "." and span.start in starts else span.end)
        for span in spans
    }

    edges: dict[tuple[int, int], tuple[Edge, Edge]] = {}
    for start, end in ranges:
        extent = _trimmed(text, start, end)
        if 1 < extent[1] - extent[0] <= LONGEST_VALUE:
            own = starts.get(start, Edge.TAGGER), ends.get(end, Edge.TAGGER)
            other = edges.get(extent, own)
            edges[extent] = min(own[0], other[0]), min(own[1], other[1])
    found = []
    for (start, end), (left, right) in sorted(edges.items()):
        value, latest = text[start:end], bisect_right(label_ends, start)
        if any(map(str.isalpha, value)) and not pattern("placeholder").fullmatch(value):
            own_label = plain_label(text[slice(*labels[latest - 1])]) if latest else line.label
            before = bisect_right(cuts, start) - 1
            after = len(cuts) - bisect_left(cuts, end) - 1
            counts = before, len(cuts) - 2 - before - after, after
            found.append(
                Segment(value, number, number, start, end, left, right, own_label, *counts)
            )
    return found


def joined(opening: Segment, between: Sequence[Line], closing: Segment) -> Segment:
    """Return the segment that runs from one line's segment to a later line's."""
    lines = [*(line.text for line in between), closing.text]
    return opening._replace(
        text="\n".join([opening.text, *lines]),
        last=closing.last,
        end=closing.end,
        right=closing.right,
        cuts_inside=opening.cuts_inside + closing.cuts_inside,
        cuts_after=closing.cuts_after,
    )


def unbroken(text: str) -> str:
    """Return a text without its line breaks between ideographs, where no space belongs."""
    return _BREAK_IN_A_WORD.sub("", text)


def _cuts(line: Line) -> dict[int, Edge]:
    """A surer kind of cut replaces another at the same place."""
    cuts = {match.start(): Edge.BRACKET for match in _BRACKET.finditer(line.text)}
    cuts |= {piece.start: Edge.ELEMENT for piece in line.pieces}
    cuts |= {match.end(): Edge.SEPARATOR for match in _SEPARATOR.finditer(line.text)}
    return cuts | dict.fromkeys(line.gaps, Edge.GAP)


def _labels(line: Line) -> Iterator[tuple[int, int]]:
    """Yield the range of each label in a line, with its colon."""
    text, done = line.text, 0
    opening = {piece.start for piece in line.pieces} | set(line.gaps)
    first_word = text.partition(" ")[0]
    for first in (text[: line.pieces[0].end], first_word):
        if len(first) < len(text) - 1 and reads_as_label(first):
            if not _COLON.search(text[: len(first) + 4]):
                yield 0, (done := len(first))
            break
    for colon in _COLON.finditer(text):
        nearest = range(colon.start() - 1, max(done, colon.start() - 24) - 1, -1)
        starts = [
            at for at in nearest if not at or at in opening or _BEFORE_LABEL.match(text, at - 1)
        ]
        known = [at for at in starts if is_known(plain_label(text[at : colon.start()]))]
        marked = [at for at in starts if not at or at in opening]
        if colon[0] == "】" or _is_in_brackets(text, colon.start()):
            start = next(iter(known), None)
        elif marked and (not known or marked[0] in known) and not marked[0]:
            start = 0
        else:
            start = next(iter(known or marked or (starts if colon[0] == "：" else ())), None)
        if start is not None:
            yield start, (done := colon.end())


def _is_in_brackets(text: str, at: int) -> bool:
    before = text[max(0, at - 24) : at]
    return max(map(before.rfind, "(（")) > max(map(before.rfind, ")）"))


def _extents(line: Line) -> set[tuple[int, int]]:
    """The range of each text node and of each inline element."""
    extents: dict[Element, tuple[int, int]] = {}
    for start, end, holder in line.pieces:
        element: Element | None = holder
        while element is not None and element is not line.block:
            extents[element] = extents.get(element, (start,))[0], end
            element = element.getparent()
    return {*extents.values(), *(piece[:2] for piece in line.pieces)}


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Move inwards past bullets, separators, and brackets around the whole."""
    start = _LEADING.match(text, start, max(start, end)).end()  # type: ignore[union-attr]
    value = text[start:end].rstrip(_TRAILING)
    closing = _CLOSING.get(value[:1])
    if closing and value.count(value[0]) == value.count(closing) == 1 and value[-1] == closing:
        return _trimmed(text, start + 1, start + len(value) - 1)
    return start, start + len(value)
