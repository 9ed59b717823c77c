from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from wiescrapy.errors import InputError
from wiescrapy.options import Options
from wiescrapy.spiders.base import QUERY, BaseSpider, Seed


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

    def seeds(self) -> Iterator[Seed]:
        if not self.options.form:
            return super().seeds()
        queries = product(self.options.start, self.options.queries)
        return (Seed(url, {QUERY: query}, may_repeat=True) for url, (_, query) in queries)
