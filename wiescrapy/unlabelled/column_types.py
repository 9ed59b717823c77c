"""A column's one type, told from its values, and each value as that type."""

from __future__ import annotations

import json
import re
from typing import Any

from wiescrapy.records.columns import Value
from wiescrapy.unlabelled.concepts import FAMILY_OF, head_of
from wiescrapy.values.lexicon import meanings_in, meanings_of
from wiescrapy.values.looks import looks_of
from wiescrapy.values.numbers import MARKS, NUMBER, mark_of_language, plain_digits, read_number
from wiescrapy.values.prices import PRICE
from wiescrapy.values.types import convert, settle_type

BLANK = re.compile(r"[-–—?.]*|n/?a", re.IGNORECASE)
"""What a table shows where it has no number."""

_MOSTLY, _NEARLY_ALL = 0.7, 0.9
_PLAIN = re.compile(rf"[#+]?(?:{NUMBER.pattern})\.?")
_IDENTIFIER = re.compile(r"0\d+|\d{10,}")
_IDENTIFYING = re.compile(r"(?:^|_)(?:id|no|nr|zip|postcode|plz|cep|version)(?:_|$)")
_OUT_OF = re.compile(r" ?(?:/|out of|von|sur|de|su|из) ?(?:5|10|100)(?:[.,]0)?\b.*", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r" ?[,;|·•、] ?| / ")
_LONGEST_COUNT = 32


def infer_type(name: str, texts: list[str], language: str | None, is_price: bool = False) -> str:
    """Return `text`, or a numeric type with its decimal mark, as in `price:comma`."""
    texts = [text for text in texts if not BLANK.fullmatch(text)]
    figures = [text for text in texts if any(map(str.isdigit, text))]
    family = FAMILY_OF.get(head_of(name), "")
    if not figures or len(figures) < _MOSTLY * len(texts):
        return "text"
    if is_price or all(PRICE.fullmatch(text.lstrip("-−").rstrip("*")) for text in figures):
        kind = "price"
    elif family in {"code", "phone", "date", "time", "title"} or _IDENTIFYING.search(name):
        return "text"
    elif all(_PLAIN.fullmatch(plain_digits(text)) for text in figures):
        kind = "text" if any(map(_IDENTIFIER.fullmatch, figures)) else "number"
    elif family == "rating" and all(len(text) < _LONGEST_COUNT for text in figures):
        kind = "rating"
    else:
        is_count = family == "count" and all(map(_is_count, figures))
        kind = "count" if is_count else "text"
    if kind == "text" or not (settled := settle(kind, figures, language)):
        return "text"
    read = sum(as_type(text, settled) is not None for text in figures)
    return settled if read >= (_NEARLY_ALL if is_price else 1) * len(figures) else "text"


def _is_count(text: str) -> bool:
    return len(text) < _LONGEST_COUNT and {"measure", "percent", "date"}.isdisjoint(looks_of(text))


def settle(kind: str, texts: list[str], language: str | None) -> str:
    """Add the decimal mark or date order to a type. Return nothing if the mark is unclear."""
    if kind in {"price", "date"}:
        return settle_type(kind, texts, language)
    if kind not in {"number", "rating", "count", "integer"}:
        return kind
    read = {mark: [as_type(text, f"{kind}:{mark}") for text in texts] for mark in MARKS}
    failures = {mark: values.count(None) for mark, values in read.items()}
    if len(set(failures.values())) > 1:
        return f"{kind}:{min(failures, key=failures.__getitem__)}"
    if read["point"] == read["comma"] or kind == "rating":
        return f"{kind}:{mark_of_language(language or 'en')}"
    # 1,234 is a thousand and more in English. 1.234 is less than two, but may be so elsewhere too.
    if language and mark_of_language(language) == "point":
        return f"{kind}:point"
    return ""


def as_type(value: Value, declared: str) -> Any:
    """Return a value as a type, or None. A price is its amount and its currency."""
    kind, _, mark = declared.partition(":")
    if kind == "list":
        return value if isinstance(value, list) else [value]
    if kind == "split":
        return (
            value if isinstance(value, list) else list(filter(None, _LIST_SEPARATOR.split(value)))
        )
    text = ", ".join(value) if isinstance(value, list) else value
    if kind == "boolean":
        said = meanings_of(text) | meanings_in(text) & {"in_stock", "out_of_stock"}
        return False if said & {"no", "out_of_stock"} else bool(said & {"yes", "in_stock"}) or None
    if kind == "rating":
        text = _OUT_OF.sub("", text)
        return read_number(text, mark) if "," in text else read_number(text, "point")
    if kind in {"count", "integer"}:
        number = read_number(text, mark) if not re.search(r"\d ?\+", text) else None
        # 1.000 is a thousand, and no whole number written with three decimals.
        return number if isinstance(number, int) else None
    if kind == "number" and mark and not _PLAIN.fullmatch(plain_digits(text)):
        return None
    if kind == "price":
        # The mark settles only what is unclear: raised cents get a point in any language.
        return convert(text, declared) or convert(text, "price")
    return convert(text, declared.replace("amount", "number"))


def as_declared(value: Any, declared: str) -> Any:
    """Return a value of JSON or of markup, which may have a type already, as the user's type."""
    kind = declared.partition(":")[0]
    if not kind or value is None or (kind == "boolean" and isinstance(value, bool)):
        return value
    if kind == "list":
        return as_type(value, "split") if isinstance(value, str | list) else [value]
    if type(value) in (int, float) and kind in {"number", "integer", "price"}:
        whole = int(value) if value % 1 == 0 else None
        return (
            {"amount": value, "currency": None}
            if kind == "price"
            else whole
            if kind == "integer"
            else value
        )
    entries = value if isinstance(value, list) else [value]
    text = ", ".join(each if isinstance(each, str) else json.dumps(each) for each in entries)
    # Data for programs has a decimal point.
    is_plain = (
        kind in {"number", "price"} and ":" not in declared and re.fullmatch(r"-?\d+\.\d+", text)
    )
    return as_type(text, declared.replace("number", "amount") + ":point" * bool(is_plain))
