"""Looks at some pages of a template, chooses what to read from them, and says so."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec

from wiescrapy.errors import InputError
from wiescrapy.inputs.fields import parse_fields
from wiescrapy.page import Page
from wiescrapy.records import Record, own_fields
from wiescrapy.records.groups import Candidate, Survey
from wiescrapy.records.lists import Locator
from wiescrapy.records.parts import Part
from wiescrapy.records.readers import Teacher
from wiescrapy.records.template import Rows
from wiescrapy.unlabelled import kinds
from wiescrapy.unlabelled.fields import keys_for
from wiescrapy.unlabelled.migration import MigratedReader
from wiescrapy.unlabelled.offers import shown_offer
from wiescrapy.unlabelled.options import Option, find_options, shown
from wiescrapy.unlabelled.readers import FORMAT, Plan, UnlabelledReader, marked_records
from wiescrapy.unlabelled.supplement import clutter
from wiescrapy.unlabelled.table import Table

KINDS = ("auto", *kinds.KINDS)

_PAGES_SURVEYED = 4
_MOST_PAGES_COMPARED = 12


class UnlabelledTeacher(Teacher):
    """`choice` picks by its number one of the options that a reader's description lists.

    Without `lists`, each page gives one record, as a record's detail page does.
    """

    def __init__(
        self, kind: str = "auto", fields: Any = None, choice: int | None = None, lists: bool = True
    ) -> None:
        if kind not in KINDS:
            raise InputError(f"{kind!r} is no kind of record. Choose from {', '.join(KINDS)}.")
        if choice is not None and choice < 1:
            raise InputError("choice counts from 1.")
        self.kind, self.choice, self.lists = kind, choice, lists
        self.fields = list(parse_fields(fields))
        # Detail pages are told by comparing them. Other kinds need one page only.
        self.least_pages = 1 if lists and kind in {"list", "schema", "article"} else 2

    def find_options(self, surveys: list[Survey]) -> list[Option]:
        return find_options(surveys[:_PAGES_SURVEYED], self.kind, self.lists)

    def fit_table(self, records: list[Part], *how: Any) -> tuple[Table, Rows]:
        return Table.fit(records, *how)

    def restore(self, data: Any) -> UnlabelledReader:
        if data.get("format") == 1:
            return MigratedReader(data)
        plan = msgspec.convert(data, Plan)
        if plan.format != FORMAT:
            raise ValueError(plan.format)
        return UnlabelledReader(plan)

    def fit(self, pages: Sequence[Page], known: Sequence[Any] = ()) -> UnlabelledReader:
        surveys = [Survey(page) for page in pages]
        if self.lists and self.kind in {"auto", "list"}:
            # The same list in another design of page keeps its columns.
            for reader in known:
                locator = reader.plan.locator
                if locator and locator.find(surveys[0], in_place=self.kind == "auto"):
                    return UnlabelledReader(reader.plan)
        options = self.find_options(surveys)
        if self.choice and self.choice > len(options):
            lines = [f"there is no choice {self.choice} on this page.", *_listed(options, None)]
            return UnlabelledReader(Plan(FORMAT, "none", lines))
        for option in options[self.choice - 1 : self.choice] if self.choice else options:
            reader = UnlabelledReader(Plan(FORMAT, option.kind, fields=self.fields))
            records = self._fit_option(reader, option, surveys)
            if any(records):
                reader.members = dict(zip(pages, records, strict=False))
                _describe(reader.plan, option, [each for found in records for each in found])
                reader.plan.description += _listed(options, option)
                return reader
            if self.fields and option.kind == "list":
                break  # another kind of record would be no answer to what was asked
        return UnlabelledReader(Plan(FORMAT, "none", [self._why_nothing(options)]))

    def _fit_option(
        self, reader: UnlabelledReader, option: Option, surveys: list[Survey]
    ) -> list[list[Record]]:
        """Complete the reader's plan, and return the records of the first pages or of all."""
        plan, pages = reader.plan, [each.page for each in surveys[:_MOST_PAGES_COMPARED]]
        if option.address:
            plan.address = option.address
            _say_keys(plan, next(iter(option.address.read(pages[0]) or ()), {}))
            return [reader.read(page) or [] for page in pages[:1]]
        if option.candidate:
            return self._fit_list(reader, option.candidate, surveys)
        if option.kind == "detail":
            if len(pages) == 1 and not plan.fields and not _shows_values(pages[0]):
                return []
            return [[record] if record else [] for record in self._compare(reader, pages, None)]
        plan.main_only = self.kind == "auto" or not self.lists or bool(plan.fields)
        adds_columns = self.kind == "auto" and pages[0].json is None
        marked = [marked_records(page, plan) for page in (pages if adds_columns else pages[:4])]
        if adds_columns and not plan.fields:
            plan.left_out = left_out = clutter([each[0] for each in marked if each])
            marked = [
                [{k: v for k, v in r.items() if k not in left_out} for r in m] for m in marked
            ]
        firsts = [next(iter(each), {}) for each in marked]
        _say_keys(plan, next(filter(None, firsts), {}))
        own = self._compare(reader, pages, firsts) if adds_columns else [{} for _ in pages]
        return [reader.from_marked(*each) for each in zip(pages, marked, own, strict=False)]

    def _fit_list(
        self, reader: UnlabelledReader, candidate: Candidate, surveys: list[Survey]
    ) -> list[list[Record]]:
        locator = reader.plan.locator = Locator.of(candidate)
        groups = [
            locator.parts(s.page, candidate.items if candidate.page is s.page else locator.find(s))
            for s in surveys
        ]
        parts = [part for group in groups for part in group]
        reader.plan.table, rows = self.fit_table(parts, False, self.fields)
        records = iter(reader.from_rows(rows))
        return [list(filter(None, [next(records) for _ in group])) for group in groups]

    def _compare(
        self, reader: UnlabelledReader, pages: list[Page], marked: list[Record] | None
    ) -> list[Record]:
        """Return each page's own values. `marked` has what its markup or its article gives."""
        # Copies of a page would leave nothing that varies.
        distinct = {tuple(page.texts.strings): n for n, page in enumerate(pages)}
        distinct.pop((), None)
        if not distinct:
            return [{} for _ in pages]
        roots = [Part.of(pages[n], pages[n].root) for n in distinct.values()]
        known = marked and [own_fields(marked[n]) for n in distinct.values()]
        is_article = reader.plan.kind == "article"
        reader.plan.table, rows = self.fit_table(roots, True, self.fields, known, is_article)
        by_text = dict(zip(distinct, reader.from_rows(rows), strict=True))
        return [dict(by_text.get(tuple(page.texts.strings), {})) for page in pages]

    def _why_nothing(self, options: list[Option]) -> str:
        if options and self.fields:
            names = ", ".join(field.name for field in self.fields)
            return f"no records: no column looks like {names}. Leave out fields to see them all."
        wanted = {
            "auto": "list, schema.org data, article or labelled values",
            "list": "repeated records or table",
            "schema": "JSON-LD, microdata or Open Graph",
            "article": "main text",
            "detail": "values that vary or are labelled",
        }
        return f"no records: the page has no {wanted[self.kind]}."


