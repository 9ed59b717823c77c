"""Scores place records on real sites, each by a vote that was fitted without it.

`python -m training.places_vote SHARED` writes those votes, and must be run first.
"""

import argparse
import json
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from benchmarks import place_sites
from benchmarks.place_sites import comparable
from wiescrapy.euwc import VOTES, PlaceFinder
from wiescrapy.euwc.model import VoteModel
from wiescrapy.page import Page
from wiescrapy.records.scores import Tally
from wiescrapy.tagger import Reading, Tagger

FOLD_MODELS = Path("build/places-vote")
PEER = "dslim/bert-base-NER"
PARTS = ("sites", "shops", "alone", "baselines", "generated", "peer")

_QUICK_PAGES = 4
_BANDS = (0.4, 0.6, 0.8, 0.9, 0.97, 1.01)


class Silent:
    """A tagger that says nothing."""

    labels = ("name", "address")

    def read(self, texts):
        return [Reading([], dict.fromkeys(self.labels, 0.0)) for _ in texts]


class Remembering:
    """A tagger that reads each text once, however many runs ask."""

    def __init__(self, tagger):
        self._tagger, self._readings = tagger, {}
        self.labels, self.is_multilingual = tagger.labels, tagger.is_multilingual
        self._wrapped = cache(Remembering)

    def for_language(self, language):
        tagger = self._tagger.for_language(language)
        return self if tagger is self._tagger else self._wrapped(tagger)

    def read(self, texts):
        new = [text for text in texts if text not in self._readings]
        self._readings.update(zip(new, self._tagger.read(new), strict=True))
        return [self._readings[text] for text in texts]


@cache
def vote_without(fold):
    path = FOLD_MODELS / f"fold-{fold}.json"
    if not path.exists():
        raise SystemExit(f"{path} is missing. Run: python -m training.places_vote SHARED")
    return VoteModel.from_json(json.loads(path.read_bytes()))


def find(tagger, pages, vote=VOTES[0], model=None):
    """Return each page's records, as a crawl of them all would."""
    finder = PlaceFinder(tagger, lambda key: Page(pages[key][0]), vote, model=model)
    settled = [each for key, (html, _) in enumerate(pages) for each in finder.add(key, Page(html))]
    return [records for _, records in sorted([*settled, *finder.drain()])]


def texts_of(record, group="", fields=("name", "address")):
    return tuple(comparable(record.get(field), group) for field in fields)


def f1(pages, found, group="", fields=("name", "address")):
    """F1 of the distinct values of `fields` on each page, or None if none is true or found."""
    tally = Tally()
    for (_, truth), records in zip(pages, found, strict=True):
        true, own = (
            set(filter(any, (texts_of(r, group, fields) for r in side)))
            for side in (truth, records)
        )
        tally.add(true, own)
    return tally.f1 if tally.expected or tally.extracted else None


def f1s(pages, found, group=""):
    return [
        f1(pages, found, group, fields) for fields in (("name",), ("address",), ("name", "address"))
    ]


def macro(rows):
    return [
        fmean([x for x in column if x is not None] or [0]) for column in zip(*rows, strict=True)
    ]


def show(title, row):
    print(
        "| " + " | ".join([title, *("–" if x is None else f"{x:.3f}" for x in row)]) + " |",
        flush=True,
    )


def report(title, sites, run, each_site=False):
    """Print the means of each group of sites. Return every record, with whether it is right."""
    print(f"\n| {title} | Name | Address | Record |\n|---|---|---|---|")
    rows, unwanted, judged = defaultdict(list), defaultdict(int), []
    for site in sites:
        found = run(site)
        if any(truth for _, truth in site.pages):
            rows[site.group].append(f1s(site.pages, found, site.group))
            if each_site:
                show(site.name, rows[site.group][-1])
        else:
            unwanted[site.group] += sum(map(len, found))
        own = [
            (record, texts_of(record, site.group) in {texts_of(r, site.group) for r in truth})
            for (_, truth), records in zip(site.pages, found, strict=True)
            for record in records
        ]
        judged += [(record, right, 1 / len(own)) for record, right in own]
    for group, own in rows.items():
        show(f"mean of {len(own)}: {group}", macro(own))
    if english := rows["en"] + rows["restaurants"]:
        show(f"mean of {len(english)}: en and restaurants", macro(english))
    print("Records where there are none:", dict(unwanted))
    return judged


def false_places(sites, run):
    """Print how many pages give a record, on sites that have no place."""
    found = {site.name: list(map(bool, run(site))) for site in sites}
    wrong = {name: sum(pages) for name, pages in found.items() if any(pages)}
    print(f"\n{len(found)} shops, {sum(map(len, found.values()))} pages. With a record: {wrong}")


def calibration(judged):
    print("\n| _confidence | Records | Mean | Right, each site weighing alike |\n|---|---|---|---|")
    for low, high in pairwise(_BANDS):
        own = [
            x for x in judged if low <= x[0]["_confidence"] < high and x[0]["_source"] != "wrapper"
        ]
        if own:
            records, right, weights = zip(*own, strict=True)
            mean = fmean([record["_confidence"] for record in records], weights)
            print(f"| from {low} | {len(own)} | {mean:.2f} | {fmean(right, weights):.2f} |")


def quick(shared):
    """The shipped vote on a few pages of each site. It was fitted on them: this finds breakage."""
    tagger, scores = Tagger.load("places", threads=1), defaultdict(list)
    for site in place_sites.real_sites(shared):
        if site.group in ("zh", "en"):
            pages = site.pages[:_QUICK_PAGES]
            scores[site.group].append(f1(pages, find(tagger, pages)))
    return {f"places, {group}, sites in the fit": fmean(own) for group, own in scores.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tagger", default="places")
    options = parser.parse_args()
    tagger = Remembering(Tagger.load(options.tagger, threads=1))
    real = place_sites.real_sites(options.shared)
    sites = real + place_sites.pages_without_places(options.shared)

    def crawl(tagger, vote=VOTES[0]):
        return lambda site: find(tagger, site.pages, vote, vote_without(site.fold))

    def alone(site):
        return [find(tagger, [page], model=vote_without(site.fold))[0] for page in site.pages]

    if "sites" in options.only:
        calibration(report("The default", sites, crawl(tagger), each_site=True))
    if "shops" in options.only:
        false_places(place_sites.shops(options.shared), crawl(tagger))
    if "alone" in options.only:
        report("Each page alone", sites, alone)
    if "baselines" in options.only:
        report("The tagger alone", sites, crawl(tagger, "none"))
        report("The paper's vote", sites, crawl(tagger, "paper"))
        report("A tagger that says nothing", sites, crawl(Silent()))
    if "generated" in options.only:
        report("Generated sites", place_sites.generated_sites(options.shared), crawl(tagger))
    if "peer" in options.only:
        english = [site for site in real if site.group == "en"]
        report(PEER, english, crawl(Remembering(Tagger.load(PEER))), each_site=True)


if __name__ == "__main__":
    main()
