"""`scrape --follow` against a spider written by hand, on the same site and for the same columns.

python -m benchmarks.against_spider [--records 3000] [--rounds 3]
python -m benchmarks.against_spider --memory
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.processes import megabytes
from tests.support import FAST, Site, command, read_lines
from tests.whole_sites import Shop

SPIDER = """
import scrapy

class Products(scrapy.Spider):
    name = "products"

    def __init__(self, start):
        super().__init__(start_urls=[start])

    def parse(self, response):
        yield from response.follow_all(css=".card h3 a", callback=self.product)
        yield from response.follow_all(css=".pager a")

    def product(self, response):
        facts = dict(zip(*(response.css(f".facts {tag}::text").getall() for tag in ("th", "td"))))
        price = response.css("main > .price::text").get()
        yield {
            "title": response.css("h1::text").get(),
            "price": float(price[1:]),
            "currency": price[0],
            "link": response.url,
            "description": response.css(".description::text").get(),
            **{label.lower(): value for label, value in facts.items()},
        }
"""
STOCK_SETTINGS = ("DOWNLOAD_DELAY=0", "TELNETCONSOLE_ENABLED=0", "REMOTE_CONTROL_ENABLED=0")


def pages_of(records):
    """Return a shop whose one list has all its products."""
    shop = Shop(records)
    shop._lists["/aisle/all"] = shop._slugs
    later = (f"/aisle/all?page={number}" for number in range(2, records // 20 + 2))
    return {path: shop.get(path, None) for path in ("/aisle/all", *later, *shop.paths)}


def timed(words, folder):
    """Return the seconds by the clock and of CPU, and the rows."""
    used, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run([*words, "-O", "out.jsonl"], cwd=folder, check=True, capture_output=True)
    seconds = time.perf_counter() - began
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return seconds, cpu, sorted(read_lines(folder / "out.jsonl"), key=lambda row: row["link"])


def main(records, rounds, folder):
    (folder / "products.py").write_text(SPIDER)
    with Site(pages_of(records)) as site:
        start = f"{site.url}/aisle/all"
        theirs = [sys.executable, "-m", "scrapy", "runspider", "products.py", f"-astart={start}"]
        theirs += ["-L", "WARNING", *(f"-s{each}" for each in STOCK_SETTINGS)]
        ours = command("scrape", start, "--follow", *FAST)
        runs = [(timed(theirs, folder), timed(ours, folder)) for _ in range(rounds)]
    (*_, wanted), (*_, rows) = runs[0]
    same = sum(one.items() <= other.items() for one, other in zip(wanted, rows, strict=True))
    print(f"{same:,} of {records:,} records have the spider's values.")
    for number, name in enumerate(("by the clock", "by CPU time")):
        ratios = [spider[number] / own[number] for spider, own in runs]
        seconds = statistics.median(spider[number] for spider, _ in runs)
        print(
            f"{name}: {statistics.median(ratios):.2f} × the spider's speed ({min(ratios):.2f} to "
            f"{max(ratios):.2f}); the spider took {seconds:.1f} s"
        )


def peak_megabytes(pages, folder):
    with Site(pages_of(pages * 20 // 21)) as site:
        words = command("scrape", f"{site.url}/aisle/all", "--follow", *FAST, "-O", "out.jsonl")
        peak = 0.0
        with subprocess.Popen(words, cwd=folder) as crawl:
            while crawl.poll() is None:
                peak = max(peak, megabytes(crawl.pid))
                time.sleep(0.5)
    return peak


def memory(folder):
    small, large = (peak_megabytes(pages, folder) for pages in (5000, 50_000))
    print(f"{small:.0f} MB at 5,000 pages, and {large:.0f} MB at 50,000: {large / small:.2f} ×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="compare two sizes of crawl instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if options.memory:
            memory(Path(work))
        else:
            main(options.records, options.rounds, Path(work))
