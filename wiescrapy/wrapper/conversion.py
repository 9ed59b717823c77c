"""Types on request: text to a number, a price with its currency, or a date."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.page import Element, text_nodes

NUMBER = re.compile(
    r"(?:(?<!\w)[-−])?(?:\d{1,3}(?:[\s'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\w)\.\d+)"
)
DATE = re.compile(
    r"\d{1,4}[-./]\d{1,2}[-./]\d{2,4}|\d{4}\s*年\s*\d+\s*月\s*\d+\s*日"
    r"|\d{1,2}(?:\w\w|\.)?\s+(?:de\s+|of\s+)?[^\W\d]{3,}\.?,?\s+(?:de\s+)?\d{4}"
    r"|[^\W\d]{3,}\.?\s+\d{1,2}\w{0,2},?\s+\d{4}"
)
NO_DECIMAL_MARK = re.compile(r"\d\s?\d\d(?![\d.,]*\d)")
TYPES = {
    "text": (),
    "number": ("point", "comma"),
    "price": ("point", "comma"),
    "date": ("dmy", "mdy"),
}

_WITH_POINT = re.compile(r"-?(?:\d*|(?!0)\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
_WITH_COMMA = re.compile(r"-?(?:\d+|(?!0)\d{1,3}(?:\.\d{3})+)(?:,\d+)?")
_MULTIPLIER = re.compile(r"[kKMB]\b|\s*(?:万|萬|亿|億|千|bn\b|million|billion|thousand|тыс|млн)")
# Direction marks go, as do the powers of m² and m³; Arabic separators become the usual ones.
_PLAIN_MARKS = str.maketrans(
    "٫٬", ".,", "²³\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069"
)
_SUPERSCRIPT_CENTS = re.compile(r"\d[⁰¹²³⁴-⁹]{2}")
_IN_PARENTHESES = re.compile(r"\S{0,3}\s?\(\S{0,3}\s?[\d.,'’\s]+\S{0,3}\)\s?\S{0,3}")
_HUNDREDTHS = re.compile(r"¢|c|cents?|p")
# Those that price-parser does not know, or knows only in part.
_OTHER_CURRENCY = re.compile(
    r"[美港日欧歐]?元|[\u0621-\u06d3]{1,2}(?:\.[\u0621-\u06d3])+\.?|ريال|ریال|درهم|دينار|جنيه|ليرة|تومان"
    r"|(?:KD|BD|JD|RO|DT|LD)\b"
)
# ISO 4217 gives these three decimals.
_THREE_DECIMALS = frozenset(
    {"KWD", "KD", "د.ك", "BHD", "BD", "د.ب", "OMR", "RO", "ر.ع", "ر.ع.", "JOD", "JD", "د.أ", "د.ا"}
    | {"TND", "DT", "د.ت", "LYD", "LD"}
)
_EITHER_MARK = frozenset({"$", "US$", "USD", None, "TND", "DT", "د.ت", "LYD", "LD"})
"""`$3.459` is a price of fuel in Ohio, and thousands in Chile."""
_WRITTEN_WITH_A_POINT = frozenset({"en", "zh", "ja", "ko", "th", "he", "hi", "ms", "tl", "ar"})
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
    if declared == "price" and language and read["point"] != read["comma"]:
        mark = "point" if language in _WRITTEN_WITH_A_POINT else "comma"
        if any(convert(text, declared) is None for text in examples):
            return f"{declared}:{mark}"
    return declared


def convert(text: str, declared: str, raised_cents: bool = False) -> Any:
    """Return `text` as its type, ready for JSON, or None if it is not clearly one.

    With `raised_cents`, a price's last two digits are its cents though no mark says so.
    """
    name, _, style = declared.partition(":")
    if name == "text":
        return text
    if len(text) > 200:
        return None
    if name == "date":
        day = parse_date(text, style)
        return day and day.isoformat()
    if name == "price" and (raised_cents or _SUPERSCRIPT_CENTS.search(text)):
        text, style = _with_point(unicodedata.normalize("NFKC", text)), "point"
    text = unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS)).strip()
    numbers = list(NUMBER.finditer(text))
    if len(numbers) != 1 or _MULTIPLIER.match(text, numbers[0].end()):
        return None
    if name == "price":
        return _price(text, numbers[0], style)
    amount = parse_number(numbers[0][0], style)
    if amount is None or not math.isfinite(amount):
        return None
    return int(amount) if amount.as_tuple().exponent == 0 else float(amount)


def _price(text: str, number: re.Match[str], mark: str) -> dict[str, Any] | None:
    from price_parser import Price

    before, written, behind = text[: number.start()], number[0], text[number.end() :]
    own = _OTHER_CURRENCY.match(behind.strip()) or _OTHER_CURRENCY.fullmatch(before.strip())
    currency = own[0] if own else Price.fromstring(text).currency
    if hundredth := _HUNDREDTHS.fullmatch(behind.strip(" )")) and not before.strip("(-−–"):
        currency = "£" if "p" in behind else "$"
    if not mark and currency in _THREE_DECIMALS:
        mark = "" if "," in written and currency in _EITHER_MARK else "point"
    readings = {parse_number(written, each) for each in ([mark] if mark else TYPES["price"])}
    amounts = [amount for amount in readings if amount is not None and math.isfinite(amount)]
    if len(amounts) > 1:
        # Three digits after a lone mark are thousands, but for currencies written both ways.
        if currency in _EITHER_MARK and ("." in written or currency in _THREE_DECIMALS):
            return None
        amounts.sort(key=abs, reverse=currency != "£" or "," in written)
    if not amounts:
        return None
    # Accountants write a negative amount in parentheses.
    is_negative = text.startswith(("-", "−", "–")) or bool(_IN_PARENTHESES.fullmatch(text))
    amount = -abs(amounts[0]) if is_negative else amounts[0]
    return {"amount": float(amount / 100 if hundredth else amount), "currency": currency}


def has_raised_cents(text: str, element: Element) -> bool:
    """Whether a price's last two digits are a text of their own, straight after the others."""
    digits = re.sub(r"\D", "", text)
    pieces = [re.sub(r"\D", "", node.text) for node in islice(text_nodes(element), 12)]
    pieces = [piece for piece in pieces if piece]
    return any(
        len(piece) == 2 and place and "".join(pieces[: place + 1]).endswith(digits)
        for place, piece in enumerate(pieces)
    )


def _with_point(text: str) -> str:
    def mended(match: re.Match[str]) -> str:
        return re.sub(r"\D", "", match[1]) + f".{match[2]}"

    return re.sub(r"(\d[\d.,'’\s]*?)\s?(\d\d)(?![\d.,'’\s]*\d)", mended, text, count=1)


def parse_number(written: str, mark: str) -> Decimal | None:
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
    # Three digits after a lone comma are thousands, but 1.234 could be either.
    return readings["point"] if "," in written else None


@lru_cache(maxsize=4096)
def parse_date(text: str, order: str) -> datetime.date | None:
    """Read a whole date. Without an `order`, 01/02/2024 is not one."""
    if match := _YEAR_FIRST.search(text):
        forms = ["%Y %m %d"]
    elif match := _NUMERIC_DATE.search(text):
        year = "%Y" if len(match[3]) == 4 else "%y"
        forms = [f"%{each[0]} %{each[1]} {year}" for each in ([order] if order else TYPES["date"])]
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
