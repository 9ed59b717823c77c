"""What a text looks like: a price, a date, a number."""

from __future__ import annotations

import re
from functools import lru_cache

CURRENCY = (
    r"(?:[A-Z]{0,3}[$¢-¥₠-₿￥円元원]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|PLN|SEK|NOK"
    r"|DKK|CZK|HUF|RON|RUB|UAH|TRY|TL|ZAR|AED|SAR|SGD|HKD|MYR|RM|IDR|Rp|Rs|R|kr|zł|Kč|Ft|lei"
    r"|руб|р|грн|лв)(?![^\W\d]))\.?"
)
NUMBER = re.compile(r"\d{1,3}(?:[ \u202f']\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*")
PRICE = re.compile(rf"{CURRENCY} ?\d[\d.,' ]*(?<=\d)|\d[\d.,' ]{{0,15}}(?:,?- ?)?{CURRENCY}")

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mai|okt|dez|mär|ene|abr|ago|dic|fév|avr"
    r"|juil|aoû|déc|янв|фев|мар|апр|ма[яй]|июн|июл|авг|сен|окт|ноя|дек)[^\W\d]{0,7}\.?"
)
_KINDS = {
    "price": PRICE,
    "date": re.compile(
        rf"\b(?:\d{{4}}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d\d"
        rf"|{_MONTH} \d|\d\d?\.? {_MONTH})",
        re.IGNORECASE,
    ),
    "age": re.compile(r"\bago\b|\bvor \d|il y a|\bhace \d|назад|\d\w*前|^\d+ ?[dhw]$"),
    "year": re.compile(r"^\(?(?:1[89]|20)\d\d\)?$"),
    "integer": re.compile(r"^\d+(?:[ ,.]\d{3})*$"),
    "rating": re.compile(r"^(?:\d[.,]\d\d?|10[.,]0)(?: ?/ ?\d+)?$|out of \d"),
    "percent": re.compile(r"\d ?%"),
    "phone": re.compile(r"^\D{0,8}(?:\+?\d{1,3}[ .-])?\(?\d{2,4}[ )./-]+\d{3,4}[ .-]?\d{3,4}\b"),
    "url": re.compile(r"^(?:https?://|www\.)\S+$|^[\w.-]+\.[a-z]{2,4}(?:/\S*)?$"),
    "email": re.compile(r"^\S+@\S+\.\w+$"),
    "code": re.compile(r"^(?=\S*\d)[A-Z\d][A-Z\d./_-]{4,}$"),
    "measure": re.compile(r"^~?\d[\d.,/ -]*[^\W\d]{1,10}[.²]?$"),
    "address": re.compile(r"^\d+ \w+ \w|, [A-Z]{2}\b|\b\d{5} [A-ZÄÖÜ]"),
    "person": re.compile(r"^[^\W\da-zа-я][^\W\d]+(?: [^\W\da-zа-я][\w.'-]*){1,2}$"),
}
KINDS = tuple(_KINDS)
_HAS_DIGIT = re.compile(r"\d")
_WITHOUT_DIGITS = ("url", "email", "address", "person", "age")
_LONGEST_TYPED = 80
_LETTERS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
_DIGITS = re.compile(r"\d+(?:[., ]\d+)*")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")


@lru_cache(maxsize=16_384)
def kinds_of(text: str) -> tuple[str, ...]:
    """
    >>> kinds_of("£4.50"), kinds_of("3 March 2024")[0]
    (('price',), 'date')
    """
    if len(text) > _LONGEST_TYPED:
        return ()
    names = KINDS if _HAS_DIGIT.search(text) else _WITHOUT_DIGITS
    return tuple([name for name in names if _KINDS[name].search(text)])


@lru_cache(maxsize=16_384)
def shape_of_text(text: str) -> str:
    """Return the start of a text with `0` for each number and `a` for each run of words."""
    return _DIGITS.sub("0", _LETTERS.sub("a", text[:40]))[:6]


@lru_cache(maxsize=16_384)
def words_of(name: str) -> tuple[str, ...]:
    """Return the words of a label or of a name in markup, as in `productPrice--old`."""
    return tuple([word.lower() for word in _WORDS.findall(name)])
