"""What a run found: its pages, the pages held for clustering, and its records."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum, StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from wiescrapy.store.database import Database, Part, reads, writes
from wiescrapy.store.history import History, Sighting
from wiescrapy.store.joins import Halves, Joins, Pair
from wiescrapy.store.lists import ListRows, Lists
from wiescrapy.store.schema import THIS_RUN, stored_format

LAST_GOOD_RUN = f"(SELECT max(id) FROM runs WHERE finished = 1 AND id < {THIS_RUN})"


class Stage(IntEnum):
    """When a record was made. The later stages are done again if the run is resumed."""

    CRAWLING = 0
    LEFT_OVER = 1
    """A half that `follow` could not join."""
    GONE = 2


class Outcome(StrEnum):
    RELEVANT = "relevant"
    IRRELEVANT = "irrelevant"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"
    """Left on purpose: not HTML, a sitemap, refused by robots.txt or out of scope."""
    FAILED = "failed"
    PARSED = "parsed"
    """Not a page to us, but given to a callback of the user's own spider."""


@dataclass
class PageRow:
    lease: int
    url: str
    outcome: Outcome = Outcome.FAILED
    cause: str | None = None
    counted: int = 0
    """1 if it used up a page of the budget."""
    title: str | None = None
    relevance: float | None = None
    records: int = 0
    template: str | None = None
    parent: str | None = None
    evidence: str | None = None
    digest: bytes | None = None
    found: int | None = None
    """How many wanted records it had, changed or not. None if nothing could tell."""
    media: str | None = None
    """The media type of a document that was passed over."""


class HeldPage(NamedTuple):
    url: str
    html: str
    added: dict[str, Any]
    """The product's own fields, for each of its records."""


@dataclass
class PageRecords:
    """The records of one page."""

    count: int = 0
    exported: list[str] = field(default_factory=list)
    """As JSON, the way they left the pipelines."""
    unchanged: list[str] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    halves: Halves = field(default_factory=Halves)
    rows: ListRows = field(default_factory=ListRows)


_PAGE_COLUMNS = [column.name for column in fields(PageRow)]


