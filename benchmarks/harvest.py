"""Harvest rate of every strategy and of two peers, by real crawls of sites served on loopback.

A crawl is given its seeds, a topic (or a classifier, or a wrapper) and a budget equal to the number
of relevant pages. Its weights were fitted without that manual, university or subject:
`python -m training.links` writes them to the working folder. Each finished crawl is kept there
too, so an interrupted run goes on where it stopped.

    python -m benchmarks.harvest SHARED_PATH [--strategy NAME ...] [--only PATTERN] [--fresh]
        [--repeats N] [--without-site] [--release] [--crawl4ai PYTHON]
"""

import argparse
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate, product
from pathlib import Path
from statistics import fmean
from urllib.parse import quote, unquote, urlsplit

from benchmarks import harvest_cases, release
from benchmarks.harvest_cases import WORK
from benchmarks.harvest_chart import draw
from benchmarks.harvest_weights import WHOLE_SITES, held_out, using, weights_without
from wiescrapy.__main__ import main as wiescrapy_command
from wiescrapy.files import write_atomically
from wiescrapy.relevance import STRATEGIES
from wiescrapy.store import Store

THRESHOLDS = (0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7)
CURVE_POINTS = 20
WITHOUT_SITE = "without the site"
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


def crawl(case, strategy, weights=(), checkout=None):
    """Return each fetched page's path and relevance, in the order of fetching.

    `weights` are files, as `held_out` gives them. With `checkout`, the code in that folder crawls.
    """
    with serve(case.site) as root, tempfile.TemporaryDirectory() as state:
        arguments = {
            "start": " ".join(_urls(root, case)),
            "budget": len(case.relevant),
            "strategy": strategy,
            "state": state,
            **case.arguments,
        }
        words = ["crawl", "focused", "-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"]
        words += [f"-a{name}={value}" for name, value in arguments.items()]
        words += ["-O", f"{state}/out.jsonl"]
        log = Path(state, "log")
        fitted = (weights, case.site, f"{root}/")
        process = PROCESSES.Process(target=_run, args=[words, log, fitted, checkout])
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"{case.group}, {case.name}, {strategy}:\n{log.read_text()}")
        store = Store.open(state)
        pages = [(_path(row.url), row.relevance) for row in store.results.pages() if row.counted]
        store.close()
    return pages


def _run(words, log, fitted, checkout):
    with log.open("w") as file:
        os.dup2(file.fileno(), 2)
    if checkout:
        os.chdir(checkout)
        os.execv(sys.executable, [sys.executable, "-m", "wiescrapy", *words])
    sys.argv = ["wiescrapy", *words]
    with using(*fitted):
        wiescrapy_command()


def crawl4ai(cases, python):
    """As `crawl`, for several cases at once, as Crawl4AI is slow to start."""
    with ExitStack() as servers:
        roots = {site: servers.enter_context(serve(site)) for site in {c.site for c in cases}}
        jobs = [
            {
                "seeds": _urls(roots[c.site], c),
                "topic": c.arguments["topic"],
                "budget": len(c.relevant),
            }
            for c in cases
        ]
        peer = [python, "-I", Path(__file__).with_name("harvest_peer.py")]
        said = subprocess.run(
            peer, input=json.dumps(jobs).encode(), stdout=subprocess.PIPE, check=True
        )
    return [[(_path(url), None) for url in urls] for urls in json.loads(said.stdout)]


def _urls(root, case):
    return [f"{root}/{quote(seed)}" for seed in case.seeds]


def _path(url):
    path = unquote(urlsplit(url).path)
    return (path + "index.html" if path.endswith("/") else path).removeprefix("/")


