"""What the search found in a page's first records, for those after them that look the same."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from wiescrapy.page import Element
from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.reading.best_path import Match, routed_match
from wiescrapy.wrapper.reading.neighbours import text_feature
from wiescrapy.wrapper.reading.transducer import State


class Look(NamedTuple):
    """How the positions on a field's route look, without their windows."""

    coarse: Hashable
    """Equal for two records in which the route leads to the same sort of thing."""
    exact: Hashable


def look_of(
    state: State, positions: list[Position], rough: list[float], root: Element, repeats: bool
) -> Look:
    """`rough` has the pre-filter's score of each position."""
    coarse = id(state), _arrangement(positions, rough, root, repeats)
    return Look(
        coarse, (coarse, *rough, *(_unscored(state, p) for p in positions if state.neighbours))
    )


class Memo:
    def __init__(self) -> None:
        self._whole_lists: dict[Hashable, float] = {}
        self._chosen: dict[Hashable, list[tuple[int, float]]] = {}
        self.absences: set[Hashable] = set()
        """The records in which a field was nowhere, by their looks and classes."""

    def recall(self, look: Look, state: State, positions: list[Position]) -> list[Match] | None:
        """Return the matches among some positions, or None if none like them were scored."""
        if logit := self._whole_lists.get(look.coarse):
            return [routed_match(state, position, logit) for position in positions]
        if (chosen := self._chosen.get(look.exact)) is None:
            return None
        return [routed_match(state, positions[place], logit) for place, logit in chosen]

    def remember(
        self, look: Look, positions: list[Position], matches: list[Match], repeats: bool
    ) -> None:
        places = {position: place for place, position in enumerate(positions)}
        if repeats and matches and [match.position for match in matches] == positions:
            self._whole_lists[look.coarse] = max(match.logit for match in matches)
        elif all(match.position in places and not match.rivals for match in matches):
            self._chosen[look.exact] = [(places[m.position], m.logit) for m in matches]


def _arrangement(
    positions: list[Position], rough: list[float], root: Element, repeats: bool
) -> Hashable:
    if not positions:
        return None
    element = positions[0].element
    parent = element.getparent()
    siblings = 0 if parent is None or element is root else len(parent)
    if not repeats:
        return siblings, element.get("class")
    holders = len({position.element.getparent() for position in positions})
    return max(siblings - len(positions), 0), min(holders, 2), frozenset(rough)


def _unscored(state: State, position: Position) -> Hashable:
    """Return what tells a neighbour from the field, though the pre-filter does not see it."""
    icon = next(iter(position.element), None)
    is_fixed = bool(state.fixed_neighbours) and text_feature(position) in state.fixed_neighbours
    return is_fixed, None if icon is None else (
        icon.get("class"),
        icon.tag == "img" and icon.get("src"),
    )
