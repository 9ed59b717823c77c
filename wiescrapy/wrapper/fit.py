"""Whether a page is of the examples' kind.

The transducer's own evidence decides when it is plain. Otherwise it is weighed with the landmarks
that stood near the example values, none of which depends on class names or enclosing elements.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wiescrapy.page import Element
from wiescrapy.page.tokens import UNSEEN
from wiescrapy.wrapper.best_path import Slot
from wiescrapy.wrapper.layout import Fragment, Layout, lowest_common
from wiescrapy.wrapper.networks import chance
from wiescrapy.wrapper.positions import elements
from wiescrapy.wrapper.running import Run, evidence
from wiescrapy.wrapper.search import Site
from wiescrapy.wrapper.shapes import key, kind, shape
from wiescrapy.wrapper.transducer import Transducer
from wiescrapy.wrapper.windows import NEUTRAL, names_of, text_role

LEAST_FIT = 0.55

_HEADINGS = ("h1", "h2", "h3", "h4")
_CHROME = frozenset({"head", "nav", "footer"})
_PARTS = frozenset({"img", "input", "textarea", "select", "video"})
_ROLE_WEIGHTS = {"label": 2.0, "phrase": 0.7, "data": 0.15}
_LABEL = re.compile(r"[^\d:：]{2,24}[:：](?!/)")
_MOST_LANDMARKS = 80
_REACH = 30
_PLAIN_FIELDS = 3
_TRUST_IN_FIELDS = (0.2, 0.2, 0.3, 0.45)


@dataclass
class Habitat:
    landmarks: dict[str, float]
    names: dict[str, float]
    """The class names and ids near the values, which count unless the site has renamed them."""
    forms: list[str]
    """Every kind of element that the example pages had."""
    headings: list[str]
    """On list pages: the tag of the last heading before the records."""
    holders: list[str]
    """On list pages: the names of the elements that always held the records."""
    strangers: list[list[str]]
    """For each page to give nothing for, the landmarks that no other example had."""

    def judge(self, run: Run, transducer: Transducer, slots: list[Slot]) -> float:
        """Return the fit, from 0 to 1."""
        records = [slot for slot in slots if not slot.state.path]
        single = all(state.path for state in transducer.states)
        if not single and not records:
            return 0.0
        strength = _field_evidence(transducer, slots) if single else _list_evidence(records)
        doubt = 0.0 if single else self._misplaced(run, _holder(records[0]))
        if not self.strangers and not doubt and _is_plain(transducer, slots, run.search.blind):
            return round(0.5 + strength / 2, 3)
        if run.search.is_foreign and not _is_routed(transducer, slots):
            return 0.0
        skipped = set(map(_holder, records))
        marks = {mark for mark, _, _ in landmarks(run.page.root, skipped)}
        if any(2 * len(marks.intersection(other)) > len(other) for other in self.strangers):
            return 0.0
        recall = _recall(self.landmarks, marks, strength)
        if not run.search.blind:
            recall = (recall + _recall(self.names, run.search.names, recall)) / 2
        if single:
            trust = _TRUST_IN_FIELDS[min(transducer.required.bit_count(), _PLAIN_FIELDS)]
            fit = max(trust * strength + (1 - trust) * recall, recall - 0.2)
        else:
            novel = sum(mark[0] == "<" for mark in marks.difference(self.forms))
            fit = strength - doubt - 0.3 * min(novel / 4, 1) - (0.2 + doubt / 2) * (1 - recall)
        return round(max(fit, 0.0), 3)

    def _misplaced(self, run: Run, record: Element) -> float:
        """How unlike the examples' a list's place is, as that of related products would be."""
        doubt = 0.25 * (_heading_before(record) not in self.headings)
        if not run.search.blind and self.holders:
            doubt += 0.25 * (not set(self.holders) <= _names_above(record, 250))
        return doubt


def learn_habitat(
    scopes: Sequence[Fragment], layout: Layout | None, transducer: Transducer, site: Site
) -> Habitat:
    labelled = [scope for scope in scopes if scope.records]
    weights: defaultdict[str, list[float]] = defaultdict(list)
    known: set[str] = set()
    firsts = []
    for scope in labelled:
        skipped: set[Element] = set()
        if layout is not None:
            slots = Run(scope.index.page, site).records(transducer, scope.root)
            roots = [_holder(slot) for r in slots for slot in r if not slot.state.path]
            roots += [
                fragment.root for fragment in layout.fragments if fragment.index is scope.index
            ]
            firsts += roots[:1]
            skipped = set(roots)
        known.update(mark for mark, _, _ in landmarks(scope.root, skipped))
        for mark, weight in _weigh(scope, skipped).items():
            weights[mark].append(weight)
    others = [{m for m, _, _ in landmarks(s.root, set())} for s in scopes if not s.records]
    common = {
        mark: min(found) * (1 if len(labelled) == 1 or mark[0] != "=" else 2)
        for mark, found in weights.items()
        if len(found) == len(labelled) and not any(mark in marks for marks in others)
    }
    holders = set.intersection(*(_names_above(first, 2) for first in firsts)) if firsts else set()
    return Habitat(
        _heaviest({mark: weight for mark, weight in common.items() if mark[0] in "<="}),
        _heaviest({mark: weight for mark, weight in common.items() if mark[0] in ".#"}),
        sorted(mark for mark in known if mark[0] == "<"),
        sorted({_heading_before(first) for first in firsts}),
        sorted(holders),
        [sorted(marks - known)[:_MOST_LANDMARKS] for marks in others if marks - known],
    )


def _holder(slot: Slot) -> Element:
    """Return a record's element; for a run of records, the lowest that holds them all."""
    if len(slot.records) < 2:
        return slot.position.element
    first, last = slot.records[0][0].position.element, slot.records[-1][-1].position.element
    lineage = {first, *first.iterancestors()}
    return next(element for element in (last, *last.iterancestors()) if element in lineage)


