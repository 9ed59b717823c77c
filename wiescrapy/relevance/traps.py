"""Demotes calendars, endless parameters and looping paths, on the evidence of what they gave."""

from __future__ import annotations

import re
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wiescrapy.relevance.arrays import Floats, Learner, Slots
from wiescrapy.relevance.languages import SLOTS, slot
from wiescrapy.relevance.urls import Url

_FREE_BARREN_PAGES = 4
_FREE_PARAMETERS = 3
_WORD = re.compile(r"[^\W\d]{1,12}")
SAMPLE_CHARACTERS = 12_000


def suspect_family(url: Url, parent: Url | None) -> int:
    """The slot of the URL's family if it may be one of an endless series, else 0."""
    if url.dated or len(url.keys) > 1 or (parent is not None and _is_variant(url, parent)):
        return slot(url.family)
    return 0


def oddness(url: Url) -> int:
    """The demotion that a URL earns by its form alone."""
    repeated_keys = len(url.keys) - len(set(url.keys))
    return min(
        4 * max(url.repeats - 2, 0)
        + max(len(url.folders) - 10, 0)
        + max(len(url.keys) - _FREE_PARAMETERS, 0)
        + repeated_keys,
        255,
    )


def leads_elsewhere(url: Url, parent: Url | None) -> bool:
    return not url.dated and (parent is None or not _is_variant(url, parent))


def _is_variant(url: Url, parent: Url) -> bool:
    return url.family == parent.family or bool(
        url.keys and url.name == parent.name and url.folders == parent.folders
    )


class Traps(Learner):
    """A suspect page is barren if it has no new text and no new link out of its own family."""

    stored = ("_barren", "_phrases")

    def __init__(self) -> None:
        self._barren = np.zeros(SLOTS, np.float32)
        self._phrases = np.zeros(2**17, np.uint16)

    def demotions(self, families: Slots, oddness: NDArray[Any]) -> Floats:
        demotions: Floats = np.maximum(self._barren[families] - _FREE_BARREN_PAGES, 0) ** 2
        demotions += oddness
        return demotions

    def record(self, family: int, barren: bool) -> bool:
        """Count a page of a suspect family. Return whether waiting links need scoring again."""
        before = float(self._barren[family])
        after = self._barren[family] = before + 1 if barren else before // 2
        if max(before, after) <= _FREE_BARREN_PAGES:
            return False
        return not barren or after < 4 * _FREE_BARREN_PAGES or after % 8 == 0

    def has_new_text(self, text: str, url: Url) -> bool:
        """Whether enough of its word pairs are unseen. Numbers are not words."""
        words = _WORD.findall(text[:SAMPLE_CHARACTERS])
        codes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint32, len(words))
        pairs = np.unique(codes[:-1] * np.uint32(2654435761) + codes[1:])
        places, checksums = pairs % len(self._phrases), (pairs >> 16).astype(np.uint16)
        new = int((self._phrases[places] != checksums).sum())
        self._phrases[places] = checksums
        # Sorting or filtering a list makes new pairs where its entries meet.
        return new >= max(5, len(pairs) * (0.5 if len(url.keys) > 1 else 0.1))
