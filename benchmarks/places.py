"""Scores place records on real pages, on generated layouts, and on English restaurant sites."""

import argparse
import json
from functools import cache
from itertools import zip_longest
from statistics import fmean

from benchmarks import layouts
from benchmarks.data import unpack
from wiescrapy.euwc import VOTES, PlaceFinder
from wiescrapy.page import Page
from wiescrapy.tagger import Tagger
from wiescrapy.wrapper.scoring import Score

SITES = ["childcare_detail", "childcare_list", "dongguan_projects", "lianjia_list"]
RESTAURANTS = ["restaurant-fodors", "restaurant-michelin", "restaurant-urbanspoon"]
ENGLISH_TAGGER = "dslim/bert-base-NER"


class Remembering:
    """A tagger that reads each text once, however many runs ask."""

    def __init__(self, tagger):
        self._tagger, self._readings, self.labels = tagger, {}, tagger.labels

    def read(self, texts):
        new = [text for text in texts if text not in self._readings]
        self._readings.update(zip(new, self._tagger.read(new), strict=True))
        return [self._readings[text] for text in texts]


def read_site(folder):
    """Return the (html, records) of each page."""
    lines = map(json.loads, (folder / "truth.jsonl").read_text("utf-8").splitlines())
    return [((folder / line["page"]).read_bytes(), line["records"]) for line in lines]


def find(tagger, site, vote=VOTES[0]):
    """Return each page's records."""
    finder = PlaceFinder(tagger, lambda key: Page(site[key][0]), vote)
    return settle(finder, site)


def settle(finder, site):
    settled = [each for key, (html, _) in enumerate(site) for each in finder.add(key, Page(html))]
    return [records for _, records in sorted([*settled, *finder.drain()])]


def score(site, found, form=lambda text: text):
    total = Score()
    for number, ((_, truth), records) in enumerate(zip(site, found, strict=True)):
        sides = (
            [{field: form(r[field]) for field in ("name", "address") if r.get(field)} for r in side]
            for side in (truth, records)
        )
        total.add(*sides, page=str(number))
    return total


def f1s(total):
    """Return name, address and record F1. Where no address is true or found, there is none."""
    address = total.fields.get("address")
    return total.fields["name"].f1, address and address.f1, total.records.f1


def macro(rows):
    return [fmean(f1 for f1 in column if f1 is not None) for column in zip(*rows, strict=True)]


def show(title, row, *more):
    figures = ["–" if f1 is None else f"{f1:.3f}" for f1 in row]
    print("| " + " | ".join([title, *figures, *map(str, more)]) + " |", flush=True)


def table(title, scores):
    print(f"\n| {title} | Name | Address | Record |\n|---|---|---|---|")
    rows = []
    for name, total in scores:
        rows.append(f1s(total))
        show(name, rows[-1])
    show("macro", macro(rows))


def real(shared, tagger):
    folder = unpack(shared, "places")
    sites = {name: read_site(folder / name) for name in [*SITES, "noise"]}
    for vote in VOTES:
        found = {name: find(tagger, site, vote) for name, site in sites.items()}
        table(f"vote={vote}", ((name, score(sites[name], found[name])) for name in SITES))
        print("Records on noise pages:", sum(map(len, found["noise"])))

    turns = zip_longest(*([(name, page) for page in site] for name, site in sites.items()))
    names, mixed = zip(*(entry for turn in turns for entry in turn if entry), strict=True)
    found = {name: [] for name in sites}
    for name, records in zip(names, find(tagger, mixed), strict=True):
        found[name].append(records)
    table("All in one crawl", ((name, score(sites[name], found[name])) for name in SITES))
    print("Records on noise pages:", sum(map(len, found["noise"])))

    alone = {name: [find(tagger, [page])[0] for page in site] for name, site in sites.items()}
    table("Each page alone", ((name, score(sites[name], alone[name])) for name in SITES))
    print("Records on noise pages:", sum(map(len, alone["noise"])))


def generated(shared, tagger, title, names):
    shops = layouts.read_shops(unpack(shared, "ner"))
    sites = {name: list(layouts.generate(name, shops)) for name in names}
    table(title, ((name, score(site, find(tagger, site))) for name, site in sites.items()))
    for vote in VOTES[1:]:
        rows = [f1s(score(site, find(tagger, site, vote))) for site in sites.values()]
        show(f"macro, vote={vote}", macro(rows))
    rows = [f1s(score(site, [find(tagger, [page])[0] for page in site])) for site in sites.values()]
    show("macro, each page alone", macro(rows))


def without_commas(value):
    """One site's truth lists an address's parts, without the punctuation between them."""
    return (value if isinstance(value, str) else " ".join(value)).replace(",", " ")


def english(shared, tagger):
    folder = unpack(shared, "wrappers") / "detail"
    sites = {name: read_site(folder / name) for name in RESTAURANTS}
    table(
        "English",
        ((name, score(site, find(tagger, site), without_commas)) for name, site in sites.items()),
    )


def main():
    groups = {"tuning": layouts.TUNING, "further": layouts.FURTHER, "held-out": layouts.HELD_OUT}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--only", nargs="+", choices=["real", *groups, "english"])
    parser.add_argument("--tagger", default="places-zh")
    arguments = parser.parse_args()
    load = cache(lambda name: Remembering(Tagger.load(name, threads=1)))
    for part in arguments.only or ["real", *groups, "english"]:
        tagger = load(ENGLISH_TAGGER if part == "english" else arguments.tagger)
        if part in groups:
            generated(arguments.shared, tagger, f"Layouts, {part}", groups[part])
        else:
            {"real": real, "english": english}[part](arguments.shared, tagger)


if __name__ == "__main__":
    main()
