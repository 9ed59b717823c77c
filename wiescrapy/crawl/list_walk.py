"""Leads from each page of a list to the next, and tells the end of a list from a gap in it.

A pager may offer a next page for ever, so a page with nothing new may be either. It is stored as a
gap, and the page after it is asked for. If that has nothing new either, the list has ended.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal
from urllib.parse import urlsplit

from msgspec.structs import replace

from wiescrapy.crawl import causes, content
from wiescrapy.crawl.paging import FirstPage, ListPlace, Paging, entry_for, key_in_list
from wiescrapy.crawl.scope import Scope
from wiescrapy.crawl.visit import Visit
from wiescrapy.options import Options
from wiescrapy.page.forms import PageRequest
from wiescrapy.page.notices import SHORT_PAGE
from wiescrapy.page.paging import page_after
from wiescrapy.records import own_fields
from wiescrapy.store import Outcome
from wiescrapy.store.frontier import Frontier
from wiescrapy.store.lists import PAST_THE_END, ListPage
from wiescrapy.urls import locate, redact
from wiescrapy.values.lexicon import words_of

CUT_SHORT = "wie_cut_short"
"""The key of a response's meta that says why a browser could not load the rest of its list."""

# What sites answer for a page beyond their last.
_MISSING = frozenset({"HTTP 400", "HTTP 404", "HTTP 410", "HTTP 416", "HTTP 422"})
_BREAKS_OFF = "breaks off before its end"
_MISFIT = "does not fit the pages before it"
_MOST_EMPTY_PAGES, _MOST_EMPTY_PAGES_PROMISED = 3, 20
_LEAST_SHARE_OF_ROWS_GONE, _LONGEST_NOTICE = 0.6, 60

Symptom = Literal["repeat", "empty", "missing", "gap"]


