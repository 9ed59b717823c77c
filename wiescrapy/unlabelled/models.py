"""The models in `models/unlabelled/`, each loaded when first used."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from importlib import resources
from math import exp, log1p
from typing import Any, TypeVar

from wiescrapy.trees import Trees

Model = TypeVar("Model")


class _Shipped(dict[str, Model]):
    """By name. Cross-validation puts the models of a fold here."""

    def __init__(self, load: Callable[[Any], Model]) -> None:
        self._load = load

    def __missing__(self, name: str) -> Model:
        file = resources.files("wiescrapy.models") / "unlabelled" / f"{name}.json"
        model = self[name] = self._load(json.loads(file.read_bytes()))
        return model


MODELS = _Shipped(Trees)
WEIGHTS = _Shipped[dict[str, float]](dict)
"""Those of linear models, by feature."""


def damped(features: Mapping[str, float]) -> dict[str, float]:
    """Return features on a scale that suits a linear model, with one for its bias."""
    return {"bias": 1} | {name: log1p(abs(value)) for name, value in features.items() if value}


def odds(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    score = sum([weights.get(name, 0) * value for name, value in features.items()])
    return exp(max(-50, min(score, 50)))
