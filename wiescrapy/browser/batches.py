"""Tells a failed request for more of a list from the many that a page can do without."""

from __future__ import annotations

import re
from typing import NamedTuple

from wiescrapy.crawl import causes, content
from wiescrapy.page import Page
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
            cause = result if isinstance(result, str) else _block(result, is_meagre)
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


def _block(page: Page, is_meagre: bool) -> str | None:
    """Return what kind of page has come with status 200 in place of the rows."""
    if page.json is None and (is_meagre or page.title) and content.is_captcha(page):
        return content.CAPTCHA
    return None
