"""The vote's fitted model. `training/places_vote.py` writes it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from wiescrapy.records.models import shipped, sigmoid
from wiescrapy.records.trees import Matrix, Trees, damped


class Classifier:
    """The mean of the scores of boosted trees and of a network with one hidden layer.

    The two err on different sites, so their mean varies less from fit to fit than either does.
    """

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._trees = Trees(data)
        self.names = self._trees.names
        self._inner, self._biases, self._outer, self._bias = (
            np.array(each, np.float32) for each in data["network"]
        )

    def chances(self, rows: Matrix) -> Matrix:
        hidden = np.maximum(damped(rows) @ self._inner + self._biases, 0)
        return sigmoid((self._trees.logits(rows) + hidden @ self._outer + self._bias) / 2)


class VoteModel(NamedTuple):
    """Each part gives the chance that something is right."""

    name: Classifier
    address: Classifier
    """Like `name`: that a segment is such a value, give or take its ends."""
    name_extent: Classifier
    address_extent: Classifier
    """Like `name_extent`: that a segment which is nearly such a value is it exactly."""
    pair: Classifier
    """A record of a name and an address."""
    lone: Classifier
    """A record of only one of them."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> VoteModel:
        return cls(*(Classifier(data[part]) for part in cls._fields))


@cache
def shipped_model() -> VoteModel:
    return VoteModel.from_json(json.loads(shipped("places-vote", "vote.json")))
