"""Gradient-boosted trees, as `training/trees.py` writes them, evaluated with NumPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

_ROWS_AT_ONCE = 512  # bounds memory, and stays in the processor's cache


class Trees:
    """Each tree is complete: node `n` has the children `2n + 1` and `2n + 2`."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.names: list[str] = data["features"]
        self._bias: float = data["bias"]
        self._splits = np.array(data["splits"], np.intp)
        self._thresholds = np.array(data["thresholds"], np.float32)
        self._leaves = np.array(data["leaves"], np.float32)

    def predict(self, rows: Sequence[Mapping[str, float]]) -> list[float]:
        """Return a probability for each row. A feature that is left out is 0."""
        values = np.array([[row.get(name, 0) for name in self.names] for row in rows], np.float32)
        probabilities: list[float] = self.chances(values).tolist()
        return probabilities

    def chances(self, rows: Matrix) -> Matrix:
        """Return a probability for each row of a matrix whose columns are `names`."""
        count, inner = self._splits.shape
        trees = np.arange(count)
        logits = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = np.ascontiguousarray(rows[start : start + _ROWS_AT_ONCE])
            offsets = np.arange(len(some))[:, None] * len(self.names)
            nodes = np.zeros((len(some), count), np.intp)
            for _ in range(inner.bit_length()):
                at = trees * inner + nodes
                right = some.take(offsets + self._splits.take(at)) > self._thresholds.take(at)
                nodes = 2 * nodes + 1 + right
            leaves = self._leaves.take(trees * (inner + 1) + nodes - inner)
            logits[start : start + len(some)] = leaves.sum(axis=1)
        chances: Matrix = 1 / (1 + np.exp(-self._bias - logits))
        return chances
