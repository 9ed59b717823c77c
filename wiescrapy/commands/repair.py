"""The `repair` command."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.files import MAX_FILE_BYTES, check_apart, check_writable, read_limited
from wiescrapy.launch.tool import Tool, add_fetch_options, fetcher
from wiescrapy.urls import is_web_url

if TYPE_CHECKING:
    from wiescrapy.launch.fetch import Fetcher
    from wiescrapy.page import Page
    from wiescrapy.wrapper import Wrapper
    from wiescrapy.wrapper.repair import Repair

_MOST_FETCHED = 12


class Command(Tool):
    """Learn a wrapper again after its site has been redesigned.

    The records of FEED, which the wrapper wrote before the change, are looked for
    on the new pages and serve as examples. With no PAGE, a few of the feed's own
    URLs are fetched again. The old wrapper is left as it is.
    """

    example = "wiescrapy repair books.wrapper last-week.csv -o books-2.wrapper"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("wrapper", metavar="WRAPPER", help="the wrapper that has broken")
        parser.add_argument("feed", metavar="FEED", help="a feed from before the change")
        parser.add_argument(
            "pages", metavar="PAGE", nargs="*", help="a URL, saved page, folder or WARC file"
        )
        parser.add_argument("-o", "--output", required=True, help="the wrapper file to write")
        add_fetch_options(parser)

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.feeds import read_feed
        from wiescrapy.wrapper import Wrapper
        from wiescrapy.wrapper.repair import repair

        inputs = [("old one", options.wrapper), ("feed", options.feed)]
        check_apart([("new wrapper", options.output)], inputs)
        check_writable(options.output, "wrapper")
        old, feed = Wrapper.load(options.wrapper), read_feed(options.feed)
        urls = [url for record in feed if isinstance(url := record.get("_url"), str)]
        urls = list(dict.fromkeys(urls))
        if not options.pages and not urls:
            raise InputError(f"{options.feed} has no records with a _url. Name some new pages.")
        pages: Iterable[Page]
        if options.pages:
            pages = named_pages(options.pages, fetcher(options))
        else:
            step = -(-len(urls) // _MOST_FETCHED)
            pages = _surviving_pages(urls[::step], fetcher(options))
        repaired = repair(old, feed, pages)
        repaired.wrapper.save(options.output)
        _report(old, repaired)
        print(f"Wrote {options.output}.")


def named_pages(names: Sequence[str], fetch: Fetcher) -> Iterator[Page]:
    """Yield the pages at URLs, and in saved files, folders and archives."""
    from wiescrapy.archives import saved_pages
    from wiescrapy.page import Page

    yield from fetch(filter(is_web_url, names)).values()
    for path in (Path(name) for name in names if not is_web_url(name)):
        if path.suffix.lower() == ".json":
            yield Page(read_limited(path, "page"), path.resolve().as_uri())
            continue
        try:
            yield from saved_pages(path, MAX_FILE_BYTES)
        except LimitExceeded as error:
            raise InputError(f"cannot read {error}. Name the other pages alone.") from error


def _surviving_pages(urls: Sequence[str], fetch: Fetcher) -> list[Page]:
    """Return those of a feed's pages that can still be had."""
    from urllib.request import url2pathname

    paths = [url2pathname(urlsplit(url).path) for url in urls if url.startswith("file:")]
    pages, cause = list(named_pages([path for path in paths if Path(path).exists()], fetch)), ""
    try:
        pages += fetch((u for u in urls if not u.startswith("file:")), skip_failed=True).values()
    except InputError as error:
        cause = f" {error}"
    if not pages:
        raise InputError(f"none of the feed's pages is left; name new ones.{cause}")
    return pages


def _report(old: Wrapper, repaired: Repair) -> None:
    records = sum(len(example.records) for example in repaired.examples)
    print(f"Found {records} of the feed's records on {len(repaired.examples)} new pages.")
    was, now = old.places, repaired.wrapper.places
    width = max(map(len, ["field", *old.profiles]))
    print(f"{'field':<{width}}  before  after  place")
    for name in old.profiles:
        before, after = repaired.before.fields[name], repaired.after.fields[name]
        if name not in repaired.wrapper.profiles:
            place = "LOST: none of its values is on the new pages. Label it for `learn`."
        elif was.get(name) == now.get(name):
            place = now.get(name, "")
        else:
            place = f"{was.get(name)} -> {now.get(name)}"
        print(f"{name:<{width}}  {before.recall:6.0%}  {after.recall:5.0%}  {place}")
