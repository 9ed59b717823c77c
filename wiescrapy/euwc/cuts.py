"""How a value is cut out of its cell."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, NamedTuple

from wiescrapy.euwc.cells import Cell
from wiescrapy.euwc.cues import cue_of, has_address_form, has_house_number, is_label, is_placeholder
from wiescrapy.euwc.evidence import ADDRESS, NAME, Found, Judge, mean
from wiescrapy.euwc.slots import opinions_of
from wiescrapy.euwc.splitting import halves, trim, without_phone

_LEAST_SPAN_SCORE = 0.8
_LEAST_SHARE_WITH_AFFIX = 0.8
_LONGEST_PROSE = 1000
_NOTHING_TO_CUT = 0.95
_MOST_HALVES = 6
# Words that pages put around a value, known without a second page to compare with.
_WRAPPING = {
    NAME: re.compile(
        r"(?:[欢歡]迎(?:光[临臨]|[来來]到|[访訪][问問])|[关關][于於]|Welcome to )?(.{2,}?)"
        r"(?:的?(?:[简簡]介|介[绍紹]|怎[么麼][样樣]|官[网網]|官方[网網]站|首[页頁]|[详詳]情|[欢歡]迎您)"
        r"| Reviews?)?"
    ),
    ADDRESS: re.compile(
        r"(.{2,}?) ?(?:[\[(（【]?"
        r"(?:(?:查看|[显顯]示)?地[图圖]|[导導]航|(?<= )(?:View )?[Mm]ap(?: [Ii]t)?)[\])）】]?)?"
    ),
}


class Value(NamedTuple):
    text: str
    start: int
    end: int
    cell: Cell

    def overlaps(self, other: Value) -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Cut:
    role: str
    prefix: str = ""
    suffix: str = ""
    extent: Literal["whole", "half", "spans"] = "whole"
    """`half` is a side of a text that is a name and then an address. `spans` are the tagger's."""

    def values(self, cells: Sequence[Cell], judge: Judge) -> list[Value]:
        if self.extent == "spans":
            return self._spans(cells, judge)
        cells = [cell for cell in cells if not cell.is_prose]
        if self.extent == "half":
            values = self._halves(cells, judge)
        else:
            values = [value for cell in cells if (value := self._whole(cell))]
            values = self._unwrapped(values, judge)
        return [value for value in values if len(value.text) > 1 and not is_placeholder(value.text)]

    def _whole(self, cell: Cell) -> Value | None:
        text = cell.text
        start = len(self.prefix) if text.startswith(self.prefix) else 0
        end = len(text) - len(self.suffix) if text.endswith(self.suffix) else len(text)
        if self.role == ADDRESS:
            if len(text) <= 4 and is_label(text):  # the next field's, after an empty one
                return None
            start, end = without_phone(text, start, end)
        bare = _WRAPPING[self.role].fullmatch(text, start, end) if start < end else None
        return _value(cell, *trim(text, *bare.span(1))) if bare else None

    def _unwrapped(self, values: list[Value], judge: Judge) -> list[Value]:
        """Join the lines of a table cell, unless each is a value of its own."""
        if not values or cue_of(values[0].cell.setting.header).value != self.role:
            return values
        joined: list[Value] = []
        for _, group in groupby(values, key=lambda value: value.cell.setting.headed):
            first, *more = lines = list(group)
            broken = more and more[-1].cell.line - first.cell.line == len(more)
            if not broken or all(self._is_complete(line.text, judge) for line in lines):
                joined += lines
            else:
                text = (" " if first.text.isascii() else "").join(line.text for line in lines)
                joined.append(Value(text, first.start, more[-1].end, first.cell))
        return joined

    def _is_complete(self, text: str, judge: Judge) -> bool:
        if self.role == ADDRESS:
            return has_house_number(text)
        return len(text) > 4 and judge.opinions([text])[text].name > 0.5

    def _halves(self, cells: Sequence[Cell], judge: Judge) -> list[Value]:
        ways = [
            [(_value(cell, *head), _value(cell, *tail)) for head, tail in halves(cell.text)]
            for cell in cells
        ]
        ways = [own[:_MOST_HALVES] for own in ways if own]
        opinions = judge.opinions(value.text for own in ways for way in own for value in way)

        def merit(way: tuple[Value, Value]) -> float:
            head, tail = (opinions[value.text] for value in way)
            return head.name - head.location + tail.location - tail.name

        return [max(own, key=merit)[self.role == ADDRESS] for own in ways]

    def _spans(self, cells: Sequence[Cell], judge: Judge) -> list[Value]:
        texts = [cell.text[:_LONGEST_PROSE] for cell in cells]
        opinions = judge.opinions(texts)
        return [
            _value(cell, span.start, span.end)
            for cell, text in zip(cells, texts, strict=True)
            for span in opinions[text].spans
            if span.role == self.role and _is_confident(span, text)
        ]


