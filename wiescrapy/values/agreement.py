"""Whether two readings say the same, though one is typed, tidied or cut short."""

from __future__ import annotations

import re
from typing import Any

from wiescrapy.values.lexicon import meanings_in
from wiescrapy.values.numbers import MARKS, read_number
from wiescrapy.values.prices import read_price

_WORD = re.compile(r"\w+")
_CUT_SHORT = re.compile(r"\w*\W*(?:…|\.\.\.)\W*$")
_LONGEST_STOCK = 40
_LEAST_WORDS_OF_AN_EXCERPT = 3


def agree(first: Any, second: Any) -> bool:
    """
    >>> agree("£4.50", 4.5), agree("Sold out", "OutOfStock"), agree(["a", "b"], "A, B")
    (True, True, True)
    """
    if isinstance(first, int | float) or isinstance(second, int | float):
        return bool(_numbers(first) & _numbers(second))
    if stock_of(first) or stock_of(second):
        return stock_of(first) == stock_of(second)
    return first == second or _words(first) == _words(second) != []


def completes(value: Any, shorter: Any, anywhere: bool) -> bool:
    """Whether a text begins with, or else has `anywhere`, another that may be cut short."""
    if isinstance(value, int | float) or isinstance(shorter, int | float) or stock_of(shorter):
        return False
    text = _text(shorter)
    part, whole = _words(_CUT_SHORT.sub("", text) or text), _words(value)
    if not part or (
        not anywhere and len(part) < _LEAST_WORDS_OF_AN_EXCERPT and text[-1] not in "…."
    ):
        return False
    wanted, held = " ".join(part), " ".join(whole)
    return f" {wanted} " in f" {held} " if anywhere else held.startswith(wanted)


def stock_of(value: Any) -> str:
    """Return `in_stock` or `out_of_stock`, if a short text says so."""
    is_short = isinstance(value, str) and len(value) <= _LONGEST_STOCK
    said = meanings_in(value) if is_short else frozenset()
    return next((each for each in ("out_of_stock", "in_stock") if each in said), "")


def _text(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _words(value: Any) -> list[str]:
    return _WORD.findall(_text(value).casefold())


def _numbers(value: Any) -> set[float]:
    if isinstance(value, int | float):
        return {value}
    text = _text(value.get("amount") if isinstance(value, dict) else value)[:80]
    price = read_price(text)
    found = {read_number(text, mark) for mark in MARKS} | {price and price.amount}
    return {each for each in found if each is not None}
