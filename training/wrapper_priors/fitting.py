"""The learners that the stages share."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from wiescrapy.records.models import Linear
from wiescrapy.records.networks import Array

START = json.loads((Path(__file__).parent / "start.json").read_bytes())
"""Values set by hand, towards which the fit is drawn.

Two pages of one site seldom differ by a missing field or a redesign, so the corpus says little
about what matters then, such as labels. Fitted freely, the weights lose those cases.
"""


class Choice(NamedTuple):
    """Candidates as rows of features, of which the `right` ones should score highest."""

    rows: Array
    right: Array
    weight: float = 1.0


def fit_ranking(
    choices: Sequence[Choice], start: Array, ridge: float, free: Sequence[bool] = ()
) -> Array:
    """Fit a conditional logit, drawn towards `start` and keeping its features unless `free`."""
    rows = np.vstack([choice.rows for choice in choices])
    right = np.concatenate([choice.right for choice in choices])
    sizes = [len(choice.rows) for choice in choices]
    starts, owners = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    weights = np.array([choice.weight for choice in choices])

    def loss(found: Array) -> tuple[float, Array]:
        scores = rows @ found
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owners]) + 1e-30
        total, wanted = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        slopes = weights[owners] * odds * (1 / total[owners] - right / wanted[owners])
        offset = found - start
        value = weights @ np.log(total / wanted) + ridge * offset @ offset / 2
        return value, slopes @ rows + ridge * offset

    bounds = [(value / 4, None) if value > 0 else (None, value / 4) for value in start]
    for place in compress(range(len(start)), free):
        bounds[place] = None, None
    return minimize(loss, start, jac=True, bounds=bounds).x


def matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Array:
    return np.array([[row.get(name, 0.0) for name in names] for row in rows], dtype=float)


def fit_logistic(
    examples: Sequence[tuple[Mapping[str, float], bool, float]], part: str, ridge: float
) -> Linear:
    """Fit to features with a label and a weight each, as `fit_ranking` does to choices."""
    names, start = list(START[part]), np.array(list(START[part].values()), float)
    choices = [
        Choice(matrix([features, {}], names), np.array([label, not label]), weight)
        for features, label, weight in examples
    ]
    free = [name in {"bias", "is_list"} for name in names]
    return named(names, fit_ranking(choices, start, ridge, free))


def named(names: Sequence[str], weights: Array) -> Linear:
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}
