"""Sleiman and Corchuelo's method as published.

Each kind of slot has a positive and a negative state, each pair of states that follow each other
in the examples has a network over a window of ten tokens, and a run takes the first transition
that fires. The tokens are one-hot, since no small network can fit the paper's hashes.
"""

from __future__ import annotations

import zlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.page.tokens import Token, text_of
from wiescrapy.records import Record
from wiescrapy.records.models import sigmoid
from wiescrapy.records.networks import Array, Network, NetworkName
from wiescrapy.values.shapes import shape
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.layout import Fragment, lowest_common
from wiescrapy.wrapper.learning.networks import train
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.reading.nodes import names_of
from wiescrapy.wrapper.schema import Column, put

WINDOW = range(-5, 5)
"""The offsets of a window's tokens from the next one."""

# The positive state of the n-th kind of slot is 2n, and its negative state 2n + 1.
_INITIAL, _FINAL = -1, -3
_YES_WEIGHT = 1000.0
_LEAST_SHARE = 0.1
"""A token is an input if this share of the windows at which a move fires have it, and two do."""
_ROUNDS, _NEGATIVES_A_ROUND = 4, 150
_SILENT = -2.0
"""A window with a lower logit is in no danger of firing."""

Input = tuple[int, str]
"""An offset in the window, and a name of the token there."""


class _Windows:
    """The window at each token of a fragment, and one for its end."""

    def __init__(self, tokens: list[Token]):
        self._tokens = tokens
        edge: list[tuple[str, ...]] = [("",)]
        self._names = [*edge * -WINDOW.start, *map(_names, tokens), *edge * WINDOW.stop]
        self._places = defaultdict(list)
        for place, names in enumerate(self._names):
            for name in names:
                self._places[name].append(place)

    def inputs_at(self, place: int) -> list[Input]:
        return [(o, name) for o in WINDOW for name in self._names[place + o - WINDOW.start]]

    def one_hot(self, inputs: Sequence[Input], start: int, end: int) -> NDArray[np.bool_]:
        """Return a row for each window from `start` to `end`, both included."""
        rows = np.zeros((end - start + 1, len(inputs)), bool)
        for column, (offset, name) in enumerate(inputs):
            places, first = self._places.get(name, []), start + offset - WINDOW.start
            inside = places[bisect_left(places, first) : bisect_left(places, first + len(rows))]
            rows[np.array(inside, int) - first, column] = True
        return rows

    def hashed(self) -> Array:
        """Return the hashes of the next ten tokens."""
        hashes = [zlib.crc32(token.text.encode()) / 2**31 - 1 for token in self._tokens]
        return sliding_window_view(np.array(hashes + [0.0] * len(WINDOW)), len(WINDOW))


def _names(token: Token) -> tuple[str, ...]:
    """A tag is also known by its classes, and a word by its shape."""
    if not token.is_tag:
        return token.text, f"like {shape(token.text)}", "any word"
    names = names_of(token.element.get("class"), token.element.get("id"))
    return token.text, *(token.text + name for name in dict.fromkeys(names))


@dataclass
class Move:
    source: int
    target: int
    network: Network
    inputs: list[Input] = field(default_factory=list)
    """None in the files of release 0.1.0, whose networks read hashes."""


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
            if move.network.inputs != len(move.inputs or WINDOW) or move.target >= 2 * len(
                self.kinds
            ):
                raise ValueError("a transition is malformed")

    def run(self, tokens: list[Token]) -> Iterator[tuple[SlotKind, list[Token], float]]:
        """Yield the slots of a fragment, each with the chance that its networks gave it."""
        windows = _Windows(tokens)
        logits = [
            move.network.logits(
                windows.one_hot(move.inputs, 0, len(tokens)).astype(float)
                if move.inputs
                else windows.hashed()
            )
            for move in self.moves
        ]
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


class _Stay(NamedTuple):
    """The tokens that an example spends in one state, and the state that it then enters."""

    windows: _Windows
    first: int
    left: int
    target: int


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
    stays: defaultdict[int, list[_Stay]] = defaultdict(list)
    inner: defaultdict[Column, list[_Document]] = defaultdict(list)
    for tokens, start, end, slots in documents:
        steps = [(start, _INITIAL)]
        for slot in sorted(slots, key=lambda slot: slot[:2]):
            if slot.start >= steps[-1][0]:
                positive = 2 * columns.index(slot.column)
                steps += [(slot.start, positive), (slot.end, positive + 1)]
                inner[slot.column].append(_Document(tokens, slot.start, slot.end, slot.inner))
        windows = _Windows(tokens[start:end])
        for (entered, source), (left, target) in zip(
            steps, [*steps[1:], (end, _FINAL)], strict=True
        ):
            first = min(entered + (source % 2 == 0), left)  # a slot has a token at least
            stays[source].append(_Stay(windows, first - start, left - start, target))
    moves = [
        Move(source, target, *_learn_network(own, target, network))
        for source, own in sorted(stays.items())
        for target in sorted({stay.target for stay in own})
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


def _learn_network(
    stays: Sequence[_Stay], target: int, network: NetworkName
) -> tuple[Network, list[Input]]:
    """Every other window that was seen in the state is a no, those of its other moves too."""
    fired = [stay.windows.inputs_at(stay.left) for stay in stays if stay.target == target]
    times = Counter(chain.from_iterable(fired))
    least = min(max(_LEAST_SHARE * len(fired), 2), max(times.values()))
    inputs = sorted(each for each in times if times[each] >= least)
    tables = [stay.windows.one_hot(inputs, stay.first, stay.left) for stay in stays]
    yes = np.array([t[-1] for t, stay in zip(tables, stays, strict=True) if stay.target == target])
    others = [t[: len(t) - (stay.target == target)] for t, stay in zip(tables, stays, strict=True)]
    seen = np.vstack([*others, np.zeros((1, len(inputs)), bool)])
    kinds = Counter(map(np.ndarray.tobytes, seen))
    no = np.array([np.frombuffer(kind, bool) for kind in kinds], float)
    no_weights = np.minimum(list(kinds.values()), len(yes))
    # There are thousands. The network is shown those most like a yes, then those that it fires on.
    logits, shown = no @ yes.mean(0), np.zeros(len(no), bool)
    for _ in range(_ROUNDS):
        shown[np.argsort(-logits, kind="stable")[:_NEGATIVES_A_ROUND]] = True
        rows, labels = np.vstack([yes, no[shown]]), np.repeat([1.0, 0.0], [len(yes), shown.sum()])
        weights = np.append(np.ones(len(yes)), no_weights[shown]) * _YES_WEIGHT / len(yes)
        learned = train(network, rows, labels, weights)
        logits = np.where(shown, -np.inf, learned.logits(no))
        if logits.max() < _SILENT:
            break
    return learned, inputs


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
        element, after, attribute = found.position
        if attribute or element not in self._tags:
            raise InputError(
                f"the field {column.name!r} is in an attribute or in <noscript>, and the published "
                "method reads only text. Use the default method."
            )
        offset = self._lengths[self._tags[element][0] if after is None else self._tags[after][1]]
        start = bisect_right(self._lengths, offset + found.start)
        return _Annotation(start, bisect_left(self._lengths, offset + found.end) + 1, column)
