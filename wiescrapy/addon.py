"""Everything in one line of settings: `ADDONS = {"wiescrapy.addon.Addon": 100}`."""

from __future__ import annotations

import logging
from contextlib import suppress
from pathlib import Path
from typing import Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.extensions.feedexport import FeedExporter
from scrapy.extensions.spiderstate import SpiderState
from scrapy.settings import Settings

from wiescrapy import defaults
from wiescrapy.crawl import feeding, log
from wiescrapy.crawl.ending import Ending
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.summary import Summary, spare_paths, summary_paths, timestamp
from wiescrapy.errors import InputError, StateInUse, StoreError
from wiescrapy.options import Options
from wiescrapy.secrecy import redact
from wiescrapy.spiders.base import BaseSpider

_REPLACEMENTS = {
    "SCHEDULER": "wiescrapy.scheduler.Scheduler",
    "DOWNLOADER": "wiescrapy.downloader.Downloader",
    "ITEM_PROCESSOR": "wiescrapy.pipelines.records.DrainingPipelineManager",
}


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.summary: Summary | None = None
        """How the crawl is going, or how it ended."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        spider = self._crawler.spider
        assert spider is not None
        log.tidy()
        # Or the first cookie would stall the crawl to download a list from a host nobody named.
        cookies._split_domain.suffix_list_urls = ()
        settings.setdict(defaults.SETTINGS, "addon")
        for kind, exporter in defaults.EXPORTERS.items():
            settings["FEED_EXPORTERS"].setdefault(kind, exporter)
        arguments = spider.arguments if isinstance(spider, BaseSpider) else {}
        feeds = feeding.list_feeds(settings, spider)

        def paths() -> list[Path]:
            return summary_paths(settings, arguments, [feed.path for feed in feeds if feed.path])

        try:
            options = Options.parse(settings, arguments)
            self._install(settings, spider, options)
            run = Run(self._crawler, spider, options, feeds)
        except (InputError, StoreError) as error:
            log.say(f"wiescrapy: {error}", logging.ERROR)
            job = getattr(spider, "_job", None)
            summary = Summary("failed", [redact(str(error))], job=job, ended=timestamp())
            with suppress(InputError):
                # The usual places hold the summary of the crawl that has the state.
                summary.write(spare_paths(settings) if isinstance(error, StateInUse) else paths())
            raise InputError(str(error)) from None
        self.summary = run.summary
        self._ending = Ending(run, paths())

    def _install(self, settings: Settings, spider: Spider, options: Options) -> None:
        if "asyncio" not in str(settings["TWISTED_REACTOR"]) or not settings.getbool(
            "TWISTED_REACTOR_ENABLED"
        ):
            raise InputError(
                "the add-on needs Scrapy's default asyncio reactor. Unset TWISTED_REACTOR."
            )
        for name, component in _REPLACEMENTS.items():
            settings.set(name, component, "addon")
            if settings[name] != component:
                raise InputError(
                    f"the add-on brings its own {name}. Take yours out of the settings."
                )
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            # Scrapy would import it only to turn it off, which is a quarter of the time to start.
            settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)
        downloading = settings["DOWNLOADER_MIDDLEWARES"]
        if isinstance(spider, BaseSpider):
            spider.accept(options)
            settings.set_in_component_priority_dict("EXTENSIONS", SpiderState, None)  # it pickles
            if options.path:
                downloading["wiescrapy.middlewares.saved.SavedMiddleware"] = 5
        if options.render != "never":
            from wiescrapy.browser import configure

            configure(settings, options.browser)
            downloading["wiescrapy.middlewares.render.RenderMiddleware"] = 20
        downloading["wiescrapy.middlewares.guard.GuardMiddleware"] = 10
        downloading["wiescrapy.middlewares.manners.MannersMiddleware"] = 560  # ahead of retries
        settings["SPIDER_MIDDLEWARES"]["wiescrapy.middlewares.relevance.RelevanceMiddleware"] = 10
        settings["ITEM_PIPELINES"]["wiescrapy.pipelines.records.RecordsPipeline"] = -1
        settings.set_in_component_priority_dict("EXTENSIONS", FeedExporter, None)
        settings["EXTENSIONS"]["wiescrapy.feed_extension.FeedExporter"] = 0
