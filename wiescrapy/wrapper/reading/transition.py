"""A transition's network with the features that it reads, and how it is learned from windows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from wiescrapy.records.networks import Array, Network

Window = Sequence[str]


@dataclass
class Transition:
    features: list[str]
    scales: list[float]
    network: Network
    sure: float = 0.0
    """A logit so near the examples' own that no better position need be looked for."""
    typical: float = 0.0
    """The examples' median logit."""
    rival: float = 0.0
    """The highest logit of a wrong position in the examples."""

    def __post_init__(self) -> None:
        if not len(self.features) == len(self.scales) == self.network.inputs:
            raise ValueError("a network does not match its features")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {feature: column for column, feature in enumerate(self.features)}

    @cached_property
    def _weights(self) -> dict[str, float]:
        weights = zip(self.features, self.scales, self.network.output, strict=False)
        return {feature: scale * weight for feature, scale, weight in weights}

    def likeliest(self, group: str) -> str:
        """Return the value that the examples most often had in a group of features."""
        scales = zip(self.scales, self.features, strict=True)
        _, feature = max(
            (pair for pair in scales if feature_group(pair[1]) == group), default=(0, "")
        )
        return feature.partition(" ")[2]

    def logits(self, windows: Sequence[Window]) -> list[float]:
        if self.network.activation == "none":
            # One unit over sparse input is a sum, and a sum is faster than any matrix here.
            weight, bias = self._weights.get, self.network.output[-1]
            return [sum(map(weight, set(window), repeat(0.0)), bias) for window in windows]
        rows = feature_matrix(windows, self._columns) * self.scales
        return [float(logit) for logit in self.network.logits(rows)]


def feature_group(feature: str) -> str:
    return feature.partition(" ")[0]


def feature_matrix(windows: Sequence[Window], columns: dict[str, int]) -> Array:
    rows = np.zeros((len(windows), len(columns)))
    known = columns.keys()
    for row, window in zip(rows, windows, strict=True):
        row[[columns[feature] for feature in known & set(window)]] = 1
    return rows
