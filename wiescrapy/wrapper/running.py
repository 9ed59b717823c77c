"""Running transducers on a page."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import cast

from lxml import etree

from wiescrapy.page import Element, Page
from wiescrapy.page.tokens import UNSEEN
from wiescrapy.wrapper.best_path import Slot, best_path
from wiescrapy.wrapper.networks import chance
from wiescrapy.wrapper.positions import Position, elements, text_node
from wiescrapy.wrapper.transducer import State, Transducer
from wiescrapy.wrapper.windows import Windows, names_of

_NAMED = etree.XPath("//@class", smart_strings=False)
_IDENTIFIED = etree.XPath("//@id", smart_strings=False)
_RENAMED_BELOW = 0.5
_OPTIONAL_FLOOR = 0.0
_REQUIRED_FLOOR = 0.0
_LOWEST_FLOOR = -2.0
_RIVAL_ROOM = 2.0
_ITEM_FLOOR = 0.0
_ITEM_MARGIN = 3.0
_RIVAL_MARGIN = 1.0
_MOST_RIVALS = 5
_RECORD_SLACK = 1.0
_LEAST_EVIDENCE = 0.3
_SIBLING_EVIDENCE = 0.5


def evidence(transducer: Transducer, slots: Iterable[Slot]) -> float:
    """Return the mean chance of a record's required fields, a missing one counting as none."""
    chances = {state.name: 0.0 for state in transducer.states if state.required}
    for slot in slots:
        name = slot.state.name
        chances[name] = max(chances.get(name, 0.0), chance(slot.logit))
    return sum(chances.values()) / max(len(chances), 1)


def page_names(root: Element) -> set[str]:
    classes = set(cast("list[str]", _NAMED(root)))
    names = {name for value in classes for name in names_of(value, None)}
    identifiers = cast("list[str]", _IDENTIFIED(root))
    return names | {name for value in identifiers for name in names_of(None, value)}


