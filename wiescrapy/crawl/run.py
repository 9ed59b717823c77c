"""One process's part in a run: what its components share, from the checks to the summary."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

from scrapy import Request, Spider
from scrapy.crawler import Crawler

from wiescrapy.crawl import causes, feeding
from wiescrapy.crawl.extractors import make_extractor
from wiescrapy.crawl.navigator import Navigator, make_guide
from wiescrapy.crawl.outlet import Outlet, mark_of
from wiescrapy.crawl.pacing import Pacing
from wiescrapy.crawl.progress import Counts
from wiescrapy.crawl.requests import RequestKeeper
from wiescrapy.crawl.scope import Scope, digest, locate
from wiescrapy.crawl.summary import Summary
from wiescrapy.crawl.visit import Visit
from wiescrapy.errors import InputError, StoreError
from wiescrapy.files import check_writable
from wiescrapy.options import Options
from wiescrapy.spiders.base import BaseSpider
from wiescrapy.store import Outcome, Store

logger = logging.getLogger(__name__)
T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_CHECKPOINT_SECONDS = 3
_runs: dict[Crawler, Run] = {}


class Run:
    @staticmethod
    def of(crawler: Crawler) -> Run:
        return _runs[crawler]

    def __init__(
        self, crawler: Crawler, spider: Spider, options: Options, feeds: list[feeding.Feed]
    ) -> None:
        """Check everything that can be checked, and open the store. No request is made yet."""
        self.crawler, self.options, self.feeds = crawler, options, feeds
        self.own_spider = isinstance(spider, BaseSpider)
        self.summary = Summary(job=getattr(spider, "_job", None))
        self.scope = Scope(options, crawler.settings.getint("URLLENGTH_LIMIT"))
        self._check_outputs()
        guide = make_guide(options)
        self.extractor = make_extractor(options, own_spider=self.own_spider)
        self.columns = self.extractor.columns + ["_change"] * options.changes
        if options.key and options.key not in self.columns:
            fields = ", ".join(self.extractor.columns)
            raise InputError(f"key must be one of the fields {fields}, not {options.key!r}.")
        self.store = self.extractor.store = Store.open(options.state)
        follows_links = isinstance(spider, BaseSpider) and spider.follows_links
        self.navigator = Navigator(
            options, self.scope, guide, self.store, follows_links=follows_links
        )
        try:
            self._begin(spider)
        except BaseException:
            self.store.close()
            raise
        self.requests = RequestKeeper(crawler, spider, lasting=bool(options.state))
        self.pacing = Pacing(crawler)
        self.outlet = Outlet(self)
        self.visits: dict[Request, Visit] = {}
        self.origins: WeakKeyDictionary[Request, Visit] = WeakKeyDictionary()
        """The visit that each request on its way to the scheduler came from."""
        self.is_focused = options.has_topic or bool(options.wrapper)
        self.has_reached_a_page = bool(self.summary.relevant or self.summary.irrelevant)
        self.has_only_our_pipeline = len(crawler.settings.getdict("ITEM_PIPELINES")) == 1
        self.aborted = False
        self.rest_on_leaving = 0.0
        self._thread = ThreadPoolExecutor(1, "wiescrapy")
        self._tasks: set[asyncio.Task[None]] = set()
        self._next_checkpoint = monotonic() + _CHECKPOINT_SECONDS
        _runs[crawler] = self

    def _check_outputs(self) -> None:
        options = self.options
        feeding.check_feeds(self.feeds, self.crawler.settings, lasting=bool(options.state))
        for kind in ("report", "summary", "taught"):
            if path := getattr(options, kind):
                check_writable(path, kind, folder=kind == "taught")

    def _begin(self, spider: Spider) -> None:
        options, store, navigator = self.options, self.store, self.navigator
        job = {"spider": spider.name, **options.job()}
        if self.extractor.fingerprint:
            job["wrapper"] += f" #{self.extractor.fingerprint[:8]}"
        goal = [job.get(name) for name in ("topic", "references", "classifier", "strategy")]
        self._guide_name = f"guide/{digest(json.dumps([*goal, options.wrapper])).hex()}"
        store.results.feed = feeding.identify(self.feeds)

        def join() -> None:
            store.fleet.beat()
            last = store.runs.latest()
            self.resumed = store.runs.begin(job, options.budget, retry=options.retry)
            if last and last.job.get("key") != options.key:  # it marked its records another way
                records = store.results.records(previous=True, unchanged=True)
                store.results.mark_last_run([mark_of(record, options.key) for record in records])
            feeding.prepare_appending(self.feeds, store, self.columns if self.own_spider else None)

        store.db.transact(join, write=True)
        if state := store.runs.load(self._guide_name):
            navigator.guide.restore(state)
            navigator.max_in_flight = navigator.guide.max_in_flight()
        if state := store.runs.load("templates"):
            navigator.templates.restore(state)
        self.extractor.restore()
        summary = self.summary
        summary.run = getattr(store.runs.latest(), "number", None)
        summary.count(store)
        self.counts = Counts(options.budget, summary.pages, summary.relevant, 0, summary.errors)

    def admits(self, request: Request, origin: Visit | None) -> bool:
        """Return whether a request of someone else's spider is within our limits."""
        if origin is None or not locate(request.url).is_web:
            return True
        depth = self.options.depth
        too_deep = depth is not None and request.meta.get("depth", 0) > depth
        return self.scope.follows(request.url) and not too_deep

    async def call(self, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Run `work` in the one thread that learns, extracts and uses the store."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    def spawn(self, work: Any) -> asyncio.Task[None]:
        """Start a coroutine whose errors end the crawl."""

        async def guarded() -> None:
            with self.aborting_on_error():
                await work

        task = asyncio.create_task(guarded())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def commit(self, visit: Visit) -> None:
        """Store a visit, and now and then what was learned. Runs in the worker thread."""
        self.navigator.commit(visit)
        row, counts = visit.row, self.counts
        self.has_reached_a_page |= visit.page is not None or row.cause == causes.NOT_HTML
        counts.pages += row.counted
        counts.relevant += row.outcome is Outcome.RELEVANT
        counts.failed += row.outcome is Outcome.FAILED
        if self.options.state and monotonic() > self._next_checkpoint:
            started = monotonic()
            self.checkpoint()
            self._next_checkpoint = monotonic() + max(
                _CHECKPOINT_SECONDS, 30 * (monotonic() - started)
            )

    def checkpoint(self, extra: Mapping[str, bytes] | None = None) -> None:
        navigator = self.navigator
        insights = {
            "terms": navigator.guide.learned_terms(40),
            "corrections": self.extractor.corrections(),
            "drift": self.extractor.problems() + self.extractor.warnings(),
            "columns": self.columns if self.own_spider else None,
            "threshold": navigator.threshold,
        }
        self.store.runs.save(
            {
                self._guide_name: navigator.guide.state(),
                "templates": navigator.templates.state(),
                "run/insights": json.dumps(insights).encode(),
                **self.extractor.state(),
                **(extra or {}),
            }
        )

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
        """Keep a fault of ours on one page from costing the other pages."""
        try:
            yield
        except StoreError as error:
            self.abort(str(error))
        except Exception as error:
            visit.row.digest = visit.judgement = None
            visit.end(Outcome.FAILED, "an error in wiescrapy")
            self.fail(self.log_own_error(error))

    @staticmethod
    def log_own_error(error: Exception) -> str:
        logger.error("An error in wiescrapy", exc_info=error)
        return f"an error in wiescrapy ({type(error).__name__}). Please report the log's traceback."

    def close(self) -> None:
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        del _runs[self.crawler]
        self._thread.shutdown()
        self.store.close()
