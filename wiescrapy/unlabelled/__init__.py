"""Records from pages that nobody has labelled: lists, detail pages, schema.org data, articles."""

from __future__ import annotations

import logging
from typing import Any

from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.unlabelled.readers import UnlabelledReader
from wiescrapy.unlabelled.record_links import record_link
from wiescrapy.unlabelled.teacher import KINDS, UnlabelledTeacher

__all__ = [
    "KINDS",
    "UnlabelledReader",
    "UnlabelledTeacher",
    "find_records",
    "record_link",
]

logger = logging.getLogger(__name__)


def find_records(
    html: bytes | str | Page,
    url: str | None = None,
    kind: str = "auto",
    fields: Any = None,
    choice: int | None = None,
) -> list[Record]:
    """Return the records of one page. What was chosen, or why nothing was, is logged.

    `kind` is `auto`, `list`, `detail`, `schema` or `article`. `fields` has the columns wanted, as
    names or a JSON Schema. `choice` picks another thing on the page, by its number in the log.
    """
    if not isinstance(html, bytes | str | Page):
        raise TypeError(f"html must be the page's text or bytes, not {type(html).__name__}")
    page = html if isinstance(html, Page) else Page(html, url)
    reader = UnlabelledTeacher(kind, fields, choice).fit([page])
    records = reader.read_member(page)
    logger.log(logging.INFO if records else logging.WARNING, "\n".join(reader.description))
    return records
