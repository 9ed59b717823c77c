"""Learning transducers from placed records."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import TypeVar

from wiescrapy.page import Element
from wiescrapy.page.nodes import Position
from wiescrapy.page.paths import class_step
from wiescrapy.page.tree import around
from wiescrapy.records.networks import NetworkName
from wiescrapy.values.shapes import key
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.cutter import Cut
from wiescrapy.wrapper.learning.finder import learn_finder
from wiescrapy.wrapper.learning.fragments import FragmentIndex, duplicate_items, unknown_positions
from wiescrapy.wrapper.learning.header_rows import find_header_rows
from wiescrapy.wrapper.learning.labels import learn_label
from wiescrapy.wrapper.learning.layout import Fragment, RecordLayout, lay_out
from wiescrapy.wrapper.learning.neighbours import is_alone, learn_neighbours, stand_ins
from wiescrapy.wrapper.learning.occurrences import Occurrence
from wiescrapy.wrapper.learning.prefilter import learn_prefilter
from wiescrapy.wrapper.learning.priors import NEIGHBOURS, Priors, letters
from wiescrapy.wrapper.learning.transition import learn_transition
from wiescrapy.wrapper.learning.values import Sample, learn_reader
from wiescrapy.wrapper.reading.positions import elements, plain, text_node
from wiescrapy.wrapper.reading.prefilter import Prefilter, prefilter_features
from wiescrapy.wrapper.reading.transducer import State, Transducer
from wiescrapy.wrapper.reading.transition import Transition, Window
from wiescrapy.wrapper.reading.values import ValueReader
from wiescrapy.wrapper.schema import Column, merged_order
from wiescrapy.wrapper.weights import Weights

T = TypeVar("T")

_MOST_FRAGMENTS = 60
_MOST_ITEMS = 200
_ORDINALS = frozenset({"index0", "index1", "index2", "index3", "index4"})
_ROUND_A_RECORD = frozenset({"index0", "index1", "sibling", "sibling.name", "opens1", "opens2"})
_SIGNATURE = ("path ", "slot ", "name ", "kind ", "before1:label ", "sibling <", "own.label ")


class Trainer:
    def __init__(self, network: NetworkName, weights: Weights):
        self.weights = weights
        self.network = network
        self._indexed = cache(FragmentIndex)
        self._value_keys = cache(_value_keys)
        self._prefilter_features = cache(prefilter_features)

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
            windows = self._indexed(scope).windows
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
        priors = Priors(self.weights.windows, _ROUND_A_RECORD)
        return State(
            list(column.path),
            True,
            required,
            learn_finder(examples, many=True, spans=False),
            Prefilter({}),
            *self.transitions(column, _some(positives, _MOST_ITEMS), negatives, refused, priors),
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
            for sample in self._samples(fragment, record, column)
        ]
        kept = _some([sample for _, sample in samples], _MOST_ITEMS)
        reader, cuts = self.reader(kept, column)
        labelled: dict[Fragment, list[Position]] = {fragment: [] for fragment in fragments}
        for fragment, sample in samples:
            labelled[fragment].append(sample.items[0].position)
        unknown = {f: [] if reader.separators else unknown_positions(f, column) for f in fragments}
        if column.many and all(
            len(r.values.get(column, ())) < 2 for f in fragments for r in f.records
        ):
            labelled = {f: list(dict.fromkeys(labelled[f] + unknown[f])) for f in fragments}
        duplicates = {fragment: duplicate_items(fragment, column) for fragment in fragments}
        examples = [(f.root, position) for f in fragments for position in labelled[f]]
        finder = learn_finder(examples, column.many or loops, reader.extent.spans)

        positives = [self._indexed(f).windows.of_value(p) for f in fragments for p in labelled[f]]
        ignored = _ORDINALS if loops else frozenset()
        if column.many and not reader.separators:
            ignored |= NEIGHBOURS
        variety = len({sample.items[0].value for sample in kept})
        values = self._value_keys(tuple(fragments))
        priors = Priors(
            self.weights.windows, ignored, values, _affixes(cuts), variety, column.many, loops
        )
        signatures = {_signature(window, priors) for window in positives}
        negatives, refused, rough_negatives, near, alike = [], [], [], [], []
        steps = {_last_steps(position) for _, position in examples}
        for fragment in fragments:
            indexed = self._indexed(fragment)
            windows = indexed.windows
            wrong = {o.position for r in fragment.rejected for o in r.values.get(column, ())}
            refused += [windows.of_value(p) for p in wrong.difference(labelled[fragment])]
            skipped = set(
                map(text_node, labelled[fragment] + unknown[fragment] + duplicates[fragment])
            )
            lenient = not fragment.complete and (loops or not labelled[fragment])
            beside = {e for p in labelled[fragment][:_MOST_FRAGMENTS] for e in stand_ins(p)}
            for position in indexed.positions(finder, labelled[fragment]):
                if position in wrong or text_node(position) in skipped:
                    continue
                window = windows.of_value(position)
                free = lenient and position not in indexed.taken
                if not (free and any(signature.issubset(window) for signature in signatures)):
                    negatives.append(window)
                    rough_negatives.append(self._prefilter_features(position, fragment.root))
                    near += [(position, window)] * (position.element in beside)
                    alike += [position] * (_last_steps(position) in steps)

        shares = {
            other.name
            for fragment, sample in samples
            for other, _ in self._indexed(fragment).by_text[text_node(sample.items[0].position)]
            if other is not column
        }
        positives = _some(positives, _MOST_ITEMS)
        places = [position for _, position in examples]
        label = None
        if is_single := not loops and all(map(_is_detail_page, fragments)):
            records = (r for f in fragments for r in f.records if column in r.values)
            firsts = [(record.index, record.values[column][0]) for record in records]
            label = learn_label(firsts, places, alike, column.many)
        else:
            # A list's cells are given as they are written, with their dashes and ellipses.
            reader = replace(reader, numbers=False, completes=False)
        return State(
            list(column.path),
            column.many,
            required,
            finder,
            learn_prefilter(
                [self._prefilter_features(p, root) for root, p in examples], rough_negatives
            ),
            *self.transitions(column, positives, negatives, refused, priors),
            reader,
            shares=sorted(shares),
            distinct=any(duplicates.values()),
            copied=not column.many
            and any(len(set(map(text_node, u))) > 1 for u in unknown.values()),
            neighbours=[] if column.many else learn_neighbours(positives, places, near),
            label=label,
            is_alone=is_single and is_alone([position for position, _ in near]),
        )

    def reader(self, samples: Sequence[Sample], column: Column) -> tuple[ValueReader, list[Cut]]:
        return learn_reader(samples, column.many, self.network, self.weights)

    def _samples(self, fragment: Fragment, record: Placed, column: Column) -> Iterator[Sample]:
        items: defaultdict[Position, list[Occurrence]] = defaultdict(list)
        for occurrence in record.values.get(column, ()):
            items[occurrence.position].append(occurrence)
        for position, found in items.items():
            there = self._indexed(fragment).by_text[text_node(position)]
            others = [o for c, o in there if c is not column and o.position == position]
            yield Sample(record.index, found, others)

    def transitions(
        self,
        column: Column,
        positives: Sequence[Window],
        negatives: Sequence[Window],
        refused: Sequence[Window],
        priors: Priors,
    ) -> tuple[Transition, Transition]:
        """Learn a column's transition, with and without class names."""
        refused = sorted(refused, key=list)
        with_classes, classless = (
            learn_transition(positives, negatives, prior, self.network, refused)
            for prior in (priors, replace(priors, classless=True))
        )
        return with_classes, classless


def _is_detail_page(fragment: Fragment) -> bool:
    return fragment.root is fragment.index.page.root and len(fragment.records) < 2


def _last_steps(position: Position) -> tuple[str, ...]:
    step = class_step(position.element)
    return (step,) if "." in step else tuple(each.tag for each in around(position.element, 2))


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
    """Sort the columns that have examples as the fullest records have them."""
    orders = [dict.fromkeys(column.name for _, column in _stops(record)) for record in records]
    usual = Counter(map(tuple, orders))
    named = {column.name: column for column in columns}
    merged = merged_order([dict.fromkeys(order) for order, _ in usual.most_common()])
    return [named[name] for name in merged if name in named]


def _signature(window: Window, priors: Priors) -> frozenset[str]:
    """Return what an unlabelled position must share with a labelled one to be its like."""
    found = {f for f in window if f.startswith(_SIGNATURE) and priors(f).weight}
    # A value with a class of its own is the same field when the one before it is missing.
    is_named = any(feature.startswith("name ") for feature in found)
    return frozenset(f for f in found if not (is_named and f.startswith("sibling <")))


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
