"""Trains the networks that decide when a transition fires."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np

from wiescrapy.records.networks import Array, Network, NetworkName, squared_distances

_RBF_UNITS = 24
_PERCEPTRON_EPOCHS = 10
_VOTE_LOGIT = 6.0


def train(name: NetworkName, rows: Array, labels: Array, weights: Array) -> Network:
    """Learn a network from rows labelled 1 or 0. The heavier the weights, the closer the fit."""
    return _TRAINERS[name](rows, labels, weights)


def _train_logistic(rows: Array, labels: Array, weights: Array) -> Network:
    from sklearn.linear_model import LogisticRegression

    if not rows.shape[1]:
        return Network("none", [], [0.0])
    model = LogisticRegression(solver="newton-cholesky", tol=1e-3)
    with warnings.catch_warnings(action="ignore"):  # of a singular Hessian, which it handles
        model.fit(rows, labels, sample_weight=weights)
    return Network("none", [], _stored(np.append(model.coef_, model.intercept_)))


def _train_mlp(rows: Array, labels: Array, weights: Array) -> Network:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier((12,), solver="lbfgs", alpha=1.0, max_iter=80, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(rows, labels, sample_weight=weights)
    hidden = np.vstack([model.coefs_[0], model.intercepts_[0]]).T
    output = np.append(model.coefs_[1], model.intercepts_[1])
    return Network("relu", [_stored(unit) for unit in hidden], _stored(output))


def _train_rbf(rows: Array, labels: Array, weights: Array) -> Network:
    from sklearn.cluster import KMeans

    centres = []
    for label in 0, 1:
        own = np.unique(rows[labels == label], axis=0)
        if len(own) > _RBF_UNITS // 2:
            own = KMeans(_RBF_UNITS // 2, n_init=1, random_state=0).fit(own).cluster_centers_
        centres.append(own)
    stacked = np.vstack(centres)
    distances = squared_distances(rows, stacked)
    sharpness = 1 / max(float(distances.mean()), 1e-6)
    output = _train_logistic(np.exp(-distances * sharpness), labels, weights * 20).output
    return Network("gaussian", [_stored(np.append(c, sharpness)) for c in stacked], output)


def _train_perceptron(rows: Array, labels: Array, weights: Array) -> Network:
    """Freund and Schapire's voted perceptron: each vector votes by how long it survived."""
    inputs = np.hstack([rows, np.ones((len(rows), 1))])
    signs = 2 * labels - 1
    draws = np.random.default_rng(0).choice(
        len(rows), _PERCEPTRON_EPOCHS * min(len(rows), 1000), p=weights / weights.sum()
    )
    vectors, votes = [np.zeros(inputs.shape[1])], [0]
    for row in draws:
        if signs[row] * (inputs[row] @ vectors[-1]) <= 0:
            vectors.append(vectors[-1] + signs[row] * inputs[row])
            votes.append(0)
        votes[-1] += 1
    kept = np.argsort(votes, kind="stable")[-64:]
    shares = np.array(votes)[kept] / np.array(votes)[kept].sum()
    output = np.append(_VOTE_LOGIT * shares, 0)
    return Network("sign", [_stored(vectors[index]) for index in kept], _stored(output))


def _stored(values: Array) -> list[float]:
    # Rounded, so that a wrapper's file does not depend on the last bits of a BLAS.
    return [round(float(value), 4) + 0.0 for value in values]


_TRAINERS: dict[NetworkName, Callable[[Array, Array, Array], Network]] = {
    "logistic": _train_logistic,
    "mlp": _train_mlp,
    "rbf": _train_rbf,
    "perceptron": _train_perceptron,
}
NETWORKS = tuple(_TRAINERS)
