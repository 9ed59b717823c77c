"""Judges each page against the topic, and sets the priorities of its links."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.http import Response

from wiescrapy.crawl import causes, content
from wiescrapy.crawl.analysis import Analysis, Task
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.content import CAPTCHA, ERROR_PAGE
from wiescrapy.crawl.detail_pages import DetailPages
from wiescrapy.crawl.list_walk import ListWalk
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.site_rounds import saved_kinds
from wiescrapy.crawl.site_walk import SiteWalk
from wiescrapy.crawl.visit import Visit
from wiescrapy.errors import LimitExceeded
from wiescrapy.pipelines.pages import PageItem
from wiescrapy.site.kinds import Kind
from wiescrapy.store import Fetched, Outcome

_LONGEST_BARE_CAPTCHA = 300
"""A start page with more text may be a list that has a captcha in a corner."""


class RelevanceMiddleware(Component):
    """The spider's own output passes untouched. Its requests are scored as the page's links."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._detail_pages = DetailPages()
        self._kinds: list[Kind] | None = None

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        run = self.run
        visit = next((each for each in run.visits.values() if each.response is response), None)
        if visit is not None and 200 <= response.status < 300:
            with run.failing_page_on_error(visit):
                try:
                    await self._analyse(visit, response)
                except causes.Abandoned:
                    visit.abandoned = True
                except LimitExceeded as error:
                    visit.end(Outcome.FAILED, str(error))
            is_judged = visit.row.outcome in (Outcome.RELEVANT, Outcome.IRRELEVANT)
            if is_judged and visit.analysis and run.extraction.extractors:
                yield PageItem(visit, visit.analysis)
        async for output in result:
            if visit is not None and isinstance(output, Request):
                run.origins[output] = visit
            yield output

    async def _analyse(self, visit: Visit, response: Response) -> None:
        run = self.run
        stream = run.extraction.streams.get(visit.is_detail_page)
        task = Task(
            content.Download.of(response),
            may_be_sitemap=run.follows_links and visit.lease.depth <= 0,
            wants_links=run.follows_links or not run.own_spider,
            is_detail_page=visit.is_detail_page,
            wants_copy=visit.copy is not None and not visit.copy.body,
            clues=visit.clues,
            is_in_a_list=visit.place is not None,
            kind=await self._kind_wanted(),
            table=stream.table_copy if stream and not (visit.place or visit.query) else None,
            is_frugal=run.navigator.guide.is_frugal,
        )
        analysis = visit.analysis = await run.pool.analyse(task)
        if analysis.features is None:
            self._pass_over(visit, analysis)
            return
        is_redirected = run.own_spider and visit.request.meta.get("redirect_urls")
        if analysis.block == content.LOGIN_PAGE and is_redirected:
            visit.end(Outcome.FAILED, causes.LOGIN_REDIRECT)
            return
        if cause := self._why_not_as_asked(visit, analysis):
            visit.end(Outcome.FAILED, cause)
            return
        if visit.copy and analysis.copy:
            visit.copy = visit.copy._replace(body=analysis.copy)
        await run.call(self._judge, visit, analysis)

    async def _kind_wanted(self) -> Kind | None:
        if self.run.options.site and self._kinds is None:
            self._kinds = await self.run.in_store(saved_kinds, self.run.store)
        return self._kinds[0] if self._kinds else None

    def _why_not_as_asked(self, visit: Visit, analysis: Analysis) -> str | None:
        """A block page has a text too, which would be taken for a record."""
        if analysis.identity and self.run.follows_links:
            paths = (urlsplit(url).path.rstrip("/") for url in (visit.lease.url, visit.row.url))
            is_redirected = len(set(paths)) > 1
            return self._detail_pages.why_wrong(analysis.identity, analysis.block, is_redirected)
        if analysis.site and analysis.paging and self._kinds:
            is_wanted = self._kinds[0].link_to(visit.lease.url) and not analysis.site.listed
            is_next = visit.site_place and visit.site_place.number and not analysis.site.listed
            notice = analysis.paging.notice if is_wanted or is_next else None
            return (
                {"challenge": CAPTCHA, "trouble": ERROR_PAGE}.get(notice.kind) if notice else None
            )
        is_start = visit.place is None and analysis.block == CAPTCHA and visit.is_blocked
        is_bare = visit.paging is not None and visit.paging.size < _LONGEST_BARE_CAPTCHA
        return CAPTCHA if is_start and is_bare else None

    def _judge(self, visit: Visit, analysis: Analysis) -> None:
        run = self.run
        run.extraction.has_seen_scripts |= analysis.is_scripted
        is_first = run.claim_body(analysis.digest)
        visit.row.digest = analysis.digest if is_first else None
        # Two records may have detail pages that are the same to the letter, and a list's
        # pages are compared by their rows.
        is_duplicate = not (is_first or visit.is_detail_page or visit.place or visit.query)
        run.navigator.judge(visit, analysis, is_duplicate)

    def _pass_over(self, visit: Visit, analysis: Analysis) -> None:
        if analysis.sitemap is not None:
            visit.row.counted = 0
            visit.end(Outcome.SKIPPED, causes.SITEMAP)
        elif not self.run.own_spider:
            visit.end(Outcome.PARSED)
        else:
            visit.row.media = content.PDF if analysis.is_document else None
            visit.end(Outcome.SKIPPED, causes.NOT_HTML)

    async def set_priorities(self, visits: Sequence[Visit]) -> list[Fetched]:
        """Learn from pages, and score their links and some that wait. Return all, to be stored.

        The scheduler asks once the pipelines are done with the pages, as records teach too.
        """
        run, navigator, frontier = self.run, self.run.navigator, self.run.store.frontier
        if run.follows_links:
            await run.in_store(self._walk_lists, visits)
        offered = [(visit, navigator.offers(visit)) for visit in visits]
        keys = list({key for _, offers in offered for key in offers})
        known = await run.in_store(frontier.look_up, keys) if keys else {}
        batch = await run.call(navigator.learn, offered, known)
        if (count := navigator.guide.rescore_due()) and (
            due := await run.in_store(frontier.due_for_rescoring, count)
        ):
            batch[-1].scores = await run.call(navigator.rescore, due)
        return batch

    def _walk_lists(self, visits: Sequence[Visit]) -> None:
        options, scope, store = self.run.options, self.run.scope, self.run.store
        walk = (
            SiteWalk(options, scope, store)
            if options.site
            else ListWalk(options, scope, store.frontier)
        )
        for visit in visits:
            walk.advance(visit)
