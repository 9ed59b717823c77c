"""Makes wrappers by mouse in Chromium, and scores them on a site's other pages.

One is made from the columns that were found, with no click on the page; one by labelling values.
"""

import argparse
import re
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.data import unpack
from tests.support import read_lines
from tests.ui.labeller import Labeller, launch, serving
from wiescrapy import Page, Wrapper
from wiescrapy.page import collapse
from wiescrapy.ui.label.view import number_elements
from wiescrapy.wrapper.schema import leaves
from wiescrapy.wrapper.scoring import Score

SITES = ("book-toscrape", "movie-douban")


def label_record(user: Labeller, page: Page, record: dict) -> None:
    """Point at each value where it stands nearest to the record's title."""
    texts = [
        (number, collapse(text))
        for element, number in number_elements(page).items()
        for text in (element.text, *(child.tail for child in element))
        if text
    ]
    title = next(number for number, text in texts if text == record["title"])
    started = set()
    for field, value in leaves(record):
        word = re.compile(rf"(?<![0-9.]){re.escape(value)}(?![0-9.])")
        places = ((abs(n - title - 3), n, text) for n, text in texts if word.search(text))
        _, number, text = min(places)
        element = user.frame.locator(f'[data-wie="{number}"]')
        if text == value:
            element.click()
        else:
            user.select(element, value)
        is_list = isinstance(record[field], list)
        user.name(field, many=is_list, clash="append" if field in started else None)
        started.add(field)
    user.tab.get_by_role("button", name="New record").click()


def score_of(wrapper: Path, folder: Path, lines: list[dict]) -> float:
    loaded, score = Wrapper.load(wrapper), Score()
    for line in lines:
        score.add(line["records"], loaded.extract((folder / line["page"]).read_bytes()))
    return score.values.f1


def from_the_guess(browser, folder: Path, work: Path) -> None:
    """Keep, add, split and rename the columns that show the wanted fields, and accept them all."""
    first, *others = read_lines(folder / "truth.jsonl")
    tab = browser.new_page(viewport={"width": 1366, "height": 768})
    with serving(work, folder.resolve() / first["page"], "-o", "site.wrapper") as url:
        with tab.expect_response("**/found") as found:
            user = Labeller(tab, url)
        names, to_split = {}, []
        for field, value in first["records"][0].items():
            texts = [
                " ".join(r[field]) if isinstance(value, list) else r[field]
                for r in first["records"]
                if field in r
            ]
            column = max(
                found.value.json()["columns"],
                key=lambda each, texts=texts: sum(map(texts.__contains__, each["values"].values())),
            )
            if not column["isChosen"]:
                menu = tab.get_by_label("Add a column")
                shown = menu.locator("option").all_text_contents()
                menu.select_option(
                    index=[t.partition(": ")[0] for t in shown].index(column["name"])
                )
            names[column["name"]] = field
            to_split += [field] * isinstance(value, list)
        user.keep_columns(names)
        for field in to_split:
            tab.get_by_title(f"Split {field} into a list").click()
        user.press("Accept all")
    f1 = score_of(work / "site.wrapper", folder, others)
    print(f"{folder.name}, from the guess: value F1 {f1:.3f}")


def measure(browser, folder: Path, work: Path, picture: Path | None) -> None:
    first, *others = read_lines(folder / "truth.jsonl")
    page, records = Page((folder / first["page"]).read_bytes()), first["records"]
    tab = browser.new_page(viewport={"width": 1366, "height": 768})
    with serving(work, folder.resolve() / "pages", "-o", "site.wrapper") as url:
        user = Labeller(tab, url)
        for count, record in enumerate((records[0], records[len(records) // 2], records[-1]), 1):
            label_record(user, page, record)
            f1 = score_of(work / "site.wrapper", folder, others)
            print(f"{folder.name}, {count} labelled: value F1 {f1:.3f}")
        if picture:
            tab.screenshot(path=picture / f"{folder.name}.png")
    median, longest = statistics.median(user.waits), max(user.waits)
    print(f"  guesses after {median:.2f} s (median), {longest:.2f} s at most")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds data/")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    options = parser.parse_args()
    with launch(shutil.which("chromium")) as browser:
        for name in SITES:
            folder = unpack(options.shared, "wrappers") / "list" / name
            with tempfile.TemporaryDirectory() as work:
                from_the_guess(browser, folder, Path(work))
            with tempfile.TemporaryDirectory() as work:
                measure(browser, folder, Path(work), options.pictures)
