"""The transitions that open and close a slot inside a text, between two of its tokens."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from wiescrapy.page import collapse
from wiescrapy.page.tokens import WORD
from wiescrapy.values.shapes import shape
from wiescrapy.wrapper.reading.transition import Transition

_CHARACTER = re.compile(r"\S")
_EDGE_TOKENS = 150
_TEXT_EDGE_LOGIT = -1.0


_UNKNOWN = "\0"

_Token = tuple[str, str, str]
"""Its text, its shape and the space before it."""


@dataclass
class Cutter:
    opens: Transition
    closes: Transition
    by_character: bool
    affixes: list[str]
    """The text before and after the value, if every example had the same."""

    def cut(self, text: str) -> str:
        """Return the part of `text` on the best path through the two transitions."""
        if self.affixes:
            prefix, suffix = self.affixes
            bare = collapse(text)
            if prefix and suffix and bare.startswith(prefix) and bare.endswith(suffix):
                return bare[len(prefix) : len(bare) - len(suffix)]
        gaps, tokens = gaps_and_tokens(text, self.by_character)
        if not tokens:
            return ""
        known = self._known
        blurred = tuple(
            [token if token[0] in known else (_UNKNOWN, *token[1:]) for token in tokens]
        )
        first, last = self._best_span(blurred)
        return text[gaps[first] : gaps[last]]

    @cached_property
    def _known(self) -> set[str]:
        features = self.opens.features + self.closes.features
        return {word for feature in features for word in feature.split(" ")[1:]}

    @cached_property
    def _best_span(self) -> Callable[[Sequence[_Token]], tuple[int, int]]:
        # Texts that differ only in words unknown to the networks are cut alike.
        return lru_cache(maxsize=512)(self._search)

    def _search(self, tokens: Sequence[_Token]) -> tuple[int, int]:
        windows = gap_windows(tokens)
        opens, closes = self.opens.logits(windows), self.closes.logits(windows)
        opens[0] = max(opens[0], _TEXT_EDGE_LOGIT)
        closes[-1] = max(closes[-1], _TEXT_EDGE_LOGIT)
        best, span = -math.inf, (0, 0)
        inside, start = -math.inf, 0
        for gap, (opening, closing) in enumerate(zip(opens, closes, strict=True)):
            if inside + min(closing, 2.0) > best:
                best, span = inside + min(closing, 2.0), (start, gap)
            inside -= max(closing, 0.0)
            if opening > inside:
                inside, start = opening, gap
        return span


@lru_cache(maxsize=8)  # fields often share a text
def gaps_and_tokens(text: str, by_character: bool) -> tuple[list[int], list[_Token]]:
    """Return the offset of each gap between tokens, both ends included, and the tokens."""
    matches = list((_CHARACTER if by_character else WORD).finditer(text))
    if len(matches) > 2 * _EDGE_TOKENS:
        matches = matches[:_EDGE_TOKENS] + matches[-_EDGE_TOKENS:]
    gaps, tokens, end = [], [], 0
    for match in matches:
        word, start = match[0], match.start()
        space = "" if start == end else "line" if "\n" in text[end:start] else text[end]
        tokens.append(("0" if word[0].isdigit() else word.lower(), _shape(word), space))
        gaps.append(start)
        end = match.end()
    return [*gaps, len(text)], tokens


def gap_windows(tokens: Sequence[_Token]) -> list[list[str]]:
    """Return the window of each gap."""
    words = [word for word, _, _ in tokens]
    shapes = ["", *(shaped for _, shaped, _ in tokens), ""]
    padded = ["", "", *words, "", ""]
    totals, seen = Counter(words), Counter[str]()
    windows = []
    for place in range(len(tokens) + 1):
        second, before, behind, third = padded[place : place + 4]
        seen[before] += 1
        space = tokens[place][2] if 0 < place < len(tokens) else "edge"
        windows.append(
            [
                f">1 {behind}",
                f">2 {behind} {third}",
                f">shape {shapes[place + 1]}",
                f">nth {behind} {seen[behind]}",
                f">nth.last {behind} {totals[behind] - seen[behind]}",
                f"<1 {before}",
                f"<2 {second} {before}",
                f"<shape {shapes[place]}",
                f"<nth {before} {seen[before]}",
                f"<nth.last {before} {totals[before] - seen[before]}",
                f"=gap {space}",
                f"=shapes {shapes[place][:1]} {shapes[place + 1][:1]}",
                f"=token {place}",
                f"=token.last {len(tokens) - place}",
            ]
        )
    return windows


@lru_cache(maxsize=4096)
def _shape(token: str) -> str:
    return f"0{min(len(token), 5)}" if token.isdigit() else shape(token)[:3]
