"""Where values begin and end inside one run of text. Ranges index the page's text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from wiescrapy.euwc.cues import Cue, cue_of, has_house_number, is_label, tidy_label

Range = tuple[int, int]
Segment = tuple[str, Range, Range]

_HAN = "\u3400-\u9fff"
_OPENING_LABEL = re.compile(
    r"((?:\d+[.、] ?)?(?:[^\s:：，。；|]{1,30}?|[A-Za-z][A-Za-z./'-]*(?: [A-Za-z./'-]+){1,2}"
    rf"|(?:[{_HAN}]\s+){{1,3}}[{_HAN}]))\s*(?:：|:(?!//|\d\d\b))"
)
_KEY = re.compile(r"([^\s:：，。；|][^:：，。；|]{1,50})[:：]")
# With no colon, only its words show that a text is a label.
_BARE_LABEL = re.compile(
    rf"[【\[]([{_HAN}\s]{{2,8}})[】\]]\s*[:：]?|([{_HAN}]{{2,6}})\s+(?![\s:：])"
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
_GAP = re.compile(rf"{_WEAK.pattern}|\s(?=[{_HAN}\d])")
_PHONE = re.compile(
    r"[\s,，;；(（](?:\+?\(?\d{2,4}\)?[-－/ ]?\d{3,4}[- ]?\d{4}|\d{7,8})(?![\d号號]).{0,30}$"
)
_LEADING = re.compile(r"(?:[^\w(（\[【“\"'《「#@&+]|_|\d{1,3}(?:[、)）]|[.．](?!\d)))*")
_TRAILING = frozenset(":：,，;；、|｜丨>»›-–—_/·•。(（[【")
_CONTACTS = ("电话", "電話", "邮编", "传真", "tel", "phone")
_LONGEST_REMARK = 60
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


def labelled(text: str, start: int, end: int) -> Iterator[Segment]:
    """Yield (label, its range, its value's range) for each `label: value` in a range.

    Text before any label has an empty one.
    """
    label, place = "", (start, start)
    colon = "：" in text[start:end] or ":" in text[start:end]
    bare = _BARE_LABEL.match(text, start, end)
    opening = _OPENING_LABEL.match(text, start, end) if colon else None
    if bare and is_label(bare[1] or bare[2]) and (bare[1] or len(bare[2]) <= 4):
        label, place, start = tidy_label(bare[1] or bare[2]), bare.span(), bare.end()
    elif opening and not _is_open(opening[1].lstrip("(（")):
        label, place, start = tidy_label(opening[1]), opening.span(1), opening.end()
    elif (key := _KEY.match(text, start, end)) and _leads_to_address(key, text, end):
        label, place, start = tidy_label(key[1]), key.span(1), key.end()
    for later in _LATER_LABEL.finditer(text, start, end) if colon else ():
        found = tidy_label(later[1])
        remark = _is_open(text[max(start, later.start() - _LONGEST_REMARK) : later.start()])
        if remark and cue_of(found) is not Cue.ADDRESS and not found.endswith(_CONTACTS):
            continue
        yield label, place, trim(text, start, later.start())
        label, place, start = found, later.span(1), later.end()
    start, end = trim(text, start, end)
    if label and text.endswith(("(", "（"), 0, place[0]) and text.endswith((")", "）"), start, end):
        start, end = trim(text, start, end - 1)
    yield label, place, (start, end)


def _leads_to_address(key: re.Match[str], text: str, end: int) -> bool:
    """Whether the words before a colon are a name, which unlike a label may have spaces."""
    known = cue_of(tidy_label(key[1].split()[-1])) is not Cue.UNKNOWN
    return not (known or _is_open(key[1])) and has_house_number(text[key.end() : end])


def _is_open(text: str) -> bool:
    return text.count("(") + text.count("（") > text.count(")") + text.count("）")


def without_phone(text: str, start: int, end: int) -> Range:
    phone = _PHONE.search(text, start, end)
    return trim(text, start, phone.start()) if phone else (start, end)


def halves(text: str) -> Iterator[tuple[Range, Range]]:
    """Yield each way to cut a text in two at a weak separator."""
    _, end = without_phone(text, 0, len(text))
    for gap in _GAP.finditer(text, 0, end):
        head = trim(text, 0, gap.start())
        tail = trim(text, gap.start() if gap[0] in "(（[" else gap.end(), end)
        whole = not _is_open(text[: gap.start()]) and text[tail[0] : tail[0] + 1] not in "(（["
        if whole and head[1] - head[0] > 1 and tail[1] - tail[0] > 2:
            yield head, tail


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
