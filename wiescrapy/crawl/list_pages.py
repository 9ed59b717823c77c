"""Records move between the pages of a list, so one that is missed may be on a page that failed."""

from __future__ import annotations

import re
from functools import cached_property

from wiescrapy.crawl import causes, content
from wiescrapy.store import Outcome
from wiescrapy.store.history import History, Standing
from wiescrapy.urls import family_of

SAY_NOTHING = {causes.ROBOTS, content.CAPTCHA, content.LOGIN_PAGE}
"""Why a page that did not fail still tells nothing of its records."""


class ListPages:
    def __init__(self, history: History) -> None:
        self._history = history

    def may_have_moved(self, url: str | None) -> bool:
        """Return whether a record of this page may now be on a page that was not read."""
        return url in self._unsure

    @cached_property
    def _unsure(self) -> set[str]:
        pages = self._history.standings()
        lists = {family_of(page.url) for page in pages if max(page.had, page.found or 0) > 1}
        others = {family_of(page.url) for page in pages if not _is_unread(page)} - lists

        def may_be_of_a_list(page: Standing) -> bool:
            family = family_of(page.url)
            # A list that has grown may have its first numbered page.
            is_new = (
                "#" in family and family not in others and family_of(page.parent or "") in lists
            )
            return family in lists or is_new

        unread = [page for page in pages if _is_unread(page) and may_be_of_a_list(page)]
        if not unread:
            return set()
        last: dict[str, list[int]] = {}
        for page in pages:
            if page.found or (page.parent and _is_unread(page)):
                family = family_of(page.url)
                last[family] = max(last.get(family, []), _numbers(page.url))

        def has_lost_for_good(page: Standing) -> bool:
            """In a list whose records move up to fill a gap, only the last page shrinks."""
            family = family_of(page.url)
            is_last = "#" in family and _numbers(page.url) >= last.get(family, [])
            return bool(page.found) and (page.found or 0) < page.had_last and not is_last

        listed = (page for page in pages if family_of(page.url) in lists)
        return {page.url for page in listed if not has_lost_for_good(page)}


def _is_unread(page: Standing) -> bool:
    if page.found is not None or page.cause in causes.NOT_FOUND:
        return False
    is_blank = bool(page.had) and page.outcome in (Outcome.RELEVANT, Outcome.DUPLICATE)
    return page.outcome in (None, Outcome.FAILED) or page.cause in SAY_NOTHING or is_blank


def _numbers(url: str) -> list[int]:
    return [int(digits[:18]) for digits in re.findall(r"\d+", url)]
