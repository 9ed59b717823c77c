"""The fitted starting weights, which `training.links` writes to `models/links/`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from wiescrapy.records.models import shipped
from wiescrapy.relevance.arrays import Floats

FORMAT = 1
source: Path | None = None
"""Benchmarks point this at weights that were fitted without the site that they crawl."""


def load_weights() -> dict[str, Any]:
    """Return `links`, a network by goal, and `pages`, linear models by `words` and `meaning`."""
    data = json.loads(source.read_bytes() if source else shipped("links", "weights.json"))
    if data["format"] != FORMAT:
        raise ValueError(f"link weights of format {data['format']}, not {FORMAT}")
    return dict(data)


class LinkNetwork:
    """Log-odds that a link is worth fetching next: a linear model plus one hidden layer.

    The linear weights are themselves linear in the crawl's `context`: two shares from 0 to 1.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self.features = tuple(data["features"])
        table, end = np.array(list(data["features"].values()), np.float32), 1 + len(data["biases"])
        self.typical = table[:, 0]
        """Each feature's mean in the fit. The network reads differences from it."""
        self.linear = table[:, 1:end]
        """A column for a context of zeros, then one for what each part of the context adds."""
        self.hidden = table[:, end:]
        self.hidden_bias, self.output, self.biases = (
            np.array(data[name], np.float32) for name in ("hidden_bias", "output", "biases")
        )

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
