"""The learners behind `models/unlabelled/`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from training.trees import trees_to_json
from wiescrapy.records.models import Softmax
from wiescrapy.records.trees import damped


class Row(NamedTuple):
    fold: int
    features: dict[str, float]
    target: float
    weight: float = 1.0
    choice: str = ""
    """Names the rows among which one is chosen, or none."""


class Learner(NamedTuple):
    trees: int = 100
    depth: int = 4
    least_leaf: int = 8
    rising: tuple[str, ...] = ()
    """The starts of the names of features that may only raise the chance."""
    falling: tuple[str, ...] = ()
    linear: float = 0
    """A logistic regression's share of the score. It needs fewer examples than trees do."""

    def fit(self, rows: list[Row], folds: list[int | None]) -> Iterator[dict]:
        """Yield the model without each fold's rows."""
        # A target between 0 and 1 is a positive row and a negative one, which share its weight.
        sides = [(r, side, r.target if side else 1 - r.target) for r in rows for side in (0, 1)]
        sides = [(row, side, share * row.weight) for row, side, share in sides if share > 0.01]
        vectoriser = DictVectorizer(dtype=np.float32, sparse=False)
        values = vectoriser.fit_transform([row.features for row, *_ in sides])
        names = vectoriser.feature_names_
        owners, targets, weights = np.array([(row.fold, *rest) for row, *rest in sides]).T
        signs = [n.startswith(self.rising) - n.startswith(self.falling) for n in names]
        for fold in folds:
            model = HistGradientBoostingClassifier(
                max_iter=self.trees,
                max_depth=self.depth,
                learning_rate=0.07,
                min_samples_leaf=self.least_leaf,
                l2_regularization=1.5,
                max_features=0.15,
                max_bins=32,
                monotonic_cst=signs,
                early_stopping=False,
                random_state=0,
            )
            kept = owners != (fold if fold is not None else -2)
            examples = values[kept], targets[kept], weights[kept]
            yield self._blended(trees_to_json(model.fit(*examples), names), *examples)

    def _blended(self, trees: dict, values, targets, weights) -> dict:
        if not self.linear:
            return trees
        scaled = damped(values)
        # A rare feature has a small spread, and would get too much weight for it.
        means, spreads = scaled.mean(axis=0), np.maximum(scaled.std(axis=0), 0.15)
        linear = LogisticRegression(C=0.1, max_iter=150).fit(
            (scaled - means) / spreads, targets, weights
        )
        slopes = self.linear * linear.coef_[0] / spreads
        bias = (
            self.linear * linear.intercept_[0] - slopes @ means + (1 - self.linear) * trees["bias"]
        )
        leaves = ((1 - self.linear) * np.array(trees["leaves"])).round(3).tolist()
        return trees | {
            "leaves": leaves,
            "weights": slopes.astype(float).round(4).tolist(),
            "bias": round(float(bias), 4),
        }


class SoftmaxLearner(NamedTuple):
    """A conditional logit, in which the choice of none has the score 0."""

    penalty: float = 1.0

    def fit(self, rows: list[Row], folds: list[int | None]) -> Iterator[dict]:
        for fold in folds:
            yield self._fit([row for row in rows if row.fold != fold])

    def _fit(self, rows: list[Row]) -> dict:
        vectoriser = DictVectorizer()
        values = vectoriser.fit_transform([Softmax.scaled(row.features) for row in rows])
        _, firsts, owners = np.unique([row.choice for row in rows], True, True)
        targets = np.array([row.target for row in rows], float)
        weights = np.array([rows[first].weight for first in firsts])
        has_none = np.bincount(owners, targets) == 0

        def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            odds = np.exp(np.clip(values @ slopes, -50, 50))
            every = 1 + np.bincount(owners, odds)
            right = has_none + np.bincount(owners, odds * targets)
            errors = odds * weights[owners] * (1 / every[owners] - targets / right[owners])
            total = weights @ np.log(every / right) + self.penalty * slopes @ slopes / 2
            return total, values.T @ errors + self.penalty * slopes

        start = np.zeros(values.shape[1])
        fitted = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).x.round(3)
        pairs = zip(vectoriser.feature_names_, fitted.tolist(), strict=True)
        return {name: slope for name, slope in pairs if slope}
