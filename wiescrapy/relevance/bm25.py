"""BM25's weight of a term in a text, for texts that arrive one at a time."""

from __future__ import annotations

from typing import TypeVar

from wiescrapy.relevance.arrays import Floats

Count = TypeVar("Count", float, Floats)

K1 = 1.5
B = 0.75


def saturation(count: Count, length: float, average_length: float) -> Count:
    """BM25's term-frequency factor, divided by its limit so that it runs from 0 to 1."""
    return count / (count + K1 * (1 - B + B * length / average_length))
