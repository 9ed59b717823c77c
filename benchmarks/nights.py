"""Nightly crawls of a changing shop, with bad nights and kills. A false change ends it."""

import argparse
import tempfile
from pathlib import Path

from tests.nights import simulate

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", default=["detail", "list"], help="of wrapper")
    options = parser.parse_args()
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder:
            seen = simulate(Path(folder), options.nights, options.seed, kind)
        print(f"{kind}: " + ", ".join(f"{count} {name}" for name, count in sorted(seen.items())))
