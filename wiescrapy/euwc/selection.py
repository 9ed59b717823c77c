"""The vote itself: from a template's segments and the model's chances to places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from wiescrapy.euwc.features import FOOTER
from wiescrapy.euwc.model import Classifier, VoteModel
from wiescrapy.euwc.outline import ABSENT
from wiescrapy.euwc.pairing import LEAST_CHANCE, Pairing, Proposal, Value, best_values
from wiescrapy.euwc.records import Texts
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.euwc.segments import Edge, Segment, unbroken
from wiescrapy.euwc.slots import FEATURES, SlotTable
from wiescrapy.records.trees import Matrix

LEAST_CONFIDENCE = 0.4
"""A record raises the expected F1 if its chance is above half that F1, which is about 0.8."""

_SURE, _CHANCE_OF_NO_PROPOSAL = 0.8, 0.1
_OF_THE_SITE = ("constant", "line_imprint")
_UNMARKED = {Edge.LINE, Edge.BRACKET, Edge.TAGGER}
_LEAST_PLACE_WORDS = 0.2
_H1 = 6  # in the feature `heading`
_OPENING = 10
"""Two copies of an address share this many characters at their start."""

Rated = tuple[Proposal, float]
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
            unbroken(name.text).replace("\n", " ") if name else None,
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
    def of(cls, segmented: SegmentedPage, table: SlotTable, model: Sequence[Classifier]) -> Scored:
        return cls.by(segmented, table.keys(segmented), table.features(segmented), model)

    @classmethod
    def by(
        cls,
        segmented: SegmentedPage,
        keys: list[tuple[int, int]],
        features: Matrix,
        model: Sequence[Classifier],
    ) -> Scored:
        """`model` has the first four parts of a `VoteModel`, or all."""
        chances = model[0].chances(features), model[1].chances(features)
        chances[0][segmented.holds_label] = chances[1][segmented.holds_label] = 0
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
    places: dict[Texts, Place] = {}
    name_slots: dict[Value, int] = {}
    paired: set[Value | None] = set()
    for (name, address), chance in _ranked(page, votes, model):
        if name in paired and address in paired:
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
        likeliest = places.get(place.texts, place)
        first = min(likeliest, place, key=_position)
        places[place.texts] = first._replace(confidence=likeliest.confidence)
    _drop_partial_copies(places, page.segmented)
    whole = {text for texts in places if all(texts) for text in texts}
    kept = (place for texts, place in places.items() if all(texts) or whole.isdisjoint(texts))
    return sorted(kept, key=_position)


def _position(place: Place) -> list[tuple[int, int]]:
    return [(each.first, each.start) for each in (place.address, place.name) if each]


def _ranked(page: Scored, votes: Votes, model: VoteModel) -> list[Rated]:
    """Return likely pairs before lone values, and the page's main heading before other names."""
    exact = _whole_names(page), _whole_addresses(page, votes)
    pairing = page._replace(exact=exact).pairing(votes)
    (pairs, rows), (lone, lone_rows) = pairing.pairs(), pairing.lone()
    rated = [
        *_in_columns(page, _across_spans(page.segmented, pairs, model.pair.chances(rows).tolist())),
        *zip(lone, model.lone.chances(lone_rows).tolist(), strict=True),
    ]
    rated = [each for each in rated if not _is_ruled_out(page, *each[0])]
    likely = [each for each in _shared_out(page, rated) if each[1] >= LEAST_CONFIDENCE]
    likely = likely or [(each, LEAST_CONFIDENCE) for each in pairs if _is_stated(page, *each)]

    def rank(each: Rated) -> tuple[bool, bool, float]:
        (name, address), chance = each
        is_heading = name and page.feature(name, "heading") == _H1
        is_subject = name and is_heading and min(chance, name.class_vote) > _SURE
        return not (name and address), not is_subject, -chance

    return sorted(likely, key=rank)


def _shared_out(page: Scored, rated: list[Rated]) -> Iterator[Rated]:
    """A sure address is in some record, so its proposals divide its chance between them."""
    totals: dict[Value | None, float] = defaultdict(lambda: _CHANCE_OF_NO_PROPOSAL)
    for (_, address), chance in rated:
        totals[address] += chance
    for (name, address), chance in rated:
        is_own = address and not any(page.feature(address, each) for each in _OF_THE_SITE)
        sure = address.chance * address.exact_chance if address and is_own else 0
        share = sure * chance / totals[address] if sure >= _SURE else 0
        yield (name, address), max(chance, share)


def _whole_names(page: Scored) -> Matrix:
    """Lines that would each be a name are one, if the tagger reads them only together as one."""
    segments, is_whole = page.segmented.segments, page.segmented.column("whole_name")
    likely = np.flatnonzero(page.chances[0] > 1 / 2).tolist()
    lines = {segments[n].text: n for n in likely if segments[n].first == segments[n].last}
    exact = page.exact[0].copy()
    for number in (n for n in likely if is_whole[n] and "\n" in segments[n].text):
        parts = [lines.get(text, ABSENT) for text in segments[number].text.split("\n")]
        if ABSENT not in parts and not is_whole[parts].all():
            exact[number] = 1
            exact[parts] = 0
    return exact


