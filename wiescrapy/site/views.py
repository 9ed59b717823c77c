"""What one page adds to a crawl of a whole site. It changes nothing, so any process can read it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from wiescrapy.page import Page, resolve, text_in
from wiescrapy.records import own_fields
from wiescrapy.records.attributes import link_of
from wiescrapy.records.groups import Survey
from wiescrapy.records.lists import LEAST_SCORE
from wiescrapy.records.markup import heading_at
from wiescrapy.records.parts import Part
from wiescrapy.site.families import family_of_list
from wiescrapy.site.kinds import Kind, Look, Sample
from wiescrapy.unlabelled import UnlabelledTeacher
from wiescrapy.urls import digest, locate

_NODES_OF_AN_IDENTITY = 12


class SiteView(NamedTuple):
    identity: bytes | None = None
    """Set for a thing's page, and the same at each of its URLs."""
    listed: Sequence[str] = ()
    """The links of the records in its main list."""
    family: str = ""
    """Theirs."""
    sample: Sample | None = None
    """Set while the kind is not chosen."""


def view_page(page: Page, kind: Kind | None, fields: Sequence[str]) -> SiteView:
    look = Look.of(page)
    # A list may show each of its things just as the thing's own page does.
    is_of_family = bool(kind and kind.link_to(page.url or ""))
    if kind and kind.has(look, is_of_family) and (is_of_family or not _lists_kind(page, kind)):
        return SiteView(_identity(page))
    family, listed = _main_list(page)
    if kind:
        return SiteView(None, listed, family)
    is_list = bool(listed) and UnlabelledTeacher().fit([page]).kind == "list"
    merit = 1.0
    if fields:
        records = UnlabelledTeacher("auto", fields, lists=False).fit([page]).read_member(page)
        merit = min(len(own_fields(records[0])) / len(fields), 1) if records else 0
    sample = Sample(page.url or "", page.title, look, is_list, merit, family)
    return SiteView(None, listed, family, sample)


def _lists_kind(page: Page, kind: Kind) -> bool:
    _, listed = _main_list(page)
    return any(map(kind.link_to, listed)) and UnlabelledTeacher().fit([page]).kind == "list"


def _main_list(page: Page) -> tuple[str, list[str]]:
    best = Survey(page).best
    if best is None or best.score < LEAST_SCORE:
        return "", []
    records = (Part.of_item(page, item, best.repeat.runs) for item in best.items)
    links = list(dict.fromkeys(filter(None, (link_of(each, None, False) for each in records))))
    return family_of_list(links) if 2 * len(links) > len(best.items) else ("", [])


def _identity(page: Page) -> bytes:
    heading = " ".join(map(text_in, page.root.iter("h1"))) or page.title
    for link in page.root.iterfind(".//link[@rel='canonical'][@href]"):
        url = resolve(page.base_url, link.get("href", ""))
        if url and (urlsplit(url).path.strip("/") or urlsplit(url).query):
            return digest(locate(url).key + heading.encode(errors="replace"))
    # Breadcrumbs stand before the heading and suggestions far behind it, and both vary by the URL.
    texts, start = page.texts, heading_at(page)
    opening = texts.strings[start : start + _NODES_OF_AN_IDENTITY]
    labelled = [texts.join(pair.start, pair.end) for pair in page.pairs]
    return digest("\n".join([heading, *opening, *labelled]))
