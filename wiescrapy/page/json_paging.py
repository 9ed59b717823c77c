"""The next page of a JSON response: by its link, its cursor, its page number or its offset."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from w3lib.url import add_or_replace_parameter

from wiescrapy.page.links import resolve

# Keys are compared in lower case, without marks: `next_page`, `nextPage` and `@nextPage` are one.
_NEXT = frozenset(
    {"next", "nexturl", "nexthref", "nextlink", "nextpageurl", "odatanextlink", "nextpage"}
)
_HAS_MORE = frozenset({"hasmore", "hasnext", "hasnextpage", "more"})
_CURSORS = {
    "nextcursor": "cursor",
    "nextpagetoken": "pageToken",
    "nexttoken": "next_token",
    "endcursor": "after",
    "after": "after",
    "cursor": "cursor",
    "next": "cursor",
    "continuation": "continuation",
}
"""Each with the parameter that usually takes it."""
_CURSOR_PARAMETERS = (*_CURSORS.values(), "page_token", "nextToken", "next", "starting_after")
_CURSOR_KEY = re.compile(
    r"next|after|offset|bookmark|scrollid|next\w*(?:id|key|offset|start)"
    r"|(?!prev|start|first|before|current|csrf|access|auth|refresh)"
    r"\w*(?:cursor|marker|continuation)\w*|(?:next|pag|resum|contin)\w*token"
)
_OPAQUE = re.compile(r"(?![\d.:TZ+-]+$|v\d)(?=.*\d|.{16})[\w+/=.:~-]{3,}")
_NO_CURSOR = re.compile(r"id$|version|time|date|status|request|trace|etag|token|key$|url|query|^q$")
_PAGE_PARAMETERS = ("page", "p", "pageNumber", "page_number", "pageNo", "pageIndex", "page[number]")
_OFFSET_PARAMETERS = ("offset", "skip", "start", "from", "startIndex", "page[offset]")
_PAGES = ("totalpages", "pages", "pagecount", "lastpage", "numpages", "nbpages")
_CURRENT = ("currentpage", "page", "pagenumber")
_TOTALS = ("total", "totalcount", "totalresults", "totalitems", "totalelements", "numfound")
_LEVELS = 4


Basis = Literal["link", "cursor", "guess"]
"""Why a request should give the next page: the page links to it; the page gives a cursor, for
which a parameter had to be chosen; or that is how such pages often go on."""


def next_requests(url: str, response: Any) -> tuple[list[str], Basis]:
    """Return the URLs that may follow a JSON response's, the likeliest first."""
    facts = _Facts()
    count = _gather(response, facts, _LEVELS)
    if any(facts.get(key) is False for key in _HAS_MORE) or facts.get("last") is True:
        return [], "link"
    if linked := _linked(url, facts):
        return [linked] * (linked != url), "link"
    # A member that is named like a parameter of the URL, and has another such value, is one too.
    query = _query(url)
    keys = [key for key in facts if _CURSOR_KEY.fullmatch(key)]
    keys.sort(key=lambda key: key not in _CURSORS)
    keys += [
        k for k, name in facts.names.items() if _is_opaque(query.get(name)) and _is_opaque(facts[k])
    ]
    if urls := next(filter(None, (_by_cursor(url, facts, key) for key in keys)), None):
        return urls, "cursor" if len(urls) > 1 else "link"
    is_last = any(not facts[key] for key in {*_NEXT, *keys} - {"cursor", "after"} if key in facts)
    if is_last or not count:
        return [], "link"
    if numbered := _by_offset(url, facts, count) or _by_number(url, facts, count):
        return [numbered], "guess"
    # Of a member under any other name, only a try can tell whether it is a cursor.
    keys = [key for key, held in facts.items() if _is_opaque(held) and not _NO_CURSOR.search(key)]
    return (_by_cursor(url, facts, keys[0]) if len(keys) == 1 else []), "guess"


def stated_counts(response: Any) -> tuple[int | None, int]:
    """Return how many records a response says that its list has, and how many pages follow."""
    facts = _Facts()
    count = _gather(response, facts, _LEVELS)
    total = _first(facts, (*_TOTALS, "count"))
    number, pages = _first(facts, _CURRENT), _first(facts, _PAGES)
    pages_left = pages - number if number and pages else 0
    has_more = any(facts.get(key) is True for key in _HAS_MORE)
    return (total if count else None), max(pages_left, int(has_more))


class _Facts(dict[str, Any]):
    """The members outside the records, by their keys in lower case and without marks."""

    def __init__(self) -> None:
        super().__init__()
        self.names: dict[str, str] = {}
        """Each key as it is written."""


