"""Whether a page is of the examples' kind.

The transducer's own evidence decides when it is plain. Otherwise it is weighed with the landmarks
that stood near the example values, none of which depends on class names or enclosing elements.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wiescrapy.page import Element
from wiescrapy.page.tokens import UNSEEN
from wiescrapy.wrapper.networks import chance
from wiescrapy.wrapper.reading.best_path import Slot
from wiescrapy.wrapper.reading.running import PageRun, evidence
from wiescrapy.wrapper.reading.shapes import key, kind, shape
from wiescrapy.wrapper.reading.transducer import Transducer
from wiescrapy.wrapper.reading.windows import NEUTRAL, names_of, text_role

LEAST_FIT = 0.55

_HEADINGS = ("h1", "h2", "h3", "h4")
BOILERPLATE_TAGS = frozenset({"head", "nav", "footer"})
_PARTS = frozenset({"img", "input", "textarea", "select", "video"})
_ROLE_WEIGHTS = {"label": 2.0, "phrase": 0.7, "data": 0.15}
_LABEL = re.compile(r"[^\d:：]{2,24}[:：](?!/)")
_PLAIN_FIELDS = 3
_TRUST_IN_FIELDS = (0.2, 0.2, 0.3, 0.45)


@dataclass
class PageClassifier:
    landmarks: dict[str, float]
    names: dict[str, float]
    """The class names and ids near the values, which count unless the site has renamed them."""
    forms: list[str]
    """Every kind of element that the example pages had."""
    headings: list[str]
    """On list pages: the tag of the last heading before the records."""
    holders: list[str]
    """On list pages: the names of the elements that always held the records."""
    counterexamples: list[list[str]]
    """For each page to give nothing for, the landmarks that no other example had."""

    def judge(self, run: PageRun, transducer: Transducer, slots: list[Slot]) -> float:
        """Return the fit, from 0 to 1."""
        records = [slot for slot in slots if not slot.state.path]
        single = all(state.path for state in transducer.states)
        if not single and not records:
            return 0.0
        strength = _field_evidence(transducer, slots) if single else _list_evidence(records)
        doubt = 0.0 if single else self._misplaced(run, record_holder(records[0]))
        if (
            not self.counterexamples
            and not doubt
            and _is_plain(transducer, slots, run.search.classless)
        ):
            return round(0.5 + strength / 2, 3)
        if run.search.is_foreign and not _is_routed(transducer, slots):
            return 0.0
        skipped = set(map(record_holder, records))
        marks = {mark for mark, _, _ in landmarks(run.page.root, skipped)}
        if any(2 * len(marks.intersection(other)) > len(other) for other in self.counterexamples):
            return 0.0
        recall = _recall(self.landmarks, marks, strength)
        if not run.search.classless:
            recall = (recall + _recall(self.names, run.search.names, recall)) / 2
        if single:
            trust = _TRUST_IN_FIELDS[min(transducer.required.bit_count(), _PLAIN_FIELDS)]
            fit = max(trust * strength + (1 - trust) * recall, recall - 0.2)
        else:
            novel = sum(mark[0] == "<" for mark in marks.difference(self.forms))
            fit = strength - doubt - 0.3 * min(novel / 4, 1) - (0.2 + doubt / 2) * (1 - recall)
        return round(max(fit, 0.0), 3)

    def _misplaced(self, run: PageRun, record: Element) -> float:
        """How unlike the examples' a list's place is, as that of related products would be."""
        doubt = 0.25 * (heading_before(record) not in self.headings)
        if not run.search.classless and self.holders:
            doubt += 0.25 * (not set(self.holders) <= names_above(record, 250))
        return doubt


def record_holder(slot: Slot) -> Element:
    """Return a record's element; for a run of records, the lowest that holds them all."""
    if len(slot.records) < 2:
        return slot.position.element
    first, last = slot.records[0][0].position.element, slot.records[-1][-1].position.element
    lineage = {first, *first.iterancestors()}
    return next(element for element in (last, *last.iterancestors()) if element in lineage)


def _recall(weights: dict[str, float], present: set[str], default: float) -> float:
    total = sum(weights.values())
    return sum(weights[mark] for mark in weights if mark in present) / total if total else default


def landmarks(root: Element, skipped: set[Element]) -> Iterator[tuple[str, float, Element]]:
    """Yield the forms (`<tr/td number`) and the texts (`=price:`) of a page, with their worth."""
    stack = [(root, "", "")]
    while stack:
        element, outer, inner = stack.pop()
        tag = element.tag
        if tag in UNSEEN or tag in BOILERPLATE_TAGS or element in skipped:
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


def _field_evidence(transducer: Transducer, slots: list[Slot]) -> float:
    """A field that could as well be read in many places is a sign of a list page."""
    return evidence(transducer, [slot for slot in slots if slot.rivals < 3])


def _list_evidence(slots: list[Slot]) -> float:
    strengths = [(chance(s.logit) + 2 * strength) / 3 for s in slots for strength in s.strengths]
    return sorted(strengths)[len(strengths) // 2] if strengths else 0.0


def _is_plain(transducer: Transducer, slots: list[Slot], classless: bool) -> bool:
    """Whether enough fields stand, beyond doubt, just where the examples' stood."""
    if all(state.path for state in transducer.states):
        return not classless and _is_routed(transducer, slots, _PLAIN_FIELDS)
    records = [slot for slot in slots if not slot.state.path]
    return not classless and _is_routed(transducer, slots) and _list_evidence(records) > 0.8


def _is_routed(transducer: Transducer, slots: list[Slot], least: int = 1) -> bool:
    sure = {s.state.name for s in slots if s.routed and not s.rivals and s.is_sure}
    return len(sure) >= max(least, 0.7 * transducer.required.bit_count())


def heading_before(record: Element) -> str:
    for element in record, *record.iterancestors():
        for sibling in element.itersiblings(preceding=True):
            if headings := list(sibling.iter(*_HEADINGS)):
                return headings[-1].tag
    return ""


def names_above(record: Element, levels: int) -> set[str]:
    names: set[str] = set()
    for element in list(record.iterancestors())[:levels]:
        names.update(names_of(element.get("class"), element.get("id")))
    return names
