"""Fit the models in `models/unlabelled/`, and those of each fold of sites for the benchmark.

    python -m training.unlabelled ../shared [STAGE ...]

A fold's models have seen none of its sites. They go to `benchmarks/.data/unlabelled-folds/`.
"""

import json
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

from benchmarks.unlabelled_sites import FOLD_MODELS, FOLDS, fold_models, in_parallel, sites
from training.unlabelled import examples
from training.unlabelled.examples import View
from training.unlabelled.fitting import Learner, Row, SoftmaxLearner
from training.unlabelled.generated import GeneratedSite

SHIPPED = Path(__file__).parents[2] / "models" / "unlabelled"
STAGES = ("lists", "offers", "whole", "same", "wanted", "names", "kinds")
GENERATED = dict.fromkeys(STAGES, 30) | {
    "whole": 200,
    "same": 80,
    "lists": 120,
    "kinds": 60,
    "offers": 60,
    "wanted": 60,
    "names": 80,
}
"""How many generated lists each stage gets; and half as many detail sites."""
LEARNERS = {
    "lists": Learner(
        200, 5, rising=("distinct_", "adds"), falling=("misses", "holds_records"), linear=0.25
    ),
    "item_price": Learner(
        150,
        4,
        rising=("dearer_former", "own_price", "own_current", "before_current"),
        falling=("struck", "seems_", "cheaper_plain", "is_saving", "minus", "lacks_", "is_zero"),
        linear=0.3,
    ),
    "page_price": SoftmaxLearner(1.2),
    "old_price": Learner(
        100, 4, rising=("struck", "seems_former"), falling=("from_price", "seems_extra"), linear=0.4
    ),
    "sku": SoftmaxLearner(0.5),
    "whole": Learner(
        200, 5, 5, rising=("listing", "scatter"), falling=("run_together", "unbalanced")
    ),
    "same": Learner(
        100,
        4,
        5,
        rising=("label", "markup", "near", "meanings", "values", "length_", "element"),
        linear=0.4,
    ),
    "wanted": Learner(200, 5, 10),
    "names": Learner(
        250,
        6,
        10,
        rising=("in_label", "in_own", "in_lead", "in_trail", "in_value", "in_icon"),
        falling=("said_below", "evidence_below", "others_said", "label_names_more"),
    ),
    "is_list": Learner(
        250,
        4,
        15,
        rising=("list_score", "list_share", "list_count", "has_next"),
        falling=("headings_vary", "others_vary", "labels_vary", "own_buy", "own_price"),
        linear=0.5,
    ),
    "is_article": Learner(150, 3, rising=("prose", "published", "graph_article"), linear=0.25),
}


def views(shared: str, stage: str) -> list[View]:
    def of(folder: str, kind: str, pages: int, weight: float = 1, pattern: str = "*") -> list[View]:
        return [View(site, kind, pages, weight) for site in sites(shared, folder, pattern)]

    listed = of("named/list", "list", 1) + of("wrappers/list", "list", 2)
    # Those of 1997 and 2017 have few fields, with no names.
    for view in of("corpus/list", "list", 2):
        listed.append(
            view if view.site.fields else view._replace(weight=0.15 if stage == "whole" else 0.4)
        )
    details = of("named/detail", "detail", 6) + of("wrappers/detail", "detail", 6)
    listed += [
        View(GeneratedSite(seed, "list"), "list", 1, 0.3) for seed in range(GENERATED[stage])
    ]
    details += [
        View(GeneratedSite(n, "detail"), "detail", 6, 0.3) for n in range(GENERATED[stage] // 2)
    ]
    if stage == "lists":
        return listed + of("corpus/regions", "list", 2, 0.4)
    if stage == "kinds":
        return [
            *of("named/kinds", "", 9, 1.5),
            *(view._replace(pages=1) for view in listed),
            *(view._replace(pages=2) for view in details),
            *of("corpus/schema", "product", 3, 0.7, "product-*"),
            *of("corpus/schema", "recipe", 1, 0.5, "recipe-*")[::3],
            *of("corpus/articles", "article", 200, 0.4),
            *(View(GeneratedSite(seed, "article"), "article", 1, 0.4) for seed in range(30)),
        ]
    if stage == "offers":
        named = [view for view in listed + details if view.site.fields]
        products = of("corpus/schema", "product", 20, 1.5, "product-*")
        return named + products + of("corpus/articles", "article", 200, 3)
    # Recipe sites would outnumber all others, and many share one plug-in's markup.
    alone = [view._replace(pages=1, weight=view.weight / 3) for view in details]
    details += of("corpus/detail", "detail", 3, 0.5, "[!r]*")
    details += of("corpus/detail", "detail", 2, 0.3, "recipe-*")[::8]
    found = listed + details + (alone if stage != "same" else [])
    return [view for view in found if view.site.fields or stage != "names"]


def _examples(stage: str, view: View) -> list[tuple[str, Row]]:
    return list(getattr(examples, stage)(view))


def _fit(name: str, rows: list[Row], folds: list[int | None]) -> None:
    for fold, model in zip(folds, LEARNERS[name].fit(rows, folds), strict=True):
        folder = SHIPPED if fold is None else FOLD_MODELS / str(fold)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(model, separators=(",", ":")) + "\n")


def run(shared: str, stage: str) -> None:
    by_model = defaultdict(list)
    for found in in_parallel(partial(_examples, stage), views(shared, stage)):
        for name, row in found:
            by_model[name].append(row)
    folds = [*range(FOLDS), None]
    for name, rows in by_model.items():
        in_parallel(partial(_fit, name, rows), [folds[:3], folds[3:]])
        print(f"{name}: {len(rows)} examples", flush=True)
    fold_models.cache_clear()


if __name__ == "__main__":
    for each in sys.argv[2:] or STAGES:
        run(sys.argv[1], each)
