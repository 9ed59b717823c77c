"""Streams whose pages belong in one table, however much they differ."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from wiescrapy.page import Page
from wiescrapy.page.notices import SHORT_PAGE
from wiescrapy.records import Record
from wiescrapy.records.readers import Reader, Teacher
from wiescrapy.records.templates.shape import RADIUS, Shape, jaccard_distance, shape_of
from wiescrapy.teaching.stream import TemplateStream

_MOST_LISTS_COMPARED = 8


class OneTable(TemplateStream):
    """For the things of a site. They arrive in any order, which must not decide their columns."""

    def __init__(self, teacher: Teacher, load: Callable[[int], Page], quorum: int) -> None:
        super().__init__(teacher, load, quorum, radius=1)

    def _teach(self, site: str, pages: Sequence[Page]) -> Reader:
        return super()._teach(site, sorted(pages, key=lambda page: page.url or ""))


class SearchResults(OneTable):
    """For the answers to a form. One with a single record is read as those with many are."""

    _list_shape: Shape | None = None

    def _teach(self, site: str, pages: Sequence[Page]) -> Reader:
        longest = sorted(pages, key=lambda page: -len(page.text))
        lists = [
            e for e in longest[:_MOST_LISTS_COMPARED] if self.teacher.fit([e], ()).stands_alone
        ]
        self._list_shape = shape_of(lists[-1].root) if lists else None
        if lists:
            self.templates.clear()  # until now, each answer seemed to be one record
        return self.teacher.fit(lists or longest, ())

    def _read_members(self, reader: Reader, pages: Sequence[Page]) -> list[list[Record]]:
        if not reader.stands_alone:
            return [reader.read(page) or [] for page in pages]
        return [reader.read_member(page) or self._only_hit(page) for page in pages]

    def read_known(self, page: Page) -> list[Record] | None:
        if any(each.reader.stands_alone for each in self.templates):
            return super().read_known(page) or self._only_hit(page)
        is_list = self.templates and self.teacher.fit([page], ()).stands_alone
        return None if is_list else super().read_known(page)

    def _only_hit(self, page: Page) -> list[Record]:
        """Many sites answer a query that has one result with that result's own page."""
        usual = self._list_shape or next((each.shapes[0] for each in self.templates), None)
        if usual and jaccard_distance(shape_of(page.root), usual) <= RADIUS:
            return []
        reader = self.teacher.fit([page], ())
        kind = getattr(reader, "kind", "")
        is_thing = kind in {"schema", "detail"} or (
            kind == "article" and len(page.text) > SHORT_PAGE
        )
        return reader.read_member(page) if is_thing else []
