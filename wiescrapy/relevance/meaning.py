"""Meaning as evidence: how near pages and links are to the topic, by a sentence encoder."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wiescrapy.relevance.arrays import Floats, Learner, unit
from wiescrapy.relevance.encoder import Encoder
from wiescrapy.relevance.languages import split_words
from wiescrapy.relevance.wordnet import WordNet

LINK_FEATURES = ("has_meaning", "meaning_topic", "meaning_links", "meaning_pages")
_KEPT_LINKS = 8192
_GLOSS_CHARACTERS = 110
_MOST_REFERENCES = 64
# Encoders differ in the cosine that they give to unrelated texts. These measure it.
_UNRELATED = (
    *("opening hours", "a short walk", "annual report", "blue paint", "football results"),
    *("the kitchen table", "train tickets", "a letter from a friend", "tomorrow's weather"),
    *("insurance", "chapter seven", "spare parts", "piano lessons", "the city council"),
)


class Given(NamedTuple):
    """What the user gave to say what is wanted."""

    topic: str
    examples: Sequence[str]
    """The openings of their references."""
    wordnet: WordNet | None


class Embedding(NamedTuple):
    encoder: str
    """The name of its encoder's folder. Vectors of two encoders cannot be compared."""
    vector: Floats


@dataclass(frozen=True)
class EncoderChoice:
    """The folders of the encoders for English pages and for others. They may not be fetched yet."""

    english: Path
    other: Path

    def embed(self, text: str, language: str) -> Embedding | None:
        folder = self.english if language == "en" else self.other
        if not folder.is_dir():
            return None
        return Embedding(folder.name, _encoder(folder, os.getpid()).encode([text])[0])


@cache
def _encoder(folder: Path, process: int) -> Encoder:
    """One for each process, as a connection to SQLite must not cross a fork."""
    return Encoder(folder)


class SemanticProfile(Learner):
    """The topic in one encoder's space, and what the crawl's pages and links have shown there."""

    stored = ("_keys", "_encoded", "_link_sums", "_page_sums")

    def __init__(self, folder: Path, given: Given) -> None:
        topic, examples, wordnet = given
        self._encoder, self._wordnet = _encoder(folder, os.getpid()), wordnet
        self.name = folder.name
        spread = list(examples[:: len(examples) // _MOST_REFERENCES + 1])
        sources = [texts for texts in ([topic] if topic else [], spread) if texts]
        means = [unit(self._encoder.encode(texts).mean(axis=0)) for texts in sources]
        self._topic = unit(np.sum(means, axis=0))
        self._floor = float((self._encoder.encode(_UNRELATED) @ self._topic).mean())
        size = len(self._topic)
        # The vectors of links, in a ring. Only their keys are saved; vectors come back on demand.
        self._keys = np.zeros(_KEPT_LINKS, np.uint32)
        self._vectors = np.zeros((_KEPT_LINKS, size), np.float32)
        self._loaded = np.zeros(_KEPT_LINKS, np.bool_)
        self._rows: dict[int, int] = {}
        self._encoded = np.zeros((), np.int64)
        # Sums of vectors weighted by reward, and by its lack; the last column sums the weights.
        self._link_sums = np.zeros((2, size + 1), np.float32)
        self._page_sums = np.zeros((2, size + 1), np.float32)

    def after_restore(self) -> None:
        self._rows = {key: row for row, key in enumerate(self._keys.tolist()) if key}
        self._loaded[:] = False

    def page_vector(self, embedding: Embedding | None, text: str) -> Floats:
        if embedding is not None and embedding.encoder == self.name:
            return embedding.vector
        vector: Floats = self._encoder.encode([text])[0]
        return vector

    def nearness(self, vectors: Floats) -> Floats:
        """The cosine to the topic, scaled so that unrelated texts get about 0."""
        scaled: Floats = (vectors @ self._topic - self._floor) / (1 - self._floor + 1e-6)
        return scaled

    def likeness(self, vectors: Floats) -> Floats:
        """How much nearer to the relevant pages than to the others."""
        margins: Floats = vectors @ _rocchio(self._page_sums)
        return margins

    def add_page(self, vector: Floats, relevance: float) -> None:
        _accumulate(self._page_sums, vector, relevance)

    def add_link(self, label: bytes, reward: float) -> None:
        """Learn what a link gave, if it was ever encoded."""
        known, vectors = self._look_up([label])
        if known:
            _accumulate(self._link_sums, vectors[0], reward)

    def encode_links(self, labels: Sequence[bytes]) -> None:
        for label in labels:
            if (key := zlib.crc32(label)) and key not in self._rows:
                row = int(self._encoded) % _KEPT_LINKS
                self._rows.pop(int(self._keys[row]), None)
                self._keys[row], self._rows[key], self._loaded[row] = key, row, False
                self._encoded += 1

    def link_features(self, labels: Sequence[bytes]) -> Floats:
        """A row for each of `LINK_FEATURES`. All are 0 for a link that is not encoded."""
        table = np.zeros((len(LINK_FEATURES), len(labels)), np.float32)
        known, vectors = self._look_up(labels)
        if known:
            table[:, known] = (
                np.ones(len(known)),
                self.nearness(vectors),
                vectors @ _rocchio(self._link_sums),
                self.likeness(vectors),
            )
        return table

    def _look_up(self, labels: Sequence[bytes]) -> tuple[list[int], Floats]:
        """Which of the labels are encoded, and their vectors."""
        found = list(map(self._rows.get, map(zlib.crc32, labels)))
        known = [index for index, row in enumerate(found) if row is not None]
        rows = np.array([found[index] for index in known], np.intp)
        if missing := np.flatnonzero(~self._loaded[rows]).tolist():
            texts = [self._glossed(labels[known[at]].decode(errors="ignore")) for at in missing]
            self._vectors[rows[missing]] = self._encoder.encode(texts)
            self._loaded[rows[missing]] = True
        return known, self._vectors[rows]

    def _glossed(self, label: str) -> str:
        """A small encoder knows few rare names, but understands their definitions."""
        if self._wordnet is None or (noun := self._wordnet.phrase(split_words(label))) is None:
            return label
        return f"{label}: {self._wordnet.definition(noun)[:_GLOSS_CHARACTERS]}"


def _accumulate(sums: Floats, vector: Floats, reward: float) -> None:
    weights = np.array([[reward**2], [(1 - reward) ** 2]], np.float32)
    sums[:, :-1] += weights * vector
    sums[:, -1:] += weights


def _rocchio(sums: Floats) -> Floats:
    """The mean of the good less that of the others. Few examples give a shorter vector."""
    means = sums[:, :-1] / (sums[:, -1:] + 1)
    difference: Floats = means[0] - means[1]
    return difference
