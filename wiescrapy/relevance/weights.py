"""The fitted starting weights, which `training.links` writes to `models/links/`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import numpy as np

from wiescrapy.relevance.arrays import Floats

FORMAT = 1
source: Traversable = files("wiescrapy.models") / "links" / "weights.json"
"""Benchmarks point this at weights that were fitted without the site that they crawl."""


@dataclass(frozen=True)
class LinkNetwork:
    """Log-odds that a link is worth fetching next: a linear model plus one hidden layer.

    The linear weights are themselves linear in the crawl's `context`: two shares from 0 to 1.
    """

    features: tuple[str, ...]
    typical: Floats
    """Each feature's mean in the fit. The network reads differences from it."""
    linear: Floats
    """A column for a context of zeros, then one for what each part of the context adds."""
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    biases: Floats

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> LinkNetwork:
        table = np.array(list(data["features"].values()), np.float32)
        rest = (np.array(data[name], np.float32) for name in ("hidden_bias", "output", "biases"))
        end = 1 + len(data["biases"])
        return cls(tuple(data["features"]), table[:, 0], table[:, 1:end], table[:, end:], *rest)

    def scores(self, rows: Floats, context: Floats) -> Floats:
        """Each row holds the network's `features`."""
        rows, mix = rows - self.typical, np.array([1, *context], np.float32)
        hidden = np.tanh(rows @ self.hidden + self.hidden_bias)
        scores: Floats = rows @ (self.linear @ mix) + hidden @ self.output + self.biases @ mix
        return scores

    def slopes(self, row: Floats, context: Floats) -> Floats:
        """The score's gradient at this row."""
        hidden = np.tanh((row - self.typical) @ self.hidden + self.hidden_bias)
        slopes: Floats = self.linear @ [1, *context] + self.hidden @ (self.output * (1 - hidden**2))
        return slopes


@dataclass(frozen=True)
class Weights:
    links: dict[str, LinkNetwork]
    """By goal: `topic` and `records`."""
    pages: dict[str, dict[str, float]]
    """Logistic weights of a page's features: by `words` alone, and with `meaning`."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Weights:
        if data["format"] != FORMAT:
            raise ValueError(f"link weights of format {data['format']}, not {FORMAT}")
        links = {goal: LinkNetwork.from_json(each) for goal, each in data["links"].items()}
        return cls(links, data["pages"])


def load_weights() -> Weights:
    return Weights.from_json(json.loads(source.read_bytes()))
