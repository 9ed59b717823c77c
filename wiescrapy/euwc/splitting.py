"""Where values begin and end inside one run of text. Ranges index the page's text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from wiescrapy.euwc.cues import tidy_label

Range = tuple[int, int]

_HAN = "\u3400-\u9fff"
_OPENING_LABEL = re.compile(
    r"((?:\d+[.、] ?)?(?:[^\s:：，。；|]{1,30}?|[A-Za-z][A-Za-z./'-]*(?: [A-Za-z./'-]+){1,2}"
    rf"|(?:[{_HAN}]\s+){{1,3}}[{_HAN}]))\s*(?:：|:(?!//|\d\d\b))"
)
_LATER_LABEL = re.compile(
    rf"((?<=[\s|,，;；。(（])(?:(?:[{_HAN}]\s+){{1,3}}[{_HAN}]|[{_HAN}]{{2,10}}|[A-Za-z-]{{3,12}})"
    r"|(?:[联聯][系絡])?(?:[电電][话話]|地址)|[邮郵][编編]|[传傳]真)\s*(?:：|:(?!//))"
)
# These part one value from the next. The weak ones are as often inside a value.
_STRONG = re.compile(r"[|｜丨>»›→【】_\t]+|\s[-–—/·•]+\s|[-—]{2,}|(?<![^\S\n])[^\S\n]{3,}(?=\S)")
_WEAK = re.compile(
    rf"[,，;；()（）\[\]/·—]|(?<=[^A-Za-z\s])\s+(?=\S)(?<![\d.,]\s)|(?<=\d)\s+(?=[{_HAN}])"
    rf"|(?<=[{_HAN})）])[-－]|[-－](?=[{_HAN}])"
)
_LEADING = re.compile(r"(?:[^\w(（\[【“\"'《「#@&+]|_|\d{1,3}(?:[、)）]|[.．](?!\d)))*")
_TRAILING = frozenset(":：,，;；、|｜丨>»›-–—_/·•。(（[【")
_PAIRS = {"(": ")", "（": "）", "[": "]", "【": "】", "「": "」", "“": "”"}


def trim(text: str, start: int, end: int) -> Range:
    """Move a range's ends past bullets, numbering, separators and brackets around all of it."""
    while True:
        start = _LEADING.match(text, start, end).end()  # type: ignore[union-attr]
        while start < end and (text[end - 1] in _TRAILING or text[end - 1].isspace()):
            end -= 1
        closing = _PAIRS.get(text[start]) if start < end else None
        if not closing or text.find(closing, start, end) != end - 1:
            return start, end
        start, end = start + 1, end - 1


def labelled(text: str, start: int, end: int) -> Iterator[tuple[str, Range, Range]]:
    """Yield (label, its range, its value's range) for each `label: value` in a range.

    Text before any label has an empty one.
    """
    label, place = "", (start, start)
    if "：" in text[start:end] or ":" in text[start:end]:
        if opening := _OPENING_LABEL.match(text, start, end):
            label, place, start = tidy_label(opening[1]), opening.span(1), opening.end()
        for later in _LATER_LABEL.finditer(text, start, end):
            yield label, place, trim(text, start, later.start())
            label, place, start = tidy_label(later[1]), later.span(1), later.end()
    yield label, place, trim(text, start, end)


def is_divided(text: str) -> bool:
    return _STRONG.search(text) is not None


def strong_parts(text: str, start: int, end: int) -> list[Range]:
    return _split(_STRONG, text, start, end)


def weak_parts(text: str, start: int, end: int) -> list[Range]:
    return _split(_WEAK, text, start, end)


def _split(separator: re.Pattern[str], text: str, start: int, end: int) -> list[Range]:
    """Return the parts between separators, or nothing if there is no separator."""
    parts, position = [], start
    for match in separator.finditer(text, start, end):
        parts.append(trim(text, position, match.start()))
        position = match.end()
    if parts:
        parts.append(trim(text, position, end))
    return [(first, last) for first, last in parts if first < last]
