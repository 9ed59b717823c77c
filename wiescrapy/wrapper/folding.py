"""The form in which a value is compared with a page's text."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import accumulate

_IGNORED = re.compile("[\\s\u00ad\u200b-\u200f\u2060\ufeff\ud800\ud801]+")


def fold(text: str) -> str:
    """Return the form in which an example is matched: one Unicode form, and no spaces."""
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text))


def unfold(text: str) -> list[int]:
    """Return, for each character of `text`, how long the fold is up to and including it."""
    lengths = {character: len(fold(character)) for character in set(text)}
    return list(accumulate(map(lengths.__getitem__, text)))


def unfolded_span(lengths: list[int], start: int, end: int) -> tuple[int, int]:
    """Turn offsets in a text's fold into offsets in the text, given its `unfold`."""
    end = min(bisect_left(lengths, end) + 1, len(lengths))
    return min(bisect_right(lengths, start), end), end