def _whole_addresses(page: Scored, votes: Votes) -> Matrix:
    """A plain line that holds just an address is not cut where the tagger alone would cut it."""
    segmented, exact = page.segmented, page.exact[1].copy()
    segments, column = segmented.segments, segmented.column
    lines: dict[int, list[int]] = defaultdict(list)
    for number, each in enumerate(segments):
        lines[each.first] += [number] * (each.first == each.last)
    is_plain = (column("share_of_line") == 1) & (column("contact") + column("sentence") == 0)
    for number in np.flatnonzero(is_plain & (page.chances[1] >= LEAST_CHANCE)).tolist():
        line, vote = segments[number].first, votes[1].get(page.keys[number][0], 0)
        parts = [n for n in lines[line] if n != number]
        is_address = vote > 1 / 2 or column("label_address")[number]
        if is_address and number in lines[line] and len(segmented.lines[line].pieces) == 1:
            best = max(parts, key=lambda n: page.chances[1][n] * exact[n], default=number)
            edges = {segments[best].left, segments[best].right}
            if edges <= _UNMARKED and not (page.chances[0][parts] > 1 / 2).any():
                exact[number], exact[parts] = exact[[number, best]].max(), 0
    return exact


def _is_stated(page: Scored, name: Value | None, address: Value | None) -> bool:
    """Whether a page with little else says in one sentence where a place is."""
    if not (name and address and name.line == address.line):
        return False
    against = (*_OF_THE_SITE, "boilerplate", "prose_on_page", "hidden")
    is_tagged = page.feature(name, "name_in_line") and page.feature(address, "address_in_line")
    is_clear = is_tagged and page.feature(address, "house_number")
    return bool(is_clear) and not any(page.feature(address, each) for each in against)


def _in_columns(page: Scored, rated: Iterable[Rated]) -> Iterator[Rated]:
    """Of like names that share a row, only the one in an address's column can be its name."""
    groups: dict[object, list[tuple[Proposal, float, bool]]] = defaultdict(list)
    for (name, address), chance in rated:
        cells = name and address and page.segmented.outline.in_one_table(name.line, address.line)
        if name and cells and cells[0].row != cells[1].row and name.chance > 1 / 2:
            is_above = cells[0].column == cells[1].column
            groups[cells[0].row, address].append(((name, address), chance, is_above))
        else:
            yield (name, address), chance
    for group in groups.values():
        best = max(chance for _, chance, _ in group)
        own = [(proposal, best) for proposal, _, is_above in group if is_above]
        yield from own if len(own) == 1 else (each[:2] for each in group)


def _across_spans(
    segmented: SegmentedPage, proposals: list[Proposal], chances: list[float]
) -> Iterator[Rated]:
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
    """Whether a record is in the site's footer, is no place, or is the wrong way round."""
    if any(page.feature(value, "boilerplate") == FOOTER for value in (name, address) if value):
        return True
    if not (name and address):
        return name is not None and (_is_a_mention(page, name) or _is_a_product(page, name))
    if page.feature(name, "boilerplate") > page.feature(address, "boilerplate"):
        return not page.feature(name, "in_title") and page.feature(name, "link") == 1  # a menu
    return bool(page.feature(name, "whole_address") and page.feature(address, "whole_name"))


def _is_a_mention(page: Scored, name: Value) -> bool:
    """Whether a name with no address is part of a sentence, or is a headline."""
    own = page.segmented.segments[name.number]
    is_alone = page.feature(name, "by_class_a_page") <= 1
    is_told = page.feature(name, "tagged_name") or page.feature(name, "label_name")
    return Edge.TAGGER in (own.left, own.right) or (is_alone and not is_told)


def _is_a_product(page: Scored, name: Value) -> bool:
    """Names with prices and no addresses are goods, unless words such as `Hotel` say otherwise."""
    is_sold = page.feature(name, "sells") or page.feature(name, "by_class_priced") > 1 / 2
    has_addresses = page.feature(name, "addresses_on_page") > 1  # one may be the shop's own
    has_place_words = page.feature(name, "by_class_place_word") >= _LEAST_PLACE_WORDS
    return bool(is_sold) and not (has_addresses or has_place_words)


def _is_a_stand_in(page: Scored, address: Value) -> bool:
    """Whether a text has only moved up into the slot of an address that its page lacks."""
    features = ("tagged_address", "label_address", "address_class", "digits", "street")
    usual = page.feature(address, "by_position_tagged_address") == 1
    return usual and not any(page.feature(address, name) for name in features)


def _drop_partial_copies(places: dict[Texts, Place], segmented: SegmentedPage) -> None:
    """A second copy of a place may give only a line of its address or, if hidden, another form."""
    hidden = {
        texts
        for texts, (_, address, _) in places.items()
        if address and segmented.lines[address.first].hidden
    }
    seen = {(name, (address or "")[:_OPENING]) for name, address in places.keys() - hidden}
    for (name, whole), (_, address, _) in list(places.items()):
        if not (address and whole):
            continue
        for line in address.text.split("\n") if "\n" in address.text else ():
            places.pop((name, line.strip(" ,")), None)
        if name and (name, whole) in hidden and (name, whole[:_OPENING]) in seen:
            places.pop((name, whole), None)
