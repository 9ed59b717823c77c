"""Types on request: text to a number, a price with its currency, or a date."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from wiescrapy.errors import InputError

NUMBER = re.compile(
    r"(?:(?<!\w)[-−])?(?:\d{1,3}(?:[\s'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\w)\.\d+)"
)
TYPES = {
    "text": (),
    "number": ("point", "comma"),
    "price": ("point", "comma"),
    "date": ("dmy", "mdy"),
}

_WITH_POINT = re.compile(r"-?(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
_WITH_COMMA = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")
_MULTIPLIER = re.compile(r"[kKMB]\b|\s*(?:万|萬|亿|億|千|bn\b|million|billion|thousand|тыс|млн)")
_NUMERIC_DATE = re.compile(r"(?<!\d)(\d{1,2})[-./](\d{1,2})[-./](\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s*[-./年]\s*(\d{1,2})\s*[-./月]\s*(\d{1,2})(?!\d)")


def check_type(field: str, declared: str) -> None:
    name, _, style = declared.partition(":")
    if name not in TYPES or (style and style not in TYPES[name]):
        allowed = [
            f"{n}{s}" for n, styles in TYPES.items() for s in ("", *(f":{s}" for s in styles))
        ]
        raise InputError(
            f"the type of {field!r} must be one of {', '.join(allowed)}; got {declared!r}."
        )


def settle_type(declared: str, examples: Sequence[str]) -> str:
    """Add the decimal mark or date order to a type, if the examples allow only one."""
    if ":" in declared:
        return declared
    read = {
        style: sum(convert(text, f"{declared}:{style}") is not None for text in examples)
        for style in TYPES[declared]
    }
    if len(set(read.values())) < 2:
        return declared
    return f"{declared}:{max(read, key=read.__getitem__)}"


def convert(text: str, declared: str) -> Any:
    """Return `text` as its type, ready for JSON, or None if it is not clearly one."""
    name, _, style = declared.partition(":")
    if name == "text":
        return text
    if len(text) > 200:
        return None
    if name == "date":
        day = parse_date(text, style)
        return day and day.isoformat()
    text = unicodedata.normalize("NFKC", text.replace("²", "").replace("³", ""))
    numbers = list(NUMBER.finditer(text))
    if len(numbers) != 1 or _MULTIPLIER.match(text, numbers[0].end()):
        return None
    amount = parse_number(numbers[0][0], style, money=name == "price")
    if amount is None or not math.isfinite(amount):
        return None
    if name == "number":
        return int(amount) if amount.as_tuple().exponent == 0 else float(amount)
    from price_parser import Price

    sign = -1 if amount > 0 and text.lstrip().startswith(("-", "−")) else 1
    return {"amount": sign * float(amount), "currency": Price.fromstring(text).currency}


def parse_number(written: str, mark: str, money: bool = False) -> Decimal | None:
    """Read a number whose decimal mark is `point`, `comma` or, if empty, unknown."""
    written = re.sub(r"[\s'’]", "", written).replace("−", "-")
    readings = {}
    if _WITH_POINT.fullmatch(written):
        readings["point"] = Decimal(written.replace(",", ""))
    if _WITH_COMMA.fullmatch(written):
        readings["comma"] = Decimal(written.replace(".", "").replace(",", "."))
    if mark:
        return readings.get(mark)
    if len(set(readings.values())) < 2:
        return next(iter(readings.values()), None)
    # Three digits after a lone mark: money has no third decimal, but 1.234 could be either.
    return max(readings.values(), key=abs) if money or "," in written else None


@lru_cache(maxsize=4096)
def parse_date(text: str, order: str) -> datetime.date | None:
    """Read a whole date. Without an `order`, 01/02/2024 is not one."""
    if match := _YEAR_FIRST.search(text):
        return _date(*map(int, match.groups()))
    if match := _NUMERIC_DATE.search(text):
        first, second, year = map(int, match.groups())
        year += 0 if year > 99 else 2000 if year < 69 else 1900
        days = {"dmy": _date(year, second, first), "mdy": _date(year, first, second)}
        possible = {days[order]} if order else set(days.values()) - {None}
        return possible.pop() if len(possible) == 1 else None
    if not re.search(r"\d{4}", text):
        return None
    import dateparser

    moment = dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    return moment and moment.date()


def _date(year: int, month: int, day: int) -> datetime.date | None:
    try:
        return datetime.date(year, month, day)
    except ValueError:
        return None


DATE = re.compile(
    r"\d{1,4}[-./]\d{1,2}[-./]\d{2,4}|\d{4}\s*年\s*\d+\s*月\s*\d+\s*日"
    r"|\d{1,2}(?:\w\w|\.)?\s+(?:de\s+|of\s+)?[^\W\d]{3,}\.?,?\s+(?:de\s+)?\d{4}"
    r"|[^\W\d]{3,}\.?\s+\d{1,2}\w{0,2},?\s+\d{4}"
)
