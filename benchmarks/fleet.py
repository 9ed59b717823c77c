"""Pages a second of one worker and of two, on 50 slow hosts with one PostgreSQL database."""

import argparse
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.postgres import Postgres
from tests.support import Site, finish, start_crawl, tree

HOSTS = 50


def measure(workers: int, sites: list[Site], state: str, topic: str, work: Path) -> float:
    """Return the rate from the first command to the last exit."""
    for site in sites:
        site.hits.clear()
    start, began = " ".join(f"{site.url}/0" for site in sites), time.time()
    job = {"start": start, "topic": topic, "state": state}
    for process in [start_crawl(**job, feed=work / f"{n}.jsonl") for n in range(workers)]:
        said = finish(process, seconds=900)
        assert process.returncode == 0, said
    assert all(sorted(site.fetched) == sorted(site.pages) for site in sites)
    return sum(len(site.pages) for site in sites) / (time.time() - began)


def main(pages: int, latency: float, topic: str) -> None:
    with ExitStack() as stack:
        server = stack.enter_context(Postgres())
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sites = []
        for n in range(1, HOSTS + 1):
            own = {path: f"{html}<!-- {n} -->" for path, html in tree(pages).items()}
            sites.append(stack.enter_context(Site(own, f"127.0.1.{n}", latency)))
        one, two = (measure(n, sites, server.new_database(), topic, work) for n in (1, 2))
    print(f"one worker: {one:.1f} pages/s; two: {two:.1f} pages/s ({two / one:.2f} ×)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=60, help="on each host")
    parser.add_argument("--latency", type=float, default=1.0, help="seconds for each answer")
    parser.add_argument("--topic", default="page", help="empty for none")
    options = parser.parse_args()
    main(options.pages, options.latency, options.topic)
