"""The halves that `follow` joins: a list's records, and those of the pages that they link to."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wiescrapy.records import Record
from wiescrapy.store.database import Part, reads, writes

MOST_READY = 200


@dataclass
class Halves:
    """What one page adds to the join."""

    listed: list[tuple[bytes | None, Record, str | None]] = field(default_factory=list)
    """Each record of a list, with the key of its detail page, or why it has none to wait for."""
    detail: list[Record] = field(default_factory=list)


class Pair(NamedTuple):
    id: int
    lease: int
    """That of the list's page."""
    link: bytes | None
    listed: Record
    detail_lease: int | None
    detail: list[Record]
    cause: str | None
    """Why `detail` is empty, if the store knows."""


class Joins(Part):
    def add(self, lease: int, halves: Halves) -> None:
        rows = [
            (lease, link, self.db.worker, json.dumps(record, default=str), cause)
            for link, record, cause in halves.listed
        ]
        self.db.insert("list_records", ("lease", "link", "worker", "data", "cause"), rows)
        if halves.detail:
            data = json.dumps(halves.detail, default=str)
            self.db.run("INSERT INTO own_pages VALUES (?, ?, 0)", lease, data)

    @reads
    def awaited(self, keys: Collection[bytes]) -> set[bytes]:
        """Return those of the keys that a list's record links to."""
        sql = "SELECT link FROM list_records WHERE {among}"
        return {key for (key,) in self.db.rows_among(sql, "link", keys)}

    @reads
    def ready(self, *, in_order: bool = True) -> list[Pair]:
        """Return some of this worker's list records whose detail pages are done with.

        `in_order` keeps a record waiting for those that stand before it in the list.
        """
        done = "pages.id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM held WHERE lease = pages.lease)"
        rows = self.db.rows(
            f"SELECT {done}, listed.id, listed.lease, link, listed.data, own_pages.lease,"
            " own_pages.data, pages.cause FROM list_records listed"
            " LEFT JOIN urls ON urls.key = link"
            " LEFT JOIN pages ON pages.lease = coalesce(urls.via, urls.id)"
            " LEFT JOIN own_pages ON own_pages.lease = pages.lease"
            f" WHERE listed.worker = ? AND listed.cause IS NULL {'' if in_order else f'AND {done}'}"
            f" ORDER BY listed.id LIMIT {MOST_READY}",
            self.db.worker,
        )
        pairs = []
        for is_done, number, lease, link, data, detail_lease, detail, cause in rows:
            if not is_done:
                break
            detail = json.loads(detail or "[]")
            pairs.append(Pair(number, lease, link, json.loads(data), detail_lease, detail, cause))
        return pairs

    def remove(self, pair: Pair) -> bool:
        """Take a joined pair out. Return False if it has passed to another worker."""
        sql = "DELETE FROM list_records WHERE id = ? AND worker = ?"
        if not self.db.run(sql, pair.id, self.db.worker):
            return False
        self.db.run("UPDATE own_pages SET joined = 1 WHERE lease = ?", pair.detail_lease)
        return True

    @writes
    def set_aside(self, causes: Sequence[tuple[str, int]]) -> None:
        """Keep list records for the end of the run, each with why it could not be joined."""
        self.db.run_many("UPDATE list_records SET cause = ? WHERE id = ?", causes)

    @writes
    def adopt_all(self) -> None:
        self.db.run("UPDATE list_records SET worker = ?", self.db.worker)

    def unjoined(self) -> Iterator[Pair]:
        sql = "SELECT id, lease, link, data, cause FROM list_records WHERE id > ? ORDER BY id"
        for number, lease, link, data, cause in self.db.stream(sql):
            yield Pair(number, lease, link, json.loads(data), None, [], cause)

    def unclaimed(self) -> Iterator[tuple[int, list[Record]]]:
        """Yield the lease and records of each page that is in no list."""
        sql = "SELECT lease, data FROM own_pages WHERE joined = 0 AND lease > ? ORDER BY lease"
        return ((lease, json.loads(data)) for lease, data in self.db.stream(sql))
