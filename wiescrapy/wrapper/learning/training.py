"""Learning transducers from placed records."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import TypeVar

from wiescrapy.page import Element
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.cutter import Cut
from wiescrapy.wrapper.learning.finder import learn_finder
from wiescrapy.wrapper.learning.header_rows import find_header_rows
from wiescrapy.wrapper.learning.layout import Fragment, RecordLayout, lay_out
from wiescrapy.wrapper.learning.lookalikes import sibling_items
from wiescrapy.wrapper.learning.occurrences import Occurrence
from wiescrapy.wrapper.learning.prefilter import learn_prefilter
from wiescrapy.wrapper.learning.priors import NEIGHBOURS, Priors, letters
from wiescrapy.wrapper.learning.transition import learn_transition
from wiescrapy.wrapper.learning.values import Sample, learn_reader
from wiescrapy.wrapper.networks import NetworkName
from wiescrapy.wrapper.reading.positions import Position, elements, plain, text_node
from wiescrapy.wrapper.reading.prefilter import Prefilter, hints
from wiescrapy.wrapper.reading.shapes import key
from wiescrapy.wrapper.reading.transducer import State, Transducer
from wiescrapy.wrapper.reading.transition import Transition, Window
from wiescrapy.wrapper.reading.windows import Windows
from wiescrapy.wrapper.schema import Column

T = TypeVar("T")

_MOST_FRAGMENTS = 60
_MOST_ITEMS = 200
_ORDINALS = frozenset({"index0", "index1", "index2", "index3", "index4"})
_ROUND_A_RECORD = frozenset({"index0", "index1", "sibling", "sibling.name", "opens1", "opens2"})
_SIGNATURE = ("path ", "slot ", "name ", "kind ", "before1:label ", "sibling <", "own.label ")


class Trainer:
    def __init__(self, network: NetworkName):
        self.network = network
        self._windows: dict[Fragment, Windows] = {}
        self._hints = cache(hints)

    def transducer(
        self, fragments: Sequence[Fragment], columns: Sequence[Column], loops: bool = False
    ) -> Transducer:
        records = [record for fragment in fragments for record in fragment.records]
        columns = _page_order(columns, records)
        states = []
        for column in columns:
            required = all(column in r.values or column in r.parts for r in records)
            if column.inner:
                scopes = [
                    replace(f, records=parts, rejected=[])
                    for f in fragments
                    if (parts := [part for r in f.records for part in r.parts.get(column, ())])
                ]
                layout = lay_out(scopes, repeats=True)
                assert layout is not None
                states.append(self.record_state(scopes, layout, column, required))
            else:
                states.append(self.value_state(fragments, column, required, loops))
        numbers = {column: number for number, column in enumerate(columns)}
        moves = {
            (numbers[one], numbers[other])
            for record in records
            for (_, one), (_, other) in pairwise(_stops(record))
        }
        return Transducer(states, sorted(map(list, moves)), loops)

    def record_state(
        self, scopes: Sequence[Fragment], layout: RecordLayout, column: Column, required: bool
    ) -> State:
        roots = {fragment.root for fragment in layout.fragments}
        tags = {root.tag for root in roots}
        banned = {fragment.root for fragment in layout.refused}
        examples, positives, negatives, refused = [], [], [], []
        for scope in scopes:
            windows = self._windows_of(scope)
            found = [element for element in elements(scope.root) if element.tag in tags]
            unknown = {windows.node(e).top for e in found if e in roots or e in layout.unknown}
            if scope.complete:
                banned |= _passed_over(found, roots)
            for element in found:
                if element in roots:
                    examples.append((scope.root, Position(element)))
                    positives.append(windows.of_record(element))
                elif element in banned:
                    refused.append(windows.of_record(element))
                elif windows.node(element).top not in unknown:
                    negatives.append(windows.of_record(element))
        priors = Priors(_ROUND_A_RECORD)
        return State(
            list(column.path),
            True,
            required,
            learn_finder(examples, many=True, spans=False),
            Prefilter({}),
            *self._transitions(_some(positives, _MOST_ITEMS), negatives, refused, priors),
            inner=self.transducer(
                _richest(layout.fragments, column.inner), column.inner, layout.loops
            ),
            smallest=0 if layout.loops else min(len(list(root.iter())) for root in roots),
            header_rows=[] if layout.loops else find_header_rows(layout),
        )

    def value_state(
        self, fragments: Sequence[Fragment], column: Column, required: bool, loops: bool
    ) -> State:
        samples = [
            (fragment, sample)
            for fragment in fragments
            for record in fragment.records
            for sample in _samples(record, column)
        ]
        kept = _some([sample for _, sample in samples], _MOST_ITEMS)
        reader, cuts = learn_reader(kept, column.many, self.network)
        labelled: dict[Fragment, list[Position]] = {fragment: [] for fragment in fragments}
        for fragment, sample in samples:
            labelled[fragment].append(sample.items[0].position)
        unknown = {f: [] if reader.separators else _unknown(f, column) for f in fragments}
        if column.many and all(
            len(r.values.get(column, ())) < 2 for f in fragments for r in f.records
        ):
            labelled = {f: list(dict.fromkeys(labelled[f] + unknown[f])) for f in fragments}
        duplicates = {fragment: _duplicates(fragment, column) for fragment in fragments}
        examples = [(f.root, position) for f in fragments for position in labelled[f]]
        finder = learn_finder(examples, column.many or loops, reader.extent.spans)

        positives = [self._windows_of(f).of_value(p) for f in fragments for p in labelled[f]]
        ignored = _ORDINALS if loops else frozenset()
        if column.many and not reader.separators:
            ignored |= NEIGHBOURS
        variety = len({sample.items[0].value for sample in kept})
        values = _value_keys(fragments)
        priors = Priors(ignored, values, _affixes(cuts), variety, column.many, loops)
        signatures = {_signature(window, priors) for window in positives}
        negatives, refused, negative_hints = [], [], []
        for fragment in fragments:
            windows = self._windows_of(fragment)
            wrong = {o.position for r in fragment.rejected for o in r.values.get(column, ())}
            refused += [windows.of_value(p) for p in wrong.difference(labelled[fragment])]
            possible = labelled[fragment] + unknown[fragment] + duplicates[fragment]
            skipped = set(map(text_node, possible))
            taken = {o.position for record in fragment.records for _, o in record.occurrences()}
            lenient = not fragment.complete and (loops or not labelled[fragment])
            for position in finder.everywhere(fragment.root):
                if position in wrong or text_node(position) in skipped:
                    continue
                window = windows.of_value(position)
                free = lenient and position not in taken
                if not (free and any(signature.issubset(window) for signature in signatures)):
                    negatives.append(window)
                    negative_hints.append(self._hints(position, fragment.root))

        shares = {
            other.name
            for fragment in fragments
            for record in fragment.records
            for other, found in record.occurrences()
            for own in record.values.get(column, ())
            if other is not column and text_node(found.position) == text_node(own.position)
        }
        transitions = self._transitions(_some(positives, _MOST_ITEMS), negatives, refused, priors)
        path = list(column.path)
        prefilter = learn_prefilter([self._hints(p, root) for root, p in examples], negative_hints)
        return State(
            path,
            column.many,
            required,
            finder,
            prefilter,
            *transitions,
            reader,
            shares=sorted(shares),
            distinct=any(duplicates.values()),
        )

    def _transitions(
        self,
        positives: Sequence[Window],
        negatives: Sequence[Window],
        refused: Sequence[Window],
        priors: Priors,
    ) -> tuple[Transition, Transition]:
        refused = sorted(refused, key=list)
        with_classes, classless = (
            learn_transition(positives, negatives, prior, self.network, refused)
            for prior in (priors, replace(priors, classless=True))
        )
        return with_classes, classless

    def _windows_of(self, fragment: Fragment) -> Windows:
        if fragment.root is fragment.index.page.root:
            return fragment.index.windows
        if fragment not in self._windows:
            self._windows[fragment] = Windows(fragment.root)
        return self._windows[fragment]


def _passed_over(found: list[Element], roots: set[Element]) -> set[Element]:
    """Return the few siblings of records that a complete example leaves out, such as adverts."""
    records = [element for element in found if element in roots]
    lists = {record.getparent() for record in records}
    others = {e for e in found if e.getparent() in lists and e not in roots and len(e)}
    return others if 2 * len(others) <= len(records) else set()


def _some(items: list[T], most: int) -> list[T]:
    """Return at most `most` items, evenly spread."""
    return items if len(items) <= most else [items[i * len(items) // most] for i in range(most)]


def _richest(fragments: list[Fragment], columns: Sequence[Column]) -> list[Fragment]:
    """Return enough fragments to learn from, with some that have and some that lack each field."""
    kept = set(_some(fragments, _MOST_FRAGMENTS))
    kept.update(fragment for fragment in fragments if fragment.rejected)
    for column in columns:
        for present in True, False:
            kept.update(
                [
                    f
                    for f in fragments
                    if any((column in r.values or column in r.parts) == present for r in f.records)
                ][:3]
            )
    return [fragment for fragment in fragments if fragment in kept]


def _stops(record: Placed) -> list[tuple[tuple[int, int], Column]]:
    stops = [((o.tick, o.start), column) for column, found in record.values.items() for o in found]
    stops += [((p.pivot.tick, 0), column) for column, parts in record.parts.items() for p in parts]
    return sorted(stops, key=lambda stop: stop[0])


def _page_order(columns: Sequence[Column], records: Sequence[Placed]) -> list[Column]:
    """Sort the columns that have examples by how many others usually stand before them."""
    before = Counter[tuple[Column, Column]]()
    present = set()
    for record in records:
        order = list(dict.fromkeys(column for _, column in _stops(record)))
        present.update(order)
        before.update((one, other) for i, one in enumerate(order) for other in order[i + 1 :])
    return sorted(
        (column for column in columns if column in present),
        key=lambda column: sum(before[o, column] > before[column, o] for o in columns),
    )


def _samples(record: Placed, column: Column) -> Iterable[Sample]:
    items: defaultdict[Position, list[Occurrence]] = defaultdict(list)
    for occurrence in record.values.get(column, ()):
        items[occurrence.position].append(occurrence)
    for position, found in items.items():
        others = [o for c, o in record.occurrences() if c is not column and o.position == position]
        yield Sample(record.index, found, others)


def _unknown(fragment: Fragment, column: Column) -> list[Position]:
    """Return the positions that may hold the field though they are not labelled so."""
    unknown = []
    for record in fragment.records:
        found = record.values.get(column)
        if found and column.many:
            others = [
                o.tick
                for r in fragment.records
                for c, o in r.occurrences()
                if c is not column or r is not record
            ]
            unknown += sibling_items(record.index, found[0], others)
        elif found and len(fragment.records) == 1:
            copies = record.index.find(found[0].value)
            unknown += [copy.position for copy in copies if copy.spare <= found[0].spare]
    inside = fragment.index.holds
    return [p for p in unknown if inside(fragment.root, fragment.index.tick(p))]


def _duplicates(fragment: Fragment, column: Column) -> list[Position]:
    """Return where a list's items stand again, in a place like their own but unlabelled."""
    if not column.many or len(fragment.records) != 1:
        return []
    index, items = fragment.index, fragment.records[0].values.get(column, [])
    if len({item.value for item in items}) < len(items):
        return []
    paths = {index.windows.node(item.position.element).path for item in items}
    return [
        copy.position
        for item in items
        for copy in index.find(item.value)
        if copy.position != item.position
        and copy.spare <= item.spare
        and index.holds(fragment.root, copy.tick)
        and index.windows.node(copy.position.element).path in paths
    ]


def _signature(window: Window, priors: Priors) -> frozenset[str]:
    """Return what an unlabelled position must share with a labelled one to be its like."""
    return frozenset(f for f in window if f.startswith(_SIGNATURE) and priors(f).weight)


def _value_keys(fragments: Sequence[Fragment]) -> frozenset[str]:
    return frozenset(
        letters(key(occurrence.value)).rstrip("s")
        for fragment in fragments
        for record in fragment.records
        for _, occurrence in record.occurrences()
        if not occurrence.spare
    ) - {""}


def _affixes(cuts: Sequence[Cut]) -> frozenset[str]:
    """Return the words and the label that stand beside the value in every example."""
    each = []
    for text, start, end in cuts:
        prefix = key(plain(text[:start])).replace("：", ":")
        words = re.findall(r"[^\W\d_]+|[^\w\s]", prefix)[:3]
        words += re.findall(r"[^\W\d_]+|[^\w\s]", key(plain(text[end:])))[:1]
        each.append({*words, prefix.partition(":")[0]} - {""})
    return frozenset(set.intersection(*each))
