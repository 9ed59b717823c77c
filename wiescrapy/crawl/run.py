"""One process's part in a run: what its components share, from the checks to the summary."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

from scrapy import Request, Spider
from scrapy.crawler import Crawler

from wiescrapy.crawl import causes
from wiescrapy.crawl.analysis import Analyser
from wiescrapy.crawl.checkpoints import Checkpoints, describe_job
from wiescrapy.crawl.extraction import Extraction
from wiescrapy.crawl.navigator import Navigator
from wiescrapy.crawl.pacing import Pacing
from wiescrapy.crawl.pool import Pool
from wiescrapy.crawl.progress import Counts
from wiescrapy.crawl.requests import RequestKeeper
from wiescrapy.crawl.robots import product_token
from wiescrapy.crawl.scope import Scope
from wiescrapy.crawl.summary import Summary
from wiescrapy.crawl.upgrading import note_readings
from wiescrapy.crawl.visit import Visit
from wiescrapy.errors import ExtractorError, InputError, StoreError
from wiescrapy.files import check_writable
from wiescrapy.inputs.documents import import_pdfium
from wiescrapy.options import Options
from wiescrapy.relevance.search import search_url
from wiescrapy.spiders.base import BaseSpider
from wiescrapy.store import Fetched, Outcome, PageRecords, Store
from wiescrapy.urls import locate, redact

logger = logging.getLogger(__name__)
T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_CHECKPOINT_SECONDS = 3
_TIME_BETWEEN_CHECKPOINTS = 30  # times what the last one took


class Run:
    @staticmethod
    def of(crawler: Crawler) -> Run:
        """Return the run that the crawler's add-on has made."""
        runs = (getattr(addon, "run", None) for addon in crawler.addons.addons)
        return next(run for run in runs if isinstance(run, Run))

    def __init__(self, crawler: Crawler, spider: Spider, options: Options) -> None:
        """Check everything that can be checked. Neither the store nor a host is touched yet."""
        self.crawler, self.options, self._spider = crawler, options, spider
        self.own_spider = isinstance(spider, BaseSpider)
        self.follows_links = isinstance(spider, BaseSpider) and spider.follows_links
        self.summary = Summary(job=getattr(spider, "_job", None))
        self.scope = Scope(options, crawler.settings.getint("URLLENGTH_LIMIT"))
        for kind in ("report", "summary", "taught"):
            if path := getattr(options, kind):
                check_writable(path, kind, folder=kind == "taught")
        if options.documents:
            import_pdfium()
        self.extraction = Extraction(
            options, lambda lease: self.store.results.held(lease), own_spider=self.own_spider
        )
        steers = self.extraction.wants_records and options.links == "all" and not options.path
        self.navigator = Navigator(
            options, self.scope, follows_links=self.follows_links, wants_records=steers
        )
        self.sign_in = None
        if options.cookies:
            from wiescrapy.inputs.cookies import read_sign_in

            if not crawler.settings.getbool("COOKIES_ENABLED"):
                raise InputError("cookies needs COOKIES_ENABLED, and a crawl of the web.")
            urls = options.start or getattr(spider, "start_urls", ())
            self.sign_in = read_sign_in(options.cookies, urls)
        self.search = None
        if options.search:
            self.search = search_url(options.search, self.navigator.guide.query or "")
        self.columns = self.extraction.columns if self.own_spider else None
        self.requests = RequestKeeper(crawler, spider, lasting=bool(options.state))
        self.pacing = Pacing(crawler)
        self.visits: dict[Request, Visit] = {}
        self.origins: WeakKeyDictionary[Request, Visit] = WeakKeyDictionary()
        """The visit that each request on its way to the scheduler came from."""
        self.page_records: WeakKeyDictionary[Request, PageRecords] = WeakKeyDictionary()
        """Where to note the items that reach the feeds from each request's response."""
        self.aborted = self.has_collapsed = self.lacks_pages = False
        self.ran_out = False
        """Whether the engine has gone idle with nothing left to fetch."""
        self.is_drained = self.is_complete = False
        """Whether every record found has been exported; and whether the crawl had also run out."""
        self.rest_on_leaving = 0.0
        self.seen_at_start = ""
        """A sentence on the first page read, for a run that finds no records."""
        self._bodies_under_way: set[bytes] = set()
        self._learner = ThreadPoolExecutor(1, "wiescrapy-learner")
        self._storer = ThreadPoolExecutor(1, "wiescrapy-store")
        self._tasks: set[asyncio.Task[None]] = set()
        self._next_checkpoint = monotonic() + _CHECKPOINT_SECONDS
        analyser = Analyser(
            replace(options, start=(), cookies=None),
            self.scope,
            self.extraction.extractors,
            self.navigator.guide.analyser,
            product_token(crawler.settings),
        )
        self.pool = Pool(analyser, self.call)

    def begin(self, prepare_feeds: Callable[[Store], None]) -> None:
        """Open the store and join its run, or start one. If a feed is refused, nothing changes."""
        options = self.options
        job = describe_job(self._spider.name, options, self.extraction)
        store = self.store = Store.open(options.state)

        def join() -> None:
            store.fleet.join()
            last = store.runs.latest()
            self.resumed = store.runs.begin(job, options.budget, retry=options.retry)
            if last and last.job.get("key") != options.key:
                store.history.identify_by(options.key)
            teaching = type(self.extraction.teaching).__name__
            note_readings(store, reads_without_labels=teaching == "UnlabelledExtractor")
            latest = store.runs.latest()
            assert latest is not None
            self.summary.run = latest.number
            self.started = latest.started + store.fleet.index
            """The time in a feed's name. A second apart, so that two workers never share a file."""
            prepare_feeds(store)

        try:
            store.db.transact(join, write=True, alone=True)
            self.checkpoints = Checkpoints(store, job, options, self.navigator, self.extraction)
            self.checkpoints.restore()
        except BaseException:
            store.close()
            raise
        summary = self.summary
        summary.count(store)
        self.counts = Counts(
            options.budget, summary.pages, summary.relevant, summary.errors, summary.records
        )
        self.has_reached_a_page = bool(summary.relevant or summary.irrelevant)

    @property
    def is_stopping(self) -> bool:
        """Whether a signal has told the crawl to stop."""
        return not self.crawler.engine.running

    def admits(self, request: Request, origin: Visit | None) -> bool:
        """Return whether a request of someone else's spider is within our limits."""
        if origin is None or not locate(request.url).is_web:
            return True
        depth = self.options.depth
        too_deep = depth is not None and request.meta.get("depth", 0) > depth
        return self.scope.follows(request.url) and not too_deep

    async def call(self, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Run `work` in the learner's thread, the only one that changes the models."""
        return await asyncio.get_running_loop().run_in_executor(self._learner, work, *arguments)

    async def in_store(self, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Run `work` in the store's thread, so that a long vote delays no lease or heartbeat."""
        return await asyncio.get_running_loop().run_in_executor(self._storer, work, *arguments)

    def spawn(self, work: Any) -> asyncio.Task[None]:
        """Start a coroutine whose errors end the crawl."""

        async def guarded() -> None:
            with self.aborting_on_error():
                await work

        task = asyncio.create_task(guarded())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def claim_body(self, digest: bytes) -> bool:
        """Return whether no other page has had this body. Runs in the learner's thread."""
        # In this order, as a commit stores a body before it forgets it.
        if digest in self._bodies_under_way or self.store.results.has_body(digest):
            return False
        self._bodies_under_way.add(digest)
        return True

    async def commit(self, visits: Sequence[Visit], batch: Sequence[Fetched]) -> None:
        """Store all that came of some visits in one transaction."""

        def store() -> None:
            self.store.commit(*batch)
            self._bodies_under_way -= {visit.row.digest for visit in visits}
            if self.options.stop_when_dry and self.navigator.dry_spell.dried_up:
                self.store.runs.cut_short()

        await self.in_store(store)
        for visit in visits:
            self._count(visit)
        if self.options.state and (began := monotonic()) > self._next_checkpoint:
            await self.checkpoint()
            pause = max(_CHECKPOINT_SECONDS, _TIME_BETWEEN_CHECKPOINTS * (monotonic() - began))
            self._next_checkpoint = monotonic() + pause

    def _count(self, visit: Visit) -> None:
        row, counts = visit.row, self.counts
        is_read = row.cause == causes.NOT_HTML or row.outcome is Outcome.PARSED
        self.has_reached_a_page |= visit.judgement is not None or is_read
        if not self.seen_at_start and (paging := visit.paging):
            self.seen_at_start = paging.describe(redact(row.url))
        counts.pages += row.counted
        counts.relevant += row.outcome is Outcome.RELEVANT
        counts.unjoined += len(visit.page_records.halves.listed)
        if visit.held and not visit.is_detail_page:
            counts.held[row.lease] = visit.fresh or visit.found or 0
        counts.failed += row.outcome is Outcome.FAILED

    async def checkpoint(self) -> None:
        values = await self.call(self.checkpoints.take, self.columns)
        await self.in_store(self.store.runs.save, values)

    def fail(self, problem: str) -> None:
        """Make the crawl end non-zero, whenever it ends."""
        if problem not in self.summary.problems:
            self.summary.problems.append(problem)

    def abort(self, problem: str) -> None:
        """End the crawl now. Only the first problem is told: the rest follow from it."""
        if not self.aborted:
            self.aborted = True
            self.fail(problem)
            # Not spawned: `close` cancels those tasks, and this one must outlast it.
            self._closing = asyncio.create_task(self._close_engine())

    async def _close_engine(self) -> None:
        engine = self.crawler.engine
        while engine.spider is not None and engine.start_time is None:
            await asyncio.sleep(0.01)
        if engine.spider is not None and engine.running:
            await engine.close_spider_async(reason="failed")

    @contextmanager
    def aborting_on_error(self) -> Iterator[None]:
        try:
            yield
        except (InputError, StoreError) as error:
            self.abort(str(error))
        except Exception as error:
            self.abort(self.log_own_error(error))

    @contextmanager
    def failing_page_on_error(self, visit: Visit) -> Iterator[None]:
        """Keep a fault on one page, ours or an extractor's, from costing the other pages."""
        try:
            yield
        except StoreError as error:
            self.abort(str(error))
        except Exception as error:
            self._bodies_under_way.discard(visit.row.digest or b"")
            visit.row.digest = visit.row.found = visit.judgement = visit.held = None
            if isinstance(error, ExtractorError):
                logger.error("%s on %s\n%s", error, visit.row.url, *error.__notes__)
                visit.end(Outcome.FAILED, str(error))
                self.fail(f"{error}, so the feed lacks some records. The log has the traceback.")
            else:
                visit.end(Outcome.FAILED, "an error in wiescrapy")
                self.fail(self.log_own_error(error))

    @staticmethod
    def log_own_error(error: Exception) -> str:
        logger.error("An error in wiescrapy", exc_info=error)
        return f"an error in wiescrapy ({type(error).__name__}). Please report the log's traceback."

    def close(self) -> None:
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        self.pool.close()
        self._learner.shutdown()
        self._storer.shutdown()
        self.store.close()
