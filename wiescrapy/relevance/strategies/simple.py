"""The crawl orders that learn nothing: breadth first, and keywords in URL and anchor."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.outlinks import Outlinks
from wiescrapy.relevance.strategies.base import JudgedPage, Strategy


class BreadthFirst(Strategy):
    name, notes_size = "BreadthFirst", 0

    def describe(
        self, page: JudgedPage | None, links: Outlinks, old: Sequence[bytes | None]
    ) -> bytes:
        return b""

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return -depths

    def explain(self, notes: bytes) -> str:
        return "nearest to a start page"


class FixedScore(Strategy):
    """A link keeps the best score that any of its in-links gave it."""

    notes_size = 4

    def keep_best(self, old: Sequence[bytes | None], scores: Sequence[float]) -> bytes:
        before = np.frombuffer(b"".join(notes or bytes(4) for notes in old), "<f4")
        return bytes(np.maximum(before, scores).astype("<f4").tobytes())

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return np.frombuffer(notes, "<f4")


class Keywords(FixedScore):
    """The share of the topic's words, or their stems, that a link's URL and anchor contain."""

    name = "Keywords"

    def describe(
        self, page: JudgedPage | None, links: Outlinks, old: Sequence[bytes | None]
    ) -> bytes:
        assert self.scorer is not None
        tokeniser = self.scorer.topic.tokeniser(page.analysis.language if page else "en")
        stems = {word: tokeniser.term(word) for word in self.scorer.topic.words}
        scores = []
        for url, anchor in zip(links.urls, links.anchors, strict=True):
            text = f"{unquote(url)} {anchor}".lower()
            found = sum(word in text or stem in text for word, stem in stems.items())
            scores.append(found / len(stems))
        return self.keep_best(old, scores)

    def explain(self, notes: bytes) -> str:
        return f"{np.frombuffer(notes, '<f4')[0]:.0%} of the topic's words in its URL and anchor"
