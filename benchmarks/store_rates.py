"""What one store carries: pages a second with no crawl around it, as its frontier grows."""

import argparse
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

from tests.postgres import Postgres
from wiescrapy.crawl.scope import digest
from wiescrapy.store import Entry, Fetched, Harvest, Outcome, PageRow, Store

HOSTS, NEW_LINKS, KNOWN_LINKS, EVIDENCE_BYTES = 1000, 10, 40, 200
SECONDS = 8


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
            for lease in store.frontier.lease(2, {}):
                host = int(lease.host.removeprefix("host").removesuffix(".example"))
                numbers = draw.sample(range(host, size, HOSTS), KNOWN_LINKS)
                numbers += [draw.getrandbits(60) for _ in range(NEW_LINKS)]
                links = [entry(number, host, draw) for number in numbers]
                store.frontier.look_up([link.key for link in links])
                row = PageRow(lease.id, lease.url, Outcome.RELEVANT, counted=1, digest=lease.key)
                store.results.has_body(lease.key)
                harvest = Harvest(1, ['{"title": "%s"}' % ("x" * 300)])
                store.commit(Fetched(row, lease.host, 1.0, links, {}, harvest))
                pages += 1
        store.fleet.leave()
    return pages / (time.monotonic() - began)


def main(sizes: list[int]) -> None:
    with Postgres() as server, tempfile.TemporaryDirectory() as folder:
        database = server.new_database()
        for filled, size in zip([0, *sizes], sizes, strict=False):
            for state in (folder, database):
                fill(state, filled, size)
            with Store.open(database, read_only=True) as store:
                used = store.db.value("SELECT pg_total_relation_size('urls') / count(*) FROM urls")
            baseline = work(folder, size)
            print(f"{size:,} URLs, {used} bytes each in PostgreSQL. SQLite: {baseline:.0f} pages/s")
            for workers in (1, 2, 8):
                with ProcessPoolExecutor(workers) as pool:
                    rate = sum(pool.map(work, [database] * workers, [size] * workers))
                print(f"  PostgreSQL, {workers} at once: {rate:.0f} ({rate / baseline:.2f} ×)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, nargs="+", default=[100_000, 1_000_000])
    main(parser.parse_args().urls)
