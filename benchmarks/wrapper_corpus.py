"""Measures wrappers on the large corpus, each site with weights that were fitted without it.

    python -m benchmarks.wrapper_corpus SHARED [--every N]

A wrapper learns from a site's first page and is tested on the rest.
"""

import argparse
import json
import zlib
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import msgspec

from benchmarks.data import unpack
from wiescrapy import Example, InputError, Page, Wrapper
from wiescrapy.wrapper.learning.learner import Settings, learn_model
from wiescrapy.wrapper.scoring import Score, pairs
from wiescrapy.wrapper.weights import Weights

KINDS = ("detail", "list")
FOLDS = 5
FOLD_WEIGHTS = Path(__file__).parent / "wrapper_folds"
"""`training.wrapper_priors` writes the weights for each fold here."""
SURE = 0.9


def fold_of(name):
    """Sites with one owner, as amazon.de and amazon.com, share a fold."""
    owner = name.partition("-")[2].partition(".")[0]
    return zlib.crc32(owner.encode()) % FOLDS


class Site(NamedTuple):
    kind: str
    folder: Path

    @property
    def name(self):
        return self.folder.name

    @property
    def fold(self):
        return fold_of(self.name)

    def examples(self, most=None):
        lines = (self.folder / "truth.jsonl").read_text("utf-8").splitlines()[:most]
        return [
            Example((self.folder / line["page"]).read_bytes(), line["records"], line["url"])
            for line in map(json.loads, lines)
        ]


def read_sites(shared, archive):
    """Return the sites of `corpus` or `wrappers` that have a page to learn from and one to read."""
    root = unpack(shared, archive)
    truths = (truth for kind in KINDS for truth in sorted(root.glob(f"{kind}/*/truth.jsonl")))
    return [
        Site(truth.parent.parent.name, truth.parent)
        for truth in truths
        if len(truth.read_bytes().splitlines()) > 1
    ]


@cache
def fold_weights(fold):
    return msgspec.json.decode((FOLD_WEIGHTS / f"{fold}.json").read_bytes(), type=Weights)


def learn(site, examples, **settings):
    """Learn as `Wrapper.learn` does, with weights that have not seen the site."""
    model = learn_model(examples, Settings(weights=fold_weights(site.fold), **settings))
    return Wrapper(model)


class Result(NamedTuple):
    score: Score
    records: list[tuple[float, bool]]
    """The confidence of each record that was given, and whether it was right."""


def measure(site):
    first, *rest = site.examples()
    try:
        wrapper = learn(site, [first])
    except InputError:
        wrapper = None
    result = Result(Score(), [])
    for example in rest:
        extraction = wrapper and wrapper.read(Page(example.html, example.url))
        result.score.add(example.records, extraction.records if extraction else [])
        if extraction:
            right = set(map(pairs, example.records))
            found = zip(extraction.confidences, extraction.records, strict=True)
            result.records.extend((sure, pairs(record) in right) for sure, record in found)
    return result


def summarise(results, by_site=True):
    """Each site weighs the same, however many records it has, unless not `by_site`."""
    weighed = [
        (sure, right, 1 / len(result.records) if by_site else 1)
        for result in results
        for sure, right in result.records
    ]
    both = sum(weight for sure, right, weight in weighed if sure >= SURE and right)
    return {
        "value F1": mean(result.score.values.f1 for result in results),
        "record F1": mean(result.score.records.f1 for result in results),
        "right if sure": both / (sum(w for sure, _, w in weighed if sure >= SURE) or 1),
        "sure if right": both / (sum(w for _, right, w in weighed if right) or 1),
    }


def quick(shared):
    """Return the scores on every sixth site."""
    sites = read_sites(shared, "corpus")[::6]
    return {
        f"wrappers, corpus/{kind}, {name}": round(figure, 3)
        for kind in KINDS
        for name, figure in summarise([measure(s) for s in sites if s.kind == kind]).items()
        if name.endswith("F1")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--every", type=int, default=1, help="only every Nth site")
    parser.add_argument("--by-site", action="store_true", help="list the sites with an error")
    options = parser.parse_args()
    sites = read_sites(options.shared, "corpus")[:: options.every]
    results = {site: measure(site) for site in sites}
    groups = {kind: [results[site] for site in sites if site.kind == kind] for kind in KINDS}
    for name, group in (*groups.items(), ("all", list(results.values()))):
        figures = ", ".join(f"{key} {figure:.3f}" for key, figure in summarise(group).items())
        print(f"{name}, {len(group)} sites: {figures}")
    pooled = list(summarise(results.values(), by_site=False).items())[2:]
    print("all records pooled:", ", ".join(f"{key} {figure:.3f}" for key, figure in pooled))
    for site, (score, _) in results.items() if options.by_site else ():
        if score.records.f1 < 1:
            print(f"{site.name} {score.values.f1:.2f} {score.records.f1:.2f}")


if __name__ == "__main__":
    main()
