"""What a second process gains, what a long start file costs, and how soon a crawl stops."""

import argparse
import json
import resource
import signal
import subprocess
import tempfile
import time
from itertools import cycle
from pathlib import Path

from benchmarks.data import unpack
from benchmarks.release import checked_out
from examples import shop
from tests.support import ROOT, Site, command, crawl_words, page, read_lines, wait_for
from wiescrapy import Wrapper
from wiescrapy.wrapper import read_examples


def timed(words: list[str], folder: Path = ROOT) -> tuple[float, float]:
    """Return the seconds that a command takes, and its CPU seconds."""
    used, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    subprocess.run(command(*words), cwd=folder, check=True, capture_output=True)
    return time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def saved_pages(site: Path, count: int, work: Path) -> None:
    examples = read_examples(site / "truth.jsonl")
    Wrapper.learn(examples[:3]).save(work / "site.wrapper")
    (folder := work / "pages").mkdir()
    for number, example in zip(range(count), cycle(examples), strict=False):
        # Each differs, or it would be a duplicate.
        html = f"{example.page.html}<!-- {number} -->"
        (folder / f"{number}.html").write_text(html, encoding="utf-8-sig")
    job = {"path": folder, "wrapper": work / "site.wrapper", "feed": work / "out.jsonl"}
    rates, records = [], set()
    for processes in (1, 2):
        rates.append(count / timed(crawl_words("saved", **job, processes=processes))[0])
        records.add(len(read_lines(job["feed"])))
    assert len(records) == 1
    size = sum(len(example.page.html) for example in examples) // len(examples) // 1000
    print(
        f"{count:,} saved pages of {site.name}, {size} KB each: {rates[0]:.0f} a second in one "
        f"process, {rates[1]:.0f} in two ({rates[1] / rates[0]:.2f} ×)"
    )


def long_start(work: Path) -> None:
    with Site({f"/{n}": page(f"Page {n}") for n in range(9)}) as site, checked_out() as release:
        (starts := work / "starts.txt").write_text(
            "".join(f"{site.url}/{n}\n" for n in range(100_000))
        )
        words = crawl_words(start=starts, budget=5, feed=work / "few.jsonl")
        now, before = (timed(words, folder)[1] for folder in (ROOT, release))
    print(f"100,000 start URLs, 5 pages: {now:.1f} CPU seconds, {now / before:.2f} × the release's")


def stopping(work: Path) -> None:
    pages = shop.make_pages()
    books = [(pages[book.path], [book.record]) for book in shop.make_books()[::45]]
    Wrapper.learn(books).save(work / "books.wrapper")
    row = "<tr><th>Publisher</th><td>{0}</td><td><b>£{0}.00</b></td></tr>"
    table = "".join(map(row.format, range(220_000)))
    huge = books[0][0].replace("<table>", f"<table>{table}")
    for name, answer in {"a 15 MB table": huge, "a host that stalls": None}.items():
        with Site({"/": answer or (lambda asked: asked.server.closing.wait(60) and None)}) as site:
            words = crawl_words(
                start=site.url, wrapper=work / "books.wrapper", feed=work / "s.jsonl"
            )
            with subprocess.Popen(command(*words), stderr=subprocess.DEVNULL) as process:
                wait_for(lambda site=site: site.fetched)
                time.sleep(1)
                process.send_signal(signal.SIGTERM)
                began = time.monotonic()
        outcome = json.loads((work / "s.jsonl.summary.json").read_text())["outcome"]
        print(f"SIGTERM during {name}: {outcome} after {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--site", default="detail/camera-amazon", help="of the data set wrappers")
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--only", choices=["saved", "start", "stop"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.only in (None, "saved"):
            saved_pages(
                unpack(options.shared, "wrappers") / options.site, options.pages, Path(name)
            )
        if options.only in (None, "start"):
            long_start(Path(name))
        if options.only in (None, "stop"):
            stopping(Path(name))
