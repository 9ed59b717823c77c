"""`wiescrapy.scrape`: a crawl as an iterator of records."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wiescrapy.errors import CrawlError, InputError
from wiescrapy.inputs.fields import parse_fields
from wiescrapy.launch.background import BackgroundCrawl
from wiescrapy.records import Record

logger = logging.getLogger("wiescrapy")

# With one of these, the user wants a crawl of the site, and not the pages of one list.
_WIDER = ("site", "topic", "references", "classifier", "search", "allow", "depth")
_EXTRACTING = ("extract", "wrapper", "tagger", "extractors")


def scrape_job(
    urls: Sequence[str], arguments: Mapping[str, Any], settings: Any
) -> tuple[str, dict[str, Any]]:
    """Return the spider's name, and its arguments with the defaults of `scrape`."""

    def is_given(name: str) -> bool:
        return bool(arguments.get(name) or settings.get(f"WIE_{name.upper()}"))

    job = {name: value for name, value in arguments.items() if value is not None}
    if not any(map(is_given, _EXTRACTING)):
        job["extract"] = "auto"
    if len(urls) == 1 and os.path.exists(urls[0]) and not urls[0].endswith(".txt"):
        return "saved", {**job, "path": urls[0]}
    if not is_given("links") and (is_given("form") or not any(map(is_given, _WIDER))):
        job["links"] = "next"
    return "focused", {**job, "start": urls[0] if len(urls) == 1 else list(urls)}


def scrape(
    url: str | Sequence[str], *, settings: Mapping[str, Any] | None = None, **arguments: Any
) -> Iterator[Record]:
    """Yield the records of a page and of its next pages, as they are found.

    `url` may be several URLs, or the path of saved pages. `arguments` are a crawl's, such as
    `wrapper`, `fields`, `follow` and `budget`, and `settings` are Scrapy's. The crawl starts with
    the first record asked for, and stops when the iterator is closed or dropped.

    Raises `InputError` for a bad argument and `CrawlError` if the crawl fails.
    """
    urls = [os.fspath(url)] if isinstance(url, str | os.PathLike) else list(url)
    with tempfile.TemporaryDirectory(prefix="wiescrapy-") as folder:
        if hasattr(arguments.get("wrapper"), "save"):
            arguments["wrapper"].save(path := Path(folder, "given.wrapper"))
            arguments["wrapper"] = path
        if arguments.get("fields"):
            arguments["fields"] = list(map(str, parse_fields(arguments["fields"])))
        name, job = scrape_job(urls, arguments, settings or {})
        spider = f"wiescrapy.spiders.{name}.{name.capitalize()}Spider"
        with BackgroundCrawl(spider, job, settings or {}) as crawl:
            yield from crawl.records()
            summary = crawl.wait()
    if summary["outcome"] not in {"finished", "stopped"}:
        message = " ".join(summary["problems"]) or "the crawl was interrupted."
        is_refused = summary.get("run", 0) is None
        raise InputError(message) if is_refused else CrawlError(message, summary)
    for page in summary["failed_pages"]:
        logger.warning("%s: %s", page["url"], page["cause"])
    for warning in summary["warnings"]:
        logger.warning("%s", warning)