class ListWalk:
    """Its methods run in the store's thread."""

    def __init__(self, options: Options, scope: Scope, frontier: Frontier) -> None:
        self._options, self._scope, self._frontier = options, scope, frontier

    def advance(self, visit: Visit) -> None:
        """Note on a visit what it is to its list, and the request that follows it."""
        place, paging = visit.place, visit.paging
        if place is None:
            self._start(visit, paging)
        elif paging and visit.fresh != 0 and visit.judgement and not visit.is_blocked:
            is_no_gap = place.trial == "other" or place.was_plainly_empty
            acquits = place.doubted if is_no_gap else None
            visit.list_page = ListPage(place.first.lease, visit.fresh or 0, acquits=acquits)
            self._go_on(visit, paging, place.first, place.number)
        else:
            visit.list_page = ListPage(place.first.lease)
            self._without_new_rows(visit, place, paging)
        if visit.list_page and visit.response and (cause := visit.response.meta.get(CUT_SHORT)):
            visit.list_page.shortfall = cause

    def _start(self, visit: Visit, paging: Paging | None) -> None:
        lease, row, rows = visit.lease, visit.row, list(map(own_fields, visit.rows))
        if visit.query and (cause := _why_unanswered(visit, paging)):
            visit.end(Outcome.FAILED, f"{cause}, for {describe_query(visit.query)}")
            visit.list_page, visit.held = ListPage(0, is_gap=True), None
        elif paging and visit.is_list and not visit.is_detail_page and visit.judgement:
            values = (str(value) for each in rows for value in each.values())
            size = min(sum(len(text) for text in values if "://" not in text), paging.size)
            fields = list(dict.fromkeys(name for each in rows for name in each))
            first = FirstPage(
                lease.id,
                paging.title,
                paging.size,
                size,
                len(rows),
                fields,
                paging.is_closed,
                paging.is_json,
                visit.query,
            )
            total = paging.counts.total(len(rows)) if rows and not self._options.has_topic else None
            visit.list_page = ListPage(lease.id, len(rows), total=total)
            self._go_on(visit, paging, first, 1)
        elif visit.query:
            if row.outcome is Outcome.FAILED:  # some sites say so with 404
                visit.end(Outcome.IRRELEVANT)
            elif paging and visit.found == 0 and not (visit.held or self._options.has_topic):
                visit.list_page = ListPage(lease.id, total=paging.counts.total(0))
        elif self._options.links == "next" and lease.depth == 0:
            is_unread = row.outcome is Outcome.FAILED or row.cause == causes.ROBOTS
            if is_unread and row.cause not in causes.NOT_FOUND:
                visit.list_page = ListPage(lease.id, is_gap=True)

    def _go_on(
        self, visit: Visit, paging: Paging, first: FirstPage, number: int, empty: int = 0
    ) -> None:
        page, limit = visit.list_page, self._options.depth
        requests, basis, linked, script = paging.pager
        assert page is not None
        left = paging.counts.pages_left
        if not requests:
            if left:
                page.shortfall = "it says that more pages follow, but has no link or form to them"
            elif script and (self._options.render == "never" or "submit" in script):
                page.shortfall = "only a script leads to its next page"
            elif first.is_closed and not paging.is_closed:
                page.shortfall = _BREAKS_OFF
        elif not paging.may_follow:
            page.shortfall = "its header X-Robots-Tag forbids following its links"
        elif not self._scope.covers(locate(requests[0].url)):
            page.shortfall = f"its next page, {requests[0].url}, is {causes.OUT_OF_SCOPE}"
        elif not self._scope.follows(requests[0].url) or visit.lease.depth == limit:
            page.total = 0  # the user has asked for no more
        else:
            is_short = len(visit.rows) < first.rows
            place = ListPlace(first, number + 1, basis, max(left, linked), is_short, empty)
            if not self._ask(visit, place, requests) and len(self._options.start) > 1:
                page.total = 0  # it goes on in the list of another start page

    def _without_new_rows(self, visit: Visit, place: ListPlace, paging: Paging | None) -> None:
        page, (symptom, cause) = visit.list_page, _diagnose(visit, place.first, paging)
        assert page is not None
        if symptom == "empty" and paging and paging.pager.requests and place.trial != "probe":
            page.acquits = place.doubted
            is_promised = paging.is_json or paging.counts.pages_left or paging.pager.pages_left
            empty = place.empty_before + 1
            if empty < (_MOST_EMPTY_PAGES_PROMISED if is_promised else _MOST_EMPTY_PAGES):
                self._go_on(visit, paging, place.first, place.number, empty)
            return
        if place.trial == "probe" and symptom == "gap" and cause != causes.ROBOTS:
            # Past its end a list answers every page alike, so this is something else.
            visit.end(Outcome.FAILED, cause)
            page.is_gap, visit.row.url = True, visit.lease.url
            page.acquits = place.doubted if place.was_plainly_empty else None
            return
        if place.trial:
            visit.end(Outcome.SKIPPED, PAST_THE_END)
        else:
            visit.end(Outcome.FAILED if visit.response else visit.row.outcome, cause)
            page.is_gap, visit.row.url = True, visit.lease.url
            if symptom == "gap" and not (place.others or place.basis == "guess"):
                return
            offered = (url for url, body in (paging.pager.requests if paging else ()) if not body)
            place = _doubting(
                visit, place, symptom, next((u for u in offered if self._is_new(u, place)), None)
            )
        if self._ask(visit, replace(place, trial="other"), place.others):
            return
        if place.probe:
            beyond = replace(place, trial="probe", probe=None, number=place.number + 1)
            if self._ask(visit, beyond, [PageRequest(place.probe)]) or not self._is_new(
                place.probe, place
            ):
                return
        if not place.is_surely_a_gap:
            page.acquits = place.doubted

    def _ask(self, visit: Visit, place: ListPlace, requests: Iterable[PageRequest]) -> bool:
        """Make the first request that has not been made. Return whether there is one."""
        wanted = (each for each in requests if self._scope.follows(each.url))
        new = [each for each in wanted if each.body is not None or self._is_new(each.url, place)]
        if not new:
            return False
        place = replace(place, others=new[1:])
        visit.onward = entry_for(new[0], visit.lease, visit.row.url, "list", place)
        return True

    def _is_new(self, url: str, place: ListPlace) -> bool:
        known = self._frontier.look_up([key_in_list(url, place.first)]).values()
        return all(each.depth > 0 and not each.fetched for each in known)


