"""One page in, its records out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from wiescrapy.crawl.closing import close_run
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.visit import Visit
from wiescrapy.records import Record


@dataclass
class PageItem:
    """Carries a page's records to the pipeline. It never reaches a later one, or a feed."""

    visit: Visit = field(repr=False)
    records: list[Record] = field(default_factory=list, repr=False)


class RecordsPipeline(Component):
    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem):
            return item
        run, visit, records = self.run, item.visit, item.records
        with run.failing_page_on_error(visit):
            if run.following:
                run.following.split(visit, records)
            else:
                await run.sink.export(records, visit.harvest, visit.response)
        for name in ("item_dropped_count", "item_dropped_reasons_count/DropItem"):
            run.crawler.stats.inc_value(name, -1)  # a page that became records was not dropped
        raise DropItem("turned into records", log_level="DEBUG")


class DrainingPipelineManager(ItemPipelineManager):
    """Closes the run while the pipelines and feeds are still open."""

    async def close_spider_async(self) -> None:
        assert self.crawler is not None
        run = Run.of(self.crawler)
        if run.is_stopping:
            run.store.db.impatient.set()
        with run.aborting_on_error():
            await close_run(run)
        await super().close_spider_async()
