"""What one store carries: pages a second with no crawl around it, as its frontier grows."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.latency import delayed
from benchmarks.release import checked_out
from tests.postgres import Postgres
from wiescrapy.store import Entry, Fetched, Outcome, PageRecords, PageRow, Store
from wiescrapy.urls import digest

HOSTS, NEW_LINKS, KNOWN_LINKS, EVIDENCE_BYTES = 1000, 10, 40, 200
SECONDS = 15
BATCH = 32  # a busy crawl commits as many pages at once as it has requests in flight
HERE = Path(__file__).parent.parent
CLIENTS = (1, 2, 8)
SERVERS = {"as installed": (), "with 2 GB": ("shared_buffers=2GB", "max_wal_size=8GB")}

# Run in a tree, this one or the release's, it drives that tree's store by that tree's benchmark.
DRIVER = f"""
import sys
from concurrent.futures import ProcessPoolExecutor
import psycopg
from benchmarks import store_rates
from benchmarks.store_rates import fill, work

store_rates.SECONDS = {SECONDS}
state, size, clients = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
if not clients:
    fill(state, 0, size)
with ProcessPoolExecutor(clients or 1) as pool:
    print(sum(pool.map(work, [state] * clients, [size] * clients)))
"""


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
                page_records = PageRecords(1, ['{"title": "%s"}' % ("x" * 300)])
                batch.append(Fetched(row, lease.host, 1.0, links, {}, page_records))
            store.frontier.look_up([link.key for page in batch for link in page.links])
            store.commit(*batch)
            pages += len(batch)
        store.fleet.leave()
    return pages / (time.monotonic() - began)


def drive(tree: Path, state: str, size: int, clients: int = 0) -> float:
    """Return the pages a second of all the clients together. With none, fill the store."""
    words = [sys.executable, "-c", DRIVER, state, str(size), str(clients)]
    return float(subprocess.run(words, cwd=tree, check=True, stdout=subprocess.PIPE).stdout)


def in_sqlite(tree: Path, size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        drive(tree, folder, size)
        return {"SQLite": drive(tree, folder, size, 1)}


def in_postgres(server_name: str, tree: Path, size: int) -> dict[str, float]:
    with Postgres() as server:
        server.stop("fast")
        server.start(*(settings := SERVERS[server_name]))
        drive(tree, database := server.new_database(), size)
        in_detail = tree == HERE and not settings
        if in_detail:
            with Store.open(database, read_only=True) as store:
                used = store.db.value("SELECT pg_total_relation_size('urls')") // size
            print(f"{size:,} URLs, {used} bytes each in PostgreSQL")
        rates = {
            f"PostgreSQL {server_name}, {clients} at once": drive(tree, database, size, clients)
            for clients in CLIENTS
        }
        if in_detail:
            compare_delays(server.port, database, size)
        return rates


def compare_delays(port: int, database: str, size: int) -> None:
    relayed = []
    for round_trip in (0, 0.001):
        with delayed(port, round_trip) as relay:
            relayed.append(drive(HERE, database.replace(f":{port}/", f":{relay}/"), size, 8))
    near, far = relayed
    print(f"8 through a relay: {near:.0f}; with 1 ms a round trip {far:.0f} ({far / near:.2f} ×)")


def main(size: int, with_release: bool) -> None:
    with checked_out() if with_release else nullcontext() as release:
        # Each store is measured as soon as it is filled, while the system still caches its files.
        for measure in (in_sqlite, *(partial(in_postgres, name) for name in SERVERS)):
            now, before = measure(HERE, size), measure(release, size) if release else {}
            for name, rate in now.items():
                old = before.get(name)
                against = f", {rate / old:.1f} × the release's {old:.0f}" if old else ""
                print(f"{name}: {rate:.0f} pages/s{against}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--no-release", action="store_true", help="leave out the baseline")
    options = parser.parse_args()
    main(options.urls, not options.no_release)
