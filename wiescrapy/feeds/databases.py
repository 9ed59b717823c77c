"""Feeds with typed columns: SQLite and Parquet. Each is built whole, and then copied out."""

from __future__ import annotations

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from wiescrapy.errors import needing_extra
from wiescrapy.feeds.exporters import TableExporter
from wiescrapy.records import Record

TABLE = "records"

_ROWS_A_GROUP = 10_000


def _as_text(value: Any) -> str | None:
    return (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )


class SqliteExporter(TableExporter):
    """One table, `records`. Lists and nested records are JSON, which SQLite can query."""

    def _write_table(self) -> None:
        columns, taken = self.ordered_columns() or ["_url"], set[str]()
        quoted = []
        for name in columns:
            while name.lower() in taken:  # SQLite ignores case in names
                name += "_"
            taken.add(name.lower())
            quoted.append('"{}"'.format(name.replace('"', '""').replace("\0", "")))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "feed")
            with closing(sqlite3.connect(path)) as database, database:
                database.execute(f"CREATE TABLE {TABLE} ({', '.join(quoted)})")
                database.executemany(
                    f"INSERT INTO {TABLE} VALUES ({', '.join('?' * len(columns))})",
                    ([self._cell(row.get(name)) for name in columns] for row in self._rows()),
                )
            with path.open("rb") as built:
                shutil.copyfileobj(built, self.file)

    @staticmethod
    def _cell(value: Any) -> Any:
        is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)
        return value if is_number else _as_text(value)


def read_sqlite(path: Path) -> list[Record]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {TABLE}")]


def check_parquet() -> None:
    with needing_extra("parquet", "a Parquet feed"):
        import_module("pyarrow")


class ParquetExporter(TableExporter):
    """Lists and nested records keep their types. A column that no one type holds is text."""

    def _write_table(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        types = {name: pa.null() for name in self.ordered_columns()}
        mixed: set[str] = set()
        for rows in self._groups():
            for name in types.keys() - mixed:
                try:
                    found = pa.array([row.get(name) for row in rows]).type
                    both = [pa.schema([(name, each)]) for each in (types[name], found)]
                    types[name] = pa.unify_schemas(both, promote_options="permissive")[0].type
                except (pa.ArrowException, OverflowError):
                    mixed.add(name)
        # Parquet has no type for a column, or a nested record, that is always empty.
        mixed |= {n for n, kind in types.items() if kind == pa.null() or "struct<>" in str(kind)}
        # Arrow would make 0.0 of `false` among floats, and has no float for some large integers.
        for rows in self._groups():
            for name in types.keys() - mixed:
                values = [row.get(name) for row in rows]
                try:
                    if not _is_kept(values, pa.array(values, types[name]).to_pylist()):
                        mixed.add(name)
                except (pa.ArrowException, OverflowError):
                    mixed.add(name)
        schema = pa.schema({n: pa.string() if n in mixed else kind for n, kind in types.items()})
        with tempfile.TemporaryFile() as built:
            with pq.ParquetWriter(built, schema) as writer:
                for rows in self._groups():
                    texts = [row | {n: _as_text(row.get(n)) for n in mixed} for row in rows]
                    writer.write_table(pa.Table.from_pylist(texts, schema))
            built.seek(0)
            shutil.copyfileobj(built, self.file)

    def _groups(self) -> Iterator[list[Record]]:
        rows = self._rows()
        while group := list(islice(rows, _ROWS_A_GROUP)):
            yield group


def _is_kept(value: Any, typed: Any) -> bool:
    if isinstance(value, dict):
        return all(_is_kept(held, typed[name]) for name, held in value.items())
    if isinstance(value, list):
        return all(map(_is_kept, value, typed))
    is_equal = value == typed or value != value  # NaN
    return bool(is_equal and isinstance(value, bool) == isinstance(typed, bool))


def read_parquet(path: Path) -> list[Record]:
    import pyarrow.parquet as pq

    records: list[Record] = pq.ParquetFile(path).read().to_pylist()
    return records
