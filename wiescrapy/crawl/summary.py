"""How a run ended: a few lines for a person, and a JSON file for a monitor."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import platformdirs
from scrapy.settings import BaseSettings

from wiescrapy.crawl import causes, content
from wiescrapy.crawl.progress import duration
from wiescrapy.files import write_atomically
from wiescrapy.store import Outcome, Store, is_database_url
from wiescrapy.urls import redact

UNCHANGED = "records unchanged since the last run"

UNJOINED = "records not joined with their detail page"
_MOST_LISTED = 1000
_MOST_SHOWN = 5
_ADVICE = {
    causes.ROBOTS: "The site asks not to be crawled there.",
    causes.OUT_OF_SCOPE: "It redirects there: start from that URL, or add its host to scope.",
    content.CAPTCHA: "The site has blocked the crawl. Try later, with a longer DOWNLOAD_DELAY.",
    causes.NOT_PUBLIC: "Only the user can allow it: -a private=HOST, or mcp --allow-private HOST.",
    causes.UNTRUSTED: "Check the URL, or the site's certificate.",
    causes.LOGIN_REDIRECT: "Sign in with `wiescrapy login`, and give its file as cookies.",
    **dict.fromkeys(causes.BLOCKED, "The site has blocked the crawl, or wants a login."),
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def advice_for(cause: str | None) -> str:
    if str(cause).startswith(causes.NO_ROBOTS):
        return "Until it can, the site counts as closed to crawlers. Try later."
    if str(cause).startswith(causes.NEVER_CAME):
        return "Check the selector, or give it longer with -s DOWNLOAD_TIMEOUT=SECONDS."
    return _ADVICE.get(str(cause), "Check the URL and the network.")


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class Summary:
    outcome: str = "running"
    """Then `finished`, `stopped` (by a CLOSESPIDER setting), `interrupted` or `failed`."""
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    job: str | None = None
    run: int | None = None
    started: str = field(default_factory=timestamp)
    ended: str | None = None
    pages: int = 0
    relevant: int = 0
    irrelevant: int = 0
    duplicates: int = 0
    records: int = 0
    errors: int = 0
    waiting: int = 0
    """The pages that were known and not fetched."""
    failed: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    failed_pages: list[dict[str, str | None]] = field(default_factory=list)
    parsed: int = 0
    """Responses that are no pages to us, and that the user's own spider read."""
    documents: list[str] = field(default_factory=list)
    """PDFs that were passed over."""
    data_sources: list[str] = field(default_factory=list)
    """JSON requests that rendered pages took their content from."""
    empty_queries: list[str] = field(default_factory=list)
    """The rows of `form` that had no results."""
    dried_up_at: int | None = None
    choices: list[str] = field(default_factory=list)
    notes: dict[str, int] = field(default_factory=dict)
    feeds: list[str] = field(default_factory=list)

    def count(self, store: Store) -> None:
        """Take the figures from the store, so that they cover the whole run."""
        urls: Counter[Outcome] = Counter()
        self.pages = self.records = 0
        for outcome, cause, number, counted, records in store.results.tally():
            urls[outcome] += number
            self.pages += counted
            self.records += records
            if outcome in (Outcome.FAILED, Outcome.SKIPPED):
                (self.failed if outcome is Outcome.FAILED else self.skipped)[str(cause)] = number
        self.relevant, self.irrelevant = urls[Outcome.RELEVANT], urls[Outcome.IRRELEVANT]
        self.duplicates, self.errors = urls[Outcome.DUPLICATE], urls[Outcome.FAILED]
        self.parsed = urls[Outcome.PARSED]
        self.records += store.results.count_closing()
        self.documents = store.results.documents(_MOST_LISTED)
        failures = islice(store.results.pages(Outcome.FAILED), _MOST_LISTED)
        self.failed_pages = [{"url": redact(row.url), "cause": row.cause} for row in failures]

    def nothing_read(self, store: Store) -> str | None:
        """Return the message for a crawl that could read no page at all."""
        if self.relevant or self.irrelevant or self.parsed or causes.NOT_HTML in self.skipped:
            return None
        for row in store.results.pages():
            if row.cause != causes.SITEMAP:
                return (
                    f"no start page could be read: {row.url}: {row.cause}. {advice_for(row.cause)}"
                )
        return None

    def likely_reason(self, threshold: float, when_empty: str) -> str:
        """Return why there are no records."""
        read = self.relevant + self.irrelevant
        if UNCHANGED in self.notes:
            return "nothing changed since the last run."
        if self.empty_queries:
            return "no query had results."
        if sum(self.failed.get(status, 0) for status in causes.BLOCKED) >= max(read, 1):
            return "the site blocked the crawl. Try a longer DOWNLOAD_DELAY."
        if self.skipped.get(causes.ROBOTS, 0) >= max(read, 1):
            return "most pages were refused by robots.txt."
        if self.failed.get(causes.LOGIN_REDIRECT, 0) >= max(read, 1):
            return f"most pages redirect to a login page. {_ADVICE[causes.LOGIN_REDIRECT]}"
        if not read and not self.parsed:
            return "no HTML page was found."
        if read and not self.relevant:
            return (
                f"no page was over the threshold of {threshold:g}. Lower it, or reword the topic."
            )
        return when_empty

    def lines(self, seconds: float) -> list[str]:
        lines = [
            f"{self.outcome.capitalize()} after {duration(seconds)}: "
            f"{counted(self.pages, 'page')}, {self.relevant:,} relevant, "
            f"{counted(self.records, 'record')}, {counted(self.errors, 'error')}."
        ]
        if self.waiting:
            lines.append(f"Not fetched: {counted(self.waiting, 'more page')}.")
        skipped = {**self.skipped, **({"duplicate": self.duplicates} if self.duplicates else {})}
        for name, counts in (("Skipped", skipped), ("Failed", self.failed)):
            if counts:
                lines.append(f"{name}: " + ", ".join(f"{k} ({n:,})" for k, n in counts.items()))
        lines += [f"  {row['url']}: {row['cause']}" for row in self.failed_pages[:_MOST_SHOWN]]
        if self.documents:
            passed = counted(len(self.documents), "PDF")
            lines.append(f"Passed over {passed}; -a documents=true reads them:")
            lines += [f"  {url}" for url in self.documents[:_MOST_SHOWN]]
        lines += [
            f"The content came from JSON, which needs no browser: {s}" for s in self.data_sources
        ]
        if empty := self.empty_queries:
            shown = "; ".join(empty[:_MOST_SHOWN]) + "; …" * (len(empty) > _MOST_SHOWN)
            lines.append(f"No results for {len(empty):,} of the queries: {shown}")
        lines += self.choices
        lines += [f"{count:,} {note}" for note, count in self.notes.items()]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return lines + [f"Feed: {feed}" for feed in self.feeds]

    def to_bytes(self) -> bytes:
        text = json.dumps(_redacted(asdict(self)), indent=2, ensure_ascii=False)
        return f"{text}\n".encode(errors="replace")

    def write(self, paths: list[Path]) -> None:
        for path in paths:
            write_atomically(path, self.to_bytes())


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {_redacted(name): _redacted(held) for name, held in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    return redact(value) if isinstance(value, str) else value


def summary_paths(
    settings: BaseSettings, arguments: Mapping[str, Any], feeds: list[Path]
) -> list[Path]:
    """Return where the summary goes. The arguments are raw, as bad ones leave a summary too."""
    if named := arguments.get("summary") or settings.get("WIE_SUMMARY"):
        return [Path(named).expanduser()]
    paths = []
    state = str(arguments.get("state") or settings.get("WIE_STATE") or settings.get("JOBDIR") or "")
    if state and not is_database_url(state) and Path(state).expanduser().is_dir():
        paths.append(Path(state).expanduser() / "summary.json")
    beside = _beside(feeds) or spare_paths(settings)
    return [*paths, *beside] or [platformdirs.user_state_path("wiescrapy") / "summary.json"]


def spare_paths(settings: BaseSettings) -> list[Path]:
    """Return the place beside the log, if there is one. Each scrapyd job has its own."""
    return _beside([Path(settings["LOG_FILE"])] if settings.get("LOG_FILE") else [])


def _beside(files: list[Path]) -> list[Path]:
    usable = (f for f in files if f.parent.is_dir() and (f.is_file() or not f.exists()))
    return [file.with_name(f"{file.name}.summary.json") for file in islice(usable, 1)]
