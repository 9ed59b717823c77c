"""What a text looks like, whatever it says. Stored wrappers hold these forms, so they are fixed."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

_DIGITS = re.compile(r"\d+")
_NUMBERS = re.compile(r"0(?:[., ]0)+")
_RUNS = re.compile(r"(.)\1+")
_WORDS = re.compile(r"[Aa字](?:[Aa字' -]*[Aa字])?")
_KEY_LENGTH = 48


class _Classes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        name = {"Lu": "A", "Ll": "a", "Lo": "字", "Nd": "0", "Sc": "$", "Mn": ""}.get(category)
        self[code] = (" " if character.isspace() else character) if name is None else name
        return self[code]


_CLASSES = _Classes()


def shape(text: str) -> str:
    """Return the classes of the first characters: `Wren £4.50` gives `Aa $0.0`."""
    return _squeeze(text[:_KEY_LENGTH].translate(_CLASSES))


@lru_cache(maxsize=4096)
def _squeeze(classes: str) -> str:
    return _RUNS.sub(r"\1", classes)


@lru_cache(maxsize=4096)
def outline(shaped: str) -> str:
    """Return a shape with each run of words as one letter: `Aa a $0.0` gives `a $0.0`."""
    return _WORDS.sub("a", shaped)[:12]


@lru_cache(maxsize=4096)
def shape_of_text(text: str) -> str:
    """Return the start of an outline, with one digit for a whole number.

    >>> shape_of_text("Wren £1,204.50")
    'a $0'
    """
    return _NUMBERS.sub("0", outline(shape(text)))[:6]


@lru_cache(maxsize=4096)
def kind(shaped: str) -> str:
    """Sort a shape into `number`, `words`, `mixed` or `symbols`."""
    letters = any(letter in shaped for letter in "Aa字")
    if "0" in shaped:
        return "mixed" if letters else "number"
    return "words" if letters else "symbols"


def key(text: str) -> str:
    """Return the form in which the texts round a value are compared."""
    return _key(text.strip()[: 4 * _KEY_LENGTH])


@lru_cache(maxsize=8192)
def _key(text: str) -> str:
    return _DIGITS.sub("0", " ".join(text.split())[:_KEY_LENGTH]).lower()


def form(text: str) -> str:
    """Sort a value by its share of digits and letters, to tell when a field has changed."""
    if text.startswith(("http://", "https://", "/", "../")):
        return "link"
    text = text[:80]
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    if not digits:
        return "words" if letters else "symbols"
    if not letters:
        return "number"
    return "measure" if letters <= 2 * digits else "numbered words"
