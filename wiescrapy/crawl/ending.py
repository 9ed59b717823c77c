"""The start and the end of a run as the user sees them: progress, summary and exit status."""

from __future__ import annotations

import asyncio
import json
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

from scrapy import signals

from wiescrapy.crawl import causes, log, progress
from wiescrapy.crawl.list_walk import describe_query
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.site_walk import account
from wiescrapy.crawl.summary import UNCHANGED, UNJOINED, counted, timestamp
from wiescrapy.errors import InputError, StoreError
from wiescrapy.scrapy_internals import exit_non_zero
from wiescrapy.spiders.base import QUERY
from wiescrapy.store import Outcome, Store
from wiescrapy.store.runs import VERDICT, of_worker
from wiescrapy.urls import redact

_MOST_HOSTS_NAMED = 8
_STOP_WHEN_DRY = "With -a stop_when_dry=true a crawl ends there."


class Ending:
    def __init__(
        self, run: Run, summary_paths: list[Path], write_report: Callable[[Store, str], None]
    ) -> None:
        self._run, self._report_writer = run, write_report
        self._paths = summary_paths
        self._began = monotonic()
        self._reason = "shutdown"
        self.finishes_at_exit = self._owes_finish = False
        """The first is set by a command that will call `finish_and_exit`."""
        self._report: str | None = None
        self._progress: asyncio.Task[None] | None = None
        run.crawler.signals.connect(self._on_started, signals.engine_started)
        run.crawler.signals.connect(self._on_closed, signals.spider_closed)
        run.crawler.signals.connect(self._on_stopped, signals.engine_stopped)

    def _on_started(self) -> None:
        run = self._run
        # A process that is killed leaves "running", never the last run's "finished".
        with suppress(InputError):
            run.summary.write(self._paths)
        if run.resumed:
            log.say(f"Resuming run {run.summary.run} at {counted(run.summary.pages, 'page')}.")
        interval = run.crawler.settings.getfloat("LOGSTATS_INTERVAL")
        self._progress = run.spawn(progress.show(run.counts, interval))

    def _on_closed(self, reason: str) -> None:
        self._reason = reason

    async def _on_stopped(self) -> None:
        run, summary = self._run, self._run.summary
        # A signal during the closing stops the engine at once; the feeds are not closed yet.
        while run.crawler.engine.spider is not None:
            await asyncio.sleep(0.02)
        if self._progress:
            self._progress.cancel()
        summary.pages, summary.relevant = run.counts.pages, run.counts.relevant
        summary.records = run.counts.records
        for step in (self._save_taught, self._conclude, self._write_report):
            try:
                await step()
            except (InputError, StoreError) as error:
                if not run.aborted:
                    run.fail(str(error))
            except Exception as error:
                run.fail(run.log_own_error(error))
        run.close()
        self._tell()

    async def _save_taught(self) -> None:
        await self._run.call(self._run.extraction.save_taught)

    async def _conclude(self) -> None:
        run, summary, store = self._run, self._run.summary, self._run.store
        await run.in_store(summary.count, store)
        summary.notes, summary.choices = dict(run.extraction.notes), run.extraction.choices()
        if run.options.site:
            chosen, missed = await run.in_store(account, store)
            summary.choices[:0] = chosen
            summary.warnings += missed
        if run.options.form and (empty := await run.in_store(store.lists.empty_starts)):
            named = (describe_query(json.loads(each)["meta"][QUERY]) for each in empty)
            summary.empty_queries = list(named)
        for problem in run.extraction.problems():
            run.fail(problem)
        complete = run.is_complete and self._reason == "finished" and not run.aborted
        summary.warnings += run.extraction.warnings() + self._warnings()
        summary.waiting, following = await run.in_store(store.frontier.waiting)
        is_spent = self._reason != "shutdown" and not summary.problems
        if (
            summary.waiting
            and is_spent
            and (run.options.links == "next" or run.options.follow or run.options.site)
        ):
            summary.warnings.append(
                f"the run has reached its limit, and there is more: {redact(following)} is next."
            )
        self._name_outcome()
        if run.options.state or run.options.report:
            await run.checkpoint()
            name = of_worker("run/summary", store.fleet.index)
            await run.in_store(store.runs.save, {name: summary.to_bytes()})

        def leave() -> None:
            is_last = store.fleet.leave(run.rest_on_leaving)
            self._owes_finish = is_last and complete and self.finishes_at_exit
            if is_last and complete and not self.finishes_at_exit:
                self._finish(store)

        await run.in_store(lambda: store.db.transact(leave, write=True, alone=True))

    def _finish(self, store: Store) -> None:
        run, latest = self._run, store.runs.latest()
        if latest and latest.number == run.summary.run and (verdict := store.runs.load(VERDICT)):
            store.runs.finish(collapsed=run.has_collapsed or bool(json.loads(verdict)))

    def finish_and_exit(self, status: int) -> None:
        """Whoever sees a crawl killed runs it again, and must then get the same changes."""
        if not self._owes_finish:
            return
        logging.shutdown()
        with suppress(OSError):
            sys.stdout.flush()
        try:
            store = Store.open(self._run.options.state)
            store.db.transact(lambda: self._finish(store), write=True, alone=True)
        except (InputError, StoreError) as error:
            print(f"wiescrapy: {error}", file=sys.stderr, flush=True)
            status = 1
        os._exit(status)  # Python's own way out takes long enough to be killed in

    def _warnings(self) -> list[str]:
        run, summary, warnings = self._run, self._run.summary, []
        if down := summary.failed.get(causes.HOST_DOWN):
            warnings.append(f"{down:,} pages were not tried, as their host had gone down.")
        suffix = f": {causes.OUT_OF_SCOPE}"
        refused = (note.removesuffix(suffix) for note in summary.notes if note.endswith(suffix))
        if hosts := [note.rpartition(" ")[2] for note in refused]:
            warnings.append(
                "pages asked for scripts or data from other hosts. If content is missing, allow "
                f"them with -a assets={','.join(hosts[:_MOST_HOSTS_NAMED])}"
            )
        if (spell := run.navigator.dry_spell).dried_up and spell.wanted:
            summary.dried_up_at = spell.last_wanted
            ending = "It ended there." if run.options.stop_when_dry else _STOP_WHEN_DRY
            warnings.append(
                f"the harvest dried up after page {spell.last_wanted:,}: the {spell.length:,} "
                f"since gave nothing. {ending}"
            )
        if summary.notes.get(UNJOINED) and summary.errors:
            again = (
                "run it again with -a retry=true" if run.options.state else "give -a state=FOLDER"
            )
            warnings.append(
                f"{counted(summary.notes[UNJOINED], 'record')} lack the detail page's values, and "
                f"have the reason in _unjoined. To fetch just the failed pages again, {again}."
            )
        if not (summary.records or summary.problems or self._reason == "shutdown"):
            reason = summary.likely_reason(run.navigator.threshold, run.extraction.when_empty())
            seen = "" if UNCHANGED in summary.notes else run.seen_at_start
            warnings.append(f"no records: {reason} {seen}".rstrip())
        return warnings

    async def _write_report(self) -> None:
        if path := self._run.options.report:
            await self._run.in_store(self._report_writer, self._run.store, path)
            self._report = path

    def _name_outcome(self) -> None:
        summary = self._run.summary
        by_reason = {"finished": "finished", "shutdown": "interrupted", "start_error": "failed"}
        summary.outcome = "failed" if summary.problems else by_reason.get(self._reason, "stopped")
        summary.ended = timestamp()

    def _tell(self) -> None:
        run, summary = self._run, self._run.summary
        self._name_outcome()
        try:
            summary.write(self._paths)
        except InputError as error:
            summary.warnings.append(str(error))
        for name in ("pages", Outcome.RELEVANT, Outcome.IRRELEVANT, "duplicates", "records"):
            run.crawler.stats.set_value(f"wiescrapy/{name}", getattr(summary, name))
        if summary.relevant or summary.irrelevant or summary.parsed or not summary.problems:
            lines = summary.lines(monotonic() - self._began)
            if not run.crawler.settings.getdict("FEEDS") and run.options.links == "all":
                lines.append("No feed was named. Add one, as in -O records.csv")
            if self._report:
                lines.append(f"Report: {self._report}")
            if summary.errors:
                lines.append(f"Summary, with the failed pages: {self._paths[-1]}")
            if summary.outcome != "finished" and run.options.state and self._reason != "finished":
                lines.append("Run the same command again to go on.")
            log.say("\n".join(lines))
        for problem in summary.problems:
            log.say(f"wiescrapy: {problem}", logging.ERROR)
        if summary.outcome in {"failed", "interrupted"}:
            exit_non_zero(run.crawler)
