"""Ends a request that must not be made, or a download that cannot be a page."""

from __future__ import annotations

import re
from typing import Any, cast

from scrapy import Request, signals
from scrapy.exceptions import StopDownload
from scrapy.http import Headers
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.error import DNSLookupError

from wiescrapy.crawl import causes, content
from wiescrapy.crawl.addresses import leads_inward
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.scope import locate
from wiescrapy.middlewares.base import Component
from wiescrapy.store import Outcome

WANTED_BY = "wie_wanted_by"
"""The meta key for the URL of the page on whose behalf the browser asks."""

_SITEMAP_NAME = re.compile(r"sitemap|\.xml(\.gz)?$", re.IGNORECASE)


class GuardMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if run.own_spider:
            run.crawler.signals.connect(self._on_headers, signals.headers_received)

    async def process_request(self, request: Request) -> None:
        run, meta, target = self.run, request.meta, locate(request.url)
        visit = run.visits.get(request)
        if visit is not None and run.pacing.hosts[target.host].given_up:
            raise causes.Declined(causes.HOST_DOWN, Outcome.FAILED)
        hops = meta.get("redirect_urls", [])
        bound = WANTED_BY in meta or (visit is not None and hops)
        if bound and (not run.scope.covers(target) or run.scope.denies(request.url)):
            raise causes.Declined(causes.OUT_OF_SCOPE)
        for source in (meta.get(WANTED_BY), visit and visit.lease.parent, *hops[-1:]):
            if source and await leads_inward(source, request.url, run.scope, _resolve):
                raise causes.Declined(causes.PRIVATE)
        if (
            visit
            and run.own_spider
            and visit.lease.depth == 0
            and _SITEMAP_NAME.search(request.url)
        ):
            meta.setdefault("download_maxsize", content.MAX_SITEMAP_BYTES)

    def _on_headers(self, headers: Headers, request: Request) -> None:
        visit = self.run.visits.get(request)
        # A start URL may be a sitemap.
        if visit and visit.lease.depth and not content.may_be_html(headers):
            raise StopDownload(fail=False)


async def _resolve(host: str) -> str | None:
    from twisted.internet import reactor

    try:
        # The downloader's own resolver, whose cache then gives the connection the same address.
        return str(await maybe_deferred_to_future(cast(Any, reactor).resolve(host)))
    except (DNSLookupError, UnicodeError):
        return None
