"""The main job by the real commands: learn from three pages, then crawl the rest to a CSV file."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.data import unpack
from tests.support import Site, crawl, page, read_lines, run
from wiescrapy.feeds import read_feed
from wiescrapy.wrapper.scoring import Score

SITES = ("list/book-toscrape", "list/movie-douban", "detail/camera-amazon")


def measure(folder: Path, work: Path) -> Score:
    truth = folder / "truth.jsonl"
    (work / "pages").symlink_to((folder / "pages").resolve())
    (work / "examples.jsonl").write_bytes(b"\n".join(truth.read_bytes().split(b"\n")[:3]))
    run("learn", "examples.jsonl", "-o", "site.wrapper", cwd=work, check=True)
    rest = {f"/{line['page']}": line["records"] for line in read_lines(truth)[3:]}
    pages = {path: (folder / path[1:]).read_bytes() for path in rest}
    with Site({"/": page("Index", *rest), **pages}) as site:
        crawl(start=site.url, depth=1, wrapper=work / "site.wrapper", feed=work / "out.csv")
    found = {path: [] for path in ("/", *rest)}
    for record in read_feed(work / "out.csv"):
        own = {name: value for name, value in record.items() if not name.startswith("_")}
        found["/" + record["_url"].removeprefix(site.url).lstrip("/")].append(own)
    score = Score()
    for path, records in found.items():
        score.add(rest.get(path, []), records)
    return score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    data = unpack(parser.parse_args().shared, "wrappers")
    for name in SITES:
        with tempfile.TemporaryDirectory() as work:
            score = measure(data / name, Path(work))
        print(f"{name}: record F1 {score.records.f1:.3f}, value F1 {score.values.f1:.3f}")
