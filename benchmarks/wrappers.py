"""Measures wrappers on labelled sites: accuracy, the choice of pages, speed and growth.

    python -m benchmarks.wrappers SHARED [--parts accuracy fit speed ...] [--sites NAME...]

Each wrapper learns from a site's first pages and is tested on the rest, with weights that were
fitted without that site. Times are CPU times.
"""

import argparse
import copy
import json
import random
import time
import tracemalloc
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from statistics import mean, median
from typing import NamedTuple

import lxml.html
from lxml import etree

from benchmarks import shop
from benchmarks.data import unpack
from benchmarks.wrapper_corpus import fold_of, fold_weights, learn
from benchmarks.wrapper_sites import Shop, disguise
from wiescrapy import Example, InputError, Page, Wrapper
from wiescrapy.wrapper.learning.occurrences import PageIndex
from wiescrapy.wrapper.learning.placing import place_examples
from wiescrapy.wrapper.paper import learn_published
from wiescrapy.wrapper.schema import find_columns
from wiescrapy.wrapper.scoring import Score

KINDS = ("detail", "list")
PAPER_NETWORKS = ("mlp", "rbf", "perceptron")


class Site(NamedTuple):
    kind: str
    name: str
    pages: tuple[tuple[bytes, list[dict]], ...]

    @property
    def fold(self):
        return fold_of(self.name)

    def __hash__(self):
        return hash(self.name)


def read_sites(shared, wanted):
    sites = []
    for truth in sorted(unpack(shared, "wrappers").glob("*/*/truth.jsonl")):
        folder = truth.parent
        if not wanted or any(word in folder.name for word in wanted):
            lines = map(json.loads, truth.read_text("utf-8").splitlines())
            pages = tuple(((folder / line["page"]).read_bytes(), line["records"]) for line in lines)
            sites.append(Site(folder.parent.name, folder.name, pages))
    return sites


@cache
def default_wrapper(site):
    return learn(site, site.pages[:3])


def score(extractor, pages):
    result = Score()
    for html, records in pages:
        result.add(records, extractor.extract(html))
    return result.values.f1, result.records.f1


def print_table(header, rows):
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def by_kind(results, summarise):
    """Return one cell for each kind, from pairs of a site and its result."""
    groups = ([result for site, result in results if site.kind == kind] for kind in KINDS)
    return [summarise(group) if group else "" for group in groups]


def both_f1(scores):
    return f"{mean(value for value, _ in scores):.3f} / {mean(record for _, record in scores):.3f}"


