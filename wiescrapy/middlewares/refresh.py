"""Follows a refresh, in a `Refresh` header or in `<meta http-equiv=refresh>`."""

from __future__ import annotations

import re

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from wiescrapy.crawl.component import Component
from wiescrapy.crawl.run import Run
from wiescrapy.page import resolve

_REFRESH = re.compile(r"""\s*([\d.]+)\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
# Scrapy looks at a page's first 4,096 characters.
_META_BYTES = 4 * 4096


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    """Scrapy's, which decodes the whole of a page, for only those pages that may need it."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        start = response.body[:_META_BYTES].replace(b"\0", b"")  # as in UTF-16
        may_refresh = b"refresh" in start.lower()
        return super().process_response(request, response) if may_refresh else response


class RefreshMiddleware(Component):
    """It makes the response a redirect, which Scrapy's own middleware then follows."""

    def __init__(self, run: Run) -> None:
        settings = run.crawler.settings
        if not (settings.getbool("METAREFRESH_ENABLED") and settings.getbool("REDIRECT_ENABLED")):
            raise NotConfigured
        self._longest_delay = settings.getfloat("METAREFRESH_MAXDELAY")

    def process_response(self, request: Request, response: Response) -> Response:
        header = response.headers.get("Refresh")
        found = (
            header and response.status == 200 and _REFRESH.match(header.decode(errors="replace"))
        )
        if not found or request.meta.get("dont_redirect"):
            return response
        target = resolve(response.url, found[2])
        is_prompt = int(found[1].partition(".")[0] or 0) < self._longest_delay
        if not (is_prompt and target and target.startswith("http")) or target == response.url:
            return response
        headers = response.headers.copy()
        headers["Location"] = target
        return response.replace(status=303, headers=headers)
