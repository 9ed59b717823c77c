"""Measures wrappers without each of their parts, on the sites of `wrappers` and `corpus`.

python -m benchmarks.wrapper_ablation SHARED [--every N]
"""

import argparse
import json
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import lxml.html

from benchmarks.wrapper_corpus import KINDS, fold_weights, read_sites
from benchmarks.wrapper_sites import disguise
from benchmarks.wrappers import print_table, seconds
from wiescrapy import InputError, Wrapper
from wiescrapy.wrapper.learning.learner import Settings, learn_model
from wiescrapy.wrapper.reading.prefilter import Prefilter
from wiescrapy.wrapper.scoring import Score

PARTS = ("nothing", "witnesses", "copies", "neighbours", "second network", "pre-filter", "fit")
START = json.loads((Path(__file__).parents[1] / "training/wrapper_priors/start.json").read_bytes())
DISGUISED_PAGES = 4


def states(transducer):
    for state in transducer.states:
        yield state
        yield from states(state.inner) if state.inner else ()


def learn(examples, weights):
    with suppress(InputError):
        return Wrapper(learn_model(examples, Settings(weights=weights))).to_bytes()
    return None


def without(part, stored, stack):
    wrapper = Wrapper.from_bytes(stored)
    if method := wrapper._model.best_path:
        method.witnesses *= part != "witnesses"
        method.copies *= part != "copies"
        for state in states(method.transducer):
            state.neighbours *= part != "neighbours"
            if part == "second network":
                state.opens_classless = state.opens
            if part == "pre-filter":
                state.prefilter = Prefilter({})
    if part == "pre-filter":  # the memo knows positions by their pre-filter scores
        stack.enter_context(patch("wiescrapy.wrapper.reading.memo.Memo.remember"))
        stack.enter_context(patch("wiescrapy.wrapper.reading.search._MOST_SCORED", 10**6))
    return wrapper


def measure(site, taught):
    """Return for each part the record F1, that on disguised pages, and the speed."""
    pages, fitted = site.examples(taught + 12), fold_weights(site.fold)
    by_hand = replace(fitted, **{name: START[name] for name in ("alignment", "windows", "cutting")})
    learned, unfitted = (learn(pages[:taught], weights) for weights in (fitted, by_hand))
    plain = [(each.html, each.url, each.records) for each in pages[taught:]]
    disguised = [(disguise(html), url, records) for html, url, records in plain[:DISGUISED_PAGES]]
    parse = sum(seconds(lxml.html.document_fromstring, html) for html, _, _ in plain)
    results = {}
    for part in PARTS:
        scores, stored = (Score(), Score()), unfitted if part == "fit" else learned
        with ExitStack() as stack:
            extract = without(part, stored, stack).extract if stored else lambda html, url: []
            for score, tested in zip(scores, (plain, disguised), strict=True):
                for html, url, records in tested:
                    score.add(records, extract(html, url))
            ours = sum(seconds(extract, html, url) for html, url, _ in plain)
        results[part] = *(score.records.f1 for score in scores), parse / ours
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--every", type=int, default=1, help="only every Nth site of the corpus")
    options = parser.parse_args()
    for archive, taught, every in ("wrappers", 3, 1), ("corpus", 1, options.every):
        sites = read_sites(options.shared, archive)[::every]
        results = {site: measure(site, taught) for site in sites}
        rows = []
        for part in PARTS:
            rows.append([part])
            for kind in KINDS:
                own = (result[part] for site, result in results.items() if site.kind == kind)
                plain, disguised, speed = zip(*own, strict=True)
                rows[-1].append(f"{mean(plain):.3f} / {mean(disguised):.3f} / {median(speed):.2f}")
        print_table([f"{archive}, without", *KINDS], rows)


if __name__ == "__main__":
    main()
