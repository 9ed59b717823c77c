"""Scrapy's feed exports, made to resume, to keep the last good feed, and to say when they fail."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport
from scrapy.utils.misc import build_from_crawler, load_object

from wiescrapy.crawl import collapse
from wiescrapy.crawl.run import Run
from wiescrapy.errors import InputError
from wiescrapy.feeds import plan
from wiescrapy.feeds.exporters import CsvExporter, TableExporter
from wiescrapy.feeds.files import has_records
from wiescrapy.feeds.staging import Fate, StagedStorage
from wiescrapy.pipelines import PIPELINES
from wiescrapy.store.runs import of_worker
from wiescrapy.urls import hide_passwords, redact

_CUT_OFF = {"shutdown", "start_error"}


class _Skipping:
    """A feed's filter, less the first records: those that a remote file has been sent already."""

    def __init__(self, inner: Any, count: int) -> None:
        self._inner, self.sent, self._left = inner, count, count

    def accepts(self, item: Any) -> bool:
        if not self._inner.accepts(item):
            return False
        self._left -= 1
        return self._left < 0


class FeedExporter(feedexport.FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        self._run = run = Run.of(crawler)
        try:
            super().__init__(crawler)
        except NotConfigured:
            if crawler.settings.getdict("FEEDS"):
                raise InputError("a feed's storage cannot be used. The log says why.") from None
            raise
        self._staged: list[tuple[feedexport.FeedSlot, StagedStorage]] = []
        has_only_our_pipelines = len(crawler.settings.getdict("ITEM_PIPELINES")) == len(PIPELINES)
        for options in self.feeds.values():
            options["uri_params"] = partial(self._name_by_run, options["uri_params"])
            is_table = issubclass(self.exporters[options["format"]], TableExporter)
            if is_table and run.own_spider and has_only_our_pipelines:
                known = {"columns": run.columns, "added_last": run.columns is None}
                options["item_export_kwargs"] = {**options["item_export_kwargs"], **known}
            if issubclass(self.exporters[options["format"]], CsvExporter):
                told = {"rewriting": partial(plan.rewriting, run.store)}
                options["item_export_kwargs"] = {**options["item_export_kwargs"], **told}

    def _name_by_run(self, theirs: Any, parameters: dict[str, Any], spider: Spider) -> Any:
        """`%(time)s` is when the run began, so that a resumed run has one file."""
        parameters["time"] = plan.time_in_names(self._run.started)
        return (theirs and load_object(theirs)(parameters, spider)) or parameters

    def open_spider(self, spider: Spider) -> None:
        run, results = self._run, self._run.store.results
        with run.aborting_on_error():
            super().open_spider(spider)
            self._stage_new_slots()
            if run.resumed:
                for record in results.records(feed=results.feed if run.store.db.shared else None):
                    self.item_scraped(record, spider)

    def _stage_new_slots(self) -> None:
        run = self._run
        for slot in self.slots:
            if isinstance(slot.storage, StagedStorage):
                continue
            # A first feed replaces nothing, and can be read as it grows.
            streams = slot.format in plan.BY_LINES and run.summary.run == 1
            staged = StagedStorage(
                slot.storage,
                in_place=streams and "postprocessing" not in slot.feed_options,
                aside=partial(self._storage_aside, slot),
                on_error=self._report,
            )
            if self._is_appended_remotely(slot, staged):
                sent = int(run.store.runs.load(self._sent_name(slot)) or 0)
                slot.filter = _Skipping(slot.filter, sent)  # type: ignore[assignment]
            slot.storage = staged  # type: ignore[assignment]
            slot.finish_exporting = self._reported(slot.finish_exporting, staged)  # type: ignore[method-assign]
            self._staged.append((slot, staged))

    def _storage_aside(self, slot: feedexport.FeedSlot) -> Any:
        kind, options = self.storages[urlparse(slot.uri).scheme], slot.feed_options
        return build_from_crawler(kind, self.crawler, f"{slot.uri}.partial", feed_options=options)

    @staticmethod
    def _is_appended_remotely(slot: feedexport.FeedSlot, staged: StagedStorage) -> bool:
        return staged.is_remote and slot.feed_options.get("overwrite") is False

    def _sent_name(self, slot: feedexport.FeedSlot) -> str:
        return of_worker(f"run/sent/{hide_passwords(slot.uri)}", self._run.store.fleet.index)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        with self._reporting():
            super().item_scraped(item, spider)
            self._stage_new_slots()
            for slot in self.slots:
                if slot.file is not None and hasattr(slot.file, "flush"):
                    slot.file.flush()  # so that a reader, or a crash, finds whole records

    async def close_spider(self, spider: Spider, reason: str = "finished") -> None:
        run = self._run
        is_whole = run.is_drained and not run.aborted and reason not in _CUT_OFF
        is_whole = is_whole and bool(run.has_reached_a_page or run.counts.exported)
        last = [(slot, staged) for slot, staged in self._staged if slot in self.slots]
        with run.aborting_on_error():
            found = is_whole and await run.in_store(self._found_any)
            if is_whole and not found and not run.has_collapsed:
                await self._refuse_to_empty(last)
        for slot, staged in last:
            would_wipe = staged.is_remote and not found and run.options.max_loss < 1
            staged.fate = self._fate(slot, staged, is_whole and not would_wipe)
            slot.store_empty &= is_whole and staged.fate is Fate.PUBLISH and not run.has_collapsed
        await super().close_spider(spider)
        with run.aborting_on_error():
            await run.in_store(self._note_feeds, spider)

    def _found_any(self) -> bool:
        run = self._run
        return bool(run.counts.exported or run.summary.records or run.store.results.count_found())

    async def _refuse_to_empty(
        self, slots: list[tuple[feedexport.FeedSlot, StagedStorage]]
    ) -> None:
        run = self._run
        for slot, staged in slots if run.options.max_loss < 1 else ():
            if staged.partial and staged.path and has_records(staged.path, slot.format):
                cause = await run.in_store(collapse.likely_cause, run.store)
                run.has_collapsed = True
                run.fail(
                    f"the crawl found no records, and {slot.uri} has some. "
                    f"Likely cause: {cause}. {collapse.KEPT}"
                )
                return

    def _fate(self, slot: feedexport.FeedSlot, staged: StagedStorage, is_whole: bool) -> Fate:
        run = self._run
        if is_whole and not run.has_collapsed:
            return Fate.PUBLISH
        if not (staged.partial or staged.is_remote):
            return Fate.PUBLISH  # it has been written already
        if not run.options.state or (run.lacks_pages and not run.options.changes):
            adds = self._is_appended_remotely(slot, staged)
            replaces = staged.had_content or (staged.is_remote and not adds)
            return Fate.KEEP_ASIDE if replaces else Fate.PUBLISH
        # Part of a feed of changes would be read, and then given again.
        is_harmless = not (staged.had_content or staged.is_remote or run.options.changes)
        return Fate.PUBLISH if is_harmless and not run.has_collapsed else Fate.DISCARD

    def _note_feeds(self, spider: Spider) -> None:
        run, store = self._run, self._run.store
        keeps_rows = run.lacks_pages and not run.options.changes
        taken_back = run.has_collapsed and bool(run.options.state) and not keeps_rows
        plan.note_ends(
            plan.list_feeds(self.settings, spider, run.started), store, take_back=taken_back
        )
        for slot, staged in self._staged:
            name = redact(slot.uri)
            if staged.is_stored and staged.fate is Fate.KEEP_ASIDE:
                run.summary.warnings.append(
                    f"{name} is as it was. This run's records are in {name}.partial."
                )
            elif staged.is_stored and staged.fate is Fate.PUBLISH and not taken_back:
                run.summary.feeds.append(name)
                if isinstance(slot.filter, _Skipping):
                    sent = slot.filter.sent + slot.itemcount - store.results.count_closing()
                    store.runs.save({self._sent_name(slot): b"%d" % sent})

    def _reported(self, finish: Callable[[], None], staged: StagedStorage) -> Callable[[], None]:
        def reported() -> None:
            try:
                finish()
            except Exception as error:
                staged.fate = Fate.DISCARD
                self._report(error)

        return reported

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._report(error)

    def _report(self, error: Exception) -> None:
        names = ", ".join(redact(slot.uri) for slot in self.slots)
        cause = getattr(error, "strerror", None) or error
        advice = "The state has every record: mend that and run the same command again."
        self._run.abort(
            f"the feed {names} is not fully written: {cause}. "
            + (advice if self._run.options.state else "Mend that and run the crawl again.")
        )
