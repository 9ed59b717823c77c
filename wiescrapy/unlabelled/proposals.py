"""The table that some pages give with no labels, with spare columns for a person to add."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from msgspec.structs import replace

from wiescrapy.page import Page
from wiescrapy.records.candidates import find_candidates
from wiescrapy.records.features import compare, describe
from wiescrapy.records.groups import Survey
from wiescrapy.records.lists import Locator
from wiescrapy.records.parts import Part
from wiescrapy.records.template import Rows, Template
from wiescrapy.unlabelled.naming import name_columns
from wiescrapy.unlabelled.options import Option, list_summary
from wiescrapy.unlabelled.readers import UnlabelledReader
from wiescrapy.unlabelled.selection import rate
from wiescrapy.unlabelled.table import Table
from wiescrapy.unlabelled.teacher import UnlabelledTeacher

_MOST_SPARE_COLUMNS = 60


class Proposal(NamedTuple):
    reader: UnlabelledReader
    options: list[str]
    """What the pages offer, as `choice` numbers it from 1."""
    choice: int
    spare: Table | None
    """Other readings of the table's records. Its template has the slots of both."""
    examples: dict[str, str]
    """A value of each spare column."""


class _Teacher(UnlabelledTeacher):
    """It remembers what it has looked at, which a crawl's teacher has no room for."""

    options: list[Option]
    records: list[Part]

    def find_options(self, surveys: list[Survey]) -> list[Option]:
        self.options = [_on_page(option, surveys[0]) for option in super().find_options(surveys)]
        return self.options

    def fit_table(self, records: list[Part], *how: Any) -> tuple[Table, Rows]:
        self.records = records
        return super().fit_table(records, *how)


def _on_page(option: Option, survey: Survey) -> Option:
    """Describe a list by the page that the user sees, though it was best seen on another."""
    items = Locator.of(option.candidate).find(survey) if option.candidate else []
    return option._replace(summary=list_summary(survey.page, items)) if items else option


def propose(pages: Sequence[Page], choice: int | None = None, lists: bool = True) -> Proposal:
    """The pages are of one template. With no `choice`, it is the table that `scrape` gives."""
    teacher = _Teacher(choice=choice, lists=lists)
    reader = teacher.fit(pages)
    summaries = [option.summary for option in teacher.options]
    chosen = (n for n, each in enumerate(summaries, 1) if reader.description[0].startswith(each))
    spare, examples = _spare(reader, teacher.records) if reader.plan.table else (None, {})
    return Proposal(reader, summaries, choice or next(chosen, 0), spare, examples)


def _spare(reader: UnlabelledReader, records: list[Part]) -> tuple[Table, dict[str, str]]:
    table = reader.plan.table
    assert table is not None
    # The same records are set out again, and so their slots get the same numbers.
    rows = Rows(Template(table.template.whole_pages), records)
    candidates = find_candidates(rows)
    describe(candidates, rows)
    shown = [source.read(rows) for column in table.columns.values() for source in column.sources]
    spare = [c for readings in candidates.values() for c in readings if c.values not in shown]
    compare(spare)
    rate(spare)
    spare = sorted(spare, key=lambda each: -each.worth)[:_MOST_SPARE_COLUMNS]
    taken = {*table.names, *table.reserved, "title", "currency"}
    named = {name: column for column, name in name_columns(spare, taken).items()}
    both = Table(rows.template, deepcopy(table.columns))
    both.add(named, rows)
    both.columns = {
        name: replace(each, twin="", blank="", currency="")
        for name, each in both.columns.items()
        if name in named
    }
    return both, {name: column.sample(1)[0] for name, column in named.items()}
