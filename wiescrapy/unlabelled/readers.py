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
        self.hands_over = plan.kind in {"list", "detail"}
        self._members = members or {}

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
        return known if known is not None else self.read(page) or []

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
        return [
            with_columns(record, own if not number else {}, plan.fields)
            for number, record in enumerate(marked_records(page, plan))
        ] or None

    def as_examples(self, records: Sequence[Record]) -> list[Record]:
        """A wrapper can learn only what stands on the page as it is."""
        if self.hands_over:
            return super().as_examples(records)
        names = ("name", "title", "author", "price", "sku", "brand", "ingredients", "instructions")
        kept = {*names, *self.plan.fields, *(self.plan.table.columns if self.plan.table else ())}
        return super().as_examples(
            [{n: v for n, v in own_fields(each).items() if n in kept} for each in records[:1]]
        )

    def to_json(self) -> Any:
        return msgspec.to_builtins(self.plan)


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
