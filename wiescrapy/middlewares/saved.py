"""Answers the `saved` spider's requests from disk."""

from __future__ import annotations

from scrapy import Request
from scrapy.http import Response

from wiescrapy.archives import read_saved
from wiescrapy.middlewares.base import Component


class SavedMiddleware(Component):
    async def process_request(self, request: Request) -> Response:
        path, offset = request.meta["saved"]
        limit = self.run.crawler.settings.getint("DOWNLOAD_MAXSIZE")
        saved = await self.run.call(read_saved, path, offset, limit)
        return Response(request.url, saved.status, {"Content-Type": saved.content_type}, saved.body)
