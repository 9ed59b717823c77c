"""One lease on its way through Scrapy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from wiescrapy.crawl.analysis import Analysis
from wiescrapy.crawl.paging import ListPlace, Paging, SitePlace
from wiescrapy.records import Record
from wiescrapy.spiders.base import QUERY
from wiescrapy.store import Entry, HeldPage, Lease, Outcome, PageRecords, PageRow
from wiescrapy.store.copies import Copy
from wiescrapy.store.leads import Lead, SitePage
from wiescrapy.store.lists import ListPage

if TYPE_CHECKING:
    from wiescrapy.relevance import Judgement


@dataclass(eq=False)
class Visit:
    """Gathers all that comes of a lease, to be stored in one transaction at its end."""

    lease: Lease
    request: Request
    """The latest of its requests: redirects and retries stay under the one lease."""
    row: PageRow
    is_detail_page: bool = False
    """Whether a list's record waits to be joined with this page."""
    is_over_limit: bool = False
    """Whether it is one sitemap too many."""
    sent: float | None = None
    """When the download under way began."""
    successor: Request | None = None
    response: Response | None = None
    copy: Copy | None = None
    analysis: Analysis | None = None
    judgement: Judgement | None = None
    found: int | None = None
    """How many records it has, exported or not. For a held page, a guess."""
    is_list: bool = False
    requests: list[Entry] = field(default_factory=list)
    """What someone else's spider asked for from this page."""
    detail_pages: dict[str, list[str]] = field(default_factory=dict)
    """The URLs that `follow` wants for its records, each with its record's clues."""
    page_records: PageRecords = field(default_factory=PageRecords)
    held: HeldPage | None = None
    abandoned: bool = False
    place: ListPlace | None = None
    """Set if a list's pager led to it."""
    clues: Sequence[str] = ()
    """For a detail page, some texts of the record that links to it."""
    rows: Sequence[Record] = ()
    """Its list's records. For a held page, a guess."""
    fresh: int | None = None
    """How many of those are new, if any were looked for."""
    list_page: ListPage | None = None
    onward: Entry | None = None
    """The request that follows it in its list."""
    site_place: SitePlace | None = None
    site_page: SitePage | None = None
    things: Sequence[Entry] = ()
    leads: list[Lead] = field(default_factory=list)
    """In a crawl of a whole site, its links to things, and those to keep in reserve."""

    has_sent_form: bool = False

    @property
    def starts_query(self) -> bool:
        return QUERY in self.request.meta

    @property
    def query(self) -> dict[str, str]:
        """The row of `form` whose results it is to give."""
        return self.place.first.query if self.place else self.request.meta.get(QUERY, {})

    @property
    def list_id(self) -> int:
        return self.place.first.lease if self.place else self.lease.id

    @property
    def paging(self) -> Paging | None:
        return self.analysis.paging if self.analysis else None

    @property
    def is_blocked(self) -> bool:
        """Whether it is a list's page that asks for a captcha, and has no rows."""
        notice = self.paging and self.paging.notice
        return bool(notice and notice.kind == "challenge" and not self.rows)

    def end(self, outcome: Outcome, cause: str | None = None) -> None:
        self.row.outcome, self.row.cause = outcome, cause
