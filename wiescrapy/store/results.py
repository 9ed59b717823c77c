"""What a run found: its pages, the pages held for clustering, and its records."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field, fields
from enum import StrEnum
from typing import Any, NamedTuple

from wiescrapy.store.database import Part, reads, writes

_THIS_RUN = "(SELECT max(id) FROM runs)"


class Outcome(StrEnum):
    RELEVANT = "relevant"
    IRRELEVANT = "irrelevant"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"
    """Left on purpose: not HTML, a sitemap, refused by robots.txt or out of scope."""
    FAILED = "failed"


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


class HeldPage(NamedTuple):
    url: str
    html: str
    added: dict[str, Any]
    """The product's own fields, for each of its records."""


class Mark(NamedTuple):
    """What tells the next run whether a record is new, changed or the same."""

    identity: bytes
    digest: bytes


@dataclass
class Harvest:
    """The records of one page."""

    count: int = 0
    exported: list[str] = field(default_factory=list)
    """As JSON, the way they left the pipelines."""
    unchanged: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)


_PAGE_COLUMNS = ", ".join(column.name for column in fields(PageRow))


class Results(Part):
    feed = ""
    """Names this worker's feed, so that it can be written again after a crash."""

    def add_page(self, page: PageRow) -> None:
        # PostgreSQL's text cannot hold a NUL.
        values = [str(v).replace("\0", "") if isinstance(v, str) else v for v in astuple(page)]
        marks = ", ".join("?" * len(values))
        self.db.run(f"INSERT INTO pages ({_PAGE_COLUMNS}) VALUES ({marks})", *values)

    def add_records(self, harvest: Harvest) -> None:
        self.db.run_many(
            f"INSERT INTO records (run, feed, unchanged, data) VALUES ({_THIS_RUN}, ?, ?, ?)",
            [(self.feed, 0, data) for data in harvest.exported]
            + [(self.feed, 1, data) for data in harvest.unchanged],
        )
        self.db.run_many(
            f"INSERT INTO marks VALUES ({_THIS_RUN}, ?, ?) ON CONFLICT DO NOTHING", harvest.marks
        )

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
    def release(self, lease: int, harvest: Harvest) -> None:
        """Swap a held page for its records."""
        if self.db.run("DELETE FROM held WHERE lease = ? AND worker = ?", lease, self.db.worker):
            self.add_records(harvest)
            self.db.run("UPDATE pages SET records = ? WHERE lease = ?", harvest.count, lease)

    @writes
    def mark_last_run(self, marks: Sequence[Mark]) -> None:
        sql = f"INSERT INTO marks VALUES ({_THIS_RUN} - 1, ?, ?) ON CONFLICT DO NOTHING"
        self.db.run_many(sql, marks)

    @reads
    def last_runs_marks(self, identities: Sequence[bytes]) -> set[Mark]:
        among, values = self.db.among("identity", identities)
        sql = f"SELECT identity, digest FROM marks WHERE run = {_THIS_RUN} - 1 AND {among}"
        return {Mark(*row) for row in self.db.rows(sql, *values)}

    def records(
        self, *, previous: bool = False, unchanged: bool = False, feed: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yield the records of the latest run, or of the one before, in the order of finding."""
        after = 0
        while rows := self._records_after(after, previous, unchanged, feed):
            yield from (json.loads(data) for _, data in rows)
            after = rows[-1][0]

    @reads
    def _records_after(
        self, after: int, previous: bool, unchanged: bool, feed: str | None
    ) -> list[tuple[Any, ...]]:
        return self.db.rows(
            f"SELECT id, data FROM records WHERE id > ? AND run = {_THIS_RUN} - ?"
            " AND unchanged <= ? AND (feed = ? OR ? = 1) ORDER BY id LIMIT 500",
            *(after, int(previous), int(unchanged), feed or "", int(feed is None)),
        )

    def pages(self, outcome: Outcome | None = None) -> Iterator[PageRow]:
        """Yield the run's pages in the order of fetching."""
        after = 0
        while rows := self._pages_after(after, outcome):
            yield from (PageRow(row[1], row[2], Outcome(row[3]), *row[4:]) for row in rows)
            after = rows[-1][0]

    @reads
    def _pages_after(self, after: int, outcome: Outcome | None) -> list[tuple[Any, ...]]:
        among, values = self.db.among("outcome", [str(o) for o in Outcome if outcome in (o, None)])
        return self.db.rows(
            f"SELECT id, {_PAGE_COLUMNS} FROM pages WHERE id > ? AND {among}"
            " ORDER BY id LIMIT 2000",
            after,
            *values,
        )

    @reads
    def tally(self) -> list[tuple[Outcome, str | None, int, int, int]]:
        """Return, by outcome and cause, the numbers of URLs, of pages counted and of records."""
        rows = self.db.rows(
            "SELECT outcome, cause, count(*), sum(counted), sum(records) FROM pages"
            " GROUP BY outcome, cause ORDER BY count(*) DESC, cause"
        )
        return [(Outcome(row[0]), row[1], row[2], int(row[3]), int(row[4])) for row in rows]
