"""Ends a request that must not be made, or a download that cannot be a page."""

from __future__ import annotations

import asyncio
import re

from scrapy import Request, signals
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from wiescrapy.crawl import causes, content, sitemaps
from wiescrapy.crawl.addresses import WANTED_BY, fault_unless_public, leads_inward, resolve_host
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.navigator import SITEMAP_DEPTH
from wiescrapy.crawl.run import Run
from wiescrapy.store import Outcome
from wiescrapy.urls import locate

_SITEMAP_NAME = re.compile(r"sitemap|\.xml(\.gz)?$", re.IGNORECASE)


class GuardMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._reads_json = any(each.reads_json for each in run.extraction.extractors)
        self._lookups: dict[str, asyncio.Future[str | None]] = {}
        if run.own_spider:
            run.crawler.signals.connect(self._on_headers, signals.headers_received)

    async def process_request(self, request: Request) -> None:
        run, meta, target = self.run, request.meta, locate(request.url)
        visit = run.visits.get(request)
        if visit is not None and run.pacing.hosts[target.host].given_up:
            raise causes.Declined(causes.HOST_DOWN, Outcome.FAILED)
        if visit is not None and visit.is_over_limit:
            raise causes.Declined(causes.TOO_MANY_SITEMAPS, Outcome.FAILED)
        if not run.scope.may_be_private(target) and (
            fault := await fault_unless_public(request.url, self._resolve_once)
        ):
            raise causes.Declined(fault)
        hops = meta.get("redirect_urls", [])
        is_sitemap = visit is not None and visit.lease.depth == SITEMAP_DEPTH
        if WANTED_BY in meta or (visit is not None and hops and not is_sitemap):
            covers = run.scope.covers_asset if WANTED_BY in meta else run.scope.covers
            if not covers(target) or run.scope.denies(request.url):
                raise causes.Declined(causes.OUT_OF_SCOPE)
        for source in (meta.get(WANTED_BY), visit and visit.lease.parent, *hops[-1:]):
            if source and await leads_inward(source, request.url, run.scope, resolve_host):
                raise causes.Declined(causes.PRIVATE)
        may_be_sitemap = visit and visit.lease.depth == 0 and _SITEMAP_NAME.search(request.url)
        if run.own_spider and (is_sitemap or may_be_sitemap):
            meta.setdefault("download_maxsize", sitemaps.MAX_BYTES)

    async def _resolve_once(self, host: str) -> str | None:
        """Of two lookups at once, the later could put another address into the resolver's cache."""
        if host not in self._lookups:
            self._lookups[host] = asyncio.ensure_future(resolve_host(host))
        return await asyncio.shield(self._lookups[host])

    def _on_headers(self, headers: Headers, request: Request) -> None:
        run, visit = self.run, self.run.visits.get(request)
        if visit is None or visit.lease.depth <= 0:  # a start URL may be a sitemap
            return
        if not content.may_be_read(headers, documents=run.options.documents, json=self._reads_json):
            raise StopDownload(fail=False)
