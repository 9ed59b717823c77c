"""Alignment, windows and cutting: what one page of a site says about the next.

The truth gives values and not places. A value's place is taken to be the one that holds the
field on the site's other pages too.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import permutations
from statistics import mean
from typing import TypeAlias

import numpy as np

from benchmarks.wrapper_corpus import Site
from training.wrapper_priors.fitting import START, Choice, fit_ranking, matrix, named
from wiescrapy.errors import InputError
from wiescrapy.page import is_visible
from wiescrapy.records.models import Linear
from wiescrapy.wrapper.learning.alignment_features import (
    is_in_other_card,
    occurrence_features,
    place_kind,
)
from wiescrapy.wrapper.learning.cutter import Cut, cut_group, cut_windows
from wiescrapy.wrapper.learning.layout import Fragment, lay_out
from wiescrapy.wrapper.learning.placing import place_examples
from wiescrapy.wrapper.learning.priors import Priors
from wiescrapy.wrapper.learning.training import Trainer
from wiescrapy.wrapper.learning.values import Sample
from wiescrapy.wrapper.reading.transition import Window
from wiescrapy.wrapper.reading.values import ValueReader
from wiescrapy.wrapper.schema import Column, find_columns
from wiescrapy.wrapper.weights import Weights

_ALIGNED_PAGES = 8
_MOST_RECORDS = 6
_MOST_RIVALS = 30
_PSEUDO_COUNT = 400.0
"""How many sites the starting value of a stability counts for."""
_RIDGE = 10.0
_WINDOW_RIDGE = 60.0

Alignments: TypeAlias = list[tuple[list[dict[str, float]], list[bool]]]
Group: TypeAlias = Callable[[str], str | None]


@dataclass
class Transfer:
    """How the features of one page's examples fare on another page, by group."""

    rows: list[dict[str, float]]
    """For each candidate there, the share of each group that it matches."""
    right: list[bool]
    held: dict[str, float]
    """For each group, the share of one example's features that a right candidate has."""


@dataclass
class Observations:
    windows: list[Transfer] = field(default_factory=list)
    cutting: list[Transfer] = field(default_factory=list)


class _Recorder(Trainer):
    """Keeps the windows that a trainer would learn from."""

    def __init__(self, weights: Weights):
        super().__init__("logistic", weights)
        self.windows: dict[str, tuple[Sequence[Window], Sequence[Window], Priors]] = {}
        self.cuts: dict[str, tuple[list[Cut], bool]] = {}

    def reader(self, samples: Sequence[Sample], column: Column) -> tuple[ValueReader, list[Cut]]:
        reader, cuts = super().reader(samples, column)
        if reader.cutter:
            self.cuts[column.name] = cuts, reader.cutter.by_character
        return reader, cuts

    def transitions(self, column, positives, negatives, refused, priors):
        # Long lists are left to the items' network.
        if column.inner or len(positives) <= _MOST_RECORDS:
            self.windows[column.name] = positives, negatives, priors
        return None, None


