"""The fields that the examples name, and example records in terms of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.records import Record, as_list

Path = tuple[str, ...]


@dataclass(eq=False)
class Column:
    """A field. One that holds a single record is spread into a column for each of its own."""

    path: Path
    many: bool = False
    inner: list[Column] = field(default_factory=list)
    """The columns of a field that is a list of records."""

    @property
    def name(self) -> str:
        return ".".join(self.path)


@dataclass(eq=False)
class Labelled:
    """An example record: each column's texts, or its records."""

    values: dict[Column, list[str] | list[Labelled]]

    def texts(self, deep: bool = True) -> Iterator[tuple[Column, str]]:
        for column, held in self.values.items():
            for item in held:
                if isinstance(item, str):
                    yield column, item
                elif deep:
                    yield from item.texts()


def find_columns(records: Sequence[Record], prefix: Path = ()) -> list[Column]:
    columns = []
    for name in merged_order(records):
        path = (*prefix, name)
        held = [record[name] for record in records if name in record]
        many = any(isinstance(value, list) for value in held)
        items = [item for value in held for item in as_list(value)]
        nested = [item for item in items if isinstance(item, dict)]
        if nested and len(nested) < len(items):
            raise InputError(
                f"the field {'.'.join(path)!r} is text in one example and a record in another. "
                "Make them alike."
            )
        if nested and not many:
            columns += find_columns(nested, path)
        else:
            columns.append(Column(path, many, find_columns(nested)))
    return columns


def label(record: Record, columns: Sequence[Column]) -> Labelled:
    values: dict[Column, list[Any]] = {}
    for column in columns:
        wanted = dict if column.inner else str
        items: list[Any] = [i for i in values_at(record, column.path) if isinstance(i, wanted)]
        if column.inner:
            items = [part for item in items if (part := label(item, column.inner)).values]
        if items:
            values[column] = items
    return Labelled(values)


def merged_order(records: Sequence[Record]) -> list[str]:
    """Return all names, each new one after the name that it follows in its own record."""
    names: list[str] = []
    for record in sorted(records, key=lambda record: -len(record)):
        place = 0
        for name in record:
            if name not in names:
                names.insert(place, name)
            place = names.index(name) + 1
    return names


def put(record: Record, path: Sequence[str], items: list[Any], many: bool) -> None:
    """Add a column's values to a record."""
    for name in path[:-1]:
        record = record.setdefault(name, {})
    if many:
        record.setdefault(path[-1], []).extend(items)
    elif items:
        record.setdefault(path[-1], items[0])


def leaves(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every value of a record, a nested one under a name like `offers.price`."""
    for name, held in record.items():
        if isinstance(held, str):
            yield prefix + name, held
            continue
        for item in as_list(held):
            if isinstance(item, dict):
                yield from leaves(item, f"{prefix}{name}.")
            else:
                yield prefix + name, item


def values_at(record: Record, path: Sequence[str]) -> list[Any]:
    """Return what `put` has put."""
    held: Any = record
    for name in path:
        held = held.get(name) if isinstance(held, dict) else None
    return as_list(held)
