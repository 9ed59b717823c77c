"""Writes the README's table of figures from the results in `docs/benchmarks`.

python -m benchmarks.headlines
"""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
HEADER = "| Work, and its conditions | wiescrapy | Compared with |\n|---|---|---|\n"
_TABLE = re.compile(rf"{re.escape(HEADER)}(?:\|.*\n)*")


def result(page: str, row: str, column: int = -1) -> str:
    """Return a cell of the first row that has a cell which begins with `row`."""
    lines = (ROOT / "docs" / "benchmarks" / f"{page}.md").read_text("utf-8").splitlines()
    rows = ([c.strip(" *") for c in line.split("|")[1:-1]] for line in lines if line[:1] == "|")
    cells = next(cells for cells in rows if any(cell.startswith(row) for cell in cells))
    return re.sub(r"\b0\.", ".", cells[column])


def results(page: str, rows: list[str], column: int = -1) -> str:
    return " / ".join(result(page, row, column) for row in rows)


def wrappers(row: str) -> str:
    return f"{result('wrappers', row, -2)} / {result('wrappers', row)}"


def table() -> str:
    sites = ["schools-wikipedia, far", "WebKB, far"]
    rows = [
        (
            "With no labels, on 206 lists: values / whole records right (F1)",
            result("unlabelled", "value / record F1"),
            "",
        ),
        (
            "The share of those lists that are usable as they come",
            result("unlabelled", "usable as they come"),
            "",
        ),
        (
            "With no labels, on 47 detail sites: values right (F1)",
            result("unlabelled", "Detail pages, 47"),
            "",
        ),
        (
            "A wrapper from three pages, on 29 detail sites: values / whole records right (F1)",
            wrappers("29 detail sites"),
            "",
        ),
        ("The same from one page, on 235 detail sites", wrappers("235 detail sites"), ""),
        ("The same from one page, on 76 list sites", wrappers("76 list sites"), ""),
        (
            "Fetched pages that are on the topic, from a start that is not: an encyclopedia / "
            "four universities, each left out in turn",
            results("crawling", sites, 1),
            f"Crawl4AI {results('crawling', sites)}",
        ),
        (
            "Places right (F1) on 10 English / 11 Chinese sites, with rules that were written "
            "while looking at them",
            results("places", ["English, 7 sites and", "Chinese, 11 sites"]),
            "",
        ),
        (
            "The speed of `scrape --follow`, for 3,000 records on two cores",
            result("running", "3,000 records", 1),
            "a spider written by hand, as 1",
        ),
        (
            "The speed of a first / a repeated topic crawl of 3,000 pages",
            results("running", ["A first crawl", "A repeated crawl"], 2),
            "a stock `CrawlSpider`, as 1",
        ),
    ]
    return HEADER + "".join(f"| {' | '.join(row)} |\n".replace("  |", " |") for row in rows)


if __name__ == "__main__":
    readme = ROOT / "README.md"
    readme.write_text(_TABLE.sub(lambda _: table(), readme.read_text("utf-8")), "utf-8")
