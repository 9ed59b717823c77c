"""The chance that a record is wholly right.

One logistic model gives each field's chance from the evidence for it. A second corrects their
product for what concerns the record as a whole. Both are fitted across sites.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from wiescrapy.records.models import Linear, sigmoid, weigh
from wiescrapy.values.shapes import form
from wiescrapy.wrapper.profile import Profile
from wiescrapy.wrapper.reading.analysis import Analysis, FoundRecord
from wiescrapy.wrapper.reading.best_path import Match

CEILING = "ceiling_of_one_example"
"""Stored among the record's weights."""

_LENGTH_RATIO = 3
_LOGIT_RANGE = 6.0


class FieldEvidence(NamedTuple):
    """The features of one field of one record. The names are those of the weights."""

    bias: float = 1
    in_list: float = 0
    missing: float = 0
    missing_alone: float = 0
    """It is missing, though every example had it or most records on this page do."""
    margin: float = 0
    sure: float = 0
    routed: float = 0
    rivals: float = 0
    cut: float = 0
    copied: float = 0
    many: float = 0
    blocks: float = 0
    weakest_block: float = 0
    runner_up: float = 0
    groups: float = 0
    unusual: float = 0
    agrees: float = 0
    differs: float = 0
    overrules: float = 0
    repeated: float = 0
    outvoted: float = 0
    contested: float = 0
    outpriced: float = 0
    labelled: float = 0
    """It stands beside the examples' label."""
    unlabelled: float = 0
    """The examples had a label, and it has not."""
    guessed: float = 0
    """It is cut out of a text, with no label and no fixed words round it."""
    prose: float = 0


_EXACT = FieldEvidence(margin=1, sure=1, routed=1, agrees=1)
"""What a selector or a key in JSON gives is as sure as a value can be."""


@dataclass
class ConfidenceModel:
    field_weights: Linear
    record_weights: Linear
    pages: int = 1
    """How many pages had example records."""
    read_back: float = 1.0
    """The share of the example values that the wrapper reads back."""

    @cached_property
    def _log_chance(self) -> Callable[[FieldEvidence], float]:
        @lru_cache(maxsize=4096)
        def log_chance(evidence: FieldEvidence) -> float:
            return math.log(sigmoid(weigh(self.field_weights, evidence._asdict())) + 1e-9)

        return log_chance

    def confidences(
        self, analysis: Analysis, evidence: Sequence[Mapping[str, FieldEvidence]], is_list: bool
    ) -> list[float]:
        known: dict[tuple[float, float], float] = {}
        confidences = []
        for record, fields in zip(analysis.records, evidence, strict=True):
            key = sum(map(self._log_chance, fields.values())), record.strength
            if key not in known:
                features = self.record_features(*key, analysis.fit, is_list)
                known[key] = round(record_chance(self.record_weights, features), 3)
            confidences.append(known[key])
        return confidences

    def record_features(
        self, log_chance: float, strength: float, fit: float, is_list: bool
    ) -> dict[str, float]:
        product = min(math.exp(log_chance), 0.999)
        return {
            "bias": 1.0,
            "fields": max(math.log(product / (1 - product) + 1e-9), -_LOGIT_RANGE),
            "is_list": is_list,
            "weak_record": (1 - strength) * is_list,
            "weak_fit": 1 - fit,
            "several_pages": self.pages > 1,
            "not_read_back": self.read_back < 1,
        }


def record_chance(weights: Linear, features: Mapping[str, float]) -> float:
    """One example cannot show what varies, so its surest records are right only so often."""
    chance = sigmoid(weigh(weights, features))
    has_one_example = not (features["several_pages"] or features["is_list"])
    return min(chance, weights.get(CEILING, 1)) if has_one_example else chance


def field_evidence(
    records: Sequence[FoundRecord],
    profiles: Mapping[str, Profile],
    required: Mapping[str, bool],
    is_list: bool,
) -> list[dict[str, FieldEvidence]]:
    """Return the evidence for each field of each record. `required` names the fields."""
    known: dict[Hashable, FieldEvidence] = {}
    found = []
    for record in records:
        matches: dict[str, list[Match]] = {}
        for match in record.matches:
            matches.setdefault(match.state.name, []).append(match)
        fields = {}
        for name, own in matches.items():
            first = own[0]
            unusual = bool(first.values) and _is_unusual(
                profiles.get(name), first.values[0], is_list
            )
            key = name, first.logit, first.routed, first.rivals, unusual, len(own) > 1
            if not is_list or key not in known:
                known[key] = _of_matches(own, unusual, is_list)
            fields[name] = known[key]
        for name, said in record.testimony.items():
            kept = fields.get(name) if name not in record.given else None
            features: dict[str, Any] = {said: 1}
            fields[name] = (kept or FieldEvidence(missing=said == "differs"))._replace(**features)
        for name, given in record.given.items():
            if not given.values:
                fields.pop(name, None)
            elif given.source != "witness":
                fields[name] = _EXACT
        found.append(fields)
    present = Counter(name for fields in found for name in fields)
    for name, is_required in required.items():
        alone = is_required or 2 * present[name] > len(found)
        missing = FieldEvidence(in_list=is_list, missing=1, missing_alone=alone)
        for fields in found if present[name] < len(found) else ():
            fields.setdefault(name, missing)
    return found


def _of_matches(matches: Sequence[Match], unusual: bool, is_list: bool) -> FieldEvidence:
    state, weakest = matches[0].state, min(matches, key=lambda match: match.logit)
    if state.items:
        return FieldEvidence(
            blocks=1,
            weakest_block=_clipped(weakest.logit),
            runner_up=_clipped(weakest.runner_up),
            groups=len({match.position.element.getparent() for match in matches}) > 1,
        )
    cutter = state.reader and state.reader.cutter
    is_labelled = state.verdict(weakest.position) == "same"
    return FieldEvidence(
        in_list=is_list,
        margin=round(min(max(weakest.logit / max(state.opens.typical, 1), -1), 1), 2),
        sure=weakest.is_sure,
        routed=weakest.routed,
        rivals=weakest.rivals > 0,
        cut=bool(cutter),
        copied=state.copied,
        many=state.many,
        unusual=unusual,
        labelled=is_labelled,
        unlabelled=bool(state.label) and not is_labelled,
        guessed=bool(cutter and not cutter.affixes and not is_labelled),
        prose=bool(state.reader and state.reader.extent.prose),
    )


def _clipped(logit: float) -> float:
    return min(max(logit / _LOGIT_RANGE, -1), 1)


def _is_unusual(profile: Profile | None, text: str, is_list: bool) -> bool:
    if profile is None:
        return False
    fair = profile.shortest <= _LENGTH_RATIO * len(text) <= _LENGTH_RATIO**2 * profile.longest
    return not (fair and (is_list or form(text) in profile.forms))
