"""Choosing, among the occurrences of each example value, the one that the user meant.

An occurrence is preferred if the field's other values stand in the same kind of place, if it is
near the rest of its record, and if it looks like content rather than navigation or prose.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise

from wiescrapy.page.tree import around
from wiescrapy.page.visibility import INLINE
from wiescrapy.records.models import Linear, weigh
from wiescrapy.wrapper.learning.alignment_features import (
    distance_features,
    is_in_other_card,
    occurrence_features,
    place_kind,
)
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.schema import Column, Labelled

_PIVOTS = 12
_NEARBY = 6


@dataclass(eq=False)
class Placed:
    """A record, and where each of its values stands."""

    index: PageIndex
    pivot: Occurrence
    values: dict[Column, list[Occurrence]] = field(default_factory=dict)
    parts: dict[Column, list[Placed]] = field(default_factory=dict)
    score: float = 0.0

    def occurrences(self) -> Iterator[tuple[Column, Occurrence]]:
        for column, found in self.values.items():
            yield from ((column, occurrence) for occurrence in found)
        for parts in self.parts.values():
            for part in parts:
                yield from part.occurrences()


def align(pages: Sequence[tuple[PageIndex, list[Labelled]]], weights: Linear) -> list[list[Placed]]:
    """Place each page's records. Every value must occur on its page."""
    aligner = _Aligner(pages, weights)
    placed: list[list[Placed]] = [[] for _ in pages]
    # The second round knows where the other records are and how most of them are laid out.
    for _ in range(2):
        aligner.review(placed)
        placed = [
            aligner.place_all(index, records, earlier)
            for (index, records), earlier in zip(pages, placed, strict=True)
        ]
    return placed


