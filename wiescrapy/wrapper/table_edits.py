"""Reading a saved table with a person's edits: names, types, rejected rows and labelled fields."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from wiescrapy.page import Element, Page
from wiescrapy.page.paths import class_step
from wiescrapy.records import UNPARSED, Record
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.model import Addition, TableEdits
from wiescrapy.wrapper.schema import leaves

KEY = "(the row)"


@dataclass
class _Row:
    number: int | None
    """Among the table's own rows, if it is one."""
    confidence: float
    found: Record = field(default_factory=dict)
    written: Record = field(default_factory=dict)
    added: Record = field(default_factory=dict)
    locations: list[Location] = field(default_factory=list)
    """Those of the added values."""


class RowFinder:
    """Tells which of a list's rows an element stands in."""

    def __init__(self, extents: Iterable[Sequence[Element]]) -> None:
        self._rows = {each: row for row, extent in enumerate(extents) for each in extent}

    def around(self, element: Element) -> int | None:
        lineage = (element, *element.iterancestors())
        return next((self._rows[each] for each in lineage if each in self._rows), None)


def row_signatures(written: Record, extent: Sequence[Element]) -> tuple[str, str]:
    """Return a row's kind, and its values. Links are left out, as a saved page changes them."""
    markup = class_step(extent[0]) if extent else ""
    values = [str(text) for _, text in leaves(written) if "://" not in str(text)]
    return f"{markup} with {', '.join(sorted(written))}", " | ".join(values)


def apply_edits(
    edits: TableEdits, page: Page, found: Extraction, texts: list[Record], is_list: bool
) -> tuple[Extraction, list[Record]]:
    """Take and return what `SavedTable.read` does."""
    rows = [
        _Row(number, *each)
        for number, each in enumerate(zip(found.confidences, found.records, texts, strict=True))
    ]
    for addition in sorted(edits.additions, key=lambda each: each.scope != "new"):
        if rows or addition.scope == "new":
            _add(addition, page, found, rows, is_list)
    if rejected := set(edits.rejected):
        rows = [
            row
            for row in rows
            if row.number is None
            or rejected.isdisjoint(row_signatures(row.written, found.extents[row.number]))
        ]
    if any(row.number is None for row in rows):
        order = {element: number for number, element in enumerate(page.root.iter())}
        rows.sort(key=lambda row: order[_extent(row, found)[0]] if _extent(row, found) else 0)
    composed = [(row, *pair) for row in rows if (pair := _compose(edits, row))[0]]
    records, written = [each[1] for each in composed], [each[2] for each in composed]

    def locations(row: _Row) -> list[Location]:
        own = [] if row.number is None else found.locations[row.number]
        named = ((name, column.source) for name, column in edits.columns.items())
        own = [p._replace(field=name) for name, source in named for p in own if p.field == source]
        given = {each.field for each in own}
        return own + [each for each in row.locations if each.field not in given]

    fits = found.fits or any(row.number is None for row in rows)
    return replace(
        found,
        fits=fits,
        fit=max(found.fit, 0.5 * fits),
        records=records,
        confidences=[row.confidence for row, *_ in composed],
        unparsed=dict(Counter(name for record in records for name in record.get(UNPARSED, ()))),
        texts=[pair for record in written for pair in leaves(record)],
        locate=lambda: [locations(row) for row, *_ in composed],
        outline=lambda: [_extent(row, found) for row, *_ in composed],
    ), written


def _extent(row: _Row, found: Extraction) -> list[Element]:
    if row.number is not None:
        return found.extents[row.number]
    return [each.element for each in row.locations if each.element.getparent() is not None]


def _add(
    addition: Addition, page: Page, found: Extraction, rows: list[_Row], is_list: bool
) -> None:
    # The table has judged the page already, unless these are to be rows of their own.
    read = addition.model.read(page) if addition.scope == "new" else addition.model.read(page, 0.0)
    finder = RowFinder(found.extents if read.records and addition.scope != "page" else ())
    keys = [fold(str(row.written.get(addition.key))) for row in rows]
    for record, places, sure in zip(read.records, read.locations, read.confidences, strict=True):
        places = sorted(places, key=lambda each: each.field == KEY)
        number = next((n for p in places if (n := finder.around(p.element)) is not None), None)
        if addition.scope == "page":
            targets = rows
        elif addition.scope == "new":
            targets = [_Row(None, sure)] if number is None and (is_list or not rows) else []
            rows += targets
        elif number is not None:
            targets = [rows[number]]
        else:  # it was read from data
            key = fold(record[KEY]) if KEY in record else None
            targets = [rows[keys.index(key)]] if key and keys.count(key) == 1 else []
        for row in targets:
            new = record.keys() - row.added.keys() - {KEY}
            row.added |= {name: record[name] for name in new}
            row.locations += [each for each in places if each.field in new]


def _typed(value: Any, declared: str) -> Any:
    from wiescrapy.unlabelled.column_types import as_declared

    if not isinstance(value, list) or declared in {"", "text", "list"}:
        return as_declared(value, declared)
    entries = [as_declared(each, declared) for each in value]
    return None if None in entries else entries


def _retyped(value: Any, text: Any, declared: str) -> Any:
    """A number that the table has read stays as it is: its text adds only a currency."""
    if text is None:
        return _typed(value, declared)
    typed = _typed(text, declared)
    if type(value) not in (int, float) or not declared.startswith(("number", "price")):
        return typed
    return typed | {"amount": value} if isinstance(typed, dict) else _typed(value, declared)


def _compose(edits: TableEdits, row: _Row) -> tuple[Record, Record]:
    """Return a row under the person's names: typed, and as the page writes it."""
    record: Record = {}
    written: Record = {}
    unparsed, as_text = {}, row.found.get(UNPARSED, {})
    for name, column in edits.columns.items():
        value: Any = row.found.get(column.source)
        text = row.written.get(column.source, as_text.get(column.source))
        if value is None and text is None:
            if name not in row.added:
                record |= {name: None} if column.source in row.found else {}  # JSON's null
                continue
            value = _typed(text := row.added[name], column.type)
        elif column.is_retyped:
            value = _retyped(value, text, column.type)
        written |= {} if text is None else {name: text}
        if value is None:
            unparsed[name] = str(row.found[column.source]) if text is None else text
        elif column.type.startswith("price") and isinstance(value, dict):
            record[name] = value["amount"]
            if column.currency and value["currency"]:
                record[column.currency] = value["currency"]
        else:
            record[name] = value
    # JSON and schema.org data may have keys that the first pages lacked.
    known = {*edits.left_out, *edits.columns, *(each.source for each in edits.columns.values())}
    others = {name: value for name, value in row.found.items() if name not in {*known, UNPARSED}}
    return record | others | ({UNPARSED: unparsed} if unparsed else {}), written
