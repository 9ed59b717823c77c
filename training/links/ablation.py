"""What each part of the scorer adds, and what it costs to leave a whole site out of the fit."""

import json
from unittest.mock import patch

from benchmarks.harvest import print_table
from benchmarks.harvest_cases import FOLDS, held_out_weights
from training.links import fit
from training.links.simulation import harvests
from wiescrapy.files import write_atomically
from wiescrapy.relevance.strategies import adaptive

# The link features and the page features that each method provides. Only page weights are refitted.
PARTS = {
    "TF-IDF": ("gloss_profile", "name_profile", "context_profile", "profile"),
    "BM25": ("density", "lead"),
}
# Of Wikipedia's subjects only the smaller four are crawled, to save time.
_LARGEST_SUBJECT = 140
SITES = ("schools-wikipedia", "webkb")


def report(benchmark, recordings, work):
    cases = [c for c in benchmark if "far" in c.group or c.group == "python3.11-doc, deep page"]
    cases = [c for c in cases if c.family != SITES[0] or len(c.relevant) <= _LARGEST_SUBJECT]

    def usual(case):
        return held_out_weights(work, case.fold)

    def saved(name, weights):
        write_atomically(file := work / "weights" / f"{name}.json", json.dumps(weights).encode())
        return file

    def without(names, fold):
        weights = json.loads(held_out_weights(work, fold).read_bytes())
        for name in names:
            weights["links"]["topic"]["features"].pop(name, None)
        weights["pages"] = fit.fit_pages([each for each in recordings if each.fold != fold], names)
        return saved(f"ablated-{fold}", weights)

    rows = {
        "Everything": harvests(cases, work, usual),
        "No encoder": harvests(cases, work, usual, encoder=False),
        "No WordNet": harvests(cases, work, usual, wordnet=False),
    }
    with patch.object(adaptive, "TRUST_IN_RELEVANCE", 0):
        rows["No SGD"] = harvests(cases, work, usual)
    for part, names in PARTS.items():
        files = [without(names, fold) for fold in range(FOLDS)]
        rows[f"No {part}"] = harvests(cases, work, lambda case, files=files: files[case.fold])
    files = {
        site: saved(site, fit.fit_weights([r for r in recordings if r.family != site], ["topic"]))
        for site in SITES
    }
    own = [case for case in cases if case.family in SITES]
    rows["Fitted without the whole site"] = harvests(own, work, lambda case: files[case.family])
    columns = list(rows["Everything"])
    cells = {
        name: [f"{rates[group]:.2f}" if group in rates else "" for group in columns]
        for name, rates in rows.items()
    }
    print_table("Simulated harvest", columns, cells)
