"""One page in the browser: it loads, and is then scrolled and pressed while that adds content."""

from __future__ import annotations

import asyncio
from collections import Counter
from contextlib import suppress
from functools import cache
from html import escape
from importlib.resources import files
from time import monotonic

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage
from scrapy import Request
from scrapy.crawler import Crawler

from wiescrapy.browser.jar import SharedCookies
from wiescrapy.browser.merging import Views
from wiescrapy.browser.relay import Assets, Relay
from wiescrapy.page import Page
from wiescrapy.scrapy_internals import cookie_jar
from wiescrapy.urls import locate

_QUIET_SECONDS = 0.5
_QUIET_SECONDS_IN_MID_SCROLL = 0.1
_RESTLESS = 6
"""A page that never stops changing is read after this many quiet times without a new request."""
# Scrolling that changes the page this often in a row and adds nothing is only animating it.
_MOST_IDLE_SCROLLS = 40
_SIZE = "[document.readyState, document.documentElement.outerHTML.length]"


@cache
def _page_script() -> str:
    return files("wiescrapy.browser").joinpath("page.js").read_text(encoding="utf-8")


class Tab:
    def __init__(
        self, crawler: Crawler, page: Page, assets: Assets, notes: Counter[str], more: int
    ) -> None:
        self._notes, self._more = notes, more
        self._cookies = SharedCookies(cookie_jar(crawler), locate(page.url or "").host)
        self.relay = Relay(crawler, page, assets, self._cookies, notes)
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self.deadline = monotonic() + self._timeout
        """For the loading, and then anew for each step that adds content."""
        self.html: str | None = None
        self.has_more = False
        """Whether the limit, and not the content, ended the scrolling and pressing."""

    async def attach(self, browser_page: BrowserPage, request: Request) -> None:
        await browser_page.route("**", self.relay.answer)  # the latest route is asked first
        await browser_page.add_init_script(_page_script())
        self._cookies.context = browser_page.context
        await self._cookies.exchange()

    async def read(self, browser_page: BrowserPage) -> None:
        if not await self._wait_until_still(browser_page, _QUIET_SECONDS):
            self._notes["pages read before they had finished loading"] += 1
        self.html = html = await browser_page.evaluate("__wie.html()")
        if self._more and monotonic() < self.deadline:
            self.relay.may_move = False
            views = await asyncio.to_thread(Views, html)
            await self._add_content(browser_page, views)
            self.html = views.html()
        if url := self.relay.next_url:
            self.html = f'<link rel="next" href="{escape(url)}">'.join(_split_at_head(self.html))
        await self._cookies.exchange()

    async def _add_content(self, browser_page: BrowserPage, views: Views) -> None:
        for _ in range(self._more):
            self.deadline, self.relay.requests = monotonic() + self._timeout, 0
            added = await self._scroll(browser_page, views)
            for control in ("more", "next"):
                added = added or await self._press(browser_page, views, control)
            if not added:
                return
        # One more step shows whether the limit has left anything out.
        self.deadline, kept = monotonic() + self._timeout, Views(views.html())
        self.has_more = await self._scroll(browser_page, kept) or await browser_page.evaluate(
            "__wie.hasControl()"
        )

    async def _scroll(self, browser_page: BrowserPage, views: Views) -> bool:
        for _ in range(_MOST_IDLE_SCROLLS):
            if monotonic() > self.deadline or not (
                how := await browser_page.evaluate("__wie.scroll()")
            ):
                break
            if await self._take_view(browser_page, views, _QUIET_SECONDS_IN_MID_SCROLL):
                return True
            # At the end, a page may take a moment before it asks for more.
            if how == "end" or await browser_page.evaluate("__wie.isAtEnd()"):
                return await self._take_view(browser_page, views, _QUIET_SECONDS)
        return False

    async def _press(self, browser_page: BrowserPage, views: Views, control: str) -> bool:
        if self.relay.next_url or not await browser_page.evaluate("__wie.press", control):
            return False
        return await self._take_view(browser_page, views, _QUIET_SECONDS)

    async def _take_view(self, browser_page: BrowserPage, views: Views, quiet: float) -> bool:
        await self._wait_until_still(browser_page, quiet)
        return await asyncio.to_thread(views.add, await browser_page.evaluate("__wie.html()"))

    async def _wait_until_still(self, browser_page: BrowserPage, quiet: float) -> bool:
        size, began = None, monotonic()
        changed = began
        while (now := monotonic()) < self.deadline and not browser_page.is_closed():
            with suppress(BrowserError):  # raised while it moves to another document
                before, size = size, await browser_page.evaluate(_SIZE)
                changed = changed if size == before else now
            loaded = size is not None and size[0] != "loading" and not self.relay.pending
            active = max(began, self.relay.active)
            if loaded and (now - max(changed, active) >= quiet or now - active > _RESTLESS * quiet):
                return True
            await asyncio.sleep(quiet / 5)
        return False


def _split_at_head(html: str) -> tuple[str, str]:
    before, end, after = html.partition("</head>")
    return (before, end + after) if end else ("", html)
