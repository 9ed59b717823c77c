"""All that can be told from one response alone. It changes nothing, so any process can do it."""

from __future__ import annotations

import traceback
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from time import thread_time
from typing import TYPE_CHECKING, NamedTuple

from wiescrapy.crawl import content
from wiescrapy.crawl.content import CAPTCHA, LOGIN_PAGE, Download
from wiescrapy.crawl.detail_pages import Identity, identify
from wiescrapy.crawl.logins import SIGN_OUT
from wiescrapy.crawl.paging import Paging, read_paging
from wiescrapy.crawl.scope import Scope
from wiescrapy.crawl.sitemaps import Sitemap, read_sitemap
from wiescrapy.errors import ExtractorError, LimitExceeded
from wiescrapy.extractors import Extractor, Found, TeachingExtractor
from wiescrapy.inputs.documents import UnreadableDocument, is_pdf, read_pdf
from wiescrapy.options import Options
from wiescrapy.page import Link, Page
from wiescrapy.page.scripts import runs_scripts
from wiescrapy.records import Record
from wiescrapy.records.templates.shape import Shape, shape_of
from wiescrapy.relevance import analysis as relevance
from wiescrapy.site.kinds import Kind
from wiescrapy.urls import digest, locate

if TYPE_CHECKING:
    from wiescrapy.site.views import SiteView
    from wiescrapy.teaching.ahead import TableCopy

_LONGEST_TITLE = 300
_LONGEST_SIGN_OUT_ANCHOR = 30


class Task(NamedTuple):
    download: Download
    may_be_sitemap: bool = False
    wants_links: bool = True
    is_detail_page: bool = False
    """Whether `follow` reached it from a list's record."""
    wants_copy: bool = False
    clues: Sequence[str] = ()
    is_in_a_list: bool = False
    kind: Kind | None = None
    """What a crawl of a whole site is after, once that is chosen."""
    table: TableCopy | None = None
    is_frugal: bool = False
    """Whether the guide now does without the meaning of unlikely pages."""


class Offer(NamedTuple):
    """A URL that a page leads on to."""

    url: str
    key: bytes
    host: str
    route: Link | None
    """Its link if it is a route, which the guide has not read by itself."""


@dataclass
class Analysis:
    """Plain data. With no `features`, the response is not a page."""

    features: relevance.Analysis | None = None
    """What the guide judges and learns from."""
    sitemap: Sitemap | None = None
    is_document: bool = False
    digest: bytes = b""
    title: str = ""
    shape: Shape | None = None
    offers: list[Offer] = field(default_factory=list)
    paging: Paging | None = None
    """Set if its next page is to be followed, should it turn out to be a list."""
    site: SiteView | None = None
    identity: Identity | None = None
    """Set for a detail page."""
    found: tuple[int, Found] | None = None
    """The number of the extractor that took the page, and its records."""
    page: Page | None = None
    """The page itself, if it is left to an extractor that compares pages."""
    rows: list[Record] | None = None
    """Or its records, if a copy of that extractor's table could read it."""
    block: str | None = None
    """What kind of block page it looks like, if any."""
    copy: bytes | None = None
    is_scripted: bool = False
    seconds: float = 0.0
    """The CPU time that it took."""