def accuracy(sites):
    def three_records(site):
        html, records = site.pages[0]
        labelled = [records[place] for place in sorted({0, len(records) // 2, len(records) - 1})]
        return score(learn(site, [(html, labelled)]), site.pages[1:])

    def disguised(site):
        return score(default_wrapper(site), [(disguise(h), r) for h, r in site.pages[3:]])

    trials = {
        "3 pages": lambda site: score(default_wrapper(site), site.pages[3:]),
        "1 page": lambda site: score(learn(site, site.pages[:1]), site.pages[1:]),
        "3 records": lambda site: three_records(site) if site.kind == "list" else None,
        "3 pages, disguised": disguised,
        "Last 3 pages": lambda site: score(learn(site, site.pages[-3:]), site.pages[:-3]),
        "Last page": lambda site: score(learn(site, site.pages[-1:]), site.pages[:-1]),
    }
    results = {name: {site: trial(site) for site in sites} for name, trial in trials.items()}
    rows = [
        [name, *by_kind([pair for pair in scores.items() if pair[1]], both_f1)]
        for name, scores in results.items()
    ]
    print_table(["Value F1 / record F1", *KINDS], rows)
    rows = [
        [site.name, *(both_f1([s[site]]) if s[site] else "" for s in results.values())]
        for site in sites
    ]
    print_table(["Site", *trials], rows)


def peers(sites):
    from benchmarks.wrapper_peer import Peer

    learners = {"best-path, logistic (default)": learn}
    for method in "best-path", "published":
        for network in PAPER_NETWORKS:
            learners[f"{method}, {network}"] = partial(learn, method=method, network=network)
    learners["autoscraper"] = lambda site, pages: Peer(pages)

    def trial(learner, site):
        with suppress(InputError):
            return score(learner(site, site.pages[:3]), site.pages[3:])
        return 0.0, 0.0

    rows = [
        [name, *by_kind([(site, trial(learner, site)) for site in sites], both_f1)]
        for name, learner in learners.items()
    ]
    print_table(["3 pages: value F1 / record F1", *KINDS], rows)


def fit(sites):
    """Count the pages that give a record though they are not of the examples' kind."""
    strangers = {site: Counter() for site in sites}
    for other in sites:
        for html, _ in other.pages:
            page = Page(html)
            for site in sites:
                if site is not other:
                    strangers[site][bool(default_wrapper(site).extract(page))] += 1

    def share(counts):
        counts = list(counts)
        macro = mean(count[True] / max(count.total(), 1) for count in counts)
        total = sum(counts, Counter())
        return f"{macro:.2%} ({total[True]} of {total.total()})"

    rows = [["Other sites", *by_kind(list(strangers.items()), share)]]
    shops = [[_in_shop(skin, kind) for skin in Shop.SKINS] for kind in ("product", "category")]
    rows.append(["Other kinds, small shops", *(share(o for o, _ in trials) for trials in shops)])
    rows.append(["Own kind, small shops", *(share(own for _, own in trials) for trials in shops)])
    others, own = _in_large_shop()
    rows.append(["Other kinds, large shop", share([others]), ""])
    rows.append(["Own kind, large shop", share([own]), ""])
    print_table(["Pages that yield a record", *KINDS], rows)


def _in_shop(skin, wanted):
    site = Shop(skin)
    wrapper = Wrapper.learn([site.page(wanted) for _ in range(3)])
    others, own = Counter(), Counter()
    for kind in Shop.KINDS:
        for _ in range(30):
            (own if kind == wanted else others)[bool(wrapper.extract(site.page(kind)[0]))] += 1
    return others, own


def _in_large_shop():
    site = shop.generate()
    examples = list(site.records.items())[:3]
    wrapper = Wrapper.learn([(site.pages[path], [record]) for path, record in examples])
    others, own = Counter(), Counter()
    for path, html in site.pages.items():
        (own if path in site.records else others)[bool(wrapper.extract(html))] += 1
    return others, own


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def speed(sites):
    def each(work, site):
        for html, _ in site.pages[3:]:
            work(html)

    results = {}
    for site in sites:
        works = (lxml.html.document_fromstring, default_wrapper(site).extract)
        rounds = [[seconds(each, work, site) for work in works] for _ in range(5)]
        parse, extract = map(min, zip(*rounds, strict=True))
        rate = len(site.pages[3:]) / extract
        results[site] = parse / extract, rate, seconds(Wrapper.learn, site.pages[:3])
    columns = {"Speed against a bare parse": ".3f", "Pages a second": ".0f", "Learning, s": ".1f"}
    rows = [
        [name, *by_kind(results.items(), lambda rs, i=i, f=f: format(median(r[i] for r in rs), f))]
        for i, (name, f) in enumerate(columns.items())
    ]
    print_table(["Median site", *KINDS], rows)
    rows = [[site.name, *map(format, row, columns.values())] for site, row in results.items()]
    print_table(["Site", *columns], rows)


def growth(sites):
    """Compare a page with one whose body holds its content ten times."""

    def cost(wrapper, html):
        least = min(seconds(wrapper.extract, html) for _ in range(3))
        tracemalloc.start()
        wrapper.extract(html)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return least, peak

    results = []
    for site in sites:
        root = Page(site.pages[3][0]).root
        body = root.find("body")
        usual = cost(default_wrapper(site), etree.tostring(root, method="html"))
        body.extend([copy.deepcopy(child) for _ in range(9) for child in body])
        large = cost(default_wrapper(site), etree.tostring(root, method="html"))
        results.append((site, [after / before for after, before in zip(large, usual, strict=True)]))

    def summary(place, ratios):
        ratios = [ratio[place] for ratio in ratios]
        return f"{median(ratios):.1f} (at most {max(ratios):.1f})"

    rows = [
        [name, *by_kind(results, partial(summary, place))]
        for place, name in enumerate(("Time", "Python's peak memory"))
    ]
    print_table(["Ten times the page, median site", *KINDS], rows)


def wide(sites):
    """Learn five rows of ever wider tables."""

    def table(columns):
        draw = random.Random(0)
        records = [{f"c{n}": str(draw.randrange(10**6)) for n in range(columns)} for _ in range(5)]
        names = ("".join(draw.choices("bdgklmnaeiou", k=7)) for _ in range(columns))
        rows = ["".join(f"<th>{name}" for name in names)]
        rows += ["".join(f"<td>{value}" for value in record.values()) for record in records]
        return [(f"<table><tr>{'<tr>'.join(rows)}</table>", records)]

    Wrapper.learn(table(3))  # so that no import is timed
    times = {columns: seconds(Wrapper.learn, table(columns)) for columns in (50, 100, 200, 400)}
    rows = [[columns, f"{s:.1f}", f"{1000 * s / columns:.0f}"] for columns, s in times.items()]
    print_table(["Columns", "Learning, s", "A column, ms"], rows)


def paper(sites):
    """The paper's protocol: 30 pages of a site, and ten folds, each learned from 27 pages."""
    rows = []
    for site in (site for site in sites if len(site.pages) >= 30):
        pages = [Example(*page) for page in site.pages[:30]]
        columns = find_columns([record for page in pages for record in page.records])
        # The paper's user marks places. Ours gives values, so each fold aligns its own pages.
        indexes = [PageIndex(page.page) for page in pages]
        results = {network: Score() for network in PAPER_NETWORKS}
        for fold in range(10):
            taught, known = (
                [x for n, x in enumerate(a) if n % 10 != fold] for a in (pages, indexes)
            )
            scopes = place_examples(taught, columns, fold_weights(site.fold).alignment, known)
            for network, result in results.items():
                method = learn_published(scopes, columns, network)
                for page in pages[fold::10]:
                    result.add(page.records, method.read(page.page).records)
        rows.append([site.name, *((r.values.f1, r.records.f1) for r in results.values())])
    cells = [[name, *(both_f1([each]) for each in scores)] for name, *scores in rows]
    cells.append(["Mean", *map(both_f1, list(zip(*rows, strict=True))[1:])])
    print_table(["Published, 27 pages: value F1 / record F1", *PAPER_NETWORKS], cells)


PARTS = {part.__name__: part for part in (accuracy, fit, speed, growth, wide, peers, paper)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sites", nargs="+", help="only the sites with one of these in their name")
    options = parser.parse_args()
    sites = read_sites(options.shared, options.sites)
    for part in options.parts:
        PARTS[part](sites)


if __name__ == "__main__":
    main()
