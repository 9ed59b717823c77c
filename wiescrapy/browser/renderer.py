"""Runs a fetched page's scripts, in a browser that may hang or die at any time."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress
from itertools import count
from time import monotonic
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from wiescrapy.browser.loops import run_on
from wiescrapy.browser.relay import Assets
from wiescrapy.browser.sources import data_source
from wiescrapy.browser.tab import MOST_MORE, Tab
from wiescrapy.crawl.causes import Declined
from wiescrapy.crawl.run import Run
from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.page import Page
from wiescrapy.scrapy_internals import (
    browser_context,
    close_browser,
    launch_browser,
    take_browser_loop,
)
from wiescrapy.store import Outcome
from wiescrapy.urls import family_of, redact

logger = logging.getLogger(__name__)

_TABS = 4
_TRIES = 3
_GRACE_SECONDS = 10
_MOST_NAMED = 5
_HAS_MORE = "pages with more content than was loaded"
_PAGES_A_BROWSER = 200
_MOST_FAILURES_IN_A_ROW = _TRIES * _TABS + 1


class Rendered(NamedTuple):
    page: Page
    charset: str
    cut_short: str | None


class _Browser:
    """A browser with its driver. Both are replaced now and then, which keeps memory flat."""

    def __init__(self, crawler: Crawler) -> None:
        self.handler: Any = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        self.loop = take_browser_loop(self.handler)
        self.started = asyncio.ensure_future(run_on(self.loop, launch_browser(self.handler)))
        self.pages = 0
        self.tabs = 0

    async def load(self, request: Request, context_name: str, tab: Tab) -> None:
        """Load a page, or raise once it hangs or the browser or driver dies."""
        loading = asyncio.ensure_future(self.handler.download_request(request))
        try:
            while not (await asyncio.wait([loading], timeout=1))[0]:
                if monotonic() > tab.deadline + _GRACE_SECONDS:
                    raise TimeoutError
                if hasattr(self.handler, "browser") and not self.handler.browser.is_connected():
                    raise ConnectionError("it has ended")
                if context := browser_context(self.handler, context_name):
                    await asyncio.wait_for(context.cookies(), 3 * _GRACE_SECONDS)
        finally:
            loading.cancel()
        loading.result()
        if context := browser_context(self.handler, context_name):
            await asyncio.wait_for(context.close(), _GRACE_SECONDS)

    async def close(self) -> None:
        for closing in (close_browser, lambda handler: handler.browser_provider.close()):
            with suppress(Exception):
                await asyncio.wait_for(run_on(self.loop, closing(self.handler)), _GRACE_SECONDS)
                return


def _is_not_closed_browser(record: logging.LogRecord) -> bool:
    """A listener that is at work when the browser dies raises this, which has no public class."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "TargetClosedError")


class Renderer:
    def __init__(self, run: Run) -> None:
        self._run, self._crawler, self._notes = run, run.crawler, run.extraction.notes
        self._free_tabs = asyncio.Semaphore(_TABS)
        self._assets = Assets()
        self._browser: _Browser | None = None
        self._names = map(str, count())
        self._failures = 0
        # Its warnings, with tracebacks, are about failures that we handle and count.
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)
        logging.getLogger("playwright").addFilter(_is_not_closed_browser)

    async def render(self, page: Page) -> Rendered:
        async with self._free_tabs:
            for _ in range(_TRIES):
                if rendered := await self._try(page):
                    self._notes["pages rendered"] += 1
                    limit = self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
                    if 0 < limit < len(rendered.page.html):
                        raise LimitExceeded("over the size limit")
                    return rendered
        raise Declined("the browser failed", Outcome.FAILED)

    async def _try(self, page: Page) -> Rendered | None:
        browser = self._browser = self._browser or _Browser(self._crawler)
        browser.pages += 1
        browser.tabs += 1
        worn = browser.pages >= _PAGES_A_BROWSER
        try:
            rendered = await self._load(browser, page)
            self._failures = 0
            return rendered
        except (Declined, InputError):
            raise
        except TimeoutError:
            worn = True
            raise Declined("never finished rendering", Outcome.FAILED) from None
        except Exception as error:
            logger.debug("The browser failed on %s", page.url, exc_info=True)
            worn = True
            self._failures += 1
            if self._failures >= _MOST_FAILURES_IN_A_ROW:
                reason = (str(error).splitlines() or [type(error).__name__])[0]
                raise InputError(f"the browser keeps failing: {reason}") from error
            return None
        finally:
            browser.tabs -= 1
            if worn and self._browser is browser:
                self._browser = None
            if self._browser is not browser and not browser.tabs:
                await browser.close()

    async def _load(self, browser: _Browser, page: Page) -> Rendered:
        run = self._run
        limit = self._crawler.settings.getfloat("DOWNLOAD_TIMEOUT") + _GRACE_SECONDS
        await asyncio.wait_for(asyncio.shield(browser.started), limit)
        tab = Tab(run, page, self._assets)
        name, origins = next(self._names), run.sign_in.origins if run.sign_in else []
        agent = self._crawler.settings["USER_AGENT"]
        meta = {
            "playwright": True,
            "playwright_context": name,
            "playwright_context_kwargs": {
                "user_agent": agent,
                "service_workers": "block",
                "accept_downloads": False,
                **({"storage_state": {"cookies": [], "origins": origins}} if origins else {}),
            },
            "playwright_page_init_callback": tab.attach,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(tab.read)],
        }
        await run_on(browser.loop, browser.load(Request(page.url or "", meta=meta), name, tab))
        if tab.failure:
            raise tab.failure
        assert tab.html is not None
        rendered = Page(tab.html, tab.relay.url, rendered=True)
        self._note(page, rendered, tab)
        cut_short = tab.cut_short
        if tab.has_more and self._run.options.more is None:  # the user has not asked for less
            cut_short = f"it has more than {MOST_MORE} scrolls and presses load; raise -a more"
        return Rendered(rendered, tab.relay.charset, cut_short)

    def _note(self, static: Page, rendered: Page, tab: Tab) -> None:
        summary, more = self._run.summary, self._run.options.more or MOST_MORE
        self._notes.update([_HAS_MORE] * tab.has_more)
        if tab.has_more and self._notes[_HAS_MORE] <= _MOST_NAMED:
            summary.warnings.append(
                f"there is more on {redact(static.url or '')} than the limit of {more} scrolls and "
                "presses could load. Raise -a more."
            )
        if tab.relay.data and len(summary.data_sources) < _MOST_NAMED:
            source = data_source(static, rendered, tab.relay.data)
            if source and family_of(source) not in map(family_of, summary.data_sources):
                summary.data_sources.append(redact(source))

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()
