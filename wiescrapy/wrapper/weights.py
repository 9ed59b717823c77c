"""What is known of web pages before any example: weights fitted across hundreds of sites.

`training/wrapper_priors` fits them, and the card in `models/wrapper-priors` says what each means.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import TypeAlias

import msgspec

from wiescrapy.wrapper.networks import Network

Linear: TypeAlias = dict[str, float]
"""The weight of each feature, by name."""


@dataclass
class Weights:
    alignment: Linear
    windows: dict[str, tuple[float, float]]
    """For each group of features, its weight and its chance of holding on the next page."""
    cutting: dict[str, tuple[float, float]]
    items: Network | None = None
    single_fit: Linear = field(default_factory=dict)
    list_fit: Linear = field(default_factory=dict)
    field_confidence: Linear = field(default_factory=dict)
    record_confidence: Linear = field(default_factory=dict)


@cache
def shipped_weights() -> Weights:
    file = resources.files("wiescrapy.models") / "wrapper-priors" / "weights.json"
    return msgspec.json.decode(file.read_bytes(), type=Weights)


def weigh(weights: Linear, features: Mapping[str, float]) -> float:
    return sum([weights.get(name, 0.0) * value for name, value in features.items()])
