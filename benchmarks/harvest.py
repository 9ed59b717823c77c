"""Harvest rate of every strategy, by real crawls of sites served on loopback.

A crawl is given its seeds, a topic (or a classifier, or a wrapper) and a budget equal to the number
of relevant pages. Each finished crawl is kept, so an interrupted run goes on where it stopped.

    python -m benchmarks.harvest SHARED_PATH [--strategy NAME ...] [--only TEXT] [--fresh]
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from urllib.parse import quote, unquote, urlsplit

from benchmarks import harvest_cases
from benchmarks.data import CACHE
from benchmarks.harvest_chart import draw
from wiescrapy.__main__ import main as wiescrapy_command
from wiescrapy.files import write_atomically
from wiescrapy.relevance import STRATEGIES
from wiescrapy.store import Store

RESULTS = CACHE / "harvest"
THRESHOLDS = (0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7)
CURVE_POINTS = 20
# Each crawl is a process of its own, forked with its imports done: they outlast most crawls.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["benchmarks.harvest_cases", "wiescrapy.addon", "scrapy.cmdline"])


class _Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def list_directory(self, path):
        """A listing would hand the crawl links that the site does not have."""
        self.send_error(404)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serve(folder):
    with _Server(("127.0.0.1", 0), partial(_Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def crawl(case, strategy):
    """Return each fetched page's path and relevance, in the order of fetching."""
    with serve(case.site) as root, tempfile.TemporaryDirectory() as state:
        arguments = {
            "start": " ".join(f"{root}/{quote(seed)}" for seed in case.seeds),
            "budget": len(case.relevant),
            "strategy": strategy,
            "state": state,
            **case.arguments,
        }
        words = ["crawl", "focused", "-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"]
        words += [f"-a{name}={value}" for name, value in arguments.items()]
        log = Path(state, "log")
        process = PROCESSES.Process(target=_run, args=[[*words, "-O", f"{state}/out.jsonl"], log])
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"{case.group}, {case.name}, {strategy}:\n{log.read_text()}")
        store = Store.open(state, read_only=True)
        pages = [(_path(row.url), row.relevance) for row in store.results.pages() if row.counted]
        store.close()
    return pages


def _run(words, log):
    with log.open("w") as file:
        os.dup2(file.fileno(), 2)
    sys.argv = ["wiescrapy", *words]
    wiescrapy_command()


def _path(url):
    path = unquote(urlsplit(url).path)
    return (path + "index.html" if path.endswith("/") else path).removeprefix("/")


def pages_of(case, strategy, fresh):
    file = RESULTS / strategy / f"{case.group} {case.name}.json"
    if fresh or not file.exists():
        print(f"crawling {case.group}: {case.name}, {strategy}", file=sys.stderr)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, json.dumps(crawl(case, strategy)).encode())
    return json.loads(file.read_text())


def curve(case, pages):
    """The harvest rate at even steps of the budget. A page counts once, whatever its URL."""
    unseen, hits = set(case.relevant), []
    for path, _ in pages:
        hits.append(path in unseen)
        unseen.discard(path)
    budget = len(case.relevant)
    found = list(accumulate(hits + [False] * (budget - len(hits))))
    stops = (max(round(budget * step / CURVE_POINTS), 1) for step in range(1, CURVE_POINTS + 1))
    return [found[stop - 1] / stop for stop in stops]


def print_table(heading, columns, rows):
    print(f"\n| {heading} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


def report_harvest(curves, strategies):
    for heading, measure in (("Harvest rate", float), ("Irrelevance ratio", lambda rate: 1 - rate)):
        rows = {
            group: [f"{measure(own[s][-1]):.3f}" if s in own else "" for s in strategies]
            for group, own in curves.items()
        }
        print_table(heading, strategies, rows)


def report_thresholds(crawls):
    """Of the pages that a crawl fetched, how well each threshold picks the relevant ones."""
    judged = {}
    for case, strategy, pages in crawls:
        if strategy in ("adaptive", "breadth-first") and set(case.arguments) == {"topic"}:
            scored = [(score, path in case.relevant) for path, score in pages if score is not None]
            judged.setdefault(f"{case.group.partition(',')[0]}, {strategy}", []).extend(scored)
    rows = {}
    for name, scored in judged.items():
        relevant = sum(truth for _, truth in scored)
        if not relevant:
            continue
        kept = ([truth for score, truth in scored if score >= least] for least in THRESHOLDS)
        rows[name] = [
            f"{sum(each) / max(len(each), 1):.2f} / {sum(each) / relevant:.2f}" for each in kept
        ]
    print_table("Precision / recall", list(map(str, THRESHOLDS)), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared")
    parser.add_argument("--strategy", nargs="+", choices=STRATEGIES, default=STRATEGIES)
    parser.add_argument("--only", default="", help="only the rows whose name holds this text")
    parser.add_argument("--fresh", action="store_true", help="crawl again what is kept")
    parser.add_argument("--by-topic", action="store_true", help="also print each crawl")
    parser.add_argument("--chart", type=Path, default=RESULTS / "harvest.svg")
    options = parser.parse_args()
    cases = [case for case in harvest_cases.every(options.shared) if options.only in case.group]
    crawls = [
        (case, strategy, pages_of(case, strategy, options.fresh))
        for strategy in options.strategy
        for case in cases
        if strategy in case.strategies
    ]
    grouped, by_topic = {}, {}
    for case, strategy, pages in crawls:
        rates = curve(case, pages)
        grouped.setdefault(case.group, {}).setdefault(strategy, []).append(rates)
        by_topic.setdefault(f"{case.group}: {case.name}", {})[strategy] = rates
    curves = {
        group: {
            strategy: list(map(fmean, zip(*each, strict=True))) for strategy, each in own.items()
        }
        for group, own in grouped.items()
    }
    report_harvest(curves | by_topic if options.by_topic else curves, options.strategy)
    report_thresholds(crawls)
    write_atomically(options.chart, draw(curves).encode())
    print(f"\nThe curves are in {options.chart}")


if __name__ == "__main__":
    main()