def _gather(value: Any, facts: _Facts, levels: int) -> int:
    """Collect the members that lie outside the records, and return how many records there are."""
    if isinstance(value, list):
        links = [item for item in value[:10] if isinstance(item, dict) and "rel" in item]
        facts.update(("next", link.get("href")) for link in links if link["rel"] == "next")
        return 0 if links else sum(isinstance(item, dict | list) for item in value)
    if not isinstance(value, dict) or not levels:
        return 0
    for name, held in value.items():
        key = re.sub(r"[\W_]", "", name).lower()
        if key in _NEXT and isinstance(held, dict):
            held = held.get("href") or held.get("url") or held.get("page")
        if not isinstance(held, dict | list):
            facts.setdefault(key, held)
            facts.names.setdefault(key, name)
    keyed = sum(isinstance(held, dict) for held in value.values() if levels < _LEVELS)
    return max(
        [keyed * (keyed == len(value)), *(_gather(v, facts, levels - 1) for v in value.values())]
    )


def _linked(url: str, facts: dict[str, Any]) -> str | None:
    links = (facts[key] for key in sorted(_NEXT) if isinstance(facts.get(key), str))
    link = next((link for link in links if re.match(r"https?://|[/?]|[\w.-]+[?/]\w+=", link)), None)
    return link and resolve(url, link)


def _by_cursor(url: str, facts: _Facts, key: str) -> list[str]:
    """Return a URL for each parameter that may take a cursor, unless the URL shows which does."""
    cursor, name = facts[key], facts.names.get(key, key)
    is_page_number = key in {*_NEXT, "offset"} and _number(cursor) is not None
    if not cursor or isinstance(cursor, bool) or is_page_number or key in _NEXT - {"next"}:
        return []
    stem = re.sub(r"^next[_-]?(.)", lambda found: found[1].lower(), name)
    names = [_CURSORS.get(key, stem), stem.removeprefix("Next") or name, name, "cursor"]
    if used := _parameter(url, (*names, *_CURSOR_PARAMETERS)):
        names = [used] * (_query(url)[used] != str(cursor))
    return [add_or_replace_parameter(url, each, str(cursor)) for each in dict.fromkeys(names)]


def _is_opaque(value: Any) -> bool:
    return isinstance(value, str) and bool(_OPAQUE.fullmatch(value))


def _by_offset(url: str, facts: dict[str, Any], count: int) -> str | None:
    name = _parameter(url, _OFFSET_PARAMETERS)
    if name is None and not _parameter(url, _PAGE_PARAMETERS):
        name = next(
            (name for name in _OFFSET_PARAMETERS[:3] if _number(facts.get(name)) == 0), None
        )
    if name is None or (offset := _number(_query(url).get(name) or 0)) is None:
        return None
    is_echoed = _number(facts.get(name, offset)) == offset  # else the server ignores it
    if not is_echoed or offset + count >= (_first(facts, _TOTALS) or math.inf):
        return None
    return add_or_replace_parameter(url, name, str(offset + count))


def _by_number(url: str, facts: dict[str, Any], count: int) -> str | None:
    name, stated = _parameter(url, _PAGE_PARAMETERS), _first(facts, _CURRENT)
    in_path = None if name else re.search(r"(?<=/page[/-])\d{1,9}(?=/|\.json|\?|$)", url)
    asked = _number(_query(url).get(name) if name else in_path and in_path[0])
    following, pages = _first(facts, ("nextpage", "next")), _first(facts, _PAGES)
    if following is None:
        says_more = pages or any(facts.get(key) for key in _HAS_MORE)
        number = next((n for n in (asked, stated, 1 if says_more else None) if n is not None), None)
        if number is None or _parameter(url, _OFFSET_PARAMETERS) or stated not in {None, number}:
            return None
        # Earlier pages may have been short, so one page more is asked for than the total needs.
        total = _first(facts, _TOTALS) or math.inf
        if number >= (pages or math.inf) or max(number - 1, 1) * count >= total:
            return None
        following = number + 1
    if in_path:
        return f"{url[: in_path.start()]}{following}{url[in_path.end() :]}"
    return add_or_replace_parameter(url, name or "page", str(following))


def _parameter(url: str, names: Iterable[str]) -> str | None:
    present = (n for n in names if n in _query(url))
    return next(present, None)


def _first(facts: dict[str, Any], keys: Iterable[str]) -> int | None:
    return next((n for key in keys if (n := _number(facts.get(key))) is not None), None)


def _number(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[0-9]{1,12}", str(value)) else None


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))
