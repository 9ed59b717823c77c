"""The role of a text near a value, as windows name it: `label`, `phrase` or `data`.

Stored wrappers have features with these roles in them, so their meanings are fixed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from wiescrapy.page import Element
from wiescrapy.wrapper.reading.shapes import key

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
        keyed = key(text)
        if ALPHANUMERIC.search(keyed):
            # "Director:" and "Directors:" are one label.
            yield text_role(keyed + colon, holder.tag), keyed.rstrip(":： s") or keyed
        colon = ":" if keyed in {":", "："} else ""
