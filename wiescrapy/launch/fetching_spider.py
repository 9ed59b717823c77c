"""The spider behind `fetch`. It lives outside `spiders`, where Scrapy would offer it to users."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapy.http import Response

from wiescrapy.crawl import content
from wiescrapy.spiders.base import BaseSpider, Seed


class FetchingSpider(BaseSpider):
    name = "fetch"

    def __init__(self, folder: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._folder = Path(folder)

    def seeds(self) -> Iterator[Seed]:
        return (
            Seed(url, {"number": n}, may_repeat=True) for n, url in enumerate(self.options.start)
        )

    def parse(self, response: Response, **kwargs: Any) -> None:
        download = content.Download.of(response)
        page = download.page(self.options.encoding)
        if not download.is_html and page.json is None:
            return
        if response.meta.get("redirect_urls") and content.asks_for_login(page):
            return  # the summary names the cause
        saved = {"html": page.html, "url": response.url, "rendered": page.rendered}
        (self._folder / f"{response.meta['number']}.json").write_text(json.dumps(saved))
