"""One lease on its way through Scrapy."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from wiescrapy.page import Page
from wiescrapy.store import Entry, Harvest, HeldPage, Lease, Outcome, PageRow

if TYPE_CHECKING:
    from wiescrapy.relevance import Judgement


@dataclass(eq=False)
class Visit:
    """Gathers all that comes of a lease, to be stored in one transaction at its end."""

    lease: Lease
    request: Request
    """The latest of its requests: redirects and retries stay under the one lease."""
    row: PageRow
    sent: float | None = None
    """When the download under way began."""
    successor: Request | None = None
    response: Response | None = None
    page: Page | None = None
    judgement: Judgement | None = None
    sitemap: tuple[list[str], bool] | None = None
    found: int | None = None
    """How many records a wrapper found, exported or not."""
    requests: list[Entry] = field(default_factory=list)
    """What someone else's spider asked for from this page."""
    harvest: Harvest = field(default_factory=Harvest)
    held: HeldPage | None = None

    def end(self, outcome: Outcome, cause: str | None = None) -> None:
        self.row.outcome, self.row.cause = outcome, cause
