"""A template's table: which columns its aligned records give, and what they are called."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from wiescrapy.records import Record
from wiescrapy.unlabelled import fields as field_names
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.attributes import image_in, link_of
from wiescrapy.unlabelled.column_search import find_columns
from wiescrapy.unlabelled.columns import Column, Source, Value
from wiescrapy.unlabelled.concepts import concept_of
from wiescrapy.unlabelled.evidence import describe
from wiescrapy.unlabelled.models import WEIGHTS, damped, odds
from wiescrapy.unlabelled.naming import name_columns
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.selection import OF_A_LIST, OF_A_PAGE, is_cell, select

LINK_NAMES = frozenset({"link", "url", "href"})
IMAGE_NAMES = frozenset({"image", "img", "picture", "photo", "thumbnail"})

_LEAST_SHARE_OF_ROWS = 1 / 15
MOST_NAMED_COLUMNS = 300


class Table(msgspec.Struct):
    """It grows when a later page has a field that the first ones lacked."""

    whole_pages: bool
    """Whether a record is a page, and not an item of a list."""
    root: Slot
    columns: dict[str, list[Source]] = {}
    link: str = ""
    image: str = ""
    """The names of those two columns, if the table has them."""
    title_slot: int = 0
    """The slot whose link is the record's."""
    order: list[str] = []
    origins: dict[str, str] = {}
    """For the user, which column each of their names got."""
    closed: bool = False
    """Whether the user named the columns."""

    @classmethod
    def fit(
        cls, records: list[Part], whole_pages: bool, fields: Sequence[str] = ()
    ) -> tuple[Table, list[Record]]:
        """Return the table of some records, and their values."""
        table = cls(whole_pages, Slot(0), closed=bool(fields))
        alignment = Alignment(table.root, records)
        candidates = ranked_columns(alignment, whole_pages)
        if fields:
            table._take_fields(fields, candidates[:MOST_NAMED_COLUMNS], alignment)
        else:
            table._take_best(candidates, alignment)
        return table, table.records_of(alignment)

    def _take_fields(self, names: Sequence[str], ranked: list[Column], rows: Alignment) -> None:
        self.link = next((name for name in names if name.lower() in LINK_NAMES), "")
        self.image = next((name for name in names if name.lower() in IMAGE_NAMES), "")
        wanted = [name for name in names if name not in {self.link, self.image}]
        chosen = field_names.assign(wanted, _in_page_order(ranked))
        self.columns = {name: column.sources for name, column in chosen.items()}
        self.origins = {name: _origin(column) for name, column in chosen.items()}
        self.origins |= {self.link: "the record's link", self.image: "the record's picture"}
        titles = [c for name, c in chosen.items() if concept_of(name) == "title"]
        self.title_slot = titles[0].source.slot if titles else 0
        self._drop_missing_attributes(rows)
        self.order = [name for name in names if name in {*chosen, self.link, self.image}]

    def _take_best(self, ranked: list[Column], rows: Alignment) -> None:
        kept = _in_page_order(select(ranked, OF_A_PAGE if self.whole_pages else OF_A_LIST))
        names = name_columns(kept, set())
        title = next((column for column in kept if names[column] == "title"), None)
        if title and not any(map(is_cell, kept)):
            kept.sort(key=lambda column: column.source.slot != title.source.slot)
        self.columns = {names[column]: column.sources for column in kept}
        self.title_slot = title.source.slot if title else 0
        self.link, self.image = "" if self.whole_pages else "link", "image"
        self.link += "_2" * (self.link in self.columns)
        self.image += "_2" * (self.image in self.columns)
        if rows.records[0].page.json is not None:
            self.link = self.image = ""  # they are members like any other
        self._drop_missing_attributes(rows)
        self.order = [*self.columns, *filter(None, (self.link, self.image))]

    def _drop_missing_attributes(self, alignment: Alignment) -> None:
        """A link or picture that all records share is an icon or a button."""
        rows = range(min(len(alignment.records), 8))
        least = min(2, len(rows))
        if self.link and len({self._link(alignment, row) for row in rows} - {""}) < least:
            self.link = ""
        if self.image and len({self._image(alignment, row) for row in rows} - {""}) < least:
            self.image = ""

    def _link(self, alignment: Alignment, row: int) -> str:
        record = alignment.records[row]
        if self.whole_pages:
            return record.page.url or ""
        return link_of(
            record, alignment.parts[self.title_slot].get(row) if self.title_slot else None
        )

    def _image(self, alignment: Alignment, row: int) -> str:
        record = alignment.records[row]
        return (
            record.page.data.open_graph.get("og:image", "")
            if self.whole_pages
            else image_in(record)
        )

    def read(self, records: list[Part]) -> list[Record]:
        """Return a record for each part, with the values that it has."""
        slots = self.root.size
        alignment = Alignment(self.root, records)
        if self.root.size > slots and not self.whole_pages:
            self._grow(alignment, slots)
        return self.records_of(alignment)

    def records_of(self, alignment: Alignment) -> list[Record]:
        columns: dict[str, dict[int, Value]] = {name: {} for name in self.order}
        for name, sources in self.columns.items():
            for source in reversed(sources):
                columns[name] |= source.read(alignment)
        rows = range(len(alignment.records))
        for name, find in ((self.link, self._link), (self.image, self._image)):
            if name:
                columns[name] = {row: url for row in rows if (url := find(alignment, row))}
        return [{name: v[row] for name, v in columns.items() if row in v} for row in rows]

    def _grow(self, alignment: Alignment, known_slots: int) -> None:
        """Take on the columns of new slots, unless they are an old field in another design."""
        ranked = ranked_columns(alignment, self.whole_pages)
        owners = {source: name for name, sources in self.columns.items() for source in sources}
        for column in ranked:
            name = next((owners[each] for each in column.sources if each in owners), None)
            if name:
                self.columns[name] += [s for s in column.sources if s.slot >= known_slots]
        used = {source.slot for sources in self.columns.values() for source in sources}
        new = [
            column
            for column in ranked
            if min(source.slot for source in column.sources) >= known_slots
            and used.isdisjoint(slot.number for slot in column.slots)
            and (column.score >= OF_A_LIST.least_repeating or is_cell(column))
            and len(column.values) > 1
        ]
        room = 0 if self.closed else OF_A_LIST.most - len(self.columns)
        new = select(new, OF_A_LIST)[: max(room, 0)]
        for column, name in name_columns(new, set(self.order)).items():
            self.columns[name] = column.sources
            self.order.append(name)


