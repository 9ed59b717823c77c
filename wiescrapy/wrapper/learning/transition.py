"""Training a transition's network from few windows, by augmentation with feature dropout."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from wiescrapy.records.networks import Array, NetworkName
from wiescrapy.wrapper.learning.networks import train
from wiescrapy.wrapper.reading.transition import Transition, Window, feature_group, feature_matrix

_COPIES = 96
_HARD_NEGATIVES = 200
_FIT = 12.0
_SEVERITY = 2.5
_NEGATIVE_KEEPS = 0.25
_RIVALS = 0.5
_MOVED = 0.5
_TEXT_BEFORE = frozenset({"before1", "stem", "head", "head.stem", "precedes1"})


class Prior(NamedTuple):
    """What is believed of a feature before any example is seen."""

    weight: float
    stability: float
    """The chance that a feature of one example also holds on the next page."""
    ceiling: float = 1.0
    """The most that the examples can raise that chance to."""
    identifies: bool = False
    """Whether it is a name that a template gives to this very element."""
    incidental: bool = False
    """Whether it can change without the template changing, as a neighbour does."""


def learn_transition(
    positives: Sequence[Window],
    negatives: Sequence[Window],
    prior: Callable[[str], Prior],
    network: NetworkName,
    refused: Sequence[Window] = (),
) -> Transition:
    """Learn from few positives by showing the network many copies of each, with features dropped.

    `refused` are negatives that the user named: their own features count against a position.
    """
    counts = Counter(feature for window in positives for feature in set(window))
    warnings = {feature for window in refused for feature in window} - counts.keys()
    priors = {feature: prior(feature) for feature in sorted(counts.keys() | warnings)}
    chances = {
        feature: min((counts[feature] - 1 + belief.stability) / len(positives), belief.ceiling)
        if feature in counts
        else belief.stability
        for feature, belief in priors.items()
        if belief.weight
    }
    features = [f for f, chance in chances.items() if chance > 0.03]
    columns = {feature: column for column, feature in enumerate(features)}
    good, bad, named = (feature_matrix(w, columns) for w in (positives, negatives, refused))

    unique = good.all(0) & ~bad.any(0) & ~named.any(0)
    is_named = any(priors[f].identifies for f in compress(features, np.array(unique)))
    rarity = np.log((len(bad) + 2) / (bad.sum(0) + 1)) / np.log(len(bad) + 2)
    stability = np.array([chances[feature] for feature in features])
    scales = np.array([priors[feature].weight for feature in features]) * np.sqrt(stability)
    scales *= _group_shares(features, rarity * stability)
    scales = scales.round(3)

    bad = bad[np.argsort(-(bad @ (scales**2 * rarity)), kind="stable")[: 10 * _HARD_NEGATIVES]]
    bad = np.unique(bad, axis=0)
    bad = bad[np.argsort(-(bad @ (scales**2 * rarity)), kind="stable")[:_HARD_NEGATIVES]]
    random = np.random.default_rng(0)
    copies = good[np.arange(max(_COPIES, len(good))) % len(good)]
    groups = np.unique([_cause(feature) for feature in features], return_inverse=True)[1]
    draws = random.random((len(copies), len(features) + 1))[:, groups]
    severity = random.uniform(0.3, _SEVERITY, (len(copies), 1))
    dropped_out = copies * (draws < (0.15 + 0.8 * np.maximum(stability, 0.4)) ** severity)
    mostly_dropped = copies * (draws > 1 - _NEGATIVE_KEEPS)

    # A value with a name of its own is still the value when everything round it has moved.
    moved = good * [not priors[feature].incidental for feature in features]
    parts = [
        (good, 1.0, 0.3 / len(good)),
        (moved if is_named else moved[:0], 1.0, _MOVED / len(good)),
        (dropped_out, 1.0, 1 / len(dropped_out)),
        (mostly_dropped, 0.0, 0.3 / len(mostly_dropped)),
        (bad, 0.0, _RIVALS / len(good) ** 0.5),
        (named, 0.0, 1.0),
    ]
    rows = np.vstack([part for part, _, _ in parts]) * scales
    labels, weights = np.array([(label, each) for part, label, each in parts for _ in part]).T
    learned = train(network, rows, labels, weights * _FIT)

    typical = float(np.median(learned.logits(good * scales)))
    rival = float(learned.logits(bad * scales).max(initial=-6))
    sure = round(max(0.45 * typical, (typical + rival) / 2, 0.1), 3)
    return Transition(features, scales.tolist(), learned, sure, round(typical, 3), round(rival, 3))


def _cause(feature: str) -> str:
    """Features that read one text are lost together when it changes."""
    group = feature_group(feature)
    return "before" if group.partition(":")[0] in _TEXT_BEFORE else group


def _group_shares(features: list[str], worth: Array) -> Array:
    """Share each group's weight among its features, so that ten class names count as one."""
    totals: defaultdict[str, float] = defaultdict(float)
    for feature, value in zip(features, worth, strict=True):
        totals[feature_group(feature)] += value
    return np.array([max(totals[feature_group(feature)], 1.0) ** -0.5 for feature in features])
