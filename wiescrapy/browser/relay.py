"""Answers a browser's requests. Scrapy fetches them, under the crawl's scope, pace and limits."""

from __future__ import annotations

import asyncio
import json
import re
from collections import OrderedDict
from contextlib import suppress
from time import monotonic

from playwright.async_api import Error as BrowserError
from playwright.async_api import Request as BrowserRequest
from playwright.async_api import Route
from scrapy import Request
from scrapy.http import Response

from wiescrapy.browser.batches import Answer, Batches
from wiescrapy.browser.charsets import charset_of, encode, script_type
from wiescrapy.browser.jar import SharedCookies
from wiescrapy.browser.loops import run_on
from wiescrapy.crawl import causes, content
from wiescrapy.crawl.addresses import WANTED_BY
from wiescrapy.crawl.pacing import Host
from wiescrapy.crawl.run import Run
from wiescrapy.page import Page
from wiescrapy.urls import locate

MAX_REQUESTS = 200
"""For the page's loading, and again for each scroll or press that adds content."""

_TOO_MANY = "over the limit of requests"
_CACHED = {"script", "stylesheet"}
_DATA = {"xhr", "fetch"}
_NEEDED = {"document", *_DATA, *_CACHED}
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
    def __init__(self, run: Run, page: Page, assets: Assets, cookies: SharedCookies) -> None:
        self._run, self._page, self._assets, self._cookies = run, page, assets, cookies
        self._crawl_loop = asyncio.get_running_loop()
        timeout = run.crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._timeout = min(timeout, _LONGEST_REQUEST_SECONDS)
        self._asked: set[str] = set()
        self._hosts: dict[str, Host] = {}
        self._has_opened = False
        self._redirected: dict[bytes, Response] = {}
        self.requests = self.pending = 0
        self.active = monotonic()
        """When the latest new request ended."""
        self.url, self.charset = page.url or "", charset_of(page)
        """Where the page is, once its scripts have had the chance to move on."""
        self.may_move = True
        self.next_request: tuple[str, str | None] | None = None
        """Where the page tried to go once it might not, and what it posted. The crawl follows."""
        self.data: dict[str, bytes] = {}
        """The JSON that its scripts were given, by request."""
        self.batches = Batches()

    @property
    def paused_until(self) -> float:
        return max((host.paused_until for host in list(self._hosts.values())), default=0)

    async def answer(self, route: Route, asked: BrowserRequest) -> None:
        with suppress(BrowserError):  # the tab may be closed by now
            moves = asked.is_navigation_request() and asked.frame.parent_frame is None
            is_needed = asked.resource_type in _NEEDED and asked.method in _HARMLESS_METHODS
            if moves and not self._has_opened:
                self._has_opened = True
                body, kind = encode(self._page.html, self.charset)
                await route.fulfill(body=body, content_type=kind)
            elif moves and not self.may_move:
                posted = (asked.post_data_buffer or b"").decode("latin-1")
                self.next_request = asked.url, None if asked.method == "GET" else posted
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
            response = await self._fetch(asked) if self.requests <= MAX_REQUESTS else _TOO_MANY
            self._note(name, asked, response)
            await self._reply(route, asked, moves, response)
        finally:
            self.pending -= is_new
            self.active = monotonic() if is_new else self.active

    async def _reply(
        self, route: Route, asked: BrowserRequest, moves: bool, response: Response | str
    ) -> None:
        kind = asked.resource_type
        if kind == "stylesheet" and (isinstance(response, str) or response.status >= 400):
            # An app may wait for its styles, and give up if they fail.
            await route.fulfill(
                content_type="text/css", headers={"Access-Control-Allow-Origin": "*"}
            )
            return
        if isinstance(response, str):
            await (route.fulfill(status=204) if moves else route.abort())
            return
        headers = {
            key.decode("latin-1").lower(): b", ".join(values).decode("latin-1")
            for key, values in response.headers.items()
            if key.decode("latin-1").lower() not in _NOT_RETURNED
        }
        body, download = response.body, content.Download.of(response)
        # The browser has not seen a redirect, and would resolve against the old URL.
        is_moved = locate(response.url).key != locate(asked.url).key
        url = json.dumps(response.url).replace("<", r"\x3c")
        if is_moved and moves:
            self._redirected[locate(response.url).key] = response
            onward = f"<script>location.replace({url} + location.hash)</script>"
            await route.fulfill(body=onward, content_type="text/html")
            return
        if is_moved and kind == "script" and _MODULE_SYNTAX.search(body):
            self._assets.put(response.url, response)
            source = f"import * as m from {url}; export * from {url}; export default m.default;"
            body = source.encode()
        elif kind in _CACHED and download.content_type:
            headers["content-type"] = script_type(download.content_type, body, self.charset)
        elif moves and download.is_html:
            page = download.page(self._run.options.encoding)
            self.charset = charset_of(page)
            body, headers["content-type"] = encode(page.html, self.charset)
        self.url = response.url if moves else self.url
        await route.fulfill(status=response.status, headers=headers, body=body)

    async def _fetch(self, asked: BrowserRequest) -> Response | str:
        """Return the response, or why there is none."""
        is_cached = asked.resource_type in _CACHED
        known = self._assets.get(asked.url) if is_cached else None
        if known := known or self._redirected.pop(locate(asked.url).key, None):
            return known
        await self._cookies.exchange()
        try:
            response = await run_on(self._crawl_loop, self._download(asked))
        except Exception as error:
            return causes.explain(error)[1]
        if b"Set-Cookie" in response.headers:
            await self._cookies.exchange()
        if is_cached and response.status < 400:
            self._assets.put(asked.url, response)
        return response

    async def _download(self, asked: BrowserRequest) -> Response:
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
        host = locate(request.url).host
        self._hosts[host] = self._run.pacing.hosts[host]
        return await self._run.crawler.engine.download_async(request)

    def _note(self, name: str, asked: BrowserRequest, response: Response | str) -> None:
        kind = asked.resource_type
        if not isinstance(response, str) and response.status >= 400:
            response = f"HTTP {response.status}"
        if isinstance(response, str) and kind != "stylesheet":
            host = locate(asked.url).host
            self._run.extraction.notes[f"browser requests to {host}: {response}"] += 1
        if isinstance(response, str) and kind in {"script", *_DATA}:
            self.batches.answers[name] = Answer(asked.method, asked.url, response)
        elif not isinstance(response, str) and kind in _DATA:
            page = content.Download.of(response).page()
            self.batches.answers[name] = Answer(asked.method, asked.url, page)
            if response.body.lstrip()[:1] in (b"{", b"["):
                self.data[f"{asked.method} {asked.url}".removeprefix("GET ")] = response.body
