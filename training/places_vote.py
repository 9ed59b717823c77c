"""Fits the place vote on real and generated sites, and writes models/places-vote/vote.json.

It also writes one model for each fold of sites, fitted without that fold, for benchmarks.places.
"""

from __future__ import annotations

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier

from benchmarks import layouts, place_sites
from benchmarks.data import unpack
from benchmarks.place_sites import FOLDS, Site, comparable
from benchmarks.places import FOLD_MODELS
from training.tagger_errors import (
    ErringOpinions,
    ListTagger,
    Weighted,
    misread,
    weakened,
)
from training.trees import trees_to_json
from wiescrapy.euwc import pairing, slots
from wiescrapy.euwc.model import Classifier
from wiescrapy.euwc.opinions import ADDRESS, NAME, Opinions
from wiescrapy.euwc.records import Texts
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.euwc.selection import Place, Scored, count_votes
from wiescrapy.euwc.slots import SlotTable
from wiescrapy.page import Page
from wiescrapy.records.trees import Matrix, damped
from wiescrapy.tagger import Tagger

_MOST_PAGES = 8
# These sites count as so many composed ones, and get no added errors of the tagger.
_WEIGHTS = {"zh": 6.0, "en": 6.0, "ru": 2.0, "restaurants": 6.0, "layouts": 3.0}
_REAL = ("zh", "en", "ru", "restaurants")
_SHARE_WITH_ERRORS = 0.4
_ROWS_A_SITE = 12  # a site with more true values than this weighs no more
_MOST_RIGHT_ROWS, _MOST_HARD_NEGATIVES, _MOST_EASY_NEGATIVES = 20, 30, 30
_NEAR = 0.45  # of the characters of either, the share that both have
_AGAINST_VALUES = ("repeats_visible", "boilerplate", "line_imprint", "is_label", "header_cell")
_AGAINST_VALUES += ("label_other", "sells")
_AGAINST_EXTENTS = ("splits_word", "unbalanced", "contact", "outer_form", "extends_a_line")
_AGAINST_PAIRS = ("label_other", "name_boilerplate", "sells")
_AGAINST_LONE = ("partner_in_item", "partnered_share", "prose_on_page", "aside_class", "sells")
_FOR_RECORDS = ("chance", "class_vote", "position_vote", "slot_agreement", "same_declared")
_FOR_LONE = (*_FOR_RECORDS, "tagged_name", "place_word")
_SEED = 0
_FIRST_TREES, _TREES, _BINS = 50, 120, 31
_ROUNDS, _ROWS_A_ROUND, _DROPOUT = 16, 25_000, 0.1


@dataclass
class Cluster:
    """Pages that vote together, with their true records."""

    site: Site
    segmented: list[SegmentedPage]
    truths: list[set[Texts]]

    def __post_init__(self) -> None:
        self.table = SlotTable.of(self.segmented)
        self.keys = [self.table.keys(page) for page in self.segmented]
        self.features = [self.table.features(page) for page in self.segmented]
        self.is_value = [self._is_value(role) for role in (0, 1)]
        self.is_near = [self._is_near(role) for role in (0, 1)]

    def _is_value(self, role: int) -> np.ndarray:
        right = []
        for page, truth in zip(self.segmented, self.truths, strict=True):
            true = {texts[role] for texts in truth}
            right += [self.texts(Place(each, each, 1))[role] in true for each in page.segments]
        return np.array(right, bool)

    def texts(self, place: Place) -> Texts:
        name, address = (comparable(text, self.site.group) for text in place.texts)
        return name, address

    def _is_near(self, role: int) -> np.ndarray:
        """Whether each segment is much the same stretch of its page as a true value."""
        near, done = [], 0
        for page in self.segmented:
            extents = np.array(page.extents).reshape(-1, 2)
            own = np.zeros(len(extents), bool)
            for start, end in extents[self.is_value[role][done : done + len(own)]]:
                shared = np.minimum(extents[:, 1], end) - np.maximum(extents[:, 0], start)
                own |= shared >= _NEAR * (
                    np.maximum(extents[:, 1], end) - np.minimum(extents[:, 0], start)
                )
            near.append(own)
            done += len(own)
        return np.concatenate(near)

    @property
    def has_only_pairs(self) -> bool:
        return all(all(texts) for truth in self.truths for texts in truth)

    def scored(self, model: Sequence[Classifier], features: Sequence[Matrix] = ()) -> list[Scored]:
        pages = zip(self.segmented, self.keys, features or self.features, strict=True)
        return [Scored.by(*page, model) for page in pages]

    def with_names_misread(self, rng: np.random.Generator) -> list[Matrix]:
        rows, near = np.concatenate(self.features), self.is_near[0]
        rows[near] = misread(rows[near], NAME, rng)
        return np.split(rows, np.cumsum([len(each) for each in self.features[:-1]], dtype=int))


