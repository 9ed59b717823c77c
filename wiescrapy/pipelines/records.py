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
            assert visit.analysis is not None
            records = await run.call(run.extraction.records, visit, visit.analysis)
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
