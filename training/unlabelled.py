"""Fit the models in `models/unlabelled/`, and those of each fold of sites for the benchmark.

    python -m training.unlabelled ../shared [STAGE ...]

A fold's models have seen none of its sites. They go to `benchmarks/.data/unlabelled-folds/`.
"""

import json
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.unlabelled_sites import FOLD_MODELS, FOLDS, Site, sites, use_fold
from training.trees import trees_to_json
from training.unlabelled_labels import column_qualities, list_qualities
from wiescrapy.unlabelled import offers
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.candidates import Survey
from wiescrapy.unlabelled.fields import pair_features
from wiescrapy.unlabelled.kinds import KINDS, kind_features
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.table import candidate_columns

SHIPPED = Path(__file__).parent.parent / "models" / "unlabelled"
PAGES_OF_A_LIST, PAGES_COMPARED = 3, 10
SIZES = {"lists": (120, 4), "list_columns": (80, 4), "page_columns": (100, 4), "fields": (150, 5)}
"""Trees and their depth."""


class Row(NamedTuple):
    fold: int
    features: dict[str, float]
    target: float
    weight: float = 1.0


def list_rows(shared: str) -> Iterator[Row]:
    folders = ("corpus/list", "wrappers/list", "corpus/regions")
    for site in (site for folder in folders for site in sites(shared, folder)):
        lines = site.truth[:PAGES_OF_A_LIST]
        for line in lines:
            page = site.page(line)
            candidates = Survey(page).candidates()
            qualities = list_qualities(page, line, candidates)
            if max(qualities, default=0) >= 0.6:
                weight = (0.5 if "xpaths" in line else 1) / len(lines) ** 0.5
                for candidate, quality in zip(candidates, qualities, strict=True):
                    yield Row(
                        site.fold, candidate.features, (quality / max(qualities)) ** 4, weight
                    )


def _aligned(site: Site, whole_pages: bool, pages: int):
    """Return a site's candidate columns, and how good each is for each true field."""
    lines, records, owners = site.truth[:pages], [], []
    for number, line in enumerate(lines):
        page = site.page(line)
        parts = [Part.of(page, page.root)] if whole_pages else []
        if not whole_pages and (candidates := Survey(page).candidates()):
            qualities = list_qualities(page, line, candidates)
            best = candidates[qualities.index(max(qualities))]
            parts = [Part.of_item(page, item, best.repeat.runs) for item in best.items]
        records += parts
        owners += [number] * len(parts)
    columns = candidate_columns(Alignment(Slot(0), records), whole_pages) if records else []
    return columns, column_qualities(columns, owners, lines)


def _targets(qualities: list[float]) -> list[float]:
    best = max(qualities, default=0)
    return [(quality / best) ** 4 * (quality >= 0.4) if best else 0 for quality in qualities]


def _views(shared: str, whole_pages: bool) -> Iterator[tuple[Site, int, float]]:
    """Yield each site, how many of its pages to align, and its weight."""
    if not whole_pages:
        for site in sites(shared, "corpus/list") + sites(shared, "wrappers/list"):
            yield site, PAGES_OF_A_LIST, 1
        return
    # Recipe sites would outnumber all others, and many share one plug-in's markup.
    recipes = sites(shared, "corpus/detail", "recipe-*")
    others = [site for site in sites(shared, "corpus/detail") if site not in recipes]
    for weight, group in (
        (1, sites(shared, "wrappers/detail")),
        (0.5, others),
        (0.2, recipes[::5]),
    ):
        for site in group:
            yield site, PAGES_COMPARED, weight
            if weight > 0.2:
                yield site, 1, weight / 2


