"""The topic: weighted words, each with its WordNet relatives, in any page's language."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wiescrapy.errors import InputError
from wiescrapy.page import language_of
from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.languages import (
    SLOTS,
    Tokeniser,
    language_code,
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
    short = stop_words(language_code(language_of(text)))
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
        self.whole = 1 / math.hypot(*self.words.values())
        """The sum of a `vector` over all the words."""
        self._tokenisers: dict[str, Tokeniser] = {}
        self._concepts: dict[str, list[Concept]] = {}
        self._nouns = list(filter(None, map(wordnet.noun, words))) if wordnet else []
        self.lin = lru_cache(50_000)(self._lin)
        self._vectors: dict[str, Floats] = {}
        self._given = words

    def __reduce__(self) -> tuple[type[Topic], tuple[object, ...]]:
        return Topic, (self._given, self.wordnet)

    def tokeniser(self, language: str) -> Tokeniser:
        if language not in self._tokenisers:
            tokeniser = self._tokenisers[language] = Tokeniser(language, self.words)
            self._concepts[language] = self._express(tokeniser)
            vector = self._vectors[language] = np.zeros(SLOTS, np.float32)
            for concept in self._concepts[language]:
                for term, strength in concept.terms.items():
                    at = slot(term)
                    vector[at] = max(vector[at], strength * concept.weight * self.whole)
        return self._tokenisers[language]

    def concepts(self, language: str) -> Sequence[Concept]:
        self.tokeniser(language)
        return self._concepts[language]

    def vector(self, language: str) -> Floats:
        """The weight of each term slot, of unit length over the typed words."""
        self.tokeniser(language)
        return self._vectors[language]

    def weights(self, language: str) -> dict[int, float]:
        """The share of the topic that each of its term slots stands for."""
        vector = self.vector(language)
        return {at: float(vector[at]) / self.whole for at in np.flatnonzero(vector).tolist()}

    def _lin(self, phrase: tuple[str, ...]) -> float:
        """Lin's similarity of a phrase to the nearest of the topic's nouns."""
        if self.wordnet is None or (noun := self.wordnet.phrase(phrase)) is None:
            return 0.0
        return max((self.wordnet.lin(noun, own) for own in self._nouns), default=0.0)

    def _express(self, tokeniser: Tokeniser) -> list[Concept]:
        typed = {tokeniser.term(word) for word in self.words}
        concepts = []
        for word, weight in self.words.items():
            english = self.wordnet if tokeniser.language == "en" else None
            close, loose = english.related(word) if english else ([], [])
            relatives = dict.fromkeys(map(tokeniser.term, loose), _LOOSE_STRENGTH)
            relatives |= dict.fromkeys(map(tokeniser.term, close), _CLOSE_STRENGTH)
            terms = {term: sure for term, sure in relatives.items() if term and term not in typed}
            concepts.append(Concept(weight, {tokeniser.term(word): 1.0, **terms}))
        return concepts
