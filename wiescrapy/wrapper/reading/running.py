"""Running transducers on a page."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import islice

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.visibility import CODE
from wiescrapy.records.models import sigmoid
from wiescrapy.values.numbers import NUMBER
from wiescrapy.wrapper.reading.attributes import LAZY_ATTRIBUTES
from wiescrapy.wrapper.reading.best_path import Slot, best_path
from wiescrapy.wrapper.reading.former_prices import LONGEST_PRICE, FormerPrices
from wiescrapy.wrapper.reading.items import ItemFinder
from wiescrapy.wrapper.reading.positions import Position, text_node, texts_from
from wiescrapy.wrapper.reading.search import Search, SiteTemplate
from wiescrapy.wrapper.reading.shapes import key, outline, shape
from wiescrapy.wrapper.reading.transducer import State, Transducer
from wiescrapy.wrapper.reading.values import ValueReader
from wiescrapy.wrapper.reading.windows import Windows

_CLEAR_LEAD = 1.2
_RECORD_SLACK = 1.0
_LEAST_EVIDENCE = 0.3
_SIBLING_EVIDENCE = 0.5


def evidence(transducer: Transducer, slots: Iterable[Slot]) -> float:
    """Return the mean chance of a record's required fields, a missing one counting as none."""
    logits: dict[str, float] = {}
    for slot in slots:
        if slot.logit > logits.get(slot.state.name, -99.0):
            logits[slot.state.name] = slot.logit
    fields = len(transducer.required_names.union(logits))
    return sum(map(sigmoid, logits.values())) / (fields or 1)


class PageRun:
    """One page's run."""

    def __init__(self, page: Page, site: SiteTemplate):
        self.page = page
        self.windows = Windows(page, page.root)
        self.search = Search(page, site)
        self._former = FormerPrices(page)

    def records(self, transducer: Transducer, root: Element) -> list[list[Slot]]:
        """Return the slots of each record that `transducer` finds under `root`."""
        windows = self.windows if root is self.page.root else Windows(self.page, root)
        loops = transducer.loops
        found = [
            self._inner_records(state, state.inner, windows)
            if state.inner
            else self._items(state, state.items)
            if state.items
            else self.search.values(state, windows, state.many or state.recurs or loops)
            for state in transducer.states
        ]
        if not loops and (settled := _uncontested(found)) is not None:
            records = [settled]
        else:
            numbered = [(number, slot) for number, slots in enumerate(found) for slot in slots]
            numbered.sort(key=lambda pair: windows.order(pair[1].position))
            records = best_path(transducer, numbered)
        kept = []
        for record in records:
            for slot in record:
                if slot.state.reader and not slot.values:
                    self._read(slot, slot.state.reader)
            if transducer.shares_texts:
                _drop_uncut(record)
            if transducer.has_lists:
                _drop_duplicates(record, windows)
            if filled := [slot for slot in record if slot.values or slot.records]:
                kept.append(filled)
        return kept

    def _read(self, slot: Slot, reader: ValueReader) -> None:
        state, page, former = slot.state, self.page, self._former
        element, after, attribute = slot.position
        if attribute == "src" and state.markup.isdisjoint(LAZY_ATTRIBUTES):
            # Beside one of these, `src` is only a preview.
            attribute = next((name for name in LAZY_ATTRIBUTES if element.get(name)), attribute)
            slot.position = Position(element, after, attribute)
        slot.values = values = reader.read(slot.position, page)
        if not (state.is_numeric and values) or len(values[0]) > LONGEST_PRICE:
            return
        holder = former.holder(element, state.markup)
        if holder is None and len(element) and not reader.keeps_struck:
            struck = former.inside(element, state.markup)
            if struck and (rest := reader.read(slot.position, page, struck)) != values:
                slot.values, holder = rest, struck[0]
                if len(rest) == 1 and outline(shape(rest[0])) in state.outlines:
                    return
                values = [text_in(holder)] if rest and NUMBER.search(text_in(holder)) else values
        if holder is not None:
            current = None if state.many else former.successor(holder, values[0])
            slot.values = [current[0]] if current else []
            slot.position = Position(current[1]) if current else slot.position

    def _items(self, state: State, finder: ItemFinder) -> list[Slot]:
        items, runner_up = finder.find(self.page, state.required)
        slots: dict[Element, Slot] = {}
        for (element, text, _), logit in items:
            if element not in slots:
                position, gain = Position(element), max(logit, 0.0) + 1
                slots[element] = Slot(state, position, logit, gain, True, 0, text_node(position))
                slots[element].runner_up = runner_up
            slots[element].values.append(text)
        return list(slots.values())

    def _inner_records(self, state: State, inner: Transducer, windows: Windows) -> list[Slot]:
        slots: dict[Element, Slot] = {}
        covered: set[Element] = set()
        logits, routed = self.search.records(state, windows)

        def may_be_list(element: Element) -> bool:
            inside = (logits.get(each, -math.inf) for each in element.iterdescendants())
            return not inner.loops and sum(logit > -_RECORD_SLACK for logit in inside) > 1

        def admit(element: Element, logit: float, least: float) -> None:
            if element in covered or not (len(element) or element.text or logit > 0):
                return
            if state.header_rows and opening(element) in state.header_rows:
                return
            lineage = [element]
            for above in element.iterancestors():
                if above in slots:
                    return
                if above in covered:
                    break
                lineage.append(above)
            slot = Slot(state, Position(element), logit, 2.0, element in routed, text=element)
            for record in self.records(inner, element):
                if (strength := evidence(inner, record)) >= least:
                    slot.records.append(record)
                    slot.strengths.append(strength)
            if slot.records and not (_is_crowded(slot.records[0]) and may_be_list(element)):
                slots[element] = slot
                covered.update(lineage)

        for element, logit in sorted(logits.items(), key=lambda pair: -pair[1]):
            if logit > (0.0 if state.strict else -_RECORD_SLACK):
                admit(element, logit, _LEAST_EVIDENCE if logit > 0 else _SIBLING_EVIDENCE)
        if not state.strict and not inner.loops:
            for above in {windows.node(element).above: None for element in slots}:
                for sibling in () if above is None else above.element:
                    if sibling.tag not in CODE:
                        admit(sibling, 0.0, _SIBLING_EVIDENCE)
        return sorted(slots.values(), key=lambda slot: windows.order(slot.position))


