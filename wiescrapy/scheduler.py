"""Best first across hosts, from the store, with each request under a lease."""

from __future__ import annotations

import asyncio
import json
from contextlib import suppress
from functools import partial
from time import monotonic

import msgspec
from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler

from wiescrapy.crawl import causes, seeding
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.detail_pages import wrong_redirect
from wiescrapy.crawl.logins import is_login_url
from wiescrapy.crawl.navigator import SITEMAP_DEPTH
from wiescrapy.crawl.pacing import is_slow
from wiescrapy.crawl.paging import ListPlace, SitePlace
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.site_rounds import SiteRounds
from wiescrapy.crawl.visit import Visit
from wiescrapy.middlewares.relevance import RelevanceMiddleware
from wiescrapy.pipelines.joining import JoiningPipeline
from wiescrapy.pipelines.teaching import TeachingPipeline
from wiescrapy.scrapy_internals import intercept_finished_requests, wake_engine
from wiescrapy.spiders.base import BaseSpider
from wiescrapy.store import Entry, Lease, Outcome, PageRow
from wiescrapy.urls import locate

_TICK_SECONDS = 0.05
_LONGEST_FILLING_SECONDS = 0.08
_BEAT_SECONDS = 0.5


class Scheduler(Component, BaseScheduler):
    """A task leases from the store and another commits to it; the engine takes from memory."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._concurrency = run.crawler.settings.getint("CONCURRENT_REQUESTS") or 2**31
        if run.options.form:
            self._concurrency = 1  # a site may keep the query in its session
        self._visits: set[Visit] = set()
        self._ready: list[Visit] = []
        self._unstored: list[Entry] = []
        self._finished: list[tuple[Visit, Request]] = []
        self._is_committing = False
        self._is_seeding = run.own_spider
        self._checks_unreached = run.options.changes == "all" and run.follows_links
        self._sitemaps = 0
        self._surplus: set[str] = set()
        self._stirred = asyncio.Event()
        self._changes = 0
        self._may_have_work = True
        self._fruitless: object = None
        self._next_beat = 0.0
        self._reconnections = 0

    def open(self, spider: Spider) -> None:
        run = self.run
        self._teaching = run.crawler.get_item_pipeline(TeachingPipeline)
        self._joining = run.crawler.get_item_pipeline(JoiningPipeline)
        self._forget = intercept_finished_requests(run.crawler, self._on_done)
        run.crawler.signals.connect(self._on_idle, signals.spider_idle)
        self._tasks = [run.spawn(self._keep_leasing())]
        if isinstance(spider, BaseSpider):
            self._tasks.append(run.spawn(self._seed(spider)))

    async def _seed(self, spider: BaseSpider) -> None:
        run = self.run
        while not run.crawler.engine.running:
            await asyncio.sleep(0.005)
        if run.search:
            await seeding.seed(run, iter(await seeding.search(run, run.search)), self._stir)
        if spider.is_seeded:
            await seeding.seed(run, map(run.requests.seed, spider.seeds()), self._stir)
        self._is_seeding = False
        self._stir()

    def _on_idle(self) -> None:
        self.run.ran_out = True

    def close(self, reason: str) -> None:
        for task in self._tasks:
            task.cancel()
        self.run.rest_on_leaving = self.run.pacing.longest_rest()

    def has_pending_requests(self) -> bool:
        return bool(self._may_have_work or self._is_seeding or self._visits or self._unstored)

    def next_request(self) -> Request | None:
        now, hosts = monotonic(), self.run.pacing.hosts
        for visit in self._ready:
            if hosts[locate(visit.request.url).host].paused_until <= now:
                self._ready.remove(visit)
                visit.sent = visit.sent or now
                self.run.visits[visit.request] = visit
                self.run.page_records[visit.request] = visit.page_records
                return visit.request
        return None

    def enqueue_request(self, request: Request) -> bool:
        run = self.run
        origin = run.origins.pop(request, None)
        if origin is not None and origin.successor is request:
            origin.request = request
            return True
        if not run.admits(request, origin):
            run.crawler.stats.inc_value("wiescrapy/requests_out_of_scope")
            return False
        with run.aborting_on_error():
            if origin is None:
                self._unstored.append(run.requests.entry(request))
                self._stir()
            else:
                origin.requests.append(run.requests.entry(request, origin.row.url))
        return True

    def _stir(self) -> None:
        self._changes += 1
        self._may_have_work = True
        self.run.ran_out = False
        self._stirred.set()

    def _on_done(self, request: Request) -> None:
        visit = self.run.visits.pop(request, None)
        if visit is None or visit.abandoned:
            self._forget(request)
        elif visit.request is request:
            self._finish(visit, request)
        else:
            self.run.spawn(self._go_on(visit, request))

    async def _go_on(self, visit: Visit, done: Request) -> None:
        """Follow a redirect or a retry under the same lease."""
        with self.run.aborting_on_error():
            if await self._may_follow(visit, done):
                self._ready.append(visit)
                self._forget(done)
                wake_engine(self.run.crawler)
                return
        self._finish(visit, done)

    async def _may_follow(self, visit: Visit, done: Request) -> bool:
        run, request = self.run, visit.request
        target = locate(request.url)
        if run.own_spider and is_login_url(request.url) and not is_login_url(done.url):
            visit.end(Outcome.FAILED, causes.LOGIN_REDIRECT)
            return False
        lease = visit.lease
        if visit.is_detail_page and (cause := wrong_redirect(lease.url, request.url, lease.parent)):
            visit.end(Outcome.FAILED, cause)
            return False
        if request.url == done.url or request.dont_filter or not run.scope.covers(target):
            return True
        # Only what such a page says can tell whether it is the one that was asked for.
        anyway = visit.is_detail_page or visit.place is not None or visit.starts_query
        follow = partial(run.store.frontier.follow_redirect, anyway=anyway)
        if await run.in_store(follow, lease, run.requests.key(request), target.host, request.url):
            return True
        visit.end(Outcome.SKIPPED, causes.SEEN)
        return False

    def _finish(self, visit: Visit, done: Request) -> None:
        self._finished.append((visit, done))
        if not self._is_committing:
            self._is_committing = True
            self.run.spawn(self._keep_committing())

    async def _keep_committing(self) -> None:
        """Store visits in batches, which grow with the load."""
        while self._finished:
            await self._let_batch_fill()
            batch, self._finished = self._finished, []
            with self.run.aborting_on_error():
                if not self.run.aborted:
                    await self._commit([visit for visit, _ in batch])
            for _, done in batch:
                self._forget(done)
            wake_engine(self.run.crawler)
        self._is_committing = False

    async def _let_batch_fill(self) -> None:
        """Wait a moment for pages that are about to end, but leave half to keep the pool busy."""
        deadline = monotonic() + _LONGEST_FILLING_SECONDS
        while (now := monotonic()) < deadline:
            if 2 * len(self._finished) >= sum(self._ends_soon(each, now) for each in self._visits):
                return
            await asyncio.sleep(_LONGEST_FILLING_SECONDS / 8)

    def _ends_soon(self, visit: Visit, now: float) -> bool:
        """A crawl that picks its pages learns from each at once, and waits for no download."""
        is_fresh = visit.sent is not None and now - visit.sent < _LONGEST_FILLING_SECONDS
        return visit.response is not None or (is_fresh and not self.run.navigator.is_selective)

    async def _commit(self, visits: list[Visit]) -> None:
        run = self.run
        await self._store_unstored()  # an errback's requests, before its lease is gone
        relevance = run.crawler.get_spider_middleware(RelevanceMiddleware)
        assert relevance is not None
        await run.commit(visits, await relevance.set_priorities(visits))
        # Held pages and halves of a join are now safe in the store, so their pipelines can go on.
        if self._teaching:
            await self._teaching.take_in(visits)
        if self._joining:
            await self._joining.join()
        for visit in visits:
            self._visits.remove(visit)
            run.pacing.end(visit)
        self._stir()

    async def _store_unstored(self) -> None:
        entries, self._unstored = self._unstored, []
        if entries:
            # Since they were queued, the store may have been asked and found empty. Stirred before,
            # so that the engine waits for them, and after, so that the store is asked again.
            self._stir()
            await self.run.in_store(self.run.store.frontier.add, entries)
            self._stir()

    async def _keep_leasing(self) -> None:
        engine = self.run.crawler.engine
        while not self.run.aborted:
            self._stirred.clear()
            if engine.running:
                await self._store_unstored()
                if monotonic() >= self._next_beat:
                    await self._beat()
                await self._hand_over()
                if not engine.needs_backout():
                    await self._lease()
                if self._ready:
                    wake_engine(self.run.crawler)
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK_SECONDS):
                    await self._stirred.wait()

    async def _beat(self) -> None:
        run, store = self.run, self.run.store
        if store.db.shared:
            self._surplus = await run.in_store(store.fleet.beat)
            if self._reconnections != store.db.reconnections:
                # A lease may have been granted whose reply never came.
                self._reconnections = store.db.reconnections
                known = [visit.lease.id for visit in self._visits]
                await run.in_store(store.frontier.give_back, store.db.worker, known)
            self._changes += 1
        if self._teaching and (store.db.shared or not self._next_beat):
            await self._teaching.adopt()
        self._next_beat = monotonic() + _BEAT_SECONDS

    async def _hand_over(self) -> None:
        pacing = self.run.pacing
        if idle := {name for name in self._surplus if not pacing.hosts[name].visits}:
            rests = {name: pacing.rest(name) for name in idle}
            await self.run.in_store(self.run.store.fleet.hand_over, rests)
            self._surplus -= idle

    def _free_places(self) -> int:
        now = monotonic()
        paused = sum(visit.sent is not None for visit in self._ready)
        # The guide holds back early on so as to learn first, but never for a slow host's sake.
        prompt = sum(not is_slow(visit, now) for visit in self._visits)
        return min(
            self._concurrency - len(self._visits) + (paused if self._concurrency > 1 else 0),
            self.run.navigator.max_in_flight() - prompt,
        )

    async def _lease(self) -> None:
        run, count = self.run, self._free_places()
        if count <= 0:
            return
        rooms = run.pacing.rooms(run.navigator.max_backlog()) | dict.fromkeys(self._surplus, 0)
        full = {name for name, room in rooms.items() if room <= 0}
        awaited = full - self._surplus if run.navigator.has_goal else set()
        awaited = {name for name in awaited if run.pacing.is_responsive(name)}
        situation = (changes := self._changes, full, awaited)
        if situation == self._fruitless:
            return
        leases, detail_pages = await run.in_store(self._lease_from_store, count, rooms, awaited)
        for lease in leases:
            self._begin(lease, lease.key in detail_pages)
        if leases:
            self._stirred.set()
            return
        self._fruitless = situation
        if self._visits or self._is_seeding or await run.in_store(self._has_work):
            return
        if run.options.site and await run.in_store(SiteRounds(run.options, run.store).add_round):
            self._stir()
        elif self._checks_unreached and not self._joining:
            self._checks_unreached = False
            await run.in_store(seeding.queue_unreached, run)
            self._stir()
        if changes == self._changes:
            self._may_have_work = False
            wake_engine(run.crawler)

    def _lease_from_store(
        self, count: int, rooms: dict[str, int], awaited: set[str]
    ) -> tuple[list[Lease], set[bytes]]:
        store = self.run.store
        leases = store.frontier.lease(count, rooms, awaited)
        keys = [lease.key for lease in leases]
        return leases, store.joins.awaited(keys) if self._joining else set()

    def _has_work(self) -> bool:
        store = self.run.store
        return store.frontier.has_work() or (store.db.shared and store.fleet.others_hold_pages())

    def _begin(self, lease: Lease, is_detail_page: bool) -> None:
        run = self.run
        row = PageRow(lease.id, lease.url, cause="dropped by the spider", parent=lease.parent)
        visit = Visit(lease, run.requests.request(lease), row, is_detail_page)
        if run.follows_links and (stored := json.loads(lease.request or "{}")):
            visit.place = msgspec.convert(stored.get("list"), ListPlace | None)
            visit.site_place = msgspec.convert(stored.get("site"), SitePlace | None)
            visit.clues = stored.get("clues", ())
            visit.is_detail_page &= visit.place is None
        self._sitemaps += lease.depth == SITEMAP_DEPTH
        visit.is_over_limit = lease.depth == SITEMAP_DEPTH and self._sitemaps > run.options.sitemaps
        self._may_have_work, run.ran_out = True, False
        self._visits.add(visit)
        self._ready.append(visit)
        run.pacing.begin(visit)
