"""Asks whether a page has changed since an earlier run, and reads the stored copy if it has not."""

from __future__ import annotations

import zlib

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from wiescrapy.crawl.component import Component
from wiescrapy.crawl.content import TOTAL_HEADERS
from wiescrapy.store.copies import Copy
from wiescrapy.urls import locate

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_KEPT = (*_CONDITIONS, "Content-Type", "X-Robots-Tag", "Refresh", "Link", *TOTAL_HEADERS)


class RevalidationMiddleware(Component):
    async def process_request(self, request: Request) -> None:
        run = self.run
        if request not in run.visits or run.summary.run == 1 or request.method != "GET":
            return
        kept = await run.in_store(run.store.copies.headers, locate(request.url).key)
        for validator, condition in _CONDITIONS.items():
            request.headers.pop(condition, None)  # a redirect carries those of the URL before
            if validator in kept:
                request.headers[condition] = kept[validator][0].encode("latin-1")

    async def process_response(self, request: Request, response: Response) -> Response:
        run, visit, key = self.run, self.run.visits.get(request), locate(request.url).key
        if visit is None or request.method != "GET":
            return response
        visit.copy = None
        if response.status == 304 and (body := await run.in_store(run.store.copies.body, key)):
            kept = await run.in_store(run.store.copies.headers, key)
            visit.copy = Copy(key, kept, body)
            run.extraction.notes["pages not modified since an earlier run"] += 1
            headers = Headers(kept, encoding="latin-1")
            kind = responsetypes.from_args(headers=headers, url=response.url)
            return kind(response.url, headers=headers, body=zlib.decompress(body), flags=["copy"])
        if response.status == 200 and (kept := _headers_to_keep(response.headers)):
            # Analysis compresses the body, unless a browser is to replace it first.
            rendering = run.options.render != "never"
            visit.copy = Copy(key, kept, zlib.compress(response.body, 1) if rendering else b"")
        return response


def _headers_to_keep(headers: Headers) -> dict[str, list[str]]:
    """Return nothing unless they have a validator."""
    kept = {n: [v.decode("latin-1") for v in headers.getlist(n)] for n in _KEPT if n in headers}
    # A date has whole seconds, so a page may change again within the one that it was sent in.
    if headers.get("Last-Modified") == headers.get("Date"):
        kept.pop("Last-Modified", None)
    return kept if kept.keys() & _CONDITIONS.keys() else {}
