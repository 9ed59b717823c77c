"""Best first across hosts, from the store, with each request under a lease."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from time import monotonic
from typing import Any, Self, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from wiescrapy.crawl import causes
from wiescrapy.crawl.pacing import is_slow
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.scope import locate
from wiescrapy.crawl.visit import Visit
from wiescrapy.store import Entry, Lease, Outcome, PageRow

_TICK_SECONDS = 0.05
_BEAT_SECONDS = 0.5


class Scheduler(BaseScheduler):
    """A task leases from the store in the worker thread; the engine takes from memory."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._concurrency = run.crawler.settings.getint("CONCURRENT_REQUESTS") or 2**31
        self._visits: set[Visit] = set()
        self._ready: list[Visit] = []
        self._unstored: list[Entry] = []
        self._surplus: set[str] = set()
        self._adopted: list[int] = []
        self._stirred = asyncio.Event()
        self._changes = 0
        self._may_have_work = True
        self._fruitless: object = None
        self._next_beat = 0.0
        self._reconnections = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Run.of(crawler))

    def open(self, spider: Spider) -> None:
        # No signal says that a request's callbacks, errbacks and pipelines are all done, so we
        # step in where the engine forgets it. Until we pass that on, the engine cannot close.
        self._slot = cast(Any, self._run.crawler.engine._slot)
        self._forget = self._slot.remove_request
        self._slot.remove_request = self._on_done
        self._pump = self._run.spawn(self._keep_leasing())

    def close(self, reason: str) -> None:
        self._pump.cancel()
        self._run.rest_on_leaving = self._run.pacing.longest_rest()

    def has_pending_requests(self) -> bool:
        return bool(self._may_have_work or self._visits or self._unstored)

    def next_request(self) -> Request | None:
        now, hosts = monotonic(), self._run.pacing.hosts
        for visit in self._ready:
            if hosts[locate(visit.request.url).host].paused_until <= now:
                self._ready.remove(visit)
                visit.sent = visit.sent or now
                self._run.visits[visit.request] = visit
                self._run.outlet.harvests[visit.request] = visit.harvest
                return visit.request
        return None

    def enqueue_request(self, request: Request) -> bool:
        run = self._run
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
        self._stirred.set()

    def _on_done(self, request: Request) -> None:
        visit = self._run.visits.pop(request, None)
        if visit is None:
            self._forget(request)
        else:
            self._run.spawn(self._go_on(visit, request))

    async def _go_on(self, visit: Visit, done: Request) -> None:
        try:
            if visit.request is not done and await self._may_follow(visit, done):
                self._ready.append(visit)
            elif not self._run.aborted:
                await self._settle(visit)
        finally:
            self._forget(done)
            self._slot.nextcall.schedule()

    async def _may_follow(self, visit: Visit, done: Request) -> bool:
        run, request = self._run, visit.request
        target = locate(request.url)
        if request.url == done.url or request.dont_filter or not run.scope.covers(target):
            return True
        frontier, key = run.store.frontier, run.requests.key(request)
        if await run.call(frontier.follow_redirect, visit.lease, key, target.host, request.url):
            return True
        visit.end(Outcome.SKIPPED, causes.SEEN)
        return False

    async def _settle(self, visit: Visit) -> None:
        run = self._run
        await self._store_unstored()  # an errback's requests, before its lease is gone
        await run.call(run.commit, visit)
        while self._adopted:
            await run.outlet.take_in(self._adopted.pop())
        if visit.held:
            await run.outlet.take_in(visit.lease.id, visit.page)
        self._stir()
        self._visits.remove(visit)
        run.pacing.end(visit)

    async def _store_unstored(self) -> None:
        entries, self._unstored = self._unstored, []
        if entries:
            # Since they were queued, the store may have been asked and found empty. Stirred before,
            # so that the engine waits for them, and after, so that the store is asked again.
            self._stir()
            await self._run.call(self._run.store.frontier.add, entries)
            self._stir()

    async def _keep_leasing(self) -> None:
        engine = self._run.crawler.engine
        while not self._run.aborted:
            self._stirred.clear()
            if engine.running:
                await self._store_unstored()
                if monotonic() >= self._next_beat:
                    await self._beat()
                await self._hand_over()
                if not engine.needs_backout():
                    await self._lease()
                if self._ready:
                    self._slot.nextcall.schedule()
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK_SECONDS):
                    await self._stirred.wait()

    async def _beat(self) -> None:
        run, store = self._run, self._run.store
        if store.db.shared:
            self._surplus = await run.call(store.fleet.beat)
            if self._reconnections != store.db.reconnections:
                # A lease may have been granted whose reply never came.
                self._reconnections = store.db.reconnections
                known = [visit.lease.id for visit in self._visits]
                await run.call(store.frontier.give_back, store.db.worker, known)
            self._changes += 1
        if run.options.tagger and (store.db.shared or not self._next_beat):
            self._adopted += reversed(await run.call(store.fleet.adopt_held))
        self._next_beat = monotonic() + _BEAT_SECONDS

    async def _hand_over(self) -> None:
        pacing = self._run.pacing
        if idle := {name for name in self._surplus if not pacing.hosts[name].visits}:
            rests = {name: pacing.rest(name) for name in idle}
            await self._run.call(self._run.store.fleet.hand_over, rests)
            self._surplus -= idle

    def _free_places(self) -> int:
        now = monotonic()
        paused = sum(visit.sent is not None for visit in self._ready)
        # The guide holds back early on so as to learn first, but never for a slow host's sake.
        brisk = sum(not is_slow(visit, now) for visit in self._visits)
        return min(
            self._concurrency - len(self._visits) + (paused if self._concurrency > 1 else 0),
            self._run.navigator.max_in_flight - brisk,
        )

    async def _lease(self) -> None:
        run, count = self._run, self._free_places()
        if count <= 0:
            return
        rooms = run.pacing.rooms() | dict.fromkeys(self._surplus, 0)
        full = {name for name, room in rooms.items() if room <= 0}
        brisk = {
            name for name in full - self._surplus if run.is_focused and run.pacing.is_brisk(name)
        }
        situation = (changes := self._changes, full, brisk)
        if situation == self._fruitless:
            return
        leases = await run.call(run.store.frontier.lease, count, rooms, brisk)
        for lease in leases:
            self._begin(lease)
        if leases:
            self._stirred.set()
            return
        self._fruitless = situation
        if not self._visits and not await run.call(self._has_work) and changes == self._changes:
            self._may_have_work = False
            self._slot.nextcall.schedule()

    def _has_work(self) -> bool:
        store = self._run.store
        return store.frontier.has_work() or (store.db.shared and store.fleet.others_hold_pages())

    def _begin(self, lease: Lease) -> None:
        row = PageRow(lease.id, lease.url, cause="dropped by the spider", parent=lease.parent)
        visit = Visit(lease, self._run.requests.request(lease), row)
        self._may_have_work = True
        self._visits.add(visit)
        self._ready.append(visit)
        self._run.pacing.begin(visit)
