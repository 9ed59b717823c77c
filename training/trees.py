"""Writes scikit-learn's boosted trees in the form that `wiescrapy.records.trees` reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier


def trees_to_json(model: HistGradientBoostingClassifier, names: Sequence[str]) -> dict[str, Any]:
    """The model needs a `max_depth`. A leaf above that depth is repeated below itself."""
    data: dict[str, Any] = {"features": list(names), "splits": [], "thresholds": [], "leaves": []}
    for (tree,) in model._predictors:
        nodes, level, splits, thresholds = tree.nodes, [0], [], []
        for _ in range(model.max_depth):
            splits += [int(nodes[at]["feature_idx"]) for at in level]
            thresholds += [float(f"{nodes[at]['num_threshold']:.6g}") for at in level]
            level = [
                at if nodes[at]["is_leaf"] else nodes[at][side]
                for at in level
                for side in ("left", "right")
            ]
        data["splits"].append(splits)
        data["thresholds"].append(thresholds)
        data["leaves"].append([round(float(nodes[at]["value"]), 4) for at in level])
    return {**data, "bias": round(float(model._baseline_prediction.item()), 4)}
