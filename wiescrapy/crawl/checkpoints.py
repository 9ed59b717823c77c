"""What a worker has learned, saved in the store every few seconds under names of its own."""

from __future__ import annotations

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wiescrapy.crawl.extraction import Extraction
from wiescrapy.crawl.navigator import Navigator
from wiescrapy.errors import InputError
from wiescrapy.options import Options
from wiescrapy.relevance.stopping import DrySpell
from wiescrapy.store import Store
from wiescrapy.store.jobs import Job, essence, shortened, with_fingerprint
from wiescrapy.store.runs import of_worker
from wiescrapy.urls import digest

logger = logging.getLogger(__name__)

_GOAL = ("topic", "references", "classifier", "strategy")
_TEACHING = ("tagger", "vote", "extract", "choice", "fields", "follow", "extractors")


def describe_job(spider: str, options: Options, extraction: Extraction) -> Job:
    """Return the job, with each file's content beside its path, so that it may be moved."""
    job = {"spider": spider, **options.job()}
    for name in ("references", "classifier", "tagger", "form"):
        if name in job and Path(job[name]).exists():
            job[name] = with_fingerprint(job[name], _content_of(Path(job[name])))
    for extractor in extraction.extractors:
        is_ours = type(extractor).__name__ == "WrapperExtractor"
        if extractor.fingerprint and is_ours:
            job["wrapper"] += f" #{extractor.fingerprint[:8]}"
        elif extractor.fingerprint:
            job[type(extractor).__name__] = extractor.fingerprint
    return {name: shortened(value) for name, value in job.items()}


def _content_of(path: Path) -> bytes:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    shown = (file for file in files if file.is_file() and not file.name.startswith("."))
    return b"".join(digest(file.read_bytes()) for file in shown)


def _name(kind: str, parts: list[Any]) -> str:
    return f"{kind}/{digest(json.dumps(parts)).hex()}"


class Checkpoints:
    def __init__(
        self, store: Store, job: Job, options: Options, navigator: Navigator, extraction: Extraction
    ) -> None:
        self._store, self._navigator, self._extraction = store, navigator, extraction
        goal = [essence(job.get(name)) for name in (*_GOAL, "encoder")]
        self._guide = _name("guide", [*goal, extraction.wants_records])
        teaching = [essence(job.get(name)) for name in _TEACHING]
        self._streams = {
            detail: _name(
                "teaching",
                [*teaching, detail, *["site"] * options.site, *["form"] * bool(options.form)],
            )
            for detail in extraction.streams
        }
        # The names that format 1 gave them.
        paths = options.job()
        self._old_guide = _name("guide", [*(paths.get(name) for name in _GOAL), options.wrapper])
        self._old_places = "places/" + digest(f"{options.tagger} {options.vote or 'slots'}").hex()

    def _own(self, name: str) -> str:
        return of_worker(name, self._store.fleet.index)

    def restore(self) -> None:
        runs, navigator = self._store.runs, self._navigator
        # A worker with no checkpoint of its own starts from another's.
        known = runs.load(self._own(self._guide)) or next(iter(runs.load_all(self._guide)), None)
        if state := known or runs.load(self._old_guide):
            try:
                navigator.guide.restore(state)
            except InputError as error:
                logger.warning("Link scores are learned afresh: %s", error.__cause__ or error)
        if state := runs.load(self._own("templates")):
            navigator.templates.restore(state)
        if state := runs.load(self._own("run/dry-spell")):
            navigator.dry_spell = DrySpell(**json.loads(state))
        for name, extractor in self._extractor_names().items():
            if state := runs.load(self._own(name)):
                extractor.restore(state)
        for detail, name in self._streams.items():
            # Hosts pass between workers, so each takes in the templates of all.
            for state in runs.load_all(name) or runs.load_all(self._old_places):
                self._extraction.streams[detail].restore(state)

    def _extractor_names(self) -> dict[str, Any]:
        named = {f"run/{type(each).__name__}": each for each in self._extraction.extractors}
        return {name.replace("WrapperExtractor", "drift"): each for name, each in named.items()}

    def take(self, columns: list[str] | None) -> dict[str, bytes]:
        """Return the values to save. Runs in the learner's thread."""
        navigator, extraction = self._navigator, self._extraction
        insights = {
            "terms": navigator.guide.learned_terms(40),
            "corrections": extraction.corrections(),
            "drift": extraction.problems() + extraction.warnings(),
            "columns": columns,
            "threshold": navigator.threshold,
        }
        values = {
            self._guide: navigator.guide.state(),
            "templates": navigator.templates.state(),
            "run/dry-spell": json.dumps(asdict(navigator.dry_spell)).encode(),
            "run/insights": json.dumps(insights).encode(),
            **{name: each.state() for name, each in self._extractor_names().items()},
            **{name: extraction.streams[detail].state() for detail, name in self._streams.items()},
        }
        return {self._own(name): value for name, value in values.items() if value is not None}
