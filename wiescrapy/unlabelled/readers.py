"""The reader of one template, and the plan that it is stored as."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec

from wiescrapy.inputs.fields import Field
from wiescrapy.page import Element, Page
from wiescrapy.records import UNPARSED, Record, own_fields
from wiescrapy.records.columns import elements_of
from wiescrapy.records.groups import Survey
from wiescrapy.records.lists import Locator
from wiescrapy.records.parts import Part
from wiescrapy.records.readers import Reader
from wiescrapy.records.template import Rows
from wiescrapy.unlabelled.article import article_record
from wiescrapy.unlabelled.column_types import as_declared
from wiescrapy.unlabelled.fields import keys_for
from wiescrapy.unlabelled.json_records import Address
from wiescrapy.unlabelled.schema import schema_records
from wiescrapy.unlabelled.table import Table

FORMAT = 2

_TAUGHT = ("name", "title", "author", "price", "sku", "brand", "ingredients", "instructions")
_RECORDS_NOTED = 4000


class Plan(msgspec.Struct, omit_defaults=True):
    """All that a reader knows, as it is stored."""

    format: int
    kind: str
    """`list`, `detail`, `schema`, `article`, or `none` for pages with nothing to give."""
    description: list[str] = []
    fields: list[Field] = []
    locator: Locator | None = None
    address: Address | None = None
    """Where the records are, if they are JSON."""
    table: Table | None = None
    """For `schema` and `article`, columns to put beside theirs, or in their place."""
    main_only: bool = False
    left_out: list[str] = []
    """A thing's properties that repeat another, or that are about its page or its reviews."""


