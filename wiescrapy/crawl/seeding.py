"""Fills the frontier with a spider's start URLs in batches, while the crawl already runs."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from time import monotonic

from scrapy import Request

from wiescrapy.crawl import causes, log
from wiescrapy.crawl.addresses import is_local, resolve_host
from wiescrapy.crawl.content import Download
from wiescrapy.crawl.robots import BY_PATH
from wiescrapy.crawl.run import Run
from wiescrapy.errors import InputError
from wiescrapy.relevance.search import search_results, silent_engines
from wiescrapy.store import Entry
from wiescrapy.store.frontier import START_BOOST
from wiescrapy.urls import locate

_FIRST_BATCH = 500
_BATCH = 5000
_SECONDS_BETWEEN_LINES = 2.0
# Past any limit of depth, so that a page that is only checked on leads nowhere new under one.
_UNKNOWN_DEPTH = 10_000


async def seed(run: Run, entries: Iterator[Entry], on_added: Callable[[], None]) -> None:
    frontier, added, told = run.store.frontier, 0, monotonic()
    while batch := await asyncio.to_thread(
        list, islice(entries, _BATCH if added else _FIRST_BATCH)
    ):
        await run.in_store(frontier.add, batch)
        on_added()
        added += len(batch)
        if monotonic() - told > _SECONDS_BETWEEN_LINES:
            told = monotonic()
            log.say(f"Queued {added:,} start pages so far.")
        while await run.in_store(frontier.is_budget_taken):
            if not await run.in_store(frontier.has_work):
                return  # a run that goes on with a larger budget queues the rest
            await asyncio.sleep(0.1)  # a page that fails may yet give its share back


async def search(run: Run, url: str) -> list[Entry]:
    """Return the results of the search as start pages. A resumed run keeps those that it had."""
    saved = await run.in_store(run.store.runs.load, "run/search")
    results: list[str] = json.loads(saved) if saved else await _ask(run, url)
    await run.in_store(run.store.runs.save, {"run/search": json.dumps(results).encode()})
    run.scope.add_results(results)
    return list(_entries(results, START_BOOST, 0, url))


async def _ask(run: Run, url: str) -> list[str]:
    # Every SearXNG's robots.txt forbids `?q=`, even where its owner has opened its API for this.
    is_own_api = "format=json" in url and await is_local(locate(url).host, resolve_host)
    request = Request(url, meta={BY_PATH: is_own_api})
    try:
        response = await run.crawler.engine.download_async(request)
    except Exception as error:
        cause = causes.explain(error)[1]
        hint = " Give start pages instead." * (cause == causes.ROBOTS)
        raise InputError(f"the search {url} failed: {cause}.{hint}") from None
    if response.status != 200:
        hint = " A SearXNG must have json among its formats." * ("format=json" in url)
        raise InputError(f"the search {url} failed: HTTP {response.status}.{hint}")
    download = Download.of(response)
    results = await run.call(search_results, download.body, download.url, download.charset)
    if silent := ", ".join(silent_engines(download.body)):
        if not results:
            raise InputError(f"the search {url} failed: no answer from {silent}. Try later.")
        run.summary.warnings.append(f"the search {url} had no answer from {silent}.")
    if not (results or run.options.start):
        raise InputError(f"the search {url} has no results. Reword the topic, or give start.")
    if not results:
        run.summary.warnings.append(f"the search {url} has no results.")
    return results


def queue_unreached(run: Run) -> None:
    """Queue the pages that had records but that no link leads to now, to learn if they are gone."""
    urls = [url for _, url in run.store.history.unreached() if run.scope.covers(locate(url))]
    run.store.frontier.add(list(_entries(urls, 0.0, _UNKNOWN_DEPTH, None)))


def _entries(urls: Iterable[str], boost: float, depth: int, parent: str | None) -> Iterator[Entry]:
    for url in urls:
        address = locate(url)
        yield Entry(address.key, address.host, url, 0.0, boost, depth, parent)
