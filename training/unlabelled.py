"""Fit the models in `models/unlabelled/`, and those of each fold of sites for the benchmark.

    python -m training.unlabelled ../shared [STAGE ...]

A fold's models have seen none of its sites. They go to `benchmarks/.data/unlabelled-folds/`.
"""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from zlib import crc32

from benchmarks.unlabelled_sites import FOLD_MODELS, FOLDS, Site, fold_models, sites, use_fold
from training.unlabelled_fitting import Choice, Row, fit_logistic, fit_softmax, fit_trees
from training.unlabelled_labels import column_qualities, list_qualities
from wiescrapy.unlabelled import offers
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.candidates import Survey
from wiescrapy.unlabelled.concepts import concept_of
from wiescrapy.unlabelled.fields import is_possible, pair_features
from wiescrapy.unlabelled.kinds import KINDS, kind_features
from wiescrapy.unlabelled.models import damped
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.table import MOST_NAMED_COLUMNS, candidate_columns, rank

SHIPPED = Path(__file__).parent.parent / "models" / "unlabelled"
PAGES_OF_A_LIST, PAGES_COMPARED = 3, 10
WRONG_COLUMNS_A_PAGE = 150
ABSENT_NAMES = ("phone", "email", "isbn", "wingspan", "year", "discount")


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


def column_rows(shared: str) -> Iterator[tuple[str, list]]:
    named = []
    for whole_pages, name in ((False, "list_columns"), (True, "page_columns")):
        rows = []
        for site, pages, weight in _views(shared, whole_pages):
            columns, qualities = _aligned(site, whole_pages, pages)
            targets = {field: _targets(each) for field, each in qualities.items()}
            for number, column in enumerate(columns):
                target = max(each[number] for each in targets.values())
                # Of a long page's many wrong columns a sample is enough, at a greater weight.
                stride = 1 if target else 1 + len(columns) // WRONG_COLUMNS_A_PAGE
                if number % stride == 0:
                    rows.append(Row(site.fold, damped(column.features), target, weight * stride))
                column.part = None  # lets the page go
            if site.fields and columns:
                named.append((site, name, columns, targets, weight))
        yield name, rows
    choices = []
    for site, name, columns, targets, weight in named:
        use_fold(site.fold)  # a column's score must be that of a site never seen
        columns = sorted(
            rank(columns, name == "page_columns")[:MOST_NAMED_COLUMNS], key=lambda c: c.number
        )
        names = [field for field in site.fields if field in targets]
        # A name that the site lacks teaches the model to leave it out.
        lacking = [n for n in ABSENT_NAMES if all(concept_of(n) != concept_of(f) for f in names)]
        names += lacking[crc32(site.name.encode()) % len(ABSENT_NAMES) :][:1]
        for field, options in zip(names, pair_features(names, columns), strict=True):
            right = [targets[field][c.number] if field in targets else 0 for c in columns]
            possible = [p for p in zip(options, right, strict=True) if is_possible(field, p[0])]
            if possible:
                choices.append(Choice(site.fold, *map(list, zip(*possible, strict=True)), weight))
    yield "fields", choices


def offer_rows(shared: str) -> Iterator[tuple[str, list]]:
    choices: dict[str, list[Choice]] = {"prices": [], "skus": []}
    for site in sites(shared, "corpus/schema", "product-*"):
        for line in site.truth:
            page, accept = site.page(line), line["accept"]
            prices = set(map(float, accept.get("price", [])))
            found = {
                "prices": [(f, p.amount in prices) for p, f in offers.price_candidates(page)],
                "skus": [(f, c in accept.get("sku", [])) for c, f in offers.sku_candidates(page)],
            }
            for name, pairs in found.items():
                if pairs:
                    options, right = [damped(f) for f, _ in pairs], [r for _, r in pairs]
                    choices[name].append(Choice(site.fold, options, right, len(site.truth) ** -0.5))
    yield from choices.items()


def kind_rows(shared: str) -> dict[str, list[Row]]:
    groups = [
        ("list", sites(shared, "corpus/list") + sites(shared, "wrappers/list"), 1, 1),
        ("list", sites(shared, "corpus/regions")[::2], 1, 0.5),
        ("schema", sites(shared, "corpus/schema", "product-*"), 3, 1),
        ("schema", sites(shared, "corpus/schema", "recipe-*")[::2], 1, 1),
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


def write(name: str, rows: list) -> None:
    learner = LEARNERS.get(name, fit_trees)
    for fold in (*range(FOLDS), None):
        folder = SHIPPED if fold is None else FOLD_MODELS / str(fold)
        folder.mkdir(parents=True, exist_ok=True)
        model = learner([row for row in rows if row.fold != fold])
        (folder / f"{name}.json").write_text(json.dumps(model, separators=(",", ":")) + "\n")
    fold_models.cache_clear()
    print(f"{name}: {len(rows)} examples", flush=True)


LEARNERS = {
    "lists": partial(fit_trees, trees=120, depth=4),
    **dict.fromkeys(("list_columns", "page_columns"), fit_logistic),
    **dict.fromkeys(("fields", "prices", "skus"), fit_softmax),
}
STAGES = {
    "lists": lambda shared: [("lists", list(list_rows(shared)))],
    "columns": column_rows,
    "offers": offer_rows,
    "kinds": lambda shared: kind_rows(shared).items(),
}

if __name__ == "__main__":
    for stage in sys.argv[2:] or STAGES:
        for model_name, examples in STAGES[stage](sys.argv[1]):
            write(model_name, examples)
