"""What the store needs of a database. The SQL itself is shared."""

from __future__ import annotations

import functools
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")
Row = tuple[Any, ...]


class Database(ABC):
    """One connection, used by one thread at a time. Statements mark parameters with `?`."""

    types: ClassVar[dict[str, str]]
    """The dialect's names for the column types `serial` and `blob`."""
    shared: ClassVar[bool]
    """Whether several workers may use it at once."""
    name: str
    """Where it is, fit to be shown."""

    def __init__(self) -> None:
        self.worker = secrets.randbits(62) + 2
        self.reconnections = 0
        self.impatient = threading.Event()
        """Set from any thread to stop waiting for a database that is down."""
        self._in_transaction = False

    def transact(self, work: Callable[[], T], *, write: bool) -> T:
        """Run `work`, again if the connection broke. Writers take turns; calls may nest."""
        if self._in_transaction:
            return work()
        self._in_transaction = True
        try:
            return self._transact(work, write)
        finally:
            self._in_transaction = False

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    @abstractmethod
    def _transact(self, work: Callable[[], T], write: bool) -> T: ...

    @abstractmethod
    def rows(self, sql: str, *parameters: object) -> list[Row]: ...

    @abstractmethod
    def run(self, sql: str, *parameters: object) -> int:
        """Return the number of rows changed."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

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
    method: Callable[Concatenate[S, P], T], write: bool
) -> Callable[Concatenate[S, P], T]:
    @functools.wraps(method)
    def wrapped(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.db.transact(lambda: method(self, *args, **kwargs), write=write)

    return wrapped


def reads(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    return _transactional(method, write=False)


def writes(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """Make a method one transaction. It must be safe to repeat, as a commit's reply can be lost."""
    return _transactional(method, write=True)
