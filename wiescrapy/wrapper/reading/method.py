"""The default method: a page's transducer, and the judgement of which pages it fits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wiescrapy.page import Page
from wiescrapy.wrapper.examples import Record
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.networks import chance
from wiescrapy.wrapper.reading.best_path import Slot
from wiescrapy.wrapper.reading.fit import LEAST_FIT, PageClassifier
from wiescrapy.wrapper.reading.running import PageRun, evidence
from wiescrapy.wrapper.reading.search import SiteTemplate
from wiescrapy.wrapper.reading.transducer import Transducer
from wiescrapy.wrapper.schema import put


@dataclass
class BestPathMethod:
    transducer: Transducer
    """The page's: either the fields of its one record, or a state whose path is empty for its
    records, beside any fields that they share, such as a heading."""
    site: SiteTemplate
    classifier: PageClassifier

    def read(self, page: Page) -> Extraction:
        run = PageRun(page, self.site)
        slots = next(iter(run.records(self.transducer, page.root)), [])
        found = self._records(slots, run)
        fit = self.classifier.judge(run, self.transducer, slots)
        if fit < LEAST_FIT:
            return Extraction(False, fit)
        return Extraction(
            True,
            fit,
            [_record(record) for record, _ in found],
            [round(confidence, 3) for _, confidence in found],
            locate=lambda: [list(_locations(record, "")) for record, _ in found],
        )

    @property
    def reads_lists(self) -> bool:
        return not all(state.path for state in self.transducer.states)

    def _records(self, slots: list[Slot], run: PageRun) -> list[tuple[list[Slot], float]]:
        if not self.reads_lists:
            return [(slots, evidence(self.transducer, slots))] if slots else []
        if len(self.transducer.states) > 1:
            slots = sorted(slots, key=lambda slot: run.windows.order(slot.position))
        shared = {slot.state.name: slot for slot in reversed(slots) if slot.state.path}
        found = []
        for slot in slots:
            if slot.state.inner is None:
                shared[slot.state.name] = slot
                continue
            for record, strength in zip(slot.records, slot.strengths, strict=True):
                confidence = strength * chance(slot.logit) ** 0.5
                found.append(([*shared.values(), *record], confidence))
        return found


def _record(slots: list[Slot]) -> Record:
    record: Record = {}
    for slot in slots:
        state = slot.state
        if slot.values and not state.many and len(state.path) == 1:
            record.setdefault(state.name, slot.values[0])
            continue
        items: list[Any] = slot.values or [_record(part) for part in slot.records]
        put(record, state.path, items, state.many)
    return record


def _locations(slots: list[Slot], prefix: str) -> Iterator[Location]:
    for slot in slots:
        element, _, attribute = slot.position
        name = prefix + slot.state.name
        yield from (Location(name, value, element, attribute) for value in slot.values)
        for record in slot.records:
            yield from _locations(record, f"{name}.")
