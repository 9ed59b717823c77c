"""The store that several workers share. One database holds one crawl."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, ClassVar
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from wiescrapy.errors import InputError, StoreError
from wiescrapy.store.database import Database, Row, T
from wiescrapy.urls import redact

logger = logging.getLogger(__name__)

# Writers share this lock. Only the start and the end of a run take it for themselves.
_RUN_LOCK = 1
_ENCODINGS = {"UTF8", "SQL_ASCII"}  # the second keeps the UTF-8 that it is given
_PATIENCE_SECONDS = 3600
# A lock also vanishes when its connection breaks, so its worker gets time to come back.
_RECONNECT_SECONDS = 3
_RESTART_SECONDS = 15
_FROZEN_SECONDS = 600
_SESSION = """
    SET search_path = wiescrapy;
    SET idle_in_transaction_session_timeout = '60s';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    -- Tables grow from nothing in seconds, so their statistics are always stale.
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off
"""


class Postgres(Database):
    types: ClassVar[dict[str, str]] = {"serial": "BIGSERIAL PRIMARY KEY", "blob": "BYTEA"}
    shared = True
    for_update = "FOR UPDATE"
    skip_locked = "FOR UPDATE SKIP LOCKED"

    def __init__(self, url: str, *, read_only: bool = False) -> None:
        super().__init__()
        self.name = redact(url)
        self._url = url
        self._column_types: dict[str, dict[str, str]] = {}
        try:
            self._options: dict[str, Any] = {
                "connect_timeout": 10,
                "keepalives_idle": 30,
                "tcp_user_timeout": 60_000,
                **conninfo_to_dict(url),
                "client_encoding": "UTF8",
            }
        except psycopg.Error:
            # The library's message would quote the URL.
            raise InputError(
                f"{self.name} is not a PostgreSQL URL. Percent-encode its password."
            ) from None
        try:
            self._check_server()
            self._connection = self._connect()
            if not read_only:
                with self._connection.transaction():
                    self.run("SELECT pg_advisory_xact_lock(?)", _RUN_LOCK)
                    if self.value("SELECT to_regnamespace('wiescrapy')") is None:
                        self.run("CREATE SCHEMA wiescrapy")
        except psycopg.Error as error:
            raise InputError(
                f"cannot use the database {self.name}: {self._plain(error)}. "
                "Check that it is running and that the URL is right."
            ) from None

    def _check_server(self) -> None:
        with (
            psycopg.connect(autocommit=True, **self._options) as first,
            psycopg.connect(autocommit=True, **self._options) as second,
        ):
            encoding = first.info.parameter_status("server_encoding")
            # A pooler gives both the same server, or gives each query the next in turn.
            ours, others, again = (
                {
                    each.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
                    for _ in range(3)
                }
                for each in (first, second, first)
            )
        if encoding not in _ENCODINGS:
            raise InputError(
                f"the database {self.name} is in {encoding}, which cannot hold every page's text. "
                "Create one with: createdb -E UTF8 -T template0"
            )
        if ours & others or len(ours | again) > 1:
            raise InputError(
                f"{self.name} is behind a pooler in transaction mode, such as PgBouncer, and a "
                "worker needs a session of its own. Connect directly, or set pool_mode = session."
            )

    def _connect(self) -> psycopg.Connection[Row]:
        connection = psycopg.connect(autocommit=True, **self._options)
        connection.execute(_SESSION)
        # Held for as long as this process is connected: the sign that the worker lives.
        connection.execute("SELECT pg_advisory_lock_shared(%s)", [self.worker])
        return connection

    def _plain(self, error: Exception) -> str:
        message = (str(error).splitlines() or [type(error).__name__])[0]
        password = re.search(r"://[^:@/]*:(.*)@", self._url)
        # A password with an unescaped character is misread as a host or port, and then quoted back.
        if password and unquote(password[1]) != self._options.get("password"):
            return "its password has a character that must be percent-encoded"
        return redact(message)

    def _transact(self, work: Callable[[], T], write: bool, alone: bool) -> T:
        lock = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
        while True:
            try:
                if not write:
                    return work()
                with self._connection.transaction():
                    self.run(f"SELECT {lock}({_RUN_LOCK})")
                    return work()
            except psycopg.errors.DeadlockDetected:
                continue  # as when two workers meet the same new hosts at once
            except psycopg.Error as error:
                if not self._connection.closed:
                    raise self._failure(error) from None
                self._reconnect()

    def _reconnect(self) -> None:
        logger.warning("Lost the database %s. Waiting for it.", self.name)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                self._connection = self._connect()
            except psycopg.Error as error:
                if self.impatient.wait(0.5) or time.monotonic() > deadline:
                    self.impatient.set()
                    raise self._failure(error) from None
            else:
                self.reconnections += 1
                return

    def _failure(self, error: Exception) -> StoreError:
        return StoreError(
            f"cannot use the database {self.name}: {self._plain(error)}. "
            "Run the same command again once it works."
        )

    def _execute(self, sql: str, parameters: Sequence[object]) -> psycopg.Cursor[Row]:
        return self._connection.execute(sql.replace("?", "%s"), parameters, binary=True)

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        return self._execute(sql, parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> int:
        return self._execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if batch := list(rows):
            self._connection.cursor().executemany(sql.replace("?", "%s"), batch)

    def rows_many(self, sql: str, rows: Iterable[Sequence[object]]) -> list[Row]:
        if not (batch := list(rows)):
            return []
        columns = [list(column) for column in zip(*batch, strict=True)]
        names = [f"p{number}" for number in range(len(columns))]
        query = sql.replace("?", "given.%s") % tuple(names)
        given = f"unnest({', '.join(['%b'] * len(names))}) AS given ({', '.join(names)})"
        return self.rows(f"SELECT found.* FROM {given}, LATERAL ({query}) AS found", *columns)

    def insert(
        self, table: str, columns: Sequence[str], rows: Sequence[Sequence[object]], tail: str = ""
    ) -> int:
        if not rows:
            return 0
        given, values = self._as_table(table, columns, rows)
        sql = f"INSERT INTO {table} ({', '.join(columns)}) SELECT * FROM {given} {tail}"
        return self._connection.execute(sql, values).rowcount

    def update(
        self,
        table: str,
        columns: Sequence[str],
        rows: Sequence[Sequence[object]],
        change: str,
        where: str,
    ) -> None:
        if rows:
            given, values = self._as_table(table, columns, rows)
            sql = f"UPDATE {table} SET {change} FROM {given} WHERE {where}"
            # Not prepared, as a join that was planned for a small table would read all of it.
            self._connection.execute(sql, values, prepare=False)

    def _as_table(
        self, table: str, columns: Sequence[str], rows: Sequence[Sequence[object]]
    ) -> tuple[str, list[list[Any]]]:
        """Return SQL and parameters that bring rows into one statement, an array for a column."""
        types = self._types_of(table)
        arrays = ", ".join(f"%b::{types[column]}[]" for column in columns)
        # The values of an array must be of one Python type.
        values = [
            [v if v is None else float(v) for v in held] if types[name] == "float8" else list(held)
            for name, held in zip(columns, zip(*rows, strict=True), strict=True)
        ]
        return f"unnest({arrays}) AS given ({', '.join(columns)})", values

    def _types_of(self, table: str) -> dict[str, str]:
        if table not in self._column_types:
            self._column_types[table] = dict(
                self.rows(
                    "SELECT attname, typname FROM pg_attribute"
                    " JOIN pg_type ON pg_type.oid = atttypid WHERE attrelid = ?::regclass",
                    table,
                )
            )
        return self._column_types[table]

    def among(self, column: str, values: Collection[object]) -> tuple[str, Sequence[object]]:
        if not values:
            return "FALSE", ()
        return f"{column} = ANY(%b)", (list(values),)

    def has_tables(self) -> bool:
        return bool(
            self.rows(
                "SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('wiescrapy', 'meta')"
            )
        )

    def now(self) -> float:
        return float(self.value("SELECT extract(epoch FROM clock_timestamp())"))

    def is_gone(self, worker: int, silent_for: float) -> bool:
        if silent_for < _RECONNECT_SECONDS:
            return False
        ((uptime, unlocked),) = self.rows(
            "SELECT extract(epoch FROM now() - pg_postmaster_start_time()),"
            " pg_try_advisory_xact_lock(?)",
            worker,
        )
        return bool(uptime > _RESTART_SECONDS and (unlocked or silent_for > _FROZEN_SECONDS))

    def close(self) -> None:
        self._connection.close()
