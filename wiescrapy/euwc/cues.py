"""What labels, class names and the form of a text suggest. The words are in `words/`.

Cues are features of the vote's model, which learns what each is worth.
"""

from __future__ import annotations

import re
import tomllib
from enum import IntEnum
from functools import cache, lru_cache
from importlib import resources

IDEOGRAPH = re.compile("[\u3040-\u9fff\uf900-\ufaff]")
PHONE = re.compile(r"(?<![\w-])(?:\+ ?|\(\+?)?\d(?:[ ./-]?\(?\d\)?|\) ?\d){6,16}(?!\d)")

_NUMBERING_OR_REMARK = re.compile(
    r"^\W*(?:[\d一二三四五六七八九十]+[.、)）])?\W*|[(（][^()（）]*[)）]\W*$|\W+$"
)
_SPACED_OUT = re.compile(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])")


class Cue(IntEnum):
    """What a label announces."""

    NONE = 0
    """There is no label."""
    UNKNOWN = 1
    ADDRESS = 2
    NAME = 3
    PHONE = 4
    FAX = 5
    OTHER = 6
    PLACE = 7
    """A kind of place, such as a school."""
    PARTY = 8
    """An organisation that has to do with the place, such as its owner."""


# The most words in a label. Names end in the words of the last two kinds too, and are longer.
_LONGEST = {**dict.fromkeys(list(Cue)[2:], 5.0), Cue.PLACE: 1.5, Cue.PARTY: 3.0}
_LONGEST_BARE = {Cue.ADDRESS: 3, Cue.NAME: 3, Cue.PHONE: 2, Cue.FAX: 2, Cue.OTHER: 2}


@cache
def pattern(key: str, after: str = "") -> re.Pattern[str]:
    """Return the words of all languages under a key, as one expression."""
    words = (word for language in _languages() for word in language.get(key, "").split())
    return re.compile(f"(?:{'|'.join(words)}){after}", re.IGNORECASE)


@cache
def _languages() -> list[dict[str, str]]:
    files = sorted(resources.files(__package__).joinpath("words").iterdir(), key=str)
    return [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]


def holds(key: str, text: str) -> bool:
    return pattern(key).search(text) is not None


def word_count(text: str) -> float:
    """A length that compares across scripts: two ideographs count as a word."""
    rest, ideographs = IDEOGRAPH.subn(" ", text)
    return ideographs / 2 + len(rest.split())


@lru_cache(maxsize=8192)
def plain_label(text: str) -> str:
    """Return a label without its numbering, colon, remark and the spaces that justify it."""
    return _SPACED_OUT.sub("", _NUMBERING_OR_REMARK.sub("", text)).lower()


@lru_cache(maxsize=8192)
def cue_of(label: str) -> Cue:
    if not label:
        return Cue.NONE
    if holds("overruling", label):
        return Cue.OTHER
    for cue, longest in _LONGEST.items():
        if pattern(f"{cue.name.lower()}_label", "$").search(label):
            return cue if word_count(label) <= longest else Cue.UNKNOWN
    return Cue.UNKNOWN


@lru_cache(maxsize=8192)
def reads_as_label(text: str) -> bool:
    """Whether a text can be told for a label by its words alone."""
    label = plain_label(text) if len(text) < 30 else ""
    cue = cue_of(label)
    bare = cue in _LONGEST_BARE and word_count(label) <= _LONGEST_BARE[cue]
    return bare and pattern(f"{cue.name.lower()}_label", "$").search(label) is not None


def has_address_form(text: str) -> bool:
    return holds("house_number", text) or holds("street", text) or holds("postcode", text)