class Results(Part):
    feed = ""
    """Names this worker's feed, so that it can be written again after a crash."""

    def __init__(self, database: Database, history: History, joins: Joins, lists: Lists) -> None:
        super().__init__(database)
        self._history, self._joins, self._lists = history, joins, lists

    def add_pages(self, pages: Sequence[PageRow]) -> set[int]:
        """Store pages. Return the leases of those whose body another worker exported first."""

        def insert(some: Sequence[PageRow]) -> int:
            # PostgreSQL's text cannot hold a NUL.
            rows = [
                [str(v).replace("\0", "") if isinstance(v, str) else v for v in values]
                for values in map(attrgetter(*_PAGE_COLUMNS), some)
            ]
            return self.db.insert("pages", _PAGE_COLUMNS, rows, "ON CONFLICT DO NOTHING")

        if insert(pages) == len(pages):
            return set()
        sql = "SELECT lease FROM pages WHERE {among}"
        stored = {lease for (lease,) in self.db.rows_among(sql, "lease", [p.lease for p in pages])}
        late = [page for page in pages if page.lease not in stored]
        insert([replace(page, outcome=Outcome.DUPLICATE, records=0, found=None) for page in late])
        return {page.lease for page in late}

    @writes
    def add_records(
        self, pages: Sequence[tuple[int | None, PageRecords]], stage: Stage = Stage.CRAWLING
    ) -> None:
        """Store records, each page's with its lease."""
        rows = [
            (self.feed, unchanged, data, int(stage))
            for _, page_records in pages
            for unchanged, kept in enumerate((page_records.exported, page_records.unchanged))
            for data in kept
        ]
        run = self.db.value(f"SELECT {THIS_RUN}") if rows else None
        columns = ("run", "feed", "unchanged", "data", "stage")
        self.db.insert("records", columns, [(run, *row) for row in rows])
        self._history.add(
            [
                (each, lease, int(stage))
                for lease, page_records in pages
                for each in page_records.sightings
            ]
        )
        for lease, page_records in pages:
            if lease is not None:
                self._joins.add(lease, page_records.halves)
                self._lists.add_rows(lease, page_records.rows)

    @reads
    def has_body(self, digest: bytes) -> bool:
        return bool(self.db.rows("SELECT 1 FROM pages WHERE digest = ? LIMIT 1", digest))

    def hold(self, lease: int, host: str, page: HeldPage) -> None:
        html = zlib.compress(page.html.encode(errors="replace"), 1)
        row = (lease, host, self.db.worker, page.url, json.dumps(page.added), html)
        self.db.run("INSERT INTO held VALUES (?, ?, ?, ?, ?, ?)", *row)

    @reads
    def held(self, lease: int) -> HeldPage | None:
        for url, html, added in self.db.rows(
            "SELECT url, html, added FROM held WHERE lease = ?", lease
        ):
            return HeldPage(url, zlib.decompress(html).decode(), json.loads(added))
        return None

    @writes
    def release(self, lease: int, page_records: PageRecords, found: int | None = None) -> None:
        """Swap a held page for its records."""
        if self.db.run("DELETE FROM held WHERE lease = ? AND worker = ?", lease, self.db.worker):
            self.add_records([(lease, page_records)])
            sql = "UPDATE pages SET records = ?, found = ? WHERE lease = ?"
            self.db.run(sql, page_records.count, found, lease)

    @writes
    def join(self, joined: Sequence[tuple[Pair, PageRecords]]) -> None:
        """Swap list records for the whole records that were made of them."""
        mine = [(pair, page_records) for pair, page_records in joined if self._joins.remove(pair)]
        self.add_records([(pair.lease, page_records) for pair, page_records in mine])
        self.db.run_many(
            "UPDATE pages SET records = records + ? WHERE lease = ?",
            [(page_records.count, pair.detail_lease) for pair, page_records in mine],
        )

    @reads
    def count_found(self, *, previous: bool = False) -> int:
        """Return how many records this run or the last good one found, changed or not."""
        run = LAST_GOOD_RUN if previous else THIS_RUN
        sql = f"SELECT count(*) FROM records WHERE run = {run} AND stage < {Stage.GONE:d}"
        return int(self.db.value(sql))

    @reads
    def count_closing(self) -> int:
        """Return how many exported records belong to no one page."""
        if stored_format(self.db) == 1:
            return 0
        sql = f"SELECT count(*) FROM records WHERE run = {THIS_RUN} AND stage > 0 AND unchanged = 0"
        return int(self.db.value(sql))

    @reads
    def documents(self, most: int) -> list[str]:
        """Return the URLs of PDFs that were fetched but not read, or that were left for last."""
        fetched = "SELECT url FROM pages WHERE media IS NOT NULL UNION ALL "
        waiting = "SELECT url FROM urls WHERE status = 0 AND boost < 0 AND lower(url) LIKE ?"
        sql = f"{fetched * (stored_format(self.db) > 1)}{waiting} LIMIT ?"
        return [url for (url,) in self.db.rows(sql, "%.pdf", most)]

    def records(
        self, *, previous: bool = False, unchanged: bool = False, feed: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yield the records of the latest run, or of the last good one before it, as they came."""
        run = LAST_GOOD_RUN if previous else THIS_RUN
        rows = self.db.stream(
            f"SELECT id, data FROM records WHERE id > ? AND run = {run}"
            " AND unchanged <= ? AND (feed = ? OR ? = 1) ORDER BY id",
            *(int(unchanged), feed or "", int(feed is None)),
        )
        return (json.loads(data) for _, data in rows)

    def pages(self, outcome: Outcome | None = None) -> Iterator[PageRow]:
        """Yield the run's pages in the order of fetching."""
        among, values = self.db.among("outcome", [str(o) for o in Outcome if outcome in (o, None)])
        rows = self.db.stream(f"SELECT * FROM pages WHERE id > ? AND {among} ORDER BY id", *values)
        return (PageRow(row[1], row[2], Outcome(row[3]), *row[4:]) for row in rows)

    @reads
    def tally(self) -> list[tuple[Outcome, str | None, int, int, int]]:
        """Return, by outcome and cause, the numbers of URLs, of pages counted and of records."""
        rows = self.db.rows(
            "SELECT outcome, cause, count(*), sum(counted), sum(records) FROM pages"
            " GROUP BY outcome, cause ORDER BY count(*) DESC, cause"
        )
        return [(Outcome(row[0]), row[1], row[2], int(row[3]), int(row[4])) for row in rows]
