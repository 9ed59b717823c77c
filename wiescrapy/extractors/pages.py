from __future__ import annotations

from wiescrapy.extractors.protocol import Extractor
from wiescrapy.page import Page
from wiescrapy.records import Record


class PageExtractor(Extractor):
    """The page itself is the record. It serves when there is no other extractor."""

    columns = ("_url", "_relevance", "title", "text")
    when_empty = "the spider gave no items."

    def extract(self, page: Page) -> list[Record]:
        return [{"_url": page.url, "_relevance": None, "title": page.title, "text": page.text}]
