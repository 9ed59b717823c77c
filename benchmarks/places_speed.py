"""Times the place finder against tagging every page, and a crawl of 20,000 pages against 2,000."""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from html import escape
from itertools import cycle, islice
from pathlib import Path

from scrapy import signals

from benchmarks import layouts
from benchmarks.data import unpack
from benchmarks.place_sites import read_site
from benchmarks.places import f1, find
from wiescrapy.page import Page, collapse, text_nodes
from wiescrapy.tagger import Tagger

LAYOUTS = ["school-profile", "yellow-pages"]
LONG_PAGES = [500, 1500, 5000]
BEAT = 0.01


def refilled(site, shops, count):
    """Yield a real site's pages over and over, each time with places that no page had before."""
    rng = random.Random(0)
    for html, truth in islice(cycle(site), count):
        html, records = html.decode(), []
        for record in truth:
            name, address = rng.choice(shops)
            new = {"name": name, "address": f"{address}{rng.randint(101, 999)}室"}
            for field, text in new.items():
                html = html.replace(record[field], text.replace("&", "&amp;"))
            records.append(new)
        yield html, records


def cpu_seconds(work, *arguments):
    started = time.process_time()
    result = work(*arguments)
    return time.process_time() - started, result


def tag_every_page(tagger, site):
    for html, _ in site:
        tagger.tag(collapse(node.text) for node in text_nodes(Page(html).root))


def compare(tagger, sites, every):
    print("| Template | Tagging every page | Place finder | Ratio | By the wrapper | Record F1 |")
    print("|---|---|---|---|---|---|")
    for name, site in sites.items():
        ours, found = cpu_seconds(find, tagger, site)
        theirs, _ = cpu_seconds(tag_every_page, tagger, site[::every])
        theirs *= every
        sources = Counter(record["_source"] for records in found for record in records)
        print(
            f"| {name} | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f} "
            f"| {sources['wrapper'] / sources.total():.0%} | {f1(site, found):.3f} |",
            flush=True,
        )


def long_page(tagger, shops):
    print("\n| Places on one page | CPU time | For a place | Record F1 |\n|---|---|---|---|")
    for size in LONG_PAGES:
        places = random.Random(size).sample(shops, size)
        cards = (
            f"<li><h3>{escape(name)}</h3><p>地址：{escape(address)}</p></li>"
            for name, address in places
        )
        truth = [{"name": name, "address": address} for name, address in places]
        site = [(f"<ul>{''.join(cards)}</ul>", truth)]
        seconds, found = cpu_seconds(find, tagger, site)
        print(
            f"| {size:,} | {seconds:.1f} s | {1000 * seconds / size:.1f} ms "
            f"| {f1(site, found):.3f} |",
            flush=True,
        )


class Heartbeat:
    """A Scrapy extension that prints the longest time for which the reactor did not turn."""

    @classmethod
    def from_crawler(cls, crawler):
        heartbeat = cls()
        crawler.signals.connect(heartbeat.start, signals.response_received)
        crawler.signals.connect(heartbeat.stop, signals.spider_closed)
        return heartbeat

    def __init__(self):
        self.longest, self.timer = 0.0, None

    def start(self):
        if not self.timer:
            self.beat(time.monotonic())

    def beat(self, before):
        now = time.monotonic()
        self.longest = max(self.longest, now - before - BEAT)
        self.timer = asyncio.get_running_loop().call_later(BEAT, self.beat, now)

    def stop(self):
        self.timer.cancel()
        print(self.longest)


def grow(tagger, pages, sizes):
    print("\n| Pages | Records | CPU time | For a page | Peak memory | Longest reactor stall |")
    print("|---|---|---|---|---|---|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder, feed = Path(scratch, "pages"), Path(scratch, "out.jsonl")
            folder.mkdir()
            for number, (html, _) in enumerate(pages(size)):
                (folder / f"{number:05}.html").write_text(html, "utf-8")
            words = ["crawl", "saved", "-a", f"path={folder}", "-a", f"tagger={tagger}", "-O", feed]
            words += ["-s", "EXTENSIONS=" + json.dumps({"benchmarks.places_speed.Heartbeat": 0})]
            stall, usage = run(words)
            seconds, records = usage.ru_utime + usage.ru_stime, feed.read_bytes().count(b"\n")
        print(
            f"| {size:,} | {records:,} | {seconds:.1f} s | {1000 * seconds / size:.1f} ms "
            f"| {usage.ru_maxrss / 1024:.0f} MB | {float(stall):.2f} s |",
            flush=True,
        )


def run(words):
    """Return what the command printed, and the resources that it used."""
    with subprocess.Popen([sys.executable, "-m", "wiescrapy", *words], stdout=subprocess.PIPE) as p:
        printed = p.stdout.read()
        _, status, usage = os.wait4(p.pid, 0)
    if status:
        raise SystemExit("The crawl failed.")
    return printed, usage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--only", choices=["ratio", "growth", "long-page"])
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--every", type=int, default=1, help="time the baseline on each nth page")
    parser.add_argument("--tagger", default="places-zh")
    arguments = parser.parse_args()
    count, shops = arguments.pages, layouts.read_shops(unpack(arguments.shared, "ner"))
    real = read_site(unpack(arguments.shared, "places") / "childcare_detail")
    # First, while this process is small: a child's peak memory starts from its parent's.
    if arguments.only in (None, "growth"):
        grow(arguments.tagger, lambda size: refilled(real, shops, size), [count, 10 * count])
    if arguments.only in (None, "long-page"):
        long_page(Tagger.load(arguments.tagger, threads=1), shops)
    if arguments.only in (None, "ratio"):
        sites = {"childcare_detail": list(refilled(real, shops, count))}
        sites |= {name: list(layouts.generate(name, shops, count)) for name in LAYOUTS}
        compare(Tagger.load(arguments.tagger, threads=1), sites, arguments.every)


if __name__ == "__main__":
    main()
