"""Applies the methods that compare pages: the tagger with its vote, and reading with no labels.

A page of a known template is read at once. Any other is held in the store, in the transaction that
ends its lease, and is later swapped for its records.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from scrapy.exceptions import NotConfigured

from wiescrapy.crawl.run import Run
from wiescrapy.crawl.visit import Visit
from wiescrapy.page import Page
from wiescrapy.pipelines.pages import PageItem, PagePipeline
from wiescrapy.pipelines.records import RecordsPipeline
from wiescrapy.records import Record
from wiescrapy.store import HeldPage, Outcome, PageRecords

if TYPE_CHECKING:
    from wiescrapy.teaching import Settled

_DETAIL_PAGE = "own page"
"""The stored key that marks a held page as one that `follow` reached. No field has this name."""


class TeachingPipeline(PagePipeline):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not run.extraction.streams:
            raise NotConfigured
        self._streams = run.extraction.streams
        self._adopted: list[int] = []
        self._added: dict[int, Record] = {}
        """By lease, our own fields of each page that a stream has taken in."""
        self._releasing = asyncio.Lock()

    async def process_page(self, item: PageItem) -> None:
        visit, page = item.visit, item.analysis.page
        is_wanted = visit.row.outcome is Outcome.RELEVANT and visit.is_detail_page in self._streams
        if page is not None and is_wanted:
            item.records = await self.run.call(self._read_or_hold, visit, page)
            if item.records or visit.held:
                visit.row.cause = None  # it only looked like a block page

    def _read_or_hold(self, visit: Visit, page: Page) -> list[Record]:
        extraction, stream = self.run.extraction, self._streams[visit.is_detail_page]
        assert extraction.teaching is not None
        added = extraction.added_fields(visit)
        records = guess = stream.read(page)
        if records is None:
            kind = {_DETAIL_PAGE: True} if visit.is_detail_page else {}
            visit.held = HeldPage(visit.row.url, page.html, added | kind)
            steers = not self.run.options.path and not visit.is_detail_page
            guess = stream.preview(page) if steers else [{}]
        visit.row.found = len(records) if records else None
        visit.found = len(guess or ())
        visit.is_list = bool(guess) and extraction.teaching.is_list(stream, guess or ())
        return [{**record, **added} for record in records or ()]

    async def adopt(self) -> None:
        """Take over the pages that were held for a process that has ended."""
        self._adopted += reversed(await self.run.in_store(self.run.store.fleet.adopt_held))

    async def take_in(self, visits: Sequence[Visit] = ()) -> None:
        """Give the teacher the pages that are now in the store, and export those that it frees."""
        while self._adopted:
            await self._take_in(self._adopted.pop(), None)
        for visit in visits:
            if visit.held and visit.analysis:
                await self._take_in(visit.lease.id, visit.analysis.page)

    async def _take_in(self, lease: int, page: Page | None) -> None:
        # One at a time: a freed page must leave the store before it can be taken in again.
        async with self._releasing:
            for settled in await self.run.call(self._give_to_stream, lease, page):
                await self._release(settled)

    def _give_to_stream(self, lease: int, page: Page | None) -> list[Settled]:
        held = None if lease in self._added else self.run.store.results.held(lease)
        if held is None:
            return []
        self._added[lease] = {n: value for n, value in held.added.items() if n != _DETAIL_PAGE}
        stream = self._streams[_DETAIL_PAGE in held.added]
        if page is not None:
            return stream.hold(lease, page)
        return stream.add(lease, self.run.extraction.page_of(held))

    async def drain(self) -> None:
        """Export every page that is still held."""
        await self.adopt()
        await self.take_in()
        remaining = (settled for stream in self._streams.values() for settled in stream.drain())
        while settled := await self.run.call(lambda: next(remaining, None)):
            await self._release(settled)

    async def _release(self, settled: Settled) -> None:
        run, page_records, added = self.run, PageRecords(), self._added.pop(settled.key)
        records = [{**record, **added} for record in settled.records]
        if run.options.follow:
            page_records.halves.detail = records
        else:
            await RecordsPipeline.of(run).export(records, page_records)
        await run.in_store(
            run.store.results.release, settled.key, page_records, len(records) or None
        )
