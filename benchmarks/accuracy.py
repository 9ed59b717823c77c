"""Every method's accuracy on a sample of the shared data, in a few minutes.

It compares with its last run on this machine, and exits with 1 if a figure has fallen.
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from benchmarks.data import CACHE

PARTS = ("wrapper_corpus", "unlabelled", "places", "harvest")
LAST_RUN = CACHE / "accuracy.json"
TOLERANCE = 0.01


def measure(part: str, shared: Path) -> dict[str, float]:
    figures = import_module(f"benchmarks.{part}").quick(shared)
    return {f"{part}: {name}": value for name, value in figures.items()}


def main(shared: Path, parts: list[str], accept: bool) -> bool:
    before = json.loads(LAST_RUN.read_text()) if LAST_RUN.exists() else {}
    now, fallen = {}, []
    with ProcessPoolExecutor() as pool:
        for figures in pool.map(measure, parts, [shared] * len(parts)):
            now |= figures
    for name, value in now.items():
        change = value - before.get(name, value)
        fallen += [name] * (change < -TOLERANCE)
        print(f"{name:<60} {value:.3f}" + f" {change:+.3f}" * (abs(change) >= 0.0005))
    if fallen and not accept:
        print(f"Fallen: {'; '.join(fallen)}. With --accept these figures are the new baseline.")
        return False
    LAST_RUN.write_text(json.dumps(before | now, indent=1))
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--accept", action="store_true", help="keep figures that have fallen")
    options = parser.parse_args()
    sys.exit(not main(options.shared, options.only, options.accept))
