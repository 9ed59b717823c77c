"""What the store needs of a database. The SQL itself is shared."""

from __future__ import annotations

import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial, wraps
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")
Row = tuple[Any, ...]

_VALUES_A_QUERY = 20_000  # SQLite takes 32,766
_ROWS_A_QUERY = 500


class Database(ABC):
    """One connection, which threads take turns at. Statements mark parameters with `?`."""

    types: ClassVar[dict[str, str]]
    """The dialect's names for the column types `serial` and `blob`."""
    shared: ClassVar[bool]
    """Whether several workers may use it at once."""
    for_update: ClassVar[str] = ""
    skip_locked: ClassVar[str] = ""
    """The ends of a query that locks its rows, waiting for them or leaving them out."""
    name: str
    """Where it is, fit to be shown."""

    def __init__(self) -> None:
        self.worker = secrets.randbits(62) + 2
        self.reconnections = 0
        self.impatient = threading.Event()
        """Set from any thread to stop waiting for a database that is down."""
        self._in_transaction = False
        self._turn = threading.RLock()

    def transact(self, work: Callable[[], T], *, write: bool, alone: bool = False) -> T:
        """Run `work`, again if the connection broke. Calls may nest.

        Workers write at the same time, but none does while another writes `alone`.
        """
        with self._turn:
            if self._in_transaction:
                return work()
            self._in_transaction = True
            try:
                return self._transact(work, write, alone)
            finally:
                self._in_transaction = False

    def rows_among(
        self, sql: str, column: str, values: Iterable[object], *before: object
    ) -> list[Row]:
        """Run a query for any number of values. `{among}` stands for the condition on `column`."""
        listed, found = list(values), []
        for start in range(0, len(listed), _VALUES_A_QUERY):
            among, parameters = self.among(column, listed[start : start + _VALUES_A_QUERY])
            found += self.rows(sql.format(among=among), *before, *parameters)
        return found

    def stream(self, sql: str, *parameters: object) -> Iterator[Row]:
        """Yield any number of rows, and let other threads have turns meanwhile.

        The query is ordered by its first column, and its first `?` is the last value of that.
        """
        sql, after = f"{sql} LIMIT {_ROWS_A_QUERY}", 0
        while rows := self.transact(partial(self.rows, sql, after, *parameters), write=False):
            yield from rows
            after = rows[-1][0]

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    @abstractmethod
    def _transact(self, work: Callable[[], T], write: bool, alone: bool) -> T: ...

    @abstractmethod
    def rows(self, sql: str, *parameters: object) -> list[Row]: ...

    @abstractmethod
    def run(self, sql: str, *parameters: object) -> int:
        """Return the number of rows changed."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def rows_many(self, sql: str, rows: Iterable[Sequence[object]]) -> list[Row]:
        """Return what a query gives for each row of parameters, one after another."""

    @abstractmethod
    def insert(
        self, table: str, columns: Sequence[str], rows: Sequence[Sequence[object]], tail: str = ""
    ) -> int:
        """Insert rows in order, and return how many went in. `tail` says what a conflict does."""

    @abstractmethod
    def update(
        self,
        table: str,
        columns: Sequence[str],
        rows: Sequence[Sequence[object]],
        change: str,
        where: str,
    ) -> None:
        """Change rows, each at most once. `given.NAME` stands for a value of one of `rows`."""

    @abstractmethod
    def among(self, column: str, values: Collection[object]) -> tuple[str, Sequence[object]]:
        """Return the condition that `column` is one of `values`, and its parameters."""

    @abstractmethod
    def has_tables(self) -> bool: ...

    @abstractmethod
    def now(self) -> float:
        """Return the time on the one clock that all workers share."""

    @abstractmethod
    def is_gone(self, worker: int, silent_for: float) -> bool:
        """Return whether another worker's process has ended."""

    @abstractmethod
    def close(self) -> None: ...


class Part:
    """A group of the store's operations."""

    def __init__(self, database: Database) -> None:
        self.db = database


S = TypeVar("S", bound=Part)


def _transactional(
    method: Callable[Concatenate[S, P], T], write: bool, alone: bool = False
) -> Callable[Concatenate[S, P], T]:
    @wraps(method)
    def wrapped(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.db.transact(lambda: method(self, *args, **kwargs), write=write, alone=alone)

    return wrapped


def reads(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    return _transactional(method, write=False)


def writes(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """Make a method one transaction. It must be safe to repeat, as a commit's reply can be lost."""
    return _transactional(method, write=True)


def writes_alone(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """As `writes`, for the few steps that concern a whole run: all other workers wait."""
    return _transactional(method, write=True, alone=True)
