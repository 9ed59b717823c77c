"""What one store carries: pages a second with no crawl around it, as its frontier grows."""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import zip_longest

from benchmarks.latency import delayed
from benchmarks.release import checked_out
from tests.postgres import Postgres
from wiescrapy.store import Entry, Fetched, Harvest, Outcome, PageRow, Store
from wiescrapy.urls import digest

HOSTS, NEW_LINKS, KNOWN_LINKS, EVIDENCE_BYTES = 1000, 10, 40, 200
SECONDS = 8
BATCH = 32  # a busy crawl commits as many pages at once as it has requests in flight


def entry(number: int, host: int, draw: random.Random) -> Entry:
    url, evidence = f"https://host{host}.example/section/{number}", draw.randbytes(EVIDENCE_BYTES)
    return Entry(digest(url), f"host{host}.example", url, draw.random(), 0, 1, url, evidence)


def fill(state: str, first: int, last: int) -> None:
    draw = random.Random(first)
    with Store.open(state) as store:
        if not first:
            store.runs.begin({}, None)
        for start in range(first, last, 10_000):
            store.frontier.add([entry(n, n % HOSTS, draw) for n in range(start, start + 10_000)])


def work(state: str, size: int) -> float:
    """Do to the store what a crawl does for each page. Return the pages a second."""
    draw, pages = random.Random(), 0
    with Store.open(state) as store:
        began = beaten = time.monotonic()
        store.fleet.beat()
        while (now := time.monotonic()) < began + SECONDS:
            if now > beaten + 0.5:
                beaten = now
                store.fleet.beat()
            batch = []
            for lease in store.frontier.lease(BATCH, {}):
                host = int(lease.host.removeprefix("host").removesuffix(".example"))
                numbers = draw.sample(range(host, size, HOSTS), KNOWN_LINKS)
                numbers += [draw.getrandbits(60) for _ in range(NEW_LINKS)]
                links = [entry(number, host, draw) for number in numbers]
                row = PageRow(lease.id, lease.url, Outcome.RELEVANT, counted=1, digest=lease.key)
                store.results.has_body(lease.key)
                harvest = Harvest(1, ['{"title": "%s"}' % ("x" * 300)])
                batch.append(Fetched(row, lease.host, 1.0, links, {}, harvest))
            store.frontier.look_up([link.key for page in batch for link in page.links])
            store.commit(*batch)
            pages += len(batch)
        store.fleet.leave()
    return pages / (time.monotonic() - began)


def together(state: str, size: int, clients: int) -> float:
    with ProcessPoolExecutor(clients) as pool:
        return sum(pool.map(work, [state] * clients, [size] * clients))


def released_rates(size: int) -> list[float]:
    """Return the release's rates by its own benchmark: SQLite, and PostgreSQL with 1, 2 and 8."""
    with checked_out() as folder:
        words = [sys.executable, "-m", "benchmarks.store_rates", "--urls", str(size)]
        said = subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout
    return [float(rate) for rate in re.findall(r"(?:SQLite|at once): (\d+)", said)]


def main(size: int, with_release: bool) -> None:
    with Postgres() as server, tempfile.TemporaryDirectory() as folder:
        database = server.new_database()
        for state in (folder, database):
            fill(state, 0, size)
        with Store.open(database, read_only=True) as store:
            used = store.db.value("SELECT pg_total_relation_size('urls') / count(*) FROM urls")
        print(f"{size:,} URLs, {used} bytes each in PostgreSQL")
        rates = {"SQLite": work(folder, size)}
        rates |= {f"PostgreSQL, {n} at once": together(database, size, n) for n in (1, 2, 8)}
        relayed = []
        for round_trip in (0, 0.001):
            with delayed(server.port, round_trip) as port:
                relayed.append(together(database.replace(f":{server.port}/", f":{port}/"), size, 8))
    before = released_rates(size) if with_release else []
    for (name, rate), old in zip_longest(rates.items(), before):
        print(
            f"{name}: {rate:.0f} pages/s"
            + (f", {rate / old:.1f} × the release's {old:.0f}" if old else "")
        )
    near, far = relayed
    print(f"8 through a relay: {near:.0f}; with 1 ms a round trip {far:.0f} ({far / near:.2f} ×)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--no-release", action="store_true", help="leave out the baseline")
    options = parser.parse_args()
    main(options.urls, not options.no_release)
