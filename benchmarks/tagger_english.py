"""Scores places-en on the lists that it never saw, and times it against dslim/bert-base-NER.

Give the recipe's two short runs as further taggers to see what its pre-training is worth.
"""

import argparse
import random
import statistics

from benchmarks.data import unpack
from benchmarks.place_sites import pages_without_places, real_sites
from benchmarks.places import PEER
from benchmarks.tagger import is_whole
from benchmarks.tagger_speed import compare
from training.places_en.sources import UNSEEN_LISTS, postal_address, read_list
from wiescrapy.page import Page
from wiescrapy.tagger import Tagger

ROWS = slice(400, 2000)
"""The lists are in the order of a hash. Errors were read only on the rows before these."""
_LONGEST_MENU_ENTRY = 4  # words


def unseen_values(shared):
    lists = {name: read_list(unpack(shared, "poi"), name)[ROWS] for name in UNSEEN_LISTS}
    return {
        (name, label): list(filter(None, map(value, rows)))
        for name, rows in lists.items()
        for label, value in (("name", lambda row: row["name"]), ("address", postal_address))
    }


def menu_entries(shared):
    """The distinct short texts in the navigation of English articles."""
    _, articles = pages_without_places(shared)
    pages = [page for html, _ in articles.pages if (page := Page(html)).language == "en"]
    return sorted(
        {
            text
            for page in pages
            for node, text in zip(page.texts.nodes, page.texts.strings, strict=True)
            if page.regions[node.element] != "content" and text.count(" ") < _LONGEST_MENU_ENTRY
        }
    )


def accuracy(name, values, menus):
    tagger = Tagger.load(name, threads=1)
    whole = {
        key: [
            is_whole(text, spans, key[1]) for text, spans in zip(own, tagger.tag(own), strict=True)
        ]
        for key, own in values.items()
    }
    print(f"\n| {name} | Names whole | Addresses whole |\n|---|---|---|")
    for title, files in [*((file, [file]) for file in UNSEEN_LISTS), ("all", UNSEEN_LISTS)]:
        hits = (
            [hit for file in files for hit in whole[file, label]] for label in ("name", "address")
        )
        print(
            f"| {title} | "
            + " | ".join(f"{statistics.fmean(own):.1%} of {len(own)}" for own in hits)
            + " |"
        )
    numbered = [
        hit
        for file in UNSEEN_LISTS
        for hit, text in zip(whole[file, "address"], values[file, "address"], strict=True)
        if any(map(str.isdigit, text))
    ]
    print(f"Addresses with a digit, whole: {statistics.fmean(numbered):.1%} of {len(numbered)}")
    tagged = statistics.fmean(map(bool, tagger.tag(menus)))
    print(f"Menu entries tagged: {tagged:.1%} of {len(menus)}", flush=True)


def speeds(shared, name, values):
    import torch

    torch.set_num_threads(1)
    rng, pages = (
        random.Random(0),
        (site.pages[0] for site in real_sites(shared) if site.group == "en"),
    )
    workloads = {
        "names, addresses": rng.sample([text for own in values.values() for text in own], 60),
        "pages' texts": rng.sample(
            sorted({t for html, _ in pages for t in Page(html).texts.strings}), 80
        ),
    }
    compare(workloads, PEER, Tagger.load(PEER), name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("taggers", nargs="*", default=["places-en"])
    parser.add_argument("--only", choices=["accuracy", "speed"])
    options = parser.parse_args()
    values = unseen_values(options.shared)
    if options.only != "speed":
        menus = menu_entries(options.shared)
        for name in options.taggers:
            accuracy(name, values, menus)
    if options.only != "accuracy":
        speeds(options.shared, options.taggers[0], values)


if __name__ == "__main__":
    main()
