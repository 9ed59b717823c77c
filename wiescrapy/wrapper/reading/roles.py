"""The role of a text near a value, as windows name it: `label`, `phrase` or `data`.

Stored wrappers have features with these roles in them, so their meanings are fixed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from wiescrapy.page import Element
from wiescrapy.page.labels import COLONS
from wiescrapy.values.shapes import key

_LONGEST_CACHED = 200
"""More than a key reads of a text."""
_LABEL_TAGS = frozenset({"th", "dt", "label", "b", "strong", "h2", "h3", "h4", "h5", "h6"})
_NUMBERED_LABEL = re.compile(r"[^\W\d_]{3}[^\d]*0\)?")
ALPHANUMERIC = re.compile(r"[^\W_]")


@lru_cache(maxsize=8192)
def text_role(text: str, tag: str) -> str:
    """Judge a key as a `label`, a short `phrase` that may be one, or `data`."""
    if text.endswith((":", "：")):
        return "label"
    if len(text) > 32 or ("0" in text and not _NUMBERED_LABEL.fullmatch(text)):
        return "data"
    return "label" if tag in _LABEL_TAGS else "phrase"


def first_words(texts: Iterable[tuple[str, Element]]) -> Iterator[tuple[str, str]]:
    """Yield the role and key of each text that is more than punctuation."""
    colon = ""
    for text, holder in texts:
        if len(text) > _LONGEST_CACHED:
            text = text.strip()[:_LONGEST_CACHED]
        described, colon = _described(text, holder.tag, colon)
        if described:
            yield described


@lru_cache(maxsize=8192)
def _described(text: str, tag: str, colon: str) -> tuple[tuple[str, str] | None, str]:
    """Also return the colon, if the text is one that belongs to the next text before it."""
    keyed = key(text)
    if not ALPHANUMERIC.search(keyed):
        return None, ":" if keyed in COLONS else ""
    # "Director:" and "Directors:" are one label.
    return (text_role(keyed + colon, tag), keyed.rstrip(":： s") or keyed), ""
