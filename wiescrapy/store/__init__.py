"""The truth about a run: its frontier, held pages and records, in SQLite or PostgreSQL."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from wiescrapy.errors import InputError
from wiescrapy.store.database import Database, Part, writes
from wiescrapy.store.fleet import Fleet
from wiescrapy.store.frontier import Entry, Frontier, Known, Lease
from wiescrapy.store.results import Harvest, HeldPage, Mark, Outcome, PageRow, Results
from wiescrapy.store.runs import Runs
from wiescrapy.store.schema import prepare
from wiescrapy.store.sqlite import Sqlite

__all__ = [
    "Entry",
    "Fetched",
    "Harvest",
    "HeldPage",
    "Known",
    "Lease",
    "Mark",
    "Outcome",
    "PageRow",
    "Store",
    "is_database_url",
]


def is_database_url(state: str) -> bool:
    return state.startswith(("postgresql://", "postgres://"))


@dataclass
class Fetched:
    """Everything that came of one lease."""

    page: PageRow
    host: str
    value: float | None = None
    links: Sequence[Entry] = ()
    scores: Mapping[int, float] = field(default_factory=dict)
    harvest: Harvest = field(default_factory=Harvest)
    held: HeldPage | None = None


class Store(Part):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.frontier = Frontier(database)
        self.fleet = Fleet(database, self.frontier)
        self.runs = Runs(database, self.frontier)
        self.results = Results(database)

    @classmethod
    def open(cls, state: str | None, *, read_only: bool = False) -> Store:
        """Open a folder or a PostgreSQL URL; with None, a temporary store."""
        database = _connect(state, read_only)
        try:
            database.transact(lambda: prepare(database, create=not read_only), write=not read_only)
        except BaseException:
            database.close()
            raise
        return cls(database)

    @writes
    def commit(self, fetched: Fetched) -> None:
        """Store a page's links and records and acknowledge its lease: all of it, or none."""
        page = fetched.page
        if not self.frontier.acknowledge(page.lease, fetched.value):
            return
        if fetched.scores:
            self.frontier.rescore(fetched.scores)
        if fetched.links:
            self.frontier.add(fetched.links)
        if not page.counted:
            self.frontier.spend(-1)
        if self._lost_race(page):
            self.results.add_page(replace(page, outcome=Outcome.DUPLICATE, records=0))
            return
        self.results.add_page(page)
        self.results.add_records(fetched.harvest)
        if fetched.held:
            self.results.hold(page.lease, fetched.host, fetched.held)

    def _lost_race(self, page: PageRow) -> bool:
        """Return whether another worker stored the same body while this one read it."""
        return (
            self.db.shared
            and page.outcome is Outcome.RELEVANT
            and page.digest is not None
            and self.results.has_body(page.digest)
        )

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _connect(state: str | None, read_only: bool) -> Database:
    if state is None or not is_database_url(state):
        return Sqlite(state, read_only=read_only)
    try:
        from wiescrapy.store.postgres import Postgres
    except ImportError as error:
        raise InputError(
            "a PostgreSQL state needs psycopg. Install wiescrapy's `postgres` extra."
        ) from error
    return Postgres(state, read_only=read_only)
