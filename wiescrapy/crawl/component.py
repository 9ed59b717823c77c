from __future__ import annotations

from typing import Self

from scrapy.crawler import Crawler

from wiescrapy.crawl.run import Run


class Component:
    """A Scrapy component that works for the crawler's run."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Run.of(crawler))
