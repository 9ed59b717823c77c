"""How a page may write a number or a date that a spreadsheet has retyped."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable
from decimal import Decimal

from wiescrapy.wrapper.conversion import NUMBER, parse_date, parse_number

_PLAIN_NUMBER = re.compile(r"-?\d{1,18}(?:[.,]\d{1,18})?")
_ISO_DATE = re.compile(r"(\d{4})-\d\d-\d\d(?:[ T]00:00(?::00)?)?")
_DATE = re.compile(
    r"\d{1,4}[-./]\d{1,2}[-./]\d{2,4}|\d{4}\s*年\s*\d+\s*月\s*\d+\s*日"
    r"|\d{1,2}(?:\w\w|\.)?\s+(?:de\s+|of\s+)?[^\W\d]{3,}\.?,?\s+(?:de\s+)?\d{4}"
    r"|[^\W\d]{3,}\.?\s+\d{1,2}\w{0,2},?\s+\d{4}"
)


def other_spellings(value: str, texts: Iterable[str]) -> list[str]:
    """Return what `texts` write for the number or ISO date `value`: `1,250.50` for `1250.5`."""
    spellings: set[str] = set()
    if _PLAIN_NUMBER.fullmatch(value):
        number = Decimal(value.replace(",", "."))
        for written in {match[0] for text in texts for match in NUMBER.finditer(text)}:
            if any(parse_number(written, mark) == number for mark in ("point", "comma")):
                spellings.add(written)
    elif year := _ISO_DATE.fullmatch(value):
        try:
            day = datetime.date.fromisoformat(value[:10])
        except ValueError:
            return []
        for written in {m[0] for text in texts if year[1] in text for m in _DATE.finditer(text)}:
            if any(parse_date(written, order) == day for order in ("dmy", "mdy")):
                spellings.add(written)
    return sorted(spellings - {value})
