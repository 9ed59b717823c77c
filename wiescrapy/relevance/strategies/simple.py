"""The crawl orders that learn nothing: breadth first, and keywords in URL and anchor."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.strategies.base import Candidate, Strategy, Visit


class BreadthFirst(Strategy):
    notes_size = 0

    def describe(self, visit: Visit | None, candidates: Sequence[Candidate]) -> list[bytes]:
        return [b""] * len(candidates)

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return -depths

    def explain(self, notes: bytes) -> str:
        return "nearest to a start page"


class FixedScore(Strategy):
    """A link keeps the best score that any of its in-links gave it."""

    notes_size = 4

    def keep_best(self, candidates: Sequence[Candidate], scores: Sequence[float]) -> list[bytes]:
        old = np.frombuffer(b"".join(each.notes or bytes(4) for each in candidates), "<f4")
        best = np.maximum(old, scores).astype("<f4").tobytes()
        return [best[at : at + 4] for at in range(0, len(best), 4)]

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return np.frombuffer(notes, "<f4")


class Keywords(FixedScore):
    """The share of the topic's words, or their stems, that a link's URL and anchor contain."""

    def describe(self, visit: Visit | None, candidates: Sequence[Candidate]) -> list[bytes]:
        assert self.judge is not None
        reading = visit.judgement.reading if visit else None
        analyzer = reading.analyzer if reading else self.judge.topic.analyzer("en")
        stems = {word: analyzer.term(word) for word in self.judge.topic.words}
        scores = []
        for candidate in candidates:
            text = f"{unquote(candidate.url)} {candidate.link.anchor}".lower()
            found = sum(word in text or stem in text for word, stem in stems.items())
            scores.append(found / len(stems))
        return self.keep_best(candidates, scores)

    def explain(self, notes: bytes) -> str:
        return f"{np.frombuffer(notes, '<f4')[0]:.0%} of the topic's words in its URL and anchor"
