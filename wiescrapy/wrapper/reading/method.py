"""The default method: a page's transducer, and the judgement of which pages it fits."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from wiescrapy.page import Element, Page
from wiescrapy.records.models import Linear, sigmoid
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.reading.analysis import Analysis, FoundRecord
from wiescrapy.wrapper.reading.best_path import Match
from wiescrapy.wrapper.reading.copies import Copy, compare_copies
from wiescrapy.wrapper.reading.embedded import DataField, DataMethod
from wiescrapy.wrapper.reading.fit import PageClassifier
from wiescrapy.wrapper.reading.offers import OfferWitness
from wiescrapy.wrapper.reading.pins import Pin
from wiescrapy.wrapper.reading.running import PageRun, evidence
from wiescrapy.wrapper.reading.search import SiteTemplate
from wiescrapy.wrapper.reading.transducer import Transducer
from wiescrapy.wrapper.reading.witness import testify
from wiescrapy.wrapper.schema import values_at


@dataclass
class BestPathMethod:
    transducer: Transducer
    """The page's: either the fields of its one record, or a state whose path is empty for its
    records, beside any fields that they share, such as a heading."""
    site: SiteTemplate
    classifier: PageClassifier
    fit_weights: Linear = field(default_factory=dict)
    witnesses: list[DataField] = field(default_factory=list)
    """Where the page's JSON-LD repeated the example values."""
    copies: list[Copy] = field(default_factory=list)
    data: DataMethod | None = None
    """Reads the fields that stood only in embedded data."""
    join: str = ""
    """On list pages, the field by which a record finds its twin in that data."""
    pins: list[Pin] = field(default_factory=list)
    offer: OfferWitness | None = None

    @property
    def reads_lists(self) -> bool:
        return not all(state.path for state in self.transducer.states)

    @cached_property
    def required(self) -> dict[str, bool]:
        """Each field of a record, and whether every example had it."""
        states = (s for outer in self.transducer.states for s in outer.fields)
        own = {state.name: state.required for state in states}
        return (
            {pin.name: False for pin in self.pins} | (self.data.required if self.data else {}) | own
        )

    def places(self) -> Iterator[tuple[str, str]]:
        yield from self.data.places() if self.data else ()
        yield from self.transducer.places()
        yield from ((pin.name, pin.selector) for pin in self.pins)

    def analyse(self, page: Page, prices: Container[str] = ()) -> Analysis:
        run = PageRun(page, self.site, prices)
        matches = next(iter(run.records(self.transducer, page.root)), [])
        found = self._records(matches, run)
        if found and self.witnesses:
            testify(self.witnesses, found[0], page)
        if found and self.copies:
            compare_copies(self.copies, found[0], page)
        if self.offer:
            check = self.offer.testify_in_list if self.reads_lists else self.offer.testify
            for record in found:
                check(record, page)
        if found and self.data:
            self._add_data(self.data, found, page)
        for pin in self.pins:
            for record, given in zip(found, pin.read(page, _extents(found)), strict=True):
                record.given[pin.name] = given
        return self.classifier.judge(run, self.transducer, matches, found, self.fit_weights)

    def _records(self, matches: list[Match], run: PageRun) -> list[FoundRecord]:
        if not self.reads_lists:
            strength = evidence(self.transducer, matches)
            return [FoundRecord(matches, run.page.root, strength)] if matches else []
        if len(self.transducer.states) > 1:
            matches = sorted(matches, key=lambda match: run.windows.order(match.position))
        shared = {match.state.name: match for match in reversed(matches) if match.state.path}
        found = []
        for match in matches:
            if match.state.inner is None or match.state.path:
                shared[match.state.name] = match
                continue
            for record in match.records:
                own = [*shared.values(), *record]
                found.append(FoundRecord(own, match.position.element, sigmoid(match.logit)))
        return found

    def _add_data(self, data: DataMethod, found: list[FoundRecord], page: Page) -> None:
        def key_of(record: FoundRecord) -> str:
            return fold(str(values_at(record.record(), self.join.split(".")))) if self.join else ""

        twins = defaultdict(list)
        for twin in data.analyse(page).records:
            twins[key_of(twin)].append(twin)
        for record in found:
            if waiting := twins.get(key_of(record)):
                twin = waiting.pop(0)
                record.given |= {name: g for name, g in twin.given.items() if name != self.join}


def _extents(found: Sequence[FoundRecord]) -> list[list[Element]]:
    """Return the elements of each record: its own, or its run among those of a whole list."""
    times = Counter(record.element for record in found)
    firsts = []
    for record in found:
        lineages = (
            (s.position.element, *s.position.element.iterancestors()) for s in record.matches
        )
        children = (e for lineage in lineages for e in lineage if e.getparent() is record.element)
        firsts.append(next(children, None) if times[record.element] > 1 else None)
    starts = set(firsts)
    return [
        [record.element]
        if first is None
        else [first, *takewhile(lambda sibling: sibling not in starts, first.itersiblings())]
        for record, first in zip(found, firsts, strict=True)
    ]
