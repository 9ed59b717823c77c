"""Records found with no labels, with their places and spare columns, for a person to edit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from wiescrapy.page import Element, Page
from wiescrapy.records.candidates import find_candidates
from wiescrapy.records.columns import Value, elements_of
from wiescrapy.records.features import compare, describe
from wiescrapy.records.groups import Survey
from wiescrapy.records.lists import Locator
from wiescrapy.records.parts import Part
from wiescrapy.records.template import Rows, Template
from wiescrapy.unlabelled.choosing import choose, find_columns
from wiescrapy.unlabelled.naming import name_columns
from wiescrapy.unlabelled.options import find_options
from wiescrapy.unlabelled.selection import rate
from wiescrapy.unlabelled.teacher import UnlabelledTeacher

_MOST_SPARE_COLUMNS = 60


class ProposedColumn(NamedTuple):
    name: str
    is_chosen: bool
    values: dict[int, Value]
    elements: dict[int, Element]
    """Both by the record's number."""


class Proposal(NamedTuple):
    options: list[str]
    """What the page offers, as `choice` numbers it from 1."""
    columns: list[ProposedColumn]


def propose(page: Page, like: Sequence[Page] = (), choice: int = 1, lists: bool = True) -> Proposal:
    """`like` has other pages of its template, by which a detail page's values are told."""
    everything = find_options([Survey(page)], lists=lists)
    # An article's Markdown stands nowhere on its page, so no wrapper can learn it.
    options = [each for each in everything if each.kind != "article"]
    summaries = [option.summary for option in options]
    if not options:
        return Proposal([], [])
    option = options[min(choice, len(options)) - 1]
    if option.kind == "schema" or option.address:
        teacher = UnlabelledTeacher(choice=everything.index(option) + 1, lists=lists)
        reader = (teacher if option.address else UnlabelledTeacher("schema", lists=False)).fit(
            [page]
        )
        records = reader.as_examples(reader.read_member(page))
        names = dict.fromkeys(name for record in records for name in record)
        values = {n: {row: r[n] for row, r in enumerate(records) if n in r} for n in names}
        return Proposal(summaries, [ProposedColumn(n, True, v, {}) for n, v in values.items()])
    if option.candidate:
        parts = Locator.of(option.candidate).parts(page, option.candidate.items)
    else:
        parts = [Part.of(each, each.root) for each in (page, *like) if each.texts.nodes]
    if not parts:
        return Proposal(summaries, [])
    return Proposal(summaries, _columns(page, Rows(Template(not option.candidate), parts)))


def _columns(page: Page, rows: Rows) -> list[ProposedColumn]:
    chosen = choose(find_columns(rows), rows)
    candidates = find_candidates(rows)
    describe(candidates, rows)
    shown = [column.values for column in chosen.values()]
    spare = [c for readings in candidates.values() for c in readings if c.values not in shown]
    compare(spare)
    rate(spare)
    spare = sorted(spare, key=lambda each: -each.worth)[:_MOST_SPARE_COLUMNS]
    others = {name: column for column, name in name_columns(spare, {*chosen, "title"}).items()}
    columns = []
    for name, column in (chosen | others).items():
        own = {row: v for row, v in column.values.items() if rows.records[row].page is page}
        is_text = column.source.take not in {"link", "image"} or column.slots
        placed = elements_of(column.sources, rows) if is_text else {}
        elements = {row: each for row, each in placed.items() if row in own}
        if own:
            columns.append(ProposedColumn(name, name in chosen, own, elements))
    return columns
