"""Learning a field's pre-filter from the features of its examples and of the rest of the page."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import repeat

from wiescrapy.wrapper.reading.prefilter import LABEL_GROUPS, OWN_GROUPS, Prefilter
from wiescrapy.wrapper.reading.transition import feature_group

_WORTH = {
    "tag": 1.0,
    "parent": 0.4,
    "slot": 0.6,
    "name": 1.5,
    "near": 1.0,
    "mark": 1.2,
    "label": 2.0,
    "phrase": 1.0,
    "data": 0.5,
    "kind": 0.5,
    "outline": 0.5,
    "word": 0.8,
}
_TEXT_GROUPS = LABEL_GROUPS | OWN_GROUPS
_LEAST_SHARE = 0.3
_LEAST_SHARE_OF_TEXTS = 0.85
_LEAST_RARITY = 0.05
_PLAIN_LEAD = 0.8
_PLAIN_SLACK = 0.3


def learn_prefilter(
    positives: Sequence[Sequence[str]], negatives: Sequence[Sequence[str]]
) -> Prefilter:
    """Keep the features that the examples share, weighed by how rare they are elsewhere."""
    shared = Counter(feature for found in positives for feature in found)
    elsewhere = Counter(feature for found in negatives for feature in found if feature in shared)
    rarities = {}
    for feature, count in shared.items():
        least = (
            _LEAST_SHARE_OF_TEXTS
            if feature_group(feature) in {*OWN_GROUPS, "data"}
            else _LEAST_SHARE
        )
        rarity = 1 - math.log(elsewhere[feature] + 1) / math.log(len(negatives) + 2)
        if count >= least * len(positives) and rarity > _LEAST_RARITY:
            rarities[feature] = rarity * count / len(positives)
    totals: defaultdict[str, float] = defaultdict(float)
    for feature, rarity in rarities.items():
        totals[feature_group(feature)] += rarity
    weights = {
        feature: round(
            _WORTH[feature_group(feature)] * rarity / max(totals[feature_group(feature)], 1), 4
        )
        for feature, rarity in sorted(rarities.items())
    }
    markup = {
        feature: weight
        for feature, weight in weights.items()
        if feature_group(feature) not in _TEXT_GROUPS
    }
    labelled = any(
        weights[feature] > _PLAIN_LEAD
        for feature in weights
        if feature_group(feature) in LABEL_GROUPS
    )
    return Prefilter(
        weights,
        _plain_score(weights, positives, negatives),
        None if labelled else _plain_score(markup, positives, negatives),
    )


def _plain_score(
    weights: dict[str, float],
    positives: Sequence[Sequence[str]],
    negatives: Sequence[Sequence[str]],
) -> float | None:
    good, bad = (
        [sum(map(weights.get, found, repeat(0.0))) for found in side]
        for side in (positives, negatives)
    )
    plain = max(max(bad, default=0.0) + _PLAIN_LEAD, min(good) - _PLAIN_SLACK)
    return round(plain, 3) if plain < min(good) else None
