"""A template's table: its slots, and the name, sources and type of each column."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import msgspec

from wiescrapy.inputs.fields import Field
from wiescrapy.records import UNPARSED, Record
from wiescrapy.records.columns import Column, Source, Value
from wiescrapy.records.parts import Part
from wiescrapy.records.template import Rows, Template
from wiescrapy.unlabelled.choosing import choose, divided_columns, find_columns, late_columns
from wiescrapy.unlabelled.column_types import BLANK, as_type, infer_type, settle
from wiescrapy.unlabelled.fields import find_fields, keys_for
from wiescrapy.unlabelled.naming import name_columns
from wiescrapy.unlabelled.selection import is_cell, is_plain_text
from wiescrapy.unlabelled.supplement import supplement
from wiescrapy.values.lexicon import terms_of

_ROWS_OF_A_TWIN = 20


class Named(msgspec.Struct, omit_defaults=True):
    """A column as the table keeps it."""

    sources: list[Source]
    type: str = "text"
    currency: str = ""
    """The name of the column for a price's currency, if it is to have one."""
    twin: str = ""
    """A column that has had the same values so far. This one is given only where they differ."""
    blank: str = ""
    """An amount of nothing that all first records had, as a tax of £0.00. It is not given."""
    earlier: str = ""
    """The text that all records had before it varied and the column was added."""
    origin: str = ""
    """For the user, where it is on the page."""


class Table(msgspec.Struct):
    """It grows when a later page has a field that the first ones lacked."""

    template: Template
    columns: dict[str, Named] = {}
    fields: list[Field] = []
    """Those that the user asked for, if any."""
    reserved: list[str] = []
    """Names that a new column may not take."""
    usual: list[str] = []
    """The columns that most of the first records had."""
    constants: list[tuple[int, str]] = []
    """The slots that were left out because all first records of a list had one text there."""
    is_final: bool = False
    """Whether it takes on no more columns, as in a wrapper."""

    @classmethod
    def fit(
        cls,
        records: list[Part],
        whole_pages: bool,
        fields: Sequence[Field] = (),
        marked: Sequence[Record] | None = None,
        is_article: bool = False,
    ) -> tuple[Table, Rows]:
        """Return the table of some records. `marked` has what their markup or article gives."""
        keys = list(dict.fromkeys(key for record in marked or () for key in record))
        table = cls(Template(whole_pages), fields=list(fields), reserved=keys)
        rows = Rows(table.template, records)
        columns = find_columns(rows)
        named = choose(columns, rows)
        if marked and not fields:
            named = supplement(named, marked, is_article)
        if fields:
            found = find_fields(fields, columns, named, keys_for(fields, keys))
            named = {field.name: found[field.name] for field in fields if field.name in found}
        table.add(named, rows)
        if not (whole_pages or fields):
            left_out = (c for c in columns if c not in named.values() and is_plain_text(c))
            in_all = (c for c in left_out if len(c.values) == len(records) > 1)
            table.constants = [
                (c.source.slot, c.sample(1)[0]) for c in in_all if c.features["constant"]
            ]
        table.usual = [n for n, column in named.items() if 2 * len(column.values) > len(records)]
        return table, rows

    def add(self, named: Mapping[str, Column], rows: Rows) -> None:
        declared = {field.name: field.type for field in self.fields}
        language = rows.records[0].page.language
        earlier: dict[str, Column] = {}
        by_value: dict[str, list[str]] = defaultdict(list)
        for name, column in named.items():
            new = Named(column.sources, _type_of(name, column, declared.get(name, ""), language))
            new.origin = _origin(column)
            if not self.fields and column.label and not is_cell(column):
                alike = by_value[str(next(iter(column.values.items()), ""))]
                new.twin = next((n for n in alike if _is_twin(column, earlier[n])), "")
                new.blank = _constant_nothing(column, new.type)
            if new.type.startswith("price"):
                new.currency = self._currency_of(name, column, new.type, earlier)
            earlier[name], self.columns[name] = column, new
            for placed in islice(column.values.items(), _ROWS_OF_A_TWIN):
                by_value[str(placed)].append(name)
        self.prune()

    def prune(self) -> None:
        """Stop dividing the slots that its columns do not need."""
        sources = [source for column in self.columns.values() for source in column.sources]
        divided = {s.slot for s in sources if s.skip or s.take == "each"}
        whole = {s.slot for s in sources if s.slot and s.take in {"text", "links", "link"}}
        self.template.prune(divided, whole | {slot for s in sources for slot in s.skip})

    def _currency_of(
        self, name: str, column: Column, kind: str, others: Mapping[str, Column]
    ) -> str:
        """Prices share one `currency`, but for those that are in another."""
        if self.fields:
            declared = {field.name: field.type for field in self.fields}
            if "currency" not in declared and not declared[name].startswith("price"):
                return ""
        own = _currencies(column, kind)
        for other, named in self.columns.items():
            if named.currency == "currency" and other in others:
                theirs = _currencies(others[other], named.type)
                is_same = all(theirs.get(row, each) == each for row, each in own.items())
                return "currency" if is_same else f"{name}_currency"
        return f"{name}_currency" if "currency" in {*others, *self.columns} else "currency"

    def read(self, records: list[Part]) -> Rows:
        """Set out some records of a later page, and take on their new fields."""
        template = self.template
        size, labels = template.size, set(template.labelled)
        rows = Rows(template, records)
        has_new_slots = template.size > size and not template.whole_pages
        is_new = has_new_slots or set(template.labelled) > labels
        if is_new and (not self.is_final or self._has_gaps(rows)):
            self._grow(rows, size)
        if self.constants and not self.is_final:
            self._add_varying(rows)
        return rows

    def _add_varying(self, rows: Rows) -> None:
        """A list that is sorted by a field has one value of it on its first page."""
        varying = {
            slot: text
            for slot, text in self.constants
            if any(terms_of(str(v)) != terms_of(text) for v in Source(slot).read(rows).values())
        }
        if not varying:
            return
        found = [column for column in divided_columns(rows) if column.source.slot in varying]
        names = name_columns(list(filter(is_plain_text, found)), {*self.names, *self.reserved})
        self.add({name: column for column, name in names.items()}, rows)
        for column, name in names.items():
            self.columns[name].earlier = varying[column.source.slot]
        self.constants = [(slot, text) for slot, text in self.constants if slot not in varying]

    def _has_gaps(self, rows: Rows) -> bool:
        """Whether some records lack a value that others have: it may stand in a new slot."""
        return len(set(map(frozenset, self.texts(rows)))) > 1

    def _grow(self, rows: Rows, known_slots: int) -> None:
        owners = {source.slot: c for c in self.columns.values() for source in c.sources}
        moved, new = late_columns(rows, known_slots, owners.keys() - {0}, bool(self.fields))
        for slot, sources in moved.items():
            owners[slot].sources += sources
        if self.is_final:
            return
        if self.fields:
            lacking = [field for field in self.fields if field.name not in self.columns]
            named = find_fields(lacking, new, {}, keys_for(lacking, self.reserved))
        else:
            taken = {*self.names, *self.reserved}
            named = {name: column for column, name in name_columns(new, taken).items()}
        self.add(named, rows)

    def fits(self, texts: Mapping[str, Value]) -> bool:
        """Whether a page is of this template after all: it has a fair part of the usual values."""
        return 3 * len(texts.keys() & self.usual) >= len(self.usual)

    @property
    def names(self) -> list[str]:
        pairs = ((name, column.currency) for name, column in self.columns.items())
        return list(dict.fromkeys(name for pair in pairs for name in pair if name))

    def texts(self, rows: Rows) -> list[dict[str, Value]]:
        """Return each record as the page writes it."""
        records: list[dict[str, Value]] = [{} for _ in rows.records]
        for name, column in self.columns.items():
            for source in reversed(column.sources):
                for row, value in source.read(rows).items():
                    if value not in (records[row].get(column.twin), column.blank):
                        records[row][name] = value
        return records

    def typed(self, texts: Mapping[str, Value]) -> Record:
        """Return a record with each value as its column's type."""
        record: Record = {}
        unparsed = {}
        for name, text in texts.items():
            column = self.columns[name]
            value = as_type(text, column.type)
            currency = value["currency"] if isinstance(value, dict) else None
            # An amount beside another's currency would be a wrong one.
            is_foreign = currency and record.get(column.currency, currency) != currency
            if value is not None and not is_foreign:
                record[name] = value["amount"] if isinstance(value, dict) else value
                record |= {column.currency: currency} if currency and column.currency else {}
            elif not BLANK.fullmatch(str(text)):
                unparsed[name] = text
        return record | ({UNPARSED: unparsed} if unparsed else {})


