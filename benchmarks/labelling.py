"""Drives the labelling page's API on every site of `named`.

`accept` accepts the guess, and compares the table with the download and with the command's feed.
`click` adds a field to a list's guess by one click, and scores it on the list's other rows.
"""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

from benchmarks.data import unpack
from tests.forking import Forked
from tests.support import read_lines
from tests.ui.session import Session, in_order, read_csv
from wiescrapy.inputs.tables import encode_cell
from wiescrapy.page import text_in
from wiescrapy.records import flatten
from wiescrapy.records.scores import Tally
from wiescrapy.ui.label.reading import Reading


def cells(rows: list[dict]) -> list:
    """A row's values as a CSV file has them. The table does not show wiescrapy's own fields."""
    return in_order(
        {
            str(encode_cell(name)): str(encode_cell(value))
            for name, value in flatten(row).items()
            if value not in (None, "") and name not in {"_url", "_confidence"}
        }
        for row in rows
    )


def accept(site: Path) -> dict[str, bool]:
    session = Session(site / "pages")
    if not (guessed := session.rows):
        return {"has a guess": False}
    session.ask("accept")
    checks = {"has a guess": True, "the wrapper gives the guess": session.rows == guessed}
    pages = [session.go(page) and session.rows for page in range(len(session.view["pages"]))]
    downloaded, words = session.download(), session.command()
    process = Forked(words)
    said = process.communicate(600)[1]
    crawled = read_csv(Path(words[-1]).read_text("utf-8"))
    own = (
        {k: v for k, v in row.items() if v and k not in {"_url", "_confidence"}} for row in crawled
    )
    if process.returncode:
        print(said)
    return checks | {
        "the download is the command's feed": in_order(downloaded) == in_order(crawled),
        "the table is the command's feed": cells([r for rows in pages for r in rows])
        == in_order(own),
        "the command exits with 0": process.returncode == 0,
        "every page gives rows": all(pages),
    }


def click(site: Path) -> list[tuple[float, bool]]:
    """Return, for each field whose first value is an element, its F1 and whether all rows stay."""
    truth, session = read_lines(site / "truth.jsonl")[0]["records"], Session(site / "pages")
    if len(session.rows) != len(truth):
        return []
    first = Reading(session.labelling, session.labelling.sheets[0]).found.extents[0]
    elements = {text_in(each): each for outer in first for each in outer.iter("*")}
    scores = []
    for field, value in truth[0].items():
        if isinstance(value, str) and value in elements:
            session.click(elements[value], "clicked")
            tally = Tally()
            tally.add(
                ((n, str(record[field])) for n, record in enumerate(truth) if field in record),
                (
                    (n, str(row["clicked"]))
                    for n, row in enumerate(session.rows)
                    if "clicked" in row
                ),
            )
            scores.append((tally.f1, len(session.rows) == len(truth)))
            session.ask("undo")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("part", choices=["accept", "click"])
    parser.add_argument("--sites", default="*/*", help="a pattern, such as list/news-*")
    options = parser.parse_args()
    named = unpack(options.shared, "named").resolve()
    kinds = {"list", "detail"} if options.part == "accept" else {"list"}
    sites = sorted(site for site in named.glob(options.sites) if site.parent.name in kinds)
    passed, scores, start = Counter(), [], time.process_time()
    for site in sites:
        with tempfile.TemporaryDirectory() as work, chdir(work):
            if options.part == "click":
                scores += click(site)
                continue
            for check, holds in accept(site).items():
                passed[site.parent.name, check] += holds
                if not holds:
                    print(f"{site.name}: not so that {check}", flush=True)
    for (kind, check), count in passed.items():
        print(f"{kind}: {check} on {count} of {sum(s.parent.name == kind for s in sites)} sites")
    if scores:
        f1, kept = zip(*scores, strict=True)
        print(
            f"{len(f1)} clicks: mean value F1 {statistics.fmean(f1):.3f}; {sum(kept)} keep all rows"
        )
    print(f"{time.process_time() - start:.0f} s of CPU, without the crawls")


if __name__ == "__main__":
    main()