def learn_cut(role: str, cells: list[Cell], echoes: Mapping[int, set[str]], judge: Judge) -> Cut:
    """Find the constant words around a slot's values. `echoes` are each page's likely names.

    Text that all values share may be part of them, as a city is of its addresses. So it goes only
    as far as the tagger, or the same value elsewhere on the page, says that the value starts.
    """
    distinct = list({cell.text: cell for cell in cells if not cell.is_prose}.values())
    opinions = opinions_of(distinct, judge)
    if len(distinct) < 3 or mean(opinion.of(role) for opinion in opinions) > _NOTHING_TO_CUT:
        return Cut(role)
    cores: list[tuple[str, int, int]] = []
    for cell, opinion in zip(distinct, opinions, strict=True):
        text = cell.text
        inner = [echo for echo in echoes.get(cell.page, ()) if echo in text and echo != text]
        spans = [span for span in opinion.spans if span.role == role]
        if echo := max(inner, key=lambda echo: (len(echo), echo), default=""):
            cores.append((text, text.find(echo), text.find(echo) + len(echo)))
        elif spans:
            cores.append((text, spans[0].start, spans[-1].end))
    texts = [cell.text for cell in distinct]
    prefix = _affix([text[:start] for text, start, _ in cores], texts)
    suffix = _affix([text[end:][::-1] for text, _, end in cores], [text[::-1] for text in texts])
    cut = Cut(role, prefix, suffix[::-1])
    if len(distinct) < 5 or not 0.3 < mean(opinion.of(role) for opinion in opinions) < 0.9:
        return cut
    # The tagger may run on into the template's words, yet be surer without them.
    start, end = _common_start(texts), _common_start([text[::-1] for text in texts])[::-1]
    cuts = [cut, replace(cut, prefix=start), replace(cut, suffix=end), Cut(role, start, end)]
    return max(cuts, key=lambda each: _votes(each, distinct, judge) + 0.08 * (each == cut))


def _common_start(texts: list[str]) -> str:
    first, last = min(texts), max(texts)
    return first[: next((n for n, c in enumerate(first) if c != last[n]), len(first))]


def _votes(cut: Cut, cells: list[Cell], judge: Judge) -> float:
    opinions = judge.opinions(value.text for value in cut.values(cells[:30], judge))
    return mean(opinion.of(cut.role) for opinion in opinions.values())


def _affix(outside: list[str], texts: list[str]) -> str:
    for affix, votes in Counter(outside).most_common(3):
        if votes < 0.4 * len(texts):
            break
        if sum(text.startswith(affix) for text in texts) >= _LEAST_SHARE_WITH_AFFIX * len(texts):
            return affix
    return ""


def _value(cell: Cell, start: int, end: int) -> Value:
    # White space was collapsed, so these are the page's offsets only roughly; their order holds.
    last = cell.end if end == len(cell.text) else cell.start + end
    return Value(cell.text[start:end], cell.start + start, last, cell)


def _is_confident(span: Found, text: str) -> bool:
    value = text[span.start : span.end]
    if span.role == ADDRESS and not has_address_form(value):
        return False
    return span.score >= _LEAST_SPAN_SCORE and len(value) > 2
