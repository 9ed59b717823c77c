"""Records crawls, fits the starting weights, and cross-validates them by topic and by site.

    python -m training.links SHARED_PATH [--rounds N] [--ablate]

Each round simulates crawls with the latest weights, notes the frontiers that they meet, and fits
new weights to all the frontiers so far, so that they learn to recover from their own mistakes.
Rounds are kept in the working folder: delete it after changing a feature.
"""

import argparse
import json
import pickle
import random
import re
from pathlib import Path

from benchmarks import harvest_cases
from benchmarks.harvest_cases import FOLDS, WORK, held_out_weights
from training.links import ablation, cases, fit
from training.links.simulation import harvests, simulate
from wiescrapy.files import write_atomically
from wiescrapy.relevance.features import FEATURES

SHIPPED = Path(__file__).parents[2] / "models" / "links" / "weights.json"
# Varied crawls a round, by family and goal. Each other manual has `_MANUAL_CRAWLS`.
_CRAWLS = {
    ("schools-wikipedia", "topic"): 3,
    ("webkb", "topic"): 14,
    ("python3.11-doc", "topic"): 12,
    ("python-django-doc", "topic"): 12,
    ("generated shops", "records"): 1,
    ("demo shop", "topic"): 2,
    ("demo shop", "records"): 1,
}
_MANUAL_CRAWLS = 6
_LONGEST_CRAWL = 120
# The weights must also serve crawls that lack an encoder or WordNet, or look for records.
_WITHOUT_ENCODER, _WITHOUT_WORDNET, _FOR_RECORDS, _OTHER_START = 0.4, 0.2, 0.2, 0.7


def record_round(number, benchmark, further, work):
    """The benchmark's own crawls, and varied ones. Each is made by weights fitted without it."""
    draw, pools = random.Random(number), {}

    def weights(case):
        return held_out_weights(work, case.fold % FOLDS)

    recordings = [simulate(case, work, weights(case)) for case in benchmark]
    for case in benchmark + further:
        pools.setdefault((case.family, "topic" if case.arguments else "records"), []).append(case)
    for (family, goal), pool in pools.items():
        for case in draw.choices(pool, k=_CRAWLS.get((family, goal), _MANUAL_CRAWLS)):
            if "generated" not in family and draw.random() < _OTHER_START:
                case = cases.varied(case, work, draw)
            if family in ("schools-wikipedia", "webkb") and draw.random() < _FOR_RECORDS:
                case = cases.for_records(case)
            recordings.append(
                simulate(
                    case,
                    work,
                    weights(case),
                    budget=min(len(case.relevant) + 5, _LONGEST_CRAWL),
                    encoder=draw.random() >= _WITHOUT_ENCODER,
                    wordnet=draw.random() >= _WITHOUT_WORDNET,
                    seed=draw.random(),
                )
            )
    return recordings


def write(weights, file):
    """A line for each feature."""
    text = re.sub(r"\[[^][]*\]", lambda row: "".join(row[0].split()), json.dumps(weights, indent=1))
    write_atomically(file, f"{text}\n".encode())


def starting_weights():
    """The shipped ones, less any feature that is gone. They only choose the first frontiers."""
    weights = json.loads(SHIPPED.read_text())
    for network in weights["links"].values():
        network["features"] = {f: row for f, row in network["features"].items() if f in FEATURES}
    for kind, features in fit.PAGE_FEATURES.items():
        weights["pages"][kind] = dict.fromkeys(features, 0) | weights["pages"][kind]
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--work", type=Path, default=WORK, help="the working folder")
    parser.add_argument("--ablate", action="store_true", help="report what each part adds")
    options = parser.parse_args()
    work, recordings = options.work, []
    benchmark = harvest_cases.with_topics(options.shared)
    further = cases.further_cases(options.shared, work)

    def fit_folds():
        for fold in range(FOLDS):
            seen = [each for each in recordings if each.fold != fold]
            weights = fit.fit_weights(seen) if seen else starting_weights()
            write(weights, held_out_weights(work, fold, must_exist=False))

    for number in range(options.rounds):
        if not (file := work / "rounds" / f"{number}.pickle").exists():
            fit_folds()
            write_atomically(file, pickle.dumps(record_round(number, benchmark, further, work)))
        recordings += pickle.loads(file.read_bytes())
    fit_folds()
    write(fit.fit_weights(recordings), SHIPPED)
    print(f"Fitted on {len(recordings)} crawls. Simulated harvest, each left out of its fit:")
    for group, rate in harvests(benchmark, work, lambda c: held_out_weights(work, c.fold)).items():
        print(f"  {group}: {rate:.3f}")
    if options.ablate:
        ablation.report(benchmark, recordings, work)


if __name__ == "__main__":
    main()
