"""The default store: one file in a folder, for one process at a time."""

from __future__ import annotations

import sqlite3
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout

from wiescrapy.errors import InputError, StateInUse, StoreError
from wiescrapy.store.database import Database, Row, T

FILE_NAME = "crawl.sqlite"


class Sqlite(Database):
    types: ClassVar[dict[str, str]] = {"serial": "INTEGER PRIMARY KEY", "blob": "BLOB"}
    shared = False

    def __init__(self, folder: str | None, *, read_only: bool = False) -> None:
        """Open the store in `folder`, or a temporary one. A reader takes no lock."""
        super().__init__()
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
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute(f"PRAGMA synchronous = {'OFF' if temporary else 'NORMAL'}")
                connection.execute("PRAGMA cache_size = -131072")
                connection.execute("PRAGMA wal_autocheckpoint = 8192")
            except Timeout as error:
                raise StateInUse(
                    f"another crawl is using the state {folder}. Wait for it, or give another."
                ) from error
            except (OSError, sqlite3.Error) as error:
                raise InputError(
                    f"cannot use {self.name} as the state: {error}. Give another folder."
                ) from error
            self._resources = resources.pop_all()

    def _transact(self, work: Callable[[], T], write: bool) -> T:
        try:
            with self._connection:
                if write:
                    self._connection.execute("BEGIN IMMEDIATE")
                return work()
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"cannot use the store in {self.name}: {error}. "
                "If the disk is full, make room and run the same command again."
            ) from error

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> int:
        return self._connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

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
