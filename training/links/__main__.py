"""Records crawls, and fits the starting weights, with all sites and without each fold.

    python -m training.links SHARED_PATH [--rounds N] [--ablate]

Each round simulates crawls with the latest weights, notes the frontiers that they meet, and fits
new weights to all the frontiers so far, so that they learn to recover from their own mistakes.
The first round starts from the signs of the features alone, and every draw is seeded.
Rounds are kept in the working folder: delete it after changing a feature.
"""

import argparse
import json
import pickle
import random
import re
from itertools import cycle, islice
from pathlib import Path

from benchmarks import harvest_cases
from benchmarks.harvest_cases import FOLDS, WORK
from benchmarks.harvest_weights import WHOLE_SITES, held_out, weights_without
from training.links import ablation, cases, fit
from training.links.simulation import simulate
from wiescrapy.files import write_atomically

SHIPPED = Path(__file__).parents[2] / "models" / "links" / "weights.json"
# Crawls a round, by family and goal. Each other manual has `_MANUAL_CRAWLS`.
_CRAWLS = {
    ("schools-wikipedia", "topic"): 9,
    ("webkb", "topic"): 20,
    ("python3.11-doc", "topic"): 8,
    ("python-django-doc", "topic"): 6,
    ("debian-handbook", "topic"): 8,
    ("generated lists", "records"): 5,
    ("generated shops", "records"): 1,
    ("demo shop", "topic"): 2,
    ("demo shop", "records"): 1,
}
_MANUAL_CRAWLS = 4
_LONGEST_CRAWL = 110
# The weights must also serve crawls that lack an encoder or WordNet, or look for records.
_WITHOUT_ENCODER, _WITHOUT_WORDNET, _FOR_RECORDS, _OTHER_START = 0.25, 0.12, 0.1, 0.5


def record_round(number, every, work):
    """Crawls from varied start pages. Each is made by weights that were fitted without it."""
    draw, pools, recordings = random.Random(number), {}, []
    for case in every:
        pools.setdefault((case.family, "topic" if case.arguments else "records"), []).append(case)
    for (family, goal), pool in pools.items():
        # The rounds go through a family's cases in turn, so that none is missed by chance.
        random.Random(0).shuffle(pool)
        count = _CRAWLS.get((family, goal), _MANUAL_CRAWLS)
        for case in islice(cycle(pool), number * count, (number + 1) * count):
            size = len(case.relevant)
            if family == "webkb":
                case, size = cases.of_universities(case, work, draw)
            elif "generated" not in family and draw.random() < _OTHER_START:
                case = cases.varied(case, work, draw)
            if family in ("schools-wikipedia", "webkb") and draw.random() < _FOR_RECORDS:
                case = cases.for_records(case)
            recordings.append(
                simulate(
                    case,
                    work,
                    held_out(case, work),
                    budget=min(size + 10, _LONGEST_CRAWL),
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--work", type=Path, default=WORK, help="the working folder")
    parser.add_argument("--ablate", action="store_true", help="report what each part adds")
    options = parser.parse_args()
    work, recordings = options.work, []
    benchmark = harvest_cases.with_topics(options.shared)
    further = cases.further_cases(options.shared, work)

    def fit_folds(members):
        for fold in range(FOLDS):
            weights = fit.fit_weights(recordings, fold, members) if recordings else None
            write(weights or fit.starting_weights(), weights_without(work, fold))

    for number in range(options.rounds):
        if not (file := work / "rounds" / f"{number}.pickle").exists():
            fit_folds(members=1)
            write_atomically(file, pickle.dumps(record_round(number, benchmark + further, work)))
        recordings += pickle.loads(file.read_bytes())
        print(f"Round {number + 1}: {len(recordings)} crawls so far", flush=True)
    fit_folds(fit.MEMBERS)
    for family in WHOLE_SITES:
        others = [each for each in recordings if each.family != family]
        write(fit.fit_weights(others), weights_without(work, family))
    write(fit.fit_weights(recordings), SHIPPED)
    if options.ablate:
        ablation.report(benchmark, recordings, work)


if __name__ == "__main__":
    main()
