from __future__ import annotations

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
        if not (options.start or options.search):
            raise InputError("there is no start URL. Add -a start=https://…")
        super().accept(options)
