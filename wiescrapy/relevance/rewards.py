"""The mean reward of the pages that had each hashed key or term, against the mean of all.

A page's reward is its `Judgement.value`, and a key's lift is the ratio of its mean to that of all.
"""

from __future__ import annotations

import numpy as np

from wiescrapy.relevance.arrays import Floats, Learner, Slots
from wiescrapy.relevance.languages import SLOTS

# A mean starts from this many pages of the overall mean, so that one page does not decide it.
_PRIOR_PAGES = 2
_LEAST_MEAN = 0.02
# A key is exhausted after this many pages, and so many more for each whole reward that it gave.
_FREE_PAGES = 2
_PAGES_PER_REWARD = 6


class MeanRewards(Learner):
    stored = ("counts", "_sums", "pages", "_total")

    def __init__(self) -> None:
        self.counts = np.zeros(SLOTS, np.float32)
        self._sums = np.zeros(SLOTS, np.float32)
        self.pages = np.zeros((), np.float64)
        self._total = np.zeros((), np.float64)

    def add(self, slots: Slots, value: float) -> None:
        used = slots[slots > 0]
        self.counts[used] += 1
        self._sums[used] += value + _LEAST_MEAN
        self.pages += 1
        self._total += value + _LEAST_MEAN

    def credit(self, slots: Slots, gain: float) -> None:
        """Raise the value of a page that was added earlier."""
        self._sums[slots[slots > 0]] += gain
        self._total += gain

    def lifts(self, slots: Slots) -> Floats:
        """The logarithm of each slot's mean over the mean of all; 0 for one not yet seen."""
        mean = float(self._total / self.pages) if self.pages else 1.0
        worth = self._sums.take(slots) / mean + _PRIOR_PAGES
        lifts: Floats = np.log(worth / (self.counts.take(slots) + _PRIOR_PAGES))
        return lifts

    def means(self, slots: Slots) -> Floats:
        means: Floats = self._sums.take(slots) / (self.counts.take(slots) + 1)
        return means

    def misses(self, slots: Slots) -> Floats:
        """How many pages each slot has had beyond those that its values pay for."""
        paid = _FREE_PAGES + _PAGES_PER_REWARD * self._sums.take(slots)
        misses: Floats = np.maximum(self.counts.take(slots) - paid, 0)
        return misses

    def mean_lifts(self, rows: Slots) -> Floats:
        means: Floats = self.lifts(rows).sum(axis=1) / ((rows > 0).sum(axis=1) + 1)
        return means
