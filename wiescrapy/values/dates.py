"""Dates: where one stands in a text, and which day it is."""

from __future__ import annotations

import datetime
import re
from contextlib import suppress
from functools import cache, lru_cache

from wiescrapy.values.lexicon import phrases

ORDERS = ("dmy", "mdy")
DATE = re.compile(
    r"\d{1,4}[-./]\d{1,2}[-./]\d{2,4}|\d{4}\s*年\s*\d+\s*月\s*\d+\s*日"
    r"|\d{1,2}(?:\w\w|\.)?\s+(?:de\s+|of\s+)?[^\W\d]{3,}\.?,?\s+(?:de\s+)?\d{4}"
    r"|[^\W\d]{3,}\.?\s+\d{1,2}\w{0,2},?\s+\d{4}"
)
"""What may be a whole date, in any language."""

_CLOCK = r"\d\d?[:時h]\d\d?分?(?::\d\d)?(?: ?[ap]\.?m\b\.?)?(?: ?(?-i:[A-Z]{1,3}T|UTC)\b)?"
_LONGEST_RANGE = 60
_NUMERIC_DATE = re.compile(r"(?<!\d)(\d{1,2})[-./](\d{1,2})[-./](\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s*[-./年]\s*(\d{1,2})\s*[-./月]\s*(\d{1,2})(?!\d)")


@cache
def _moment() -> re.Pattern[str]:
    month, weekday = ("|".join(sorted(phrases()[k], key=len)[::-1]) for k in ("months", "weekday"))
    month, day, year = rf"(?:{month})\b\.?", r"\d\d?(?:st|nd|rd|th|er|\.|º)?", r"(?:1[89]|20)\d\d"
    date = (
        rf"{year} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?(?: ?[日일])?|\d\d?月\d\d?日"
        rf"|\d{{1,3}}(?P<mark>[-/.])\d\d?(?P=mark)(?:{year}|\d\d)"
        rf"|{day}[ -](?:de |of )?{month}(?:,?[ -](?:de )?{year})?"
        rf"|{month} {day}(?!\d)(?:,? {year})?|{month},? {year}"
    )
    return re.compile(
        rf"(?<![^\W\u2e80-\ud7ff])(?:(?:{weekday})\b\.?,? )?(?:{date})(?!\d)(?: ?\(\w{{1,3}}\))?"
        rf"(?:(?:T|,? ?(?:at |um |à |в |[-–@] )?){_CLOCK})?",
        re.IGNORECASE,
    )


def find_date(text: str) -> re.Match[str] | None:
    """Return the first date in a text, with its weekday and time. It may lack a year or a day.

    >>> find_date("Posted on Fri, 4 June 2027 at 9:15 pm by Kim")[0]
    'Fri, 4 June 2027 at 9:15 pm'
    """
    return _moment().search(text) if any(map(str.isdigit, text)) else None


def is_one_moment(text: str) -> bool:
    """Whether a text is just a date or a time, or a range of them.

    >>> is_one_moment("2:00 PM - 3:00 PM"), is_one_moment("4 June 2027 by Kim")
    (True, False)
    """
    if len(text) > _LONGEST_RANGE or not any(map(str.isdigit, text)):
        return False
    rest, dates = _moment().subn("", text)
    rest, clocks = re.subn(_CLOCK, "", rest, flags=re.IGNORECASE)
    is_range = dates + clocks == 2 and rest.strip() in {"-", "–", "—", "~", "‑", "to"}
    return is_range or (dates == 1 and clocks < 2 and not rest.strip(" ,"))


@lru_cache(maxsize=4096)
def parse_date(text: str, order: str) -> datetime.date | None:
    """Read a whole date. Without an `order`, 01/02/2024 is not one."""
    if match := _YEAR_FIRST.search(text):
        forms = ["%Y %m %d"]
    elif match := _NUMERIC_DATE.search(text):
        year = "%Y" if len(match[3]) == 4 else "%y"
        forms = [f"%{each[0]} %{each[1]} {year}" for each in ([order] if order else ORDERS)]
    elif re.search(r"\d{4}", text):
        import dateparser

        moment = dateparser.parse(
            text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
        )
        return moment and moment.date()
    else:
        return None
    days = set()
    for form in forms:
        with suppress(ValueError):
            days.add(datetime.datetime.strptime(" ".join(match.groups()), form).date())
    return days.pop() if len(days) == 1 else None
