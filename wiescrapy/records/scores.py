"""Precision, recall and F1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass


@dataclass
class Tally:
    """How many things were extracted, how many were expected, and how many were both."""

    correct: int = 0
    extracted: int = 0
    expected: int = 0

    def add(self, expected: Iterable[Hashable], extracted: Iterable[Hashable]) -> None:
        """Count one page or text. Order counts for nothing, and a repeat counts each time."""
        wanted, got = Counter(expected), Counter(extracted)
        self.correct += (wanted & got).total()
        self.extracted += got.total()
        self.expected += wanted.total()

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.correct + other.correct,
            self.extracted + other.extracted,
            self.expected + other.expected,
        )

    @property
    def precision(self) -> float:
        return self.correct / self.extracted if self.correct else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.expected if self.correct else 0.0

    @property
    def f1(self) -> float:
        return f1_score(self.precision, self.recall)


def f1_score(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall or 1)
