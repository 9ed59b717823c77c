"""The models in `models/unlabelled/`, each loaded when first used."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from importlib import resources
from math import exp, log1p
from typing import Any

from wiescrapy.records.trees import Trees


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
        weights = self._weights
        scores = (sum([weights.get(n, 0) * v for n, v in self.scaled(row).items()]) for row in rows)
        odds = [exp(max(-50, min(score, 50))) for score in scores]
        total = 1 + sum(odds)
        return [each / total for each in odds]


def load_model(data: Mapping[str, Any]) -> Trees | Softmax:
    return Trees(data) if "splits" in data else Softmax(data)


class _Shipped(dict[str, Trees | Softmax]):
    """By name. Cross-validation puts the models of a fold here."""

    def __missing__(self, name: str) -> Trees | Softmax:
        file = resources.files("wiescrapy.models") / "unlabelled" / f"{name}.json"
        model = self[name] = load_model(json.loads(file.read_bytes()))
        return model


MODELS = _Shipped()
