from __future__ import annotations

import argparse
import atexit
import gc
import sys
import warnings
from dataclasses import fields

from scrapy import signals
from scrapy.commands import crawl
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from twisted.logger import globalLogBeginner

from wiescrapy.launch.tool import refuse_unknown_flags
from wiescrapy.scrapy_internals import create_crawler
from wiescrapy.urls import redact

_EXAMPLES = """examples:
  wiescrapy crawl focused -a start=URL -a topic="bird species" -a budget=500 -O pages.jsonl
  wiescrapy crawl focused -a start=URL -a wrapper=books.wrapper -a state=books/ -O books.csv
  wiescrapy crawl saved -a path=pages/ -a tagger=places-zh -O places.csv

arguments for -a:
  where    start, search, path, site, form, scope, allow, deny, depth, links, sitemaps
  how far  budget, stop_when_dry
  reading  documents, encoding, cookies, render, browser, assets, wait, more, private
  what     topic, references, classifier, threshold, strategy, encoder
  records  extract, choice, fields, wrapper, tagger, vote, extractors, follow, flatten, taught
  runs     pages, state, retry, changes, key, max_loss, revalidate, report, summary
  machine  processes, page_seconds, page_megabytes"""


class Command(crawl.Command):
    """Scrapy's command, with examples, plain messages and a true exit status."""

    def short_desc(self) -> str:
        return "Crawl the web (focused), or read saved pages (saved)"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.usage = "wiescrapy crawl {focused,saved} [-a NAME=VALUE]... [-O FILE] [options]"
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.epilog = _EXAMPLES
        self._parser = parser

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        from wiescrapy.options import Options

        refuse_unknown_flags(args, self._parser, [each.name for each in fields(Options)])
        super().process_options(args, opts)

    def prepare(self, crawler: Crawler) -> None:
        """For a command that is built on this one."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from wiescrapy.addon import Addon

        process = self.crawler_process
        assert process is not None
        names = process.spider_loader.list()
        if len(args) != 1 or args[0] not in names:
            given = redact(" ".join(args))
            raise UsageError(
                f"name one spider ({' or '.join(names)}), not {given!r}. "
                "Each argument needs its own -a, and quotes if it has spaces."
            )
        crawler = create_crawler(self, args[0])
        self.prepare(crawler)

        def finish_changes_at_exit() -> None:
            addon = crawler.get_addon(Addon)
            if addon and addon.run and addon.run.options.changes and (ending := addon.ending):
                ending.finishes_at_exit = True
                atexit.register(lambda: ending.finish_and_exit(self.exitcode))

        crawler.signals.connect(finish_changes_at_exit, signals.engine_started)
        process.crawl(crawler, **opts.spargs)
        with warnings.catch_warnings():  # which it would redirect
            # Until this, Twisted prints its errors besides passing them to Scrapy's log.
            globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
        # A page makes thousands of short-lived objects, and each collection walks our caches.
        gc.freeze()
        gc.set_threshold(20_000)
        process.start()
        addon = crawler.get_addon(Addon)
        if addon is None or addon.summary is None:
            self.exitcode = 2
        elif addon.summary.outcome not in {"finished", "stopped"}:
            self.exitcode = 1
            if addon.summary.outcome == "running":
                print("wiescrapy: stopped before the feed was closed.", file=sys.stderr)
