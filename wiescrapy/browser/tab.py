"""One page in the browser: it loads, and is then scrolled and pressed while that adds content."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import cache
from html import escape
from importlib.resources import files
from time import monotonic
from urllib.parse import parse_qsl

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage
from scrapy import Request

from wiescrapy.browser.jar import SharedCookies
from wiescrapy.browser.merging import Views
from wiescrapy.browser.relay import Assets, Relay
from wiescrapy.crawl import causes
from wiescrapy.crawl.run import Run
from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.scrapy_internals import cookie_jar
from wiescrapy.store import Outcome
from wiescrapy.urls import locate

_SECONDS_BETWEEN_LOOKS = 0.08
_LOOKS, _LOOKS_IN_MID_SCROLL = 5, 1
"""A page is still once so many looks in a row have shown no change."""
_PATIENCE_SECONDS = 10
"""How long a page that seems to expect something is waited for, after its last new request."""
_RESTLESS = 6
"""A page that never stops changing is read after so many times as long without a new request."""
# Scrolling that changes the page this often in a row and adds nothing is only animating it.
_MOST_IDLE_SCROLLS = 40
_STEPS = {"scroll": "scrolling for more", "more": '"load more"', "next": '"next"'}


@cache
def _page_script() -> str:
    return files("wiescrapy.browser").joinpath("page.js").read_text(encoding="utf-8")


MOST_MORE = 50
"""The scrolls and presses that may add content to a page, unless the user names a number."""


class Tab:
    def __init__(self, run: Run, page: Page, assets: Assets) -> None:
        self._notes, self._more, self._wait = (
            run.extraction.notes,
            MOST_MORE if run.options.more is None else run.options.more,
            run.options.wait,
        )
        self._cookies = SharedCookies(cookie_jar(run.crawler), locate(page.url or "").host)
        self.relay = Relay(run, page, assets, self._cookies)
        self._timeout = run.crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._began = monotonic()
        self._is_expecting = False
        self.html: str | None = None
        self.failure: Exception | None = None
        """Why there is no HTML."""
        self.has_more = False
        """Whether the limit, and not the content, ended the scrolling and pressing."""
        self.cut_short: str | None = None
        """Why the rest of its content could not be loaded."""

    @property
    def deadline(self) -> float:
        """For the loading, and anew for each step. A pause that a site asks for does not count."""
        return max(self._began, self.relay.paused_until) + self._timeout

    async def attach(self, browser_page: BrowserPage, request: Request) -> None:
        await browser_page.route("**", self.relay.answer)  # the latest route is asked first
        await browser_page.add_init_script(_page_script())
        self._page, self._cookies.context = browser_page, browser_page.context
        await self._cookies.exchange()

    async def read(self, browser_page: BrowserPage) -> None:
        if self._wait and (failure := await self._wait_for_element(self._wait)):
            self.failure = failure
            return
        is_loaded = await self._wait_until_still(_LOOKS, patiently=True)
        self.relay.may_move = False
        html, base = await browser_page.evaluate("[__wie.html(), document.baseURI]")
        if not is_loaded:
            self._notes["pages read before they had finished loading"] += 1
            if await browser_page.evaluate("__wie.hasControl() || __wie.looksUnfinished()"):
                self.cut_short = f"loading failed: {causes.TIMED_OUT}"
        elif self._more:
            html = await self._add_content(html)
        else:
            self.has_more = await browser_page.evaluate("__wie.hasControl()")
        if base.partition("#")[0] != self.relay.url.partition("#")[0]:  # as after `pushState`
            html = _insert(f'<base href="{escape(base)}">', "</head>", html)
        if self.relay.next_request:
            html = _with_next(html, *self.relay.next_request, self.relay.charset)
        self.html = html
        await self._cookies.exchange()

    async def _wait_for_element(self, selector: str) -> Exception | None:
        while monotonic() < self.deadline and not self._page.is_closed():
            with suppress(BrowserError):  # raised while it moves to another document
                if (is_there := await self._page.evaluate("__wie.has", selector)) is None:
                    return InputError(f"wait must be a CSS selector, not {selector!r}.")
                if is_there:
                    return None
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        await self._page.evaluate("0")  # raises if it is the browser that has failed
        return causes.Declined(f"{causes.NEVER_CAME}: {selector}", Outcome.FAILED)

    async def _add_content(self, html: str) -> str:
        views = await asyncio.to_thread(Views, html)
        self.relay.batches.fault(None)
        for _ in range(self._more):
            html = views.html()
            if not await self._step(views):
                # What a failed step shows is its error, and no part of the list.
                return html if self.cut_short else views.html()
        # One more scroll shows whether the limit has left anything out.
        self._began, html = monotonic(), views.html()
        added = await self._scroll(Views(html))
        is_offered = await self._page.evaluate("__wie.hasControl()")
        self.has_more = bool(added or is_offered or self.relay.batches.fault(added))
        return html

    async def _step(self, views: Views) -> bool:
        """Try each way to more content, until one adds some or fails."""
        self._began, self.relay.requests = monotonic(), 0
        for kind, name in _STEPS.items():
            if kind == "scroll":
                added, pressed = await self._scroll(views), False
            else:
                may_press = not self.relay.next_request
                pressed = may_press and await self._page.evaluate("__wie.press", kind)
                added = await self._take_view(views, _LOOKS) if pressed else 0
            if not added and self._is_expecting:
                added = await self._take_view(views, _LOOKS, patiently=True)
            offered = pressed and await self._page.evaluate("__wie.hasControl()")
            batches = self.relay.batches
            fault = await asyncio.to_thread(batches.fault, added, pressed=pressed, offered=offered)
            if not added and monotonic() > self.deadline:
                fault = fault or causes.TIMED_OUT
            if fault:
                self.cut_short = f"{name} failed: {fault}"
            if fault or added:
                return not fault
        return False

    async def _scroll(self, views: Views) -> int:
        for _ in range(_MOST_IDLE_SCROLLS):
            if monotonic() > self.deadline or not (
                how := await self._page.evaluate("__wie.scroll()")
            ):
                break
            if added := await self._take_view(views, _LOOKS_IN_MID_SCROLL):
                return added
            # At the end, a page may take a moment before it asks for more.
            if how == "end" or await self._page.evaluate("__wie.isAtEnd()"):
                return await self._take_view(views, _LOOKS)
        return 0

    async def _take_view(self, views: Views, looks: int, *, patiently: bool = False) -> int:
        await self._wait_until_still(looks, patiently=patiently)
        return await asyncio.to_thread(views.add, await self._page.evaluate("__wie.html()"))

    async def _wait_until_still(self, looks: int, *, patiently: bool) -> bool:
        """`patiently` also waits for the page's timers, and while it shows that it is loading."""
        began, active, size, still, calm = monotonic(), self.relay.active, None, 0, 0
        while monotonic() < self.deadline and not self._page.is_closed():
            state = {}
            with suppress(BrowserError):  # raised while it moves to another document
                state = await self._page.evaluate("__wie.state()")
            is_expecting = bool(state.get("isExpecting"))
            self._is_expecting = is_expecting and not patiently
            is_early = monotonic() < max(began, active) + _PATIENCE_SECONDS
            is_busy = not state.get("isParsed") or self.relay.pending or self.relay.active > active
            calm = 0 if is_busy or (patiently and is_expecting and is_early) else calm + 1
            still = still + 1 if calm and size is not None and state["size"] == size else 0
            # A page that is always computing answers each look slowly.
            limit = _RESTLESS * looks if size is not None else looks + 1
            if still >= looks or calm > limit:
                return True
            active, size = self.relay.active, state.get("size")
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        return False


def _with_next(html: str, url: str, posted: str | None, charset: str) -> str:
    """Add a link or a form to the next page, in place of the script that leads there."""
    if posted is None:
        return _insert(f'<link rel="next" href="{escape(url)}">', "</head>", html)
    pairs = parse_qsl(posted, keep_blank_values=True, encoding=charset)
    fields = "".join(
        f'<input type=hidden name="{escape(k)}" value="{escape(v)}">' for k, v in pairs
    )
    form = f'<form method=post action="{escape(url)}">{fields}<button rel=next></button></form>'
    return _insert(form, "</body>", html)


def _insert(markup: str, end_tag: str, html: str) -> str:
    before, end, after = (html.rpartition if end_tag == "</body>" else html.partition)(end_tag)
    return before + markup + end + after