def _type_of(name: str, column: Column, declared: str, language: str | None) -> str:
    texts = list(_entries(column.values.values()))
    is_price = column.source.take in {"price", "old_price"}
    if declared == "list":
        return "list" if column.is_list else "split"
    if declared in {"number", "integer"} or declared.startswith("number"):
        found = infer_type(name, texts, language, is_price)
        if declared == "number" and found.startswith(("price", "rating")):
            return found
        kind, _, mark = declared.partition(":")
        settled = declared if mark else settle(kind, texts, language) or kind
        # What the user calls a number may stand among words.
        return settled.replace("number", "amount")
    if declared:
        return declared if ":" in declared else settle(declared, texts, language)
    if column.is_list:
        return "list"
    return infer_type(name, texts, language, is_price) if texts or not is_price else "price"


def _entries(values: Iterable[Value]) -> Iterable[str]:
    return (text for value in values for text in ([value] if isinstance(value, str) else value))


def _currencies(column: Column, kind: str) -> dict[int, str]:
    prices = ((row, as_type(value, kind)) for row, value in column.values.items())
    return {row: price["currency"] for row, price in prices if price and price["currency"]}


def _is_twin(column: Column, other: Column) -> bool:
    """Two counts may agree by chance, but hardly two prices or names."""
    values = set(_entries(column.values.values()))
    is_telling = all(len(text) > 3 for text in values) and (len(values) > 1 or not other.label)
    return is_telling and all(
        other.values.get(row) == value for row, value in column.values.items()
    )


def _constant_nothing(column: Column, kind: str) -> str:
    text = column.sample(1)[0] if column.slots and column.features["constant"] else ""
    price = as_type(text, kind) if text and kind.startswith("price") else None
    return text if price and not price["amount"] else ""


def _origin(column: Column) -> str:
    if label := column.label or column.source.prefix.strip() or column.words.get("opener"):
        return f"the column labelled {label!r}"
    if not column.slots:
        return f"the record's {column.source.take.replace('_', ' ')}"
    part = column.parts[0]
    return f"the text of {' > '.join(part.page.class_paths[part.element].split('/')[-2:])}"
