"""Fits the weights that wrappers start from, once on all sites and once without each fold.

    python -m training.wrapper_priors SHARED [--work build/wrapper-priors] [--stages ...]

A stage observes each site with the weights of its fold as the earlier stages left them, and keeps
the observations in the work folder: delete a stage's folder to observe again.
"""

from __future__ import annotations

import argparse
import json
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from benchmarks.wrapper_corpus import FOLD_WEIGHTS, FOLDS, Site, fold_weights, read_sites
from training.wrapper_priors.items import fit_items, observe_items
from training.wrapper_priors.judgement import (
    Trials,
    calibration,
    fit_confidence,
    fit_pages,
    try_shops,
    try_site,
)
from training.wrapper_priors.priors import fit_alignment, fit_priors, observe, observe_alignment
from wiescrapy.wrapper.weights import shipped_weights

SHIPPED = Path(__file__).parents[2] / "models" / "wrapper-priors" / "weights.json"
STAGES = ("alignment", "priors", "items", "judgement")
ARCHIVES = ("corpus", "wrappers", "named")
_DISGUISED_EVERY = 4
_JUDGED_EVERY = {"recipe": 3, "search": 2}

T = TypeVar("T")


class Training:
    def __init__(self, sites: Sequence[Site], work: Path):
        self._sites, self._work = sites, work
        self.weights = {fold: fold_weights(fold) for fold in range(FOLDS)}
        self.weights[FOLDS] = shipped_weights()  # no site is in this fold

    def alignment(self) -> None:
        found = self._observed(
            "alignment", lambda site: observe_alignment(site, self.weights[site.fold])
        )
        for fold, weights in self.weights.items():
            weights.alignment = fit_alignment(self._outside(fold, found))

    def priors(self) -> None:
        found = self._observed("priors", lambda site: observe(site, self.weights[site.fold]))
        for fold, weights in self.weights.items():
            seen = self._outside(fold, found)
            weights.windows = fit_priors([each.windows for each in seen], "windows")
            weights.cutting = fit_priors([each.cutting for each in seen], "cutting")

    def items(self) -> None:
        disguised = self._sites[::_DISGUISED_EVERY]
        found = self._observed(
            "items", lambda site: observe_items(site, self.weights[site.fold], site in disguised)
        )
        for fold, weights in self.weights.items():
            weights.items = fit_items(self._outside(fold, found))

    def judgement(self) -> None:
        def observe_site(site: Site) -> Trials:
            # A few of the commonest sites are enough, and leave the other kinds more say.
            if self._sites.index(site) % _JUDGED_EVERY.get(site.subject, 1):
                return Trials(site.kind == "list")
            kind = "detail" if site.kind == "list" else None
            others = [s for s in self._sites if s.name != site.name and kind in {None, s.kind}]
            return try_site(site, others, self.weights[site.fold])

        found, shops = (
            self._observed("judgement", observe_site),
            list(try_shops(self.weights[FOLDS])),
        )
        for fold, weights in self.weights.items():
            seen = self._outside(fold, found)
            weights.single_fit = fit_pages(seen + shops, is_list=False)
            weights.list_fit = fit_pages(seen + shops, is_list=True)
            weights.field_confidence, weights.record_confidence = fit_confidence(seen, weights)
        subjects = [site.subject for site in self._sites]
        print(*calibration(found, subjects, self.weights[FOLDS]), sep="\n")

    def save(self) -> None:
        for fold, weights in self.weights.items():
            path = SHIPPED if fold == FOLDS else FOLD_WEIGHTS / f"{fold}.json"
            parts = (
                f"{json.dumps(k)}: {json.dumps(v)}" for k, v in msgspec.to_builtins(weights).items()
            )
            path.write_text("{\n" + ",\n".join(parts) + "\n}\n")

    def _observed(self, stage: str, observe_site: Callable[[Site], T]) -> list[T]:
        (self._work / stage).mkdir(exist_ok=True)
        found = []
        for site in self._sites:
            path = self._work / stage / f"{site.kind}-{site.name}.pickle"
            if not path.exists():
                path.write_bytes(pickle.dumps(observe_site(site)))
            found.append(pickle.loads(path.read_bytes()))
        return found

    def _outside(self, fold: int, found: Sequence[T]) -> list[T]:
        return [each for site, each in zip(self._sites, found, strict=True) if site.fold != fold]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--work", type=Path, default=Path("build/wrapper-priors"))
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    sites = [site for archive in ARCHIVES for site in read_sites(options.shared, archive)]
    training = Training(sites, options.work)
    for stage in options.stages:
        getattr(training, stage)()
        training.save()
        print(f"Fitted {stage}.", flush=True)


if __name__ == "__main__":
    main()
