"""The default method: a page's transducer, and the judgement of which pages it fits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wiescrapy.page import Page
from wiescrapy.wrapper.alignment import Placed
from wiescrapy.wrapper.best_path import Slot
from wiescrapy.wrapper.examples import Record
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.fit import LEAST_FIT, Habitat, learn_habitat
from wiescrapy.wrapper.frame import learn_frame, learn_wordings
from wiescrapy.wrapper.layout import Fragment, Layout, lay_out
from wiescrapy.wrapper.networks import NetworkName, chance
from wiescrapy.wrapper.running import Run, evidence
from wiescrapy.wrapper.schema import Column, put
from wiescrapy.wrapper.search import Site
from wiescrapy.wrapper.training import Trainer
from wiescrapy.wrapper.transducer import Transducer


@dataclass
class BestPathMethod:
    transducer: Transducer
    """The page's: either the fields of its one record, or a state whose path is empty for its
    records, beside any fields that they share, such as a heading."""
    site: Site
    habitat: Habitat

    def read(self, page: Page) -> Extraction:
        run = Run(page, self.site)
        slots = next(iter(run.records(self.transducer, page.root)), [])
        found = self._records(slots, run)
        fit = self.habitat.judge(run, self.transducer, slots)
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

    def _records(self, slots: list[Slot], run: Run) -> list[tuple[list[Slot], float]]:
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


def learn_best_path(
    scopes: Sequence[Fragment], columns: Sequence[Column], network: NetworkName
) -> BestPathMethod:
    trainer = Trainer(network)
    labelled = [scope for scope in scopes if scope.records]
    shared = _shared_columns(labelled, columns)
    own = [_only(scope, [c for c in columns if c not in shared]) for scope in scopes]
    layout = lay_out(own, repeats=bool(shared))
    if layout is None:
        rejecting = [scope for scope in scopes if scope.records or scope.rejected]
        transducer = trainer.transducer(rejecting, columns)
    else:
        column = Column((), True, [column for column in columns if column not in shared])
        states = [trainer.record_state(own, layout, column, required=True)]
        for column in shared:
            # A heading over a group of records is one of a list of such headings.
            groups = any(len(_places(scope, column)) > 1 for scope in labelled)
            outer = [_only(scope, [column]) for scope in labelled]
            state = trainer.value_state(outer, column, required=False, loops=groups)
            states.append(replace(state, recurs=groups))
        transducer = Transducer(states, [])
    site = _site(labelled, single=layout is None)
    if layout is not None:
        transducer.states[0].strict = _admits_strangers(scopes, layout, transducer, site)
    return BestPathMethod(transducer, site, learn_habitat(scopes, layout, transducer, site))


def _shared_columns(scopes: Sequence[Fragment], columns: Sequence[Column]) -> list[Column]:
    """Return the columns in which one text on the page serves several records."""
    shared = [
        column
        for column in columns
        if any(
            len(_places(scope, column)) < sum(column in record.values for record in scope.records)
            for scope in scopes
        )
    ]
    return shared if len(shared) < len(columns) else []


def _places(scope: Fragment, column: Column) -> set[object]:
    return {record.values[column][0].place for record in scope.records if column in record.values}


def _only(scope: Fragment, columns: Sequence[Column]) -> Fragment:
    def narrowed(records: list[Placed]) -> list[Placed]:
        kept = [
            replace(
                record,
                values={c: found for c, found in record.values.items() if c in columns},
                parts={c: parts for c, parts in record.parts.items() if c in columns},
            )
            for record in records
        ]
        return [record for record in kept if record.values or record.parts]

    return replace(scope, records=narrowed(scope.records), rejected=narrowed(scope.rejected))


def _site(scopes: Sequence[Fragment], single: bool) -> Site:
    pages = [scope.index.page for scope in scopes]
    records = [record for scope in scopes for record in scope.records]
    values = [found.position for record in records for _, found in record.occurrences()]
    # On a list page, unlabelled records hold values too.
    wordings = learn_wordings(pages, values) if single else []
    return Site(_names(records), learn_frame(pages), wordings)


def _names(records: Sequence[Placed]) -> list[str]:
    """Return the class names and ids that stand nearest the values in most records."""
    counts = Counter(
        name
        for record in records
        for name in {
            name
            for _, occurrence in record.occurrences()
            for name in record.index.windows.node(occurrence.position.element).far[-2:]
        }
    )
    return sorted(name for name, count in counts.items() if 2 * count > len(records))


def _admits_strangers(
    scopes: Sequence[Fragment], layout: Layout, transducer: Transducer, site: Site
) -> bool:
    """Whether taking the siblings of records for records contradicts the examples."""
    if layout.refused:
        return True
    known = layout.unknown | {fragment.root for fragment in layout.fragments}
    return any(
        slot.position.element not in known
        for scope in scopes
        if scope.records
        for record in Run(scope.index.page, site).records(transducer, scope.root)
        for slot in record
        if slot.records
    )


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
