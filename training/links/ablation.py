"""What each part of the scorer adds."""

import json
from functools import cache
from unittest.mock import patch

from benchmarks.harvest import print_table
from benchmarks.harvest_weights import held_out
from training.links import fit
from training.links.simulation import harvests
from wiescrapy.files import write_atomically
from wiescrapy.relevance.strategies import adaptive

# The heads, link features and page features of each part. Only the page weights are refitted.
PARTS = {
    "heads for hubs": ("list", "way"),
    "TF-IDF": ("gloss_profile", "name_profile", "profile"),
    "BM25": ("density", "lead"),
}
# Of Wikipedia's subjects only the smaller four are crawled, to save time.
_LARGEST_SUBJECT = 140


def report(benchmark, recordings, work):
    cases = [c for c in benchmark if "far" in c.group or c.group == "python3.11-doc, deep page"]
    cases = [c for c in cases if "wikipedia" not in c.family or len(c.relevant) <= _LARGEST_SUBJECT]

    def usual(case):
        return held_out(case, work)

    @cache
    def without(file, part):
        weights, names = json.loads(file.read_bytes()), PARTS[part]
        heads = weights["links"]["topic"]
        for name in names:
            heads.pop(name, None)
            heads["wanted"]["features"].pop(name, None)
        weights["pages"] = fit.fit_pages(recordings, int(file.stem[-1]), names)
        write_atomically(ablated := file.with_suffix(f".{names[0]}"), json.dumps(weights).encode())
        return ablated

    rows = {
        "Everything": harvests(cases, work, usual),
        "No encoder": harvests(cases, work, usual, encoder=False),
        "No WordNet": harvests(cases, work, usual, wordnet=False),
    }
    with patch.object(adaptive, "TRUST_IN_RELEVANCE", 0):
        rows["No SGD"] = harvests(cases, work, usual)
    for part in PARTS:
        rows[f"No {part}"] = harvests(
            cases, work, lambda case, part=part: [without(file, part) for file in usual(case)]
        )
    columns = list(rows["Everything"])
    cells = {
        name: [f"{rates[group]:.2f}" if group in rates else "" for group in columns]
        for name, rates in rows.items()
    }
    print_table("Simulated harvest", columns, cells)
