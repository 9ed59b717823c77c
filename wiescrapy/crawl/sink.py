"""Sends records through the pipelines to the feeds, and notes for the store what came out."""

from __future__ import annotations

import asyncio
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder
from twisted.python.failure import Failure

from wiescrapy.crawl.changes import changed
from wiescrapy.crawl.extraction import Released
from wiescrapy.crawl.upgrading import OutdatedRecords
from wiescrapy.page import Page
from wiescrapy.records import UNPARSED, Record, flatten
from wiescrapy.scrapy_internals import send_item
from wiescrapy.store import Harvest, Mark
from wiescrapy.store.history import mark_of

if TYPE_CHECKING:
    from wiescrapy.crawl.run import Run

UNCHANGED = "records unchanged since the last run"


class RecordSink:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._keeps_records = bool(run.options.state or run.options.report)
        self._encoder = ScrapyJSONEncoder()
        self._releasing = asyncio.Lock()
        self.harvests: WeakKeyDictionary[Request, Harvest] = WeakKeyDictionary()
        self.exported = 0
        self._outdated: OutdatedRecords | None = None
        run.crawler.signals.connect(self._on_exported, signals.item_scraped)
        run.crawler.signals.connect(self._on_error, signals.item_error)

    async def export(
        self,
        records: list[Record],
        harvest: Harvest,
        response: Response | None = None,
        link: bytes | None = None,
    ) -> None:
        """Export those of a page's records that are wanted, and mark all for later runs."""
        options = self._run.options
        for name in (name for record in records for name in record.get(UNPARSED, ())):
            self._run.extraction.notes[f"values of {name} kept as text in {UNPARSED}"] += 1
        if options.state and records:
            harvest.marks += (marks := [mark_of(record, options.key, link) for record in records])
            if options.changes:
                records = await self._only_changed(records, marks, harvest)
        await self.send(records, harvest, response)

    async def _only_changed(
        self, records: list[Record], marks: Sequence[Mark], harvest: Harvest
    ) -> list[Record]:
        run = self._run
        if self._outdated is None:
            self._outdated = await run.in_store(OutdatedRecords, run.store)
        if self._outdated:
            await run.in_store(self._outdated.renew, records, marks)
        earlier: defaultdict[bytes, list[Mark]] = defaultdict(list)
        for mark in await run.in_store(run.store.history.last_seen, {m.identity for m in marks}):
            earlier[mark.identity].append(mark)
        wanted = []
        for record, mark in zip(records, marks, strict=True):
            if found := changed(record, mark, earlier[mark.identity], run.options.changes == "all"):
                wanted.append(found)
            else:
                harvest.unchanged.append(json.dumps(self._shaped(record), default=str))
                run.extraction.notes[UNCHANGED] += 1
        return wanted

    async def send(
        self, records: Sequence[Record], harvest: Harvest, response: Response | None = None
    ) -> None:
        """Send records as they are. One at a time: an item still on its way would hang closing."""
        for record in records:
            source = response or self._stand_in(record, harvest)
            await send_item(self._run.crawler, self._shaped(record), source)

    def _shaped(self, record: Record) -> Record:
        return flatten(record) if self._run.options.flatten else record

    def _stand_in(self, record: Record, harvest: Harvest) -> Response:
        """Return a response for a record whose own has been let go."""
        request = Request(record.get("_url") or "data:,")
        self.harvests[request] = harvest
        return Response(request.url, request=request)

    async def take_in(self, lease: int, page: Page | None = None) -> None:
        """Give the teacher a held page, and export the pages that this frees."""
        # One at a time: a freed page must leave the store before it can be taken in again.
        async with self._releasing:
            for released in await self._run.call(self._run.extraction.take_in, lease, page):
                await self._release(released)

    async def drain(self) -> None:
        """Export every page that is still held."""
        run = self._run
        for lease in await run.in_store(run.store.fleet.adopt_held):
            await self.take_in(lease)
        remaining = run.extraction.drain()
        while released := await run.call(lambda: next(remaining, None)):
            await self._release(released)

    async def _release(self, released: Released) -> None:
        run, harvest = self._run, Harvest()
        if run.options.follow:
            harvest.halves.own = released.records
        else:
            await self.export(released.records, harvest)
        found = len(released.records) or None
        await run.in_store(run.store.results.release, released.lease, harvest, found)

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
