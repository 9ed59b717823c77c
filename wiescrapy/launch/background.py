"""A crawl in a process of its own: a reactor runs only once, and not inside another event loop."""

from __future__ import annotations

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from wiescrapy.crawl.processes import python_command
from wiescrapy.errors import InputError
from wiescrapy.records import Record

_SECONDS_TO_STOP = 10


class BackgroundCrawl:
    """Runs from its start to the end of the `with` block, at the longest."""

    def __init__(
        self, spider: str, arguments: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> None:
        self._resources = ExitStack()
        folder = Path(
            self._resources.enter_context(tempfile.TemporaryDirectory(prefix="wiescrapy-"))
        )
        named = arguments.get("summary") or settings.get("WIE_SUMMARY")
        self._summary = Path(named).expanduser() if named else folder / "summary.json"
        self._log = self._resources.enter_context((folder / "log").open("w+", errors="replace"))
        try:
            job = pickle.dumps(
                (spider, {**arguments, "summary": str(self._summary)}, dict(settings))
            )
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            self._resources.close()
            raise InputError(
                f"an argument or setting cannot be sent to the crawl: {error}."
            ) from None
        command, environment = python_command(
            "from wiescrapy.launch.background import run_job; run_job()"
        )
        # The job goes through a pipe, as a command line would show its cookies to every user.
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=self._log, env=environment
        )
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(job)
            self._process.stdin.flush()

    def records(self) -> Iterator[Record]:
        assert self._process.stdout is not None
        return (json.loads(line) for line in self._process.stdout if line.endswith(b"\n"))

    def wait(self) -> dict[str, Any]:
        """Return the crawl's summary once it has ended."""
        for _ in self.records():
            pass
        self._process.wait()
        summary = json.loads(self._summary.read_bytes()) if self._summary.exists() else {}
        if summary.get("outcome", "running") == "running":
            self._log.seek(0)
            last_words = self._log.read().strip().rpartition("\n")[2] or "it was ended"
            summary |= {"outcome": "failed", "problems": [f"the crawl broke off: {last_words}"]}
        return dict(summary)

    def kill(self) -> None:
        self._process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._process.terminate()
            try:
                self._process.communicate(timeout=_SECONDS_TO_STOP)
            except (subprocess.TimeoutExpired, OSError, ValueError):
                self._process.kill()
                self._process.wait()


def run_job() -> None:
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.extensions.feedexport import StdoutFeedStorage
    from scrapy.settings import Settings
    from scrapy.utils.misc import load_object

    spider, arguments, given = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_when_orphaned, daemon=True).start()
    # Records alone go to the caller: whatever else is printed goes to the log.
    records = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def open_records(uri: str, **options: Any) -> StdoutFeedStorage:
        return StdoutFeedStorage(uri, records)

    settings = Settings({"LOG_LEVEL": "ERROR", "LOGSTATS_INTERVAL": 0})
    settings.setdict(given, "cmdline")
    settings.set(
        "FEEDS", {**settings.getdict("FEEDS"), "caller://": {"format": "jsonl"}}, "cmdline"
    )
    settings["FEED_STORAGES"]["caller"] = open_records
    process = AsyncCrawlerProcess(settings)
    process.crawl(load_object(spider), **arguments)
    process.start()


def _stop_when_orphaned() -> None:
    os.read(0, 1)  # the caller holds this pipe open for as long as it lives
    signal.raise_signal(signal.SIGTERM)
