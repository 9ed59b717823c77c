"""Adding labels to a saved table. Only what the table does not give already is learned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.page import Element, Page, Position
from wiescrapy.records import Record, as_list
from wiescrapy.records.templates.shape import shape_of
from wiescrapy.urls import redact
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.compact import restore
from wiescrapy.wrapper.model import Addition, Model, TableEdits
from wiescrapy.wrapper.other_kinds import OtherKind, is_of_other_kind
from wiescrapy.wrapper.places import Picked, is_same_value, is_within
from wiescrapy.wrapper.saved_table import SavedTable
from wiescrapy.wrapper.schema import leaves
from wiescrapy.wrapper.table_edits import KEY, RowFinder, apply_edits, row_signatures

Learn = Callable[[list[Example]], Model]

_KEYS_TRIED = 2


class _Rows:
    """What the table finds on a labelled page."""

    def __init__(self, table: SavedTable, page: Page) -> None:
        self.page, self._is_list = page, table.reads_lists
        self.found, self.texts = table.read(page, force=True)

    @cached_property
    def keys(self) -> list[str]:
        """The columns that tell rows apart best."""
        values = defaultdict(set)
        for name, text in (pair for record in self.texts for pair in record.items()):
            if isinstance(text, str) and "://" not in text:
                values[name].add(text)
        return sorted(values, key=lambda name: (-len(values[name]), name not in {"title", "name"}))

    def of(self, record: Record) -> int | None:
        """Return the row that some values stand in."""
        if not self._is_list:
            return 0 if self.texts else None
        picked = next((v for _, v in leaves(record) if isinstance(v, Picked)), None)
        element = picked.element(self.page) if picked else None
        if picked is None or element is None:
            values = {text for _, text in leaves(record)}
            shared = [len(values & {text for _, text in leaves(row)}) for row in self.texts]
            return shared.index(max(shared)) if any(shared) else None
        if any(self.found.extents) and not picked.is_in_data:
            return RowFinder(self.found.extents).around(element)
        return self._with_key_beside(element) if self.keys else None

    def _with_key_beside(self, element: Element) -> int | None:
        keys = [fold(str(record.get(self.keys[0]))) for record in self.texts]
        for above in element.iterancestors():
            texts = {fold(str(text)) for text in above.itertext()}
            if rows := [row for row, key in enumerate(keys) if key in texts]:
                return rows[0] if len(rows) == 1 else None
        return None

    def key(self, row: int, name: str) -> Record:
        """Return a row's value in a column as a label."""
        place = next((each for each in self.found.locations[row] if each.field == name), None)
        return {KEY: Picked.at(place.text, Position(place.element))} if place else {}


class _Label(NamedTuple):
    rows: _Rows
    row: int | None
    record: int
    value: Any

    def found(self, source: str) -> list[Any]:
        return [] if self.row is None else as_list(self.rows.texts[self.row].get(source))

    def is_given_by(self, source: str) -> bool:
        """Whether a column has its values, and from no other place."""
        page, texts, entries = self.rows.page, self.found(source), as_list(self.value)
        if not all(any(is_same_value(page, str(e), str(text)) for text in texts) for e in entries):
            return False
        position, places = self._position(), self.rows.found.locations[self.row or 0]
        # A table knows the record that a link is in, and no more.
        held = [each.element for each in places if each.field == source and "://" not in each.text]
        if position is None or not held:
            return True
        return is_within(position.element, held[0]) or is_within(held[0], position.element)

    def columns(self) -> list[str]:
        """Return the columns that have just this value, in just its place."""
        if (position := self._position()) is None or self.row is None:
            return []
        return [
            name
            for name, held in self.rows.texts[self.row].items()
            if isinstance(held, list) == isinstance(self.value, list)
            and bool(position.attribute) == ("://" in str(held))
            and self.is_given_by(name)
        ]

    def _position(self) -> Position | None:
        picked = as_list(self.value)[0]
        return picked.position(self.rows.page) if isinstance(picked, Picked) else None


def columns_of_labels(table: SavedTable, examples: Sequence[Example]) -> dict[str, list[str]]:
    """Return, for each field, the columns of a list that agree with all its labels."""
    pages = [(each, _Rows(table, each.page)) for each in examples if each.records]
    return {
        name: [column for column in first if all(column in other for other in others)]
        for name, labels in _by_field(pages).items()
        for first, *others in [[label.columns() for label in labels]]
    }


