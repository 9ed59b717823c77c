"""Runs a fetched page's scripts, in a browser that may hang or die at any time."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from itertools import count
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from wiescrapy.browser.tab import Scripts, Tab
from wiescrapy.crawl.causes import Declined
from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.page import Page
from wiescrapy.store import Outcome

logger = logging.getLogger(__name__)

_TABS = 4
_TRIES = 3
_GRACE_SECONDS = 10
_PAGES_A_BROWSER = 200
_MOST_FAILURES_IN_A_ROW = _TRIES * _TABS + 1


class _Browser:
    """A browser with its driver. Both are replaced now and then, which keeps memory flat."""

    def __init__(self, crawler: Crawler) -> None:
        self.handler: Any = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        self.started = asyncio.ensure_future(self.handler._launch())
        self.pages = 0
        self.tabs = 0

    async def load(self, request: Request, context_name: str) -> Response:
        """Download a page, or raise once the browser or driver dies: the download would hang."""
        loading = asyncio.ensure_future(self.handler.download_request(request))
        try:
            while not (await asyncio.wait([loading], timeout=1))[0]:
                if hasattr(self.handler, "browser") and not self.handler.browser.is_connected():
                    raise ConnectionError("it has ended")
                if context := self.handler.context_wrappers.get(context_name):
                    await context.context.cookies()
        finally:
            loading.cancel()
        response: Response = loading.result()
        return response

    async def close(self) -> None:
        for closing in (self.handler.close, lambda: self.handler.browser_provider.close()):
            with suppress(Exception):
                await asyncio.wait_for(closing(), _GRACE_SECONDS)
                return


class Renderer:
    def __init__(self, crawler: Crawler, notes: Counter[str]) -> None:
        self._crawler, self._notes = crawler, notes
        self._free_tabs = asyncio.Semaphore(_TABS)
        self._scripts = Scripts()
        self._browser: _Browser | None = None
        self._names = map(str, count())
        self._failures = 0
        # Its warnings, with tracebacks, are about failures that we handle and count.
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)

    async def render(self, page: Page) -> Page:
        async with self._free_tabs:
            for _ in range(_TRIES):
                if rendered := await self._try(page):
                    self._notes["pages rendered"] += 1
                    if 0 < self._crawler.settings.getint("DOWNLOAD_MAXSIZE") < len(rendered.html):
                        raise LimitExceeded("over the size limit")
                    return rendered
        raise Declined("the browser failed", Outcome.FAILED)

    async def _try(self, page: Page) -> Page | None:
        browser = self._browser = self._browser or _Browser(self._crawler)
        browser.pages += 1
        browser.tabs += 1
        worn = browser.pages >= _PAGES_A_BROWSER
        try:
            limit = self._crawler.settings.getfloat("DOWNLOAD_TIMEOUT") + _GRACE_SECONDS
            rendered = await asyncio.wait_for(self._load(browser, page), limit)
            self._failures = 0
            return rendered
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

    async def _load(self, browser: _Browser, page: Page) -> Page:
        await asyncio.shield(browser.started)
        tab, name = Tab(self._crawler, page, self._scripts, self._notes), next(self._names)
        agent = self._crawler.settings["USER_AGENT"]
        meta = {
            "playwright": True,
            "playwright_context": name,
            "playwright_context_kwargs": {
                "user_agent": agent,
                "service_workers": "block",
                "accept_downloads": False,
            },
            "playwright_page_init_callback": tab.attach,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(tab.wait_until_still)],
        }
        response = await browser.load(Request(tab.url, meta=meta), name)
        if context := browser.handler.context_wrappers.get(name):
            await context.context.close()
        return Page(response.text, tab.url)

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()
