"""Measures wrappers on many sites, each site with weights that were fitted without it.

    python -m benchmarks.wrapper_corpus SHARED [--archives corpus named] [--every N]

A wrapper learns from a site's first page, or in `named` its first three, and is tested on the rest.
"""

import argparse
import json
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import msgspec

from benchmarks import unlabelled_sites
from benchmarks.data import unpack
from wiescrapy import Example, InputError, Page, Wrapper
from wiescrapy.wrapper.learning.learner import Settings, learn_model
from wiescrapy.wrapper.scoring import Score, pairs
from wiescrapy.wrapper.weights import Weights

KINDS = ("detail", "list")
FOLDS = 5
FOLD_OF_KIND = {"anime": 0, "game": 2, "house": 1, "phone": 3, "problem": 4, "series": 0}
"""The kinds of `named/detail`: each is measured with weights that have seen no site of its kind."""
TRIALS = {"corpus": 1, "named": 3}
"""For each archive, how many of a site's pages are learned from."""
FOLD_WEIGHTS = Path(__file__).parent / "wrapper_folds"
"""`training.wrapper_priors` writes the weights for each fold here."""
SURE = 0.9


def fold_of(name):
    """Sites with one owner, as amazon.de and amazon.com, share a fold. So do some whole kinds."""
    kind, _, host = name.partition("-")
    return FOLD_OF_KIND.get(kind, zlib.crc32(host.partition(".")[0].encode()) % FOLDS)


class Site(NamedTuple):
    kind: str
    folder: Path

    @property
    def name(self):
        return self.folder.name

    @property
    def subject(self):
        """What kind of site it is, as `recipe` or `house`."""
        return self.name.partition("-")[0]

    @property
    def fold(self):
        return fold_of(self.name)

    def examples(self, most=None):
        """The pages were saved as UTF-8, whatever their `<meta>` still says."""
        lines = (self.folder / "truth.jsonl").read_text("utf-8").splitlines()[:most]
        return [
            Example(
                (self.folder / line["page"]).read_bytes().decode(), line["records"], line["url"]
            )
            for line in map(json.loads, lines)
        ]


def read_sites(shared, archive):
    """Return the sites of an archive that have a page to learn from and one to read."""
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


def measure(site, pages):
    examples = site.examples()
    # A price's witness uses the model that finds prices with no labels.
    unlabelled_sites.use_fold(unlabelled_sites.Site(site.folder).fold)
    try:
        wrapper = learn(site, examples[:pages])
    except InputError:
        wrapper = None
    result = Result(Score(), [])
    for example in examples[pages:]:
        extraction = wrapper and wrapper.read(Page(example.html, example.url))
        result.score.add(example.records, extraction.records if extraction else [])
        if extraction:
            right = set(map(pairs, example.records))
            found = zip(extraction.confidences, extraction.records, strict=True)
            result.records.extend((sure, pairs(record) in right) for sure, record in found)
    return result


def summarise(results):
    """Each site weighs the same, however many records it has."""
    weighed = [
        (sure, right, 1 / len(result.records))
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


def measure_archive(shared, archive, every=1):
    """Return each site's result, by the kind of its pages."""
    groups = defaultdict(dict)
    for site in read_sites(shared, archive)[::every]:
        groups[f"{archive}/{site.kind}"][site] = measure(site, TRIALS[archive])
    return groups


def quick(shared):
    """Return the scores on every sixth site."""
    return {
        f"wrappers, {folder}, {name}": round(figure, 3)
        for archive in TRIALS
        for folder, results in measure_archive(shared, archive, 6).items()
        for name, figure in summarise(results.values()).items()
        if name.endswith("F1")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--archives", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--every", type=int, default=1, help="only every Nth site")
    parser.add_argument("--by-site", action="store_true", help="list the sites with an error")
    options = parser.parse_args()
    if not unlabelled_sites.FOLD_MODELS.exists():
        print("The model of prices has seen these sites. Run `python -m training.unlabelled`.")
    for archive in options.archives:
        for folder, results in measure_archive(options.shared, archive, options.every).items():
            figures = summarise(results.values()).items()
            sure = [
                right for r in results.values() for chance, right in r.records if chance >= SURE
            ]
            print(
                f"{folder}, {len(results)} sites:", *(f"{k} {v:.3f}," for k, v in figures), end=" "
            )
            print(f"{sum(sure)} of {len(sure)} sure records right", flush=True)
            for site, (score, _) in results.items() if options.by_site else ():
                if score.records.f1 < 1:
                    print(f"  {site.name} {score.values.f1:.2f} {score.records.f1:.2f}")


if __name__ == "__main__":
    main()