class UnlabelledReader(Reader):
    hands_over = False  # it is saved as the wrapper itself

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.members: dict[Page, list[Record]] = {}
        """The records of the pages that it was fitted on, until they are asked for."""
        self._as_written: dict[str, Record] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return UnlabelledReader, (self.plan,)

    @property
    def kind(self) -> str:
        return self.plan.kind

    @property
    def stands_alone(self) -> bool:
        return self.kind == "list"

    @property
    def description(self) -> list[str]:
        """What was chosen, what else was seen, and which column each name of `fields` got."""
        columns = self.plan.table.columns if self.plan.table else {}
        return self.plan.description + [
            f"{name} is missing in the first rows, which all had {column.earlier!r} there."
            for name, column in columns.items()
            if column.earlier
        ]

    def read_member(self, page: Page) -> list[Record]:
        known = self.members.pop(page, None)
        return (self.read(page) or []) if known is None else known

    def read(self, page: Page) -> list[Record] | None:
        plan = self.plan
        if plan.address:
            found = plan.address.read(page)
            return None if found is None else self.from_json(found)
        if plan.kind == "none" or (page.json is not None and plan.kind != "schema"):
            return None
        if plan.locator and plan.table:
            parts = self._parts(page)
            return list(filter(None, self.from_rows(plan.table.read(parts)))) if parts else None
        marked = [] if plan.kind == "detail" else marked_records(page, plan)
        if plan.table is None:
            return self.from_marked(page, marked, {}) or None
        (texts,) = plan.table.texts(plan.table.read(self._parts(page)))
        own = self._typed(texts)
        if not marked and not (own and plan.table.fits(texts)):
            return None
        return self.from_marked(page, marked, own) or None

    def _parts(self, page: Page) -> list[Part]:
        if locator := self.plan.locator:
            return locator.parts(page, locator.find(Survey(page)))
        return [Part.of(page, page.root)]

    def has_its_list(self, page: Page) -> bool:
        """Whether a page in another design has this reader's list in the same place."""
        if locator := self.plan.locator:
            return bool(locator.find(Survey(page), in_place=True))
        return self.plan.address is not None

    def elements(self, page: Page) -> list[tuple[Part, dict[str, Element]]]:
        """Return each record that `read` gives, with the elements that hold its table's values."""
        if (table := self.plan.table) is None or not (parts := self._parts(page)):
            return []
        rows = table.read(parts)
        held = {name: elements_of(column.sources, rows) for name, column in table.columns.items()}
        return [
            (parts[row], {name: held[name][row] for name in texts if row in held[name]})
            for row, texts in enumerate(table.texts(rows))
            if table.typed(texts)
        ]

    def from_rows(self, rows: Rows) -> list[Record]:
        assert self.plan.table is not None
        return list(map(self._typed, self.plan.table.texts(rows)))

    def _typed(self, texts: Record) -> Record:
        assert self.plan.table is not None
        record = self._in_order(self.plan.table.typed(texts))
        self._note(record, texts)
        return record

    def from_json(self, records: list[Record]) -> list[Record]:
        return list(filter(None, map(self._asked_for, records)))

    def from_marked(self, page: Page, marked: list[Record], own: Record) -> list[Record]:
        """Return a page's things or its article, the first with the page's `own` columns too."""
        records = [self._asked_for(each) for each in marked]
        if not records:
            records = [own]  # some pages of a template lack the markup
        else:
            unparsed = records[0].get(UNPARSED, {}) | own.get(UNPARSED, {})
            # A price and its currency are the markup's, which has been checked against the page.
            kept = {n: v for n, v in records[0].items() if n in {"price", "currency"}}
            both = records[0] | own | kept | ({UNPARSED: unparsed} if unparsed else {})
            records[0] = first = self._in_order(both)
            text = page.texts.join_some(range(len(page.texts.nodes)))
            names = {*_TAUGHT, *own, *(field.name for field in self.plan.fields)} - {"currency"}
            spelled = ((n, _spelled(v, text, page.html)) for n, v in first.items() if n in names)
            self._note(first, {name: value for name, value in spelled if value})
        return list(filter(None, records))

    def _asked_for(self, record: Record) -> Record:
        fields = self.plan.fields
        if not fields:
            return record
        keys = keys_for(fields, own_fields(record))
        found: Record = {}
        for field in (field for field in fields if field.name in keys):
            value = record[keys[field.name]]
            typed = as_declared(value, field.type)
            if typed is None and value is not None:
                found.setdefault(UNPARSED, {})[field.name] = str(value)
            elif isinstance(typed, dict) and field.type.startswith("price"):
                found[field.name] = typed["amount"]
                if currency := typed["currency"] or record.get("currency"):
                    found.setdefault("currency", currency)
            else:
                found[field.name] = typed
        return self._in_order(found)

    def _in_order(self, record: Record) -> Record:
        """Put the user's fields in their order, and what is not a value last."""
        names = [field.name for field in self.plan.fields if field.name in record]
        ordered = {name: record[name] for name in names} | record
        if UNPARSED in ordered:
            ordered[UNPARSED] = ordered.pop(UNPARSED)
        return ordered

    def _note(self, record: Record, written: Record) -> None:
        """Note how a page writes a record: a wrapper learns only what stands there."""
        self._as_written[repr(own_fields(record))] = written
        if len(self._as_written) > _RECORDS_NOTED:
            del self._as_written[next(iter(self._as_written))]

    def as_examples(self, records: Sequence[Record]) -> list[Record]:
        if self.plan.address:
            return super().as_examples(records)
        return [self._as_written.get(repr(own_fields(record)), {}) for record in records]

    def to_json(self) -> Any:
        return msgspec.to_builtins(self.plan)


def _spelled(value: Any, text: str, html: str) -> Any:
    """Return a value as the page's text, or else its source, has it; None if neither does."""
    if isinstance(value, list):
        entries = [_spelled(each, text, html) for each in value]
        return entries if all(entries) else None
    forms = [str(value)]
    if isinstance(value, int | float):
        forms[:0] = [
            f"{value:,.2f}",
            f"{value:.2f}",
            f"{value:,}",
            f"{value:,.10g}",
            f"{value:.10g}",
        ]
        forms += [form.translate(str.maketrans(",.", ".,")) for form in forms]
        forms.sort(key=len, reverse=True)
    return next((form for source in (text, html) for form in forms if form in source), None)


def marked_records(page: Page, plan: Plan) -> list[Record]:
    if plan.kind == "schema":
        return [
            {key: value for key, value in record.items() if key not in plan.left_out}
            for record in schema_records(page, plan.main_only)
        ]
    return [record] if (record := article_record(page)) else []
