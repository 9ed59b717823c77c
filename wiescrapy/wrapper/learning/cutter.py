"""Learning where a value begins and ends inside a longer text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from wiescrapy.page import collapse
from wiescrapy.page.tokens import WORD
from wiescrapy.records.networks import NetworkName
from wiescrapy.wrapper.folding import fold, unfold, unfolded_span
from wiescrapy.wrapper.learning.transition import Prior, learn_transition
from wiescrapy.wrapper.reading.cutter import Cutter, gap_windows, gaps_and_tokens
from wiescrapy.wrapper.weights import Weights


class Cut(NamedTuple):
    """An example: a text, and where the value lies in it."""

    text: str
    start: int
    end: int


class CutWindows(NamedTuple):
    """The windows at which values open and close, and those at which they do not."""

    openings: list[list[str]]
    unopened: list[list[str]]
    closings: list[list[str]]
    unclosed: list[list[str]]


def learn_cutter(cuts: Sequence[Cut], network: NetworkName, weights: Weights) -> Cutter:
    by_character = any(
        match.start() < edge < match.end()
        for cut in cuts
        for match in WORD.finditer(cut.text)
        for edge in (cut.start, cut.end)
    )
    openings, unopened, closings, unclosed = cut_windows(cuts, by_character)
    affixes = {(collapse(c.text[: c.start]), collapse(c.text[c.end :])) for c in cuts}
    return Cutter(
        learn_transition(openings, unopened, partial(_prior, weights, "<"), network),
        learn_transition(closings, unclosed, partial(_prior, weights, ">"), network),
        by_character,
        list(affixes.pop()) if len(affixes) == 1 else [],
    )


def cut_windows(cuts: Sequence[Cut], by_character: bool) -> CutWindows:
    found = CutWindows([], [], [], [])
    for cut in cuts:
        gaps, tokens = gaps_and_tokens(cut.text, by_character)
        windows = gap_windows(tokens)
        first, last = (
            min(range(len(gaps)), key=lambda i: (gaps[i] < edge, abs(gaps[i] - edge)))
            for edge in (cut.start, cut.end)
        )
        found.openings.append(windows[first])
        found.closings.append(windows[last])
        found.unopened.extend(windows[:first] + windows[first + 1 : -1])
        # A later gap like the closing one is no mistake: the slot has closed by then.
        later = [window for window in windows[last + 1 :] if window[0] != windows[last][0]]
        found.unclosed.extend(windows[first + 1 : last] + later)
    return found


def cut_group(feature: str, outside: str) -> str | None:
    """Return the name of a feature's fitted prior. The side `outside` the value is < or >."""
    group, _, value = feature.partition(" ")
    side, name = group[0], group[1:]
    if name not in {"1", "2", "shape"}:
        return name if side in {outside, "="} else None
    if side == outside and name == "1" and value.isalnum():
        return "outside.word"
    return f"{'outside' if side == outside else 'inside'}.{name}"


def _prior(weights: Weights, outside: str, feature: str) -> Prior:
    group = cut_group(feature, outside)
    return Prior(*weights.cutting[group]) if group else Prior(0.0, 0.0)


def find_cut(text: str, value: str) -> Cut | None:
    """Return where a value first lies in a text, if it does."""
    start = fold(text).find(fold(value))
    return (
        None
        if start < 0
        else Cut(text, *unfolded_span(unfold(text), start, start + len(fold(value))))
    )
