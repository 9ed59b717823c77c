"""One page in, its records out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from wiescrapy.crawl.extractors import Record
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.visit import Visit
from wiescrapy.middlewares.base import Component


@dataclass
class PageItem:
    """Carries a judged page to the pipeline. It never reaches a later one, or a feed."""

    visit: Visit = field(repr=False)


class RecordsPipeline(Component):
    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem):
            return item
        run, visit = self.run, item.visit
        with run.failing_page_on_error(visit):
            # Sent inline: an item still on its way when the engine closes would hang it.
            await run.outlet.send(await run.call(self._extract, visit), visit.response)
        for name in ("item_dropped_count", "item_dropped_reasons_count/DropItem"):
            run.crawler.stats.inc_value(name, -1)  # a page that became records was not dropped
        raise DropItem("turned into records", log_level="DEBUG")

    def _extract(self, visit: Visit) -> list[Record]:
        assert visit.page is not None
        records = self.run.extractor.extract(visit, visit.page)
        return self.run.outlet.sift(records, visit.harvest)


class DrainingPipelineManager(ItemPipelineManager):
    """Exports the held pages while the pipelines and feeds are still open."""

    async def close_spider_async(self) -> None:
        assert self.crawler is not None
        run = Run.of(self.crawler)
        if not run.crawler.engine.running:
            run.store.db.impatient.set()
        with run.aborting_on_error():
            if run.options.tagger and not (run.aborted and run.options.state):
                await run.outlet.drain()
        await super().close_spider_async()