class _Aligner:
    def __init__(self, pages: Sequence[tuple[PageIndex, list[Labelled]]], weights: Linear):
        self._weights = weights
        self._kinds: dict[tuple[Column, Occurrence], tuple[Hashable, Hashable]] = {}
        self._support: defaultdict[Column, Counter[Hashable]] = defaultdict(Counter)
        self._totals = Counter[Column]()
        self._copies = Counter[Column]()
        self._looks: dict[tuple[Column, Occurrence], float] = {}
        self._ranked: dict[tuple[Column, PageIndex, str], list[Occurrence]] = {}
        self._votes = Counter[Hashable]()
        self._taken: set[Hashable] = set()
        self._pivots: list[int] = []
        self._is_detail = all(len(records) < 2 for _, records in pages)
        for index, records in pages:
            texts = Counter(pair for record in records for pair in record.texts())
            for (column, text), times in texts.items():
                found = index.find(text)
                kinds = Counter(kind for o in found for kind in self._kinds_of(index, column, o))
                self._support[column].update({k: min(n, times) for k, n in kinds.items()})
                self._totals[column] += times
                self._copies[column] += times * min(len(found), 20)

    def review(self, placed: list[list[Placed]]) -> None:
        self._votes = Counter(
            vote
            for records in placed
            for record in records
            for column, occurrence in record.occurrences()
            for vote in self._ballot(record.index, column, occurrence, record.pivot)
        )

    def place_all(
        self, index: PageIndex, records: list[Labelled], earlier: list[Placed]
    ) -> list[Placed]:
        self._taken = set()
        self._pivots = sorted({record.pivot.tick for record in earlier})
        placed: list[Placed] = []
        for record in records:
            placed.append(self._place(index, record, None, placed[-1].pivot if placed else None))
            self._taken.update(o.place for _, o in placed[-1].occurrences())
        return placed

    def _place(
        self, index: PageIndex, record: Labelled, near: Occurrence | None, last: Occurrence | None
    ) -> Placed:
        """Try the occurrences of the record's rarest value, and gather the others round each."""
        column, text = min(
            list(record.texts(deep=False)) or record.texts(),
            key=lambda p: (p[0].many, self._copies[p[0]] / self._totals[p[0]] ** 2, p[0].path),
        )
        options = []
        pivots = self._options(index, column, text, near or last)
        pivots.sort(key=lambda o: -self._worth(index, column, o))
        for pivot in pivots[:_PIVOTS]:
            placed = self._gather(index, record, pivot, column, nested=near is not None)
            if near is not None:
                placed.score -= len(record.values) * self._distance(index, near, pivot)
            if last is not None and pivot.tick <= last.tick:
                placed.score -= 0.5
            placed.score -= 1e-5 * abs(pivot.tick - (last.tick if last else 0))
            options.append(placed)
        return max(options, key=lambda placed: placed.score)

    def _gather(
        self, index: PageIndex, record: Labelled, pivot: Occurrence, lead: Column, nested: bool
    ) -> Placed:
        placed = Placed(index, pivot)
        used: set[Hashable] = {pivot.place}
        follows = False
        for column, held in record.values.items():
            if column.inner:
                parts: list[Placed] = []
                for part in held:
                    assert isinstance(part, Labelled)
                    parts.append(
                        self._place(index, part, pivot, parts[-1].pivot if parts else None)
                    )
                placed.parts[column] = parts
                placed.score += sum(part.score for part in parts) / len(parts)
                continue
            texts = [text for text in held if isinstance(text, str)]
            if column is lead:
                follows, firsts = True, [(self._worth(index, column, pivot), pivot)]
            else:
                firsts = [
                    (self._fit(index, column, o, pivot, follows, nested) - 3 * (o.place in used), o)
                    for o in self._options(index, column, texts[0], pivot)
                ]
                firsts.sort(key=lambda pair: -pair[0])
            runs = [
                self._run(index, column, texts, *first) for first in firsts[: 1 + 3 * column.many]
            ]
            score, placed.values[column] = max(runs, key=lambda run: run[0])
            placed.score += score
            used.update(occurrence.place for occurrence in placed.values[column])
        self._untangle(placed)
        return placed

    def _untangle(self, placed: Placed) -> None:
        """Fields with one value take its places in their own order, if nothing else decides."""
        twins = defaultdict[str, list[Column]](list)
        for column, found in placed.values.items():
            twins[found[0].value] += [column] * bool(found[0].value and not column.many)
        look, values = partial(self._look, placed.index), placed.values
        for one, other in (pair for columns in twins.values() for pair in pairwise(columns)):
            [later], [earlier] = values[one], values[other]
            gain = look(one, earlier) + look(other, later) - look(one, later) - look(other, earlier)
            if earlier.tick < later.tick and gain > -1e-6:
                values[one], values[other] = [earlier], [later]

    def _run(
        self, index: PageIndex, column: Column, texts: list[str], score: float, first: Occurrence
    ) -> tuple[float, list[Occurrence]]:
        """Place the other items of a list, each near the one before."""
        run, used, gaps = [first], {first.place}, 0.0
        for text in texts[1:]:
            last = run[-1]
            worth = {
                o: self._worth(index, column, o)
                - 2 * self._distance(index, last, o)
                - 9 * (o.place in used)
                - 0.5 * ((o.tick, o.start) < (last.tick, last.start))
                for o in self._options(index, column, text, last)
            }
            run.append(max(worth, key=worth.__getitem__))
            used.add(run[-1].place)
            gaps += worth[run[-1]] - self._worth(index, column, first)
        return score + gaps / max(len(run) - 1, 1) / 2, run

    def _options(
        self, index: PageIndex, column: Column, text: str, near: Occurrence | None
    ) -> list[Occurrence]:
        """The best occurrences and the nearest: enough, however often a value occurs."""
        found = index.find(text)
        if len(found) <= _PIVOTS:
            return list(found)
        if (column, index, text) not in self._ranked:
            ranked = sorted(found, key=lambda o: -self._look(index, column, o))
            self._ranked[column, index, text] = ranked
        free = (o for o in self._ranked[column, index, text] if o.place not in self._taken)
        middle = bisect_left(found, near.tick if near else 0, key=lambda o: o.tick)
        nearby = found[max(middle - _NEARBY, 0) : middle + _NEARBY]
        return list(dict.fromkeys([*islice(free, _PIVOTS), *nearby]))

    def _fit(
        self,
        index: PageIndex,
        column: Column,
        occurrence: Occurrence,
        pivot: Occurrence,
        follows: bool,
        nested: bool,
    ) -> float:
        score = self._worth(index, column, occurrence) - self._distance(index, pivot, occurrence)
        score += 0.05 * (follows == (occurrence.tick >= pivot.tick))
        if not nested and not column.many:
            score += self._weights["other_card"] * is_in_other_card(index, occurrence, pivot)
        if len(self._pivots) > 1 and not nested:
            votes = sum(self._votes[v] for v in self._ballot(index, column, occurrence, pivot))
            score += votes / self._totals[column]
            shared = index.enclosing(pivot.position.element, occurrence.tick)
            low, high = sorted((pivot.tick, occurrence.tick))
            score -= 5 * self._has_other_pivot(index.opened[shared], index.closed[shared], pivot)
            score -= 3 * self._has_other_pivot(low, high, pivot)
        return score

    def _has_other_pivot(self, low: int, high: int, pivot: Occurrence) -> bool:
        first = bisect_left(self._pivots, low)
        return any(tick <= high and tick != pivot.tick for tick in self._pivots[first : first + 2])

    def _ballot(
        self, index: PageIndex, column: Column, occurrence: Occurrence, pivot: Occurrence
    ) -> list[Hashable]:
        path = self._kinds_of(index, column, occurrence)[0]
        return [(column, path), (column, occurrence.tick >= pivot.tick)]

    def _distance(self, index: PageIndex, one: Occurrence, other: Occurrence) -> float:
        return -weigh(self._weights, distance_features(index, one, other))

    def _worth(self, index: PageIndex, column: Column, occurrence: Occurrence) -> float:
        return self._look(index, column, occurrence) - 4 * (occurrence.place in self._taken)

    def _look(self, index: PageIndex, column: Column, occurrence: Occurrence) -> float:
        if (column, occurrence) not in self._looks:
            path, slot = self._kinds_of(index, column, occurrence)
            support = self._support[column]
            agreement = (4 * support[path] + 2 * support[slot]) / self._totals[column]
            # A page's one record has each field in one place, so a place that all share is it.
            is_shared = (
                self._is_detail and not column.many and support[path] == self._totals[column]
            )
            agreement += 1.5 * is_shared
            merit = weigh(self._weights, occurrence_features(index, column, occurrence))
            self._looks[column, occurrence] = agreement + merit
        return self._looks[column, occurrence]

    def _kinds_of(
        self, index: PageIndex, column: Column, occurrence: Occurrence
    ) -> tuple[Hashable, Hashable]:
        """The kind of place that an occurrence is in, coarsely and finely."""
        if (column, occurrence) not in self._kinds:
            element, _, attribute = occurrence.position
            # One item of a list may fill an inline element, and the next run across several.
            block = next((e for e in around(element, 3) if e.tag not in INLINE), element)
            path = index.page.paths[block if column.many else element], attribute
            self._kinds[column, occurrence] = path, place_kind(index, column, occurrence)
        return self._kinds[column, occurrence]