def clusters_of(site: Site, opinions: Opinions) -> Iterator[Cluster]:
    """Yield a site's pages together, and its first page alone."""
    pages = site.pages[:: max(1, len(site.pages) // _MOST_PAGES)][:_MOST_PAGES]
    rng = random.Random(site.name)
    if site.group not in _WEIGHTS and rng.random() < _SHARE_WITH_ERRORS:
        opinions = ErringOpinions(opinions, [record for _, own in pages for record in own], rng)
    segmented = [SegmentedPage(Page(html), opinions) for html, _ in pages]
    truths = [
        {(comparable(r.get(NAME), site.group), comparable(r.get(ADDRESS), site.group)) for r in own}
        for _, own in pages
    ]
    site = site._replace(pages=[])
    yield Cluster(site, segmented, truths)
    if len(pages) > 1 and not site.group.startswith("composed"):
        yield Cluster(site, segmented[:1], truths[:1])


def with_another_tagger(layout: Site, shops: Sequence[tuple[str, str]]) -> Iterator[Cluster]:
    """Yield other pages of a written layout, read by a tagger that knows most of their values."""
    pages = list(layouts.generate(layout.name, shops, seed=1))[:_MOST_PAGES]
    records = [record for _, own in pages for record in own]
    records += [{NAME: name, ADDRESS: address} for name, address in shops]
    unknown = {name for name, _ in shops[::10]}
    known = (each | {NAME: None} if each[NAME] in unknown else each for each in records)
    return clusters_of(layout._replace(pages=pages), Opinions(cast(Tagger, ListTagger(known))))


class Trial(NamedTuple):
    """What a first model, which did not see a cluster's site, made of it."""

    cluster: Cluster
    chances: Matrix
    """Of being a name and of being an address. They tell which wrong segments are hard."""
    pairs: list[Weighted]
    lone: Weighted


def trials(clusters: Sequence[Cluster]) -> Iterator[Trial]:
    """The first models see only generated sites, so that all folds can share them."""
    halves = [[c for c in clusters if sum(c.site.name.encode()) % 2 == half] for half in (0, 1)]
    rng = np.random.default_rng(_SEED)
    for own, other in halves, halves[::-1]:
        generated = [cluster for cluster in other if cluster.site.group not in _REAL]
        model = [Classifier(part) for part in _fit_values(generated, _FIRST_TREES).values()]
        for cluster in own:
            pages = cluster.scored(model)
            pairs, lone = zip(*_record_rows(cluster, pages), strict=True)
            samples = [_sample_records(cluster, pairs, pairing.PAIR_FEATURES)]
            # Else the pairs' model would seldom meet a true name that the first ones doubt.
            if cluster.has_only_pairs and any(cluster.truths) and rng.random() < _SHARE_WITH_ERRORS:
                doubted = cluster.scored(model, cluster.with_names_misread(rng))
                pairs = tuple(own for own, _ in _record_rows(cluster, doubted))
                samples.append(_sample_records(cluster, pairs, pairing.PAIR_FEATURES))
            yield Trial(
                cluster,
                np.concatenate([page.chances for page in pages], axis=1),
                samples,
                _sample_records(cluster, lone, pairing.LONE_FEATURES),
            )


def fit(tried: Sequence[Trial]) -> dict[str, Any]:
    """Records are judged on chances from models that did not see their site, as in use."""
    clusters, chances, _, lone = zip(*tried, strict=True)
    pairs = [sample for trial in tried for sample in trial.pairs]
    return {
        **_fit_values(clusters, _TREES, chances),
        "pair": _classifier(pairs, pairing.PAIR_FEATURES, _TREES, _FOR_RECORDS, _AGAINST_PAIRS),
        "lone": _classifier(lone, pairing.LONE_FEATURES, _TREES, _FOR_LONE, _AGAINST_LONE),
    }


Rows = tuple[Matrix, np.ndarray]


def _record_rows(cluster: Cluster, pages: Sequence[Scored]) -> Iterator[list[Rows]]:
    votes = count_votes(pages)
    for page, truth in zip(pages, cluster.truths, strict=True):
        own = page.pairing(votes)
        yield [
            (rows, np.array([cluster.texts(page.place(p, 1)) in truth for p in proposals], bool))
            for proposals, rows in (own.pairs(), own.lone())
        ]


def _fit_values(
    clusters: Sequence[Cluster], trees: int, chances: Sequence[Matrix] = ()
) -> dict[str, Any]:
    values, extents, rng = {}, {}, np.random.default_rng(_SEED)
    for role, name in enumerate((NAME, ADDRESS)):
        telling = [slots.FEATURES.index(f"{of}tagged_{name}") for of in ("", "by_class_")]
        all_rows, near_rows = [], []
        for number, cluster in enumerate(clusters):
            rows, near = np.concatenate(cluster.features), cluster.is_near[role]
            hard = chances[number][role] > 0.02 if chances else rows[:, telling].max(axis=1) > 0.3
            all_rows.append(_sample(cluster, rows, near, hard))
            near_rows.append(_sample(cluster, rows[near], cluster.is_value[role][near], near[near]))
            if cluster.has_only_pairs:
                all_rows.append(weakened(all_rows[-1], name, rng))
                near_rows.append(weakened(near_rows[-1], name, rng))
        rising = [f"{kind}_{name}" for kind in ("tagged", "whole", "inner", "label", "declared")]
        rising.append(f"{name}_class")
        values[name] = _classifier(all_rows, slots.FEATURES, trees, rising, _AGAINST_VALUES)
        rising = [f"tagged_{name}", f"whole_{name}", "share_of_line", "fills_block"]
        rising.append("whole_element")
        falling = (f"outer_{name}", *_AGAINST_EXTENTS)
        extents[f"{name}_extent"] = _classifier(near_rows, slots.FEATURES, trees, rising, falling)
    return values | extents


def _sample_records(cluster: Cluster, parts: Sequence[Rows], names: Sequence[str]) -> Weighted:
    rows, right = (np.concatenate(own) for own in zip(*parts, strict=True))
    chances = [n for n, name in enumerate(names) if re.fullmatch("(name_|address_)?chance", name)]
    return _sample(cluster, rows, right, rows[:, chances].min(axis=1) > 0.1)


def _sample(cluster: Cluster, rows: Matrix, right: np.ndarray, hard: np.ndarray) -> Weighted:
    """Keep some of the right, the hard and the easy rows, weighted to stand for the rest."""
    rng = np.random.default_rng(_SEED)
    strata = right, hard & ~right, ~hard & ~right
    size = max(sum(map(len, cluster.truths)), len(rows) / 50, _ROWS_A_SITE)
    weight = _WEIGHTS.get(cluster.site.group, 1.0) * _ROWS_A_SITE / size
    kept, weights = [], []
    for stratum, most in zip(
        strata, (_MOST_RIGHT_ROWS, _MOST_HARD_NEGATIVES, _MOST_EASY_NEGATIVES), strict=True
    ):
        chosen = rng.permutation(np.flatnonzero(stratum))[
            : most * round(_WEIGHTS.get(cluster.site.group, 1))
        ]
        kept += chosen.tolist()
        weights += [weight * stratum.sum() / max(1, len(chosen))] * len(chosen)
    return rows[kept], right[kept], np.array(weights)


def _classifier(
    samples: Sequence[Weighted],
    names: Sequence[str],
    trees: int,
    rising: Sequence[str],
    falling: Sequence[str],
) -> dict[str, Any]:
    """More of a feature whose name ends in one of `rising` never lowers the chance."""
    rows, right, weights = (np.concatenate(own) for own in zip(*samples, strict=True))
    model = HistGradientBoostingClassifier(
        learning_rate=16 / trees,
        max_iter=trees,
        max_depth=6,
        min_samples_leaf=20,
        l2_regularization=5.0,
        max_features=0.25,
        max_bins=_BINS,
        monotonic_cst=[name.endswith((*rising,)) - name.endswith((*falling,)) for name in names],
        early_stopping=False,
        random_state=_SEED,
    )
    data = trees_to_json(model.fit(_binned(rows), right, sample_weight=weights), names)
    return data | {"network": _network(rows, right, weights)}


def _network(rows: Matrix, right: np.ndarray, weights: np.ndarray) -> list[Any]:
    """Return the weights and biases of each layer, for features that are not yet centred."""
    rng, rows = np.random.default_rng(_SEED), damped(rows)
    # A rare feature has a small spread, and would get too much weight for it.
    means, spreads = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.25)
    rows = (rows - means) / spreads
    model = MLPClassifier(
        [48], alpha=0.05, batch_size=500, learning_rate_init=0.004, random_state=_SEED
    )
    # Drawing rows by weight gives steadier steps than weighting them.
    layers = []
    for step in range(_ROUNDS):
        drawn = rng.choice(len(rows), _ROWS_A_ROUND, p=weights / weights.sum())
        some = rows[drawn] * (rng.random((_ROWS_A_ROUND, rows.shape[1]), np.float32) > _DROPOUT)
        model.partial_fit(some / np.float32(1 - _DROPOUT), right[drawn], classes=[False, True])
        if step >= _ROUNDS // 2:
            layers.append([each.astype(float) for each in (*model.coefs_, *model.intercepts_)])
    inner, outer, biases, bias = (np.mean(each, axis=0) for each in zip(*layers, strict=True))
    inner /= spreads[:, None]
    return [each.round(3).tolist() for each in (inner, biases - means @ inner, outer[:, 0], bias)]


def _binned(rows: Matrix) -> Matrix:
    """Round each feature to its quantiles. scikit-learn's weighted ones take half of a fit."""
    rows = rows.copy(order="F")
    for column in rows.T:
        if len(np.unique(column)) > _BINS:
            levels = np.unique(np.quantile(column, np.linspace(0, 1, _BINS)))
            column[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.places_vote", description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("-o", "--output", type=Path, default=Path("models/places-vote/vote.json"))
    options = parser.parse_args()
    opinions = Opinions(Tagger.load("places", threads=1))
    sites = [*place_sites.real_sites(options.shared), *place_sites.generated_sites(options.shared)]
    print(dict(Counter(site.group for site in sites)), flush=True)
    clusters = [cluster for site in sites for cluster in clusters_of(site, opinions)]
    shops = layouts.read_shops(unpack(options.shared, "ner"))[1::24]
    for site in (site for site in sites if site.group == "layouts"):
        clusters += with_another_tagger(site, shops)
    tried = list(trials(clusters))
    outputs = {None: options.output} | {n: FOLD_MODELS / f"fold-{n}.json" for n in range(FOLDS)}
    for fold, path in outputs.items():
        model = fit([trial for trial in tried if trial.cluster.site.fold != fold])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(model, separators=(",", ":")) + "\n")
        print(f"Wrote {path}.", flush=True)


if __name__ == "__main__":
    main()