def candidate_columns(alignment: Alignment, whole_pages: bool) -> list[Column]:
    """Return the columns that records could give, in page order, with their features."""
    rows = len(alignment.records)
    least = max(1, round(rows * (0.3 if whole_pages else _LEAST_SHARE_OF_ROWS)))
    columns = find_columns(alignment, least, constants=not whole_pages or rows == 1)
    for number, column in enumerate(columns):
        column.number = number
    describe(columns, alignment, whole_pages)
    return columns


def ranked_columns(alignment: Alignment, whole_pages: bool) -> list[Column]:
    return rank(candidate_columns(alignment, whole_pages), whole_pages)


def rank(columns: list[Column], whole_pages: bool) -> list[Column]:
    """Score each column by how likely it is to be a field, and return the likeliest first."""
    weights = WEIGHTS["page_columns" if whole_pages else "list_columns"]
    for column in columns:
        column.score = 1 / (1 + 1 / odds(weights, damped(column.features)))
    return sorted(columns, key=lambda column: -column.score)


def _in_page_order(columns: list[Column]) -> list[Column]:
    return sorted(columns, key=lambda column: column.number)


def _origin(column: Column) -> str:
    if label := column.label or column.lead:
        return f"the column labelled {label!r}"
    steps = column.part.page.class_paths[column.part.element].split("/")
    return f"the text of {' > '.join(steps[-2:])}"
