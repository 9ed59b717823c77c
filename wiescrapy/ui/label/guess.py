"""The table that some pages give with no labels, and the columns that the user has made of it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.records import Record, own_fields
from wiescrapy.records.groups import Survey
from wiescrapy.records.templates.shape import RADIUS, jaccard_distance, shape_of
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.unlabelled.options import find_options
from wiescrapy.unlabelled.proposals import propose
from wiescrapy.unlabelled.table import Table
from wiescrapy.wrapper import Example
from wiescrapy.wrapper.learning.table_edits import Learn, columns_of_labels, edit_table
from wiescrapy.wrapper.learning.tables import table_model
from wiescrapy.wrapper.model import EditedColumn, Model, TableEdits
from wiescrapy.wrapper.saved_table import SavedTable
from wiescrapy.wrapper.schema import merged_order

_PAGES_COMPARED = 8
"""As many as a crawl holds before it fits a template."""
_PAGES_LOOKED_AT = 24
_USUAL_FIELDS = 0.5
_TYPES_OF_VALUES = {int: "number", float: "number", bool: "boolean", list: "list"}


@dataclass(frozen=True)
class Guess:
    found: Model
    options: list[str]
    choice: int
    columns: dict[str, str]
    """The table's own name for each column that is shown."""
    types: dict[str, str]
    """By the table's own names, of all its columns."""
    examples: dict[str, str]
    """Likewise, a value."""
    spare: dict[str, Any] = field(default_factory=dict)
    """A `Table` of other readings, which can be added."""

    @property
    def hidden(self) -> dict[str, str]:
        """The columns that can be added, each with a value."""
        return {n: value for n, value in self.examples.items() if n not in self.columns.values()}

    def renamed(self, old: str, new: str) -> Guess:
        columns = {new if name == old else name: source for name, source in self.columns.items()}
        return replace(self, columns={name: source for name, source in columns.items() if name})

    def with_column(self, source: str, name: str) -> Guess:
        return replace(self, columns={**self.columns, name: source})

    def model(
        self, fields: Sequence[str], types: Mapping[str, str], examples: list[Example], learn: Learn
    ) -> Model:
        """`fields` and `types` are the user's, of labelled fields too."""
        sources = self.columns | self._clicked_columns(examples)
        found = self._with_spare_columns(sources.values())
        assert found.table is not None
        named = found.table.plan.get("table", {}).get("columns", {})
        names = {source: name for name, source in self.columns.items()}
        columns = {}
        for name in fields:
            shown, source = self.columns.get(name, ""), sources.get(name, "")
            own = named.get(shown, {}).get("currency")
            currency = names.get(own, "") if own else f"{name}_currency"
            declared = types.get(name) or self.types.get(shown, "")
            is_retyped = name in types or source != shown or source in self.spare.get("columns", ())
            columns[name] = EditedColumn(source, declared, is_retyped, currency)
        left_out = [name for name in self.hidden if name in found.fields]
        return edit_table(found, TableEdits(columns, left_out), examples, learn)

    def _clicked_columns(self, examples: list[Example]) -> dict[str, str]:
        """A list has aligned all its rows, which one label cannot show a learner."""
        table = self._with_spare_columns(self.examples).table
        agreeing = columns_of_labels(table, examples) if table and table.reads_lists else {}
        return {n: own[0] for n, own in agreeing.items() if own and self.columns.get(n) not in own}

    def _with_spare_columns(self, wanted: Collection[str]) -> Model:
        saved = self.found.table
        if saved is None or self.spare.get("columns", {}).keys().isdisjoint(wanted):
            return self.found
        spare, table = (msgspec.convert(each, Table) for each in (self.spare, saved.plan["table"]))
        added = {name: column for name, column in spare.columns.items() if name in wanted}
        table.template, table.columns = spare.template, table.columns | added
        table.prune()
        plan = saved.plan | {"table": msgspec.to_builtins(table)}
        return replace(self.found, table=replace(saved, plan=plan))


def guess_for(sheet: Sheet, others: Sequence[Sheet], choice: int | None = None) -> Guess | None:
    """Return the table of a page and of the like ones among `others`, if they have one."""
    pages, unlike = _sort_by_shape(sheet, others)
    reader, options, choice, spare, spare_values = propose(pages, choice, lists=not sheet.own)
    found = [reader.read_member(page) for page in pages]
    if not (records := [own_fields(record) for own in found for record in own]):
        return None
    examples = [
        Example(page, list(filter(None, reader.as_examples(own))), complete=True)
        for page, own in zip(pages, found, strict=True)
    ]
    shapes = list(dict.fromkeys(shape_of(page.abridged().root) for page in pages))
    values: Record = {n: v for record in records[::-1] for n, v in record.items() if v is not None}
    types = {name: _TYPES_OF_VALUES.get(type(value), "text") for name, value in values.items()}
    for table in filter(None, (reader.plan.table, spare)):
        types |= {name: column.type for name, column in table.columns.items()}
    names, model = merged_order(records), table_model(reader, shapes, examples)
    if model.table and reader.kind in {"schema", "detail"}:  # any page has a list and some text
        _take_in(model.table, unlike)
    return Guess(
        model,
        options,
        choice,
        dict(zip(names, names, strict=True)),
        types,
        {name: str(value)[:40] for name, value in (dict.fromkeys(names, "") | values).items()}
        | {name: value[:40] for name, value in spare_values.items()},
        msgspec.to_builtins(spare) or {},
    )


def _sort_by_shape(sheet: Sheet, others: Sequence[Sheet]) -> tuple[list[Page], list[Page]]:
    """Return some pages of a sheet's template, its own first, and some that look otherwise."""
    alike, unlike, shape = [sheet.page], list[Page](), shape_of(sheet.page.root)
    for other in (each for each in others[:_PAGES_LOOKED_AT] if each is not sheet):
        with suppress(InputError):  # an unreadable file says so when it is opened
            is_alike = jaccard_distance(shape, shape_of(other.page.root)) <= RADIUS
            (alike if is_alike else unlike).append(other.page)
    return alike[:_PAGES_COMPARED], unlike


def _is_list(page: Page) -> bool:
    return any(option.kind == "list" for option in find_options([Survey(page)])[:1])


def _take_in(table: SavedTable, pages: list[Page]) -> None:
    """A page in another design is of its kind if it is no list, and has the usual fields."""
    for page in pages:
        found, _ = table.read(page, force=True)
        has_them = len(found.records) == 1 and found.confidences[0] >= _USUAL_FIELDS
        if has_them and not found.fits and not _is_list(page):
            table.shapes.append(sorted(shape_of(page.abridged().root)))
