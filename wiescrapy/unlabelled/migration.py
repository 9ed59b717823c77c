"""Plans of format 1, whose slots were cut otherwise. Each is fitted again on the pages that were
stored with it, and its columns keep their names and stay text, so that a state's feeds keep theirs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from wiescrapy.inputs.fields import Field
from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.records.candidates import find_candidates
from wiescrapy.records.columns import Column
from wiescrapy.records.groups import Survey
from wiescrapy.records.lists import Locator
from wiescrapy.records.parts import Part
from wiescrapy.records.template import Rows, Template
from wiescrapy.unlabelled.choosing import find_columns
from wiescrapy.unlabelled.json_records import find_json
from wiescrapy.unlabelled.readers import FORMAT, Plan, UnlabelledReader
from wiescrapy.unlabelled.table import Named, Table
from wiescrapy.values.agreement import agree, completes

_LEAST_AGREEMENT = 0.5
_ROWS_COMPARED = 30


class _OldTable(msgspec.Struct):
    order: list[str] = []


class _OldPlan(msgspec.Struct):
    kind: str
    description: list[str] = []
    fields: list[str] = []
    locator: Locator | None = None
    table: _OldTable | None = None
    main_only: bool = False


class MigratedReader(UnlabelledReader):
    def __init__(self, data: Any) -> None:
        old = self._old = msgspec.convert(data, _OldPlan)
        fields = [Field(name) for name in old.fields]
        super().__init__(Plan(FORMAT, old.kind, old.description, fields, main_only=old.main_only))

    def catch_up(self, examples: Sequence[tuple[Page, list[Record]]]) -> None:
        plan, old = self.plan, self._old
        if old.table is None:
            return
        if examples and examples[0][0].json is not None:
            plan.address = next((address for address, _ in find_json(examples[0][0])), None)
            return
        parts: list[Part] = []
        records: list[Record] = []
        for page, found in examples:
            items = old.locator.find(Survey(page)) if old.locator else []
            own = old.locator.parts(page, items) if old.locator else [Part.of(page, page.root)]
            if len(own) == len(found):
                parts, records = parts + own, records + found
        if not parts:
            # With no example to learn from, its pages are taken for those of a new template.
            plan.kind = plan.kind if plan.kind in {"schema", "article"} else "none"
            return
        plan.locator, plan.table = old.locator, _table(old, parts, records)
        if lost := [name for name in old.table.order if name not in plan.table.columns]:
            plan.description.append(f"no longer read, since the upgrade: {', '.join(lost)}.")


def _table(old: _OldPlan, parts: list[Part], records: list[Record]) -> Table:
    assert old.table is not None
    table = Table(Template(old.locator is None), reserved=old.table.order)
    rows = Rows(table.template, parts)
    readings = [column for each in find_candidates(rows).values() for column in each]
    columns = find_columns(rows) + readings
    taken: list[object] = []
    for name in old.table.order:
        wanted = {row: r[name] for row, r in enumerate(records[:_ROWS_COMPARED]) if name in r}
        scores = Counter({column: _agreement(column, wanted) for column in columns if wanted})
        for column, score in scores.most_common(1):
            if score >= _LEAST_AGREEMENT and column.values not in taken:
                taken.append(column.values)
                is_list = isinstance(next(iter(wanted.values())), list)
                table.columns[name] = Named(column.sources, "split" if is_list else "text")
                table.usual += [name] * (2 * len(column.values) > len(parts))
    table.fields = [Field(name) for name in old.fields]
    table.add({}, rows)
    return table


def _agreement(column: Column, wanted: dict[int, Any]) -> float:
    """Equal values count in full, and those that are now read more wholly or tidily nearly so."""
    found = {row: value for row, value in column.values.items() if row < _ROWS_COMPARED}
    total = 0.0
    for row in found.keys() & wanted.keys():
        new, old = found[row], wanted[row]
        has_same_digits = [c for c in new if c.isalnum()] == [c for c in old if c.isalnum()]
        if agree(new, old) or has_same_digits:
            total += 1 if new == old else 0.9
        elif completes(new, old, True) or completes(old, new, True):
            sizes = sorted((len(str(new)), len(str(old))))
            total += 0.3 + 0.5 * sizes[0] / sizes[1]
    return 2 * total / (len(found) + len(wanted))
