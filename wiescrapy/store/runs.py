"""When a state resumes its run and when it starts the next, and what lasts between them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.store.copies import Copies
from wiescrapy.store.database import Database, Part, reads, writes, writes_alone
from wiescrapy.store.frontier import Frontier
from wiescrapy.store.history import History
from wiescrapy.store.jobs import Job, differences, shortened
from wiescrapy.store.lists import GAPS, PAST_THE_END
from wiescrapy.store.results import LAST_GOOD_RUN
from wiescrapy.store.schema import THIS_RUN

CLOSER, VERDICT = "run/closer", "run/verdict"
"""The names of the worker that closes a run, and of the problem that it has found, if any."""

_UNFINISHED, _GOOD, _COLLAPSED = range(3)
_TABLES_OF_A_RUN = (
    *("urls", "hosts", "inbox", "pages", "held"),
    *(
        "sightings",
        "list_records",
        "own_pages",
        "list_pages",
        "list_rows",
        "leads",
        "site_pages",
        "thing_names",
    ),
)
_FAILED = "outcome = 'failed'"
_SILENT_ON_ITS_RECORDS = (
    "found IS NULL AND records = 0 AND lease NOT IN (SELECT lease FROM held) AND EXISTS"
    " (SELECT 1 FROM urls JOIN baseline ON baseline.page = urls.key WHERE urls.id = pages.lease)"
)


class RunRow(NamedTuple):
    number: int
    job: Job
    budget: int | None
    taken: int
    finished: bool
    started: float
    collapsed: bool = False
    """Whether it lost too many records to be kept as the baseline."""


class Runs(Part):
    def __init__(
        self, database: Database, frontier: Frontier, history: History, copies: Copies
    ) -> None:
        super().__init__(database)
        self._frontier, self._history, self._copies = frontier, history, copies

    def latest(self) -> RunRow | None:
        return self._row(THIS_RUN)

    def last_good(self) -> RunRow | None:
        """Return the last run before the latest that finished and did not collapse."""
        return self._row(LAST_GOOD_RUN)

    @reads
    def _row(self, which: str) -> RunRow | None:
        for number, job, budget, taken, ending, started in self.db.rows(
            f"SELECT id, job, budget, taken, finished, started FROM runs WHERE id = {which}"
        ):
            finished, collapsed = ending != _UNFINISHED, ending == _COLLAPSED
            return RunRow(number, json.loads(job), budget, taken, finished, started, collapsed)
        return None

    @writes_alone
    def begin(self, job: Job, budget: int | None, *, retry: bool = False) -> bool:
        """Resume the latest run or start the next. Return whether it was resumed."""
        self._frontier.budget.release_all()
        last = self.latest()
        if last is None:
            self._start(1, job, budget)
            return False
        has_pages = bool(self.db.rows("SELECT 1 FROM pages WHERE digest IS NOT NULL LIMIT 1"))
        joining = bool(self.db.rows("SELECT 1 FROM workers WHERE id <> ?", self.db.worker))
        if not (has_pages or joining or last.finished or self._has_records(last.number)):
            # Nothing was read, so a wrong start URL or an outage need not tie the state down.
            self.db.run("DELETE FROM runs WHERE id = ?", last.number)
            self._start(last.number, job, budget)
            return False
        changed = differences(job, last.job)
        spent = last.budget is not None and last.taken >= last.budget
        extended = spent and (budget is None or budget > last.taken) and not changed
        has_gaps = bool(self.db.rows(f"SELECT 1 FROM pages WHERE {GAPS} LIMIT 1"))
        fills_gaps = has_gaps and (last.collapsed or retry or not (last.finished or joining))
        if last.finished and not (extended or retry or (fills_gaps and not changed)):
            if not last.collapsed:
                self._history.promote()
            self._copies.prune(last.number, collapsed=last.collapsed)
            self._start(last.number + 1, job, budget)
            return False
        for name in changed:
            was = f"was {shortened(last.job[name])!r}" if name in last.job else "had none"
            raise InputError(
                f"the state {self.db.name} holds a run with another {name} (it {was}). "
                "Resume it with the same arguments, or give another state."
            )
        self.db.run(
            "UPDATE runs SET job = ?, budget = ?, finished = 0 WHERE id = ?",
            *(json.dumps(job), budget, last.number),
        )
        if last.finished or not joining:
            self._undo_closing()
            waits = "UPDATE list_records SET cause = NULL, worker = ? WHERE link IS NOT NULL"
            self.db.run(waits, self.db.worker)
            self.db.run(f"UPDATE runs SET cut_short = 0 WHERE id = {THIS_RUN}")
        if fills_gaps:
            # Pages beyond a gap were taken for past the end, and may be led to again.
            beyond = "SELECT lease FROM pages WHERE cause = ?"
            self.db.run(f"DELETE FROM urls WHERE id IN ({beyond})", PAST_THE_END)
            self.db.run("DELETE FROM pages WHERE cause = ?", PAST_THE_END)
            self._fetch_again(GAPS)
        if retry or (job.get("changes") and not joining and not last.finished):
            # The run may have been killed on a bad night, and its changes would then be few.
            self._fetch_again(f"{_FAILED} OR ({_SILENT_ON_ITS_RECORDS})")
        return True

    def _has_records(self, run: int) -> bool:
        return bool(self.db.rows("SELECT 1 FROM records WHERE run = ? LIMIT 1", run))

    def _start(self, number: int, job: Job, budget: int | None) -> None:
        db = self.db
        for table in _TABLES_OF_A_RUN:
            db.run(f"DELETE FROM {table}")
        db.run("DELETE FROM meta WHERE substr(name, 1, 4) = 'run/'")
        # No two runs begin in one second, or `%(time)s` would give them one feed.
        started = max(db.now(), (db.value("SELECT max(started) FROM runs") or 0) + 1)
        db.run(
            "INSERT INTO runs (id, job, budget, taken, finished, started)"
            " VALUES (?, ?, ?, 0, 0, ?)",
            *(number, json.dumps(job), budget, started),
        )
        db.run(f"DELETE FROM records WHERE run <> coalesce({LAST_GOOD_RUN}, 0)")

    def _undo_closing(self) -> None:
        db = self.db
        db.run(f"DELETE FROM records WHERE stage > 0 AND run = {THIS_RUN}")
        db.run("DELETE FROM sightings WHERE stage > 0")
        db.run("DELETE FROM meta WHERE name IN (?, ?)", CLOSER, VERDICT)

    def _fetch_again(self, condition: str) -> None:
        db = self.db
        rows = db.rows(
            "SELECT lease, counted, (SELECT host FROM urls WHERE urls.id = pages.lease)"
            f" FROM pages WHERE {condition}"
        )
        leases = [row[:1] for row in rows]
        db.run_many("UPDATE urls SET status = 0, via = NULL WHERE id = ?", leases)
        db.run_many("DELETE FROM pages WHERE lease = ?", leases)
        db.run_many("DELETE FROM list_pages WHERE lease = ?", leases)
        self._frontier.budget.refund(sum(counted for _, counted, _ in rows))
        self._frontier.refresh({host for _, _, host in rows})

    @writes
    def cut_short(self) -> None:
        """End the run as if its budget were spent."""
        self.db.run(f"UPDATE runs SET cut_short = 1 WHERE id = {THIS_RUN}")

    def _has_work(self) -> bool:
        return self._frontier.has_work() or bool(self.db.rows("SELECT 1 FROM held LIMIT 1"))

    @writes_alone
    def claim_closing(self) -> bool:
        """Return whether the run has no work left, and this worker is the one to close it."""
        if self._has_work():
            return False
        closer = int(self.load(CLOSER) or 0)
        lives = self.db.rows("SELECT 1 FROM workers WHERE id = ?", closer)
        if self.load(VERDICT) or (lives and closer != self.db.worker):
            return False
        self._undo_closing()  # of a worker that died in it
        self.save({CLOSER: str(self.db.worker).encode()})
        return True

    @writes_alone
    def finish(self, *, collapsed: bool = False) -> bool:
        """Mark the run finished, unless it has work left. Return whether it is."""
        if self._has_work():
            return False
        self._frontier.budget.release_all()
        ending = _COLLAPSED if collapsed else _GOOD
        self.db.run(f"UPDATE runs SET finished = ? WHERE id = {THIS_RUN}", ending)
        return True

    @writes
    def save(self, values: Mapping[str, bytes]) -> None:
        """Keep named values. Those under `run/` last for this run, the others for good."""
        self.db.run_many(
            "INSERT INTO meta VALUES (?, ?)"
            " ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            values.items(),
        )

    @reads
    def load(self, name: str) -> bytes | None:
        value: bytes | None = self.db.value("SELECT value FROM meta WHERE name = ?", name)
        return value

    @reads
    def load_all(self, name: str) -> list[bytes]:
        """Return what all workers have saved under a name."""
        sql = "SELECT value FROM meta WHERE name = ? OR substr(name, 1, ?) = ? ORDER BY name"
        return [value for (value,) in self.db.rows(sql, name, len(name) + 1, f"{name}@")]

    def insights(self) -> dict[str, Any]:
        """Return what the workers last noted for the report, such as the terms learned."""
        return self._merged("run/insights", ("corrections", "drift"))

    def ending(self) -> dict[str, Any]:
        """Return the workers' last summaries as one."""
        return self._merged("run/summary", ("problems", "warnings"))

    def _merged(self, name: str, lists: tuple[str, ...]) -> dict[str, Any]:
        first, *others = [json.loads(value) for value in self.load_all(name)] or [{}]
        for other in others:
            for key in lists:
                first[key] += [item for item in other[key] if item not in first[key]]
            for note, count in other.get("notes", {}).items():
                first["notes"][note] = first["notes"].get(note, 0) + count
        return dict(first)


def of_worker(name: str, index: int) -> str:
    """Return the name under which the worker with this index saves its own checkpoint."""
    return f"{name}@{index}" if index else name
