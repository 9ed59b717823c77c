"""The learner's side of extraction: it adds our fields, and holds pages for a teacher."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from wiescrapy.crawl import causes
from wiescrapy.crawl.analysis import Analysis
from wiescrapy.crawl.visit import Visit
from wiescrapy.errors import InputError
from wiescrapy.extractors import Extractor, TeachingExtractor
from wiescrapy.extractors.joining import JOIN_FIELDS
from wiescrapy.extractors.loading import load_extractors
from wiescrapy.extractors.pages import PageExtractor
from wiescrapy.files import write_atomically
from wiescrapy.options import Options
from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.store import HeldPage, Outcome

if TYPE_CHECKING:
    from wiescrapy.teaching import Settled, TemplateStream

_OWN_PAGE = "own page"
"""The key that marks a held page for the stream of own pages. No field's name has a space."""


class Released(NamedTuple):
    """The records of a page that was held."""

    lease: int
    url: str
    records: list[Record]
    is_own_page: bool


class Extraction:
    """Its methods run in the learner's thread. `held(lease)` reads a held page from the store."""

    def __init__(
        self, options: Options, held: Callable[[int], HeldPage | None], *, own_spider: bool
    ) -> None:
        self._options, self._held = options, held
        self._follows_links = not options.path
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
        self._taken_in: dict[int, HeldPage] = {}
        self._judged = ["_relevance"] * options.has_topic
        self._judged += ["_references"] * bool(options.references)
        self._shortcomings: list[str] = []
        self.notes: Counter[str] = Counter()
        self.columns = self._columns()
        """Every field of the feed, if that is known beforehand."""

    def _columns(self) -> list[str] | None:
        options = self._options
        if any(extractor.columns is None for extractor in self.extractors):
            return None
        own = [name for extractor in self.extractors for name in extractor.columns or ()]
        late = ["_wrapper"] * ("_wrapper" in own)
        names = [name for name in own if name not in late] + ["_url", *self._judged, *late]
        for option in ("key", "follow"):
            name = getattr(options, option)
            if isinstance(name, str) and name not in names:
                known = ", ".join(dict.fromkeys(names))
                raise InputError(f"{option} must be one of the fields {known}, not {name!r}.")
        names += [*JOIN_FIELDS] * bool(options.follow)
        names += ["_change"] * bool(options.changes) + ["_was"] * (options.changes == "all")
        return None if options.flatten else list(dict.fromkeys(names))

    def records(self, visit: Visit, analysis: Analysis) -> list[Record]:
        """Return a judged page's records to export, unless the page is to be held."""
        wanted = visit.row.outcome is Outcome.RELEVANT
        records: list[Record] | None = None
        if analysis.found is not None:
            number, found = analysis.found
            self.extractors[number].observe(found, self.notes)
            records, visit.is_list = found.records, found.is_list or not self.wants_records
            visit.found = len(records) if self.wants_records else None
            visit.row.found = len(records) if wanted else None
        elif analysis.page is not None and wanted and visit.is_own_page in self.streams:
            records = self._read_or_hold(visit, analysis.page)
        elif self.wants_records:
            visit.found, visit.row.cause = 0, None if self.streams else causes.NO_FIT
        if not (records or visit.held):
            visit.row.cause = analysis.block or visit.row.cause
        added = self._added(visit)
        return [self._completed(record, added) for record in records or ()] if wanted else []

    def _read_or_hold(self, visit: Visit, page: Page) -> list[Record] | None:
        assert self.teaching is not None
        stream = self.streams[visit.is_own_page]
        records = guess = stream.read(page)
        if records is None:
            added = self._added(visit) | ({_OWN_PAGE: True} if visit.is_own_page else {})
            visit.held = HeldPage(visit.row.url, page.html, added)
            steers = self._follows_links and not visit.is_own_page
            guess = stream.preview(page) if steers else [{}]
        visit.row.found = len(records) if records else None
        visit.found = len(guess or ())
        visit.is_list = bool(guess) and self.teaching.is_list(stream, guess or ())
        return records

    def _added(self, visit: Visit) -> Record:
        assert visit.judgement is not None
        known = {"_relevance": visit.row.relevance, "_references": list(visit.judgement.references)}
        names = self._judged if self.wants_records else ["_relevance", *self._judged]
        return {"_url": visit.row.url, **{name: known[name] for name in names}}

    @staticmethod
    def _completed(record: Record, added: Record) -> Record:
        return {**record, **{name: value for name, value in added.items() if name != _OWN_PAGE}}

    def _load(self, lease: int) -> Page:
        held = self._held(lease)
        return self._page_of(held) if held else Page("")

    def _page_of(self, held: HeldPage) -> Page:
        return Page(held.html, held.url, rendered=self._options.render == "always")

    def take_in(self, lease: int, page: Page | None = None) -> list[Released]:
        """Take in a page that is now held in the store. Return the pages that it frees.

        Without `page`, it is one that another process held.
        """
        held = None if lease in self._taken_in else self._held(lease)
        if held is None:
            return []
        self._taken_in[lease] = held._replace(html="")
        stream = self.streams[_OWN_PAGE in held.added]
        settled = stream.hold(lease, page) if page else stream.add(lease, self._page_of(held))
        return [self._released(each) for each in settled]

    def drain(self) -> Iterator[Released]:
        for stream in self.streams.values():
            yield from map(self._released, stream.drain())

    def _released(self, settled: Settled) -> Released:
        held = self._taken_in.pop(settled.key)
        records = [self._completed(record, held.added) for record in settled.records]
        return Released(settled.key, held.url, records, _OWN_PAGE in held.added)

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

    def warnings(self) -> list[str]:
        return [text for each in self.extractors for text in each.warnings()] + self._shortcomings

    def problems(self) -> list[str]:
        return [text for each in self.extractors for text in each.problems()]

    def choices(self) -> list[str]:
        teaching, streams = self.teaching, self.streams.values()
        return [line for each in streams for line in teaching.describe(each)] if teaching else []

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