def observe(site: Site, weights: Weights) -> Observations:
    examples = [e for e in site.examples(3 if site.kind == "detail" else 2) if e.records]
    examples = [
        replace(e, records=e.records[:: len(e.records) // _MOST_RECORDS + 1]) for e in examples
    ]
    columns = find_columns([dict(record) for e in examples for record in e.records])
    found = Observations()
    try:
        scopes = place_examples(examples, columns, weights.alignment)
        recorders = [_record(scope, columns, site.kind, weights) for scope in scopes]
    except InputError:
        return found
    for one, other in permutations(recorders, 2):
        for name in sorted(one.windows.keys() & other.windows.keys()):
            (good, bad, priors), there = one.windows[name], other.windows[name]
            found.windows += _transfer(good, bad, there[0], there[1], priors.group_of)
        for name in sorted(one.cuts.keys() & other.cuts.keys()):
            cuts, by_character = one.cuts[name]
            here, there = (
                cut_windows(cuts, by_character),
                cut_windows(other.cuts[name][0], by_character),
            )
            for side, start in ("<", 0), (">", 2):
                windows = *here[start : start + 2], *there[start : start + 2]
                found.cutting += _transfer(*windows, partial(cut_group, outside=side))
    return found


def _record(scope: Fragment, columns: Sequence[Column], kind: str, weights: Weights) -> _Recorder:
    recorder = _Recorder(weights)
    if kind == "detail":
        recorder.transducer([scope], columns)
    elif layout := lay_out([scope], repeats=True):
        recorder.record_state([scope], layout, Column((), True, list(columns)), True)
    return recorder


def observe_alignment(site: Site, weights: Weights) -> Alignments:
    """Return each value's occurrences. The right ones hold the field on the most other pages."""
    examples = [e for e in site.examples(_ALIGNED_PAGES) if e.records and site.kind == "detail"]
    columns = find_columns([dict(record) for e in examples for record in e.records])
    records = []
    for example in examples:
        with suppress(InputError):
            records += place_examples([example], columns, weights.alignment)[0].records
    choices = []
    for column in (column for column in columns if not column.many):
        own = [(r, r.index.find(r.values[column][0].value)) for r in records if column in r.values]
        holding = Counter(
            kind
            for record, found in own
            for kind in {
                place_kind(record.index, column, each)
                for each in found
                if not occurrence_features(record.index, column, each)["respaced"]
            }
        )
        for record, found in own[:3]:
            index, found = record.index, found[:_MOST_RIVALS]
            # People copy what they see, so an attribute is right only if no text is as good.
            merits = [
                (
                    holding[place_kind(index, column, o)],
                    not o.position.attribute and is_visible(o.position.element),
                )
                for o in found
            ]
            right = [merit == max(merits) for merit in merits]
            pivot = next((held[0] for c, held in record.values.items() if c is not column), None)
            if pivot and max(merits)[0] > 1 and not all(right):
                rows = [
                    occurrence_features(index, column, each)
                    | {"other_card": is_in_other_card(index, each, pivot)}
                    for each in found
                ]
                choices.append((rows, right))
    return choices


def _transfer(
    good: Sequence[Window],
    bad: Sequence[Window],
    right: Sequence[Window],
    wrong: Sequence[Window],
    group_of: Group,
) -> list[Transfer]:
    if not good or not right:
        return []
    groups = {f: group for f in dict.fromkeys(good[0]) if (group := group_of(f))}
    elsewhere = Counter(f for window in bad for f in groups.keys() & window)
    rarity = {f: 1 - math.log(elsewhere[f] + 1) / math.log(len(bad) + 2) for f in groups}
    totals, sizes = defaultdict[str, float](float), Counter(groups.values())
    for feature, group in groups.items():
        totals[group] += rarity[feature]

    def matched(window: Window) -> dict[str, float]:
        row = defaultdict[str, float](float)
        for feature in sorted(groups.keys() & window):
            row[groups[feature]] += rarity[feature] / max(totals[groups[feature]], 1)
        return dict(row)

    rivals = sorted(map(matched, wrong), key=lambda row: -sum(row.values()))[:_MOST_RIVALS]
    target = right[len(right) // 2]
    held = Counter(groups[feature] for feature in groups.keys() & target)
    shares = {group: held[group] / size for group, size in sizes.items()}
    return [Transfer([matched(target), *rivals], [True] + [False] * len(rivals), shares)]


def fit_alignment(sites: Sequence[Alignments]) -> Linear:
    """Distances keep their starting weights. They matter on lists, which are not observed."""
    names, start = list(START["alignment"]), np.array(list(START["alignment"].values()), float)
    choices = [
        Choice(matrix(rows, names), np.array(right), len(site) ** -0.5)
        for site in sites
        for rows, right in site
    ]
    return named(names, fit_ranking(choices, start, _RIDGE))


def transfer_choices(sites: Sequence[list[Transfer]], names: Sequence[str]) -> list[Choice]:
    return [
        Choice(matrix(each.rows, names), np.array(each.right), len(site) ** -0.5)
        for site in sites
        for each in site
    ]


def fit_priors(sites: Sequence[list[Transfer]], part: str) -> dict[str, tuple[float, float]]:
    """Return each group's weight and stability.

    A transition scales a feature by its weight times the root of its stability, and under the L2
    penalty its say in the logit goes with the square of that. That say is what is fitted.
    """
    names, (weights, stability) = list(START[part]), np.array(list(START[part].values())).T
    say = weights**2 * stability
    held = defaultdict(list)
    for site in sites:
        for group in {group for each in site for group in each.held}:
            held[group].append(mean(each.held[group] for each in site if group in each.held))
    sums, counts = (np.array([total(held[name]) for name in names]) for total in (sum, len))
    stability = np.minimum((sums + _PSEUDO_COUNT * stability) / (counts + _PSEUDO_COUNT), 0.95)
    fitted = fit_ranking(transfer_choices(sites, names), say, _WINDOW_RIDGE)
    # The search's thresholds are on logits, so only the proportions may change.
    weights = np.sqrt(fitted * say.sum() / fitted.sum() / stability)
    return {
        name: (round(float(weight), 3), round(float(chance), 3))
        for name, weight, chance in zip(names, weights, stability, strict=True)
    }
