"""Everything in one line of settings: `ADDONS = {"wiescrapy.addon.Addon": 100}`."""

from __future__ import annotations

import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.extensions.feedexport import FeedExporter
from scrapy.extensions.spiderstate import SpiderState
from scrapy.settings import Settings
from scrapy.utils.conf import closest_scrapy_cfg

from wiescrapy import scrapy_internals
from wiescrapy.crawl import defaults, log
from wiescrapy.crawl.ending import Ending
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.summary import Summary, spare_paths, summary_paths, timestamp
from wiescrapy.errors import InputError, StateInUse, StoreError
from wiescrapy.feeds import plan
from wiescrapy.files import Named, check_apart
from wiescrapy.options import FILE_OPTIONS, Options
from wiescrapy.pipelines import PIPELINES
from wiescrapy.spiders.base import BaseSpider
from wiescrapy.store import Store
from wiescrapy.store.sqlite import state_files
from wiescrapy.urls import redact

_REPLACEMENTS = {
    "SCHEDULER": "wiescrapy.scheduler.Scheduler",
    "DOWNLOADER": "wiescrapy.downloader.Downloader",
    "ITEM_PROCESSOR": "wiescrapy.pipelines.closing.DrainingPipelineManager",
}
_IN_PLACE_OF_SCRAPYS = {
    RobotsTxtMiddleware: "robots.RobotsMiddleware",
    HttpCompressionMiddleware: "compression.CompressionMiddleware",
    MetaRefreshMiddleware: "refresh.MetaRefreshMiddleware",
}


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._feeds: list[plan.Feed] = []
        self.run: Run | None = None
        """What the crawl's components share. They find it here, through their crawler."""
        self.ending: Ending | None = None
        self.summary: Summary | None = None
        """How the crawl is going, or how it ended."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        _apply_defaults(settings)
        log.tidy()
        spider = self._crawler.spider
        if spider is None:  # as in `scrapy shell`, which fetches pages but runs no crawl
            return
        arguments = spider.arguments if isinstance(spider, BaseSpider) else {}

        def paths() -> list[Path]:
            return summary_paths(settings, arguments, [f.path for f in self._feeds if f.path])

        are_apart = True
        try:
            self._feeds, are_apart = plan.list_feeds(settings, spider), False
            _check_files_apart(settings, arguments, self._feeds, paths())
            are_apart = True
            run = self._begin(settings, spider, Options.parse(settings, arguments))
        except (InputError, StoreError) as error:
            log.say(f"wiescrapy: {error}", logging.ERROR)
            job = getattr(spider, "_job", None)
            summary = Summary("failed", [redact(str(error))], job=job, ended=timestamp())
            with suppress(InputError):
                # The usual places may hold another file, or the summary of the state's crawl.
                is_free = are_apart and not isinstance(error, StateInUse)
                summary.write(paths() if is_free else spare_paths(settings))
            raise InputError(str(error)) from None
        self.run, self.summary = run, run.summary
        self.ending = Ending(run, paths(), _write_report)

    def _begin(self, settings: Settings, spider: Spider, options: Options) -> Run:
        _install(settings, spider, options)
        plan.check_feeds(self._feeds, settings, lasting=bool(options.state))
        run = Run(self._crawler, spider, options)

        def prepare_feeds(store: Store) -> None:
            self._feeds = plan.list_feeds(settings, spider, run.started)
            store.results.feed = plan.identify(self._feeds)
            plan.prepare_appending(self._feeds, store, run.columns)

        run.begin(prepare_feeds)
        return run


def _check_files_apart(
    settings: Settings, arguments: dict[str, Any], feeds: list[plan.Feed], summaries: list[Path]
) -> None:
    """The arguments are raw: a summary is written even if they are bad."""

    def given(name: str) -> str:
        return os.path.expanduser(str(arguments.get(name) or settings[f"WIE_{name.upper()}"] or ""))

    inputs = sorted({*FILE_OPTIONS, "start", "cookies", "fields"})
    read: list[Named] = [(f"{name} file", given(name)) for name in inputs]
    read = [each for each in read if os.path.isfile(each[1])]
    if state := given("state") or settings["JOBDIR"]:
        read += state_files(state)
    files = [feed.path for feed in feeds if feed.path]
    written = [("feed", path) for path in (*files, *map(plan.partial_path, files))]
    written += [("summary", path) for path in dict.fromkeys(summaries)]
    others = [("report", given("report")), ("log", settings["LOG_FILE"])]
    check_apart([*written, *(each for each in others if each[1])], read)


def _apply_defaults(settings: Settings) -> None:
    scrapy_internals.keep_to_bundled_suffix_list()
    settings.setdict(defaults.SETTINGS, "addon")
    for kind, exporter in defaults.EXPORTERS.items():
        settings["FEED_EXPORTERS"].setdefault(kind, exporter)
    if not settings.getbool("REMOTE_CONTROL_ENABLED"):
        scrapy_internals.skip_importing_remote_control(settings)
    if settings.getbool("HTTPCACHE_ENABLED") and not closest_scrapy_cfg():
        # Scrapy looks for a relative folder in the project's, and there is none.
        folder = Path(".scrapy", settings["HTTPCACHE_DIR"]).absolute()
        settings.set("HTTPCACHE_DIR", str(folder), "cmdline")
    if sys.platform != "linux":  # where OpenSSL finds no root certificates of the system's
        import certifi

        os.environ.setdefault("SSL_CERT_FILE", certifi.where())


def _install(settings: Settings, spider: Spider, options: Options) -> None:
    is_asyncio = "asyncio" in str(settings["TWISTED_REACTOR"])
    if not (is_asyncio and settings.getbool("TWISTED_REACTOR_ENABLED")):
        raise InputError(
            "the add-on needs Scrapy's default asyncio reactor. Unset TWISTED_REACTOR."
        )
    for name, component in _REPLACEMENTS.items():
        settings.set(name, component, "addon")
        if settings[name] != component:
            raise InputError(f"the add-on brings its own {name}. Take yours out of the settings.")
    if (options.site or options.form) and not getattr(spider, "follows_links", False):
        raise InputError("site and form work only with `wiescrapy scrape` or the spider `focused`.")
    if isinstance(spider, BaseSpider):
        spider.accept(options)
        settings.set_in_component_priority_dict("EXTENSIONS", SpiderState, None)  # it pickles
    for name, priority in _downloader_middlewares(settings, spider, options).items():
        settings["DOWNLOADER_MIDDLEWARES"][f"wiescrapy.middlewares.{name}"] = priority
    settings["SPIDER_MIDDLEWARES"]["wiescrapy.middlewares.relevance.RelevanceMiddleware"] = 10
    for priority, pipeline in enumerate(PIPELINES, -len(PIPELINES)):  # before the user's own
        settings["ITEM_PIPELINES"][pipeline] = priority
    settings.set_in_component_priority_dict("EXTENSIONS", FeedExporter, None)
    settings["EXTENSIONS"]["wiescrapy.feeds.extension.FeedExporter"] = 0


def _downloader_middlewares(settings: Settings, spider: Spider, options: Options) -> dict[str, int]:
    if options.path and isinstance(spider, BaseSpider):
        return {"saved.SavedMiddleware": 5}
    ours = {
        "guard.GuardMiddleware": 10,
        "politeness.PolitenessMiddleware": 560,
        "refresh.RefreshMiddleware": 610,  # sees a response before it is redirected
    }
    priorities = settings.get_component_priority_dict_with_base("DOWNLOADER_MIDDLEWARES")
    for theirs, name in _IN_PLACE_OF_SCRAPYS.items():
        # A project that has turned Scrapy's off, or has one of its own, keeps it that way.
        if (priority := priorities.get(f"{theirs.__module__}.{theirs.__name__}")) is not None:
            settings.set_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", theirs, None)
            ours[name] = priority
    if options.form:
        ours["forms.FormMiddleware"] = 15  # sees a page once it is rendered
    elif options.state and options.revalidate and isinstance(spider, BaseSpider):
        ours["revalidation.RevalidationMiddleware"] = 585  # sees a body once it is decompressed
    if options.cookies:
        settings.set("COOKIES_DEBUG", False, "cmdline")  # it would log them
        ours["cookies.SignInMiddleware"] = 690
    if options.render != "never":
        from wiescrapy.browser import configure

        configure(settings, options.browser)
        ours["render.RenderMiddleware"] = 20
    return ours


def _write_report(store: Store, path: str) -> None:
    from wiescrapy.ui.report import write_report

    write_report(store, path)
