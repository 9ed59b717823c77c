"""Fetches a few named pages, such as a wrapper's examples, exactly as a crawl would."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response

from wiescrapy.crawl import content
from wiescrapy.errors import InputError
from wiescrapy.options import is_web_url
from wiescrapy.page import Page
from wiescrapy.secrecy import redact
from wiescrapy.spiders.base import BaseSpider


def fetch_pages(urls: Iterable[str], render: bool = False) -> dict[str, Page]:
    """Return the page at each URL, or raise for the first that cannot be had."""
    wanted = list(dict.fromkeys(urls))
    for url in wanted:
        if not is_web_url(url):
            raise InputError(f"{redact(url)!r} is not a URL that begins with http:// or https://.")
    if not wanted:
        return {}
    # In a process of its own, as a reactor can run only once.
    with tempfile.TemporaryDirectory(prefix="wiescrapy-") as name:
        folder = Path(name)
        job = json.dumps({"urls": wanted, "render": render, "folder": name})
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        command = [sys.executable, "-m", __name__]
        done = subprocess.run(command, input=job, text=True, capture_output=True, env=environment)
        pages = {}
        for number, url in enumerate(wanted):
            path = folder / f"{number}.json"
            if not path.exists():
                raise InputError(f"cannot fetch {redact(url)}: {_cause(folder, url, done.stderr)}")
            pages[url] = Page(**json.loads(path.read_text()))
        return pages


def _cause(folder: Path, url: str, log: str) -> str:
    path = folder / "summary.json"
    summary = json.loads(path.read_text()) if path.exists() else {}
    own = [row["cause"] for row in summary.get("failed_pages", []) if row["url"] == url]
    found = [*own, *summary.get("skipped", {}), *summary.get("failed", {})]
    if found:
        return f"{found[0]}. Check the URL, or save the page and give its path."
    return str([*summary.get("problems", []), *log.splitlines()[-1:], "no answer."][0])


class _FetchingSpider(BaseSpider):
    name = "fetch"

    async def start(self) -> AsyncIterator[Request]:
        for number, url in enumerate(self.options.start):
            yield self.request_for(url, number=number).replace(dont_filter=True)

    def parse(self, response: Response, **kwargs: Any) -> None:
        if content.is_html(response):
            page = {"html": content.page_of(response).html, "url": response.url}
            path = Path(self.options.summary or "").with_name(f"{response.meta['number']}.json")
            path.write_text(json.dumps(page))


if __name__ == "__main__":
    given = json.load(sys.stdin)
    process = AsyncCrawlerProcess({"LOG_LEVEL": "ERROR"})
    process.crawl(
        _FetchingSpider,
        start=given["urls"],
        render="always" if given["render"] else "never",
        summary=str(Path(given["folder"], "summary.json")),
        pages=False,
    )
    process.start()
