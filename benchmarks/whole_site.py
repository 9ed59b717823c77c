"""`--site` beside breadth-first, on a shop with endless filters and no sitemap.

python -m benchmarks.whole_site [PRODUCTS]
"""

import sys
import tempfile
from pathlib import Path

from tests.support import FAST, Site, run, titles
from tests.whole_sites import Shop


def main(products=5000):
    shop = Shop(products, posts=60, seed=1)
    with tempfile.TemporaryDirectory() as folder, Site(shop) as site:
        feed = Path(folder, "products.jsonl")
        run("scrape", site.url, "--site", "-O", feed, *FAST, timeout_seconds=3600)
        rows, requests = titles(feed), len(site.hits)
        found = len(set(rows) & set(shop.names))
        print(f"--site: {found / products:.1%} with {requests / products:.2f} requests a product,")
        print(f"  and {len(rows) - found} rows that are doubled or no product")
        site.hits.clear()
        job = (f"start={site.url}", "strategy=breadth-first", f"budget={requests}", "pages=false")
        arguments = (word for each in job for word in ("-a", each))
        run("crawl", "focused", *arguments, *FAST, timeout_seconds=3600)
        reached = {path.rpartition("/")[2] for path in site.fetched}
        found = sum(path.rpartition("/")[2] in reached for path in shop.paths)
        print(f"breadth-first: {found / products:.1%} with as many requests")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
