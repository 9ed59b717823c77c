"""The memory of a crawl, its browser included, over 500 rendered pages."""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.processes import megabytes
from tests.support import Site, finish, page, read_lines, start_crawl

SCRIPTED = """<title>Page {0}</title><ul></ul><script>
fetch("/rows/{0}").then(answer => answer.text()).then(word => {{
    window.kept = Array.from({{length: 200000}}, (_, n) => word + n);
    document.querySelector("ul").innerHTML = kept.slice(0, 300).map(row => `<li>${{row}}`).join("");
}})</script>"""


def main(count: int, feed: Path) -> None:
    pages = {f"/{n}": SCRIPTED.format(n) for n in range(count)}
    rows = {f"/rows/{n}": "row" for n in range(count)}
    samples = defaultdict(list)
    with Site({"/": page("Index", *pages), **pages, **rows}) as site:
        process, began = start_crawl(start=site.url, render="always", feed=feed), time.time()
        while process.poll() is None:
            rendered = sum(path in rows for path in site.fetched)
            if 0 < rendered < count:
                samples[rendered // 100].append(megabytes(process.pid))
            time.sleep(0.5)
        finish(process)
    filled = sum("row299" in record["text"] for record in read_lines(feed))
    print(f"{filled} of {count} pages filled, {count / (time.time() - began):.1f} a second")
    first = statistics.median(samples[0])
    for hundred, sizes in samples.items():
        median = statistics.median(sizes)
        print(f"from page {hundred * 100}: {median:.0f} MB ({median / first:.2f} ×)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500)
    with tempfile.TemporaryDirectory() as work:
        main(parser.parse_args().pages, Path(work, "out.jsonl"))
