"""Whether a page is of the examples' kind.

The transducer's own evidence decides when it is plain. Otherwise it is weighed with the landmarks
that stood near the example values, none of which depends on class names or enclosing elements.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from lxml import etree

from wiescrapy.page import Element, Page
from wiescrapy.records.models import Linear, sigmoid, weigh
from wiescrapy.values.shapes import key, kind, shape
from wiescrapy.wrapper.reading.analysis import FOREIGN, Analysis, FoundRecord
from wiescrapy.wrapper.reading.best_path import Match
from wiescrapy.wrapper.reading.nodes import NEUTRAL, names_of
from wiescrapy.wrapper.reading.roles import text_role
from wiescrapy.wrapper.reading.running import PageRun, evidence
from wiescrapy.wrapper.reading.transducer import Transducer

LEAST_FIT = 0.5

_HEADINGS = ("h1", "h2", "h3", "h4")
_LEFT_OUT = frozenset({"head", "nav", "footer"})
_PARTS = frozenset({"img", "input", "textarea", "select", "video"})
_ROLE_WEIGHTS = {"label": 2.0, "phrase": 0.7, "data": 0.15}
_LABEL = re.compile(r"[^\d:：]{2,24}[:：](?!/)")
_PLAIN_FIELDS = 3
_FULL_LIST = 12
_NEARLY_ALL = 0.9
_FIRST_LEAST_FIT = 0.55
_TEXTS = etree.XPath("count(.//text()[normalize-space()])")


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
    """Before version 3: for each page to give nothing for, the landmarks that no other had."""
    record_share: float = 0.0
    """On list pages: the share of the page's texts that stood in the records."""

    def judge(
        self,
        run: PageRun,
        transducer: Transducer,
        matches: list[Match],
        found: list[FoundRecord],
        weights: Linear,
    ) -> Analysis:
        """Return the records that were `found` in `matches`, with the page's fit from 0 to 1."""
        if not found:
            return Analysis([], 0.0, "nothing on it is like the examples' values")
        records = [match for match in matches if not match.state.path]
        strength = _list_evidence(records) if records else _field_evidence(transducer, matches)
        features = self._misplaced(run, record_holder(records[0])) if records else {}
        is_plain = _is_plain(transducer, matches, run.search.classless)
        if is_plain and not self.counterexamples and not any(features.values()):
            reason = "its values stand beyond doubt where the examples' stood"
            return Analysis(found, round(0.5 + strength / 2, 3), reason)
        present = {
            landmark for landmark, _, _ in landmarks(run.page, set(map(record_holder, records)))
        }
        if any(2 * len(present.intersection(other)) > len(other) for other in self.counterexamples):
            return Analysis(found, 0.0, "it is like a page that the examples give nothing for")
        recall = _recall(self.landmarks, present, strength)
        # A page with none of the class names has renamed them, or fails on its landmarks too.
        names = (
            not run.search.classless and _recall(self.names, run.search.names, recall)
        ) or recall
        forms = {landmark for landmark in present if landmark[0] == "<"}
        testimony = found[0].testimony
        witnessed = {name for name, said in testimony.items() if said in {"agrees", "overrules"}}
        fields = min(transducer.required.bit_count(), _PLAIN_FIELDS) / _PLAIN_FIELDS
        features |= {
            "bias": 1.0,
            "strength": strength,
            "strength_by_fields": strength * fields,
            "landmarks": recall,
            "names": names,
            "witnessed": min(len(witnessed), 2) / 2,
            "all_witnessed": len(witnessed) > 1
            and witnessed >= transducer.required_names
            and "agrees" in testimony.values(),
            "novel": len(forms.difference(self.forms)) / (len(forms) + 1),
        }
        if records:
            features["records"] = min(len(found), _FULL_LIST) / _FULL_LIST
            features["any_novel"] = min(len(forms.difference(self.forms)), 4) / 4
        if records and self.record_share:
            share = record_share(run.page, map(record_holder, records))
            smaller = features["smaller_list"] = (
                min(max(math.log(self.record_share / share), 0), 2) / 2
            )
            features["main_list"] = (
                (len(found) >= _FULL_LIST) * (1 - smaller) * (1 - features["novel"])
            )
        is_familiar = self.landmarks and recall >= _NEARLY_ALL and strength > LEAST_FIT
        if run.search.is_foreign and not (is_familiar or _is_routed(transducer, matches)):
            return Analysis(found, 0.0, FOREIGN, features)
        reason = (
            f"the networks' evidence is {strength:.2f}, and it has {recall:.0%} of the labels and "
            f"{names:.0%} of the class names that stood near the examples"
        )
        if features.get("other_heading") or features.get("other_holder"):
            reason += "; its list stands in another place than theirs"
        fit = sigmoid(weigh(weights, features)) if weights else _first_version_fit(features, fields)
        return Analysis(found, round(fit, 3), reason, features)

    def _misplaced(self, run: PageRun, record: Element) -> dict[str, float]:
        """How a list's place is unlike the examples', as that of related products would be."""
        has_holders = run.search.classless or set(self.holders) <= names_above(record, None)
        return {
            "other_heading": heading_before(record) not in self.headings,
            "other_holder": not has_holders,
        }


