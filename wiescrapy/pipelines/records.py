"""Sends a page's records on to the user's pipelines and the feeds, and notes what came out."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder
from twisted.python.failure import Failure

from wiescrapy.crawl.changes import changed
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.summary import UNCHANGED
from wiescrapy.crawl.upgrading import OutdatedRecords
from wiescrapy.pipelines.pages import PageItem, PagePipeline
from wiescrapy.records import UNPARSED, Record, flatten
from wiescrapy.scrapy_internals import send_item
from wiescrapy.store import PageRecords, Sighting
from wiescrapy.store.history import sighting_of


class RecordsPipeline(PagePipeline):
    @staticmethod
    def of(run: Run) -> RecordsPipeline:
        pipeline = run.crawler.get_item_pipeline(RecordsPipeline)
        assert pipeline is not None
        return pipeline

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._keeps_records = bool(run.options.state or run.options.report)
        self._encoder = ScrapyJSONEncoder()
        self._outdated: OutdatedRecords | None = None
        run.crawler.signals.connect(self._on_exported, signals.item_scraped)
        run.crawler.signals.connect(self._on_error, signals.item_error)

    async def process_item(self, item: Any) -> Any:
        if not isinstance(await super().process_item(item), PageItem):
            return item
        for name in ("item_dropped_count", "item_dropped_reasons_count/DropItem"):
            self.run.crawler.stats.inc_value(name, -1)  # a page that became records was not dropped
        raise DropItem("turned into records", log_level="DEBUG")

    async def process_page(self, item: PageItem) -> None:
        await self.export(item.records, item.visit.page_records, item.visit.response)

    async def export(
        self,
        records: list[Record],
        page_records: PageRecords,
        response: Response | None = None,
        link: bytes | None = None,
    ) -> None:
        """Export those of a page's records that are wanted, and note all for later runs."""
        options = self.run.options
        for name in (name for record in records for name in record.get(UNPARSED, ())):
            self.run.extraction.notes[f"values of {name} kept as text in {UNPARSED}"] += 1
        self.run.extraction.count_cells(records)
        if options.state and records:
            page_records.sightings += (
                sightings := [sighting_of(record, options.key, link) for record in records]
            )
            if options.changes:
                records = await self._only_changed(records, sightings, page_records)
        await self.send(records, page_records, response)

    async def _only_changed(
        self, records: list[Record], sightings: Sequence[Sighting], page_records: PageRecords
    ) -> list[Record]:
        run = self.run
        if self._outdated is None:
            self._outdated = await run.in_store(OutdatedRecords, run.store)
        if self._outdated:
            await run.in_store(self._outdated.renew, records, sightings)
        earlier: defaultdict[bytes, list[Sighting]] = defaultdict(list)
        for sighting in await run.in_store(
            run.store.history.last_seen, {m.identity for m in sightings}
        ):
            earlier[sighting.identity].append(sighting)
        wanted = []
        for record, sighting in zip(records, sightings, strict=True):
            if found := changed(
                record, sighting, earlier[sighting.identity], run.options.changes == "all"
            ):
                wanted.append(found)
            else:
                page_records.unchanged.append(json.dumps(self._shaped(record), default=str))
                run.extraction.notes[UNCHANGED] += 1
        return wanted

    async def send(
        self, records: Sequence[Record], page_records: PageRecords, response: Response | None = None
    ) -> None:
        """Send records as they are. One at a time: an item still on its way would hang closing."""
        for record in records:
            source = response or self._stand_in(record, page_records)
            await send_item(self.run.crawler, self._shaped(record), source)

    def _shaped(self, record: Record) -> Record:
        return flatten(record) if self.run.options.flatten else record

    def _stand_in(self, record: Record, page_records: PageRecords) -> Response:
        """Return a response for a record whose own has been let go."""
        request = Request(record.get("_url") or "data:,")
        self.run.page_records[request] = page_records
        return Response(request.url, request=request)

    def _on_exported(self, item: Any, response: Response | Failure | None) -> None:
        self.run.counts.exported += 1
        request = getattr(response, "request", None)
        page_records = self.run.page_records.get(request) if request is not None else None
        if page_records is None:
            return
        page_records.count += 1
        if self._keeps_records:
            try:
                page_records.exported.append(self._encoder.encode(ItemAdapter(item).asdict()))
            except (TypeError, ValueError) as error:
                if self.run.options.state:
                    self.run.abort(f"an item cannot be kept in the state: {error}.")

    def _on_error(self, failure: Failure) -> None:
        self.run.fail(
            f"a pipeline raised {type(failure.value).__name__}, so the feed lacks some items. "
            "The log has the traceback."
        )
