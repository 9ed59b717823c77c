"""The URLs of a run: waiting by priority, leased, or done."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from wiescrapy.store.database import Database, Part, reads, writes
from wiescrapy.store.schema import WAITING

_KEYS_A_QUERY = 5000
_FARTHEST_LOOK_AHEAD = 5000
_BEST_OF_HOST = "FROM urls WHERE status = 0 AND host = ? ORDER BY priority DESC, id"


class Entry(NamedTuple):
    """A URL to fetch. Its priority is its score plus its boost, which rescoring keeps."""

    key: bytes
    host: str
    url: str
    score: float = 0.0
    boost: float = 0.0
    depth: int = 0
    parent: str | None = None
    evidence: bytes | None = None
    request: str | None = None
    """The request as JSON, unless it is a plain GET."""


class Known(NamedTuple):
    id: int
    fetched: bool
    evidence: bytes | None
    value: float | None
    depth: int


class Lease(NamedTuple):
    id: int
    key: bytes
    host: str
    url: str
    priority: float
    depth: int
    parent: str | None
    evidence: bytes | None
    request: str | None


class Frontier(Part):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.claims_left: int | None = None
        """How many more hosts this worker may take; None when it is alone."""
        self._swept_to = 0

    @reads
    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Known]:
        found = {}
        for start in range(0, len(keys), _KEYS_A_QUERY):
            among, values = self.db.among("key", keys[start : start + _KEYS_A_QUERY])
            sql = f"SELECT key, id, status, evidence, value, depth FROM urls WHERE {among}"
            for key, number, status, *rest in self.db.rows(sql, *values):
                found[key] = Known(number, status != WAITING, *rest)
        return found

    @writes
    def add(self, entries: Sequence[Entry]) -> None:
        """Add new URLs. One that is waiting already takes the new evidence and score."""
        hosts = dict.fromkeys(entry.host for entry in entries)
        self.db.run_many(
            "INSERT INTO urls (key, host, url, priority, boost, depth, parent, evidence, request)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
            " priority = excluded.priority - excluded.boost + urls.boost,"
            " evidence = excluded.evidence, depth = excluded.depth"
            " WHERE urls.status = 0 AND excluded.evidence IS NOT NULL AND urls.parent IS NOT NULL",
            [(*entry[:3], entry.score + entry.boost, *entry[4:]) for entry in entries],
        )
        self.db.run_many(
            "INSERT INTO hosts (name) VALUES (?) ON CONFLICT DO NOTHING", [(h,) for h in hosts]
        )
        self.refresh(hosts)

    def refresh(self, hosts: Iterable[str]) -> None:
        """Note each host's best waiting URL, so that a lease never scans a busy host's queue."""
        self.db.run_many(
            f"UPDATE hosts SET (best, first) = (SELECT priority, id {_BEST_OF_HOST} LIMIT 1)"
            " WHERE name = ?",
            [(host, host) for host in hosts],
        )

    @writes
    def lease(
        self, count: int, room: Mapping[str, int], worth_waiting_for: Collection[str] = ()
    ) -> list[Lease]:
        """Lease the best URLs across hosts, within the budget.

        A host gives at most its `room`, or one URL if it is not named there. If one of the hosts
        `worth_waiting_for` could fill the rest of the budget, nothing worse is leased meanwhile.
        """
        db = self.db
        left = db.value("SELECT budget - taken FROM runs ORDER BY id DESC LIMIT 1")
        count = count if left is None else min(count, left)
        if count <= 0:
            return []
        hosts = self._open_hosts(count, [host for host, free in room.items() if free <= 0])
        sql = f"SELECT {', '.join(Lease._fields)} {_BEST_OF_HOST} LIMIT ?"
        found = [
            Lease(*row)
            for host in hosts
            for row in db.rows(sql, host, min(count, room.get(host, 1)))
        ]
        leases = sorted(found, key=lambda lease: (-lease.priority, lease.id))[:count]
        if left is not None and left <= _FARTHEST_LOOK_AHEAD:
            leases = self._without_hopeless(leases, worth_waiting_for, left)
        if leases:
            among, values = db.among("id", [lease.id for lease in leases])
            db.run(f"UPDATE urls SET status = 1, worker = ? WHERE {among}", db.worker, *values)
            used = {lease.host for lease in leases}
            among, values = db.among("name", used)
            claimed = db.run(
                f"UPDATE hosts SET worker = ? WHERE worker IS NULL AND {among}", db.worker, *values
            )
            if self.claims_left is not None:
                self.claims_left -= claimed
            self.spend(len(leases))
            self.refresh(used)
        return leases

    def _open_hosts(self, count: int, full: list[str]) -> list[str]:
        claims = count if self.claims_left is None else self.claims_left
        among, values = self.db.among("name", full)
        rows = self.db.rows(
            f"SELECT name, worker FROM hosts WHERE best IS NOT NULL AND NOT ({among})"
            " AND (worker = ? OR (worker IS NULL AND ready <= ?))"
            " ORDER BY best DESC, first LIMIT ?",
            *values,
            self.db.worker,
            self.db.now() if claims > 0 else -1,
            count,
        )
        beyond_share = [name for name, worker in rows if worker is None][max(claims, 0) :]
        return [name for name, _ in rows if name not in beyond_share]

    def _without_hopeless(
        self, leases: list[Lease], hosts: Collection[str], left: int
    ) -> list[Lease]:
        if not leases or not hosts:
            return leases
        among, values = self.db.among("name", hosts)
        best = self.db.value(
            f"SELECT name FROM hosts WHERE best IS NOT NULL AND {among} ORDER BY best DESC LIMIT 1",
            *values,
        )
        if best is None or all(lease.host == best for lease in leases):
            return leases
        floor = self.db.value(f"SELECT priority {_BEST_OF_HOST} LIMIT 1 OFFSET ?", best, left - 1)
        return [lease for lease in leases if floor is None or lease.priority >= floor]

    def spend(self, pages: int) -> None:
        self.db.run(
            "UPDATE runs SET taken = taken + ? WHERE id = (SELECT max(id) FROM runs)", pages
        )

    def acknowledge(self, lease: int, value: float | None) -> bool:
        """Mark a lease done. Return False if it is no longer this worker's."""
        return bool(
            self.db.run(
                "UPDATE urls SET status = 2, value = ? WHERE id = ? AND status = 1 AND worker = ?",
                value,
                lease,
                self.db.worker,
            )
        )

    @writes
    def give_back(self, worker: int, keep: Collection[int] = ()) -> None:
        """Let a worker's leased URLs wait again, and return their share of the budget."""
        among, values = self.db.among("id", keep)
        rows = self.db.rows(
            f"UPDATE urls SET status = 0 WHERE status = 1 AND worker = ? AND NOT ({among})"
            " RETURNING host",
            worker,
            *values,
        )
        self.spend(-len(rows))
        self.refresh({host for (host,) in rows})

    @writes
    def follow_redirect(self, lease: Lease, key: bytes, host: str, url: str) -> bool:
        """Take a redirect's target for `lease`. Return False if it is fetched in its own right."""
        if key == lease.key:
            return True
        taken = self.db.run(
            "INSERT INTO urls (key, host, url, priority, boost, depth, status, via)"
            " VALUES (?, ?, ?, 0, 0, 0, 2, ?) ON CONFLICT (key) DO UPDATE"
            " SET status = 2, via = excluded.via WHERE urls.status = 0 OR urls.via = excluded.via",
            key,
            host,
            url,
            lease.id,
        )
        self.refresh([host])
        return bool(taken)

    @reads
    def due_for_rescoring(self, count: int) -> dict[int, bytes]:
        """Return the evidence of up to `count` waiting URLs: the best, and the next of a sweep."""
        hosts = self.db.rows(
            "SELECT name FROM hosts WHERE best IS NOT NULL AND (worker = ? OR worker IS NULL)"
            " ORDER BY best DESC, first LIMIT 8",
            self.db.worker,
        )
        rows = []
        for (host,) in hosts:
            share = count // 2 // len(hosts) + 1
            rows += self.db.rows(f"SELECT id, evidence {_BEST_OF_HOST} LIMIT ?", host, share)
        # A window of ids costs the same however many of them are done.
        wanted = max(1, count - len(rows))
        end = self._swept_to + 20 * wanted
        swept = self.db.rows(
            "SELECT id, evidence FROM urls WHERE id > ? AND id <= ? AND status + 0 = 0"
            " ORDER BY id LIMIT ?",
            self._swept_to,
            end,
            wanted,
        )
        self._swept_to = swept[-1][0] if len(swept) == wanted else end
        if self._swept_to >= (self.db.value("SELECT max(id) FROM urls") or 0):
            self._swept_to = 0
        return {number: evidence for number, evidence in rows + swept if evidence is not None}

    @writes
    def rescore(self, scores: Mapping[int, float]) -> None:
        self.db.run_many(
            "UPDATE urls SET priority = ? + boost WHERE id = ? AND status + 0 = 0",
            [(score, number) for number, score in scores.items()],
        )
        among, values = self.db.among("id", scores)
        hosts = self.db.rows(f"SELECT DISTINCT host FROM urls WHERE {among}", *values)
        self.refresh(host for (host,) in hosts)

    @reads
    def has_work(self) -> bool:
        """Return whether any worker has, or may yet find, a page to fetch."""
        return bool(
            self.db.value(
                "SELECT EXISTS (SELECT 1 FROM urls WHERE status = 1)"
                " OR (EXISTS (SELECT 1 FROM hosts WHERE best IS NOT NULL)"
                " AND (SELECT budget IS NULL OR taken < budget FROM runs ORDER BY id DESC LIMIT 1))"
            )
        )
