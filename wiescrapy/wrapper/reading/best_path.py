"""The best run of a transducer over the positions at which its networks fire."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.reading.positions import text_node
from wiescrapy.wrapper.reading.transducer import State, Transducer

LOWEST_GAINFUL = -1.0
"""A match with a lower logit than this adds nothing to a path."""

_BEAM = 12
_SURE_ITEM = 1.0
_UNSEEN_MOVE = 0.2
_BACKWARD_MOVE = 0.6
_MISSING_FIELD = 1.0


@dataclass(eq=False, slots=True)
class Match:
    """A position at which a state opens, and what is read there."""

    state: State
    position: Position
    logit: float
    gain: float
    """What taking the match adds to a path's score."""
    routed: bool = False
    """Whether it stands at a path where an example stood."""
    rivals: int = 0
    """How many other texts scored about as well."""
    text: Hashable = None
    """Equal for matches that would read the same text node."""
    values: list[str] = field(default_factory=list)
    records: list[list[Match]] = field(default_factory=list)
    strengths: list[float] = field(default_factory=list)
    """The evidence for each of `records`."""
    runner_up: float = -math.inf
    """For an item of a list, the best logit among the blocks that were left out."""

    @property
    def is_sure(self) -> bool:
        if self.state.items:
            return self.logit > _SURE_ITEM
        return self.logit >= min(self.state.opens.sure, self.state.opens_classless.sure)


def routed_match(state: State, position: Position, logit: float) -> Match:
    """Return the match at a position that stands where an example stood, and has no rival."""
    return Match(state, position, logit, logit - LOWEST_GAINFUL, True, 0, text_node(position))


class _Step(NamedTuple):
    score: float
    number: int
    used: int
    match: Match | None
    before: _Step | None
    opens_record: bool = False


def best_path(transducer: Transducer, matches: Sequence[tuple[int, Match]]) -> list[list[Match]]:
    """Choose among matches in page order, each with its state's number. Return them by record."""
    beam = [_Step(0.0, -1, 0, None, None)]
    for number, match in matches:
        steps = list(beam)
        for step in beam:
            if not _collides(step, match):
                steps += _moves(transducer, step, number, match)
        best: dict[Hashable, _Step] = {}
        for step in sorted(steps, key=lambda step: -step.score):
            here = step.match is not None and step.match.text == match.text
            best.setdefault((step.number, step.used, here), step)
        beam = list(best.values())[:_BEAM]
    last: _Step | None = max(beam, key=lambda step: step.score - _lack(transducer, step))
    records: list[list[Match]] = [[]]
    while last is not None and last.match is not None:
        records[-1].append(last.match)
        if last.opens_record:
            records.append([])
        last = last.before
    return [record[::-1] for record in reversed(records) if record]


def _moves(transducer: Transducer, step: _Step, number: int, match: Match) -> list[_Step]:
    bit = 1 << number
    moves = []
    seen = step.number < 0 or (step.number, number) in transducer.seen
    backward = number < step.number and not seen
    if not step.used & bit or match.state.many or match.state.recurs:
        cost = 0.0 if seen or number == step.number else _UNSEEN_MOVE
        if backward:
            cost = _BACKWARD_MOVE + 4 * _MISSING_FIELD * transducer.loops
        moves.append(_Step(step.score + match.gain - cost, number, step.used | bit, match, step))
    if transducer.loops and step.used:
        score = step.score + match.gain - _UNSEEN_MOVE - _lack(transducer, step)
        moves.append(_Step(score, number, bit, match, step, opens_record=True))
    return moves


def _lack(transducer: Transducer, step: _Step) -> float:
    return _MISSING_FIELD * (transducer.required & ~step.used).bit_count() * transducer.loops


def _collides(step: _Step | None, match: Match) -> bool:
    """Whether the path has already given this text to a field that never shares it."""
    for _ in range(4):
        if step is None or step.match is None:
            break
        if step.match.text == match.text:
            if step.match.state is match.state:
                return step.match.position.element is not match.position.element
            if step.match.state.name not in (match.state.shares or ()):
                return True
        step = step.before
    return False
