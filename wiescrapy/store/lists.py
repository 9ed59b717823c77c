"""The pages of each list that a run pages through, and which rows they have given."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from wiescrapy.store.database import Part, reads

PAST_THE_END = "past the end of its list"
"""The cause of a page that a pager led to, and that its list turned out not to have."""

GAPS = (
    "lease IN (SELECT lease FROM list_pages WHERE is_gap = 1 AND (list <> lease"
    " OR EXISTS (SELECT 1 FROM list_pages WHERE fresh > 0)))"
)
"""The pages that lists lack. A start page is one if the other start pages are lists."""


@dataclass
class ListPage:
    list: int
    """The lease of the list's first page."""
    fresh: int = 0
    """How many of its rows no earlier page had."""
    is_gap: bool = False
    total: int | None = None
    """How many rows it says that the list has. With 0, the list is not to be held to a total."""
    shortfall: str | None = None
    """Why the list goes on after this page, and yet cannot be followed."""
    acquits: int | None = None
    """The lease of an earlier page that was taken for a gap, and is none."""


@dataclass
class ListRows:
    list: int = 0
    digests: set[bytes] = field(default_factory=set)


class Shortfall(NamedTuple):
    url: str
    cause: str
    can_resume: bool


class Lists(Part):
    def add_page(self, lease: int, page: ListPage) -> None:
        row = (lease, page.list, page.fresh, int(page.is_gap), page.total, page.shortfall)
        self.db.run("DELETE FROM list_pages WHERE lease = ?", lease)
        self.db.run("INSERT INTO list_pages VALUES (?, ?, ?, ?, ?, ?)", *row)
        acquitted = "UPDATE list_pages SET is_gap = 0 WHERE lease = ? AND is_gap = 1"
        if page.acquits is not None and self.db.run(acquitted, page.acquits):
            skipped = "UPDATE pages SET outcome = 'skipped', cause = ? WHERE lease = ?"
            self.db.run(skipped, PAST_THE_END, page.acquits)

    def add_rows(self, lease: int, rows: ListRows) -> None:
        values = [(rows.list, digest, lease) for digest in rows.digests]
        self.db.insert("list_rows", ("list", "digest", "lease"), values, "ON CONFLICT DO NOTHING")

    @reads
    def list_of(self, lease: int) -> int | None:
        found: int | None = self.db.value("SELECT list FROM list_pages WHERE lease = ?", lease)
        return found

    @reads
    def on_other_pages(self, lease: int, list_: int, digests: Collection[bytes]) -> set[bytes]:
        """Return those of a page's rows that another page of its list had first."""
        sql = "SELECT digest FROM list_rows WHERE list = ? AND lease <> ? AND {among}"
        return {each for (each,) in self.db.rows_among(sql, "digest", digests, list_, lease)}

    @reads
    def empty_starts(self) -> list[str]:
        """Return the stored requests of the start pages that were read, and had no records."""
        rows = self.db.rows(
            "SELECT request FROM pages JOIN urls ON urls.id = lease WHERE depth = 0"
            " AND outcome IN ('relevant', 'irrelevant') AND coalesce(found, 0) = 0 ORDER BY lease"
        )
        return [request for (request,) in rows]

    @reads
    def shortfalls(self) -> list[Shortfall]:
        """Return what the run's lists lack. What a budget has left waiting is no lack."""
        rows = self.db.rows
        is_open = "EXISTS (SELECT 1 FROM urls WHERE status = 0 AND urls.parent = pages.url)"
        gaps = rows(f"SELECT url, cause FROM pages WHERE {GAPS} AND NOT {is_open} ORDER BY id")
        ends = rows(
            "SELECT url, shortfall FROM list_pages JOIN pages ON pages.lease = list_pages.lease"
            " WHERE shortfall IS NOT NULL ORDER BY id"
        )
        found = [Shortfall(url, cause, True) for url, cause in gaps]
        found += [Shortfall(url, cause, False) for url, cause in ends]
        if found or rows("SELECT 1 FROM urls WHERE status = 0 LIMIT 1"):
            return found
        return [
            Shortfall(url, f"it states {total:,} records, and its pages had {int(read):,}", False)
            for url, total, read in rows(
                "SELECT (SELECT url FROM pages WHERE pages.lease = list), min(total), sum(fresh)"
                " FROM list_pages GROUP BY list HAVING sum(fresh) < min(total)"
            )
        ]
