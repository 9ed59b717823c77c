"""Scrapy's downloader, noting on each visit how its download ended."""

from __future__ import annotations

import asyncio
from typing import Any

from scrapy import Request
from scrapy.core.downloader import Downloader as ScrapyDownloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from wiescrapy.crawl import causes, log
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.visit import Visit
from wiescrapy.store import Outcome

_GRACE_SECONDS = 2.5
"""How long a crawl that is told to stop waits for the pages under way."""


class Downloader(ScrapyDownloader):
    """No middleware would do: none sees a redirect, or an error raised over a response."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        log.tidy()  # Scrapy has just replaced its handler
        self._run = Run.of(crawler)
        self._under_way: set[Deferred[Any]] = set()
        self._watch: asyncio.Task[None] | None = None

    def fetch(self, request: Request, spider: Any = None) -> Deferred[Response | Request]:
        self._watch = self._watch or self._run.spawn(self._abandon_when_stopping())
        answer: Deferred[Response | Request] = Deferred()
        self._under_way.add(answer)
        if visit := self._run.visits.get(request):
            answer.addBoth(self._note, visit)
        super().fetch(request).addBoth(self._pass_on, answer)
        return answer

    def _pass_on(self, result: Any, answer: Deferred[Any]) -> None:
        if answer in self._under_way:
            self._under_way.remove(answer)
            answer.callback(result)

    async def _abandon_when_stopping(self) -> None:
        while not self._run.is_stopping:
            await asyncio.sleep(0.1)
        await asyncio.sleep(_GRACE_SECONDS)
        self._run.pool.interrupt()
        while True:
            for answer in list(self._under_way):
                self._under_way.remove(answer)
                answer.errback(causes.Abandoned())
            await asyncio.sleep(0.1)

    def _note(self, result: Any, visit: Visit) -> Any:
        run = self._run
        host = run.pacing.hosts[visit.lease.host]
        visit.row.url = visit.request.url
        if isinstance(result, Request):
            visit.successor = result
            run.origins[result] = visit
            visit.end(Outcome.SKIPPED, causes.OUT_OF_SCOPE)  # if it never reaches the scheduler
        elif isinstance(result, Failure):
            visit.abandoned = isinstance(result.value, causes.Abandoned)
            outcome, cause = causes.explain(result.value or Exception())
            visit.end(outcome, cause)
            host.missed(cause)
        else:
            host.answered()
            visit.response, visit.sent = result, None
            visit.row.url, visit.row.counted = result.url, 1
            status = f"HTTP {result.status}"
            visit.end(Outcome.FAILED, "an error in the spider" if result.status < 300 else status)
            if result.request is not None:
                run.page_records[result.request] = visit.page_records
        return result
