"""Applies the extractors that need just one page: wrappers, and the user's own."""

from __future__ import annotations

from wiescrapy.crawl import causes
from wiescrapy.pipelines.pages import PageItem, PagePipeline
from wiescrapy.store import Outcome


class ExtractionPipeline(PagePipeline):
    """Reading a page changes nothing, so the pool has done that ahead, with the page's analysis."""

    async def process_page(self, item: PageItem) -> None:
        visit, row, extraction = item.visit, item.visit.row, self.run.extraction
        if item.analysis.found is None:
            if extraction.wants_records:
                visit.found = 0
                row.cause = row.cause or (None if extraction.streams else causes.NO_FIT)
            return
        number, found = item.analysis.found
        await self.run.call(extraction.extractors[number].observe, found, extraction.notes)
        visit.is_list = found.is_list or not extraction.wants_records
        visit.found = len(found.records) if extraction.wants_records else None
        if found.records:
            row.cause = None  # it only looked like a block page
        if row.outcome is Outcome.RELEVANT:
            row.found, added = len(found.records), extraction.added_fields(visit)
            item.records = extraction.complete(found.records, added)
