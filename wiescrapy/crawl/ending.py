"""The start and the end of a run as the user sees them: progress, summary and exit status."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from time import monotonic

from scrapy import signals

from wiescrapy.crawl import causes, feeding, log, progress
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.summary import timestamp
from wiescrapy.errors import InputError, StoreError
from wiescrapy.store import Outcome


class Ending:
    def __init__(self, run: Run, summary_paths: list[Path]) -> None:
        self._run = run
        self._paths = summary_paths
        self._began = monotonic()
        self._reason = "shutdown"
        self._report: str | None = None
        self._progress: asyncio.Task[None] | None = None
        run.crawler.signals.connect(self._on_started, signals.engine_started)
        run.crawler.signals.connect(self._on_closed, signals.spider_closed)
        run.crawler.signals.connect(self._on_stopped, signals.engine_stopped)

    def _on_started(self) -> None:
        run = self._run
        log.tidy()  # Scrapy has replaced its handler since the checks
        # A process that is killed leaves "running", never the last run's "finished".
        with suppress(InputError):
            run.summary.write(self._paths)
        if run.resumed:
            log.say(f"Resuming run {run.summary.run} at {run.summary.pages:,} pages.")
        interval = run.crawler.settings.getfloat("LOGSTATS_INTERVAL")
        self._progress = run.spawn(progress.show(self._counts, interval))

    def _counts(self) -> progress.Counts:
        self._run.counts.records = self._run.summary.records + self._run.outlet.exported
        return self._run.counts

    def _on_closed(self, reason: str) -> None:
        self._reason = reason

    async def _on_stopped(self) -> None:
        run, summary = self._run, self._run.summary
        # A signal during the closing stops the engine at once; the feeds are not closed yet.
        while run.crawler.engine.spider is not None:
            await asyncio.sleep(0.02)
        if self._progress:
            self._progress.cancel()
        counts = self._counts()
        summary.pages, summary.relevant = counts.pages, counts.relevant
        summary.records = counts.records
        for step in (run.extractor.close, self._conclude, self._write_report):
            try:
                await run.call(step)
            except (InputError, StoreError) as error:
                if not run.aborted:
                    run.fail(str(error))
            except Exception as error:
                run.fail(run.log_own_error(error))
        run.close()
        self._tell()

    def _conclude(self) -> None:
        run, summary, store = self._run, self._run.summary, self._run.store
        summary.count(store)
        summary.notes = dict(run.extractor.notes)
        complete = self._reason == "finished" and not run.aborted
        if complete and (problem := summary.nothing_read(store)):
            run.fail(problem)
            complete = False
        for problem in run.extractor.problems():
            run.fail(problem)
        summary.warnings += run.extractor.warnings()
        if down := summary.failed.get(causes.HOST_DOWN):
            summary.warnings.append(f"{down:,} pages were not tried, as their host had gone down.")
        if not (summary.records or summary.problems) and complete:
            options = run.options
            reason = summary.likely_reason(
                run.navigator.threshold, bool(options.wrapper), bool(options.tagger)
            )
            summary.warnings.append(f"no records: {reason}")
        self._name_outcome()
        if run.options.state or run.options.report:
            run.checkpoint({"run/summary": summary.to_bytes()})
        feeding.note_ends(run.feeds, store)

        def leave() -> None:
            if store.fleet.leave(run.rest_on_leaving) and complete:
                store.runs.finish()

        store.db.transact(leave, write=True)

    def _write_report(self) -> None:
        if path := self._run.options.report:
            from wiescrapy.ui.report import write_report

            write_report(self._run.store, path)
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
        if summary.relevant or summary.irrelevant or not summary.problems:
            lines = summary.lines(monotonic() - self._began)
            if not run.feeds:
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
            # The one way to a non-zero exit that every Scrapy command honours.
            run.crawler.spider = None
