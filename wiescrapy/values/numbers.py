"""Numbers as people write them, with either decimal mark."""

from __future__ import annotations

import math
import re
import unicodedata
from decimal import Decimal

NUMBER = re.compile(
    r"(?:(?<!\w)[-−])?(?:\d{1,3}(?:[\s'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\w)\.\d+)"
)
MULTIPLIER = re.compile(
    r"[kKMB]\b|\s*(?:万|萬|亿|億|千|만|(?:bn|mil|mio)\b|million|billion|thousand|тыс|млн)",
)
MARKS = ("point", "comma")

_WITH_POINT = re.compile(r"-?(?:\d*|(?!0)\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
_WITH_COMMA = re.compile(r"-?(?:\d+|(?!0)\d{1,3}(?:\.\d{3})+)(?:,\d+)?")
# Direction marks go, as do the powers of m² and m³; Arabic separators become the usual ones.
_PLAIN_MARKS = str.maketrans(
    "٫٬", ".,", "²³\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069"
)
_WRITTEN_WITH_A_POINT = frozenset({"en", "zh", "ja", "ko", "th", "he", "hi", "ms", "tl", "ar"})


def plain_digits(text: str) -> str:
    return unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS)).strip()


def mark_of_language(language: str) -> str:
    return "point" if language in _WRITTEN_WITH_A_POINT else "comma"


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


def read_number(text: str, mark: str = "") -> int | float | None:
    """Return the one number in a text.

    >>> read_number("1,250 reviews"), read_number("10 to 20"), read_number("17K")
    (1250, None, None)
    """
    text = plain_digits(text)
    numbers = list(NUMBER.finditer(text))
    if len(numbers) != 1 or MULTIPLIER.match(text, numbers[0].end()):
        return None
    amount = parse_number(numbers[0][0], mark)
    if amount is None or not math.isfinite(amount):
        return None
    return int(amount) if amount.as_tuple().exponent == 0 else float(amount)
