"""Running transducers on a page."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable
from itertools import islice

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.attributes import LAZY_ATTRIBUTES
from wiescrapy.page.nodes import Position
from wiescrapy.page.visibility import CODE, HEADINGS
from wiescrapy.records.models import sigmoid
from wiescrapy.values.numbers import NUMBER
from wiescrapy.values.shapes import key, outline, shape
from wiescrapy.wrapper.reading.best_path import Match, best_path
from wiescrapy.wrapper.reading.former_prices import LONGEST_PRICE, FormerPrices
from wiescrapy.wrapper.reading.items import ItemFinder
from wiescrapy.wrapper.reading.positions import text_node, texts_from
from wiescrapy.wrapper.reading.search import Search, SiteTemplate
from wiescrapy.wrapper.reading.transducer import State, Transducer
from wiescrapy.wrapper.reading.values import ELLIPSES, ValueReader, in_full
from wiescrapy.wrapper.reading.windows import Windows

_CLEAR_LEAD = 1.2
_RECORD_SLACK = 1.0
_LEAST_EVIDENCE = 0.3
_SIBLING_EVIDENCE = 0.5


def evidence(transducer: Transducer, matches: Iterable[Match]) -> float:
    """Return the mean chance of a record's required fields, a missing one counting as none."""
    logits: dict[str, float] = {}
    for match in matches:
        if match.logit > logits.get(match.state.name, -99.0):
            logits[match.state.name] = match.logit
    fields = len(transducer.required_names.union(logits))
    return sum(map(sigmoid, logits.values())) / (fields or 1)


class PageRun:
    """One page's run. `prices` has the last names of the fields that are typed as prices."""

    def __init__(self, page: Page, site: SiteTemplate, prices: Container[str] = ()):
        self.page = page
        self._prices = prices
        self.windows = Windows(page, page.root)
        self.search = Search(page, site)
        self._former = FormerPrices(page)

    def records(self, transducer: Transducer, root: Element) -> list[list[Match]]:
        """Return the matches of each record that `transducer` finds under `root`."""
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
            numbered = [
                (number, match) for number, matches in enumerate(found) for match in matches
            ]
            numbered.sort(key=lambda pair: windows.order(pair[1].position))
            records = best_path(transducer, numbered)
        kept = []
        for record in records:
            for match in record:
                if match.state.reader and not match.values:
                    self._read(match, match.state.reader)
            if transducer.shares_texts:
                _drop_uncut(record)
            if transducer.has_lists:
                _drop_duplicates(record, windows)
            if filled := [match for match in record if match.values or match.records]:
                kept.append(filled)
        return kept

    def _read(self, match: Match, reader: ValueReader) -> None:
        state, page, former = match.state, self.page, self._former
        element, after, attribute = match.position
        if attribute == "src" and state.markup.isdisjoint(LAZY_ATTRIBUTES):
            # Beside one of these, `src` is only a preview.
            attribute = next((name for name in LAZY_ATTRIBUTES if element.get(name)), attribute)
            match.position = Position(element, after, attribute)
        is_price = state.path[-1] in self._prices
        match.values = values = reader.read(match.position, page, is_price)
        if reader.completes and values and values[0].endswith(ELLIPSES):
            match.values = [in_full(values[0], page)]
        if not (state.is_numeric and values) or len(values[0]) > LONGEST_PRICE:
            return
        holder = former.holder(element, state.markup)
        if holder is None and len(element) and not reader.keeps_struck:
            struck = former.inside(element, state.markup)
            if struck and (rest := reader.read(match.position, page, is_price, struck)) != values:
                match.values, holder = rest, struck[0]
                if len(rest) == 1 and outline(shape(rest[0])) in state.outlines:
                    return
                values = [text_in(holder)] if rest and NUMBER.search(text_in(holder)) else values
        if holder is not None:
            current = None if state.many else former.successor(holder, values[0])
            match.values = [current[0]] if current else []
            match.position = Position(current[1]) if current else match.position

    def _items(self, state: State, finder: ItemFinder) -> list[Match]:
        items, runner_up = finder.find(self.page, state.required)
        matches: dict[Element, Match] = {}
        for (element, text, _), logit in items:
            if element not in matches:
                position, gain = Position(element), max(logit, 0.0) + 1
                matches[element] = Match(state, position, logit, gain, True, 0, text_node(position))
                matches[element].runner_up = runner_up
            matches[element].values.append(text)
        # The groups of a list may have headings like its own, but not labels.
        if state.label and state.label.markup.partition(".")[0] not in HEADINGS:
            return [match for match in matches.values() if state.verdict(match.position) != "other"]
        return list(matches.values())

    def _inner_records(self, state: State, inner: Transducer, windows: Windows) -> list[Match]:
        matches: dict[Element, Match] = {}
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
                if above in matches:
                    return
                if above in covered:
                    break
                lineage.append(above)
            match = Match(state, Position(element), logit, 2.0, element in routed, text=element)
            for record in self.records(inner, element):
                if (strength := evidence(inner, record)) >= least:
                    match.records.append(record)
                    match.strengths.append(strength)
            if match.records and not (_is_crowded(match.records[0]) and may_be_list(element)):
                matches[element] = match
                covered.update(lineage)

        for element, logit in sorted(logits.items(), key=lambda pair: -pair[1]):
            if logit > (0.0 if state.strict else -_RECORD_SLACK):
                admit(element, logit, _LEAST_EVIDENCE if logit > 0 else _SIBLING_EVIDENCE)
        if not state.strict and not inner.loops:
            for above in {windows.node(element).above: None for element in matches}:
                for sibling in () if above is None else above.element:
                    if sibling.tag not in CODE:
                        admit(sibling, 0.0, _SIBLING_EVIDENCE)
        return sorted(matches.values(), key=lambda match: windows.order(match.position))


