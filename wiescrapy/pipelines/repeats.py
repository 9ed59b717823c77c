"""Drops the rows that an earlier page of their list had: a list may shift while it is read."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import pairwise, takewhile

from scrapy.exceptions import NotConfigured

from wiescrapy.crawl.run import Run
from wiescrapy.pipelines.pages import PageItem, PagePipeline
from wiescrapy.records import Record, own_fields
from wiescrapy.store import Outcome, PageRecords
from wiescrapy.store.lists import ListRows
from wiescrapy.urls import digest

REPEATED = "rows that an earlier page of their list had, given once"


class RepeatsPipeline(PagePipeline):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not (run.follows_links and run.extraction.wants_records) or run.options.site:
            raise NotConfigured
        self._ranks: dict[int, set[str]] = {}
        """By list, the fields that only number its rows."""

    async def process_page(self, item: PageItem) -> None:
        visit = item.visit
        is_listed = visit.place or (visit.is_list and not visit.is_detail_page)
        if not (is_listed and item.analysis.paging and visit.row.outcome is Outcome.RELEVANT):
            return
        visit.rows, visit.is_list = item.guess if visit.held else item.records, True
        fresh = await self.fresh(visit.lease.id, visit.list_id, visit.rows, visit.page_records)
        visit.fresh = len(fresh)
        if 0 < len(fresh) < len(visit.rows):
            self.run.extraction.notes[REPEATED] += len(visit.rows) - len(fresh)
        if not fresh:
            visit.held = None
        if not visit.held:
            item.records, visit.row.found = fresh, len(fresh) or None

    async def fresh(
        self, lease: int, list_: int, rows: Sequence[Record], page_records: PageRecords
    ) -> list[Record]:
        """Return the rows that are new, and note them for the pages to come."""
        ranks = self._ranks.setdefault(list_, _rank_fields(rows))
        values = ({n: v for n, v in own_fields(row).items() if n not in ranks} for row in rows)
        digests = [digest(json.dumps(each, sort_keys=True, default=str)) for each in values]
        known = await self.run.in_store(self.run.store.lists.on_other_pages, lease, list_, digests)
        page_records.rows = ListRows(list_, set(digests) - known)
        if len(set(digests)) < len(digests):
            # The site itself lists equal rows, so only those that a shift explains are dropped.
            return list(rows[len(list(takewhile(known.__contains__, digests))) :])
        return [row for row, each in zip(rows, digests, strict=True) if each not in known]


def _rank_fields(rows: Sequence[Record]) -> set[str]:
    """Return the fields that count up row by row, if links tell the rows apart without them."""

    def counts_up(name: str) -> bool:
        texts = [str(row.get(name)).strip("#.") for row in rows]
        return all(a.isdecimal() and str(int(a[:18]) + 1) == b for a, b in pairwise(texts))

    def is_link(name: str) -> bool:
        return len({url for row in rows if "://" in (url := str(row.get(name)))}) == len(rows)

    names = own_fields(rows[0]) if len(rows) > 2 else ()
    return set(filter(counts_up, names)) if any(map(is_link, names)) else set()
