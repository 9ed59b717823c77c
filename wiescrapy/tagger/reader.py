"""Text to spans: tokens, windows, a network's scores, then one best path over the whole text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wiescrapy.tagger.decoding import Chain, Floats, Integers
from wiescrapy.tagger.spans import Reading, Span, marks_of, split_tag, trimmed
from wiescrapy.tagger.tokens import Splitter, Tokens, windows

Scorer = Callable[[list[list[int]]], list[Floats]]
"""Gives each run of token ids its (tokens, tags) scores."""

_FIRST_UNSPACED_LETTER = "\u0e00"  # Thai, the first script without spaces between words


@dataclass(frozen=True)
class Reader:
    splitter: Splitter
    window: int
    scorer: Scorer
    tags: Sequence[str]
    chain: Chain
    whole_words: bool = False
    """Whether only a word's first piece is trusted, as most token classifiers are trained."""

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label for _, label in map(split_tag, self.tags) if label))

    @cached_property
    def _tag_labels(self) -> Floats:
        return np.array(
            [[split_tag(tag)[1] == label for label in self.labels] for tag in self.tags], float
        )

    def read(self, texts: list[str]) -> list[Reading]:
        split = {
            index: tokens
            for index, text in enumerate(texts)
            if not text.isspace() and (tokens := self.splitter.split(text)).ids
        }
        emissions = self._emissions(list(split.values()))
        offsets = [tokens.offsets for tokens in split.values()]
        if self.whole_words:
            for row, index in enumerate(split):
                firsts, offsets[row] = _words(texts[index], offsets[row])
                emissions[row] = emissions[row][firsts]
        readings = [Reading([], dict.fromkeys(self.labels, 0.0)) for _ in texts]
        for index, own, decoded in zip(split, offsets, self.chain.decode(emissions), strict=True):
            readings[index] = self._reading(texts[index], own, *decoded)
        return readings

    def _emissions(self, texts: list[Tokens]) -> list[Floats]:
        plans = [list(windows(len(tokens.ids), self.window)) for tokens in texts]
        runs = [
            self.splitter.framed(tokens.ids[window.read])
            for tokens, plan in zip(texts, plans, strict=True)
            for window in plan
        ]
        scores, skip = iter(self.scorer(runs)), len(self.splitter.opening)
        return [np.concatenate([next(scores)[skip:][w.kept] for w in plan]) for plan in plans]

    def _reading(
        self, text: str, offsets: list[tuple[int, int]], best: Integers, marginals: Floats
    ) -> Reading:
        chances = np.minimum(marginals @ self._tag_labels, 1.0)
        spans: list[Span] = []
        for first, last, label in marks_of([self.tags[tag] for tag in best.tolist()]):
            # Byte-level tokens can share a character, which then stays with the earlier span.
            start = max(offsets[first][0], spans[-1].end if spans else 0)
            start, end = trimmed(text, start, offsets[last - 1][1])
            if start < end:
                score = float(chances[first:last, self.labels.index(label)].mean())
                spans.append(Span(start, end, text[start:end], label, score))
        widths = np.array([end - start for start, end in offsets])
        shares = np.minimum(widths @ chances / max(widths.sum(), 1), 1.0)
        return Reading(spans, dict(zip(self.labels, shares.tolist(), strict=True)))


def _words(text: str, offsets: list[tuple[int, int]]) -> tuple[list[int], list[tuple[int, int]]]:
    """Join the pieces of each word. Returns the first pieces' indexes and the words' offsets."""
    firsts: list[int] = []
    words: list[tuple[int, int]] = []
    for index, (start, end) in enumerate(offsets):
        joint = text[start - 1 : start + 1]
        if words and words[-1][1] == start and joint.isalnum() and _is_spaced(joint):
            words[-1] = (words[-1][0], end)
        else:
            firsts.append(index)
            words.append((start, end))
    return firsts, words


def _is_spaced(letters: str) -> bool:
    return all(c < _FIRST_UNSPACED_LETTER or "\u1e00" <= c < "\u2000" for c in letters)
