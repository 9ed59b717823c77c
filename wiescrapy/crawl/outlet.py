"""Sends records through the pipelines to the feeds, and notes for the store what came out."""

from __future__ import annotations

import asyncio
import json
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder
from twisted.python.failure import Failure

from wiescrapy.crawl.extractors import Record, Released
from wiescrapy.crawl.scope import digest
from wiescrapy.page import Page
from wiescrapy.store import Harvest, Mark

if TYPE_CHECKING:
    from wiescrapy.crawl.run import Run


class Outlet:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._keeps_records = bool(run.options.state or run.options.report)
        self._encoder = ScrapyJSONEncoder()
        self._releasing = asyncio.Lock()
        self.harvests: WeakKeyDictionary[Request, Harvest] = WeakKeyDictionary()
        self.exported = 0
        run.crawler.signals.connect(self._on_exported, signals.item_scraped)
        run.crawler.signals.connect(self._on_error, signals.item_error)

    def sift(self, records: list[Record], harvest: Harvest) -> list[Record]:
        """Mark records for the next run, and return those to export. Runs in the worker thread."""
        options = self._run.options
        if not options.state:
            return records
        harvest.marks += (marks := [mark_of(record, options.key) for record in records])
        if not options.changes or not records:
            return records
        earlier = self._run.store.results.last_runs_marks([mark.identity for mark in marks])
        identities = {mark.identity for mark in earlier}
        wanted = []
        for record, mark in zip(records, marks, strict=True):
            if mark in earlier:
                harvest.unchanged.append(self._encoder.encode(record))
                self._run.extractor.notes["records unchanged since the last run"] += 1
            else:
                wanted.append(
                    {**record, "_change": "changed" if mark.identity in identities else "new"}
                )
        return wanted

    async def send(self, records: list[Record], response: Response | None) -> None:
        for record in records:
            await self._run.crawler.engine.scraper.start_itemproc_async(record, response=response)

    async def take_in(self, lease: int, page: Page | None = None) -> None:
        """Give the extractor a held page, and export the pages that this frees."""
        # One at a time: a freed page must leave the store before it can be taken in again.
        async with self._releasing:
            for released in await self._run.call(self._run.extractor.take_in, lease, page):
                await self._release(released)

    async def drain(self) -> None:
        """Export every page that is still held."""
        run = self._run
        for lease in await run.call(run.store.fleet.adopt_held):
            await self.take_in(lease)
        remaining = iter(await run.call(run.extractor.drain))
        while released := await run.call(lambda: next(remaining, None)):
            await self._release(released)

    async def _release(self, released: Released) -> None:
        run, request = self._run, Request(released.url)
        harvest = self.harvests[request] = Harvest()
        records = await run.call(self.sift, released.records, harvest)
        await self.send(records, Response(released.url, request=request))
        await run.call(run.store.results.release, released.lease, harvest)

    def _on_exported(self, item: Any, response: Response | Failure | None) -> None:
        self.exported += 1
        request = getattr(response, "request", None)
        harvest = self.harvests.get(request) if request is not None else None
        if harvest is None:
            return
        harvest.count += 1
        if self._keeps_records:
            try:
                harvest.exported.append(self._encoder.encode(ItemAdapter(item).asdict()))
            except (TypeError, ValueError) as error:
                if self._run.options.state:
                    self._run.abort(f"an item cannot be kept in the state: {error}.")

    def _on_error(self, failure: Failure) -> None:
        self._run.fail(
            f"a pipeline raised {type(failure.value).__name__}, so the feed lacks some items. "
            "The log has the traceback."
        )


def mark_of(record: Record, key: str | None) -> Mark:
    # Without `_url`: a record that moves to the next page of a list has not changed.
    own = {name: value for name, value in record.items() if not name.startswith("_")}
    content = digest(json.dumps(own, sort_keys=True))
    identity = record.get(key) if key else None
    return Mark(content if identity is None else digest(json.dumps(identity)), content)
