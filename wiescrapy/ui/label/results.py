"""What the labelled pages give now: their rows, joined with detail pages, and the crawl for all."""

from __future__ import annotations

import io
import shlex
from urllib.parse import urlsplit

from wiescrapy.extractors.joining import joined
from wiescrapy.feeds import write_feed
from wiescrapy.records import Record, flatten, own_fields
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.unlabelled import record_link
from wiescrapy.urls import hide_passwords


def _listed(labelling: Labelling) -> list[Record]:
    wrapper = labelling.wrapper()
    sheets = labelling.of_kind(False) if wrapper else []
    return [
        {**record, "_url": sheet.name}
        for sheet in sheets
        for record in (wrapper.extract(sheet.page) if wrapper else ())
    ]


def _link_field(labelling: Labelling, records: list[Record]) -> str | None:
    """Return the field by which detail pages were opened."""
    texts = ((name, value) for each in records for name, value in own_fields(each).items())
    opened = (n for n, v in texts if isinstance(v, str) and labelling.find(v, own=True) is not None)
    return next(opened, None) or record_link(records)


def rows(labelling: Labelling, joined_only: bool = False) -> list[Record]:
    """Return the records of every page on offer, joined with the detail pages that are open."""
    records, wrapper = _listed(labelling), labelling.wrapper(own=True)
    field = _link_field(labelling, records) if wrapper else None
    found = []
    for record in records:
        number = labelling.find(str(record.get(field or "")), own=True)
        own = (
            wrapper.extract(labelling.sheets[number].page) if wrapper and number is not None else []
        )
        if own or not joined_only:
            found.append(own_fields(joined(record, own, None) if own else record))
    return found


def as_csv(records: list[Record]) -> str:
    file = io.BytesIO()
    write_feed(file, "csv", map(flatten, records))
    return file.getvalue().decode()


def crawl_command(labelling: Labelling, fetch_words: list[str]) -> str:
    """Return the command that reads the first page and its next ones, or the saved pages."""
    first, output = labelling.of_kind(False)[0], labelling.jobs[False].output
    is_live = first.is_from_web and first.url
    start = (
        hide_passwords(first.url or "")
        if is_live
        else str(first.path.parent if first.path else ".")
    )
    field = _link_field(labelling, _listed(labelling)) if labelling.fields(own=True) else None
    words = ["-a", f"wrapper={labelling.folder if field else output}"]
    if field:
        words += ["-a", f"follow={field}"]
    if is_live and not ((wrapper := labelling.wrapper()) and wrapper.reads_lists):
        # A detail page has no next page, so the rest are found by crawling the site.
        start = "{0.scheme}://{0.netloc}/".format(urlsplit(start))
        words = ["crawl", "focused", "-a", f"start={start}", *words]
    else:
        words = ["scrape", start, *words]
    return shlex.join(["wiescrapy", *words, *fetch_words, "-O", f"{output.stem}.csv"])
