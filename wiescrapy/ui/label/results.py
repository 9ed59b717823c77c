"""The crawl that gives the rows: run here on the pages on offer, or handed out as a command."""

from __future__ import annotations

import io
import mimetypes
import os
import shlex
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from wiescrapy.archives import list_files
from wiescrapy.crawl.summary import counted
from wiescrapy.errors import CrawlError, InputError
from wiescrapy.feeds import write_feed
from wiescrapy.launch.scraping import scrape
from wiescrapy.records import Record
from wiescrapy.ui.label import joins
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.urls import hide_passwords, is_web_url

_NO_PAGES = ("image/", "font/", "text/css", "text/javascript", "application/javascript")


def download(labelling: Labelling) -> tuple[str, str]:
    """Return a CSV file of the pages on offer, and what there is to say of it."""
    rows: list[Record] = []
    arguments, problem = _arguments(labelling), ""
    try:
        rows += scrape(_saved_pages(labelling), settings={}, flatten=True, **arguments)
    except CrawlError as error:
        problem = f" The crawl fails: {error}"
    if not rows:
        raise InputError(f"there are no rows.{problem}")
    order = {sheet.address: number for number, sheet in enumerate(labelling.of_kind(False))}
    rows.sort(key=lambda row: order.get(_page_of(row), len(order)))
    names = sorted({name: None for row in rows for name in row}, key=lambda n: n.startswith("_"))
    write_feed(file := io.BytesIO(), "csv", rows, names)
    pages = set(map(_page_of, rows))
    note = f"{counted(len(rows), 'row')} from {counted(len(pages), 'page')}."
    given, state = pages | {row["_url"] for row in rows}, labelling.jobs[False].state
    expected = (sheet for sheet in labelling.of_kind(False) if not state.of(sheet).is_nothing)
    if empty := [sheet.name for sheet in expected if sheet.address not in given]:
        note += f" Nothing new is on {counted(len(empty), 'page')}, such as {empty[0]}."
    if alone := sum("_unjoined" in row for row in rows):
        note += f" {alone} are not joined, as only the pages on offer are read."
    return file.getvalue().decode(), note + problem


def _page_of(row: Record) -> str:
    return str(row.get("_list_url") or row["_url"])


def crawl_command(labelling: Labelling, fetch_words: list[str]) -> str:
    """Return the command that reads the pages on offer and, on the web, the rest of their kind."""
    words = [word for pair in _arguments(labelling).items() for word in ("-a", "=".join(pair))]
    sheets, wrapper = labelling.of_kind(False), labelling.wrapper()
    sheets = [each for each in sheets if not labelling.jobs[False].state.of(each).is_nothing]
    if not (any(s.is_from_web for s in sheets) and all(is_web_url(s.address) for s in sheets)):
        words = ["scrape", _saved_pages(labelling), *words]
    elif wrapper and wrapper.reads_lists:
        words = ["scrape", *_first_pages(sheets), *words, *fetch_words]
    else:
        # A detail page has no next page, so the rest are found by crawling its site.
        urls = [hide_passwords(sheet.address) for sheet in sheets]
        roots = ("{0.scheme}://{0.netloc}/".format(urlsplit(url)) for url in urls)
        start = " ".join(dict.fromkeys([*urls, *roots]))
        words = ["crawl", "focused", "-a", f"start={start}", *words, *fetch_words]
    stem = labelling.jobs[False].output.stem
    feeds = (f"{stem}{f'-{number}' * (number > 1)}.csv" for number in count(1))
    feed = next(name for name in feeds if not os.path.lexists(name))
    return shlex.join(["wiescrapy", *words, "-O", _as_word(feed)])


def _arguments(labelling: Labelling) -> dict[str, str]:
    """Raise, rather than name a wrapper that is not that of the labels as they are."""
    listed, own = (job.wrapper() for job in labelling.jobs.values())
    if listed is None:
        raise InputError("there is no wrapper yet. Accept the guess, or label a value.")
    labelling.write_files()
    if own is None:
        return {"wrapper": str(labelling.jobs[False].output)}
    if (link := next(joins.links(labelling), None)) is None:
        raise InputError("no column leads to the detail pages. Add the link to the list's table.")
    return {"wrapper": str(labelling.folder), "follow": link.field}


def _saved_pages(labelling: Labelling) -> str:
    """Return the file or folder that the user named if it is just these pages, else their list."""
    sheets = labelling.sheets if labelling.wrapper(own=True) else labelling.of_kind(False)
    if len(labelling.paths) == 1 and not any(sheet.url for sheet in sheets):
        files = list_files(Path(path := labelling.paths[0]))
        pages = {f for f in files if not (mimetypes.guess_type(f)[0] or "").startswith(_NO_PAGES)}
        if pages == {sheet.path for sheet in sheets} and not path.endswith(".txt"):
            return _as_word(path)
    return _as_word(str(labelling.listing))


def _first_pages(sheets: list[Sheet]) -> list[str]:
    """Return the pages that are not the next page of another."""
    nexts = [url for sheet in sheets if (url := sheet.page.next_url) and not sheet.is_at(url)]
    firsts = [sheet for sheet in sheets if not any(map(sheet.is_at, nexts))]
    return [hide_passwords(sheet.address) for sheet in firsts or sheets]


def _as_word(path: str) -> str:
    return os.path.join(os.curdir, path) if path.startswith("-") else path
