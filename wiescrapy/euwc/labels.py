"""What a label says of the value beside it. The words are in `values/words/`."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache

from wiescrapy.values.lexicon import meanings_of, pattern

IDEOGRAPH = re.compile("[\u3040-\u9fff\uf900-\ufaff]")

_NUMBERING_OR_REMARK = re.compile(
    r"^\W*(?:[\d一二三四五六七八九十]+[.、)）])?\W*|[(（][^()（）]*[)）]\W*$|\W+$"
)
_SPACED_OUT = re.compile(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])")


class Label(IntEnum):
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
_LONGEST = {**dict.fromkeys(list(Label)[2:], 5.0), Label.PLACE: 1.5, Label.PARTY: 3.0}
_LONGEST_BARE = {Label.ADDRESS: 3, Label.NAME: 3, Label.PHONE: 2, Label.FAX: 2, Label.OTHER: 2}


def word_count(text: str) -> float:
    """Return a length that compares across scripts: two ideographs count as a word."""
    rest, ideographs = IDEOGRAPH.subn(" ", text)
    return ideographs / 2 + len(rest.split())


@lru_cache(maxsize=8192)
def plain_label(text: str) -> str:
    """Return a label without its numbering, colon, remark and the spaces that justify it."""
    return _SPACED_OUT.sub("", _NUMBERING_OR_REMARK.sub("", text)).lower()


@lru_cache(maxsize=8192)
def kind_of(label: str) -> Label:
    if not label:
        return Label.NONE
    if pattern("overruling").search(label):
        return Label.OTHER
    for kind, longest in _LONGEST.items():
        if _announces(label, kind):
            return kind if word_count(label) <= longest else Label.UNKNOWN
    return Label.UNKNOWN


def is_known(label: str) -> bool:
    return kind_of(label) > Label.UNKNOWN


@lru_cache(maxsize=8192)
def reads_as_label(text: str) -> bool:
    """Whether a text can be told for a label by its words alone."""
    label = plain_label(text) if len(text) < 30 else ""
    kind = kind_of(label)
    is_short = kind in _LONGEST_BARE and word_count(label) <= _LONGEST_BARE[kind]
    return is_short and _announces(label, kind)


def _announces(label: str, kind: Label) -> bool:
    """The word for an address or a telephone is known in more languages than the endings are."""
    name = kind.name.lower()
    return name in meanings_of(label) or pattern(f"{name}_label", "$").search(label) is not None
