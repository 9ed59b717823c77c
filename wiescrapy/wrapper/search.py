"""The search for the positions at which a state opens, from the likeliest outwards."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple, cast

from lxml import etree

from wiescrapy.page import Element, Page
from wiescrapy.page.tokens import UNSEEN
from wiescrapy.wrapper.best_path import Slot
from wiescrapy.wrapper.positions import Position, elements, text_node
from wiescrapy.wrapper.transducer import State
from wiescrapy.wrapper.transition import Transition
from wiescrapy.wrapper.windows import Windows, names_of

_NAMED = etree.XPath("//@class", smart_strings=False)
_IDENTIFIED = etree.XPath("//@id", smart_strings=False)
_RENAMED_BELOW = 0.5
_LOWEST_FLOOR = -2.0
_HIGHEST_FLOOR = -0.5
_RIVAL_ROOM = 2.0
_ITEM_MARGIN = 3.0
_RIVAL_MARGIN = 1.0
_MOST_RIVALS = 5
_GLANCE_MARGINS = (0.7, 2.0)
_FAINTEST_GLANCE = 0.2
_MOST_SCORED = 40
_HOPELESS = -4.0

Logits = dict[Position, float]


class _Verdict(NamedTuple):
    """What the network made of one of a route's positions."""

    place: int
    logit: float
    gain: float
    rivals: int


