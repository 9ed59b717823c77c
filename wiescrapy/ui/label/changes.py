"""The changes that a user can make on a page. Each takes what the page shows to a new state."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from wiescrapy.errors import InputError
from wiescrapy.records import Record, as_list
from wiescrapy.ui.label.jobs import State
from wiescrapy.ui.label.reading import Reading
from wiescrapy.ui.label.sheets import Labels
from wiescrapy.unlabelled.column_types import settle
from wiescrapy.values.types import check_type

_AS_SHOWN = {"amount": "number", "count": "number", "rating": "number", "integer": "number"}


def check_name(name: str, taken: Iterable[str] = ()) -> None:
    if not name or name.startswith("_"):
        raise InputError("a field needs a name that does not begin with _.")
    if name in taken:
        raise InputError(f"a field cannot be called {name!r}: that name is taken.")


def rename(reading: Reading, old: str, new: str) -> State:
    """Rename a field on every page, with its type; with no new name, remove it."""
    state, table = reading.state, reading.state.table
    if new:
        check_name(new, state.fields)
    if table and old not in state.fields:  # a key of JSON that the first pages lacked
        table = replace(table, examples={**table.examples, old: ""}).with_column(old, old)
        table = replace(table, found=replace(table.found, fields=[*table.found.fields, old]))

    def renamed(records: Iterable[Record]) -> list[Record]:
        changed = ({new if k == old else k: v for k, v in each.items()} for each in records)
        return [kept for each in changed if (kept := {k: v for k, v in each.items() if k})]

    labels = {
        sheet: _edited(own, renamed(own.records), renamed(own.reject))
        for sheet, own in state.labels.items()
    }
    types = dict(state.types)
    for name in [name for name in types if name == old or name.startswith(f"{old}.")]:
        kind = types.pop(name)
        types |= {new + name.removeprefix(old): kind} if new else {}
    kept = {sheet: own for sheet, own in labels.items() if own}
    return replace(state, labels=kept, types=types, table=table and table.renamed(old, new))


def type_of(state: State, field: str) -> str:
    found = state.table.types.get(state.table.columns.get(field, "")) if state.table else None
    kind = (state.types.get(field) or found or "text").partition(":")[0]
    return _AS_SHOWN.get(kind, kind)


def retype(reading: Reading, field: str, kind: str) -> State:
    state = reading.state
    check_type(field, kind, ["list", "boolean"] if state.table else [])
    state = replace(
        state, types={name: each for name, each in state.types.items() if name != field}
    )
    if kind == type_of(state, field):
        return state
    if state.table:  # a learned wrapper settles its decimal marks itself
        texts = [p.text for places in reading.found.locations for p in places if p.field == field]
        kind = settle(kind, texts, reading.page.language) or kind
    return replace(state, types={**state.types, field: kind})


def add_column(reading: Reading, source: str, taken: Iterable[str]) -> State:
    state, name = reading.state, source
    if not (state.table and source in state.table.hidden):
        raise InputError(f"there is no column {source!r} to add.")
    names = {*state.fields, *taken}
    while name in names:
        name = f"page_{name}" if reading.sheet.own else f"{name}_2"
    return replace(state, table=state.table.with_column(source, name))


def accept(reading: Reading, rows: Iterable[int]) -> State:
    """Make rows labels, each in the place of the record that it is. A table stays as it is."""
    if reading.state.table:
        return reading.state
    records = list(reading.labels.records)
    numbers = {row: number for number, row in reading.row_of_record.items()}
    for row in rows:
        number = numbers.get(row, len(records))
        records[number : number + 1] = [reading.as_labels(row)]
    complete = reading.labels.complete if reading.labels.records else reading.has_one_record
    return reading.state.relabelled(reading.sheet, Labels(records, reading.labels.reject, complete))


def reject(reading: Reading, row: int) -> State:
    labels = replace(reading.labels, reject=[*reading.labels.reject, reading.as_labels(row)])
    if not (reading.state.table or labels.records):
        if len(reading.found.records) > 1:
            raise InputError("accept a right record on this page first, or tick “No records here”.")
        labels = replace(labels, complete=True)
    return reading.state.relabelled(reading.sheet, labels)


def take_back(reading: Reading, number: int) -> State:
    labels = reading.labels
    kept = [record for n, record in enumerate(labels.reject) if n != number]
    complete = labels.complete and bool(labels.records or kept)
    return reading.state.relabelled(reading.sheet, Labels(labels.records, kept, complete))


def unlabel(reading: Reading, number: int, field: str | None = None, entry: int = 0) -> State:
    """Remove a labelled record, or one value of it."""
    records = [dict(record) for record in reading.labels.records]
    if field is None:
        records[number] = {}
    elif rest := [text for n, text in enumerate(as_list(records[number][field])) if n != entry]:
        records[number][field] = rest
    else:
        del records[number][field]
    labels = _edited(reading.labels, list(filter(None, records)), reading.labels.reject)
    return reading.state.relabelled(reading.sheet, labels)


def _edited(labels: Labels, records: list[Record], rejected: list[Record]) -> Labels:
    """“No records” and “no other records” are not the same promise."""
    return Labels(records, rejected, labels.complete and bool(records) == bool(labels.records))
