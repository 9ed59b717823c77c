"""A text as terms, made once and shared by everything that scores it."""

from __future__ import annotations

from array import array
from collections import Counter
from functools import cached_property

import numpy as np

from wiescrapy.page import collapse
from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.languages import Tokeniser, slot, slot_of

# What a page is about is plain long before this, and the cost of a page stays bounded.
MAX_CHARACTERS = 9_000
LEAD_TERMS = 100
_OPENING_CHARACTERS = 320


def opening(title: str, text: str) -> str:
    """What a sentence encoder reads of a text. Its first words often repeat its title."""
    start = collapse(text[: 4 * _OPENING_CHARACTERS])
    return (start if start[:20] == title[:20] else f"{title[:100]}. {start}")[:_OPENING_CHARACTERS]


class Terms:
    def __init__(
        self, tokeniser: Tokeniser, text: str, title: str = "", limit: int = MAX_CHARACTERS
    ) -> None:
        self.tokeniser = tokeniser
        self.text = text[:limit]
        self._title = title[:300]

    @cached_property
    def title_codes(self) -> array[int]:
        return self.tokeniser.codes(self._title)

    @cached_property
    def codes(self) -> array[int]:
        """The codes of the title's terms, then of the text's. Most scores need no more."""
        return self.title_codes + self.tokeniser.codes(self.text)

    @cached_property
    def code_counts(self) -> Counter[int]:
        return Counter(self.codes)

    @cached_property
    def title_words(self) -> list[str]:
        return self.tokeniser.words(self._title)

    @cached_property
    def title(self) -> list[str]:
        return self.tokeniser.terms(self._title)

    @cached_property
    def all(self) -> list[str]:
        """The title's terms, then the text's."""
        return self.title + self.tokeniser.terms(self.text)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.all)

    @property
    def lead(self) -> list[str]:
        return self.all[:LEAD_TERMS]

    @cached_property
    def vector(self) -> tuple[Slots, Floats]:
        """The distinct term slots, and the logarithmic frequency of each."""
        counts = self.code_counts
        slots = slot_of(np.fromiter(counts, np.uint32, len(counts))).astype(np.uint16)
        return slots, 1 + np.log(np.fromiter(counts.values(), np.float32, len(counts)))

    def spellings(self, terms: list[str]) -> list[str]:
        """The first word of the page for each of these terms of it."""
        text = " ".join([*self.title_words, self.text])
        return self.tokeniser.spellings(text, list(map(slot, terms)))
