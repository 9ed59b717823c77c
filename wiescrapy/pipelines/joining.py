"""`follow`: a list's records wait in the store for their detail pages, and each leaves it once."""

from __future__ import annotations

import asyncio
import json

from scrapy.exceptions import NotConfigured

from wiescrapy.crawl import causes
from wiescrapy.crawl.detail_pages import clues
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.summary import UNJOINED
from wiescrapy.extractors.joining import Halves, joined, place_columns, unjoined
from wiescrapy.page import resolve
from wiescrapy.pipelines.pages import PageItem, PagePipeline
from wiescrapy.pipelines.records import RecordsPipeline
from wiescrapy.records import Record
from wiescrapy.store import PageRecords
from wiescrapy.store.joins import MOST_READY, Pair
from wiescrapy.store.results import Stage
from wiescrapy.urls import digest, locate

_PAIRS_TO_COMPARE = 6


class JoiningPipeline(PagePipeline):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        options = run.options
        if not options.follow:
            raise NotConfigured
        self._joining = asyncio.Lock()
        self._named = options.follow if isinstance(options.follow, str) else None
        self._link = "link"
        """The field that led to detail pages last, for a page with too few records to tell."""
        has_same_names = run.extraction.teaching is None or bool(options.fields)
        self._names: dict[str, str] | None = None if has_same_names else {}
        """Where each column of the detail pages goes, unless the user has named the columns."""
        # With `fields`, a link that was not asked for is read only to be followed.
        self._unasked = (
            {self._named or "link"} - set(options.field_names) if options.fields else set()
        )

    async def process_page(self, item: PageItem) -> None:
        """Make a page's records halves of the join, and note the pages that they want."""
        visit, records, item.records = item.visit, item.records, []
        if not records:
            return
        halves, named = visit.page_records.halves, self._named
        is_list = visit.is_list or (named is not None and any(named in each for each in records))
        if visit.is_detail_page or not is_list:
            halves.detail = [self._as_asked(record) for record in records]
            return
        from wiescrapy.unlabelled import record_link

        self._link = field = named or record_link(records) or self._link
        for record, own_clues in zip(records, clues(records), strict=True):
            url, cause = self._detail_page(record.get(field), visit.row.url)
            link = locate(url).key if url else None
            halves.listed.append((link, self._as_asked(record), cause))
            if url and not self.run.options.path:
                visit.detail_pages.setdefault(url, own_clues)

    def _as_asked(self, record: Record) -> Record:
        return {name: value for name, value in record.items() if name not in self._unasked}

    def _detail_page(self, link: object, base: str) -> tuple[str | None, str | None]:
        link = link[0] if isinstance(link, list) and link else link
        url = resolve(base, link) if isinstance(link, str) and link else None
        if url is None or locate(url).key == locate(base).key:
            return None, "no link"
        scope = self.run.scope
        is_saved = bool(self.run.options.path)
        if not is_saved and (not scope.covers(locate(url)) or scope.denies(url)):
            return None, causes.OUT_OF_SCOPE
        return url, None

    async def join(self, *, in_order: bool = True) -> None:
        """Export the records whose detail pages have been read."""
        run, joins = self.run, self.run.store.joins
        async with self._joining:
            while pairs := await run.in_store(lambda: joins.ready(in_order=in_order)):
                done = [(pair, PageRecords()) for pair in pairs if pair.detail]
                halves: list[Halves] = [(pair.listed, pair.detail) for pair, _ in done]
                if self._names is not None and place_columns(halves, self._names):
                    if in_order and not self._names and len(pairs) < _PAIRS_TO_COMPARE:
                        return
                    self._names = await run.in_store(self._decide, halves)
                for pair, page_records in done:
                    record = joined(pair.listed, pair.detail, self._names)
                    await RecordsPipeline.of(run).export([record], page_records, link=pair.link)
                await run.in_store(run.store.results.join, done)
                run.counts.unjoined -= len(done)
                failed = [(p.cause or "no record on its page", p.id) for p in pairs if not p.detail]
                if failed:
                    await run.in_store(joins.set_aside, failed)
                if len(pairs) < MOST_READY:
                    return

    def _decide(self, halves: list[Halves]) -> dict[str, str]:
        """Place the new columns. The store keeps that for every worker, and for later runs."""
        store, options = self.run.store, self.run.options
        key = (
            "join/"
            + digest(json.dumps([options.extract, options.follow, bool(options.wrapper)])).hex()
        )

        def decide() -> dict[str, str]:
            names: dict[str, str] = json.loads(store.runs.load(key) or b"{}")
            names |= place_columns(halves, names)
            store.runs.save({key: json.dumps(names).encode()})
            return names

        return store.db.transact(decide, write=True, alone=True)

    async def export_left_over(self) -> None:
        """Export the halves that stay alone. A resumed run takes these back, and tries again."""
        run, joins = self.run, self.run.store.joins
        await run.in_store(joins.adopt_all)
        await self.join(in_order=False)
        pairs, pages = joins.unjoined(), joins.unclaimed()
        while pair := await run.in_store(lambda: next(pairs, None)):
            run.extraction.notes[UNJOINED] += 1
            run.counts.unjoined -= 1
            await self._export(pair.lease, await self._left_alone(pair), pair.link)
        while page := await run.in_store(lambda: next(pages, None)):
            await self._export(page[0], [unjoined(each, "in no list") for each in page[1]], None)

    async def _left_alone(self, pair: Pair) -> list[Record]:
        run = self.run
        if run.options.changes and pair.link and pair.cause not in causes.NOT_FOUND:
            # A page that failed says nothing, so the record stays as it was last seen.
            for sighting in await run.in_store(run.store.history.last_joined, pair.link):
                return [json.loads(sighting.data or "")]
        return [unjoined(pair.listed, pair.cause or "not fetched")]

    async def _export(self, lease: int, records: list[Record], link: bytes | None) -> None:
        run, page_records = self.run, PageRecords()
        await RecordsPipeline.of(run).export(records, page_records, link=link)
        await run.in_store(run.store.results.add_records, [(lease, page_records)], Stage.LEFT_OVER)
