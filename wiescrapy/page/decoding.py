"""Bytes to text, whether the encoding is declared, undeclared or wrongly declared."""

from __future__ import annotations

import codecs
import re

from w3lib.encoding import html_body_declared_encoding, html_encoding, resolve_encoding, to_unicode

BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_RUNS = re.compile(rb"[^<>\n\"]+")
_ACCENT_PILE = re.compile(r"[\x80-\x9f\xa1-\u024f]{4}")
_HALF_WIDTH_KANA = re.compile("[\uff61-\uff9f]")
_LATIN = {"cp1250", "cp1252", "cp1254", "cp1257", "cp1258", "iso8859-2", "iso8859-4", "iso8859-13"}
# The detector never answers with these, so its disagreeing with them says nothing.
_UNDETECTABLE = {
    *("iso8859-3", "iso8859-10", "iso8859-14", "iso8859-15", "iso8859-16"),
    *("mac-roman", "mac-cyrillic"),
}
# The detector overrules a declaration once this many characters speak against it.
_ENOUGH_EVIDENCE = 10
_SAMPLE_BYTES = 32_768


def decode(data: bytes, charset: str | None = None) -> tuple[str, str]:
    """Return the text of a page and its encoding. `charset` is what the server declared."""
    wide = _wide_encoding(data)
    if wide:
        return data.decode(wide, "replace"), wide
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\x1b$" in data and data.isascii():
        return to_unicode(data, "iso2022_jp"), "iso2022_jp"
    try:
        # Other encodings are almost never valid UTF-8, so this beats any declaration.
        return data.decode(), "utf-8"
    except UnicodeDecodeError:
        pass
    names = (html_body_declared_encoding(data), charset and resolve_encoding(charset))
    declared = [name for name in names if name and not name.startswith(("utf-16", "replace"))]
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if good > 2 * bad or (good >= bad and ("utf-8" in declared or not declared)):
        return text, "utf-8"
    encoding = _legacy_encoding(data, [name for name in declared if name != "utf-8"])
    return to_unicode(data, encoding), encoding


def decode_text(data: bytes) -> str:
    """Return the text of a user's file, in whatever encoding it was saved."""
    return decode(data)[0]


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:16]
    if len(head) == 16 and head.count(0) == 8:
        if not any(head[1::2]):
            return "utf-16-le"
        if not any(head[::2]):
            return "utf-16-be"
    return None


def _legacy_encoding(data: bytes, declared: list[str]) -> str:
    # Markup drowns the signal, and would show the detector the declaration that it must check.
    runs = [run for run in _RUNS.findall(data) if not run.isascii()]
    detected = _detect(runs)
    sample = b"\n".join(runs)[:_SAMPLE_BYTES]
    readings = {name: to_unicode(sample, name) for name in (detected, *declared)}
    for name in declared:
        if readings[name] == readings[detected]:
            return name
    for name in declared:
        if _credible(name, readings[name], readings[detected]):
            return name
    return detected


def _detect(runs: list[bytes]) -> str:
    def guess(part: list[bytes]) -> str:
        return html_encoding(None, b"\n".join(part)[:_SAMPLE_BYTES] + b"\n")

    whole = guess(runs)
    # One broken character, as in a title cut short, rules a multi-byte encoding out for the
    # detector. The parts of the page without it still know better.
    parts = [runs[start::7] for start in range(7)]
    votes = [guess(part) for part in parts if sum(map(len, part)) >= 3 * _ENOUGH_EVIDENCE]
    winner = max(votes, key=votes.count, default=whole)
    multi_byte = winner in {"gbk", "gb18030", "big5hkscs", "euc_jp", "cp932", "cp949"}
    return winner if multi_byte and votes.count(winner) * 2 > len(votes) else whole


def _credible(name: str, reading: str, detected_reading: str) -> bool:
    unusual = [character for character in reading if character > "\x7f"]
    if reading.count("\ufffd") > len(unusual) / 20:
        return False
    if name in _LATIN | _UNDETECTABLE and _ACCENT_PILE.search(reading):
        return False
    if len(_HALF_WIDTH_KANA.findall(reading)) > len(unusual) / 2:
        return False
    if name in _UNDETECTABLE:
        return True
    agreed = set(detected_reading)
    return sum(character not in agreed for character in unusual) < _ENOUGH_EVIDENCE
