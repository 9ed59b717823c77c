"""Declared types, such as `price:comma`, and a text as its type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.values.dates import ORDERS, parse_date
from wiescrapy.values.numbers import MARKS, mark_of_language, read_number
from wiescrapy.values.prices import read_price

TYPES = {"text": (), "number": MARKS, "price": MARKS, "date": ORDERS}

_LONGEST_TYPED = 200


def check_type(field: str, declared: str, others: Sequence[str] = ()) -> None:
    """`others` names more types that the caller takes."""
    allowed = [f"{n}{s}" for n, styles in TYPES.items() for s in ("", *(f":{s}" for s in styles))]
    if declared not in (allowed := [*allowed, *others]):
        raise InputError(
            f"the type of {field!r} must be one of {', '.join(allowed)}; got {declared!r}."
        )


def settle_type(declared: str, examples: Sequence[str], language: str | None = None) -> str:
    """Add the decimal mark or date order to a type, if the examples allow only one.

    Where prices allow both, as `$3.459` does, the pages' language decides.
    """
    if ":" in declared:
        return declared
    read = {
        style: [convert(text, f"{declared}:{style}") for text in examples]
        for style in TYPES[declared]
    }
    failures = {style: values.count(None) for style, values in read.items()}
    if len(set(failures.values())) > 1:
        return f"{declared}:{min(failures, key=failures.__getitem__)}"
    is_unclear = declared == "price" and read["point"] != read["comma"]
    if is_unclear and language and any(convert(text, declared) is None for text in examples):
        return f"{declared}:{mark_of_language(language)}"
    return declared


def convert(text: str, declared: str) -> Any:
    """Return `text` as its type, ready for JSON, or None if it is not clearly one."""
    name, _, style = declared.partition(":")
    if name == "text":
        return text
    if len(text) > _LONGEST_TYPED:
        return None
    if name == "date":
        day = parse_date(text, style)
        return day and day.isoformat()
    if name == "price":
        price = read_price(text, style)
        return price and price._asdict()
    return read_number(text, style)
