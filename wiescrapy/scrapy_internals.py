"""Every reach into the private parts of Scrapy and scrapy-playwright. It is why both are pinned."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.commands import BaseRunSpiderCommand
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.settings import BaseSettings

IGNORED_REQUEST_TEXTS = {"offsite": "offsite", "redirects": "max redirections"}
"""Scrapy tells its reasons for ignoring a request apart only by their text."""


def intercept_finished_requests(
    crawler: Crawler, on_done: Callable[[Request], None]
) -> Callable[[Request], None]:
    """Have `on_done` called once a request's callbacks, errbacks and pipelines are all done.

    No signal says so. Pass each request on to the function returned: the engine waits for that.
    """
    slot: Any = crawler.engine._slot
    forget: Callable[[Request], None] = slot.remove_request
    slot.remove_request = on_done
    return forget


def wake_engine(crawler: Crawler) -> None:
    """Have the engine ask the scheduler now, and not at its next heartbeat in five seconds."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def download_slot(crawler: Crawler, name: str) -> Slot | None:
    """Return what holds a host's delay, concurrency and transfers."""
    return crawler.engine.downloader.slots.get(name)


async def send_item(crawler: Crawler, item: Any, response: Response | None) -> None:
    """Pass an item through the pipelines to the feeds, and wait until it has arrived."""
    await crawler.engine.scraper.start_itemproc_async(item, response=response)


def exit_non_zero(crawler: Crawler) -> None:
    """The one sign of failure that every Scrapy command honours."""
    crawler.spider = None


def create_crawler(command: BaseRunSpiderCommand, spider: str) -> Crawler:
    return command._create_crawler(spider)


def cookie_jar(crawler: Crawler) -> CookieJar | None:
    """Return the jar of requests that name none, or None if cookies are off."""
    middleware = crawler.get_downloader_middleware(cookies.CookiesMiddleware)
    return middleware.jars[None] if middleware else None


def keep_to_bundled_suffix_list() -> None:
    """Or the first cookie would stall the crawl to download a list from a host nobody named."""
    cookies._split_domain.suffix_list_urls = ()


def skip_importing_remote_control(settings: BaseSettings) -> None:
    """Scrapy would import it only to turn it off, which is a quarter of the time to start."""
    settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)


def take_browser_loop(handler: Any) -> asyncio.AbstractEventLoop:
    """Return the loop that scrapy-playwright's handler must then be called from.

    Left to itself, it would stop its thread for good when the first browser is replaced.
    """
    from scrapy_playwright._loop import _ThreadedLoopAdapter

    is_threaded, handler.config.use_threaded_loop = handler.config.use_threaded_loop, False
    return _ThreadedLoopAdapter._loop if is_threaded else asyncio.get_running_loop()


async def close_browser(handler: Any) -> None:
    """The handler's own `close` also calls Twisted, which no other thread may."""
    await handler._close()


async def launch_browser(handler: Any) -> None:
    """Start scrapy-playwright's driver, which otherwise waits for a signal that has passed."""
    await handler._launch()


def browser_context(handler: Any, name: str) -> Any:
    wrapper = handler.context_wrappers.get(name)
    return wrapper and wrapper.context
