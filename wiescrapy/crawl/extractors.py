"""The three ways from a page to records: the page itself, a wrapper, a tagger."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from wiescrapy.crawl import causes
from wiescrapy.crawl.scope import digest
from wiescrapy.crawl.visit import Visit
from wiescrapy.files import write_atomically
from wiescrapy.options import Options
from wiescrapy.page import Page
from wiescrapy.store import HeldPage, Outcome, Store

Record = dict[str, Any]


class Released(NamedTuple):
    """The records of a page that was held."""

    lease: int
    url: str
    records: list[Record]


class Extractor:
    """Exports pages as they are. Its methods run in the worker thread."""

    def __init__(self, options: Options, *, exports_pages: bool = True) -> None:
        self._options = options
        self._exports_pages = exports_pages
        self._judged = ["_relevance"] * options.has_topic + ["_references"] * bool(
            options.references
        )
        self.columns = list(dict.fromkeys(["_url", "_relevance", "title", "text", *self._judged]))
        self.fingerprint = ""
        """Differs when the model behind the same name does."""
        self.notes: Counter[str] = Counter()
        self.store: Store

    def extract(self, visit: Visit, page: Page) -> list[Record]:
        if visit.row.outcome is not Outcome.RELEVANT or not self._exports_pages:
            return []
        item = {"_url": page.url, "_relevance": visit.row.relevance, "title": page.title}
        return [{**item, "text": page.text, **self._added(visit)}]

    def _added(self, visit: Visit) -> Record:
        assert visit.judgement is not None
        known = {"_relevance": visit.row.relevance, "_references": list(visit.judgement.references)}
        return {"_url": visit.row.url, **{name: known[name] for name in self._judged}}

    def take_in(self, lease: int, page: Page | None = None) -> list[Released]:
        """Take in a page that is now held in the store. Return the pages that it frees."""
        return []

    def drain(self) -> Iterable[Released]:
        return ()

    def state(self) -> dict[str, bytes]:
        return {}

    def restore(self) -> None:
        """Take up what `state` gave, from the store."""

    def close(self) -> None:
        """Write what the user asked for besides records."""

    def warnings(self) -> list[str]:
        return []

    def problems(self) -> list[str]:
        return []

    def corrections(self) -> list[dict[str, Any]]:
        return []


class WrapperExtractor(Extractor):
    def __init__(self, options: Options, path: str) -> None:
        from wiescrapy.wrapper import DriftMonitor, WrapperSet

        super().__init__(options)
        self._set = WrapperSet.load(path)
        self._named = Path(path).is_dir()
        wrappers = self._set.wrappers
        self._monitors = {name: DriftMonitor(wrapper) for name, wrapper in wrappers.items()}
        self.columns = [*self._set.fields, "_url", "_confidence", *self._judged]
        self.columns += ["_wrapper"] * self._named
        self.fingerprint = digest(b"".join(each.to_bytes() for each in wrappers.values())).hex()

    def extract(self, visit: Visit, page: Page) -> list[Record]:
        best = self._set.best(page)
        visit.found = len(best[1].records) if best else 0
        if best is None:
            visit.row.cause = causes.NO_FIT
            return []
        name, extraction = best
        self._monitors[name].observe(extraction)
        if visit.row.outcome is not Outcome.RELEVANT:
            return []
        for field, count in extraction.unparsed.items():
            self.notes[f"values of {field} kept as text"] += count
        added = self._added(visit) | ({"_wrapper": name} if self._named else {})
        return [
            {**record, **added, "_confidence": round(confidence, 3)}
            for record, confidence in zip(extraction.records, extraction.confidences, strict=True)
        ]

    def state(self) -> dict[str, bytes]:
        states = {name: monitor.state() for name, monitor in self._monitors.items()}
        return {"run/drift": json.dumps(states).encode()}

    def restore(self) -> None:
        for name, state in json.loads(self.store.runs.load("run/drift") or "{}").items():
            self._monitors[name].restore(state)

    def warnings(self) -> list[str]:
        monitors = self._monitors.items()
        return [f"{name}: {text}" for name, monitor in monitors for text in monitor.warnings()]

    def problems(self) -> list[str]:
        return [
            f"the wrapper {name} has drifted: {', '.join(fields)} came out empty on most pages "
            "that fit it. The records are kept. Mend it with `wiescrapy repair`."
            for name, monitor in self._monitors.items()
            if (fields := monitor.emptied())
        ]


class PlaceExtractor(Extractor):
    def __init__(self, options: Options, tagger: str) -> None:
        from wiescrapy.euwc import VOTES, PlaceFinder
        from wiescrapy.tagger import Tagger

        super().__init__(options)
        vote = options.vote or VOTES[0]
        self._finder = PlaceFinder(Tagger.load(tagger), self._load, vote)
        self._state_name = f"places/{digest(f'{tagger} {vote}').hex()}"
        self._taken_in: dict[int, HeldPage] = {}
        self._shortcomings: list[str] = []
        self.columns = ["name", "address", "_url", "_source", "_confidence", *self._judged]

    def extract(self, visit: Visit, page: Page) -> list[Record]:
        if visit.row.outcome is Outcome.RELEVANT:
            visit.held = HeldPage(visit.row.url, page.html, self._added(visit))
        return []

    def _load(self, lease: int) -> Page:
        held = self.store.results.held(lease)
        return Page(held.html, held.url) if held else Page("")

    def take_in(self, lease: int, page: Page | None = None) -> list[Released]:
        held = None if lease in self._taken_in else self.store.results.held(lease)
        if held is None:
            return []
        self._taken_in[lease] = held._replace(html="")
        settled = self._finder.add(lease, page or Page(held.html, held.url))
        return [self._released(each.key, each.records) for each in settled]

    def drain(self) -> Iterable[Released]:
        return (self._released(each.key, each.records) for each in self._finder.drain())

    def _released(self, lease: int, records: Iterable[Record]) -> Released:
        held = self._taken_in.pop(lease)
        return Released(lease, held.url, [{**record, **held.added} for record in records])

    def state(self) -> dict[str, bytes]:
        return {self._state_name: self._finder.state()}

    def restore(self) -> None:
        if state := self.store.runs.load(self._state_name):
            self._finder.restore(state)

    def close(self) -> None:
        if self._options.taught is None:
            return
        folder = Path(self._options.taught)
        for name, wrapper in self._finder.wrappers().items():
            write_atomically(folder / f"{name}.wrapper", wrapper.to_bytes())
            self.notes[f"wrappers saved in {folder}"] += 1
        for name, examples in self._finder.examples().items():
            lines = []
            for number, (page, records) in enumerate(examples, 1):
                saved = f"{name}/{number}.html"
                write_atomically(folder / "examples" / saved, page.html.encode(errors="replace"))
                line = {"page": saved, "url": page.url, "records": records, "complete": True}
                lines.append(json.dumps(line, ensure_ascii=False) + "\n")
            write_atomically(folder / "examples" / f"{name}.jsonl", "".join(lines).encode())
        self._shortcomings = self._finder.shortcomings()

    def warnings(self) -> list[str]:
        return self._shortcomings

    def corrections(self) -> list[dict[str, Any]]:
        return self._finder.corrections()


def make_extractor(options: Options, *, own_spider: bool) -> Extractor:
    if options.wrapper:
        return WrapperExtractor(options, options.wrapper)
    if options.tagger:
        return PlaceExtractor(options, options.tagger)
    usual = own_spider or options.has_topic
    return Extractor(options, exports_pages=usual if options.pages is None else options.pages)
