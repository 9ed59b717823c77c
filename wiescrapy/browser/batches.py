"""Tells a failed request for more of a list from the many that a page can do without."""

from __future__ import annotations

import re
from typing import NamedTuple

from wiescrapy.crawl import causes, content
from wiescrapy.page import Page
from wiescrapy.page.notices import find_notice
from wiescrapy.urls import family_of

FEW = 5
"""A step that adds no more texts and links than this may have added only an error message."""

_PAST_THE_END = causes.NOT_FOUND | {"HTTP 400"}
_REPORTING = re.compile(
    r"analytics|telemetry|\b(beacon|collect|log|metrics|ping|pixel|stats|track|tracking)\b",
    re.IGNORECASE,
)


class Answer(NamedTuple):
    method: str
    url: str
    result: Page | str
    """What came, or why nothing did."""


class Batches:
    def __init__(self) -> None:
        self.answers: dict[str, Answer] = {}
        """Those of the step under way, by request. A second try replaces the first."""
        self._served: dict[str, str | None] = {}
        """The families of URLs that have answered well, each with the fault of its latest."""
        self._harmless: set[tuple[str, str]] = set()

    def fault(
        self, added: int | None, *, pressed: bool = False, offered: bool = False
    ) -> str | None:
        """End a step, and return why it failed if it did.

        `added` is None for the page's loading. `offered` says that the control is still there.
        """
        answers, self.answers, faults = self.answers.values(), {}, []
        is_meagre = added is not None and added <= FEW
        for method, url, result in answers:
            family = family_of(url.partition("?")[0])
            cause = result if isinstance(result, str) else _block(result, added)
            is_end = cause in _PAST_THE_END and not offered
            if is_end or _REPORTING.search(family) or (family, cause) in self._harmless:
                continue
            if method == "GET" and (cause is None or family in self._served):
                self._served[family] = cause
            if cause is None or (cause == causes.OUT_OF_SCOPE and not pressed):
                continue
            if is_meagre or (added is not None and not isinstance(result, str)):
                faults.append(cause)
            elif family not in self._served:
                self._harmless.add((family, cause))
        if added == 0:  # a list may ask ahead, while it still has rows to show
            faults += filter(None, self._served.values())
        return next(iter(faults), None)


def _block(page: Page, added: int | None) -> str | None:
    """Return what has come with status 200 in place of rows, which may use such words too."""
    is_suspect = page.json is not None if added is None else added <= FEW
    if not (page.title or (is_suspect and (page.json is not None or not page.links))):
        return None
    notice = find_notice(page)
    if notice and notice.kind == "challenge" and (is_suspect or content.is_captcha(page)):
        return content.CAPTCHA
    if is_suspect and content.asks_for_login(page):
        return content.LOGIN_PAGE
    return content.ERROR_PAGE if is_suspect and notice and notice.kind == "trouble" else None
