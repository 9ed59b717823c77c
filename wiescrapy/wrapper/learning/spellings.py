"""How a page may write a number or a date that a spreadsheet has retyped."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from wiescrapy.values.dates import DATE, parse_date
from wiescrapy.values.numbers import NUMBER, parse_number

_PLAIN_NUMBER = re.compile(r"-?\d{1,18}(?:[.,]\d{1,18})?(?:E[-+]\d\d)?")
_MIDNIGHT = re.compile(r"[ T]00:00(?::00)?$")


def is_typed_plainly(value: str) -> bool:
    """Whether a value is written as a program writes a number or a date."""
    return bool(_PLAIN_NUMBER.fullmatch(value) or re.fullmatch(r"\d{4}-\d\d-\d\d", value))


def other_spellings(value: str, texts: Iterable[str]) -> list[str]:
    """Return what `texts` write for the number or date `value`: `1,250.50` for `1250.5`."""
    typed = unicodedata.normalize("NFKC", value)
    if len(typed) > 40:
        return []
    if days := _days(_MIDNIGHT.sub("", typed)):
        years = {f"{day.year % 100:02}" for day in days}
        dated = (text for text in texts if any(year in text for year in years))
        found = {match[0] for text in dated for match in DATE.finditer(text)}
        return sorted(written for written in found - {value} if days & _days(written))
    if numbers := _numbers(typed):
        found = {match[0] for text in texts for match in NUMBER.finditer(text)}
        return sorted(written for written in found - {value} if numbers & _readings(written))
    return []


def _days(text: str) -> set[datetime.date]:
    orders = ("dmy", "mdy") if DATE.fullmatch(text) else ()
    return {day for order in orders if (day := parse_date(text, order))}


def _numbers(typed: str) -> set[Decimal]:
    if _PLAIN_NUMBER.fullmatch(typed):
        return {Decimal(typed.replace(",", "."))}
    return _readings(typed) if NUMBER.fullmatch(typed) else set()


def _readings(written: str) -> set[Decimal]:
    readings = (parse_number(written, mark) for mark in ("point", "comma"))
    return {number for number in readings if number is not None}


def without_decimal_mark(value: str) -> str:
    """Return a price as it reads when its cents are raised: `65.50` as `65<sup>50</sup>`."""
    return re.sub(r"(?<=\d)[.,](?=\d\d\b)", "", value)
