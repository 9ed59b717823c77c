"""Keeps the cookies that a page's scripts see in step with the crawl's own jar."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any

import msgspec
from playwright.async_api import BrowserContext
from playwright.async_api import Error as BrowserError
from scrapy.http.cookies import CookieJar

from wiescrapy.browser.loops import run_on
from wiescrapy.inputs.cookies import Cookie

Cookies = dict[tuple[str, str, str], Cookie]


class SharedCookies:
    """Requests carry the jar's cookies, so the browser gets only those that scripts may read."""

    def __init__(self, jar: CookieJar | None, host: str) -> None:
        self._jar, self._host = jar, host
        self._known: Cookies = {}
        self._turn = asyncio.Lock()
        self._crawl_loop = asyncio.get_running_loop()
        self.context: BrowserContext | None = None

    async def exchange(self) -> None:
        if self._jar is None or self.context is None:
            return
        async with self._turn:
            held = _by_key(msgspec.convert(await self.context.cookies(), list[Cookie]))
            readable = await run_on(self._crawl_loop, self._update_jar(self._jar, held))
            await self._to_browser(readable, self.context)

    async def _update_jar(self, jar: CookieJar, held: Cookies) -> list[Cookie]:
        """Take in the browser's cookies, and return those of the jar that are for its host."""
        for key, cookie in held.items():
            if key not in self._known or self._known[key].value != cookie.value:
                jar.set_cookie(cookie.for_jar())
        for key in self._known.keys() - held.keys():
            deleted = self._known[key].for_jar()
            with suppress(KeyError):
                jar.clear(deleted.domain, deleted.path, deleted.name)
        self._known = held
        return [cookie for cookie in map(Cookie.from_jar, jar) if self._is_for_host(cookie)]

    async def _to_browser(self, readable: list[Cookie], context: BrowserContext) -> None:
        for key, cookie in _by_key(readable).items():
            if not cookie.http_only and (
                key not in self._known or self._known[key].value != cookie.value
            ):
                fields: Any = msgspec.to_builtins(cookie)
                with suppress(BrowserError):  # it refuses some that the jar takes
                    await context.add_cookies([fields])
                    self._known[key] = cookie

    def _is_for_host(self, cookie: Cookie) -> bool:
        is_shared = cookie.domain.startswith(".") and f".{self._host}".endswith(cookie.domain)
        return is_shared or cookie.domain == self._host


def _by_key(cookies: list[Cookie]) -> Cookies:
    return {(cookie.domain, cookie.path, cookie.name): cookie for cookie in cookies}