class Run:
    """One page's run. `names` are the class names and ids that stood by the example values."""

    def __init__(self, page: Page, names: Collection[str]):
        self.page = page
        self.windows = Windows(page.root)
        self.blind = False
        self._known = names

    @cached_property
    def names(self) -> set[str]:
        return page_names(self.page.root)

    @cached_property
    def _renamed(self) -> bool:
        for sign in ".#":
            names = [name for name in self._known if name[0] == sign]
            if names:
                return len(self.names.intersection(names)) < _RENAMED_BELOW * len(names)
        return False

    def records(self, transducer: Transducer, root: Element) -> list[list[Slot]]:
        """Return the slots of each record that `transducer` finds under `root`."""
        windows = self.windows if root is self.page.root else Windows(root)
        found = [
            (number, slot)
            for number, state in enumerate(transducer.states)
            for slot in (
                self._inner_records(state, state.inner, windows)
                if state.inner
                else self._values(state, windows, state.many or state.recurs or transducer.loops)
            )
        ]
        singles = [number for number, slot in found if not slot.state.many]
        settled = len(set(singles)) == len(singles) and not transducer.loops
        if settled and len({slot.text for _, slot in found}) == len(found):
            records = [[slot for _, slot in found]]
        else:
            found.sort(key=lambda pair: windows.order(pair[1].position))
            records = best_path(transducer, found)
        for slot in (slot for record in records for slot in record):
            if slot.state.reader:
                slot.values = slot.state.reader.read(slot.position, self.page)
        records = [_without_echoes(record, windows) for record in records]
        return [record for record in records if record]

    def _scored(
        self, state: State, windows: Windows, positions: Sequence[Position]
    ) -> tuple[dict[Position, float], bool]:
        """Return each position's logit, and whether the best leaves no doubt."""
        if state.inner:
            batch = [windows.of_record(position.element) for position in positions]
        else:
            batch = [windows.of_value(position) for position in positions]
        transition = state.opens_blind if self.blind else state.opens
        logits = transition.logits(batch)
        sure = max(logits, default=-math.inf) >= transition.sure
        if not sure and not self.blind and self._renamed:
            self.blind = True
            return self._scored(state, windows, positions)
        return dict(zip(positions, logits, strict=True)), sure

    def _values(self, state: State, windows: Windows, repeats: bool) -> list[Slot]:
        finder, root = state.finder, windows.root
        routed: dict[Position, float] = {}
        for found in finder.routed(root):
            routed, sure = self._scored(state, windows, finder.at(found))
            if sure:
                logits = routed | self._between(state, windows, routed) if repeats else routed
                break
        else:
            logits, _ = self._scored(state, windows, finder.everywhere(root))
        best = max(logits.values(), default=0.0)
        floor = self._floor(state)
        if repeats:
            floor = max(floor, min(_ITEM_FLOOR, best - 1.0), best - _ITEM_MARGIN)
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

    def _floor(self, state: State) -> float:
        """A field that every example had is taken on less, if nothing else ever came near it."""
        if not state.required:
            return _OPTIONAL_FLOOR
        rival = (state.opens_blind if self.blind else state.opens).rival
        return min(max(rival + _RIVAL_ROOM, _LOWEST_FLOOR), _REQUIRED_FLOOR)

    def _between(
        self, state: State, windows: Windows, logits: dict[Position, float]
    ) -> dict[Position, float]:
        """Score the siblings of a list's items that the routes missed."""
        nodes = [windows.node(p.element) for p, logit in logits.items() if logit > 0]
        seen = {windows.node(p.element).top.element for p in logits}
        parents = {node.above.element: None for node in nodes if node.above is not None}
        missed = [child for parent in parents for child in parent if child not in seen]
        if len(missed) > 2 * len(nodes) + 4:
            return {}
        positions = [p for child in missed for p in state.finder.everywhere(child)]
        return self._scored(state, windows, positions)[0] if positions else {}

    def _inner_records(self, state: State, inner: Transducer, windows: Windows) -> list[Slot]:
        root = windows.root
        routed = [Position(element) for element in next(state.finder.routed(root))]
        logits, sure = self._scored(state, windows, routed)
        if sure:
            # The same records may also stand deeper, or in another branch.
            styles = {p.element.get("class") for p, logit in logits.items() if logit > 0}
            others = [e for e in root.iter(*state.finder.tags) if e.get("class") in styles]
            others = [e for e in others if e.get("class") and not _is_unseen(e)]
        else:
            others = [element for element in elements(root) if element.tag in state.finder.tags]
        unscored = [Position(e) for e in others if Position(e) not in logits]
        logits |= self._scored(state, windows, unscored)[0] if unscored else {}

        slots: dict[Element, Slot] = {}
        covered: set[Element] = set()

        def admit(element: Element, logit: float, least: float) -> None:
            lineage = [element, *element.iterancestors()]
            if element in covered or any(above in slots for above in lineage):
                return
            records = [r for r in self.records(inner, element) if evidence(inner, r) >= least]
            if records:
                slot = Slot(state, Position(element), logit, 2.0, text=element, records=records)
                slots[element] = slot
                covered.update(lineage)

        for position, logit in sorted(logits.items(), key=lambda pair: -pair[1]):
            if logit > (0.0 if state.strict else -_RECORD_SLACK):
                admit(position.element, logit, _LEAST_EVIDENCE if logit > 0 else _SIBLING_EVIDENCE)
        if not state.strict and not inner.loops:
            for above in {windows.node(element).above: None for element in slots}:
                for sibling in () if above is None else above.element:
                    if sibling.tag not in UNSEEN:
                        admit(sibling, 0.0, _SIBLING_EVIDENCE)
        return sorted(slots.values(), key=lambda slot: windows.order(slot.position))


def _without_echoes(record: list[Slot], windows: Windows) -> list[Slot]:
    """Drop empty slots, and each block of a list's items that only repeats earlier ones."""
    blocks: dict[tuple[str, object], list[Slot]] = {}
    for slot in record:
        if slot.state.many and slot.values:
            element, after, _ = slot.position
            node = windows.node(element)
            lines = after is not None or slot.state.finder.tails or len(slot.values) > 1
            blocks.setdefault((slot.state.name, node if lines else node.above), []).append(slot)
    read: set[tuple[str, str]] = set()
    for (name, _), block in blocks.items():
        values = {(name, value) for slot in block for value in slot.values}
        if values <= read:
            for slot in block:
                slot.values = []
        read |= values
    return [slot for slot in record if slot.values or slot.records]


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
