"""The item that carries a page through our pipelines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from wiescrapy.crawl.analysis import Analysis
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.visit import Visit
from wiescrapy.records import Record


@dataclass(repr=False)
class PageItem:
    """A judged page. It never reaches a user's pipeline, or a feed."""

    visit: Visit
    analysis: Analysis
    records: list[Record] = field(default_factory=list)
    """Those to export, with our own fields added."""
    guess: list[Record] = field(default_factory=list)
    """What a page that is held gives on its own."""


class PagePipeline(Component, ABC):
    """Lets all other items pass. An error fails the page, which later pipelines then leave be."""

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item.visit.judgement is not None:
            with self.run.failing_page_on_error(item.visit):
                await self.process_page(item)
        return item

    @abstractmethod
    async def process_page(self, item: PageItem) -> None: ...
