"""The learners behind `models/unlabelled/`."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer

from training.trees import trees_to_json


class Row(NamedTuple):
    fold: int
    features: dict[str, float]
    target: float
    weight: float = 1.0


class Choice(NamedTuple):
    """Options of which one is right, or none."""

    fold: int
    options: list[dict[str, float]]
    targets: list[float]
    weight: float = 1.0


def fit_trees(rows: list[Row], trees: int = 100, depth: int = 3) -> dict:
    # A target between 0 and 1 is a positive row and a negative one, which share its weight.
    sides = [(row, side, row.target if side else 1 - row.target) for row in rows for side in (0, 1)]
    sides = [(row.features, side, share * row.weight) for row, side, share in sides if share > 0.01]
    features, targets, weights = zip(*sides, strict=True)
    names = sorted({name for each in features for name in each})
    values = np.array([[each.get(name, 0) for name in names] for each in features], np.float32)
    model = HistGradientBoostingClassifier(
        max_iter=trees,
        max_depth=depth,
        min_samples_leaf=8,
        l2_regularization=1.5,
        max_features=0.25,
        max_bins=48,
        early_stopping=False,
        random_state=0,
    )
    return trees_to_json(model.fit(values, targets, np.array(weights)), names)


def fit_logistic(rows: list[Row]) -> dict[str, float]:
    """A logistic regression is a softmax of one option and none."""
    choices = [
        Choice(row.fold, [row.features], [side], row.weight * share)
        for row in rows
        for side, share in ((1, row.target), (0, 1 - row.target))
        if share > 0.01
    ]
    return fit_softmax(choices, penalty=2)


def fit_softmax(choices: list[Choice], penalty: float = 0.5) -> dict[str, float]:
    """Return the weights of a conditional logit. The choice of none has the score 0."""
    vectoriser = DictVectorizer()
    values = vectoriser.fit_transform([option for each in choices for option in each.options])
    owners = np.repeat(np.arange(len(choices)), [len(each.options) for each in choices])
    targets = np.concatenate([each.targets for each in choices])
    weights = np.array([each.weight for each in choices])
    has_none = np.bincount(owners, targets) == 0

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(np.clip(values @ coefficients, -50, 50))
        every, right = 1 + np.bincount(owners, odds), has_none + np.bincount(owners, odds * targets)
        slopes = odds * weights[owners] * (1 / every[owners] - targets / right[owners])
        total = weights @ np.log(every / right) + penalty * coefficients @ coefficients / 2
        return total, values.T @ slopes + penalty * coefficients

    fitted = minimize(
        loss, np.zeros(values.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6
    ).x.round(3)
    return {n: w for n, w in zip(vectoriser.feature_names_, fitted.tolist(), strict=True) if w}
