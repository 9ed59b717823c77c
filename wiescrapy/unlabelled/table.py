"""A template's table: which columns its aligned records give, and what they are called."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

import msgspec

from wiescrapy.records import Record
from wiescrapy.unlabelled import fields as field_names
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.attributes import image_in, link_of
from wiescrapy.unlabelled.columns import Column, Source, Value, find_columns
from wiescrapy.unlabelled.evidence import describe
from wiescrapy.unlabelled.models import MODELS
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.values import words_of

LINK_NAMES = frozenset({"link", "url", "href"})
IMAGE_NAMES = frozenset({"image", "img", "picture", "photo", "thumbnail"})

_MOST_COLUMNS = {False: 13, True: 39}
"""Of text, for a list and for whole pages. A table with headers keeps all of its columns."""
_LEAST_SHARE_OF_ROWS = 1 / 15
# The least probabilities of a column that adds text, and of one that repeats another's.
_LEAST_NEW, _LEAST_REPEATING = 0.01, 0.08
_COMMON_NAMES = ("title", "price", "old_price", "date", "author", "description", "rating")
_SURE_OF_NAME = 0.35
_MOST_NAMED_COLUMNS = 300
_NOT_A_NAME = re.compile(r"[\W_]+")
_WORD = re.compile(r"[^aeiouy]{0,3}(?:[aeiouy]++[^aeiouy]{0,3}+)+")
# Words in class names that say how a thing looks or is built, not what it is.
_STYLING = frozenset(
    """text txt item items card col row inner outer wrap wrapper container content block box link
    list info meta value data field cell small large bold left right center top bottom flex grid
    font color primary secondary muted css jsx span div body main line clamp inline hidden base
    normal medium product result results search post entry default dark light gray grey black white
    truncate nowrap relative absolute full none auto leading tracking semibold label""".split()  # noqa: SIM905
)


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
            table._take_fields(fields, candidates[:_MOST_NAMED_COLUMNS], alignment)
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
        titles = [c for name, c in chosen.items() if field_names.concept_of(name) == "title"]
        self.title_slot = titles[0].source.slot if titles else 0
        self._drop_missing_attributes(rows)
        self.order = [name for name in names if name in {*chosen, self.link, self.image}]

    def _take_best(self, ranked: list[Column], rows: Alignment) -> None:
        kept = _in_page_order(_select(ranked, _MOST_COLUMNS[self.whole_pages], self.whole_pages))
        common = field_names.assign(
            _COMMON_NAMES, [each for each in kept if not each.label], _SURE_OF_NAME
        )
        names = {column: name for name, column in common.items()}
        taken = {*common, "link", "image"}
        for column in sorted(kept, key=lambda each: (not _is_cell(each), -each.score)):
            if column not in names:
                names[column] = _free_name(column, taken)
                taken.add(names[column])
        if "title" in common and not any(map(_is_cell, kept)):
            kept.sort(key=lambda each: each is not common["title"])
        self.columns = {names[column]: column.sources for column in kept}
        self.title_slot = common["title"].source.slot if "title" in common else 0
        self.link, self.image = "" if self.whole_pages else "link", "image"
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
            and (column.score >= _LEAST_REPEATING or _is_cell(column))
            and len(column.values) > 1
        ]
        room = 0 if self.closed else 2 * _MOST_COLUMNS[False] - len(self.columns)
        for column in _select(new, room, self.whole_pages) if room > 0 else ():
            name = _free_name(column, {*self.order, "link", "image"})
            self.columns[name] = column.sources
            self.order.append(name)


def candidate_columns(alignment: Alignment, whole_pages: bool) -> list[Column]:
    """Return the columns that records could give, in page order, with their features."""
    rows = len(alignment.records)
    least = max(1, round(rows * (0.3 if whole_pages else _LEAST_SHARE_OF_ROWS)))
    columns = find_columns(alignment, least, constants=not whole_pages or rows == 1)
    describe(columns, alignment, whole_pages)
    return columns


def ranked_columns(alignment: Alignment, whole_pages: bool) -> list[Column]:
    columns = candidate_columns(alignment, whole_pages)
    model = MODELS["page_columns" if whole_pages else "list_columns"]
    scores = model.predict([column.features for column in columns])
    for number, (column, score) in enumerate(zip(columns, scores, strict=True)):
        column.number, column.score = number, score
    return sorted(columns, key=lambda column: -column.score)


def _in_page_order(columns: list[Column]) -> list[Column]:
    return sorted(columns, key=lambda column: column.number)


def _is_cell(column: Column) -> bool:
    """Whether a column is one of a table with headers, or a member of JSON objects, as it stands."""
    if column.source.cut or column.source.take not in {"text", "each"}:
        return False
    if column.part.page.json is not None:
        return column.source.take == "each" or column.features["least_nodes"] == 1
    cells = [n for n, slot in enumerate(column.slots) if slot.key.startswith("#")]
    whole = bool(cells) and column.top <= cells[0] and column.source.take == "text"
    return whole and cells[0] == 1 and bool(column.label) and column.features["blocks"] < 2


def _select(ranked: list[Column], most: int, whole_pages: bool) -> list[Column]:
    kept = [] if whole_pages else [column for column in ranked if _is_cell(column)]
    for column in ranked:
        if len(kept) >= most or column.score < _LEAST_NEW:
            break
        if column in kept:
            continue
        if not any(_overlap(column, other) for other in kept):
            is_junk = column.features["constant"] or column.features["control"]
            if not is_junk or column.score >= _LEAST_REPEATING:
                kept.append(column)
        elif column.score >= (_LEAST_NEW if whole_pages else _LEAST_REPEATING):
            kept.append(column)
    return kept


def _overlap(first: Column, second: Column) -> bool:
    """Whether one column's text lies in the other's."""
    one, other = first.slots[first.top], second.slots[second.top]
    return any(slot is one for slot in second.slots) or any(slot is other for slot in first.slots)


def _origin(column: Column) -> str:
    if label := column.label or column.lead:
        return f"the column labelled {label!r}"
    steps = column.part.page.class_paths[column.part.element].split("/")
    return f"the text of {' > '.join(steps[-2:])}"


def _free_name(column: Column, taken: set[str]) -> str:
    stem = _name(column)
    source = column.source
    names = [stem]
    if source.cut or source.take != "text":
        ending = {"affixes": "value", "split": "list", "each": "list", "title": "full"}
        names.append(f"{stem}_{ending.get(source.cut or source.take, source.cut or 'text')}")
    numbered = (f"{stem}_{number}" for number in count(2))
    return next(name for each in (names, numbered) for name in each if name not in taken)


def _name(column: Column) -> str:
    if name := _NOT_A_NAME.sub("_", column.label.lower()).strip("_"):
        return name
    for slot in reversed(column.slots[1:][-3:]):
        for name in reversed(slot.classes[:2]):
            words = [word for word in words_of(name) if len(word) > 2 and word not in _STYLING]
            # Generated names seldom are words, and frameworks give an element many.
            is_chosen = len(slot.classes) < 3 and not name.startswith(("css-", "sc-", "_"))
            if words and (
                field_names.concept_of(words[-1]) or (is_chosen and _WORD.fullmatch(words[-1]))
            ):
                return words[-1]
    kinds = Counter({k[3:]: v for k, v in column.features.items() if k[:3] == "is_" and v > 0.7})
    for kind in ("price", "date", "age", "year", "rating", "percent", "phone", "url", "email"):
        if kind in kinds:
            return kind
    units = words_of(" ".join((*column.source.marks, column.trail if kinds else "")))
    if 0 < len(units) < 3:
        return "_".join(units)
    return "rank" if column.features["counts_up"] else "number" if "integer" in kinds else "text"
