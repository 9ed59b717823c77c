"""The truth about a run: its frontier, held pages and records, in SQLite or PostgreSQL."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wiescrapy.errors import needing_extra
from wiescrapy.store.copies import Copies, Copy
from wiescrapy.store.database import Database, Part, writes
from wiescrapy.store.fleet import Fleet
from wiescrapy.store.frontier import Entry, Frontier, Known, Lease
from wiescrapy.store.history import History, Sighting
from wiescrapy.store.joins import Joins
from wiescrapy.store.leads import Lead, Leads, SitePage
from wiescrapy.store.lists import ListPage, Lists
from wiescrapy.store.migrations import prepare
from wiescrapy.store.results import HeldPage, Outcome, PageRecords, PageRow, Results
from wiescrapy.store.runs import Runs
from wiescrapy.store.sqlite import Sqlite

__all__ = [
    "Entry",
    "Fetched",
    "HeldPage",
    "Known",
    "Lease",
    "Outcome",
    "PageRecords",
    "PageRow",
    "Sighting",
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
    page_records: PageRecords = field(default_factory=PageRecords)
    held: HeldPage | None = None
    copy: Copy | None = None
    list_page: ListPage | None = None
    leads: Sequence[Lead] = ()
    site_page: SitePage | None = None


class Store(Part):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.frontier = Frontier(database)
        self.fleet = Fleet(database, self.frontier)
        self.history, self.joins, self.copies = History(database), Joins(database), Copies(database)
        self.runs = Runs(database, self.frontier, self.history, self.copies)
        self.lists, self.leads = Lists(database), Leads(database)
        self.results = Results(database, self.history, self.joins, self.lists)

    @classmethod
    def open(cls, state: str | None, *, read_only: bool = False) -> Store:
        """Open a folder or a PostgreSQL URL; with None, a temporary store."""
        database = _connect(state, read_only)
        try:
            create = not read_only
            database.transact(lambda: prepare(database, create=create), write=create, alone=create)
        except BaseException:
            database.close()
            raise
        return cls(database)

    @writes
    def commit(self, *fetched: Fetched) -> None:
        """Store pages' links and records and acknowledge their leases: all of it, or none."""
        mine = self.frontier.acknowledge({each.page.lease: each.value for each in fetched})
        pages = [each for each in fetched if each.page.lease in mine]
        if links := [link for each in pages for link in each.links]:
            self.frontier.add(links)
        if scores := {number: score for each in pages for number, score in each.scores.items()}:
            self.frontier.rescore(scores)
        duplicates = self.results.add_pages([each.page for each in pages])
        kept = [each for each in pages if each.page.lease not in duplicates]
        self.results.add_records([(each.page.lease, each.page_records) for each in kept])
        self.copies.add([each.copy for each in kept if each.copy])
        for each in kept:
            if each.held:
                self.results.hold(each.page.lease, each.host, each.held)
        for each in pages:
            if each.list_page:
                self.lists.add_page(each.page.lease, each.list_page)
            if each.site_page:
                self.leads.add_page(each.page.lease, each.site_page)
        self.leads.add([lead for each in pages for lead in each.leads])
        self.frontier.budget.refund(sum(not each.page.counted for each in pages))

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _connect(state: str | None, read_only: bool) -> Database:
    if state is None or not is_database_url(state):
        return Sqlite(state, read_only=read_only)
    with needing_extra("postgres", "a PostgreSQL state"):
        from wiescrapy.store.postgres import Postgres
    return Postgres(state, read_only=read_only)