class Search:
    """One page's search. `names` are the class names and ids that stood by the example values."""

    def __init__(self, page: Page, names: Collection[str]):
        self.page = page
        self.blind = False
        self._known = [name for name in names if name[0] == "."] or list(names)
        self._met: set[str] = set()
        self._verdicts: dict[Hashable, list[_Verdict] | None] = {}
        self._absences: set[Hashable] = set()

    @cached_property
    def names(self) -> set[str]:
        classes = set(cast("list[str]", _NAMED(self.page.root)))
        names = {name for value in classes for name in names_of(value, None)}
        identifiers = cast("list[str]", _IDENTIFIED(self.page.root))
        return names | {name for value in identifiers for name in names_of(None, value)}

    @cached_property
    def _renamed(self) -> bool:
        enough = _RENAMED_BELOW * len(self._known)
        if len(self._met.intersection(self._known)) >= enough:
            return False
        return len(self.names.intersection(self._known)) < enough

    def values(self, state: State, windows: Windows, repeats: bool) -> list[Slot]:
        """Return a field's slots: in page order if it `repeats`, else its best few, best first."""
        finder, root, glance = state.finder, windows.root, state.glance.score
        routed: Logits = {}
        look: Hashable = None
        for found in finder.routed(root):
            positions = finder.at(found)
            glances = [glance(position, root) for position in positions]
            look = id(state), _look(positions, glances, repeats)
            if look in self._verdicts:
                if verdicts := self._verdicts[look]:
                    return _recalled(state, positions, verdicts, repeats)
                continue
            routed, sure = self._scored_near(state, windows, positions, glances, repeats)
            if sure:
                others = self._between(state, windows, routed) if repeats else {}
                slots = self._slots(state, windows, routed | others, routed, repeats)
                self._remember(look, positions, slots, repeats)
                return slots
            if not repeats and max(routed.values(), default=_LOWEST_FLOOR) <= _LOWEST_FLOOR:
                self._verdicts[look] = None
        absence = None
        if root is not self.page.root:
            absence = look, *(element.get("class") for element in root.iter(*finder.tags))
            if absence in self._absences:
                return []
        slots = self._slots(
            state, windows, routed | self._elsewhere(state, windows, repeats), routed, repeats
        )
        if state.required and self._has_lost_its_name(state, slots):
            slots = self._nameless(state, windows, repeats) or slots
        if not slots and absence and not state.required:
            self._absences.add(absence)
        return slots

    def records(self, state: State, windows: Windows) -> dict[Element, float]:
        """Return the logit of each element that may hold a record."""
        root, tags = windows.root, state.finder.tags
        logits, sure = self._scored_records(state, windows, next(state.finder.routed(root)))
        if sure:
            # The same records may also stand deeper, or in another branch.
            styles = {element.get("class") for element, logit in logits.items() if logit > 0}
            styles -= {None, ""}
            others = [e for e in root.iter(*tags) if e.get("class") in styles] if styles else []
            others = [e for e in others if e not in logits and not _is_unseen(e)]
        else:
            others = [e for e in elements(root, tags) if e not in logits]
        return logits | self._scored_records(state, windows, others)[0] if others else logits

    def _transition(self, state: State) -> Transition:
        return state.opens_blind if self.blind else state.opens

    def _has_lost_its_name(self, state: State, slots: list[Slot]) -> bool:
        doubtful = not self.blind and all(slot.logit < state.opens.sure for slot in slots)
        return doubtful and bool(state.glance.names) and not state.glance.names <= self.names

    def _nameless(self, state: State, windows: Windows, repeats: bool) -> list[Slot]:
        """Look for one field without class names, and take only what leaves no doubt."""
        positions = state.finder.at(list(state.finder.routed(windows.root))[-1])
        positions = positions if repeats else positions[:_MOST_SCORED]
        found = state.opens_blind.logits([windows.of_value(p) for p in positions])
        if max(found, default=-math.inf) < state.opens_blind.sure:
            return []
        logits = dict(zip(positions, found, strict=True))
        return self._slots(state, windows, logits, logits, repeats)

    def _goes_blind(self) -> bool:
        """Stop reading class names, if the page has renamed them."""
        switches = not self.blind and self._renamed
        if switches:
            self.blind = True
            self._verdicts.clear()
            self._absences.clear()
        return switches

    def _scored(
        self, state: State, windows: Windows, positions: Sequence[Position]
    ) -> tuple[Logits, bool]:
        """Return each position's logit, and whether the best leaves no doubt."""
        if not positions:
            return {}, False
        transition = self._transition(state)
        logits = transition.logits([windows.of_value(position) for position in positions])
        self._met.update(windows.node(positions[0].element).far)
        sure = max(logits) >= transition.sure
        if not sure and self._goes_blind():
            return self._scored(state, windows, positions)
        return dict(zip(positions, logits, strict=True)), sure

    def _scored_near(
        self,
        state: State,
        windows: Windows,
        positions: list[Position],
        glances: list[float],
        repeats: bool,
    ) -> tuple[Logits, bool]:
        """Score the positions that look best at a glance, and the next best if doubt remains."""
        if len(positions) < 2:
            return self._scored(state, windows, positions)
        # Only the first item of a list follows its label.
        best = max(glances) - state.glance.textual * repeats
        ranked = sorted(range(len(positions)), key=lambda place: -glances[place])
        ranked = ranked if repeats else ranked[:_MOST_SCORED]
        for margin in _GLANCE_MARGINS:
            near = sorted(place for place in ranked if glances[place] >= best - margin)
            logits, sure = self._scored(state, windows, [positions[place] for place in near])
            if sure:
                break
        return logits, sure

    def _scored_records(
        self, state: State, windows: Windows, found: Sequence[Element]
    ) -> tuple[dict[Element, float], bool]:
        """An element in the dress of one that left no doubt, either way, shares its logit."""
        transition = self._transition(state)
        plain: dict[Hashable, float] = {}
        logits = {}
        for element in found:
            node = windows.node(element)
            dress = node.path, node.far, *(child.tag for child in element[:4])
            if (logit := plain.get(dress)) is None:
                [logit] = transition.logits([windows.of_record(element)])
                if (logit >= transition.sure and not state.strict) or logit < _HOPELESS:
                    plain[dress] = logit
            logits[element] = logit
        sure = max(logits.values(), default=-math.inf) >= transition.sure
        if not sure and self._goes_blind():
            return self._scored_records(state, windows, found)
        return logits, sure

    def _elsewhere(self, state: State, windows: Windows, repeats: bool) -> Logits:
        """Score what is most like the examples: under their tags, and then under any."""
        finder, root = state.finder, windows.root
        logits: Logits = {}
        for wide in (False, True) if state.required else (False,):
            positions = finder.everywhere(root) if wide else finder.at(elements(root, finder.tags))
            glances = [state.glance.score(position, root) for position in positions]
            if max(glances, default=0.0) >= _FAINTEST_GLANCE * state.glance.unnamed:
                found, sure = self._scored_near(state, windows, positions, glances, repeats)
                logits |= found
                if sure:
                    break
        return logits

    def _between(self, state: State, windows: Windows, logits: Logits) -> Logits:
        """Score the siblings of a list's items that were passed over."""
        nodes = [windows.node(p.element) for p, logit in logits.items() if logit > 0]
        seen = {windows.node(p.element).top.element for p in logits}
        parents = {node.above.element: None for node in nodes if node.above is not None}
        missed = [child for parent in parents for child in parent if child not in seen]
        if len(missed) > 2 * len(nodes) + 4:
            return {}
        positions = [p for child in missed for p in state.finder.everywhere(child)]
        return self._scored(state, windows, positions)[0]

    def _slots(
        self, state: State, windows: Windows, logits: Logits, routed: Logits, repeats: bool
    ) -> list[Slot]:
        best = max(logits.values(), default=0.0)
        floor = self._floor(state)
        if state.many and logits and best > floor:
            logits = self._items(state, windows, logits)
            floor = min(logits.values()) - 0.1
        elif repeats:
            floor = max(floor, best - _ITEM_MARGIN)
        slots = [
            Slot(state, p, logit, logit - min(floor, -1.0), p in routed, text=text_node(p))
            for p, logit in logits.items()
            if logit > floor
        ]
        if repeats:
            slots = _outermost(slots) if state.finder.spans else slots
            return sorted(slots, key=lambda slot: windows.order(slot.position))
        rivals = len({slot.text for slot in slots if slot.logit > best - _RIVAL_MARGIN}) - 1
        for slot in slots:
            slot.rivals = rivals
        return sorted(slots, key=lambda slot: -slot.logit)[:_MOST_RIVALS]

    def _items(self, state: State, windows: Windows, logits: Logits) -> Logits:
        """Keep what scores near the best item. A weak one needs a better one beside it."""
        best = max(logits.values())
        least = max(best - _ITEM_MARGIN, min(self._transition(state).rival + 0.5, best - 0.7))
        logits = {p: logit for p, logit in logits.items() if logit > max(least, _LOWEST_FLOOR)}
        nodes = {position: windows.node(position.element) for position in logits}
        lists = {(n.above, n.path) for p, n in nodes.items() if logits[p] >= min(best, 0.0)}
        return {p: logits[p] for p, node in nodes.items() if (node.above, node.path) in lists}

    def _floor(self, state: State) -> float:
        """A field that every example had is taken on less, if nothing else ever came near it."""
        if not state.required:
            return 0.0
        return min(max(self._transition(state).rival + _RIVAL_ROOM, _LOWEST_FLOOR), _HIGHEST_FLOOR)

    def _remember(
        self, look: Hashable, positions: list[Position], slots: list[Slot], repeats: bool
    ) -> None:
        chosen = [slot.position for slot in slots]
        if chosen == positions if repeats else not slots[0].rivals:
            self._verdicts[look] = [
                _Verdict(positions.index(s.position), s.logit, s.gain, s.rivals)
                for s in (slots[:1] if repeats else slots)
            ]


