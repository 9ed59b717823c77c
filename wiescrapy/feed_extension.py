"""Scrapy's feed exports, made to resume, and to say when they fail."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport

from wiescrapy.crawl.run import Run
from wiescrapy.errors import InputError
from wiescrapy.secrecy import redact


class FeedExporter(feedexport.FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        self._run = run = Run.of(crawler)
        try:
            super().__init__(crawler)
        except NotConfigured:
            if run.feeds:
                raise InputError("a feed's storage cannot be used. The log says why.") from None
            raise
        for options in self.feeds.values():
            if (
                options["format"] in {"csv", "xlsx"}
                and run.own_spider
                and run.has_only_our_pipeline
            ):
                options["item_export_kwargs"] = {
                    **options["item_export_kwargs"],
                    "columns": run.columns,
                }

    def open_spider(self, spider: Spider) -> None:
        run, results = self._run, self._run.store.results
        with run.aborting_on_error():
            super().open_spider(spider)
            if run.resumed:
                for record in results.records(feed=results.feed if run.store.db.shared else None):
                    self.item_scraped(record, spider)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        with self._reporting():
            super().item_scraped(item, spider)
            for slot in self.slots:
                if slot.file is not None and hasattr(slot.file, "flush"):
                    slot.file.flush()  # so that a reader, or a crash, finds whole records

    async def close_spider(self, spider: Spider, reason: str = "finished") -> None:
        run = self._run
        if run.aborted or reason == "shutdown" or not run.has_reached_a_page:
            # A crawl that never got going must not wipe the last good feed.
            for slot in self.slots:
                slot.store_empty = False
        await super().close_spider(spider)

    async def _close_slot(self, slot: feedexport.FeedSlot, spider: Spider) -> None:
        def report_instead(record: logging.LogRecord) -> bool:
            """Scrapy only logs a failure to store a feed."""
            error = record.exc_info and record.exc_info[1]
            if isinstance(error, Exception) and getattr(record, "spider", None) is spider:
                self._report(error)
                return False
            return True

        feedexport.logger.addFilter(report_instead)
        with self._reporting():
            await super()._close_slot(slot, spider)
            if slot.file is not None:
                self._run.summary.feeds.append(redact(slot.uri))
        feedexport.logger.removeFilter(report_instead)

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
