"""Divides a record into values, so that each text is in one column at most.

A model gives each reading of a slot the chance that it is one whole value. Dynamic programming over
the tree of slots then finds the division that is expected to put the most texts right.
"""

from __future__ import annotations

from math import prod
from statistics import fmean
from typing import NamedTuple

from wiescrapy.records.alignment import Slot
from wiescrapy.records.candidates import Candidates
from wiescrapy.records.columns import Column
from wiescrapy.records.models import MODELS
from wiescrapy.records.parts import LINE
from wiescrapy.records.template import Rows
from wiescrapy.values.addresses import has_address_form

_STEADY = 0.6
"""A column that less than this share of a slot's records have may be an accident of alignment."""
_BY_POSITION = 0.3
"""The chance that the nth entry of a list, whose length varies or which has one label,
is a field of its own."""
_PROSE = 150  # characters
_MOST_LINES_OF_AN_ADDRESS = 3


class _Division(NamedTuple):
    texts: int
    right: dict[Column, float]
    """Its columns, each with how many of the texts it is expected to get right."""


def divide(candidates: Candidates, rows: Rows) -> list[Column]:
    """Return the chosen readings, in the order of the slots."""
    wide = [each for readings in candidates.values() for each in readings if each.covers]
    chances = MODELS["whole"].predict([each.features for each in wide])
    for column, chance in zip(wide, chances, strict=True):
        column.wholeness = chance
    return [c for root in rows.template.roots for c in _best(root, candidates, rows).right]


def _best(slot: Slot, candidates: Candidates, rows: Rows) -> _Division:
    readings = candidates.get(slot, [])
    below = {
        child: _best(child, candidates, rows) for child in slot.children if rows.parts[child.number]
    }
    if not below:
        texts = len(readings[0].values) if readings else 0
        return _Division(texts, dict.fromkeys(readings[:1], texts))
    texts = sum([each.texts for each in below.values()])
    apart = {column: right for each in below.values() for column, right in each.right.items()}
    if not readings:
        return _Division(texts, apart)
    steady = _STEADY * len(rows.parts[slot.number])
    entries = {
        child
        for reading in readings
        if reading.source.take == "each"
        if reading.features["entries_vary"] > 1 or reading.features["under_label"]
        if reading.features["listing"] and reading.features["shapes_of_entries"] < 2
        for child in reading.covers
    }
    plain = [child for child in below if child.tag in {"p", LINE} and not child.classes]
    first = readings[0].features
    is_prose = len(plain) > 2 and first.get("child_counts", 0) > 2 and first["length"] > _PROSE
    paragraphs = set(plain if is_prose or _are_lines_of_an_address(below) else ())

    def expected(columns: dict[Column, float]) -> float:
        return sum(
            right
            * min(1, len(column.values) / steady) ** 2
            * (1 if entries.isdisjoint(column.slots) else _BY_POSITION)
            * (1 if paragraphs.isdisjoint(column.slots) else _BY_POSITION**3)
            for column, right in columns.items()
        )

    is_divided = prod(1 - each.wholeness for each in readings)
    best = {column: is_divided * right for column, right in apart.items()}
    for reading in readings:
        whole: dict[Column, float] = {}
        for child, own in below.items():
            if child in reading.covers:
                whole[reading] = whole.get(reading, 0) + reading.wholeness * own.texts
            else:
                whole |= {column: reading.wholeness * right for column, right in own.right.items()}
        best = max(best, whole, key=expected)
    return _Division(texts, best)


def _are_lines_of_an_address(below: dict[Slot, _Division]) -> bool:
    """Whether a slot has a street on its first line, a town on its last, and little between."""
    lines = [column for each in below.values() for column in each.right]
    if not 1 < len(lines) <= _MOST_LINES_OF_AN_ADDRESS or any(s.tag != LINE for s in below):
        return False
    streets = [has_address_form(text) for text in lines[0].sample()]
    return min(fmean(streets), lines[-1].features.get("is_town", 0)) >= _STEADY
