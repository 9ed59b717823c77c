"""Pages a second of a topic crawl, against a stock CrawlSpider; and the time to start.

The first crawl has WordNet and the sentence encoder set up, but no vector stored. The repeated
crawl comes just after it, and finds its vectors on disk.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.data import unpack
from tests.support import Site, command, crawl_words
from wiescrapy.relevance.encoder import ENGLISH, open_encoder
from wiescrapy.relevance.wordnet import load_wordnet

PEER = """
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Stock(CrawlSpider):
    name = "stock"
    allowed_domains = ["127.0.0.1"]
    rules = [Rule(LinkExtractor(), "item", follow=True)]

    def __init__(self, seeds, **arguments):
        super().__init__(start_urls=seeds.split(), **arguments)

    def item(self, response):
        text = " ".join(" ".join(response.xpath("//body//text()").getall()).split())
        yield {"url": response.url, "title": response.css("title::text").get(), "text": text}
"""


def timed(words: list[str], site: Site, work: Path) -> tuple[float, float, float]:
    """Return pages a second, pages a CPU second, and seconds to the first request."""
    site.hits.clear()
    used, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.time()
    subprocess.run(words, cwd=work, check=True, capture_output=True)
    seconds, pages = time.time() - began, len(site.fetched)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return pages / seconds, pages / cpu, site.hits[0].time - began


def copy_models(cache: Path) -> None:
    """Give the crawls a cache of their own, so that the user's vectors are left alone."""
    load_wordnet()
    own = open_encoder(ENGLISH).folder.parents[1]
    shutil.copytree(own, cache / own.name, ignore=shutil.ignore_patterns("vectors.*"))
    os.environ["XDG_CACHE_HOME"] = str(cache)


def main(folder: Path, pages: int, rounds: int, work: Path) -> None:
    topic = json.loads((folder / "topics.json").read_text())[0]
    files = (path for path in (folder / "site").rglob("*") if path.is_file())
    (work / "stock.py").write_text(PEER)
    copy_models(work / "cache")
    with Site({f"/{p.relative_to(folder / 'site')}": p.read_bytes() for p in files}) as site:
        seeds = " ".join(f"{site.url}/{seed.lstrip('/')}" for seed in topic["seeds"])
        stock = [sys.executable, "-m", "scrapy", "runspider", "stock.py", "-a", f"seeds={seeds}"]
        job = {"start": seeds, "topic": topic["query"], "budget": pages, "feed": "out.jsonl"}
        crawls = {
            "CrawlSpider": [*stock, "-O", "out.jsonl", "-L", "WARNING"]
            + [f"-s{each}" for each in (f"CLOSESPIDER_PAGECOUNT={pages}", "DOWNLOAD_DELAY=0")]
            + ["-sTELNETCONSOLE_ENABLED=0", "-sREMOTE_CONTROL_ENABLED=0"],
            "first crawl": command(*crawl_words(**job)),
            "repeated crawl": command(*crawl_words(**job)),
            "encoder=none": command(*crawl_words(**job, encoder="none")),
        }
        timed(command(*crawl_words(**job | {"budget": 20})), site, work)  # compiles the imports
        runs = {name: [] for name in crawls}
        for _ in range(rounds):
            for file in list(work.glob("cache/*/encoders/*/vectors.*")):
                file.unlink()
            for name, words in crawls.items():
                runs[name].append(timed(words, site, work))
    medians = {name: [*map(statistics.median, zip(*runs[name], strict=True))] for name in runs}
    peer = medians["CrawlSpider"]
    for name, (rate, cpu_rate, start) in medians.items():
        ratios = [own[0] / its[0] for own, its in zip(runs[name], runs["CrawlSpider"], strict=True)]
        print(
            f"{name}: {rate:.0f} pages/s ({rate / peer[0]:.2f} ×; by round, {min(ratios):.2f} to "
            f"{max(ratios):.2f}), {cpu_rate:.0f} a CPU second "
            f"({cpu_rate / peer[1]:.2f} ×), first request after {start:.2f} s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        data = unpack(options.shared, "schools-wikipedia")
        main(data, options.pages, options.rounds, Path(work))
