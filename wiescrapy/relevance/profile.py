"""The topic's TF-IDF profile on this site: what its best pages say that the others do not."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wiescrapy.relevance.arrays import Floats, Learner, Slots, unit
from wiescrapy.relevance.languages import SLOTS

_BEST = 96
_LATEST = 96
_TERMS = 192
_NAMED_TERMS = 24
_REFRESH_EVERY = 5
_BACKGROUND_WEIGHT = 0.5
_TOPIC_WEIGHT = 0.3
_EXAMPLES_WEIGHT = 1.0
_SHARPNESS = 3.0


class TopicProfile(Learner):
    """Made from a bounded sample: the best pages so far, and the latest as their background."""

    stored = (
        *("vector", "idf", "_pages_with", "_pages"),
        *("_slots", "_frequencies", "_matches", "_best_match", "_words"),
    )

    def __init__(self) -> None:
        self.vector = np.zeros(SLOTS, np.float32)
        self.idf = np.ones(SLOTS, np.float32)
        self.idf[0] = 0
        self._pages_with = np.zeros(SLOTS, np.float32)
        self._pages = np.zeros((), np.int64)
        self._slots = np.zeros((_BEST + _LATEST, _TERMS), np.uint16)
        self._frequencies = np.zeros((_BEST + _LATEST, _TERMS), np.float32)
        self._matches = np.zeros(_BEST + _LATEST, np.float32)
        self._best_match = np.zeros((), np.float64)
        self._words = np.zeros((_BEST, _NAMED_TERMS), "S32")

    def best_match(self) -> float:
        """The mean match of the three best pages so far."""
        return float(self._best_match)

    def similarity(self, slots: Slots, frequencies: Floats) -> float:
        """The cosine of a page to the profile, or 0 if it is negative."""
        weights = frequencies * self.idf.take(slots)
        kept = _strongest(weights)
        weights = weights[kept]
        return max(float(weights @ self.vector[slots[kept]] / (np.linalg.norm(weights) + 1e-9)), 0)

    def cosines(self, rows: Slots) -> Floats:
        """The cosine of each row of term slots to the profile, or 0 where it is negative."""
        weights = self.idf.take(rows)
        lengths = np.sqrt(np.einsum("ij,ij->i", weights, weights)) + 1e-9
        cosines: Floats = np.einsum("ij,ij->i", weights, self.vector.take(rows)) / lengths
        return np.maximum(cosines, 0)

    def add(
        self,
        slots: Slots,
        frequencies: Floats,
        match: float,
        spell: Callable[[list[int]], list[str]],
    ) -> None:
        """`spell` gives the page's words for some of its slots."""
        self._pages_with[slots] += 1
        kept = _strongest(frequencies * self.idf.take(slots))
        rows = [_BEST + int(self._pages) % _LATEST]
        weakest = int(self._matches[:_BEST].argmin())
        if match > self._matches[weakest]:
            rows.append(weakest)
            words = spell(slots[kept[:_NAMED_TERMS]].tolist())
            self._words[weakest] = b""
            self._words[weakest, : len(words)] = [word.encode() for word in words]
        for row in rows:
            self._slots[row] = self._frequencies[row] = 0
            self._slots[row, : len(kept)] = slots[kept]
            self._frequencies[row, : len(kept)] = frequencies[kept]
            self._matches[row] = match
        self._pages += 1
        self._best_match[...] = np.sort(self._matches[:_BEST])[-3:].sum() / min(int(self._pages), 3)

    def is_stale(self) -> bool:
        pages = int(self._pages)
        return pages < 20 or pages % (_REFRESH_EVERY if pages < 300 else 5 * _REFRESH_EVERY) == 0

    def refresh(self, topic: Floats, examples: Floats | None) -> None:
        """Rocchio's sum, with the unit vectors of the topic's words and of the user's examples."""
        np.log((int(self._pages) + 3) / (self._pages_with + 1), out=self.idf)
        self.idf[0] = 0
        pages = self._frequencies * self.idf[self._slots]
        pages /= np.linalg.norm(pages, axis=1, keepdims=True) + 1e-9
        matches = np.minimum(self._matches / (self.best_match() + 1e-9), 1)
        good = matches[:_BEST] ** _SHARPNESS
        bad = (1 - matches[_BEST:]) ** _SHARPNESS * (self._slots[_BEST:, 0] > 0)
        shares = np.concatenate(
            [good / (good.sum() + 1e-9), -_BACKGROUND_WEIGHT * bad / max(bad.sum(), 1)]
        )
        learned = np.bincount(self._slots.ravel(), (pages * shares[:, None]).ravel(), SLOTS)
        vector = unit(learned.astype(np.float32)) + _TOPIC_WEIGHT * topic
        if examples is not None:
            vector += _EXAMPLES_WEIGHT * unit(examples * self.idf)
        self.vector[:] = unit(vector)

    def strongest_words(self, count: int) -> list[tuple[str, float]]:
        slots = self._slots[:_BEST, :_NAMED_TERMS].ravel().tolist()
        spelled = dict(zip(slots, self._words.ravel().tolist(), strict=True))
        weights = {
            word.decode(errors="ignore"): float(self.vector[at]) for at, word in spelled.items()
        }
        ranked = sorted(weights.items(), key=lambda item: -item[1])
        return [(word, weight) for word, weight in ranked if word and weight > 0][:count]


def _strongest(weights: Floats) -> NDArray[np.intp]:
    return np.argsort(-weights, kind="stable")[:_TERMS]