def crawls_by(column, cases, options, repeat):
    """Each case that this strategy or peer can take, with its pages."""

    def file(case):
        return options.work / "harvest" / column / f"{case.group} {case.name} {repeat}.json"

    if column == "Crawl4AI":
        # Version 0.9.5 finds no links in the handbook's pages.
        cases = [c for c in cases if set(c.arguments) == {"topic"} and "handbook" not in c.group]
    elif column == WITHOUT_SITE:
        cases = [case for case in cases if case.family in WHOLE_SITES]
    elif column != "release":
        cases = [case for case in cases if column in case.strategies]
    due = [case for case in cases if options.fresh or not file(case).exists()]
    if column == "Crawl4AI":
        crawled = crawl4ai(due, options.crawl4ai) if due else []
    elif column == "release":
        crawled = _released_crawls(due)
    elif column == WITHOUT_SITE:
        crawled = (crawl(c, STRATEGIES[0], [weights_without(options.work, c.family)]) for c in due)
    else:
        crawled = (crawl(case, column, held_out(case, options.work)) for case in due)
    for case, pages in zip(due, crawled, strict=True):
        print(f"crawled {case.group}: {case.name}, {column}", file=sys.stderr)
        write_atomically(file(case), json.dumps(pages).encode())
    return [(case, column, json.loads(file(case).read_text())) for case in cases]


def _released_crawls(cases):
    with release.checked_out() as folder:
        yield from (crawl(case, STRATEGIES[0], checkout=folder) for case in cases)


def quick(shared: Path) -> dict[str, float]:
    """A few real crawls with the shipped weights, which were fitted on these sites too."""
    wikipedia = harvest_cases.labelled_site(shared, "schools-wikipedia")
    chosen = {
        "schools-wikipedia, far": [c for c in wikipedia[8:] if c.name in ("astronomy", "food")],
        "webkb, far": harvest_cases.labelled_site(shared, "webkb")[2:],
    }
    return {
        f"harvest, {name}": fmean(curve(case, crawl(case, STRATEGIES[0]))[-1] for case in cases)
        for name, cases in chosen.items()
    }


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


def report_harvest(curves, columns):
    rows = {
        group: [f"{own[column][-1]:.3f}" if column in own else "" for column in columns]
        for group, own in curves.items()
    }
    print_table("Harvest rate", columns, rows)


def report_thresholds(crawls):
    """Of the pages that a crawl fetched, how well each threshold picks the relevant ones."""
    judged = {}
    for case, strategy, pages in crawls:
        if strategy in ("adaptive", "breadth-first") and set(case.arguments) == {"topic"}:
            scored = [(score, path in case.relevant) for path, score in pages if score is not None]
            judged.setdefault(f"{case.family}, {strategy}", []).extend(scored)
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
    parser.add_argument("--strategy", nargs="*", choices=STRATEGIES, default=STRATEGIES)
    parser.add_argument("--only", default="", help="only the rows whose name matches this pattern")
    parser.add_argument("--fresh", action="store_true", help="crawl again what is kept")
    parser.add_argument("--by-topic", action="store_true", help="also print each topic")
    parser.add_argument("--repeats", type=int, default=1, help="how often to run each crawl")
    parser.add_argument(
        "--without-site",
        action="store_true",
        help="also with weights that saw no page of Wikipedia, or of any university",
    )
    parser.add_argument("--release", action="store_true", help="also the latest release")
    parser.add_argument("--crawl4ai", help="a Python that has Crawl4AI, as a peer")
    parser.add_argument("--work", type=Path, default=WORK, help="the working folder")
    parser.add_argument("--chart", type=Path, help="where to draw the curves")
    options = parser.parse_args()
    options.work = options.work.resolve()
    cases = harvest_cases.every(Path(options.shared).resolve(), options.work)
    cases = [case for case in cases if re.search(options.only, case.group)]
    peers = {
        WITHOUT_SITE: options.without_site,
        "release": options.release,
        "Crawl4AI": options.crawl4ai,
    }
    columns = [*options.strategy, *(name for name in peers if peers[name])]
    runs = product(columns, range(options.repeats))
    crawls = [each for column, repeat in runs for each in crawls_by(column, cases, options, repeat)]
    grouped = {}
    for case, strategy, pages in crawls:
        for row in (case.group, f"{case.group}: {case.name}")[: 1 + options.by_topic]:
            grouped.setdefault(row, {}).setdefault(strategy, []).append(curve(case, pages))
    curves = {
        group: {
            strategy: list(map(fmean, zip(*each, strict=True))) for strategy, each in own.items()
        }
        for group, own in grouped.items()
    }
    report_harvest(curves, columns)
    report_thresholds(crawls)
    if options.chart:
        write_atomically(options.chart, draw(curves).encode())


if __name__ == "__main__":
    main()
