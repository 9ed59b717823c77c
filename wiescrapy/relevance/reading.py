"""A page as terms, made once and shared by everything that scores it."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

import numpy as np

from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.languages import Analyzer

# What a page is about is plain long before this, and the cost of a page stays bounded.
MAX_CHARACTERS = 30_000


class Reading:
    def __init__(
        self,
        analyzer: Analyzer,
        text: str,
        title: str = "",
        limit: int = MAX_CHARACTERS,
    ) -> None:
        self.analyzer = analyzer
        self.title_words = analyzer.words(title[:300])
        self.words = analyzer.words(text[:limit])

    @cached_property
    def title(self) -> list[str]:
        return list(filter(None, map(self.analyzer.term, self.title_words)))

    @cached_property
    def terms(self) -> list[str]:
        """The title's terms, then the text's."""
        return self.title + list(filter(None, map(self.analyzer.term, self.words)))

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.terms)

    @cached_property
    def vector(self) -> tuple[Slots, Floats]:
        """The distinct term slots, and the logarithmic frequency of each."""
        size = len(self.counts)
        slots = np.fromiter(map(self.analyzer.term_slot, self.counts), np.uint16, size)
        return slots, 1 + np.log(np.fromiter(self.counts.values(), np.float32, size))

    def spellings(self, terms: list[str]) -> list[str]:
        """A word of the page for each of these terms of it."""
        words = list(dict.fromkeys(self.title_words + self.words))[::-1]
        spelled = dict(zip(map(self.analyzer.term, words), words, strict=True))
        return [spelled[term] for term in terms]