def _is_crowded(record: list[Match]) -> bool:
    """Whether each field could as well be read in another place, as in a whole list."""
    return all(match.rivals for match in record if not match.state.many)


def _uncontested(found: list[list[Match]]) -> list[Match] | None:
    """Return each state's best matches, if no search for a path could choose others."""
    record: list[Match] = []
    holders: dict[Hashable, State] = {}
    for matches in found:
        if len(matches) > 1 and not (matches[0].state.many or matches[0].state.recurs):
            best = matches[0]
            if any(s.text != best.text and s.logit > best.logit - _CLEAR_LEAD for s in matches):
                return None
            matches = [best]
        for match in matches:
            holder = holders.get(match.text)
            if holder is not None and holder.name not in (match.state.shares or ()):
                return None
            holders[match.text] = match.state
        record += matches
    return record


def _drop_uncut(record: list[Match]) -> None:
    """Fields that share a text cannot be the same part of it. All of it is none of theirs."""
    sharing: defaultdict[Hashable, list[Match]] = defaultdict(list)
    for match in record:
        if match.values and match.state.shares:
            sharing[match.text, *match.values].append(match)
    filled = sum(bool(match.values or match.records) for match in record)
    for matches in sharing.values():
        if len(matches) > 1 and all(s.state.reader and s.state.reader.cutter for s in matches):
            for match in matches[len(matches) < filled :]:
                match.values = []


def _drop_duplicates(record: list[Match], windows: Windows) -> None:
    """Empty each block of a list's items that only repeats earlier ones."""
    items = [match for match in record if match.state.many and match.values]
    values = [value for match in items for value in match.values]
    if len(set(values)) == len(values):
        return
    blocks: dict[tuple[str, object], list[Match]] = {}
    for match in items:
        element, after, _ = match.position
        node = windows.node(element)
        lines = after is not None or match.state.finder.tails or len(match.values) > 1
        holder = match if match.state.distinct else node if lines else node.above
        blocks.setdefault((match.state.name, holder), []).append(match)
    read: set[tuple[str, str]] = set()
    for (name, _), block in blocks.items():
        held = {(name, value) for match in block for value in match.values}
        if held <= read:
            for match in block:
                match.values = []
        read |= held


def opening(element: Element) -> str:
    """Return what a header or footer row is known by."""
    return " | ".join(key(text) for text, _ in islice(texts_from(element, None, element), 3))
