"""Who works on the crawl, and which hosts are whose. A lone process is a fleet of one."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import count

from wiescrapy.store.database import Database, Part, reads, writes, writes_alone
from wiescrapy.store.frontier import Frontier


class Fleet(Part):
    def __init__(self, database: Database, frontier: Frontier) -> None:
        super().__init__(database)
        self._frontier = frontier
        self.index = 0
        """A small number that no other living worker has. It names this worker's checkpoints."""

    @writes_alone
    def join(self) -> None:
        """Take the lowest free index, and with it the checkpoints of its last holder."""
        self.beat()
        db = self.db
        taken = {index for (index,) in db.rows("SELECT seat FROM workers WHERE id <> ?", db.worker)}
        self.index = next(index for index in count() if index not in taken)
        db.run("UPDATE workers SET seat = ? WHERE id = ?", self.index, db.worker)

    @writes
    def beat(self) -> set[str]:
        """Say that this worker lives, and free what dead ones had.

        Return the hosts that it has beyond its fair share, to be handed over once they are idle.
        """
        db = self.db
        now = db.now()
        db.run(
            "INSERT INTO workers (id, seen, seat) VALUES (?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET seen = excluded.seen",
            db.worker,
            now,
            self.index,
        )
        workers = 1
        for worker, seen in db.rows("SELECT id, seen FROM workers WHERE id <> ?", db.worker):
            if db.is_gone(worker, now - seen):
                self._dismiss(worker, rest=0)
            else:
                workers += 1
        db.run(
            "UPDATE list_records SET worker = ? WHERE worker IS NULL AND cause IS NULL", db.worker
        )
        if db.shared:
            self._frontier.take_in()
        if workers == 1:
            self._frontier.claims_left = None
            return set()
        ((active, mine),) = db.rows(
            "SELECT count(*), count(*) FILTER (WHERE worker = ?) FROM hosts WHERE best IS NOT NULL",
            db.worker,
        )
        share = max(1, math.ceil(active / workers))
        self._frontier.claims_left = max(0, share - mine)
        surplus = db.rows(
            "SELECT name FROM hosts WHERE best IS NOT NULL AND worker = ?"
            " AND name NOT IN (SELECT host FROM held) ORDER BY name LIMIT ?",
            db.worker,
            max(0, mine - share),
        )
        return {name for (name,) in surplus}

    @writes
    def hand_over(self, rests: Mapping[str, float]) -> None:
        """Give hosts up. The next worker leaves each alone for its rest, in seconds."""
        now = self.db.now()
        self.db.run_many(
            "UPDATE hosts SET worker = NULL, ready = ? WHERE name = ? AND worker = ?",
            [(now + rest, host, self.db.worker) for host, rest in rests.items()],
        )

    @writes
    def adopt_held(self) -> list[int]:
        """Take over the held pages of dead workers. Return all pages that this worker holds."""
        db = self.db
        db.run(
            "UPDATE hosts SET worker = ? WHERE worker IS NULL"
            " AND name IN (SELECT host FROM held WHERE worker IS NULL)",
            db.worker,
        )
        db.run(
            "UPDATE held SET worker = ? WHERE worker IS NULL"
            " AND host IN (SELECT name FROM hosts WHERE worker = ?)",
            db.worker,
            db.worker,
        )
        rows = db.rows("SELECT lease FROM held WHERE worker = ? ORDER BY lease", db.worker)
        return [lease for (lease,) in rows]

    @reads
    def others_hold_pages(self) -> bool:
        """Return whether pages are held for a worker that has fallen silent, or for none."""
        return bool(
            self.db.rows(
                "SELECT 1 FROM held LEFT JOIN workers ON workers.id = held.worker"
                " WHERE workers.id IS NULL OR (workers.id <> ? AND seen < ?) LIMIT 1",
                self.db.worker,
                self.db.now() - 2,
            )
        )

    @writes_alone
    def leave(self, rest: float = 0) -> bool:
        """Give up everything. Return whether this was the last worker."""
        db = self.db
        self._dismiss(db.worker, rest)
        others = db.rows("SELECT id FROM workers")
        return all(db.is_gone(worker, silent_for=60) for (worker,) in others)

    def _dismiss(self, worker: int, rest: float) -> None:
        db = self.db
        # The lock on its row keeps two workers from dismissing it at once.
        spare = db.value(f"SELECT spare FROM workers WHERE id = ? {db.for_update}", worker)
        db.run("DELETE FROM workers WHERE id = ?", worker)
        self._frontier.give_back(worker)
        self._frontier.budget.refund(spare or 0)
        db.run(
            "UPDATE hosts SET worker = NULL, ready = ? WHERE worker = ?", db.now() + rest, worker
        )
        for table in ("held", "list_records"):
            db.run(f"UPDATE {table} SET worker = NULL WHERE worker = ?", worker)