@dataclass
class Analyser:
    options: Options
    scope: Scope
    extractors: Sequence[Extractor]
    guide: relevance.Analyser
    robot: str
    """Our product token, as robots rules name it."""

    def analyse(self, task: Task) -> Analysis:
        """Raises `LimitExceeded`, with the cause, for a page that cannot be read."""
        began = thread_time()
        analysis = self._analyse(task)
        analysis.seconds = thread_time() - began
        return analysis

    def _analyse(self, task: Task) -> Analysis:
        download = task.download
        if task.may_be_sitemap and (sitemap := read_sitemap(download.url, download.body)):
            return Analysis(sitemap=sitemap)
        page = self._page(download)
        if page is None:
            return Analysis(is_document=download.media_type == content.PDF or is_pdf(download.body))
        # Unless its links are followed, the start of a long reply tells all but its records.
        gist = page if task.wants_links and self.options.links == "all" else page.abridged()
        content.check_limits(gist)
        analysis = Analysis(
            self.guide.analyse(gist, self._scores_links, task.is_frugal),
            is_scripted=runs_scripts(gist),
        )
        analysis.digest = digest(download.body)
        if self.options.state or self.options.report:
            analysis.title, analysis.shape = gist.title[:_LONGEST_TITLE], shape_of(gist.root)
        may_follow, is_paged = (
            not download.forbids_following(self.robot),
            self.options.links == "next",
        )
        if task.wants_links and may_follow and not is_paged:
            self._find_links(page, analysis)
        if self.options.site:
            from wiescrapy.site.views import view_page

            analysis.site = view_page(
                page, task.kind, self.options.fields * bool(self.options.extract)
            )
            analysis.digest = analysis.site.identity or analysis.digest
            if not analysis.site.identity:
                analysis.paging = read_paging(page, download, may_follow)
        elif task.is_detail_page:
            analysis.identity = identify(page, task.clues)
        elif task.wants_links and (is_paged or task.is_in_a_list or page.json is not None):
            analysis.paging = read_paging(page, download, may_follow)
        analysis.found = self._extract(page, task.is_detail_page or self.options.site)
        if analysis.site and analysis.site.sample and self.options.wrapper:
            analysis.site.sample.merit = float(bool(analysis.found and analysis.found[1].records))
        if analysis.found is None and any(
            isinstance(e, TeachingExtractor) for e in self.extractors
        ):
            is_wanted = analysis.site is None or analysis.site.identity
            analysis.rows = task.table.read(page) if task.table and is_wanted else None
            analysis.page = None if analysis.rows else page
        if content.asks_for_login(gist):
            analysis.block = LOGIN_PAGE
        elif not (analysis.found or analysis.rows) and content.is_captcha(gist):
            analysis.block = CAPTCHA
        analysis.copy = zlib.compress(download.body, 1) if task.wants_copy else None
        return analysis

    def _page(self, download: Download) -> Page | None:
        if download.may_be_json and any(extractor.reads_json for extractor in self.extractors):
            page = download.page(self.options.encoding)
            if page.json is not None:
                return page
            if download.media_type.endswith("json"):
                raise LimitExceeded("cut or damaged JSON")
        if self.options.documents and is_pdf(download.body):
            try:
                return read_pdf(download.body, download.url)
            except UnreadableDocument as error:
                raise LimitExceeded(str(error)) from None
        return download.page(self.options.encoding) if download.is_html else None

    def _find_links(self, page: Page, analysis: Analysis) -> None:
        offers: dict[bytes, Offer] = {}
        routes = page.routes if self.options.render != "never" else []
        unsafe = self._sign_outs(page.links + routes)
        for links, is_route in ((page.links, False), (routes, True)):
            for link in links:
                address = locate(link.url)
                is_new = not link.nofollow and address.key not in offers
                if is_new and address.key not in unsafe and self._follows(link.url):
                    offers[address.key] = Offer(link.url, *address[:2], link if is_route else None)
        analysis.offers = list(offers.values())

    @property
    def _scores_links(self) -> bool:
        options = self.options
        return options.has_topic or not (options.site or options.links == "next")

    @cached_property
    def _follows(self) -> Callable[[str], bool]:
        return lru_cache(maxsize=8192)(self.scope.follows)  # a site's pages share most links

    def __reduce__(self) -> tuple[type[Analyser], tuple[object, ...]]:
        return Analyser, (self.options, self.scope, self.extractors, self.guide, self.robot)

    def _sign_outs(self, links: list[Link]) -> set[bytes]:
        return {
            locate(link.url).key
            for link in (links if self.scope.is_signed_in else ())
            if len(link.anchor) <= _LONGEST_SIGN_OUT_ANCHOR and SIGN_OUT.search(link.anchor)
        }

    def _extract(self, page: Page, is_detail_page: bool) -> tuple[int, Found] | None:
        for number, extractor in enumerate(self.extractors):
            try:
                found = _as_found(
                    (extractor.extract_own_page if is_detail_page else extractor.extract)(page)
                )
            except Exception as error:
                kind = type(extractor)
                if isinstance(error, MemoryError | LimitExceeded) or kind.__module__.startswith(
                    "wiescrapy."
                ):
                    raise
                failure = ExtractorError(
                    f"the extractor {kind.__name__} raised {type(error).__name__}"
                )
                failure.add_note(traceback.format_exc())
                raise failure from None
            if found is not None:
                return number, found
        return None

    def rehearse(self, page: Page) -> None:
        """Have a page compared with itself, to find out under a time limit whether that ends."""
        for extractor in self.extractors:
            if isinstance(extractor, TeachingExtractor):
                extractor.make_stream(lambda _: page, own_pages=False).preview(page)


def _as_found(found: Found | Iterable[Record] | None) -> Found | None:
    if found is None or isinstance(found, Found):
        return found
    records = [dict(record) for record in found]
    return Found(records, is_list=len(records) > 1)
