"""The default store: one file in a folder, for one process at a time."""

from __future__ import annotations

import re
import sqlite3
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout

from wiescrapy.errors import InputError, StateInUse, StoreError
from wiescrapy.files import Named
from wiescrapy.store.database import Database, Row, T

FILE_NAME = "crawl.sqlite"
OLDEST_VERSION = (3, 32)

_DAMAGED = "The file is damaged: restore the state from a backup, or give another folder."
_ADVICE = {
    "SQLITE_FULL": "The disk is full: make room and run the same command again.",
    "SQLITE_IOERR": "If the disk is full, make room and run the same command again.",
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_NOTADB": _DAMAGED,
    "SQLITE_READONLY": "Check who may write to its folder.",
    "SQLITE_BUSY": "Another program is writing to it: close that, and run the same command again.",
}


def _advice(error: Exception) -> str:
    kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    return _ADVICE.get(kind, "Give another folder.")


class Sqlite(Database):
    types: ClassVar[dict[str, str]] = {"serial": "INTEGER PRIMARY KEY", "blob": "BLOB"}
    shared = False

    def __init__(self, folder: str | None, *, read_only: bool = False) -> None:
        """Open the store in `folder`, or a temporary one. A reader takes no lock."""
        super().__init__()
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise InputError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and a crawl needs "
                f"{OLDEST_VERSION[0]}.{OLDEST_VERSION[1]} or newer. Use a newer Python build."
            )
        with ExitStack() as resources:
            temporary = folder is None
            self.name = folder or resources.enter_context(
                tempfile.TemporaryDirectory(prefix="wiescrapy-")
            )
            path = Path(self.name, FILE_NAME)
            if read_only and not path.is_file():
                raise InputError(f"{folder} holds no crawl. Give the folder that was its state.")
            try:
                if not read_only:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    lock = FileLock(path.with_name("lock"), timeout=0, thread_local=False)
                    resources.enter_context(lock)
                connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
                self._connection = resources.enter_context(closing(connection))
                # A link's new evidence rewrites the page that its row is on, so pages are small.
                connection.execute("PRAGMA page_size = 2048")
                if temporary:  # no other connection will come, so no query need lock the file
                    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute(f"PRAGMA synchronous = {'OFF' if temporary else 'NORMAL'}")
                connection.execute("PRAGMA cache_size = -8192")  # KiB; the system caches the rest
                # 256 MiB of log between checkpoints, each of which writes all over the file.
                (page_size,) = connection.execute("PRAGMA page_size").fetchone()
                connection.execute(f"PRAGMA wal_autocheckpoint = {2**28 // page_size}")
            except Timeout as error:
                raise StateInUse(
                    f"another crawl is using the state {folder}. Wait for it, or give another."
                ) from error
            except (OSError, sqlite3.Error) as error:
                raise InputError(
                    f"cannot use {self.name} as the state: {error}. {_advice(error)}"
                ) from error
            self._resources = resources.pop_all()

    def _transact(self, work: Callable[[], T], write: bool, alone: bool) -> T:
        try:
            with self._connection:
                if write:
                    self._connection.execute("BEGIN IMMEDIATE")
                return work()
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"cannot use the store in {self.name}: {error}. {_advice(error)}"
            ) from error

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> int:
        return self._connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    def rows_many(self, sql: str, rows: Iterable[Sequence[object]]) -> list[Row]:
        return [found for row in rows for found in self._connection.execute(sql, row)]

    def insert(
        self, table: str, columns: Sequence[str], rows: Sequence[Sequence[object]], tail: str = ""
    ) -> int:
        placeholders = ", ".join("?" * len(columns))
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders}) {tail}"
        return self._connection.executemany(sql, rows).rowcount if rows else 0

    def update(
        self,
        table: str,
        columns: Sequence[str],
        rows: Sequence[Sequence[object]],
        change: str,
        where: str,
    ) -> None:
        sql = f"UPDATE {table} SET {change} WHERE {where}"
        numbered = re.sub(r"given\.(\w+)", lambda name: f"?{columns.index(name[1]) + 1}", sql)
        self._connection.executemany(numbered, rows)

    def among(self, column: str, values: Collection[object]) -> tuple[str, Sequence[object]]:
        return f"{column} IN ({','.join('?' * len(values))})", tuple(values)

    def has_tables(self) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = 'meta'"))

    def now(self) -> float:
        return time.time()

    def is_gone(self, worker: int, silent_for: float) -> bool:
        return True  # we hold the folder's lock

    def close(self) -> None:
        self._resources.close()


def state_files(folder: str) -> list[Named]:
    return [("state", Path(folder, name)) for name in ("", FILE_NAME, f"{FILE_NAME}-wal", "lock")]
