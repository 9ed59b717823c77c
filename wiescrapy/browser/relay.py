"""Answers a browser's requests. Scrapy fetches them, under the crawl's scope, pace and limits."""

from __future__ import annotations

import json
import re
from collections import Counter, OrderedDict
from contextlib import suppress
from time import monotonic

from playwright.async_api import Error as BrowserError
from playwright.async_api import Request as BrowserRequest
from playwright.async_api import Route
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from wiescrapy.browser.jar import SharedCookies
from wiescrapy.crawl import causes
from wiescrapy.crawl.addresses import WANTED_BY
from wiescrapy.page import Page
from wiescrapy.urls import locate

MAX_REQUESTS = 200
"""For the page's loading, and again for each scroll or press that adds content."""

_CACHED = {"script", "stylesheet"}
_NEEDED = {"document", "xhr", "fetch", *_CACHED}
_HARMLESS_METHODS = {"GET", "HEAD", "OPTIONS", "POST"}  # queries are often posted
_NOT_FORWARDED = {"cookie", "user-agent", "host", "content-length", "accept-encoding"}
_NOT_RETURNED = {"content-encoding", "content-length", "transfer-encoding", "set-cookie"}
_PREFETCH_HEADERS = {"next-router-prefetch", "x-middleware-prefetch", "purpose", "sec-purpose"}
_LONGEST_REQUEST_SECONDS = 20
_CACHE_BYTES = 32 * 2**20
_MODULE_SYNTAX = re.compile(
    rb"""(?:^|[;}\n])\s*(?:import\s*(?:["'{*]|\s[\w$]+\s*(?:,|from\b))|export\s*(?:[{*]|\s\w))"""
    rb"|\bimport\.meta\b"
)


class Assets:
    """The scripts and styles last used, so that a site's are fetched once and not for each page."""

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
        while self._size > _CACHE_BYTES:
            self._size -= len(self._responses.popitem(last=False)[1].body) + 4096


class Relay:
    def __init__(
        self,
        crawler: Crawler,
        page: Page,
        assets: Assets,
        cookies: SharedCookies,
        notes: Counter[str],
    ) -> None:
        self._crawler, self._page, self._assets, self._notes = crawler, page, assets, notes
        self._cookies = cookies
        self._timeout = min(crawler.settings.getfloat("DOWNLOAD_TIMEOUT"), _LONGEST_REQUEST_SECONDS)
        self._asked: set[str] = set()
        self._has_opened = False
        self.requests = self.pending = 0
        self.active = monotonic()
        """When the latest new request ended."""
        self.url = page.url or ""
        """Where the page is, once its scripts have had the chance to move on."""
        self.may_move = True
        self.next_url: str | None = None
        """Where the page tried to go once it might not. That is a link, for the crawl to follow."""
        self.data: dict[str, bytes] = {}
        """The JSON that its scripts were given, by request."""

    async def answer(self, route: Route, asked: BrowserRequest) -> None:
        with suppress(BrowserError):  # the tab may be closed by now
            moves = asked.is_navigation_request() and asked.frame.parent_frame is None
            is_needed = asked.resource_type in _NEEDED and asked.method in _HARMLESS_METHODS
            if moves and not self._has_opened:
                self._has_opened = True
                html = self._page.html.encode(errors="replace")
                await route.fulfill(body=html, content_type="text/html; charset=utf-8")
            elif moves and not self.may_move:
                self.next_url = asked.url if asked.method == "GET" else None
                await route.fulfill(status=204)  # which stays on the page
            elif is_needed and not _PREFETCH_HEADERS & asked.headers.keys():
                await self._relay(route, asked, moves)
            else:
                await route.abort()

    async def _relay(self, route: Route, asked: BrowserRequest, moves: bool) -> None:
        # A page that polls one URL for ever is not still loading.
        is_new = (name := f"{asked.url} {asked.post_data_buffer!r}") not in self._asked
        self._asked.add(name)
        self.requests += 1
        self.pending += is_new
        try:
            response = await self._fetch(asked) if self.requests <= MAX_REQUESTS else None
        finally:
            self.pending -= is_new
            self.active = monotonic() if is_new else self.active
        if asked.resource_type == "stylesheet" and (response is None or response.status >= 400):
            # An app may wait for its styles, and give up if they fail.
            await route.fulfill(
                content_type="text/css", headers={"Access-Control-Allow-Origin": "*"}
            )
            return
        if response is None:
            await (route.fulfill(status=204) if moves else route.abort())
            return
        self.url = response.url if moves else self.url
        headers = {
            key.decode("latin-1"): b", ".join(values).decode("latin-1")
            for key, values in response.headers.items()
            if key.decode("latin-1").lower() not in _NOT_RETURNED
        }
        await route.fulfill(
            status=response.status, headers=headers, body=self._body(asked, response)
        )

    def _body(self, asked: BrowserRequest, response: Response) -> bytes:
        is_moved = locate(response.url).key != locate(asked.url).key
        if is_moved and asked.resource_type == "script" and _MODULE_SYNTAX.search(response.body):
            # The browser has not seen the redirect, and would resolve imports against the old URL.
            self._assets.put(response.url, response)
            url = json.dumps(response.url)
            return (
                f"import * as m from {url}; export * from {url}; export default m.default;".encode()
            )
        if asked.resource_type in {"xhr", "fetch"} and response.body.lstrip()[:1] in (b"{", b"["):
            self.data[f"{asked.method} {asked.url}".removeprefix("GET ")] = response.body
        return response.body

    async def _fetch(self, asked: BrowserRequest) -> Response | None:
        is_cached = asked.resource_type in _CACHED
        if is_cached and (known := self._assets.get(asked.url)):
            return known
        await self._cookies.exchange()
        try:
            request = Request(
                asked.url,
                method=asked.method,
                headers={k: v for k, v in asked.headers.items() if k not in _NOT_FORWARDED},
                body=asked.post_data_buffer,
                meta={
                    WANTED_BY: self._page.url,
                    "download_timeout": self._timeout,
                    "max_retry_times": 1,
                },
            )
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            self._note(asked, causes.explain(error)[1])
            return None
        if b"Set-Cookie" in response.headers:
            await self._cookies.exchange()
        if response.status >= 400:
            self._note(asked, f"HTTP {response.status}")
        elif is_cached:
            self._assets.put(asked.url, response)
        return response

    def _note(self, asked: BrowserRequest, cause: str) -> None:
        if asked.resource_type != "stylesheet":
            self._notes[f"browser requests to {locate(asked.url).host}: {cause}"] += 1
