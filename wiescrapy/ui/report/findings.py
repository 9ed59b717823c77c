"""What a report says, gathered from a store in one pass over its pages and one over its records."""

from __future__ import annotations

import heapq
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wiescrapy.crawl.summary import Summary
from wiescrapy.errors import InputError
from wiescrapy.options import FILE_OPTIONS
from wiescrapy.store import Outcome, PageRow, Store

_BEST_PAGES = 12
_TEMPLATES = 12
_SAMPLE_RECORDS = 10
_URLS_A_CAUSE = 20
_LONGEST_VALUE = 160


@dataclass
class Template:
    first: PageRow
    pages: int = 0
    relevant: int = 0
    records: int = 0


class Findings:
    def __init__(self, store: Store) -> None:
        run = store.runs.latest()
        if run is None:
            raise InputError(f"{store.db.name} holds no crawl. Give the state of one.")
        self.number, self.budget, self.started = run.number, run.budget, run.started
        # Reports are passed around, so they name files without their folders.
        self.job = {
            name: Path(given.partition(" #")[0]).name if name in FILE_OPTIONS else given
            for name, given in run.job.items()
        }
        self.has_topic = bool({"topic", "references", "classifier"} & run.job.keys())
        self.extracts = bool({"wrapper", "tagger", "extract", "extractors"} & run.job.keys())
        self.summary = Summary()
        self.summary.count(store)
        ending = store.runs.ending()
        insights = store.runs.insights()
        self.problems: list[str] = ending.get("problems", [])
        self.outcome = ending.get("outcome") or ("finished" if run.finished else "running")
        if self.outcome == "running":
            self.outcome = "still running, or killed"
        self.choices: list[str] = ending.get("choices", [])
        told = [*insights.get("drift", []), *ending.get("warnings", [])]
        self.warnings = [text for text in dict.fromkeys(told) if text not in self.problems]
        self.notes: dict[str, int] = ending.get("notes", {})
        self.terms: list[tuple[str, float]] = insights.get("terms", [])
        self.corrections: list[dict[str, Any]] = insights.get("corrections", [])
        self.threshold: float | None = insights.get("threshold")
        self._read_pages(store)
        self._read_records(store, insights.get("columns") or [])

    def _read_pages(self, store: Store) -> None:
        self.hits = bytearray()
        """For each page of the budget, in order, whether it was relevant, or else had records."""
        self.counted: Counter[str] = Counter()
        """Those pages by what became of them, so that the parts make the whole."""
        self.failures: defaultdict[str, list[PageRow]] = defaultdict(list)
        templates: dict[str, Template] = {}
        best: list[tuple[tuple[bool, float, int, int], PageRow]] = []
        for order, row in enumerate(store.results.pages()):
            relevant = row.outcome is Outcome.RELEVANT
            if row.counted:
                self.counted[self._fate(row)] += 1
                # Records that wait for a join, or that have not changed, were found all the same.
                has_records = self.extracts and bool(row.records or row.found)
                self.hits.append(relevant if self.has_topic else has_records)
            if row.outcome is Outcome.FAILED:
                listed = self.failures[str(row.cause)]
                listed += [row] * (len(listed) < _URLS_A_CAUSE)
            if row.template:
                template = templates.setdefault(row.template, Template(row))
                template.pages += 1
                template.relevant += relevant
                template.records += row.records
            if relevant and (self.has_topic or row.records or not self.extracts):
                rank = (bool(row.records), row.relevance or 0, row.records, -order)
                keep = heapq.heappush if len(best) < _BEST_PAGES else heapq.heappushpop
                keep(best, (rank, row))
        self.best = [row for _, row in sorted(best, reverse=True)]
        self.templates = heapq.nlargest(_TEMPLATES, templates.values(), lambda each: each.pages)
        self.other_templates = len(templates) - len(self.templates)

    def _fate(self, row: PageRow) -> str:
        if row.outcome in {Outcome.RELEVANT, Outcome.IRRELEVANT} and not self.has_topic:
            return "read"
        return row.outcome.name.lower()

    def _read_records(self, store: Store, columns: list[str]) -> None:
        filled = Counter(dict.fromkeys(columns, 0))
        self.sources: Counter[str] = Counter()
        self.record_count = 0
        draw = random.Random(0)
        sample: list[tuple[float, int, dict[str, Any]]] = []
        for record in store.results.records():
            self.record_count += 1
            for name, value in record.items():
                filled[name] += value not in (None, "", [], {})
            if "_source" in record:
                self.sources[str(record["_source"])] += 1
            keep = heapq.heappush if len(sample) < _SAMPLE_RECORDS else heapq.heappushpop
            keep(sample, (draw.random(), self.record_count, record))
        self.filled = {name: count for name, count in filled.items() if not name.startswith("_")}
        self.sample = [record for _, _, record in sorted(sample, key=lambda each: each[1])]


def shown_value(value: object) -> str:
    """Return a record's value as a short text."""
    if isinstance(value, list):
        text = " · ".join(map(shown_value, value))
    elif isinstance(value, dict):
        text = ", ".join(f"{name}: {shown_value(held)}" for name, held in value.items())
    else:
        text = "" if value is None else str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
