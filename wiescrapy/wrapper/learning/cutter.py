"""Learning where a value begins and ends inside a longer text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from wiescrapy.page import collapse
from wiescrapy.page.tokens import WORD
from wiescrapy.wrapper.learning.transition import Prior, learn_transition
from wiescrapy.wrapper.networks import NetworkName
from wiescrapy.wrapper.reading.cutter import Cutter, gap_windows, gaps_and_tokens

_OUTSIDE = {"1": Prior(2.0, 0.85), "2": Prior(1.0, 0.6), "shape": Prior(0.7, 0.85)}
_INSIDE = {"1": Prior(0.7, 0.4), "2": Prior(0.3, 0.2), "shape": Prior(0.9, 0.8)}
_EITHER = {
    "gap": Prior(0.8, 0.9),
    "shapes": Prior(0.7, 0.7),
    "nth": Prior(1.0, 0.7),
    "nth.last": Prior(0.8, 0.6),
    "token": Prior(0.5, 0.5),
    "token.last": Prior(0.4, 0.5),
}


class Cut(NamedTuple):
    """An example: a text, and where the value lies in it."""

    text: str
    start: int
    end: int


def learn_cutter(cuts: Sequence[Cut], network: NetworkName) -> Cutter:
    by_character = any(
        match.start() < edge < match.end()
        for cut in cuts
        for match in WORD.finditer(cut.text)
        for edge in (cut.start, cut.end)
    )
    openings, closings, unopened, unclosed = [], [], [], []
    for cut in cuts:
        gaps, tokens = gaps_and_tokens(cut.text, by_character)
        windows = gap_windows(tokens)
        first, last = (
            min(range(len(gaps)), key=lambda i: (gaps[i] < edge, abs(gaps[i] - edge)))
            for edge in (cut.start, cut.end)
        )
        openings.append(windows[first])
        closings.append(windows[last])
        unopened += windows[:first] + windows[first + 1 : -1]
        # A later gap like the closing one is no mistake: the slot has closed by then.
        later = [window for window in windows[last + 1 :] if window[0] != windows[last][0]]
        unclosed += windows[first + 1 : last] + later
    affixes = {(collapse(c.text[: c.start]), collapse(c.text[c.end :])) for c in cuts}
    return Cutter(
        learn_transition(openings, unopened, lambda f: _prior(f, outside="<"), network),
        learn_transition(closings, unclosed, lambda f: _prior(f, outside=">"), network),
        by_character,
        list(affixes.pop()) if len(affixes) == 1 else [],
    )


def _prior(feature: str, outside: str) -> Prior:
    group, _, value = feature.partition(" ")
    side, name = group[0], group[1:]
    if name in _EITHER:
        return _EITHER[name] if side in {outside, "="} else Prior(0.0, 0.0)
    if side == outside and name == "1" and value.isalnum():
        return Prior(1.5, 0.6)
    return (_OUTSIDE if side == outside else _INSIDE)[name]
