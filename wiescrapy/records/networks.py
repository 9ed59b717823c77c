"""A network of at most one hidden layer, evaluated with NumPy."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
NetworkName = Literal["logistic", "mlp", "rbf", "perceptron"]


@dataclass
class Network:
    """A layer of hidden units, or none, and an output unit. Its output is a logit."""

    activation: Literal["none", "relu", "gaussian", "sign"]
    hidden: list[list[float]]
    """Each unit's weights or centre, then its bias or sharpness."""
    output: list[float]
    """The output unit's weights, then its bias."""

    @cached_property
    def _arrays(self) -> tuple[Array, Array]:
        return np.array(self.hidden), np.array(self.output)

    @property
    def inputs(self) -> int:
        return len(self.output if self.activation == "none" else self.hidden[0]) - 1

    def logits(self, rows: Array) -> Array:
        hidden, output = self._arrays
        if self.activation == "gaussian":
            rows = np.exp(-squared_distances(rows, hidden[:, :-1]) * hidden[:, -1])
        elif self.activation != "none":
            rows = rows @ hidden[:, :-1].T + hidden[:, -1]
            rows = np.maximum(rows, 0) if self.activation == "relu" else np.sign(rows)
        logits: Array = rows @ output[:-1] + output[-1]
        return logits


def squared_distances(rows: Array, centres: Array) -> Array:
    squared: Array = (rows**2).sum(1)[:, None] - 2 * rows @ centres.T + (centres**2).sum(1)
    return np.maximum(squared, 0)
