"""Repeats the paper's experiments on EUWC: clustering at each ε, and the vote at each M."""

import argparse
from collections import Counter
from functools import cache

from benchmarks.data import unpack
from benchmarks.place_sites import read_site
from benchmarks.places import f1s, macro, show
from wiescrapy.euwc import paper
from wiescrapy.euwc.opinions import Opinions
from wiescrapy.euwc.records import Corrections
from wiescrapy.page import Page
from wiescrapy.records.templates.clustering import cluster
from wiescrapy.records.templates.matching import TreeMatcher
from wiescrapy.records.templates.shape import RADIUS, jaccard_distance, shape_of
from wiescrapy.tagger import Tagger

SITES = ["childcare_detail", "childcare_list", "dongguan_projects", "lianjia_list"]
RADII = [0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.3, 0.4]
THRESHOLDS = [0.6, 0.7, 0.8, 0.9, 1.0]


def accuracy(kinds, clusters, noise):
    """Return the shares of template pages placed right, and of noise pages in no cluster."""
    right = {}
    for members in clusters:
        kind, count = Counter(kinds[index] for index in members).most_common(1)[0]
        right[kind] = max(count, right.get(kind, 0))
    return (
        sum(right.get(site, 0) for site in SITES) / sum(kind in SITES for kind in kinds),
        sum(kinds[index] == "noise" for index in noise) / kinds.count("noise"),
    )


def sweep_radius(kinds, pages):
    """Return the paper's clusters and noise for each ε."""
    matcher = TreeMatcher()
    trees = [matcher.read(page.root) for page in pages]
    shapes = [shape_of(page.root) for page in pages]
    distances = {
        "paper": cache(lambda a, b: matcher.distance(trees[a], trees[b], max(RADII))),
        "default": cache(lambda a, b: jaccard_distance(shapes[a], shapes[b])),
    }
    print("| ε | Paper's: CA | CNRR | Tag paths: CA | CNRR |\n|---|---|---|---|---|")
    results, indexes = {}, range(len(pages))
    for radius in RADII:
        found = [cluster(indexes, d, radius, paper.LEAST_POINTS) for d in distances.values()]
        show(str(radius), [share for result in found for share in accuracy(kinds, *result)])
        results[radius] = found[0]
    default = cluster(indexes, distances["default"], RADIUS, least_points=2)
    show("the default's own", [None, None, *accuracy(kinds, *default)])
    return results


def sweep_threshold(kinds, pages, sites, opinions, clusters, noise):
    unclustered = [(key, paper.tagger_alone(pages[key], opinions)) for key in noise]
    for threshold in THRESHOLDS:
        vote = paper.PaperVote(opinions, pages.__getitem__, Corrections(), threshold)
        found = {name: [] for name in sites}
        voted = [each for members in clusters for each in vote.settle(members)]
        for key, records in sorted(voted + unclustered):
            found[kinds[key]].append(records)
        show(str(threshold), macro([f1s(sites[name], found[name]) for name in SITES]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--tagger", default="places-zh")
    arguments = parser.parse_args()
    folder = unpack(arguments.shared, "places")
    sites = {name: read_site(folder / name) for name in [*SITES, "noise"]}
    kinds = [name for name, site in sites.items() for _ in site]
    pages = [Page(html) for site in sites.values() for html, _ in site]
    results = sweep_radius(kinds, pages)
    opinions = Opinions(Tagger.load(arguments.tagger, threads=1))
    for radius in (paper.RADIUS, max(RADII)):
        print(f"\n| M, at ε = {radius} | Name | Address | Record |\n|---|---|---|---|")
        sweep_threshold(kinds, pages, sites, opinions, *results[radius])


if __name__ == "__main__":
    main()
