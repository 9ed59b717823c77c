"""A crawl's feeds: checked before the first request, and made ready for resuming."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.extensions.feedexport import apply_uri_params
from scrapy.settings import BaseSettings
from scrapy.utils.conf import feed_complete_default_values_from_settings
from scrapy.utils.misc import load_object
from w3lib.url import file_uri_to_path

from wiescrapy.errors import InputError
from wiescrapy.feeds.databases import ParquetExporter, check_parquet
from wiescrapy.feeds.exporters import csv_dialect, csv_header
from wiescrapy.files import check_writable
from wiescrapy.store import Store
from wiescrapy.urls import hide_passwords, redact

BY_LINES = {"jsonl", "jsonlines", "jl", "csv"}
_NOT_APPENDABLE = {"json", "xml", "xlsx", "parquet", "sqlite", "sqlite3", "db"}


@dataclass
class Feed:
    uri: str
    options: dict[str, Any]
    path: Path | None
    """None unless it is a local file."""

    @property
    def appended_file(self) -> Path | None:
        return None if self.options.get("overwrite") else self.path

    @property
    def has_header(self) -> bool:
        is_wanted = self.options["item_export_kwargs"].get("include_headers_line", True)
        return bool(self.options["format"] == "csv" and is_wanted)


def local_path(uri: str) -> Path | None:
    scheme = urlparse(uri).scheme
    if scheme == "file":
        return Path(file_uri_to_path(uri))
    return None if scheme == "stdout" or "://" in uri else Path(uri)


def partial_path(path: Path) -> Path:
    """Return where a feed is written until it is whole."""
    target = path.resolve()
    return target.with_name(f"{target.name}.partial")


def time_in_names(started: float) -> str:
    """Return what `%(time)s` stands for, in Scrapy's form."""
    return datetime.fromtimestamp(started, UTC).strftime("%Y-%m-%dT%H-%M-%S+00-00")


def list_feeds(settings: BaseSettings, spider: Spider, started: float | None = None) -> list[Feed]:
    time = time_in_names(datetime.now(UTC).timestamp() if started is None else started)
    known = {"name": spider.name, "time": time, "batch_time": time, "batch_id": 1}
    parameters = {**{name: getattr(spider, name) for name in dir(spider)}, **known}
    feeds = []
    for written, given in settings.getdict("FEEDS").items():
        uri = str(written)
        options = feed_complete_default_values_from_settings(given, settings, uri)
        try:
            path = local_path(apply_uri_params(uri, parameters))
        except KeyError as error:
            if not options["uri_params"]:
                raise InputError(
                    f"the feed {redact(uri)} names {error}, which is no argument of this crawl."
                ) from None
            path = None  # filled in by a function of the user's
        feeds.append(Feed(uri, options, path))
    return feeds


def check_feeds(feeds: list[Feed], settings: BaseSettings, *, lasting: bool) -> None:
    """Refuse, before anything is touched, a feed that could not be written whole."""
    for feed in feeds:
        name, options = redact(feed.uri), feed.options
        exporter = settings.getwithbase("FEED_EXPORTERS").get(str(options.get("format")))
        if not exporter:
            raise InputError(f"the feed {name} has no known format. End it in .jsonl or .csv.")
        if options["format"] == "parquet" and load_object(exporter) is ParquetExporter:
            check_parquet()
        if feed.path is not None:
            check_writable(feed.path, "feed")
            if feed.path.is_file() and options.get("overwrite"):
                check_writable(partial_path(feed.path), "feed")
        elif "://" in feed.uri and urlparse(feed.uri).scheme not in settings.getwithbase(
            "FEED_STORAGES"
        ):
            raise InputError(f"the feed {name} is of no known kind of storage. Give a file.")
        if options["batch_item_count"] and "%(batch_" not in feed.uri:
            raise InputError(f"the batch feed {name} needs %(batch_id)d in its name.")
        if lasting and (options["batch_item_count"] or options.get("item_classes")):
            raise InputError(
                f"the feed {name} cannot be used with a state: after a crash, batches and feeds "
                "by item class could not be written again with each record once. Use one -O feed."
            )


