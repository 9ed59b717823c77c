"""When a state resumes its run and when it starts the next, and what lasts between them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.store.database import Database, Part, reads, writes
from wiescrapy.store.frontier import Frontier

Job = dict[str, Any]


class RunRow(NamedTuple):
    number: int
    job: Job
    """The arguments that may not change while the run is unfinished."""
    budget: int | None
    taken: int
    finished: bool
    started: float


class Runs(Part):
    def __init__(self, database: Database, frontier: Frontier) -> None:
        super().__init__(database)
        self._frontier = frontier

    @reads
    def latest(self) -> RunRow | None:
        for number, job, budget, taken, finished, started in self.db.rows(
            "SELECT id, job, budget, taken, finished, started FROM runs ORDER BY id DESC LIMIT 1"
        ):
            return RunRow(number, json.loads(job), budget, taken, bool(finished), started)
        return None

    @writes
    def begin(self, job: Job, budget: int | None, *, retry: bool = False) -> bool:
        """Resume the latest run or start the next. Return whether it was resumed."""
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
        spent = last.budget is not None and last.taken >= last.budget
        extended = spent and (budget is None or budget > last.taken) and job == last.job
        if last.finished and not (extended or retry):
            self._start(last.number + 1, job, budget)
            return False
        self._check_same(job, last.job)
        self.db.run("UPDATE runs SET budget = ?, finished = 0 WHERE id = ?", budget, last.number)
        if retry:
            self._retry_failed()
        return True

    def _has_records(self, run: int) -> bool:
        return bool(self.db.rows("SELECT 1 FROM records WHERE run = ? LIMIT 1", run))

    def _check_same(self, job: Job, earlier: Job) -> None:
        for name in {**earlier, **job}:
            if job.get(name) != earlier.get(name):
                was = f"was {earlier[name]!r}" if name in earlier else "had none"
                raise InputError(
                    f"the state {self.db.name} holds a run with another {name} (it {was}). "
                    "Resume it with the same arguments, or give another state."
                )

    def _start(self, number: int, job: Job, budget: int | None) -> None:
        db = self.db
        for table in ("urls", "hosts", "pages", "held"):
            db.run(f"DELETE FROM {table}")
        db.run("DELETE FROM meta WHERE substr(name, 1, 4) = 'run/'")
        db.run("DELETE FROM records WHERE run < ?", number - 1)
        db.run("DELETE FROM marks WHERE run < ?", number - 1)
        db.run(
            "INSERT INTO runs VALUES (?, ?, ?, 0, 0, ?)", number, json.dumps(job), budget, db.now()
        )

    def _retry_failed(self) -> None:
        db = self.db
        hosts = db.rows(
            "UPDATE urls SET status = 0 WHERE id IN"
            " (SELECT lease FROM pages WHERE outcome = 'failed') RETURNING host"
        )
        counted = db.rows("DELETE FROM pages WHERE outcome = 'failed' RETURNING counted")
        self._frontier.spend(-sum(count for (count,) in counted))
        self._frontier.refresh({host for (host,) in hosts})

    @writes
    def finish(self) -> bool:
        """Mark the run finished, unless it has work left. Return whether it is."""
        if self._frontier.has_work() or self.db.rows("SELECT 1 FROM held LIMIT 1"):
            return False
        self.db.run("UPDATE runs SET finished = 1")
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

    def insights(self) -> dict[str, Any]:
        """Return what the run last noted for its report, such as the terms that it learned."""
        return dict(json.loads(self.load("run/insights") or "{}"))
