"""Records found with no labels, with their places and spare columns, for a person to edit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from wiescrapy.page import Element, Page
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.candidates import Survey
from wiescrapy.unlabelled.columns import Value
from wiescrapy.unlabelled.lists import Locator
from wiescrapy.unlabelled.naming import name_columns
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.table import Table, ranked_columns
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
    teacher = UnlabelledTeacher(lists=lists)
    # An article's Markdown stands nowhere on its page, so no wrapper can learn it.
    options = [each for each in teacher.options([Survey(page)]) if each.kind != "article"]
    summaries = [option.summary for option in options]
    option = options[min(choice, len(options)) - 1]
    if option.kind == "schema":
        reader = UnlabelledTeacher("schema", lists=False).fit([page])
        record = next(iter(reader.as_examples(reader.read_member(page))), {})
        return Proposal(summaries, [ProposedColumn(n, True, {0: v}, {}) for n, v in record.items()])
    if option.candidate:
        parts = Locator.of(option.candidate).parts(page, option.candidate.items)
    else:
        parts = [Part.of(each, each.root) for each in (page, *like) if each.texts.nodes]
    return Proposal(summaries, _columns(page, parts, not option.candidate) if parts else [])


def _columns(page: Page, parts: list[Part], whole_pages: bool) -> list[ProposedColumn]:
    table, records = Table.fit(parts, whole_pages)
    rows = [row for row, part in enumerate(parts) if part.page is page]
    alignment = Alignment(Slot(0), parts)  # numbered as the table's is
    ranked = ranked_columns(alignment, whole_pages)
    spare = [each for each in ranked if each.sources not in table.columns.values()]
    spare = spare[:_MOST_SPARE_COLUMNS]
    found = [
        (
            name,
            True,
            {row: r[name] for row, r in enumerate(records) if name in r},
            table.columns.get(name, []),
        )
        for name in table.order
    ] + [
        (name, False, column.values, column.sources)
        for column, name in name_columns(spare, {*table.order, "title"}).items()
    ]
    columns = []
    for name, is_chosen, values, sources in found:
        placed = (alignment.parts[source.slot].items() for source in sources)
        elements = {row: part.element for each in placed for row, part in each if row in rows}
        if own := {row: values[row] for row in rows if row in values}:
            columns.append(ProposedColumn(name, is_chosen, own, elements))
    return columns
