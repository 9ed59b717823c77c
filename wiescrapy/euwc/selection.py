"""The vote itself: from a template's segments and the model's chances to places."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from wiescrapy.euwc.features import FOOTER
from wiescrapy.euwc.labels import is_known, reads_as_label
from wiescrapy.euwc.model import VoteModel
from wiescrapy.euwc.outline import ABSENT
from wiescrapy.euwc.pairing import LEAST_CHANCE, Pairing, Proposal, Value, best_values
from wiescrapy.euwc.records import Texts
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.euwc.segments import Edge, Segment
from wiescrapy.euwc.slots import FEATURES, SlotTable
from wiescrapy.records.trees import Matrix, Trees

LEAST_CONFIDENCE = 0.4
"""A record raises the expected F1 if its chance is above half that F1, which is about 0.8."""

_BREAK_IN_A_WORD = re.compile(r"(?<=[\u3040-\u9fff])\n(?=[\u3040-\u9fff])")

Votes = tuple[dict[int, float], dict[int, float]]
"""The mean chance, in each slot, of being a name and of being an address."""


class Place(NamedTuple):
    name: Segment | None
    address: Segment | None
    confidence: float

    @property
    def texts(self) -> Texts:
        name, address = self.name, self.address
        return (
            _BREAK_IN_A_WORD.sub("", name.text).replace("\n", " ") if name else None,
            address.text.replace("\n", " ") if address else None,
        )


class Scored(NamedTuple):
    """A page's segments, with each one's chance of being a name and of being an address."""

    segmented: SegmentedPage
    keys: list[tuple[int, int]]
    features: Matrix
    chances: tuple[Matrix, Matrix]
    exact: tuple[Matrix, Matrix]

    @classmethod
    def of(cls, segmented: SegmentedPage, table: SlotTable, model: Sequence[Trees]) -> Scored:
        return cls.by(segmented, table.keys(segmented), table.features(segmented), model)

    @classmethod
    def by(
        cls,
        segmented: SegmentedPage,
        keys: list[tuple[int, int]],
        features: Matrix,
        model: Sequence[Trees],
    ) -> Scored:
        """`model` has the first four parts of a `VoteModel`, or all."""
        chances = model[0].chances(features), model[1].chances(features)
        labels = _holds_label(segmented)
        chances[0][labels] = chances[1][labels] = 0
        exact = np.zeros_like(chances[0]), np.zeros_like(chances[1])
        for role in (0, 1):
            possible = chances[role] >= LEAST_CHANCE
            exact[role][possible] = model[2 + role].chances(features[possible])
        return cls(segmented, keys, features, chances, exact)

    def pairing(self, votes: Votes) -> Pairing:
        names, addresses = (
            best_values(
                self.segmented, self.keys, self.chances[role], self.exact[role], votes[role]
            )
            for role in (0, 1)
        )
        return Pairing(self.segmented, self.features, names, addresses)

    def feature(self, value: Value, name: str) -> float:
        return float(self.features[value.number, FEATURES.index(name)])

    def place(self, proposal: Proposal, confidence: float) -> Place:
        name, address = (value and self.segmented.segments[value.number] for value in proposal)
        return Place(name, address, confidence)


def _holds_label(segmented: SegmentedPage) -> list[bool]:
    """Whether each segment is a known label, or has one inside it. No value does."""
    pairs = list(zip(segmented.segments, segmented.extents, strict=True))
    ends = [at for c, (at, _) in pairs if c.left is Edge.LABEL and is_known(c.label)]
    return [
        reads_as_label(each.text) or bisect_right(ends, start) < bisect_left(ends, end)
        for each, (start, end) in pairs
    ]


def count_votes(pages: Sequence[Scored]) -> Votes:
    def votes(role: int) -> dict[int, float]:
        chances: dict[int, list[float]] = defaultdict(list)
        for page in pages:
            for keys, chance in zip(page.keys, page.chances[role].tolist(), strict=True):
                for key in keys:
                    chances[key].append(chance)
        return {key: fmean(own) for key, own in chances.items()}

    return votes(0), votes(1)


def choose_places(page: Scored, votes: Votes, model: VoteModel) -> list[Place]:
    """Return a page's places in page order, each once."""
    pairing = page.pairing(votes)
    ranked: list[tuple[Proposal, float]] = []
    for (proposals, rows), trees in (pairing.pairs(), model.pair), (pairing.lone(), model.lone):
        own = _across_spans(page.segmented, proposals, trees.chances(rows).tolist())
        ranked += sorted((x for x in own if x[1] >= LEAST_CONFIDENCE), key=lambda x: -x[1])
    places: dict[Texts, Place] = {}
    name_slots: dict[Value, int] = {}
    paired: set[Value | None] = set()
    for (name, address), chance in ranked:
        if _is_ruled_out(page, name, address) or (name in paired and address in paired):
            continue
        if name and address:
            taken = address in paired and _rows_shared(page.segmented, name, address) == 0
            if taken or _is_a_stand_in(page, address):
                address = None
        place = page.place((name, address), chance)
        if name and address:
            # Places that share an address stand in one slot. A name from elsewhere is an alias.
            if name_slots.setdefault(address, name.slot) != name.slot:
                paired.add(name)
                continue
            paired |= {name, address}
        elif (name or address) in paired:
            continue
        places.setdefault(place.texts, place)
    _drop_partial_copies(places, page.segmented)
    whole = {text for texts in places if all(texts) for text in texts}
    kept = (place for texts, place in places.items() if all(texts) or whole.isdisjoint(texts))
    return sorted(kept, key=lambda place: [(c.first, c.start) for c in place[1::-1] if c])


