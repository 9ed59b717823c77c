"""Sleiman and Corchuelo's method as published.

A window is the hashes of the next ten tokens. Each kind of slot has a positive and a negative
state, each pair of states that follow each other in the examples has a network, and a run takes
the first transition that fires.
"""

from __future__ import annotations

import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.page.tokens import Token, text_of
from wiescrapy.records import Record
from wiescrapy.records.models import sigmoid
from wiescrapy.records.networks import Array, Network, NetworkName
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.layout import Fragment, lowest_common
from wiescrapy.wrapper.learning.networks import train
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.schema import Column, put

WINDOW = 10

# The positive state of the n-th kind of slot is 2n, and its negative state 2n + 1.
_INITIAL, _FINAL = -1, -3
_CLASS_WEIGHT = 1000.0


@dataclass
class Move:
    source: int
    target: int
    network: Network


@dataclass
class SlotKind:
    path: list[str]
    many: bool
    inner: TokenTransducer | None


@dataclass
class TokenTransducer:
    kinds: list[SlotKind]
    moves: list[Move]

    def __post_init__(self) -> None:
        for move in self.moves:
            if move.network.inputs != WINDOW or move.target >= 2 * len(self.kinds):
                raise ValueError("a transition is malformed")

    def run(self, tokens: list[Token]) -> Iterator[tuple[SlotKind, list[Token], float]]:
        """Yield the slots of a fragment, each with the chance that its networks gave it."""
        windows = _windows(tokens)
        logits = [move.network.logits(windows) for move in self.moves]
        firing = [np.flatnonzero(row > 0).tolist() for row in logits]
        state, place, opening = _INITIAL, 0, 0.0
        while state != _FINAL:
            positive = state % 2 == 0
            ahead = [
                (places[next_], -logits[number][places[next_]], move.target)
                for number, (move, places) in enumerate(zip(self.moves, firing, strict=True))
                if move.source == state
                and (next_ := bisect_left(places, place + positive)) < len(places)
            ]
            if not ahead:
                return
            fired, doubt, target = min(ahead)
            if positive:
                yield self.kinds[state // 2], tokens[place:fired], sigmoid(min(opening, -doubt))
            state, place, opening = target, fired, -doubt


@dataclass
class PublishedMethod:
    transducer: TokenTransducer

    @property
    def reads_lists(self) -> bool:
        return any((move.source, move.target) == (1, 0) for move in self.transducer.moves)

    def read(self, page: Page) -> Extraction:
        records, confidences, locations = [], [], []
        for kind, tokens, confidence in self.transducer.run(page.tokens):
            found: list[Location] = []
            if kind.inner and (record := _record(kind.inner, tokens, "", found)):
                records.append(record)
                confidences.append(round(confidence, 3))
                locations.append(found)
        fit = max(confidences, default=0.0)
        reason = f"its transitions {'fire' if records else 'do not fire'}"
        found_any = bool(records)
        return Extraction(
            found_any, fit, records, confidences, locate=lambda: locations, reason=reason
        )


def _record(
    transducer: TokenTransducer, fragment: list[Token], prefix: str, locations: list[Location]
) -> Record:
    record: Record = {}
    for kind, tokens, _ in transducer.run(fragment):
        name = prefix + ".".join(kind.path)
        if kind.inner:
            if part := _record(kind.inner, tokens, f"{name}.", locations):
                put(record, kind.path, [part], kind.many)
        elif text := text_of(tokens):
            first = next(token for token in tokens if not token.is_tag)
            locations.append(Location(name, text, first.element, None))
            put(record, kind.path, [text], kind.many)
    return record


def _windows(tokens: list[Token]) -> Array:
    """Return the window at each token, and one for the end of the fragment."""
    hashes = [zlib.crc32(token.text.encode()) / 2**31 - 1 for token in tokens]
    return sliding_window_view(np.array(hashes + [0.0] * WINDOW), WINDOW)


class _Annotation(NamedTuple):
    start: int
    end: int
    column: Column
    inner: Sequence[_Annotation] = ()


class _Document(NamedTuple):
    """A fragment, from token `start` up to `end`, and the slots in it."""

    tokens: list[Token]
    start: int
    end: int
    annotations: Sequence[_Annotation]


def learn_published(
    scopes: Sequence[Fragment], columns: Sequence[Column], network: NetworkName
) -> PublishedMethod:
    whole = Column((), True, list(columns))
    documents = []
    for scope in scopes:
        tokens = scope.index.page.tokens
        annotations = _Annotator(scope.index).records(whole, scope.records)
        documents.append(_Document(tokens, 0, len(tokens), annotations))
    return PublishedMethod(_learn_transducer(documents, [whole], network))


def _learn_transducer(
    documents: Sequence[_Document], columns: Sequence[Column], network: NetworkName
) -> TokenTransducer:
    seen: defaultdict[int, list[Array]] = defaultdict(list)
    fired: defaultdict[tuple[int, int], list[Array]] = defaultdict(list)
    inner: defaultdict[Column, list[_Document]] = defaultdict(list)
    for tokens, start, end, slots in documents:
        steps = [(start, _INITIAL)]
        for slot in sorted(slots, key=lambda slot: slot[:2]):
            if slot.start >= steps[-1][0]:
                positive = 2 * columns.index(slot.column)
                steps += [(slot.start, positive), (slot.end, positive + 1)]
                inner[slot.column].append(_Document(tokens, slot.start, slot.end, slot.inner))
        windows = _windows(tokens[start:end])
        for (entered, source), (left, target) in zip(
            steps, [*steps[1:], (end, _FINAL)], strict=True
        ):
            seen[source].append(windows[entered - start : left - start + 1])
            fired[source, target].append(windows[left - start])
    moves = [
        Move(source, target, _learn_network(yes, seen[source], network))
        for (source, target), yes in sorted(fired.items())
    ]
    kinds = [
        SlotKind(
            list(column.path),
            column.many,
            _learn_transducer(inner[column], column.inner, network) if column.inner else None,
        )
        for column in columns
    ]
    return TokenTransducer(kinds, moves)


def _learn_network(yes: list[Array], seen: list[Array], network: NetworkName) -> Network:
    """Every other window that was seen in the state is a no, those of its other moves too."""
    wanted = {window.tobytes() for window in yes}
    no = [row for row in np.unique(np.vstack(seen), axis=0) if row.tobytes() not in wanted]
    no = no or [np.full(WINDOW, 2.0)]  # outside the hashes' range, for a move that always fires
    sizes = [len(yes), len(no)]
    weights = np.repeat([_CLASS_WEIGHT / size for size in sizes], sizes)
    return train(network, np.vstack([*yes, *no]), np.repeat([1.0, 0.0], sizes), weights)


class _Annotator:
    """Turns placed records into ranges of a page's tokens."""

    def __init__(self, index: PageIndex):
        self._index = index
        tokens = index.page.tokens
        self._lengths = list(accumulate(0 if t.is_tag else len(fold(t.text)) for t in tokens))
        self._tags = defaultdict(list)
        for place, token in enumerate(tokens):
            if token.is_tag:
                self._tags[token.element].append(place)

    def records(self, column: Column, records: Sequence[Placed]) -> list[_Annotation]:
        annotations = []
        for record in records:
            inner = [self._value(c, o) for c, found in record.values.items() for o in found]
            inner += [a for c, parts in record.parts.items() for a in self.records(c, parts)]
            element = lowest_common(record)
            others = (other for other in records if other is not record)
            if any(self._index.holds(element, other.pivot.tick) for other in others):
                start, end = min(a.start for a in inner), max(a.end for a in inner)
            else:
                start, end = self._tags[element][0], self._tags[element][1] + 1
            annotations.append(_Annotation(start, end, column, inner))
        return annotations

    def _value(self, column: Column, found: Occurrence) -> _Annotation:
        if found.position.attribute:
            raise InputError(
                f"the field {column.name!r} is in an attribute, and the published method reads "
                "only text. Use the default method."
            )
        offset = self._index.offset(found.position)
        start = bisect_right(self._lengths, offset + found.start)
        return _Annotation(start, bisect_left(self._lengths, offset + found.end) + 1, column)