def column_rows(shared: str) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {"list_columns": [], "page_columns": [], "fields": []}
    random = np.random.default_rng(0)
    for whole_pages, name in enumerate(("list_columns", "page_columns")):
        for site, pages, weight in _views(shared, bool(whole_pages)):
            columns, qualities = _aligned(site, bool(whole_pages), pages)
            targets = {field: _targets(each) for field, each in qualities.items()}
            # Of a long page's many wrong columns a sample is enough, at a greater weight.
            share = min(1, 120 / max(len(columns), 1))
            for number, column in enumerate(columns):
                target = max(each[number] for each in targets.values())
                if target or random.random() < share:
                    rows[name].append(
                        Row(site.fold, column.features, target, weight / (1 if target else share))
                    )
            names = [field for field in site.fields if field in targets]
            # A name that the site lacks teaches the model to leave it out.
            absent = [n for n in ("phone", "isbn", "wingspan") if not any(n in f for f in names)]
            asked = names + absent[site.fold % 3 :][:1] if names else []
            for field, pairs in zip(asked, pair_features(asked, columns), strict=True):
                for features, target in zip(
                    pairs, targets.get(field, [0] * len(pairs)), strict=True
                ):
                    kept = (
                        1 if target else min(1, 3 * share) if features["fit"] > 0.5 else share / 4
                    )
                    if random.random() < kept:
                        rows["fields"].append(Row(site.fold, features, target, weight / kept))
    return rows


def offer_rows(shared: str) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {"prices": [], "skus": []}
    for site in sites(shared, "corpus/schema", "product-*"):
        weight = len(site.truth) ** -0.5
        for line in site.truth:
            page, accept = site.page(line), line["accept"]
            prices = set(map(Decimal, accept.get("price", [])))
            for price, features in offers.price_candidates(page):
                rows["prices"].append(
                    Row(site.fold, features, Decimal(str(price.amount)) in prices, weight)
                )
            for code, features in offers.sku_candidates(page):
                rows["skus"].append(Row(site.fold, features, code in accept.get("sku", []), weight))
    return rows


def kind_rows(shared: str) -> dict[str, list[Row]]:
    groups = [
        ("list", sites(shared, "corpus/list") + sites(shared, "wrappers/list"), 1, 1),
        ("list", sites(shared, "corpus/regions")[::2], 1, 0.5),
        ("schema", sites(shared, "corpus/schema", "product-*"), 3, 1),
        ("schema", sites(shared, "corpus/schema", "recipe-*"), 1, 0.5),
        ("article", sites(shared, "corpus/articles"), 200, 0.5),
        ("detail", sites(shared, "wrappers/detail", "[!r]*"), 3, 1),
    ]
    rows: dict[str, list[Row]] = {f"is_{kind}": [] for kind in KINDS}
    for kind, group, pages, weight in groups:
        for site in group:
            for line in site.truth[:pages]:
                fold, page = site.fold_of(line), site.page(line)
                use_fold(fold)  # the list's score must be that of a site never seen
                features = kind_features(page, Survey(page).best)
                for each in KINDS:
                    rows[f"is_{each}"].append(Row(fold, features, each == kind, weight))
    return rows


def write(name: str, rows: list[Row]) -> None:
    # A target between 0 and 1 is a positive row and a negative one, which share its weight.
    sides = [(row, side, row.target if side else 1 - row.target) for row in rows for side in (0, 1)]
    sides = [(row, side, share * row.weight) for row, side, share in sides if share > 0.01]
    names = sorted({name for row in rows for name in row.features})
    values = np.array([[row.features.get(n, 0) for n in names] for row, _, _ in sides], np.float32)
    folds, targets, weights = map(np.array, zip(*((r.fold, *x) for r, *x in sides), strict=True))
    trees, depth = SIZES.get(name, (100, 3))
    for fold in (*range(FOLDS), None):
        kept = folds != fold
        model = HistGradientBoostingClassifier(
            max_iter=trees,
            max_depth=depth,
            min_samples_leaf=8,
            l2_regularization=1.5,
            max_features=0.25,
            max_bins=48,
            early_stopping=False,
            random_state=0,
        ).fit(values[kept], targets[kept], weights[kept])
        folder = SHIPPED if fold is None else FOLD_MODELS / str(fold)
        folder.mkdir(parents=True, exist_ok=True)
        text = json.dumps(trees_to_json(model, names), separators=(",", ":"))
        (folder / f"{name}.json").write_text(text + "\n")
    print(f"{name}: {len(rows)} rows", flush=True)


STAGES = {
    "lists": lambda shared: {"lists": list(list_rows(shared))},
    "columns": column_rows,
    "offers": offer_rows,
    "kinds": kind_rows,
}

if __name__ == "__main__":
    for stage in sys.argv[2:] or STAGES:
        for model_name, model_rows in STAGES[stage](sys.argv[1]).items():
            write(model_name, model_rows)
