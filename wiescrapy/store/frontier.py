"""The URLs of a run: waiting by priority, leased, or done.

A host's waiting URLs are written only under the lock on its row in `hosts`, which only its owner
takes. So workers never wait for each other: a link to another's host goes through the inbox.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from wiescrapy.store.budget import UNSPENT, Budget
from wiescrapy.store.database import Database, Part, reads, writes
from wiescrapy.store.schema import WAITING

_MOST_TAKEN_IN = 20_000
_FARTHEST_LOOK_AHEAD = 5000
_BEST_OF = "FROM urls WHERE status = 0 AND host = {} ORDER BY priority DESC, id"
_BEST_OF_HOST = _BEST_OF.format("?")

START_BOOST = 1e9
FOLLOW_BOOST = 1e8
"""For a record's detail page. From here up, a boost also lifts a URL that is waiting already."""
SPARE_SITEMAP_BOOST = -1e5
"""For a sitemap that is needed only once the pages run out. Under a budget, it waits until then."""
_RESUMED_BOOST = 1e7  # a crawl goes on with the pages that it had in flight
_OUTRANKS = f"excluded.boost >= {FOLLOW_BOOST} AND excluded.boost > urls.boost"
_NEW_BOOST = f"CASE WHEN {_OUTRANKS} THEN excluded.boost ELSE urls.boost END"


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


def _is_spare_sitemap(lease: Lease) -> bool:
    return lease.priority == SPARE_SITEMAP_BOOST


