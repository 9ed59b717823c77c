"""Scrapes seeded sites, two in three of them spoiled. Each run must be whole, or exit with 1.

python -m benchmarks.spoiled_lists [SITES [FIRST_SEED]]
"""

import os
import sys
import tempfile
from pathlib import Path

from tests.paged_sites import PagedSite, fault_of


def main(sites=500, first_seed=2000):
    # Nothing is timed, so each run may be forked from one process, as the tests' runs are.
    os.environ |= {"PYTEST_CURRENT_TEST": "", "WIE_WORDNET": "off", "WIE_ENCODER": "none"}
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first_seed, first_seed + sites):
            site = PagedSite.draw(seed, spoiled=bool(seed % 3))
            if fault := fault_of(site, Path(folder)):
                faults += 1
                print(f"{site}: {fault}", flush=True)
    print(f"{sites - faults} of {sites} runs kept the promise.")
    return faults


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