def _first_version_fit(features: dict[str, float], fields: float) -> float:
    """A file of version 1 has no weights, and takes the pages that it took when it was learned."""
    strength, recall = features["strength"], (features["landmarks"] + features["names"]) / 2
    if "records" in features:
        doubt = (features["other_heading"] + features["other_holder"]) / 4
        fit = strength - doubt - 0.3 * features["any_novel"] - (0.2 + doubt / 2) * (1 - recall)
    else:
        trust = (0.2, 0.2, 0.3, 0.45)[round(fields * _PLAIN_FIELDS)]
        fit = max(trust * strength + (1 - trust) * recall, recall - 0.2)
    return fit if fit >= _FIRST_LEAST_FIT else min(max(fit, 0.0), LEAST_FIT - 0.001)


def record_holder(match: Match) -> Element:
    """Return a record's element; for a run of records, the lowest that holds them all."""
    if len(match.records) < 2:
        return match.position.element
    first, last = match.records[0][0].position.element, match.records[-1][-1].position.element
    lineage = {first, *first.iterancestors()}
    return next(element for element in (last, *last.iterancestors()) if element in lineage)


def _recall(weights: dict[str, float], present: set[str], default: float) -> float:
    total = sum(weights.values())
    return (
        sum(weights[landmark] for landmark in weights if landmark in present) / total
        if total
        else default
    )


def landmarks(page: Page, skipped: set[Element]) -> Iterator[tuple[str, float, Element]]:
    """Yield the forms (`<tr/td number`) and the texts (`=price:`) of a page, with their worth."""
    texts, outside = page.texts, {*skipped, *page.root.iter(*_LEFT_OUT)}
    left_out = {number for each in outside for number in range(*texts.spans.get(each, (0, 0)))}
    for part in page.root.iter(*_PARTS):
        if part in texts.spans and outside.isdisjoint((part, *part.iterancestors())):
            yield f"<{part.tag} {part.get('type', '')}", 0.5, part
    for number, text in enumerate(texts.strings):
        if number not in left_out:
            element, keyed = texts.nodes[number].element, key(text)
            outer, inner = _last_tags(page.paths[element])
            linked = 0.15 if inner == "a" else 1.0
            yield f"<{outer}/{inner} {kind(shape(keyed))}", linked, element
            keyed = labelled[0] if (labelled := _LABEL.match(keyed)) else keyed
            yield f"={keyed}", _ROLE_WEIGHTS[text_role(keyed, element.tag)] * linked, element


@lru_cache(maxsize=4096)
def _last_tags(path: str) -> list[str]:
    return [tag for tag in f"/html{path}".split("/") if tag not in NEUTRAL][-2:]


def _field_evidence(transducer: Transducer, matches: list[Match]) -> float:
    """A field that could as well be read in many places is a sign of a list page."""
    return evidence(transducer, [match for match in matches if match.rivals < 3])


def _list_evidence(matches: list[Match]) -> float:
    strengths = [(sigmoid(s.logit) + 2 * strength) / 3 for s in matches for strength in s.strengths]
    return sorted(strengths)[len(strengths) // 2] if strengths else 0.0


def _is_plain(transducer: Transducer, matches: list[Match], classless: bool) -> bool:
    """Whether enough fields stand, beyond doubt, just where the examples' stood."""
    if all(state.path for state in transducer.states):
        return not classless and _is_routed(transducer, matches, _PLAIN_FIELDS)
    records = [match for match in matches if not match.state.path]
    return not classless and _is_routed(transducer, matches) and _list_evidence(records) > 0.8


def _is_routed(transducer: Transducer, matches: list[Match], least: int = 1) -> bool:
    sure = {s.state.name for s in matches if s.routed and not s.rivals and s.is_sure}
    return len(sure) >= max(least, 0.7 * transducer.required.bit_count())


def heading_before(record: Element) -> str:
    for element in record, *record.iterancestors():
        for sibling in element.itersiblings(preceding=True):
            if headings := list(sibling.iter(*_HEADINGS)):
                return headings[-1].tag
    return ""


def names_above(record: Element, levels: int | None) -> set[str]:
    names: set[str] = set()
    for element in list(record.iterancestors())[:levels]:
        names.update(names_of(element.get("class"), element.get("id")))
    return names


def record_share(page: Page, records: Iterable[Element]) -> float:
    def size(element: Element) -> float:
        return cast("float", _TEXTS(element))

    return round(max(sum(map(size, set(records))) / (size(page.root) + 1), 0.001), 3)
