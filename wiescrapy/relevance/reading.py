"""A page as terms, made once and shared by everything that scores it."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

import numpy as np

from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.languages import Analyzer

# What a page is about is plain long before this, and the cost of a page stays bounded.
MAX_CHARACTERS = 9_000
LEAD_TERMS = 100


class Reading:
    def __init__(
        self, analyzer: Analyzer, text: str, title: str = "", limit: int = MAX_CHARACTERS
    ) -> None:
        self.analyzer = analyzer
        self.text = text[:limit]
        self.title_words = analyzer.words(title[:300])
        self.title = analyzer.terms(title[:300])
        self.terms = self.title + analyzer.terms(self.text)
        """The title's terms, then the text's."""
        self.counts = Counter(self.terms)

    @property
    def lead(self) -> list[str]:
        return self.terms[:LEAD_TERMS]

    @cached_property
    def vector(self) -> tuple[Slots, Floats]:
        """The distinct term slots, and the logarithmic frequency of each."""
        size = len(self.counts)
        slots = np.fromiter(map(self.analyzer.term_slot, self.counts), np.uint16, size)
        return slots, 1 + np.log(np.fromiter(self.counts.values(), np.float32, size))

    def spellings(self, terms: list[str]) -> list[str]:
        """The first word of the page for each of these terms of it."""
        spelled: dict[str, str] = {}
        missing = set(terms)
        for word in dict.fromkeys(self.title_words + self.analyzer.words(self.text)):
            if (term := self.analyzer.term(word)) in missing:
                spelled[term] = word
                missing.remove(term)
                if not missing:
                    break
        return [spelled[term] for term in terms]