def edit_table(found: Model, edits: TableEdits, examples: Sequence[Example], learn: Learn) -> Model:
    """`edits` has every column, labelled ones too. What the examples teach is added to it."""
    assert found.table is not None
    labelled = [each for each in examples if each.records or each.reject]
    shapes = [sorted(shape_of(each.page.abridged().root)) for each in labelled]
    shapes = [shape for shape in shapes if shape not in found.table.shapes]
    model = replace(found, table=replace(found.table, shapes=found.table.shapes + shapes))
    kept = [restore(stored, number) for number, stored in enumerate(found.examples, 1)]
    empty = [each.page for each in examples if not (each.records or each.reject)]
    # The user has seen only the first of the pages that it was found on. Any other may be wrong.
    seen = [each for each in kept if each.url not in {redact(page.url or "") for page in empty}]
    with_records = [each.page for each in (*(seen or kept)[:1], *labelled)]
    model.other_kinds = [OtherKind.of(page, with_records) for page in empty]
    is_right = [not is_of_other_kind(each.page, model.other_kinds) for each in kept]
    model.examples, kept = list(compress(found.examples, is_right)), list(compress(kept, is_right))
    assert model.table is not None
    pages = [(each, _Rows(model.table, each.page)) for each in labelled]
    edits = replace(edits, columns=dict(edits.columns))
    edits.rejected = sorted({mark for pair in pages for mark in _rejected(*pair)})
    edits.additions = list(_additions(edits, pages, model.reads_lists, learn))
    is_changed = any(name != c.source or c.is_retyped for name, c in edits.columns.items())
    if is_changed or edits.left_out or edits.rejected or edits.additions:
        _describe(model, edits, kept)
    return model


def _rejected(example: Example, rows: _Rows) -> Iterator[str]:
    """A row is known by its kind if no record is of that kind, and else by its values."""
    numbers = {rows.of(dict(record)) for record in example.reject}
    signatures = list(map(row_signatures, rows.texts, rows.found.extents)) if numbers else []
    usual = {kind for number, (kind, _) in enumerate(signatures) if number not in numbers}
    for kind, values in (signatures[number] for number in numbers if number is not None):
        yield values if kind in usual else kind


def _by_field(pages: list[tuple[Example, _Rows]]) -> dict[str, list[_Label]]:
    by_field = defaultdict(list)
    for example, rows in pages:
        for number, record in enumerate(example.records):
            for name, value in record.items():
                is_placed = isinstance(as_list(value)[0], Picked)
                row = rows.of({name: value} if is_placed else dict(record))
                by_field[name].append(_Label(rows, row, number, value))
    return by_field


def _additions(
    edits: TableEdits, pages: list[tuple[Example, _Rows]], is_list: bool, learn: Learn
) -> Iterator[Addition]:
    further: dict[_Rows, dict[int, Record]] = defaultdict(lambda: defaultdict(dict))
    for name, labels in _by_field(pages).items():
        source, own = edits.columns[name].source, [each for each in labels if each.row is not None]
        if is_list and not (source or own):
            yield Addition(learn(_examples(name, labels, complete=True)), "page")
            continue
        for label in (each for each in labels if each.row is None):
            further[label.rows][label.record][name] = label.value
        if any(each.found(source) and not each.is_given_by(source) for each in own):
            edits.columns[name] = replace(edits.columns[name], source="")  # it was corrected
            edits.left_out = [*edits.left_out, source]
        else:
            own = [each for each in own if not each.found(source)]
        if own and is_list:
            yield _in_each_row(name, own, learn)
        elif own:
            yield Addition(learn(_examples(name, own, complete=True)), "page")
    if further:
        examples = [
            Example(rows.page, list(records.values()), None, not is_list, name=rows.page.url)
            for rows, records in further.items()
        ]
        yield Addition(learn(examples), "new")


def _in_each_row(name: str, labels: list[_Label], learn: Learn) -> Addition:
    """With another value of its row beside it, one label shows what a record is."""
    for key in labels[0].rows.keys[:_KEYS_TRIED]:
        with suppress(InputError):
            if (model := learn(_examples(name, labels, key=key))).reads_lists:
                return Addition(model, "row", key)
    return Addition(learn(_examples(name, labels)), "row")


def _examples(
    name: str, labels: list[_Label], complete: bool = False, key: str = ""
) -> list[Example]:
    records = defaultdict(list)
    for rows, row, _, value in labels:
        records[rows.page].append({} if row is None else rows.key(row, key))
        records[rows.page][-1][name] = value
    return [Example(page, own, None, complete, name=page.url) for page, own in records.items()]


def _describe(model: Model, edits: TableEdits, kept: list[Example]) -> None:
    """Put what the file says of its fields, and its examples, in the terms of the edited table."""
    assert model.table is not None
    sources = {name: column.source for name, column in edits.columns.items()}
    written = [
        apply_edits(edits, each.page, *model.table.read(each.page, True), model.reads_lists)[1]
        for each in kept
    ]
    names = {name for records in written for record in records for name in record}
    model.edits, model.fields = edits, list(sources)
    model.profiles = {n: model.profiles[s] for n, s in sources.items() if s in model.profiles}
    model.types = {
        name: model.types[source]
        for name, source in sources.items()
        if source in model.types and name in names and not edits.columns[name].is_retyped
    }
    pairs = zip(model.examples, written, strict=True)
    model.examples = [replace(stored, records=records) for stored, records in pairs]
