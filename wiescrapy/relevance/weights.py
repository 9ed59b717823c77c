"""The fitted starting weights, which `training.links` writes to `models/links/`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wiescrapy.records.models import shipped
from wiescrapy.relevance.arrays import Floats

FORMAT = 2
source: Path | None = None
"""Benchmarks point this at weights that were fitted without the site that they crawl."""


def load_weights() -> dict[str, Any]:
    """Return `links`, a network by goal, and `pages`, linear models by `words` and `meaning`."""
    data = json.loads(source.read_bytes() if source else shipped("links", "weights.json"))
    if data["format"] != FORMAT:
        raise ValueError(f"link weights of format {data['format']}, not {FORMAT}")
    return dict(data)


class LinkNetwork:
    """Log-odds that a link is worth fetching next. The odds of its heads add up.

    Each head is linear, and stands for one reason to fetch a page: it is wanted, it lists wanted
    pages, or it is on the way to such a list. The first has a hidden layer too. The linear weights
    are themselves linear in the crawl's `context`: two shares from 0 to 1.
    """

    def __init__(self, heads: dict[str, dict[str, Any]], features: Sequence[str]) -> None:
        first = next(iter(heads.values()))
        end, self._output = 1 + len(first["biases"]), np.array(first["output"], np.float32)
        tables = np.zeros((len(heads), len(features), end + len(self._output)), np.float32)
        for table, head in zip(tables, heads.values(), strict=True):
            for name, row in head["features"].items():
                table[features.index(name), : len(row)] = row
        # The weights are for a feature's difference from its mean, which goes into the biases.
        means, self._linear, self._hidden = tables[:, :, 0], tables[:, :, 1:end], tables[0, :, end:]
        biases = np.array([head["biases"] for head in heads.values()], np.float32)
        self._biases = biases - np.einsum("hf,hfc->hc", means, self._linear)
        self._hidden_bias = np.array(first["hidden_bias"], np.float32) - means[0] @ self._hidden

    def scores(self, rows: Floats, context: Floats) -> Floats:
        heads = self._heads(rows, np.array([1, *context], np.float32))
        best = heads.max(axis=0)
        scores: Floats = best + np.log(np.exp(heads - best).sum(axis=0))
        return scores

    def slopes(self, row: Floats, context: Floats) -> Floats:
        """The gradient at this row of the head that scores it highest."""
        mix = np.array([1, *context], np.float32)
        head = self._heads(row[None], mix).argmax()
        slopes: Floats = self._linear[head] @ mix
        if head == 0:
            hidden = np.tanh(row @ self._hidden + self._hidden_bias)
            slopes += self._hidden @ (self._output * (1 - hidden**2))
        return slopes

    def _heads(self, rows: Floats, mix: Floats) -> Floats:
        heads: Floats = (self._linear @ mix) @ rows.T + (self._biases @ mix)[:, None]
        heads[0] += np.tanh(rows @ self._hidden + self._hidden_bias) @ self._output
        return heads