def _across_spans(
    segmented: SegmentedPage, proposals: list[Proposal], chances: list[float]
) -> Iterator[tuple[Proposal, float]]:
    """An address whose cell spans rows is in each of them, and not only in the first."""
    spanning = [
        (name, address) if name and address and _rows_shared(segmented, name, address) > 1 else None
        for name, address in proposals
    ]
    best: dict[tuple[int, Value], float] = defaultdict(float)
    for pair, chance in zip(spanning, chances, strict=True):
        if pair:
            best[pair[0].slot, pair[1]] = max(best[pair[0].slot, pair[1]], chance)
    for proposal, chance, pair in zip(proposals, chances, spanning, strict=True):
        spanned = best[pair[0].slot, pair[1]] * pair[0].chance if pair else 0
        yield proposal, max(chance, spanned)


def _rows_shared(segmented: SegmentedPage, name: Value, address: Value) -> int:
    """Return how many rows an address spans if the name is in one, and 0 if it is in another."""
    if not (cells := segmented.outline.in_one_table(name.line, address.line)):
        return ABSENT
    return cells[1].rows if 0 <= cells[0].row - cells[1].row < cells[1].rows else 0


def _is_ruled_out(page: Scored, name: Value | None, address: Value | None) -> bool:
    """Whether a record is in the site's footer, is a mere mention, or is the wrong way round."""
    if any(page.feature(value, "boilerplate") == FOOTER for value in (name, address) if value):
        return True
    if not (name and address):
        own = name and page.segmented.segments[name.number]
        return own is not None and Edge.TAGGER in (own.left, own.right)
    return bool(page.feature(name, "whole_address") and page.feature(address, "whole_name"))


def _is_a_stand_in(page: Scored, address: Value) -> bool:
    """Whether a text has only moved up into the slot of an address that its page lacks."""
    features = ("tagged_address", "label_address", "address_class", "digits", "street")
    usual = page.feature(address, "by_position_tagged_address") == 1
    return usual and not any(page.feature(address, name) for name in features)


def _drop_partial_copies(places: dict[Texts, Place], segmented: SegmentedPage) -> None:
    """A second copy of a place may give only a line of its address or, if hidden, its start."""
    for (name, whole), (_, address, _) in list(places.items()):
        if not (address and whole):
            continue
        for line in address.text.split("\n") if "\n" in address.text else ():
            places.pop((name, line.strip(" ,")), None)
        for space in re.finditer("[ ,]+", whole):
            copy = places.get((name, whole[: space.start()]))
            if copy and copy.address and segmented.lines[copy.address.first].hidden:
                del places[copy.texts]
