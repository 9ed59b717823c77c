"""The topic: weighted words, each with its WordNet relatives, in any page's language."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wiescrapy.errors import InputError
from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.languages import (
    SLOTS,
    Analyzer,
    detect_language,
    slot,
    split_words,
    stop_words,
)
from wiescrapy.relevance.wordnet import WordNet

_CLOSE_STRENGTH = 0.5
_LOOSE_STRENGTH = 0.25
_MAX_WORDS = 64
# A few words are too few to tell their language by, so these joining words go in any language.
_JOINING_TEXT = """
und oder der die das des dem den von für mit im et ou le la les du de en au aux pour sur el los las
del para con il lo gli di della delle dei da do dos em het een och og ja на или для
"""
_JOINING_WORDS = frozenset(_JOINING_TEXT.split())


class Concept(NamedTuple):
    weight: float
    """The weights of a topic's concepts add up to 1."""
    terms: dict[str, float]
    """Each term that expresses it, and how surely."""


def topic_words(text: str) -> list[str]:
    """The words of a typed topic that carry its meaning."""
    words = list(dict.fromkeys(split_words(text)))
    if not words:
        raise InputError(f'the topic {text!r} has no words. Give a few, as in "bird species".')
    short = stop_words(detect_language(text))
    if not text.isascii():
        short |= {word for word in stop_words("zh") if not word.isascii()}
    kept = [
        word
        for word in words
        if word not in stop_words("en")
        and word not in _JOINING_WORDS
        and not (word in short and len(word) <= (3 if word.isascii() else 2))
        and not (len(word) == 1 and word in "yeoи")
    ]
    return (kept or words)[:_MAX_WORDS]


class Topic:
    def __init__(self, words: dict[str, float], wordnet: WordNet | None) -> None:
        total = sum(words.values())
        self.words = {word: weight / total for word, weight in words.items()}
        self.wordnet = wordnet
        self.vector = np.zeros(SLOTS, np.float32)
        """Unit length over the words; it takes in each language's stems as pages need them."""
        self.whole = 1 / math.hypot(*self.words.values())
        """The sum of `vector` over all the words."""
        self._analyzers: dict[str, Analyzer] = {}
        self._concepts: dict[str, list[Concept]] = {}
        self._nouns = list(filter(None, map(wordnet.noun, words))) if wordnet else []
        self.lin = lru_cache(50_000)(self._lin)
        self.analyzer("en")

    def analyzer(self, language: str) -> Analyzer:
        if language not in self._analyzers:
            analyzer = self._analyzers[language] = Analyzer(language, self.words)
            self._concepts[language] = self._express(analyzer)
            for concept in self._concepts[language]:
                for term, strength in concept.terms.items():
                    at = slot(term)
                    self.vector[at] = max(self.vector[at], strength * concept.weight * self.whole)
        return self._analyzers[language]

    def concepts(self, analyzer: Analyzer) -> Sequence[Concept]:
        return self._concepts[analyzer.language]

    def shares(self, rows: Slots, whole: float = 1) -> Floats:
        """How much of the topic each row of term slots holds, from 0 to 1."""
        shares: Floats = np.minimum(self.vector.take(rows).sum(axis=1) / whole, 1)
        return shares

    def _lin(self, phrase: tuple[str, ...]) -> float:
        """Lin's similarity of a phrase to the nearest of the topic's nouns."""
        if self.wordnet is None or (noun := self.wordnet.phrase(phrase)) is None:
            return 0.0
        return max((self.wordnet.lin(noun, own) for own in self._nouns), default=0.0)

    def _express(self, analyzer: Analyzer) -> list[Concept]:
        typed = {analyzer.term(word) for word in self.words}
        concepts = []
        for word, weight in self.words.items():
            english = self.wordnet if analyzer.language == "en" else None
            close, loose = english.related(word) if english else ([], [])
            relatives = dict.fromkeys(map(analyzer.term, loose), _LOOSE_STRENGTH)
            relatives |= dict.fromkeys(map(analyzer.term, close), _CLOSE_STRENGTH)
            terms = {term: sure for term, sure in relatives.items() if term and term not in typed}
            concepts.append(Concept(weight, {analyzer.term(word): 1.0, **terms}))
        return concepts
