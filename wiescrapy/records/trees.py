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
        self._places = {name: place for place, name in enumerate(self.names)}
        self._bias: float = data["bias"]
        self._splits = np.array(data["splits"], np.intp)
        self._thresholds = np.array(data["thresholds"], np.float32)
        self._leaves = np.array(data["leaves"], np.float32)
        self._weights = np.array(data["weights"], np.float32) if "weights" in data else None
        """Of a linear model on `damped` features, whose score is added to the trees'."""

    def predict(self, rows: Sequence[Mapping[str, float]]) -> list[float]:
        """Return a probability for each row. A feature that is left out is 0."""
        values, places = np.zeros((len(rows), len(self.names)), np.float32), self._places
        for number, row in enumerate(rows):
            known = [name for name, value in row.items() if value and name in places]
            values[number, [places[name] for name in known]] = [row[name] for name in known]
        probabilities: list[float] = self.chances(values).tolist()
        return probabilities

    def chances(self, rows: Matrix) -> Matrix:
        """Return a probability for each row of a matrix whose columns are `names`."""
        chances: Matrix = 1 / (1 + np.exp(-self.logits(rows)))
        return chances

    def logits(self, rows: Matrix) -> Matrix:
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
        if self._weights is not None:
            logits += damped(rows) @ self._weights
        return logits + self._bias


def damped(rows: Matrix) -> Matrix:
    """Return features on a scale that suits a linear model."""
    scaled: Matrix = np.sign(rows) * np.log1p(np.abs(rows))
    return scaled
