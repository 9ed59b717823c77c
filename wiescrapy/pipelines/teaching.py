"""Applies the methods that compare pages: the tagger with its vote, and reading with no labels.

A page of a known template is read at once. Any other is held in the store, in the transaction that
ends its lease, and is later swapped for its records.
"""

from __future__ import annotations

import asyncio
import json
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import TYPE_CHECKING

from scrapy.exceptions import NotConfigured

from wiescrapy.crawl.run import Run
from wiescrapy.crawl.visit import Visit
from wiescrapy.page import Page
from wiescrapy.pipelines.pages import PageItem, PagePipeline
from wiescrapy.pipelines.records import RecordsPipeline
from wiescrapy.pipelines.repeats import RepeatsPipeline
from wiescrapy.records import Record
from wiescrapy.records.readers import Reader
from wiescrapy.store import HeldPage, Outcome, PageRecords

if TYPE_CHECKING:
    from wiescrapy.teaching import Settled

_DETAIL_PAGE = "own page"
"""The stored key that marks a held page as one that `follow` reached. No field has this name."""
_LIST_READERS_KEPT = 64
_SHARE_OF_COLUMNS = 0.7


def _is_list(reader: Reader | None) -> bool:
    return reader is not None and reader.stands_alone


def _shows_no_results(item: PageItem) -> bool:
    """Such a page often suggests other things, in the same markup as results."""
    paging = item.analysis.paging
    total = paging.counts.total(0) if paging else None
    kind = paging.notice.kind if paging and paging.notice else None
    return total == 0 or (kind == "no_results" and not total)


def _name_of(list_: int) -> str:
    return f"run/list/{list_}"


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
        self._list_reader = lru_cache(_LIST_READERS_KEPT)(self._load_list_reader)

    async def process_page(self, item: PageItem) -> None:
        visit, page = item.visit, item.analysis.page
        is_wanted = visit.row.outcome is Outcome.RELEVANT and visit.is_detail_page in self._streams
        if (rows := item.analysis.rows) and is_wanted:
            extraction = self.run.extraction
            item.records = extraction.complete(rows, extraction.added_fields(visit))
            visit.found = visit.row.found = len(rows)
            visit.is_list, visit.row.cause = False, None
        elif page is not None and is_wanted:
            # The rows of pages that are being freed must be stored before a later page's are read.
            async with self._releasing if visit.place else nullcontext():
                await self.run.call(self._read_or_hold, item, page)
            if item.records or visit.held:
                visit.row.cause = None  # it only looked like a block page

    def _read_or_hold(self, item: PageItem, page: Page) -> None:
        visit, extraction = item.visit, self.run.extraction
        stream, added = self._streams[visit.is_detail_page], extraction.added_fields(visit)
        assert extraction.teaching is not None
        if visit.starts_query and _shows_no_results(item):
            visit.found = 0
            return
        records = stream.read_known(page) if visit.place else None
        reader = self._list_reader(visit.list_id) if visit.place else None
        if reader and not (records and _is_list(stream.last_reader)):
            # A page of a list gives that list's rows or none: an error page has a text too.
            item.guess = reader.read(page) or self._in_another_design(visit, page)
            records = stream.read(page) if item.guess else []
            if records is not None and not (records and _is_list(stream.last_reader)):
                records = item.guess
        elif records is None:
            records = stream.read(page)
        if records is None:
            kind = {_DETAIL_PAGE: True} if visit.is_detail_page else {}
            visit.held = HeldPage(visit.row.url, page.html, added | kind)
            options = self.run.options
            steers = not (options.path or options.site or visit.is_detail_page)
            item.guess = item.guess or (stream.preview(page) if steers else [{}])
        guess = item.guess if records is None else records
        visit.row.found, visit.found = len(records or ()) or None, len(guess)
        visit.is_list = bool(guess) and extraction.teaching.is_list(stream, guess)
        item.records = extraction.complete(records or (), added)
        paging, reader = item.analysis.paging, stream.last_reader
        is_first = visit.is_list and not visit.place and paging and paging.pager.requests
        if is_first and reader and reader.stands_alone:
            self.run.store.runs.save(
                {_name_of(visit.lease.id): json.dumps(reader.to_json()).encode()}
            )

    def _load_list_reader(self, list_: int) -> Reader | None:
        """Return the reader of a list's first page, if it can read the others."""
        saved = self.run.store.runs.load(_name_of(list_))
        return self._streams[False].teacher.restore(json.loads(saved)) if saved else None

    def _in_another_design(self, visit: Visit, page: Page) -> list[Record]:
        """Return a page's own list, if that has most of the columns of the first page's."""
        stream = self._streams[False]
        assert visit.place is not None
        rows, fields = stream.preview(page), set(visit.place.first.fields)
        is_list = _is_list(stream.last_reader)
        shared = fields.intersection(name for row in rows for name in row)
        return rows if is_list and len(shared) > max(_SHARE_OF_COLUMNS * len(fields), 1) else []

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
        list_ = self.run.store.lists.list_of(lease)
        if list_ is not None and (reader := self._list_reader(list_)):
            stream.list_readers[lease] = reader
        if page is not None and lease in stream.list_readers:
            return stream.hold(lease, page)
        # Its template may have been fitted while it was on its way to the store.
        return stream.add(lease, page or self.run.extraction.page_of(held))

    async def drain(self) -> None:
        """Export every page that is still held."""
        await self.adopt()
        await self.take_in()
        remaining = (settled for stream in self._streams.values() for settled in stream.drain())
        while settled := await self.run.call(lambda: next(remaining, None)):
            await self._release(settled)

    async def _release(self, settled: Settled) -> None:
        run, page_records, added = self.run, PageRecords(), self._added.pop(settled.key)
        records = run.extraction.complete(settled.records, added)
        run.counts.held.pop(settled.key, None)
        repeats = run.crawler.get_item_pipeline(RepeatsPipeline)
        if repeats and (list_ := await run.in_store(run.store.lists.list_of, settled.key)):
            records = await repeats.fresh(settled.key, list_, records, page_records)
        if run.options.follow:
            page_records.halves.detail = records
        else:
            await RecordsPipeline.of(run).export(records, page_records)
        await run.in_store(
            run.store.results.release, settled.key, page_records, len(records) or None
        )
