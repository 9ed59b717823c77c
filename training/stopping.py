"""Chooses the rule that says when a harvest has dried up, on long simulated crawls.

    python -m training.stopping SHARED_PATH

Each crawl runs for twice its topic's size, by weights that were fitted without it. As in a
real crawl, the rule sees only the crawl's own verdicts. It is scored by the truth.
"""

import argparse
import pickle
import re
from itertools import product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from benchmarks import harvest_cases
from benchmarks.harvest import print_table
from benchmarks.harvest_cases import WORK
from benchmarks.harvest_weights import held_out
from training.links.cases import further_cases
from training.links.simulation import simulate
from wiescrapy.files import write_atomically
from wiescrapy.relevance import stopping
from wiescrapy.relevance.page_scorer import THRESHOLD


def outcomes(case, work):
    """For each page, whether the crawl wanted it, and whether it is truly wanted."""
    budget = max(2 * len(case.relevant), 60)
    recording = simulate(case, work, held_out(case, work), budget, record=False)
    has_topic = bool(case.arguments)
    return [
        (score >= THRESHOLD if has_topic else truth, truth) for _, score, truth in recording.judged
    ]


def score(pages):
    """The share of the truly wanted exports that are kept, and of the pages after them saved."""
    spell, stop = stopping.DrySpell(), len(pages)
    for number, (wanted, _) in enumerate(pages, 1):
        spell.add(wanted)
        if spell.dried_up:
            stop = number
            break
    found = [number for number, page in enumerate(pages, 1) if all(page)]
    kept = fmean(number <= stop for number in found) if found else 1
    tail = len(pages) - max(found, default=0)
    return kept, min(len(pages) - stop, tail), tail


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared")
    parser.add_argument("--work", type=Path, default=WORK, help="the working folder")
    options = parser.parse_args()
    if not (file := options.work / "long-crawls.pickle").exists():
        cases = harvest_cases.with_topics(options.shared)
        cases = [case for case in cases if re.search("far|(doc|DE), front", case.group)]
        further = further_cases(options.shared, options.work)
        cases += [case for case in further if case.family == "demo shop"]
        cases += [case for case in further if case.family == "generated lists"][::3]
        write_atomically(file, pickle.dumps([outcomes(case, options.work) for case in cases]))
    crawls, rows = pickle.loads(file.read_bytes()), {}
    for shortest, gaps in product((8, 10, 20), (2, 3, 4, 6, 12)):
        with patch.multiple(stopping, SHORTEST_SPELL=shortest, SPELL_IN_GAPS=gaps):
            kept, saved, tails = zip(*map(score, crawls), strict=True)
        shares = (fmean(kept), min(kept), sum(saved) / sum(tails))
        rows[f"{shortest}, {gaps}"] = [f"{share:.3f}" for share in shares]
    columns = ["Harvest kept", "At worst", "Wasted pages saved"]
    print_table(f"Shortest spell and gaps, on {len(crawls)} crawls", columns, rows)


if __name__ == "__main__":
    main()