def _heaviest(weights: dict[str, float]) -> dict[str, float]:
    best = sorted(weights, key=lambda mark: (-weights[mark], mark))[:_MOST_LANDMARKS]
    return {mark: round(weights[mark], 3) for mark in sorted(best)}


def _recall(weights: dict[str, float], present: set[str], default: float) -> float:
    total = sum(weights.values())
    return sum(weights[mark] for mark in weights if mark in present) / total if total else default


def landmarks(root: Element, skipped: set[Element]) -> Iterator[tuple[str, float, Element]]:
    """Yield the forms (`<tr/td number`) and the texts (`=price:`) of a page, with their worth."""
    stack = [(root, "", "")]
    while stack:
        element, outer, inner = stack.pop()
        tag = element.tag
        if tag in UNSEEN or tag in _CHROME or element in skipped:
            continue
        if tag not in NEUTRAL:
            outer, inner = inner, tag
        if tag in _PARTS:
            yield f"<{tag} {element.get('type', '')}", 0.5, element
        texts = [element.text]
        for child in element:
            texts.append(child.tail)
            stack.append((child, outer, inner))
        for text in texts:
            if text and not text.isspace():
                keyed = key(text)
                linked = 0.15 if inner == "a" else 1.0
                yield f"<{outer}/{inner} {kind(shape(keyed))}", linked, element
                keyed = labelled[0] if (labelled := _LABEL.match(keyed)) else keyed
                yield f"={keyed}", _ROLE_WEIGHTS[text_role(keyed, tag)] * linked, element


def _weigh(scope: Fragment, records: set[Element]) -> dict[str, float]:
    """Weigh a page's landmarks by their nearness to its values."""
    index = scope.index
    found = [occurrence for record in scope.records for _, occurrence in record.occurrences()]
    values = {f"={key(occurrence.value)}" for occurrence in found}
    ticks = [index.opened[r] for r in records] + [index.closed[r] for r in records]
    ticks = sorted(ticks or [occurrence.tick for occurrence in found])
    home = lowest_common(scope.records[0])
    if records:
        home = index.enclosing(index.enclosing(home, ticks[0]), ticks[-1])
    weights: dict[str, float] = {}
    own = {occurrence.position.element for occurrence in found if not occurrence.spare}
    named = [
        (name, 1.0, element)
        for element in elements(scope.root)
        if records.isdisjoint((element, *element.iterancestors()))
        and not index.holds(element, ticks[0])
        for name in names_of(element.get("class"), element.get("id"))
    ]
    for mark, worth, element in [*landmarks(scope.root, records), *named]:
        if mark not in values and element not in own and not _is_frame(element, home):
            tick = index.opened[element]
            place = bisect_left(ticks, tick)
            distance = min(abs(tick - near) for near in ticks[max(place - 1, 0) : place + 1])
            weight = worth * math.exp(-distance / _REACH) * (1 if index.holds(home, tick) else 0.4)
            weights[mark] = max(weights.get(mark, 0.0), weight)
    return {mark: weight for mark, weight in weights.items() if weight > 0.002}


def _is_frame(element: Element, home: Element) -> bool:
    """Whether an element is what any page of the site would have round its content."""
    if next(home.iterancestors("header"), None) is None:
        return any(
            above.tag in {"header", *_CHROME} for above in (element, *element.iterancestors())
        )
    return False


def _field_evidence(transducer: Transducer, slots: list[Slot]) -> float:
    """A field that could as well be read in many places is a sign of a list page."""
    return evidence(transducer, [slot for slot in slots if slot.rivals < 3])


def _list_evidence(slots: list[Slot]) -> float:
    strengths = [(chance(s.logit) + 2 * strength) / 3 for s in slots for strength in s.strengths]
    return sorted(strengths)[len(strengths) // 2] if strengths else 0.0


def _is_plain(transducer: Transducer, slots: list[Slot], blind: bool) -> bool:
    """Whether enough fields stand, beyond doubt, just where the examples' stood."""
    if all(state.path for state in transducer.states):
        return not blind and _is_routed(transducer, slots, _PLAIN_FIELDS)
    records = [slot for slot in slots if not slot.state.path]
    return not blind and _is_routed(transducer, slots) and _list_evidence(records) > 0.8


def _is_routed(transducer: Transducer, slots: list[Slot], least: int = 1) -> bool:
    sure = {s.state.name for s in slots if s.routed and not s.rivals and s.is_sure}
    return len(sure) >= max(least, 0.7 * transducer.required.bit_count())


def _heading_before(record: Element) -> str:
    for element in record, *record.iterancestors():
        for sibling in element.itersiblings(preceding=True):
            if headings := list(sibling.iter(*_HEADINGS)):
                return headings[-1].tag
    return ""


def _names_above(record: Element, levels: int) -> set[str]:
    names: set[str] = set()
    for element in list(record.iterancestors())[:levels]:
        names.update(names_of(element.get("class"), element.get("id")))
    return names