def prepare_appending(feeds: list[Feed], store: Store, columns: Sequence[str] | None) -> None:
    """Make each `-o` file end where this run's records begin, as the run writes them all again."""
    for feed in feeds:
        path, is_remote = feed.appended_file, urlparse(feed.uri).scheme == "ftp"
        if is_remote and feed.options.get("overwrite") is False and "%(" not in feed.uri:
            _refuse_unseen_header(feed)
        if path is None or (path.exists() and not path.is_file()):
            continue
        size = path.stat().st_size if path.exists() else 0
        extent = _extent(store, path)
        start = extent.get("start", size)
        if size < start or (size != extent.get("end", size) and size):
            raise InputError(
                f"the feed {path} was changed since this run last wrote to it. Give another feed."
            )
        if start:
            _check_appendable(feed, path, columns)
        _save_extent(store, path, {"start": start})
        if size > start:
            os.truncate(path, start)
        if start and feed.options["format"] in BY_LINES and "postprocessing" not in feed.options:
            with rewriting(store, path), path.open("rb+") as file:
                file.seek(-1, os.SEEK_END)
                if file.read() not in b"\r\n\0":  # or the first record would join the last line
                    file.write(b"\n")


@contextmanager
def rewriting(store: Store, path: Path) -> Iterator[None]:
    """For a change to an `-o` file that has nothing of this run yet. A crash cuts none of it."""
    _save_extent(store, path, {})
    yield
    _save_extent(store, path, {"start": path.stat().st_size})


def note_ends(feeds: list[Feed], store: Store, *, take_back: bool = False) -> None:
    """Note how long each `-o` file is, so that what others add later is never cut off.

    With `take_back`, the run's own records are first cut off again.
    """
    for feed in feeds:
        path = feed.appended_file
        if path and path.is_file() and (extent := _extent(store, path)):
            if take_back:
                os.truncate(path, extent["start"])
            _save_extent(store, path, {**extent, "end": path.stat().st_size})
            if take_back and not extent["start"]:
                path.unlink()


def identify(feeds: list[Feed]) -> str:
    """Return a name for this worker's feeds that a restart of the same command has too."""
    places = (f.uri if "%(" in f.uri or not f.path else str(f.path.resolve()) for f in feeds)
    return hide_passwords(" ".join([socket.gethostname(), *places]))


def _extent_names(store: Store, path: Path) -> list[str]:
    """A feed is known by where it lies, and to a folder also by the way there: both may move."""
    absolute = f"run/feed/{socket.gethostname()}{path.resolve()}"
    if store.db.shared or path.resolve().drive != Path(store.db.name).resolve().drive:
        return [absolute]
    return [f"run/feed/{os.path.relpath(path.resolve(), Path(store.db.name).resolve())}", absolute]


def _extent(store: Store, path: Path) -> dict[str, int]:
    saved = filter(None, map(store.runs.load, _extent_names(store, path)))
    return dict(json.loads(next(saved, "{}")))


def _save_extent(store: Store, path: Path, extent: dict[str, int]) -> None:
    store.runs.save(dict.fromkeys(_extent_names(store, path), json.dumps(extent).encode()))


def _check_appendable(feed: Feed, path: Path, columns: Sequence[str] | None) -> None:
    kind = feed.options["format"]
    if kind in _NOT_APPENDABLE:
        raise InputError(
            f"adding to {path} would leave it invalid as {kind}. Overwrite it with -O, "
            "or add to a .jsonl or .csv feed."
        )
    if "postprocessing" in feed.options:
        _refuse_unseen_header(feed)
    elif feed.has_header:
        given, fields = feed.options["item_export_kwargs"], feed.options["fields"]
        header = csv_header(path, feed.options["encoding"], **csv_dialect(given))
        if header is None:
            raise InputError(
                f"{path} does not begin with a header in this feed's encoding and delimiter. "
                "Overwrite it with -O, or give another feed."
            )
        wanted = (fields.values() if isinstance(fields, dict) else fields) if fields else columns
        if missing := set(wanted or ()) - set(header):
            raise InputError(
                f"{path} has no column for {', '.join(sorted(missing))}. "
                "Overwrite it with -O, or give another feed."
            )


def _refuse_unseen_header(feed: Feed) -> None:
    if feed.has_header:
        raise InputError(
            f"adding to {redact(feed.uri)} would give it a second header. Add to a .jsonl feed, "
            "or set include_headers_line to false in its item_export_kwargs."
        )
