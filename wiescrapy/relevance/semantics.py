"""Chooses a crawl's sentence encoder by the languages of its topic and of its pages."""

from __future__ import annotations

import numpy as np

from wiescrapy.page import language_of
from wiescrapy.relevance.arrays import Arrays, Learner, prefixed
from wiescrapy.relevance.encoder import ENGLISH, MULTILINGUAL, encoder_folder, load_encoder
from wiescrapy.relevance.languages import is_vague, split_words
from wiescrapy.relevance.meaning import EncoderChoice, Given, SemanticProfile
from wiescrapy.relevance.wordnet import WordNet


class Semantics(Learner):
    """By default English serves until half the pages are in other languages, and then no more.

    `name` is the user's own choice of encoder, which serves for every language.
    """

    stored = ("_foreign_lead", "_changed")

    def __init__(self, name: str | None, given: Given) -> None:
        self._given = given
        texts = [given.topic] if given.topic else given.examples[:10]
        if name is None and not _is_english(" ".join(texts), given.wordnet):
            name = MULTILINGUAL
        self.choice = EncoderChoice(
            *(encoder_folder(name or each) for each in (ENGLISH, MULTILINGUAL))
        )
        self.is_english = name is None
        """Whether the default encoder reads an English topic on a site that is English so far."""
        self._warned = False
        self._foreign_lead = np.zeros((), np.int64)
        self._changed = np.zeros((), np.bool_)
        self.profile = self._open(name or ENGLISH)

    def arrays(self) -> Arrays:
        return super().arrays() | prefixed(self.profile.name if self.profile else "", self.profile)

    def profile_for(self, language: str) -> SemanticProfile | None:
        """Count a page in this language, and return the profile if its encoder can read that."""
        self._foreign_lead += 1 if language != "en" else -1
        if self._foreign_lead >= 0:
            self.become_multilingual()
        return None if self.is_english and language != "en" else self.profile

    def become_multilingual(self) -> None:
        if self.is_english:
            self.is_english, self._changed[...] = False, True
            self.profile = self._open(MULTILINGUAL)

    def _open(self, name: str) -> SemanticProfile | None:
        encoder = load_encoder(name, warn=not self._warned)
        self._warned |= encoder is None
        return SemanticProfile(encoder.folder, self._given) if encoder else None


def _is_english(text: str, wordnet: WordNet | None) -> bool:
    """A few words are too few to identify a language by, so the dictionary has the first say."""
    words = split_words(text)[:100]
    known = sum(bool(wordnet and wordnet.noun(word)) or is_vague(word) for word in words)
    return 2 * known > len(words) or language_of(text, "en") == "en"
