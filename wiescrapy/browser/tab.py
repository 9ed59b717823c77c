"""One page in the browser. Scrapy fetches what it asks for, under the crawl's scope and limits."""

from __future__ import annotations

import asyncio
from collections import Counter, OrderedDict
from contextlib import suppress
from time import monotonic

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage
from playwright.async_api import Request as BrowserRequest
from playwright.async_api import Route
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from wiescrapy.crawl import causes
from wiescrapy.crawl.scope import locate
from wiescrapy.middlewares.guard import WANTED_BY
from wiescrapy.page import Page

MAX_REQUESTS = 200

_NEEDED = {"document", "script", "xhr", "fetch"}
_NOT_FORWARDED = {"cookie", "user-agent", "host", "content-length", "accept-encoding"}
_NOT_RETURNED = {"content-encoding", "content-length", "transfer-encoding"}
_QUIET_SECONDS = 0.5
_RESTLESS_SECONDS = 3
_LONGEST_REQUEST_SECONDS = 20
_SCRIPT_CACHE_BYTES = 32 * 2**20


class Scripts:
    """The scripts last used, so that a site's are fetched once and not for each page."""

    def __init__(self) -> None:
        self._responses: OrderedDict[str, Response] = OrderedDict()
        self._size = 0

    def get(self, url: str) -> Response | None:
        if url in self._responses:
            self._responses.move_to_end(url)
        return self._responses.get(url)

    def put(self, url: str, response: Response) -> None:
        if url not in self._responses:
            self._responses[url] = response
            self._size += len(response.body) + 4096
        while self._size > _SCRIPT_CACHE_BYTES:
            self._size -= len(self._responses.popitem(last=False)[1].body) + 4096


class Tab:
    def __init__(self, crawler: Crawler, page: Page, scripts: Scripts, notes: Counter[str]) -> None:
        self._crawler, self._page, self._scripts, self._notes = crawler, page, scripts, notes
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._deadline = monotonic() + self._timeout
        self._active = monotonic()
        self._asked: set[str] = set()
        self._requests = 0
        self._pending = 0
        self.url = page.url or ""
        """Where the page is, once its scripts have had the chance to move on."""

    async def attach(self, browser_page: BrowserPage, request: Request) -> None:
        await browser_page.route("**", self._answer)  # the latest route is asked first

    async def wait_until_still(self, browser_page: BrowserPage) -> None:
        size, changed = None, monotonic()
        while (now := monotonic()) < self._deadline:
            with suppress(BrowserError):  # raised while it moves to another document
                before, size = (
                    size,
                    await browser_page.evaluate(
                        "[document.readyState, document.documentElement.outerHTML.length]"
                    ),
                )
                changed = changed if size == before else now
            loaded = size is not None and size[0] != "loading" and not self._pending
            still = now - max(changed, self._active) >= _QUIET_SECONDS
            if browser_page.is_closed() or (
                loaded and (still or now - self._active > _RESTLESS_SECONDS)
            ):
                return
            await asyncio.sleep(0.1)
        self._notes["pages read before they had finished loading"] += 1

    async def _answer(self, route: Route, asked: BrowserRequest) -> None:
        with suppress(BrowserError):  # the tab may be closed by now
            self._requests += asked.resource_type in _NEEDED
            if self._requests == 1 and asked.is_navigation_request():
                html = self._page.html.encode(errors="replace")
                await route.fulfill(body=html, content_type="text/html; charset=utf-8")
            elif asked.resource_type not in _NEEDED:
                await route.abort()
            else:
                await self._relay(route, asked)

    async def _relay(self, route: Route, asked: BrowserRequest) -> None:
        # A page that polls one URL for ever is not still loading.
        is_new = (name := f"{asked.url} {asked.post_data_buffer!r}") not in self._asked
        self._asked.add(name)
        self._pending += is_new
        try:
            response = await self._fetch(asked) if self._requests <= MAX_REQUESTS else None
        finally:
            self._pending -= is_new
            self._active = monotonic() if is_new else self._active
        moves = asked.is_navigation_request() and asked.frame.parent_frame is None
        if response is None:
            await (route.fulfill(status=204) if moves else route.abort())  # 204 stays on the page
            return
        self.url = response.url if moves else self.url
        headers = {
            key.decode("latin-1"): b", ".join(values).decode("latin-1")
            for key, values in response.headers.items()
            if key.decode("latin-1").lower() not in _NOT_RETURNED
        }
        await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _fetch(self, asked: BrowserRequest) -> Response | None:
        is_script = asked.resource_type == "script"
        if is_script and (known := self._scripts.get(asked.url)):
            return known
        timeout = min(self._timeout, _LONGEST_REQUEST_SECONDS)
        try:
            request = Request(
                asked.url,
                method=asked.method,
                headers={k: v for k, v in asked.headers.items() if k not in _NOT_FORWARDED},
                body=asked.post_data_buffer,
                meta={WANTED_BY: self._page.url, "download_timeout": timeout, "max_retry_times": 1},
            )
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            cause = causes.explain(error)[1]
            self._notes[f"browser requests to {locate(asked.url).host}: {cause}"] += 1
            return None
        if response.status >= 400:
            self._notes[
                f"browser requests to {locate(asked.url).host}: HTTP {response.status}"
            ] += 1
        elif is_script:
            self._scripts.put(asked.url, response)
        return response
