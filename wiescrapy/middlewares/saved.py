"""Answers the `saved` spider's requests from disk."""

from __future__ import annotations

from scrapy import Request
from scrapy.http import Response

from wiescrapy.archives import read_saved
from wiescrapy.crawl.causes import Declined
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.run import Run


class SavedMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._limit = run.crawler.settings.getint("DOWNLOAD_MAXSIZE")

    def process_request(self, request: Request) -> Response:
        if "saved" not in request.meta:
            raise Declined("not among the saved pages")
        path, offset, *member = request.meta["saved"]
        saved = read_saved(path, offset, self._limit, *member)
        return Response(request.url, saved.status, {"Content-Type": saved.content_type}, saved.body)
