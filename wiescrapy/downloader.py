"""Scrapy's downloader, noting on each visit how its download ended."""

from __future__ import annotations

from typing import Any

from scrapy import Request
from scrapy.core.downloader import Downloader as ScrapyDownloader
from scrapy.http import Response
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from wiescrapy.crawl import causes
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.visit import Visit
from wiescrapy.store import Outcome


class Downloader(ScrapyDownloader):
    """No middleware would do: none sees a redirect, or an error raised over a response."""

    def fetch(self, request: Request, spider: Any = None) -> Deferred[Response | Request]:
        fetching: Deferred[Response | Request] = super().fetch(request)
        if visit := Run.of(self.crawler).visits.get(request):
            fetching.addBoth(self._note, visit)
        return fetching

    def _note(self, result: Any, visit: Visit) -> Any:
        run = Run.of(self.crawler)
        host = run.pacing.hosts[visit.lease.host]
        visit.row.url = visit.request.url
        if isinstance(result, Request):
            visit.successor = result
            run.origins[result] = visit
            visit.end(Outcome.SKIPPED, causes.OUT_OF_SCOPE)  # if it never reaches the scheduler
        elif isinstance(result, Failure):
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
                run.outlet.harvests[result.request] = visit.harvest
        return result