def _is_crowded(record: list[Slot]) -> bool:
    """Whether each field could as well be read in another place, as in a whole list."""
    return all(slot.rivals for slot in record if not slot.state.many)


def _uncontested(found: list[list[Slot]]) -> list[Slot] | None:
    """Return each state's best slots, if no search for a path could choose others."""
    record: list[Slot] = []
    holders: dict[Hashable, State] = {}
    for slots in found:
        if len(slots) > 1 and not (slots[0].state.many or slots[0].state.recurs):
            best = slots[0]
            if any(s.text != best.text and s.logit > best.logit - _CLEAR_LEAD for s in slots):
                return None
            slots = [best]
        for slot in slots:
            holder = holders.get(slot.text)
            if holder is not None and holder.name not in (slot.state.shares or ()):
                return None
            holders[slot.text] = slot.state
        record += slots
    return record


def _drop_uncut(record: list[Slot]) -> None:
    """Fields that share a text cannot be the same part of it. All of it is none of theirs."""
    sharing: defaultdict[Hashable, list[Slot]] = defaultdict(list)
    for slot in record:
        if slot.values and slot.state.shares:
            sharing[slot.text, *slot.values].append(slot)
    for slots in sharing.values():
        if len(slots) > 1 and all(s.state.reader and s.state.reader.cutter for s in slots):
            for slot in slots[len(slots) < len(record) :]:
                slot.values = []


def _drop_duplicates(record: list[Slot], windows: Windows) -> None:
    """Empty each block of a list's items that only repeats earlier ones."""
    items = [slot for slot in record if slot.state.many and slot.values]
    values = [value for slot in items for value in slot.values]
    if len(set(values)) == len(values):
        return
    blocks: dict[tuple[str, object], list[Slot]] = {}
    for slot in items:
        element, after, _ = slot.position
        node = windows.node(element)
        lines = after is not None or slot.state.finder.tails or len(slot.values) > 1
        holder = slot if slot.state.distinct else node if lines else node.above
        blocks.setdefault((slot.state.name, holder), []).append(slot)
    read: set[tuple[str, str]] = set()
    for (name, _), block in blocks.items():
        held = {(name, value) for slot in block for value in slot.values}
        if held <= read:
            for slot in block:
                slot.values = []
        read |= held


def opening(element: Element) -> str:
    """Return what a header or footer row is known by."""
    return " | ".join(key(text) for text, _ in islice(texts_from(element, None, element), 3))
