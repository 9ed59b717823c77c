from __future__ import annotations

import argparse
from functools import partial
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError

from wiescrapy.commands import crawl
from wiescrapy.records import UNPARSED, Record, flatten, own_fields

_EXAMPLES = """examples:
  wiescrapy scrape URL -O books.csv             write the rows of a list, from all its pages
  wiescrapy scrape URL --follow -O books.csv    add what each row's detail page says
  wiescrapy scrape URL --site -O books.csv      write every book of the site
  wiescrapy scrape URL --form q.csv -O b.csv    search once for each row of q.csv
  wiescrapy scrape URL --fields "title price"   print only these two columns

This is a crawl with -a extract=auto -a links=next. `wiescrapy crawl --help` lists the other
arguments for -a."""
_TABLES = {"csv", "xlsx", "sqlite", "sqlite3", "db"}
_NARROWEST_COLUMN = 12


class Command(crawl.Command):
    def syntax(self) -> str:
        return "[options] URL"

    def short_desc(self) -> str:
        return "Get a table from a page and its next pages, with no selectors"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.usage = (
            "wiescrapy scrape URL [--follow | --site] [--fields NAMES] [-O FILE] [options]"
        )
        parser.epilog = _EXAMPLES
        parser.add_argument(
            "--follow", action="store_true", help="join each record with its detail page"
        )
        parser.add_argument(
            "--site", action="store_true", help="get every product or post of the whole site"
        )
        parser.add_argument(
            "--form",
            metavar="FILE",
            help="send the page's search form once for each row of a table",
        )
        parser.add_argument(
            "--fields", metavar="NAMES", help="name the columns, or give a JSON Schema file"
        )
        # Declaring Scrapy's options again moves them behind ours.
        add = partial(parser.add_argument, action="append", metavar="FILE")
        add("-O", "--overwrite-output", help="write .csv, .xlsx, .jsonl or another format")
        add("-o", "--output", help="add to a .csv or .jsonl file")
        add("-a", dest="spargs", default=[], metavar="NAME=VALUE", help="set a crawl argument")
        parser.add_argument("-h", "--help", action="help", help="show this help")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from wiescrapy.launch.scraping import scrape_job

        assert self.settings is not None
        if not args:
            raise UsageError("give the URL of a page, or the path of a saved one.")
        feeds = self.settings.getdict("FEEDS").values()
        arguments: dict[str, Any] = {"follow": opts.follow or None, "fields": opts.fields}
        arguments |= {"site": opts.site or None, "form": opts.form}
        if "WIE_FLATTEN" not in self.settings and any(f.get("format") in _TABLES for f in feeds):
            arguments["flatten"] = True
        spider, opts.spargs = scrape_job(args, arguments | opts.spargs, self.settings)
        self._rows: list[Record] | None = None if feeds else []
        super().run([spider], opts)
        if self._rows:
            _print_table(self._rows)

    def prepare(self, crawler: Crawler) -> None:
        if self._rows is not None:
            crawler.signals.connect(self._keep, signals.item_scraped)

    def _keep(self, item: Record) -> None:
        assert self._rows is not None
        unparsed = {UNPARSED: item[UNPARSED]} if UNPARSED in item else {}
        self._rows.append(flatten(own_fields(item) | unparsed))


def _print_table(rows: list[Record]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def shown(value: object) -> Text:
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        # Pages choose their values, so control characters must not reach a terminal.
        return Text("" if value is None else "".join(c if c.isprintable() else " " for c in text))

    console, names = Console(), list({name: None for row in rows for name in row})
    if not console.is_terminal:
        console.width = 1_000_000  # nothing is cut short in a pipe
    table = Table(box=None, pad_edge=False)
    if len(rows) == 1 and len(names) > 2:
        table.show_header = False
        for name, value in rows[0].items():
            table.add_row(shown(name), shown(value))
        console.print(table)
        return
    fitting = names[: max(1, console.width // _NARROWEST_COLUMN)]
    for name in fitting:
        table.add_column(shown(name), overflow="fold")
    for row in rows:
        table.add_row(*(shown(row.get(name)) for name in fitting))
    console.print(table)
    if left_out := names[len(fitting) :]:
        console.print(shown(f"Also, with -O FILE or --fields: {', '.join(left_out)}"))
