"""A linear-chain CRF's best path and marginals, for many texts at once, in NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wiescrapy.tagger.spans import OUTSIDE, may_follow

Floats = NDArray[np.floating]
Integers = NDArray[np.int64]

# Keeps every allowed path above zero probability, however sure the network is of a forbidden one.
_LEAST_SCORE = -80.0


@dataclass(frozen=True)
class Chain:
    """The scores of a first tag, of each pair of neighbouring tags, and of a last tag."""

    start: Floats
    transitions: Floats
    end: Floats

    @classmethod
    def independent(cls, size: int) -> Chain:
        """A chain under which each token takes its own best tag."""
        return cls(np.zeros(size), np.zeros((size, size)), np.zeros(size))

    def well_formed(self, tags: Sequence[str]) -> Chain:
        """The same chain with every path that is not valid BIOES forbidden."""
        return Chain(
            np.where([may_follow(OUTSIDE, tag) for tag in tags], self.start, -np.inf),
            np.where([[may_follow(a, b) for b in tags] for a in tags], self.transitions, -np.inf),
            np.where([may_follow(tag, OUTSIDE) for tag in tags], self.end, -np.inf),
        )

    def decode(self, emissions: Sequence[Floats]) -> list[tuple[Integers, Floats]]:
        """Return each text's best tags and its (tokens, tags) marginals. No text may be empty."""
        if not emissions:
            return []
        # Rows are packed by position, longest text first, so each step is one slice, unpadded.
        lengths = np.array([len(scores) for scores in emissions])
        ranks = np.argsort(np.argsort(-lengths, kind="stable"))
        alive = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
        bounds = np.concatenate([[0], np.cumsum(alive)])
        rows = [bounds[:length] + rank for length, rank in zip(lengths, ranks, strict=True)]
        packed = np.empty((bounds[-1], len(self.start)))
        packed[np.concatenate(rows)] = np.concatenate(emissions)
        packed = np.maximum(packed - packed.max(axis=1, keepdims=True), _LEAST_SCORE)
        packed[: len(lengths)] += self.start
        packed[[own[-1] for own in rows]] += self.end

        edges = bounds.tolist()
        steps = [
            (slice(before, before + after - here), slice(here, after))
            for before, here, after in zip(edges, edges[1:], edges[2:], strict=False)
        ]
        best, marginals = self._viterbi(packed, steps), self._forward_backward(packed, steps)
        return [(best[own], marginals[own]) for own in rows]

    def _viterbi(self, packed: Floats, steps: list[tuple[slice, slice]]) -> Integers:
        scores = packed.copy()
        for before, here in steps:
            scores[here] += (scores[before, :, None] + self.transitions).max(axis=1)
        best: Integers = scores.argmax(axis=1)
        for before, here in reversed(steps):
            best[before] = (scores[before] + self.transitions.T[best[here]]).argmax(axis=1)
        return best

    def _forward_backward(self, packed: Floats, steps: list[tuple[slice, slice]]) -> Floats:
        odds, moves = np.exp(packed), np.exp(self.transitions)
        forward, backward = odds.copy(), np.ones_like(odds)
        for before, here in steps:
            forward[here] = _normalised(odds[here] * (forward[before] @ moves))
        for before, here in reversed(steps):
            backward[before] = _normalised((odds[here] * backward[here]) @ moves.T)
        return _normalised(forward * backward)


def _normalised(rows: Floats) -> Floats:
    result: Floats = rows / rows.sum(axis=1, keepdims=True)
    return result
