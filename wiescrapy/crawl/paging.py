"""What a page shows of its list, and what the request for a next page carries along."""

from __future__ import annotations

import json
from typing import Literal, NamedTuple

import msgspec

from wiescrapy.crawl.content import Download
from wiescrapy.page import Page, resolve
from wiescrapy.page.counts import Counts, Total, find_counts
from wiescrapy.page.forms import PageRequest
from wiescrapy.page.json_paging import Basis
from wiescrapy.page.notices import Notice, find_notice
from wiescrapy.page.paging import Pager, is_first_page
from wiescrapy.store import Entry, Lease
from wiescrapy.store.frontier import START_BOOST
from wiescrapy.urls import digest, locate

_END_OF_HTML = 2000


class Paging(NamedTuple):
    pager: Pager
    counts: Counts
    notice: Notice | None
    title: str
    size: int
    """The length of its text."""
    is_json: bool
    is_closed: bool
    """Whether its HTML has an end tag."""
    may_follow: bool

    def describe(self, url: str) -> str:
        kind = "is JSON of" if self.is_json else f"has the title {self.title[:80]!r} and a text of"
        said = f", and says {self.notice.text!r}" if self.notice else ""
        return f"{url} {kind} {self.size:,} characters{said}."


class FirstPage(msgspec.Struct):
    """What a list's later pages are compared with."""

    lease: int
    title: str
    size: int
    size_of_rows: int
    rows: int
    fields: list[str]
    is_closed: bool
    is_json: bool = False
    query: dict[str, str] = {}


class ListPlace(msgspec.Struct, omit_defaults=True):
    """Where a request stands in its list. It is stored with the request."""

    first: FirstPage
    number: int
    basis: Basis = "link"
    pages_left: int = 0
    """By the page before, and this one included."""
    follows_a_short_page: bool = False
    empty_before: int = 0
    others: list[PageRequest] = []
    """Other requests that may be the next page, should this one give nothing new."""
    trial: Literal["", "other", "probe"] = ""
    """Set if it is made because a page gave nothing new: in that page's place, or beyond it."""
    probe: str | None = None
    doubted: int | None = None
    """The lease of the page that gave nothing new."""
    is_surely_a_gap: bool = False
    """Whether that page is missing even if nothing comes after it."""
    was_plainly_empty: bool = False


class SitePlace(msgspec.Struct, omit_defaults=True):
    """Where a request of a crawl of a whole site comes from."""

    family: str
    number: int = 0
    """How often a pager was followed since the lead."""
    fruitless: int = 0
    """How many pages before it in a row had no new thing."""
    rows: str = ""
    """A digest of the links to things on the page before."""


def entry_for(
    request: PageRequest, after: Lease, parent: str, name: str, place: ListPlace | SitePlace
) -> Entry:
    """Return the frontier's entry for a next page, with its place stored under `name`."""
    (url, body), (key, host, *_) = request, locate(request.url)
    stored = {"meta": {}, name: msgspec.to_builtins(place)}
    if body is not None:
        # A site may keep the page's number in its session, and be sent one body every time.
        key, stored["body"] = digest(after.key + key + body.encode()), body
    boost = 0.0
    if isinstance(place, ListPlace) and place.first.query:
        # It may keep the query there too, so one query's pages are read before the next is sent.
        key, boost = key if body else key_in_list(url, place.first), 2 * START_BOOST
    return Entry(key, host, url, 0.0, boost, after.depth + 1, parent, None, json.dumps(stored))


def key_in_list(url: str, first: FirstPage) -> bytes:
    """The results of two queries may have the same URLs."""
    return digest(locate(url).key + b"%d" % first.lease) if first.query else locate(url).key


def read_paging(page: Page, download: Download, may_follow: bool) -> Paging:
    pager, counts = page.pager, find_counts(page)
    if (declared := _declared_next(download)) and (page.json is not None or not pager.requests):
        pager = Pager([PageRequest(declared)])
    elif download.links and page.json is not None and pager.basis == "guess":
        pager = Pager([])  # the header names other pages, and no next one
    if download.total.isdecimal() and is_first_page(download.url):
        counts = counts._replace(totals=[Total(int(download.total[:18]))])
    is_json = page.json is not None
    return Paging(
        pager,
        counts,
        find_notice(page),
        page.title,
        len(page.html if is_json else page.text),
        is_json,
        "</html" in page.html[-_END_OF_HTML:].lower(),
        may_follow,
    )


def _declared_next(download: Download) -> str | None:
    if "next" not in download.links.lower():
        return None
    from requests.utils import parse_header_links

    links = parse_header_links(download.links)
    urls = (each["url"] for each in links if "next" in each.get("rel", "").lower().split())
    return next((resolve(download.url, url) for url in urls), None)
