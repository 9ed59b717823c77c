"""The readers of one template, one for each kind of page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec

from wiescrapy.page import Page
from wiescrapy.records import Record, own_fields
from wiescrapy.teaching.teacher import Reader
from wiescrapy.unlabelled.article import article_record
from wiescrapy.unlabelled.candidates import Survey
from wiescrapy.unlabelled.concepts import concept_of
from wiescrapy.unlabelled.lists import Locator
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.schema import schema_records
from wiescrapy.unlabelled.table import Table
from wiescrapy.unlabelled.values import words_of

FORMAT = 1

_TAUGHT = ("name", "title", "author", "price", "sku", "brand", "ingredients", "instructions")
_PAGES_NOTED = 64


class Plan(msgspec.Struct, omit_defaults=True):
    """All that a reader knows, as it is stored."""

    format: int
    kind: str
    """`list`, `detail`, `schema`, `article`, or `none` for pages with nothing to give."""
    description: list[str] = []
    fields: list[str] = []
    locator: Locator | None = None
    table: Table | None = None
    """For `schema` and `article`, columns to add to theirs."""
    main_only: bool = False


class UnlabelledReader(Reader):
    def __init__(self, plan: Plan, members: dict[Page, list[Record]] | None = None) -> None:
        self.plan = plan
        self._is_table = plan.kind in {"list", "detail"}
        # A list's reader is already faster than a wrapper with as many columns.
        self.hands_over = plan.kind == "detail"
        self._members = members or {}
        self._as_written: dict[str, Record] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.plan,)

    @property
    def kind(self) -> str:
        return self.plan.kind

    @property
    def description(self) -> list[str]:
        """What was chosen, what else was seen, and which column each name of `fields` got."""
        return self.plan.description

    def read_member(self, page: Page) -> list[Record]:
        known = self._members.pop(page, None)
        return (self.read(page) or []) if known is None else self._noted(page, known)

    def read(self, page: Page) -> list[Record] | None:
        plan = self.plan
        if plan.locator and plan.table:
            items = plan.locator.find(Survey(page))
            return list(filter(None, plan.table.read(plan.locator.parts(page, items)))) or None
        if plan.kind == "none":
            return None
        own = plan.table.read([Part.of(page, page.root)])[0] if plan.table else {}
        if plan.table and plan.kind == "detail":
            return [own] if 3 * len(own) >= len(plan.table.order) and own else None
        records = [
            with_columns(record, own if not number else {}, plan.fields)
            for number, record in enumerate(marked_records(page, plan))
        ]
        return self._noted(page, records) or None

    def as_examples(self, records: Sequence[Record]) -> list[Record]:
        if self._is_table:
            return super().as_examples(records)
        return [self._as_written.get(repr(own_fields(record)), {}) for record in records[:1]]

    def _noted(self, page: Page, records: list[Record]) -> list[Record]:
        """Note how a page writes its main thing: a wrapper learns only what stands there."""
        if records and not self._is_table:
            record, text = own_fields(records[0]), page.texts.join(0, len(page.texts.nodes))
            names = {
                *_TAUGHT,
                *self.plan.fields,
                *(self.plan.table.columns if self.plan.table else ()),
            }
            written = {n: _spelled(v, text, page.html) for n, v in record.items() if n in names}
            self._as_written[repr(record)] = {name: v for name, v in written.items() if v}
            if len(self._as_written) > _PAGES_NOTED:
                del self._as_written[next(iter(self._as_written))]
        return records

    def to_json(self) -> Any:
        return msgspec.to_builtins(self.plan)


def _spelled(value: Any, text: str, html: str) -> Any:
    """Return a value as the page's text, or else its source, has it; None if neither does."""
    if isinstance(value, list):
        entries = [_spelled(each, text, html) for each in value]
        return entries if all(entries) else None
    forms = [str(value)]
    if isinstance(value, int | float):
        forms[:0] = [f"{value:,.2f}", f"{value:.2f}", f"{value:,}"]
        forms += [form.translate(str.maketrans(",.", ".,")) for form in forms]
        forms.sort(key=len, reverse=True)
    return next((form for source in (text, html) for form in forms if form in source), None)


def marked_records(page: Page, plan: Plan) -> list[Record]:
    if plan.kind == "schema":
        return schema_records(page, plan.main_only)
    return [record] if (record := article_record(page)) else []


def with_columns(record: Record, columns: Record, fields: Sequence[str]) -> Record:
    """Return a thing or article with a table's columns beside its own; of those, only `fields`."""
    if not fields:
        said = list(record.values())
        return record | {n: v for n, v in columns.items() if n not in record and v not in said}
    keys = keys_for(fields, record)
    found = {name: record[keys[name]] if name in keys else columns.get(name) for name in fields}
    return {name: value for name, value in found.items() if value is not None}


def keys_for(fields: Sequence[str], record: Record) -> dict[str, str]:
    """Return the key of a thing or article that each name means, where one plainly does."""
    chosen = {}
    for name in fields:
        words, concept = set(words_of(name)), concept_of(name)
        ranks = {}
        for key in own_fields(record):
            last = words_of(key.rpartition(".")[2])
            if words == set(words_of(key)):
                ranks[key] = 0
            elif words and words <= set(last):
                ranks[key] = len(last) + key.count(".")
            elif concept in _SYNONYMS and key in _SYNONYMS[concept] and len(words) == 1:
                ranks[key] = 1
        if ranks:
            chosen[name] = min(ranks, key=ranks.__getitem__)
    return chosen


_SYNONYMS = {
    "title": ("name", "title", "headline"),
    "description": ("description", "text"),
    "date": ("date", "datePublished", "datePosted", "startDate"),
    "stock": ("availability",),
    "phone": ("telephone",),
    "steps": ("instructions",),
    "rating": ("aggregateRating.ratingValue",),
}
