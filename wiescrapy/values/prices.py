"""An amount of money with its currency."""

from __future__ import annotations

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from wiescrapy.values.numbers import MARKS, MULTIPLIER, NUMBER, parse_number, plain_digits

CURRENCY = (
    r"(?:(?:(?<![A-Za-z])[A-Z]{1,3})?[$¢-¥₠-₿￥฿]|[美港日欧歐]?元|[円원]"
    r"|(?<![^\W\d])(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|PLN|SEK|NOK|DKK|CZK|HUF|RON"
    r"|RUB|UAH|TRY|TL|ZAR|AED|SAR|SGD|HKD|TWD|KRW|THB|MYR|RM|IDR|Rp|Rs|kr|zł|Kč|Ft|lei|Euro?"
    r"|руб\.?|р\.?|грн\.?|лв|ر\.س|د\.إ)(?![^\W\d]))"
)
_AMOUNT = r"(?:\d{1,3}(?:[\s'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
PRICE = re.compile(
    rf"(?:{CURRENCY}\.?|\bR(?= ?\d{{2}}[\d ,]*[.,]\d\d\b)) ?{_AMOUNT}"
    rf"|(?<![\d.,]){_AMOUNT}(?:[.,]?[-–])? ?{CURRENCY}(?!\d)"
)
"""An amount next to a currency."""

_SIGN = re.compile(CURRENCY)
_JOINT = r"\W*(?:\w{1,2}|bis|and|und|tot)?\W*"
"""What stands between the bounds of a range, or between the factors in `3 x $5`."""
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


class Price(NamedTuple):
    amount: float
    currency: str | None
    """As the page writes it."""


@lru_cache(maxsize=4096)
def read_price(text: str, mark: str = "") -> Price | None:
    """Return the one price in a text.

    >>> read_price("3 offers from $41.50"), read_price("$5 to $9")
    (Price(amount=41.5, currency='$'), None)
    """
    if _SUPERSCRIPT_CENTS.search(text):
        text, mark = _with_point(unicodedata.normalize("NFKC", text)), "point"
    text = plain_digits(text)
    numbers = list(NUMBER.finditer(text))
    if len(numbers) > 1 and (price := _only_price(text)):
        text = text[price.start() : price.end()]
        numbers = list(NUMBER.finditer(text))
    if len(numbers) != 1 or MULTIPLIER.match(text, numbers[0].end()):
        return None
    before, written, behind = text[: numbers[0].start()], numbers[0][0], text[numbers[0].end() :]
    currency = _currency(text, before, behind)
    if hundredth := _HUNDREDTHS.fullmatch(behind.strip(" )")) and not before.strip("(-−–"):
        currency = "£" if "p" in behind else "$"
    if not mark and currency in _THREE_DECIMALS:
        mark = "" if "," in written and currency in _EITHER_MARK else "point"
    readings = {parse_number(written, each) for each in ([mark] if mark else MARKS)}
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
    return Price(float(amount / 100 if hundredth else amount), currency)


def _only_price(text: str) -> re.Match[str] | None:
    """Return the price among other numbers, if words keep them apart, as they do in no range."""
    prices = list(PRICE.finditer(text))
    if len(prices) != 1 or MULTIPLIER.match(text, prices[0].end()):
        return None
    before, behind = text[: prices[0].start()], text[prices[0].end() :]
    is_joined = re.search(rf"\d{_JOINT}$", before) or re.match(rf"{_JOINT}\d", behind)
    return None if is_joined else prices[0]


def _currency(text: str, before: str, behind: str) -> str | None:
    if own := _OTHER_CURRENCY.match(behind.strip()) or _OTHER_CURRENCY.fullmatch(before.strip()):
        return own[0]
    if sign := _SIGN.fullmatch((before + behind).strip()):
        return sign[0]
    from price_parser import Price as Parsed

    return Parsed.fromstring(text).currency


def _with_point(text: str) -> str:
    def mended(match: re.Match[str]) -> str:
        return re.sub(r"\D", "", match[1]) + f".{match[2]}"

    return re.sub(r"(\d[\d.,'’\s]*?)\s?(\d\d)(?![\d.,'’\s]*\d)", mended, text, count=1)