def _look(positions: list[Position], glances: list[float], repeats: bool) -> Hashable:
    """Return what is equal for two records in which a route leads to the same sort of thing."""
    if not positions:
        return None
    element = positions[0].element
    parent = element.getparent()
    siblings = 0 if parent is None else len(parent)
    if not repeats:
        return siblings, element.get("class"), *glances
    holders = len({position.element.getparent() for position in positions})
    return max(siblings - len(positions), 0), min(holders, 2), frozenset(glances)


def _recalled(
    state: State, positions: list[Position], verdicts: list[_Verdict], repeats: bool
) -> list[Slot]:
    if repeats:
        _, logit, gain, _ = verdicts[0]
        return [Slot(state, p, logit, gain, True, 0, text_node(p)) for p in positions]
    return [
        Slot(state, positions[place], logit, gain, True, rivals, text_node(positions[place]))
        for place, logit, gain, rivals in verdicts
    ]


def _outermost(slots: list[Slot]) -> list[Slot]:
    """Of items that lie one inside another, keep the better."""
    kept: dict[Position, Slot] = {}
    covered: set[Element] = set()
    for slot in sorted(slots, key=lambda slot: -slot.logit):
        element, after, _ = slot.position
        above = list(element.iterancestors())
        if after is None and element in covered:
            continue
        if not any(Position(ancestor) in kept for ancestor in above):
            kept[slot.position] = slot
            covered.update(above)
    return list(kept.values())


def _is_unseen(element: Element) -> bool:
    return next(element.iterancestors(*UNSEEN), None) is not None
