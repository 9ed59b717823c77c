"""The vote itself: from a template's candidates and the model's chances to places."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from wiescrapy.euwc.candidates import Candidate, Edge
from wiescrapy.euwc.features import FOOTER, Sheet
from wiescrapy.euwc.labels import is_known, reads_as_label
from wiescrapy.euwc.model import VoteModel
from wiescrapy.euwc.pairing import LEAST_CHANCE, Pairing, Proposal, Value, best_values
from wiescrapy.euwc.records import Texts
from wiescrapy.euwc.slots import FEATURES, SlotTable
from wiescrapy.records.trees import Matrix, Trees

LEAST_CONFIDENCE = 0.4
"""A record raises the expected F1 if its chance is above half that F1, which is about 0.8."""

_BREAK_IN_A_WORD = re.compile(r"(?<=[\u3040-\u9fff])\n(?=[\u3040-\u9fff])")

Votes = tuple[dict[int, float], dict[int, float]]
"""The mean chance, in each slot, of being a name and of being an address."""


class Place(NamedTuple):
    name: Candidate | None
    address: Candidate | None
    confidence: float

    @property
    def texts(self) -> Texts:
        name, address = self.name, self.address
        return (
            _BREAK_IN_A_WORD.sub("", name.text).replace("\n", " ") if name else None,
            address.text.replace("\n", " ") if address else None,
        )


class Scored(NamedTuple):
    """A page's candidates, with each one's chance of being a name and of being an address."""

    sheet: Sheet
    keys: list[tuple[int, int]]
    features: Matrix
    chances: tuple[Matrix, Matrix]
    exact: tuple[Matrix, Matrix]

    @classmethod
    def of(cls, sheet: Sheet, table: SlotTable, model: Sequence[Trees]) -> Scored:
        return cls.by(sheet, table.keys(sheet), table.features(sheet), model)

    @classmethod
    def by(
        cls, sheet: Sheet, keys: list[tuple[int, int]], features: Matrix, model: Sequence[Trees]
    ) -> Scored:
        """`model` has the first four parts of a `VoteModel`, or all."""
        chances = model[0].chances(features), model[1].chances(features)
        labels = _holds_label(sheet)
        chances[0][labels] = chances[1][labels] = 0
        exact = np.zeros_like(chances[0]), np.zeros_like(chances[1])
        for role in (0, 1):
            possible = chances[role] >= LEAST_CHANCE
            exact[role][possible] = model[2 + role].chances(features[possible])
        return cls(sheet, keys, features, chances, exact)

    def pairing(self, votes: Votes) -> Pairing:
        names, addresses = (
            best_values(self.sheet, self.keys, self.chances[role], self.exact[role], votes[role])
            for role in (0, 1)
        )
        return Pairing(self.sheet, self.features, names, addresses)

    def feature(self, value: Value, name: str) -> float:
        return float(self.features[value.number, FEATURES.index(name)])

    def place(self, proposal: Proposal, confidence: float) -> Place:
        name, address = (value and self.sheet.candidates[value.number] for value in proposal)
        return Place(name, address, confidence)


def _holds_label(sheet: Sheet) -> list[bool]:
    """Whether each candidate is a known label, or has one inside it. No value does."""
    pairs = list(zip(sheet.candidates, sheet.extents, strict=True))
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
        own = _across_spans(page.sheet, proposals, trees.chances(rows).tolist())
        ranked += sorted((x for x in own if x[1] >= LEAST_CONFIDENCE), key=lambda x: -x[1])
    places: dict[Texts, Place] = {}
    name_slots: dict[Value, int] = {}
    paired: set[Value | None] = set()
    for (name, address), chance in ranked:
        if _is_ruled_out(page, name, address) or (name in paired and address in paired):
            continue
        if name and address:
            taken = address in paired and _is_in_another_row(page.sheet, name, address)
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
    _drop_partial_copies(places, page.sheet)
    whole = {text for texts in places if all(texts) for text in texts}
    kept = (place for texts, place in places.items() if all(texts) or whole.isdisjoint(texts))
    return sorted(kept, key=lambda place: [(c.first, c.start) for c in place[1::-1] if c])


def _across_spans(
    sheet: Sheet, proposals: list[Proposal], chances: list[float]
) -> Iterator[tuple[Proposal, float]]:
    """An address whose cell spans rows is in each of them, and not only in the first."""
    spanning: list[tuple[Value, Value] | None] = []
    best: dict[tuple[int, Value], float] = defaultdict(float)
    for (name, address), chance in zip(proposals, chances, strict=True):
        own, other = (value and sheet.cells[value.line] for value in (name, address))
        inside = own and other and own[0] == other[0] and 0 <= own[1] - other[1] < other[3] > 1
        spanning.append((name, address) if name and address and inside else None)
        if name and address and inside:
            best[name.slot, address] = max(best[name.slot, address], chance)
    for proposal, chance, pair in zip(proposals, chances, spanning, strict=True):
        yield (
            proposal,
            max(chance, best[pair[0].slot, pair[1]] * pair[0].chance) if pair else chance,
        )


def _is_ruled_out(page: Scored, name: Value | None, address: Value | None) -> bool:
    """Whether a record is in the site's footer, is a mere mention, or is the wrong way round."""
    if any(page.feature(value, "boilerplate") == FOOTER for value in (name, address) if value):
        return True
    if not (name and address):
        own = name and page.sheet.candidates[name.number]
        return own is not None and Edge.TAGGER in (own.left, own.right)
    return bool(page.feature(name, "whole_address") and page.feature(address, "whole_name"))


def _is_in_another_row(sheet: Sheet, name: Value, address: Value) -> bool:
    own, other = sheet.cells[name.line], sheet.cells[address.line]
    return bool(own and other and own[0] == other[0] and not 0 <= own[1] - other[1] < other[3])


def _is_a_stand_in(page: Scored, address: Value) -> bool:
    """Whether a text has only moved up into the slot of an address that its page lacks."""
    features = ("tagged_address", "label_address", "address_class", "digits", "street")
    usual = page.feature(address, "by_position_tagged_address") == 1
    return usual and not any(page.feature(address, name) for name in features)


def _drop_partial_copies(places: dict[Texts, Place], sheet: Sheet) -> None:
    """A second copy of a place may give only a line of its address or, if hidden, its start."""
    hidden = {
        c.first for c, own in zip(sheet.candidates, sheet.column("hidden"), strict=True) if own
    }
    for (name, whole), (_, address, _) in list(places.items()):
        if not (address and whole):
            continue
        for line in address.text.split("\n") if "\n" in address.text else ():
            places.pop((name, line.strip(" ,")), None)
        for space in re.finditer("[ ,]+", whole):
            copy = places.get((name, whole[: space.start()]))
            if copy and copy.address and copy.address.first in hidden:
                del places[copy.texts]
