"""Online logistic regression by minibatch SGD, as a correction to a prior score."""

from __future__ import annotations

import numpy as np

from wiescrapy.records.models import sigmoid
from wiescrapy.relevance.arrays import Floats, Learner, Slots
from wiescrapy.relevance.languages import SLOTS

MEMORY = 512
BATCH = 48
NEWEST = 8
STEP = 0.15
# After this many examples a step is taken for every few, as each changes little.
_EAGER_EXAMPLES = 256
DENSE_STIFFNESS = 6.0
KEY_STIFFNESS = 2.0


class OnlineModel(Learner):
    """Scores rows of dense features and hashed keys. Weights are drawn towards their priors.

    Each step learns from the newest examples and a sample of those remembered, whose labels may
    be raised later, when a page turns out to have led somewhere.
    """

    stored = (
        *("weights", "key_weights", "key_counts", "bias"),
        *("labels", "seen", "_offsets", "_dense", "keys"),
    )

    def __init__(self, prior: Floats, key_strengths: Floats) -> None:
        self._prior = np.array(prior, np.float32)
        self._strengths = np.array(key_strengths, np.float32)
        self.weights = np.array(prior, np.float32)
        self.key_weights = np.zeros(SLOTS, np.float32)
        self.key_counts = np.zeros(SLOTS, np.float32)
        self.bias = np.zeros((), np.float32)
        self.labels = np.zeros(MEMORY, np.float32)
        self.seen = np.zeros((), np.int64)
        self._offsets = np.zeros(MEMORY, np.float32)
        self._dense = np.zeros((MEMORY, len(prior)), np.float32)
        self.keys = np.zeros((MEMORY, len(key_strengths)), np.uint16)

    def scores(self, dense: Floats, keys: Slots) -> Floats:
        """Log-odds less the bias, which drifts and would make old priorities incomparable."""
        scores: Floats = dense @ self.weights + self.key_weights.take(keys) @ self._strengths
        return scores

    def add(self, dense: Floats, keys: Slots, label: float, offset: float = 0) -> int:
        """Remember an example, and return its row in `labels`."""
        row = int(self.seen) % MEMORY
        self._dense[row], self.keys[row], self.labels[row] = dense, keys, label
        self.key_counts[keys] += 1
        self._offsets[row] = offset
        self.seen += 1
        return row

    def step(self) -> None:
        seen = int(self.seen)
        held = min(seen, MEMORY)
        if not held or (seen > _EAGER_EXAMPLES and seen % (NEWEST // 2)):
            return
        ages = np.arange(min(held, BATCH))
        if held > BATCH:
            ages[NEWEST:] = np.random.default_rng(seen).integers(NEWEST, held, BATCH - NEWEST)
        rows = (seen - 1 - ages) % MEMORY
        dense, keys, labels = self._dense[rows], self.keys[rows], self.labels[rows]
        scores = self.scores(dense, keys) + self._offsets[rows]
        for _ in range(2):
            predicted = sigmoid(scores + self.bias)
            slope = (predicted * (1 - predicted)).sum() + 0.5
            self.bias -= np.clip((predicted - labels).sum() / slope, -2, 2)
        errors = sigmoid(scores + self.bias) - labels

        # Each gradient is divided by a bound on its curvature, so one step size suits all features.
        centred = dense - dense.mean(axis=0)
        pull = DENSE_STIFFNESS * len(rows) / held
        gradient = errors @ centred + pull * (self.weights - self._prior)
        self.weights -= STEP * gradient / ((centred**2).sum(axis=0) / 4 + pull + 0.2)

        used, where, counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
        sums = np.bincount(where, np.outer(errors, self._strengths).ravel())
        pulls = KEY_STIFFNESS * counts / np.clip(self.key_counts[used], 1, held)
        gradients = sums + pulls * self.key_weights[used]
        self.key_weights[used] -= STEP * gradients / (counts / 4 + pulls)
        self.key_weights[0] = 0
