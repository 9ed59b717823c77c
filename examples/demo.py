"""Against our own shop: records with no labels, and then a wrapper in a crawl for a topic."""

from __future__ import annotations

import csv
import shlex
import subprocess
import sys
import threading
from pathlib import Path

from examples.shop import make_pages, make_server


def wiescrapy(*words: str) -> None:
    print(f"\n$ wiescrapy {shlex.join(words)}", flush=True)
    if status := subprocess.run([sys.executable, "-m", "wiescrapy", *words]).returncode:
        sys.exit(status)


def show(feed: Path) -> None:
    with feed.open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    names = [name for name in records[0] if not name.startswith("_")]
    rows = [names, *([shorten(record[name]) for name in names] for record in records[:5])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
    print(f"  … {len(records)} books on birds in all.")


def shorten(text: str) -> str:
    return text if len(text) <= 22 else text[:21] + "…"


def main(folder: Path) -> None:
    server = make_server()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    site = f"http://127.0.0.1:{server.server_port}"
    print(f"Serving Harbour Books, a shop of {len(make_pages())} pages, at {site}/")

    folder.mkdir(parents=True, exist_ok=True)
    pace = ("-s", "DOWNLOAD_DELAY=0.1")
    wiescrapy("scrape", f"{site}/shelf/birds/1", "--follow", *pace, "-O", str(folder / "birds.csv"))
    show(folder / "birds.csv")

    examples, wrapper = folder / "examples.jsonl", folder / "books.wrapper"
    feed, report = folder / "books.csv", folder / "report.html"
    lines = Path(__file__).with_name("books.jsonl").read_text(encoding="utf-8")
    examples.write_text(lines.replace("http://127.0.0.1:8000", site), encoding="utf-8")
    wiescrapy("learn", str(examples), "-o", str(wrapper))
    wiescrapy(
        *("crawl", "focused", "-a", f"start={site}/", "-a", "topic=bird species"),
        *("-a", f"wrapper={wrapper}", "-a", "budget=40", "-a", f"report={report}"),
        *("-a", "stop_when_dry=true", *pace, "-O", str(feed)),
    )
    show(feed)
    print(f"\nThe feed is {feed.resolve()}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "demo-output"))
