"""What was last seen of each record, and this run's sightings that will replace it."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from wiescrapy.records import UNPARSED, own_fields
from wiescrapy.store.database import Part, reads, writes
from wiescrapy.urls import digest

KEPT, DOUBTED = 1, 2
"""Why a record that this run did not see stays in the baseline: its page was not read, or it was
read and gave nothing."""

_PAGE_OF_BASELINE = (
    "LEFT JOIN urls ON urls.key = baseline.page"
    " LEFT JOIN pages ON pages.lease = coalesce(urls.via, urls.id)"
)


class Sighting(NamedTuple):
    """A record as a run saw it. It tells a later run whether the record has changed."""

    identity: bytes
    digest: bytes
    data: str | None = None
    """The record as JSON, before any pipeline."""
    link: bytes | None = None
    """The key of its detail page, if it was joined with one."""


class Missed(NamedTuple):
    """A record of the baseline that this run did not see as it was, where it was."""

    id: int
    identity: bytes
    data: str | None
    url: str | None
    doubts: int
    seen: bool
    """Whether this run saw a record of its identity."""
    superseded: bool
    """Whether that record can only be a later version of this one."""
    listed: bool
    """Whether its page was in the frontier."""
    outcome: str | None
    cause: str | None
    found: int | None


class Standing(NamedTuple):
    url: str
    had: int
    """Its records in the baseline."""
    had_last: int
    """Those of them that the last good run saw, and did not just carry over."""
    found: int | None
    parent: str | None
    outcome: str | None
    cause: str | None


def sighting_of(record: Mapping[str, Any], key: str | None, link: bytes | None = None) -> Sighting:
    # Without `_url`: a record that moves to the next page of a list has not changed.
    values = own_fields(record) | ({UNPARSED: record[UNPARSED]} if UNPARSED in record else {})
    content = digest(json.dumps(values, sort_keys=True, default=str))
    identity = record.get(key) if key else None
    named = content if identity is None else digest(json.dumps(identity, default=str))
    return Sighting(named, content, json.dumps(record, default=str), link)


class History(Part):
    @reads
    def last_seen(self, identities: Collection[bytes]) -> list[Sighting]:
        sql = "SELECT identity, digest, data, link FROM baseline WHERE {among} ORDER BY id"
        return [Sighting(*row) for row in self.db.rows_among(sql, "identity", identities)]

    @reads
    def last_joined(self, link: bytes) -> list[Sighting]:
        sql = "SELECT identity, digest, data, link FROM baseline WHERE link = ? ORDER BY id"
        return [Sighting(*row) for row in self.db.rows(sql, link)]

    @writes
    def identify_by(self, key: str | None) -> None:
        """Give the baseline's records their identities under another `key`."""
        rows = self.db.rows("SELECT id, data FROM baseline WHERE data IS NOT NULL")
        self.db.run_many(
            "UPDATE baseline SET identity = ? WHERE id = ?",
            [(sighting_of(json.loads(data), key).identity, number) for number, data in rows],
        )

    @writes
    def outdate(self) -> None:
        """Note that all records were read by another release: their digests then mean nothing."""
        for table in ("baseline", "sightings"):
            self.db.run(f"UPDATE {table} SET digest = ? WHERE data IS NOT NULL", b"")

    @reads
    def outdated(self) -> list[tuple[int, str]]:
        return self.db.rows("SELECT id, data FROM baseline WHERE digest = ? ORDER BY id", b"")

    @writes
    def renew(self, sightings: Mapping[int, Sighting]) -> None:
        """Put today's readings in the place of outdated records, by their ids."""
        self.db.run_many(
            "UPDATE baseline SET identity = ?, digest = ?, data = ? WHERE id = ?",
            [(*sighting[:3], number) for number, sighting in sightings.items()],
        )

    @reads
    def unreached(self) -> list[tuple[bytes, str]]:
        """Return the key and URL of each page that had records, and that no link has led to."""
        return self.db.rows(
            "SELECT DISTINCT page, url FROM baseline WHERE page IS NOT NULL"
            " AND NOT EXISTS (SELECT 1 FROM urls WHERE urls.key = baseline.page) ORDER BY url"
        )

    def missed(self) -> Iterator[Missed]:
        sighted = "SELECT 1 FROM sightings WHERE sightings.identity = baseline.identity"
        same = f"{sighted} AND sightings.digest = baseline.digest"
        rows = self.db.stream(
            "SELECT baseline.id, baseline.identity, baseline.data, baseline.url, baseline.doubts,"
            f" EXISTS ({sighted}), EXISTS ({sighted}) AND NOT EXISTS ({same})"
            " AND NOT EXISTS (SELECT 1 FROM baseline other"
            " WHERE other.identity = baseline.identity AND other.digest <> baseline.digest),"
            f" urls.id IS NOT NULL, outcome, cause, found FROM baseline {_PAGE_OF_BASELINE}"
            f" WHERE baseline.id > ? AND NOT EXISTS ({same} AND sightings.lease = pages.lease)"
            " ORDER BY baseline.id"
        )
        return (Missed(*row) for row in rows)

    @reads
    def standings(self) -> list[Standing]:
        """Return how each URL of this run or of the baseline stands."""
        had = "SELECT count(*) FROM baseline WHERE page = urls.key"
        rows = self.db.rows(
            f"SELECT urls.url, ({had}), ({had} AND carried = 0), found, urls.parent, outcome, cause"
            " FROM urls LEFT JOIN pages ON pages.lease = coalesce(urls.via, urls.id) UNION ALL"
            " SELECT url, count(*), 0, NULL, NULL, NULL, NULL FROM baseline WHERE url IS NOT NULL"
            " AND NOT EXISTS (SELECT 1 FROM urls WHERE urls.key = baseline.page) GROUP BY url"
        )
        return [Standing(*row) for row in rows]

    @writes
    def keep(self, rows: Mapping[int, int]) -> None:
        """Say which missed records stay in the baseline, and why."""
        self.db.run("UPDATE baseline SET kept = 0 WHERE kept <> 0")
        self.db.run_many(
            "UPDATE baseline SET kept = ? WHERE id = ?", [(why, n) for n, why in rows.items()]
        )

    def add(self, seen: Sequence[tuple[Sighting, int | None, int]]) -> None:
        """Note records, each with the lease of its page and its stage."""
        rows = [(*sighting, lease, stage) for sighting, lease, stage in seen]
        self.db.insert("sightings", (*Sighting._fields, "lease", "stage"), rows)

    def promote(self) -> None:
        """Make the run that has ended the baseline for the next."""
        db = self.db
        # A block page may carry a date, and the real page then never counts as modified since.
        doubted = f"SELECT page FROM baseline WHERE kept = {DOUBTED}"
        db.run(f"DELETE FROM copies WHERE key IN ({doubted})")
        db.run("DELETE FROM baseline WHERE kept = 0 OR page IS NULL")
        db.run(f"UPDATE baseline SET doubts = doubts + 1 WHERE kept = {DOUBTED}")
        db.run("UPDATE baseline SET kept = 0, carried = 1")
        db.run(
            "INSERT INTO baseline (identity, digest, data, link, page, url)"
            " SELECT identity, digest, data, link, urls.key, urls.url FROM sightings"
            " LEFT JOIN urls ON urls.id = sightings.lease"
        )
