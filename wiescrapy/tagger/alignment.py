"""Finds each token's characters in a text. The tokenizers package stopped reporting them in 1.0."""

from __future__ import annotations

import re
import string
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache

# The ideographs that BERT reads one at a time.
_IDEOGRAPH = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ceaf\U0002f800-\U0002fa1f]"
)


def word_piece_offsets(
    text: str, tokens: Iterable[str], unknown: str, prefix: str
) -> Iterator[tuple[int, int]]:
    """For BERT's tokenizer, where `unknown` is a whole word and `prefix` continues one."""
    owners = [index for index, character in enumerate(text) for _ in range(_letters(character))]
    done = 0
    for token in tokens:
        start = owners[min(done, len(owners) - 1)]
        if token == unknown:
            done = bisect_left(owners, _end_of_word(text, start))
        else:
            done += sum(map(_letters, token.removeprefix(prefix)))
        yield start, owners[min(done, len(owners)) - 1] + 1


def character_offsets(text: str) -> list[tuple[int, int]]:
    """For the tokenizer of places-zh: a token for each character, and one for a run of spaces."""
    offsets: list[tuple[int, int]] = []
    space = None
    for index, character in enumerate(text):
        if character == " ":
            space = index
        elif unicodedata.category(character) != "Cf":
            if offsets and space is not None:
                offsets.append((space, space + 1))
            offsets.append((index, index + 1))
            space = None
    return offsets


@cache
def _letters(character: str) -> int:
    """How many characters remain of one when BERT has removed accents, blanks and controls."""
    if character == "\ufffd" or character.isspace():
        return 0
    kinds = map(unicodedata.category, unicodedata.normalize("NFD", character))
    return sum(kind not in ("Mn", "Cc", "Cf", "Co") for kind in kinds)


def _end_of_word(text: str, start: int) -> int:
    if _is_a_word(text[start]):
        return start + 1
    ends = (at for at in range(start, len(text)) if text[at].isspace() or _is_a_word(text[at]))
    return next(ends, len(text))


def _is_a_word(character: str) -> bool:
    punctuation = character in string.punctuation or unicodedata.category(character)[0] == "P"
    return punctuation or _IDEOGRAPH.match(character) is not None