def describe_query(query: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value!r}" for name, value in query.items() if value)


def _why_unanswered(visit: Visit, paging: Paging | None) -> str | None:
    """Return why a query's first page tells neither of results nor that there are none."""
    if paging is None or visit.judgement is None:
        is_empty = visit.has_sent_form and visit.row.cause in causes.NOT_FOUND
        return None if is_empty and visit.request.method == "GET" else visit.row.cause
    kind, said = paging.notice or ("", "")
    if visit.rows or (visit.found and paging.size > SHORT_PAGE):
        return None
    return {"challenge": content.CAPTCHA, "trouble": f"{content.ERROR_PAGE} ({said!r})"}.get(kind)


def _diagnose(visit: Visit, first: FirstPage, paging: Paging | None) -> tuple[Symptom, str]:
    """Return what kind of page has given no new rows, and that in words."""
    cause = visit.row.cause or ""
    if paging is None or visit.judgement is None:
        return "missing" if cause in _MISSING else "gap", cause
    if visit.rows:
        return "repeat", "repeats an earlier page"
    kind, said = paging.notice or ("", "")
    if visit.is_blocked or (cause == content.LOGIN_PAGE and paging.title != first.title):
        return "gap", content.CAPTCHA if visit.is_blocked else cause
    if kind in {"trouble", "not_found"}:
        return "missing" if kind == "not_found" else "gap", f"{content.ERROR_PAGE} ({said!r})"
    if len({urlsplit(url).path.rstrip("/") for url in (visit.lease.url, visit.row.url)}) > 1:
        return "gap", f"redirects to {redact(visit.row.url)}, which has no such list"
    if first.is_json != paging.is_json:
        return "gap", _MISFIT
    if first.is_closed and not paging.is_closed and kind != "no_results":
        return "gap", _BREAKS_OFF if paging.title == first.title else _MISFIT
    frame = first.size - _LEAST_SHARE_OF_ROWS_GONE * first.size_of_rows + _LONGEST_NOTICE
    titles = set(words_of(first.title)), set(words_of(paging.title))
    is_framed = 2 * len(titles[0] & titles[1]) >= len(titles[0]) or bool(paging.pager.requests)
    if kind == "no_results" or (paging.size <= frame and is_framed):
        return "empty", "has no records"
    return "gap", cause if cause == content.CAPTCHA else _MISFIT


def _doubting(visit: Visit, place: ListPlace, symptom: Symptom, offered: str | None) -> ListPlace:
    """Return the place of the trials that are to show whether a page is a gap.

    `offered` is the next page that it links to itself.
    """
    lease, paging, is_guess = visit.lease, visit.paging, place.basis == "guess"
    probe = page_after(lease.url, lease.parent or "") if visit.request.method == "GET" else None
    probe = probe or offered
    is_sure = {
        "gap": not is_guess or probe is not None or visit.judgement is None or visit.is_blocked,
        "missing": not (probe or is_guess or place.follows_a_short_page),
        "repeat": False,
        "empty": False,
    }[symptom]
    # The last of the pages that a pager names may be empty, and some pagers count on for ever.
    counts_on = paging is not None and paging.pager.pages_left >= place.pages_left
    is_sure |= place.pages_left > (symptom == "empty") and not (counts_on and offered == probe)
    is_sure |= place.basis == "cursor" and symptom != "empty"
    says_so = paging and (paging.is_json or (paging.notice and paging.notice.kind == "no_results"))
    return replace(
        place,
        probe=None if symptom == "gap" else probe,
        doubted=lease.id,
        is_surely_a_gap=is_sure,
        was_plainly_empty=symptom == "empty" and bool(says_so),
    )
