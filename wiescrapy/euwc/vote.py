"""The default EUWC as a teacher: a template's pages vote, and the result reads later pages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import msgspec

from wiescrapy.euwc.contacts import contacts_of
from wiescrapy.euwc.model import VoteModel, shipped_model
from wiescrapy.euwc.opinions import ADDRESS, NAME, Opinions
from wiescrapy.euwc.pairing import LEAST_CHANCE
from wiescrapy.euwc.records import Corrections, record_of
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.euwc.selection import Scored, Votes, choose_places, count_votes
from wiescrapy.euwc.slots import SlotTable
from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.teaching import Reader, Teacher
from wiescrapy.teaching.sites import site_of
from wiescrapy.values.addresses import has_address_form

_LEAST_LINES_TO_DISMISS = 3
_PAIRS_CHECKED = 3


class Result(msgspec.Struct):
    """What a vote leaves for reading later pages."""

    table: SlotTable
    votes: Votes
    barren: set[int]
    """The kinds of line in which nothing had a chance."""


class PlaceVote(Teacher):
    def __init__(
        self, opinions: Opinions, fields: Sequence[str] = (), model: VoteModel | None = None
    ) -> None:
        """`fields` are those that a record has besides its name and address."""
        self.opinions, self.fields, self._model = opinions, tuple(fields), model
        self.corrections = Corrections()

    @property
    def model(self) -> VoteModel:
        return self._model or shipped_model()

    def fit(self, pages: Sequence[Page], known: Sequence[PlaceReader]) -> PlaceReader:
        segmented = [SegmentedPage(page, self.opinions) for page in pages]
        constants = set[int]().union(*(reader.result.table.constants for reader in known))
        table = SlotTable.of(segmented, constants)
        scored = [Scored.of(each, table, self.model) for each in segmented]
        votes = count_votes(scored)
        members = {id(own.segmented.page): self.records(own, votes) for own in scored}
        barren = _barren_kinds(scored)
        live = {
            key
            for page in scored
            for segment, keys in zip(page.segmented.segments, page.keys, strict=True)
            if page.segmented.kinds[segment.first] not in barren
            for key in keys
        }
        table.rows = {
            key: [round(x, 3) for x in table.rows[key]] for key in live & table.rows.keys()
        }
        names, addresses = ({key: round(own[key], 3) for key in live} for own in votes)
        return PlaceReader(self, Result(table, (names, addresses), barren), members)

    def restore(self, data: Any) -> PlaceReader:
        return PlaceReader(self, msgspec.convert(data, Result, str_keys=True), {})

    def records(self, scored: Scored, votes: Votes) -> list[Record]:
        """A record is the tagger's if the tagger reads both its values as the vote does."""
        segmented, places = scored.segmented, choose_places(scored, votes, self.model)
        url, records, contacts = segmented.page.url, [], contacts_of(places, segmented)
        for place in places:
            source = "tagger"
            for role, value, text in zip((NAME, ADDRESS), place[:2], place.texts, strict=True):
                if value and text and (tagged := segmented.opinions[value.text].whole) != role:
                    source = "vote"
                    self.corrections.add(site_of(url), url, text, tagged, role)
            found = next(contacts) if self.fields else {}
            more = {name: found[name] for name in self.fields}
            records.append(record_of(place.texts, source, place.confidence, more))
        kept = {text for place in places for text in place.texts}
        used = {n for place in places for c in place[:2] if c for n in range(c.first, c.last + 1)}
        for number, line in enumerate(segmented.lines):
            opinion = segmented.opinions.get(line.text)
            if opinion and opinion.whole and number not in used and line.text not in kept:
                self.corrections.add(site_of(url), url, line.text, opinion.whole, None)
        return records


class PlaceReader(Reader):
    def __init__(self, vote: PlaceVote, result: Result, members: dict[int, list[Record]]) -> None:
        self._vote, self.result, self._members = vote, result, members
        # A wrapper reads text, and coordinates are seldom in it.
        self.hands_over = set(vote.fields) <= {"phone"}

    def read_member(self, page: Page) -> list[Record]:
        records = self._members.pop(id(page), None)
        return super().read_member(page) if records is None else records

    def read(self, page: Page) -> list[Record] | None:
        vote, result = self._vote, self.result
        scored = Scored.of(
            SegmentedPage(page, vote.opinions, result.barren), result.table, vote.model
        )
        return None if _has_changed(scored, result.votes) else vote.records(scored, result.votes)

    def as_examples(self, records: Sequence[Record]) -> list[Record]:
        wanted = (NAME, ADDRESS, *({"phone"} & set(self._vote.fields)))
        return [{name: each[name] for name in wanted if each.get(name)} for each in records]

    def adopt(self, records: list[Record]) -> list[Record] | None:
        """Refuse an address that has neither the form of one nor the tagger's word."""
        odd = [
            text for each in records if (text := each.get(ADDRESS)) and not has_address_form(text)
        ]
        opinions = self._vote.opinions.of(odd[:_PAIRS_CHECKED]).values()
        if opinions and fmean(opinion.address for opinion in opinions) < 1 / 2:
            return None
        places = {(each.get(NAME), each.get(ADDRESS)): each for each in records}
        addressed = {name for name, address in places if address}
        return [
            record_of(texts, "wrapper", each["_confidence"], more)
            for texts, each in places.items()
            if texts[1] or texts[0] not in addressed
            for more in [{name: each.get(name) for name in self._vote.fields}]
        ]

    def to_json(self) -> Any:
        return msgspec.to_builtins(self.result, str_keys=True)


def _barren_kinds(pages: Sequence[Scored]) -> set[int]:
    best: dict[int, float] = defaultdict(float)
    count: dict[int, int] = defaultdict(int)
    for page in pages:
        for kind in page.segmented.kinds:
            count[kind] += 1
        for segment, *chances in zip(page.segmented.segments, *page.chances, strict=True):
            for kind in page.segmented.kinds[segment.first : segment.last + 1]:
                best[kind] = max(best[kind], *chances)
    return {k for k, n in count.items() if n >= _LEAST_LINES_TO_DISMISS and best[k] < LEAST_CHANCE}


def _has_changed(page: Scored, votes: Votes) -> bool:
    """Whether the tagger now finds addresses in the slots of names, and none in their own."""
    own = page.segmented.column("tagged_address").tolist(), page.keys, page.segmented.segments
    tagged = [(share, key) for share, (_, key), c in zip(*own, strict=True) if c.first == c.last]
    names, addresses = ([x for x, key in tagged if vote.get(key, 0) > 1 / 2] for vote in votes)
    return bool(names and addresses) and fmean(names) - fmean(addresses) > 1 / 2
