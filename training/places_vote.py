"""Fits the place vote on real and generated sites, and writes models/places-vote/vote.json.

It also writes one model for each fold of sites, fitted without that fold, for benchmarks.places.
"""

from __future__ import annotations

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import place_sites
from benchmarks.place_sites import FOLDS, Site, comparable
from benchmarks.places import FOLD_MODELS
from training.tagger_errors import ErringOpinions, Weighted, weakened
from training.trees import trees_to_json
from wiescrapy.euwc import pairing, slots
from wiescrapy.euwc.opinions import ADDRESS, NAME, Opinions
from wiescrapy.euwc.records import Texts
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.euwc.selection import Place, Scored, count_votes
from wiescrapy.euwc.slots import SlotTable
from wiescrapy.page import Page
from wiescrapy.records.trees import Matrix, Trees
from wiescrapy.tagger import Tagger

_MOST_PAGES = 8
# These sites count as so many composed ones, and get no added errors of the tagger.
_WEIGHTS = {"zh": 4.0, "en": 4.0, "ru": 2.0, "restaurants": 4.0, "layouts": 2.0}
_SHARE_WITH_ERRORS = 0.4
_ROWS_A_SITE = 12  # a site with more true values than this weighs no more
_MOST_RIGHT_ROWS, _MOST_HARD_NEGATIVES, _MOST_EASY_NEGATIVES = 20, 30, 30
_NEAR = 0.45  # of the characters of either, the share that both have
_AGAINST_VALUES = ("repeats_visible", "boilerplate", "line_imprint", "is_label", "header_cell")
_AGAINST_LONE = ("partner_in_item", "partnered_share", "prose_on_page", "aside_class")
_FOR_RECORDS = ("chance", "class_vote", "position_vote", "slot_agreement", "same_declared")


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

    def _is_value(self, role: int) -> np.ndarray:
        right = []
        for page, truth in zip(self.segmented, self.truths, strict=True):
            true = {texts[role] for texts in truth}
            right += [self.texts(Place(each, each, 1))[role] in true for each in page.segments]
        return np.array(right, bool)

    def texts(self, place: Place) -> Texts:
        name, address = (comparable(text, self.site.group) for text in place.texts)
        return name, address

    def is_near(self, role: int) -> np.ndarray:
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

    def scored(self, model: Sequence[Trees]) -> list[Scored]:
        pages = zip(self.segmented, self.keys, self.features, strict=True)
        return [Scored.by(*page, model) for page in pages]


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


def fit(clusters: Sequence[Cluster]) -> dict[str, Any]:
    """Records are judged on chances from models that did not see their site, as in use."""
    halves = [[c for c in clusters if sum(c.site.name.encode()) % 2 == half] for half in (0, 1)]
    pairs, lone = [], []
    for own, other in halves, halves[::-1]:
        model = [Trees(part) for part in _fit_values(other).values()]
        for cluster in own:
            rows = list(zip(*_record_rows(cluster, model), strict=True))
            pairs.append(_sample(cluster, rows[0], _hard_records))
            lone.append(_sample(cluster, rows[1], _hard_records))
    return {
        **_fit_values(clusters),
        "pair": _boost(pairs, pairing.PAIR_FEATURES, _FOR_RECORDS),
        "lone": _boost(lone, pairing.LONE_FEATURES, _FOR_RECORDS, _AGAINST_LONE),
    }


Rows = tuple[Matrix, np.ndarray]


def _record_rows(cluster: Cluster, model: Sequence[Trees]) -> Iterator[list[Rows]]:
    pages = cluster.scored(model)
    votes = count_votes(pages)
    for page, truth in zip(pages, cluster.truths, strict=True):
        own = page.pairing(votes)
        yield [
            (rows, np.array([cluster.texts(page.place(p, 1)) in truth for p in proposals], bool))
            for proposals, rows in (own.pairs(), own.lone())
        ]


def _fit_values(clusters: Sequence[Cluster]) -> dict[str, Any]:
    values, extents, rng = {}, {}, np.random.default_rng(0)
    for role, name in enumerate((NAME, ADDRESS)):
        telling = [slots.FEATURES.index(f"{of}tagged_{name}") for of in ("", "by_class_")]
        all_rows, near_rows = [], []
        for cluster in clusters:
            rows, near = np.concatenate(cluster.features), cluster.is_near(role)
            all_rows.append(
                _sample(cluster, [(rows, near)], lambda x, at=telling: x[:, at].max(1) > 0.3)
            )
            exact = cluster.is_value[role][near]
            near_rows.append(
                _sample(cluster, [(rows[near], exact)], lambda x: np.ones(len(x), bool))
            )
            if all(all(texts) for truth in cluster.truths for texts in truth):
                all_rows.append(weakened(all_rows[-1], name, rng))
                near_rows.append(weakened(near_rows[-1], name, rng))
        rising = (f"{kind}_{name}" for kind in ("tagged", "whole", "inner", "label", "declared"))
        values[name] = _boost(all_rows, slots.FEATURES, (*rising, f"{name}_class"), _AGAINST_VALUES)
        rising = (f"tagged_{name}", f"whole_{name}", "share_of_line", "fills_block")
        falling = (f"outer_{name}", "splits_word", "unbalanced", "phone")
        extents[f"{name}_extent"] = _boost(near_rows, slots.FEATURES, rising, falling)
    return values | extents


def _hard_records(rows: Matrix) -> np.ndarray:
    return rows[:, :2].min(axis=1) > 0.2


def _sample(cluster: Cluster, parts: Sequence[Rows], is_hard: Any) -> Weighted:
    """Keep some of the right, the hard and the easy rows, weighted to stand for the rest."""
    rows, right = (np.concatenate(own) for own in zip(*parts, strict=True))
    hard, rng = is_hard(rows), np.random.default_rng(0)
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


def _boost(
    samples: Sequence[Weighted],
    names: Sequence[str],
    rising: tuple[str, ...],
    falling: tuple[str, ...] = (),
) -> dict[str, Any]:
    """More of a feature whose name ends in one of `rising` never lowers the chance."""
    rows, right, weights = (np.concatenate(own) for own in zip(*samples, strict=True))
    model = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=110,
        max_depth=6,
        min_samples_leaf=40,
        l2_regularization=5.0,
        max_features=0.3,
        max_bins=31,
        monotonic_cst=[name.endswith(rising) - name.endswith(falling) for name in names],
        early_stopping=False,
        random_state=0,
    )
    return trees_to_json(model.fit(rows, right, sample_weight=weights), names)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.places_vote", description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("-o", "--output", type=Path, default=Path("models/places-vote/vote.json"))
    options = parser.parse_args()
    opinions = Opinions(Tagger.load("places", threads=1))
    sites = [*place_sites.real_sites(options.shared), *place_sites.generated_sites(options.shared)]
    print(dict(Counter(site.group for site in sites)), flush=True)
    clusters = [cluster for site in sites for cluster in clusters_of(site, opinions)]
    outputs = {None: options.output} | {n: FOLD_MODELS / f"fold-{n}.json" for n in range(FOLDS)}
    for fold, path in outputs.items():
        model = fit([cluster for cluster in clusters if cluster.site.fold != fold])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(model, separators=(",", ":")) + "\n")
        print(f"Wrote {path}.", flush=True)


if __name__ == "__main__":
    main()