def _shows_values(page: Page) -> bool:
    """Whether a page, with no other to compare it with, plainly has a price or labelled values."""
    elements = (page.texts.nodes[pair.start].element for pair in page.pairs if pair.form != "word")
    labelled = sum(page.regions[each] == "content" for each in elements)
    return labelled > 1 or shown_offer(page) is not None


def _say_keys(plan: Plan, record: Record) -> None:
    keys = keys_for(plan.fields, own_fields(record))
    plan.description = [f"{name} is its {key}." for name, key in keys.items()]


def _describe(plan: Plan, option: Option, records: list[Record]) -> None:
    """Say which columns there are, and what each of `fields` got."""
    examples = {name: value for each in records[::-1] for name, value in own_fields(each).items()}
    names = dict.fromkeys(name for each in records for name in own_fields(each))
    said = {line.partition(" is ")[0] for line in plan.description}
    for name in (field.name for field in plan.fields):
        if name not in names:
            plan.description.append(f"{name} is left out: no column looks like it.")
        elif name not in said and plan.table and name in plan.table.columns:
            origin = plan.table.columns[name].origin
            plan.description.append(f"{name} is {origin}, as in {shown(examples[name])}.")
    plan.description[:0] = [f"{option.summary}, with {', '.join(names)}."]


def _listed(options: list[Option], chosen: Option | None) -> list[str]:
    return [
        f"also seen, as choice={number}: {option.summary}."
        for number, option in enumerate(options, 1)
        if option is not chosen
    ]
