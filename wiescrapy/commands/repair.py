"""The `repair` command."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from wiescrapy.commands.learn import refuse_to_replace
from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.files import MAX_FILE_BYTES, check_writable, read_limited
from wiescrapy.tool import Tool

if TYPE_CHECKING:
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
        parser.add_argument("--render", action="store_true", help="fetch URLs with a browser")

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.feeds import read_feed
        from wiescrapy.wrapper import Wrapper
        from wiescrapy.wrapper.repair import repair

        refuse_to_replace(options.output, options.wrapper, options.feed)
        check_writable(options.output, "wrapper")
        old, feed = Wrapper.load(options.wrapper), read_feed(options.feed)
        urls = [url for record in feed if isinstance(url := record.get("_url"), str)]
        urls = list(dict.fromkeys(urls))
        if not options.pages and not urls:
            raise InputError(f"{options.feed} has no records with a _url. Name some new pages.")
        pages: Iterable[Page]
        if options.pages:
            pages = _named_pages(options.pages, options.render)
        else:
            step = -(-len(urls) // _MOST_FETCHED)
            pages = _surviving_pages(urls[::step], options.render)
        repaired = repair(old, feed, pages)
        repaired.wrapper.save(options.output)
        _report(old, repaired)
        print(f"Wrote {options.output}.")


def _named_pages(names: Sequence[str], render: bool) -> Iterator[Page]:
    from wiescrapy.fetch import fetch_pages

    urls = [name for name in names if name.lower().startswith(("http://", "https://"))]
    yield from fetch_pages(urls, render).values()
    for name in names:
        if name not in urls:
            yield from _saved_pages(Path(name))


def _saved_pages(path: Path) -> Iterator[Page]:
    from wiescrapy import archives
    from wiescrapy.page import Page

    for file in archives.list_files(path):
        if not archives.is_warc(file):
            yield Page(read_limited(file, "page"), file.as_uri())
            continue
        for url, offset in archives.index_warc(file):
            try:
                yield Page(archives.read_saved(str(file), offset, MAX_FILE_BYTES).body, url)
            except LimitExceeded:
                continue


def _surviving_pages(urls: Sequence[str], render: bool) -> list[Page]:
    """Return those of a feed's pages that can still be had."""
    from urllib.request import url2pathname

    from wiescrapy.fetch import fetch_pages

    def load(some: Sequence[str]) -> list[Page]:
        paths = [Path(url2pathname(urlsplit(url).path)) for url in some if url.startswith("file:")]
        fetched = fetch_pages((url for url in some if not url.startswith("file:")), render)
        return [*fetched.values(), *(page for path in paths for page in _saved_pages(path))]

    try:
        return load(urls)
    except InputError as error:
        pages = []
        for url in urls if len(urls) > 1 else ():
            with suppress(InputError):
                pages += load([url])
        if not pages:
            raise InputError(f"none of the feed's pages is left; name new ones. {error}") from error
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
            place = f"{was[name]} -> {now[name]}"
        print(f"{name:<{width}}  {before.recall:6.0%}  {after.recall:5.0%}  {place}")
