"""Fitted models: the shipped files, linear models, and those of `models/unlabelled/` by name."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from importlib import resources
from math import exp, log1p, tanh
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from wiescrapy.records.trees import Trees

Linear: TypeAlias = dict[str, float]
"""The weight of each feature, by name."""
Logits = TypeVar("Logits", float, NDArray[Any])


def shipped(folder: str, file: str) -> bytes:
    """Return a file of `models/`."""
    return (resources.files("wiescrapy.models") / folder / file).read_bytes()


def weigh(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    return sum([weights.get(name, 0.0) * value for name, value in features.items()])


def sigmoid(logit: Logits) -> Logits:
    """Return the chance for a logit, or for each of an array's. No logit overflows."""
    if isinstance(logit, np.ndarray):
        chances: NDArray[Any] = 0.5 + 0.5 * np.tanh(0.5 * logit)
        return chances
    return 0.5 + 0.5 * tanh(0.5 * logit)


class Softmax:
    """A linear model that chooses one of some rows, or none."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = weights

    @staticmethod
    def scaled(features: Mapping[str, float]) -> dict[str, float]:
        """Return features on a scale that suits it. A negative value has a weight of its own."""
        pairs = (
            (name if value > 0 else f"-{name}", value) for name, value in features.items() if value
        )
        return {"bias": 1} | {name: log1p(abs(value)) for name, value in pairs}

    def predict(self, rows: Sequence[Mapping[str, float]]) -> list[float]:
        """Return each row's chance of being the one."""
        scores = (weigh(self._weights, self.scaled(row)) for row in rows)
        odds = [exp(max(-50, min(score, 50))) for score in scores]
        total = 1 + sum(odds)
        return [each / total for each in odds]


def load_model(data: Mapping[str, Any]) -> Trees | Softmax:
    return Trees(data) if "splits" in data else Softmax(data)


class _Shipped(dict[str, Trees | Softmax]):
    """By name. Cross-validation puts the models of a fold here."""

    def __missing__(self, name: str) -> Trees | Softmax:
        model = self[name] = load_model(json.loads(shipped("unlabelled", f"{name}.json")))
        return model


MODELS = _Shipped()
