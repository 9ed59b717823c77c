"""Lets any process read pages with a copy of a table that was found with no labels."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import msgspec

from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.records.templates.shape import RADIUS, Shape, jaccard_distance, shape_of
from wiescrapy.teaching.sites import site_of
from wiescrapy.unlabelled.readers import Plan, UnlabelledReader


class TableCopy(NamedTuple):
    site: str
    shapes: list[Shape]
    plan: bytes

    def read(self, page: Page) -> list[Record] | None:
        """Return None for a page that is not of its template, or that has something new.

        Only the table itself may take on a column, so such a page is left to it.
        """
        shape = shape_of(page.root)
        is_near = any(jaccard_distance(shape, each) <= RADIUS for each in self.shapes)
        if not is_near or site_of(page.url) != self.site:
            return None
        reader = _reader(self.plan)
        slots = _slots_of(reader)
        records = reader.read(page)
        if _slots_of(reader) == slots:
            return records or None
        _reader.cache_clear()
        return None


@lru_cache(maxsize=2)
def _reader(plan: bytes) -> UnlabelledReader:
    return UnlabelledReader(msgspec.json.decode(plan, type=Plan))


def _slots_of(reader: UnlabelledReader) -> int:
    return reader.plan.table.template.size if reader.plan.table else 0
