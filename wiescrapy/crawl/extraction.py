"""A crawl's extractors and their models, which the item pipelines apply."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wiescrapy.crawl.visit import Visit
from wiescrapy.errors import InputError
from wiescrapy.extractors import Extractor, TeachingExtractor
from wiescrapy.extractors.joining import JOIN_FIELDS
from wiescrapy.extractors.loading import load_extractors
from wiescrapy.extractors.pages import PageExtractor
from wiescrapy.files import write_atomically
from wiescrapy.options import Options
from wiescrapy.page import Page
from wiescrapy.page.scripts import render_advice
from wiescrapy.records import Record, own_fields
from wiescrapy.store import HeldPage

if TYPE_CHECKING:
    from wiescrapy.teaching import TemplateStream

_QUERY = "the query"
"""The key of a query among the fields that are added to a page's records."""
_MOST_CELLS_EMPTY = 0.5
_MOST_NAMED = 6


class Extraction:
    """Its methods run in the learner's thread. `held(lease)` reads a held page from the store."""

    def __init__(
        self, options: Options, held: Callable[[int], HeldPage | None], *, own_spider: bool
    ) -> None:
        self._options, self._held = options, held
        self.extractors: list[Extractor] = load_extractors(options)
        self.wants_records = bool(self.extractors)
        usual = own_spider or options.has_topic
        if not self.extractors and (usual if options.pages is None else options.pages):
            self.extractors = [PageExtractor(options)]
        self.teaching = next((e for e in self.extractors if isinstance(e, TeachingExtractor)), None)
        self.streams: dict[bool, TemplateStream] = {}
        """By whether their pages are those that `follow` reached."""
        if self.teaching and self.teaching.takes_other_pages:
            self.streams[False] = self.teaching.make_stream(self._load, own_pages=False)
        if self.teaching and self.teaching.takes_own_pages and options.follow:
            self.streams[True] = self.teaching.make_stream(self._load, own_pages=True)
        self._judged = ["_relevance"] * options.has_topic
        self._judged += ["_references"] * bool(options.references)
        self.has_seen_scripts = False
        self._shortcomings: list[str] = []
        self._rows, self._cells = 0, Counter[str]()
        self.notes: Counter[str] = Counter()
        self.columns = self._columns()
        """Every field of the feed, if that is known beforehand."""

    def _columns(self) -> list[str] | None:
        options = self._options
        if any(extractor.columns is None for extractor in self.extractors):
            return None
        own = [name for extractor in self.extractors for name in extractor.columns or ()]
        late = ["_wrapper"] * ("_wrapper" in own)
        asked = [self._query_column(name) for _, query in options.queries[:1] for name in query]
        names = asked + [name for name in own if name not in late] + ["_url", *self._judged, *late]
        for option in ("key", "follow"):
            name = getattr(options, option)
            if isinstance(name, str) and name not in names:
                known = ", ".join(dict.fromkeys(names))
                raise InputError(f"{option} must be one of the fields {known}, not {name!r}.")
        names += [*JOIN_FIELDS] * bool(options.follow)
        names += ["_change"] * bool(options.changes) + ["_was"] * (options.changes == "all")
        return None if options.flatten else list(dict.fromkeys(names))

    def added_fields(self, visit: Visit) -> Record:
        """Return our own fields, for each record of a judged page."""
        assert visit.judgement is not None
        known = {"_relevance": visit.row.relevance, "_references": list(visit.judgement.references)}
        names = self._judged if self.wants_records else ["_relevance", *self._judged]
        query = {_QUERY: visit.query} if visit.query else {}
        return {"_url": visit.row.url, **{name: known[name] for name in names}, **query}

    def complete(self, records: Iterable[Record], added: Record) -> list[Record]:
        """Return records with their query's columns before their own, and our fields after."""
        query = {self._query_column(name): text for name, text in added.get(_QUERY, {}).items()}
        ours = {name: value for name, value in added.items() if name != _QUERY}
        return [
            query | {f"result_{n}" if n in query else n: v for n, v in record.items()} | ours
            for record in records
        ]

    def _query_column(self, name: str) -> str:
        """A name that the user has given to a field stays that field's."""
        named = [name for extractor in self.extractors for name in extractor.columns or ()]
        return f"query_{name}" if name in (*named, *self._options.field_names) else name

    def _load(self, lease: int) -> Page:
        held = self._held(lease)
        return self.page_of(held) if held else Page("")

    def page_of(self, held: HeldPage) -> Page:
        return Page(held.html, held.url, rendered=self._options.render == "always")

    def save_taught(self) -> None:
        """Write the taught wrappers and their examples, if the user asked for them."""
        if self._options.taught is None:
            return
        folder = Path(self._options.taught)
        for own_pages, stream in self.streams.items():
            ending = "-own" * own_pages
            for name, wrapper in stream.wrappers().items():
                write_atomically(folder / f"{name}{ending}.wrapper", wrapper.to_bytes())
                self.notes[f"wrappers saved in {folder}"] += 1
            for name, examples in stream.examples().items():
                _write_examples(folder / "examples", name + ending, examples)
            self._shortcomings += stream.shortcomings()

    def when_empty(self) -> str:
        """Return the likely reason for a crawl without records."""
        reason = self.extractors[-1].when_empty if self.extractors else "the spider gave no items."
        return reason + render_advice(
            self.has_seen_scripts,
            rendered=self._options.render != "never",
            saved=bool(self._options.path),
            how="add -a render=auto",
        )

    def count_cells(self, records: Sequence[Record]) -> None:
        self._rows += len(records)
        own = (each for record in records for each in own_fields(record).items())
        self._cells.update(name for name, value in own if value not in (None, "", []))

    def warnings(self) -> list[str]:
        found = [text for each in self.extractors for text in each.warnings()] + self._shortcomings
        empty = 1 - self._cells.total() / (self._rows * len(self._cells) or 1)
        if self._cells and empty > _MOST_CELLS_EMPTY and self._options.extract:
            full = [name for name, count in self._cells.items() if 2 * count > self._rows]
            found.append(
                f"{empty:.0%} of the table's cells are empty, so its rows may be of several kinds. "
                + (f"Most have {', '.join(full[:_MOST_NAMED])}. " if full else "")
                + "Name the columns with --fields, or choose another list with -a choice=2."
            )
        return found

    def problems(self) -> list[str]:
        return [text for each in self.extractors for text in each.problems()]

    def choices(self) -> list[str]:
        teaching, streams = self.teaching, self.streams.values()
        lines = [line for each in streams for line in teaching.describe(each)] if teaching else []
        # A field that one template lacks may have come from another, as from a detail page.
        return [
            line for line in lines if not self._cells[line.strip().partition(" is left out")[0]]
        ]

    def corrections(self) -> list[Record]:
        teaching, streams = self.teaching, self.streams.values()
        return [row for each in streams for row in teaching.corrections(each)] if teaching else []


def _write_examples(folder: Path, name: str, examples: list[tuple[Page, list[Record]]]) -> None:
    lines = []
    for number, (page, records) in enumerate(examples, 1):
        saved = f"{name}/{number}.html"
        # With a byte order mark, which outranks the encoding that the page still declares.
        write_atomically(folder / saved, page.html.encode("utf-8-sig", "replace"))
        line = {"page": saved, "url": page.url, "records": records, "complete": True}
        lines.append(json.dumps(line, ensure_ascii=False) + "\n")
    write_atomically(folder / f"{name}.jsonl", "".join(lines).encode(errors="replace"))
