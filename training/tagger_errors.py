"""Errors for the place vote to learn to correct."""

from __future__ import annotations

import copy
import random
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from wiescrapy.euwc.opinions import ADDRESS, NAME, Opinion, Opinions
from wiescrapy.euwc.slots import FEATURES
from wiescrapy.page import Page
from wiescrapy.records.trees import Matrix
from wiescrapy.tagger import Reading, Span

Weighted = tuple[Matrix, np.ndarray, np.ndarray]
"""Rows of features, whether each is right, and their weights."""

_WEAKENED_ROWS, _WEAKENED_WEIGHT = 8, 0.25


def weakened(sample: Weighted, role: str, rng: np.random.Generator) -> Weighted:
    """Return some of a site's right rows as if the tagger had read only a part of each.

    Labels and markup tell the same values, but trees learn them only where the tagger fails.
    """
    rows, right, weights = sample
    chosen = np.flatnonzero(right)[:_WEAKENED_ROWS]
    weight = _WEAKENED_WEIGHT * weights[right].sum() / max(1, len(chosen))
    return misread(rows[chosen], role, rng), right[chosen], np.full(len(chosen), weight)


def misread(rows: Matrix, role: str, rng: np.random.Generator) -> Matrix:
    """Change rows of features in place, as if the tagger had missed most of their values."""
    other = NAME if role == ADDRESS else ADDRESS
    kept = max(0, rng.uniform(-0.3 * (role == NAME), 0.7))
    confused, finds_part = rng.choice([0, 0.4]), rng.random() < (0.6 if kept else 0)
    for column, name in enumerate(FEATURES):
        if name.endswith(f"tagged_{role}"):
            rows[:, FEATURES.index(name.replace(role, other))] += (
                confused * (1 - kept) * (role == ADDRESS)
            )
            rows[:, column] *= kept
        elif name.endswith((f"whole_{role}", f"{role}_in_line", f"outer_{role}")):
            rows[:, column] = 0
        elif name.endswith(f"inner_{role}"):
            rows[:, column] = finds_part * (rng.uniform(kept, 1) if name.startswith("by_") else 1)
    return rows


class ListTagger:
    """It marks the values on a list and nothing else, so its errors are not the shipped ones'."""

    labels = (NAME, ADDRESS)

    def __init__(self, records: Iterable[dict[str, Any]]) -> None:
        self._roles = {r[role]: role for r in records for role in self.labels if r[role]}
        longest_first = sorted(self._roles, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def read(self, texts: Iterable[str]) -> list[Reading]:
        return list(map(self._reading, texts))

    def _reading(self, text: str) -> Reading:
        spans = [Span(*m.span(), m[0], self._roles[m[0]], 1) for m in self._pattern.finditer(text)]
        sizes = {role: sum(len(s.text) for s in spans if s.label == role) for role in self.labels}
        return Reading(spans, {role: size / len(text) for role, size in sizes.items()})


class ErringOpinions(Opinions):
    """Augmentation: a tagger that misreads many of a site's names, or of its addresses.

    On generated sites the real one is so seldom wrong that the vote would learn only to repeat it.
    A value that is a record alone is left as it is, since nothing else would tell it from a menu.
    """

    def __init__(self, opinions: Opinions, records: list[dict[str, Any]], rng: random.Random):
        self._opinions = opinions
        roles = rng.choice([[NAME]] * 4 + [[ADDRESS]] * 5 + [[NAME, ADDRESS]])
        share, errors = (
            rng.choice([0.3, 0.7, 1]),
            rng.choice([["miss"], ["cut"], ["miss", "cut", "swap"]]),
        )
        self._errors = {
            record[role]: (
                role,
                rng.choice(errors),
                rng.choice([0, 0.25, 0.4]),
                rng.choice([0.7, 1]),
            )
            for record in records
            for role in roles
            if record[role] and rng.random() < share and all(record.values())
        }

    def on(self, page: Page) -> Opinions:
        own = copy.copy(self)
        own._opinions = self._opinions.on(page)
        return own

    __reduce__ = object.__reduce__  # type: ignore[assignment]

    def of(self, texts: Iterable[str]) -> dict[str, Opinion]:
        return {text: self._misread(text, own) for text, own in self._opinions.of(texts).items()}

    def _misread(self, text: str, opinion: Opinion) -> Opinion:
        line = text.replace("\n", " ")
        value = next((value for value in self._errors if value in line), None)
        if value is None:
            return opinion
        (role, error, first, last), start = self._errors[value], line.index(value)
        end = start + len(value)
        spans = [span for span in opinion.spans if span.end <= start or span.start >= end]
        if error == "swap":
            spans.append(Span(start, end, text[start:end], NAME if role == ADDRESS else ADDRESS, 1))
        elif error == "cut":
            words = [at + 1 for at in range(start, end) if line[at] == " "] or range(start + 1, end)
            left, right = (
                min([start, *words, end + 1], key=lambda at, x=x: abs(at - start - x * len(value)))
                for x in (first, last if first else 0.7)
            )
            spans += [Span(left, right - 1, text[left : right - 1], role, 1)] * (left < right - 1)
        name, address = (
            sum(span.end - span.start for span in spans if span.label == own) / len(text)
            for own in (NAME, ADDRESS)
        )
        whole = next((span.label for span in spans if span.text == text), None)
        return Opinion(name, address, tuple(sorted(spans, key=lambda span: span.start)), whole)
