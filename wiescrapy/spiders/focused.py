from __future__ import annotations

from collections.abc import AsyncIterator

from scrapy import Request

from wiescrapy.errors import InputError
from wiescrapy.options import Options
from wiescrapy.spiders.base import BaseSpider


class FocusedSpider(BaseSpider):
    """Crawls from `start`, the most promising link first."""

    name = "focused"
    follows_links = True

    def accept(self, options: Options) -> None:
        if options.path:
            raise InputError("path is for the spider `saved`. Give `focused` a start URL.")
        if not options.start:
            raise InputError("there is no start URL. Add -a start=https://…")
        super().accept(options)

    async def start(self) -> AsyncIterator[Request]:
        for url in self.options.start:
            yield self.request_for(url)