class Frontier(Part):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.budget = Budget(database)
        self.claims_left: int | None = None
        """How many more hosts this worker may take; None when it is alone."""
        self._swept_to = 0

    @reads
    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Known]:
        sql = "SELECT key, id, status, evidence, value, depth FROM urls WHERE {among}"
        return {
            key: Known(number, status != WAITING, evidence, value, depth)
            for key, number, status, evidence, value, depth in self.db.rows_among(sql, "key", keys)
        }

    @writes
    def add(self, entries: Sequence[Entry]) -> None:
        """Add new URLs. One that is waiting already takes the new evidence, score and boost."""
        hosts = {entry.host for entry in entries}
        # Only new ones are inserted, as a conflict would wait for the owner's transaction.
        known = self.db.rows_among("SELECT name FROM hosts WHERE {among}", "name", hosts)
        new = sorted({(host,) for host in hosts} - set(known))
        self.db.insert("hosts", ["name"], new, "ON CONFLICT DO NOTHING")
        mine = self._lock(hosts)
        self.db.insert("inbox", Entry._fields, [each for each in entries if each.host not in mine])
        self._write([entry for entry in entries if entry.host in mine])

    def _lock(self, hosts: Collection[str]) -> set[str]:
        """Lock and return those of the hosts that this worker may write to."""
        if not self.db.shared:
            return set(hosts)
        sql = "SELECT name FROM hosts WHERE (worker = ? OR worker IS NULL) AND {among} "
        rows = self.db.rows_among(sql + self.db.skip_locked, "name", hosts, self.db.worker)
        return {name for (name,) in rows}

    def _write(self, entries: Sequence[Entry]) -> None:
        merged: dict[bytes, Entry] = {}
        for entry in entries:
            first = merged.setdefault(entry.key, entry)
            if entry is not first:  # one statement cannot change a row twice
                scored = first if entry.evidence is None or first.parent is None else entry
                merged[entry.key] = first._replace(
                    score=scored.score,
                    evidence=scored.evidence,
                    depth=scored.depth,
                    boost=entry.boost if entry.boost >= FOLLOW_BOOST else first.boost,
                    request=first.request or entry.request,
                )
        self.db.insert(
            "urls",
            ("key", "host", "url", "priority", *Entry._fields[4:]),
            [(*entry[:3], entry.score + entry.boost, *entry[4:]) for entry in merged.values()],
            f"ON CONFLICT (key) DO UPDATE SET boost = {_NEW_BOOST},"
            f" priority = excluded.priority - excluded.boost + {_NEW_BOOST},"
            " evidence = coalesce(excluded.evidence, urls.evidence), depth = excluded.depth,"
            " request = coalesce(urls.request, excluded.request)"
            " WHERE urls.status = 0 AND urls.parent IS NOT NULL"
            f" AND (excluded.evidence IS NOT NULL OR {_OUTRANKS})",
        )
        self.refresh({entry.host for entry in entries})

    @writes
    def take_in(self) -> None:
        """Move links from the inbox to the hosts that this worker may write to."""
        db = self.db
        hosts = db.rows(
            "SELECT name FROM hosts WHERE name IN (SELECT host FROM inbox)"
            f" AND (worker = ? OR worker IS NULL) {db.skip_locked}",
            db.worker,
        )
        rows = db.rows_among(
            f"SELECT id, {', '.join(Entry._fields)} FROM inbox WHERE {{among}}"
            f" ORDER BY id LIMIT {_MOST_TAKEN_IN}",
            "host",
            [name for (name,) in hosts],
        )
        if rows:
            among, values = db.among("id", [row[0] for row in rows])
            db.run(f"DELETE FROM inbox WHERE {among}", *values)
            self._write([Entry(*row[1:]) for row in rows])

    def refresh(self, hosts: Iterable[str]) -> None:
        """Note each host's best waiting URL, so that a lease never scans a busy host's queue."""
        best = f"(best, first) = (SELECT priority, id {_BEST_OF.format('given.name')} LIMIT 1)"
        names = [(host,) for host in hosts]
        self.db.update("hosts", ["name"], names, best, "hosts.name = given.name")

    @writes
    def lease(
        self, count: int, room: Mapping[str, int], worth_waiting_for: Collection[str] = ()
    ) -> list[Lease]:
        """Lease the best URLs across hosts, within the budget.

        A host gives at most its `room`, or one URL if it is not named there. If one of the hosts
        `worth_waiting_for` could fill the rest of the budget, nothing worse is leased meanwhile.
        """
        db = self.db
        left = self.budget.left()
        count = count if left is None else min(count, left)
        if count <= 0:
            return []
        hosts = self._open_hosts(count, [host for host, free in room.items() if free <= 0])
        sql = f"SELECT {', '.join(Lease._fields)} {_BEST_OF_HOST} LIMIT ?"
        rows = db.rows_many(sql, [(host, min(count, room.get(host, 1))) for host in hosts])
        leases = sorted((Lease(*row) for row in rows), key=lambda it: (-it.priority, it.id))[:count]
        if left is not None and left <= _FARTHEST_LOOK_AHEAD:
            leases = self._without_hopeless(leases, worth_waiting_for, left)
        if left is not None and any(map(_is_spare_sitemap, leases)) and self._has_pages_waiting():
            leases = [lease for lease in leases if not _is_spare_sitemap(lease)]
        if not leases:
            if db.shared:
                self.budget.release()
            return []
        leases = leases[: self.budget.take(len(leases))]
        among, values = db.among("id", [lease.id for lease in leases])
        db.run(f"UPDATE urls SET status = 1, worker = ? WHERE {among}", db.worker, *values)
        used = {lease.host for lease in leases}
        among, values = db.among("name", used)
        claimed = db.run(
            f"UPDATE hosts SET worker = ? WHERE worker IS NULL AND {among}", db.worker, *values
        )
        if self.claims_left is not None:
            self.claims_left -= claimed
        self.refresh(used)
        return leases

    def _has_pages_waiting(self) -> bool:
        sql = "SELECT 1 FROM hosts WHERE best IS NOT NULL AND best > ? LIMIT 1"
        return bool(self.db.rows(sql, SPARE_SITEMAP_BOOST / 2))

    def _open_hosts(self, count: int, full: list[str]) -> list[str]:
        claims = count if self.claims_left is None else self.claims_left
        among, values = self.db.among("name", full)
        rows = self.db.rows(
            f"SELECT name, worker FROM hosts WHERE best IS NOT NULL AND NOT ({among})"
            " AND (worker = ? OR (worker IS NULL AND ready <= ?))"
            f" ORDER BY best DESC, first LIMIT ? {self.db.skip_locked}",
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

    def acknowledge(self, values: Mapping[int, float | None]) -> set[int]:
        """Mark leases done, each with its page's value. Return those that were this worker's."""
        db = self.db
        sql = (
            f"SELECT id FROM urls WHERE status + 0 = 1 AND worker = ? AND {{among}} {db.for_update}"
        )
        mine = {lease for (lease,) in db.rows_among(sql, "id", values, db.worker)}
        rows, done = [(n, values[n]) for n in mine], "status = 2, value = given.value"
        db.update("urls", ("id", "value"), rows, done, "urls.id = given.id")
        return mine

    @writes
    def give_back(self, worker: int, keep: Collection[int] = ()) -> None:
        """Let a worker's leased URLs wait again, and return their share of the budget."""
        among, values = self.db.among("id", keep)
        leased = f"status = 1 AND worker = ? AND NOT ({among})"
        hosts = self.db.rows(f"SELECT DISTINCT host FROM urls WHERE {leased}", worker, *values)
        names = self._wait_for([host for (host,) in hosts])
        lift = f"CASE WHEN boost < {_RESUMED_BOOST} THEN {_RESUMED_BOOST} - boost ELSE 0 END"
        waits = f"status = 0, priority = priority + {lift}, boost = boost + {lift}"
        self.budget.refund(self.db.run(f"UPDATE urls SET {waits} WHERE {leased}", worker, *values))
        self.refresh(names)

    def _wait_for(self, hosts: Sequence[str]) -> Sequence[str]:
        """Lock hosts, whoever owns them. Only crashes and redirects need this."""
        sql = f"SELECT 1 FROM hosts WHERE {{among}} ORDER BY name {self.db.for_update}"
        self.db.rows_among(sql, "name", hosts)
        return hosts

    @writes
    def follow_redirect(
        self, lease: Lease, key: bytes, host: str, url: str, *, anyway: bool = False
    ) -> bool:
        """Take a redirect's target for `lease`. Return False if it is fetched in its own right.

        With `anyway`, such a target is fetched under this lease as well.
        """
        if key == lease.key:
            return True
        self._wait_for([host])
        taken = self.db.run(
            "INSERT INTO urls (key, host, url, priority, boost, depth, status, via)"
            " VALUES (?, ?, ?, 0, 0, 0, 2, ?) ON CONFLICT (key) DO UPDATE"
            " SET status = 2, via = excluded.via WHERE urls.status = 0 OR urls.via = excluded.via",
            key,
            host,
            url,
            lease.id,
        )
        if not (taken or anyway):
            fetched_under = "SELECT coalesce(via, id) FROM urls WHERE key = ?"
            self.db.run(f"UPDATE urls SET via = ({fetched_under}) WHERE id = ?", key, lease.id)
        self.refresh([host])
        return bool(taken) or anyway

    @reads
    def due_for_rescoring(self, count: int) -> dict[int, bytes]:
        """Return the evidence of up to `count` waiting URLs: the best, and the next of a sweep."""
        hosts = self.db.rows(
            "SELECT name FROM hosts WHERE best IS NOT NULL AND (worker = ? OR worker IS NULL)"
            " ORDER BY best DESC, first LIMIT 8",
            self.db.worker,
        )
        share = count // 2 // max(1, len(hosts)) + 1
        sql = f"SELECT id, evidence {_BEST_OF_HOST} LIMIT ?"
        rows = self.db.rows_many(sql, [(host, share) for (host,) in hosts])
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
        rows = self.db.rows_among("SELECT id, host FROM urls WHERE {among}", "id", scores)
        mine = self._lock({host for _, host in rows})
        self.db.update(
            "urls",
            ("id", "priority"),
            [(number, scores[number]) for number, host in rows if host in mine],
            "priority = given.priority + boost",
            "urls.id = given.id AND status + 0 = 0",
        )
        self.refresh(mine)

    @reads
    def waiting(self) -> tuple[int, str]:
        """Return how many URLs wait, and the first of them."""
        sql = "SELECT count(*), min(id) FROM urls WHERE status = 0 AND boost >= 0"
        ((count, first),) = self.db.rows(sql)
        return count, self.db.value("SELECT url FROM urls WHERE id = ?", first or 0) or ""

    @reads
    def is_budget_taken(self) -> bool:
        return self.budget.left() == 0

    @reads
    def has_work(self) -> bool:
        """Return whether any worker has, or may yet find, a page to fetch."""
        return bool(
            self.db.value(
                "SELECT EXISTS (SELECT 1 FROM urls WHERE status = 1)"
                " OR ((EXISTS (SELECT 1 FROM hosts WHERE best IS NOT NULL)"
                " OR EXISTS (SELECT 1 FROM inbox))"
                f" AND (SELECT cut_short = 0 AND {UNSPENT} FROM runs ORDER BY id DESC LIMIT 1))"
            )
        )
