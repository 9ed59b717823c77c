"""Fetches a few named pages, such as a wrapper's examples, exactly as a crawl would."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wiescrapy.crawl import causes
from wiescrapy.crawl.summary import advice_for
from wiescrapy.errors import InputError
from wiescrapy.launch.background import BackgroundCrawl
from wiescrapy.page import Page
from wiescrapy.page.scripts import render_advice, runs_scripts
from wiescrapy.urls import is_web_url, redact


class Fetcher:
    """`arguments` and `settings` are a crawl's, such as `cookies` and `DOWNLOAD_DELAY`."""

    def __init__(
        self,
        render: bool = False,
        arguments: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._arguments = {"render": "always" if render else "never", **(arguments or {})}
        self._settings = dict(settings or {})
        self._crawl: BackgroundCrawl | None = None
        self._summary: dict[str, Any] = {}

    def __call__(self, urls: Iterable[str], *, skip_failed: bool = False) -> dict[str, Page]:
        """Return the page at each URL, or raise for the first that cannot be had.

        With `skip_failed`, raise only if none can.
        """
        wanted = list(dict.fromkeys(urls))
        for url in wanted:
            if not is_web_url(url):
                raise InputError(
                    f"{redact(url)!r} is not a URL that begins with http:// or https://."
                )
        if not wanted:
            return {}
        with tempfile.TemporaryDirectory(prefix="wiescrapy-") as name:
            arguments = {**self._arguments, "start": wanted, "pages": False, "folder": name}
            spider = "wiescrapy.launch.fetching_spider.FetchingSpider"
            with BackgroundCrawl(spider, arguments, self._settings) as self._crawl:
                self._summary = self._crawl.wait()
            files = {url: Path(name, f"{number}.json") for number, url in enumerate(wanted)}
            pages = {u: Page(**json.loads(f.read_text())) for u, f in files.items() if f.exists()}
        for url in wanted:
            if url not in pages and not (skip_failed and pages):
                raise InputError(f"cannot fetch {redact(url)}: {self._cause(url)}")
        return pages

    def cancel(self) -> None:
        """End the fetch under way, from another thread. It then raises `InputError`."""
        if self._crawl:
            self._crawl.kill()

    def _cause(self, url: str) -> str:
        summary = self._summary
        own = [row["cause"] for row in summary.get("failed_pages", []) if row["url"] == url]
        for cause in [*own, *summary.get("skipped", {}), *summary.get("failed", {})]:
            if cause == causes.LOGIN_REDIRECT:
                return f"it {cause}. {advice_for(cause)}"
            if cause == causes.NOT_PUBLIC:
                return f"{cause}. {advice_for(cause)}"
            return f"{cause}. Check the URL, or save the page and give its path."
        return str([*summary.get("problems", []), "no answer."][0])

    def advice(self, page: Page, name: str) -> str:
        """Return what to append to the news that a value is not on a page, or nothing."""
        if not page.rendered:
            is_fetched = is_web_url(name)
            how = "use --render" if is_fetched else "give its URL and --render"
            rendered = is_fetched and self._arguments["render"] != "never"
            return render_advice(runs_scripts(page), rendered=rendered, how=how)
        refused = [note for note in self._summary.get("notes", {}) if "browser requests" in note]
        if not refused:
            return " The page was rendered, and nothing that it asked for was refused."
        is_scope = any(note.endswith(causes.OUT_OF_SCOPE) for note in refused)
        return (
            f" Not loaded: {'; '.join(refused)}." + " Allow a host with -a assets=HOST." * is_scope
        )

    @property
    def data_sources(self) -> list[str]:
        """The JSON requests that the content of the rendered pages came from."""
        return list(self._summary.get("data_sources", []))
