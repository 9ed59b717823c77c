"""What is known of web pages before any example: weights fitted across hundreds of sites.

`training/wrapper_priors` fits them, and the card in `models/wrapper-priors` says what each means.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache

import msgspec

from wiescrapy.records.models import Linear, shipped
from wiescrapy.records.networks import Network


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
    return msgspec.json.decode(shipped("wrapper-priors", "weights.json"), type=Weights)
