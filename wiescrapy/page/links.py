"""A page's links, with the evidence on what they lead to."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from wiescrapy.page.text import Layout, collapse
from wiescrapy.page.tree import Element

_CONTEXT_CHARACTERS = 120
_PLACE_DEPTH = 5
_PLAIN = re.compile(r"[A-Za-z0-9._~:/?@!$&'()*+,;=%-]*")
_PATH_REFERENCE = re.compile(r"[\w./][^:]*$")
_DROPPED = str.maketrans("", "", "\t\n\r")


class Link(NamedTuple):
    url: str
    """Absolute, without its fragment, and otherwise as written."""
    anchor: str = ""
    before: str = ""
    after: str = ""
    place: str = ""
    """The nearest enclosing tags with their first classes, as in `ul.pager/li.next/a`."""
    in_navigation: bool = False
    rel: str = ""
    nofollow: bool = False
    position: float = 0.0
    """How far down the page's text the link stands, from 0 to 1."""


def resolve(base: str, reference: str, encoding: str = "utf-8") -> str | None:
    """Return the absolute URL, without fragment, that a browser would ask for; None if invalid."""
    reference = reference.partition("#")[0].strip()
    if _PATH_REFERENCE.match(reference) and base.count("/") > 2:
        # The pages of one folder share most of their links, and so the cache.
        base = base[: base.partition("?")[0].rfind("/") + 1]
    return _resolve(base, reference, encoding)


@lru_cache(maxsize=32_768)
def _resolve(base: str, reference: str, encoding: str) -> str | None:
    try:
        url = urljoin(base, reference.translate(_DROPPED)).partition("#")[0]
        if _PLAIN.fullmatch(url):
            return url
        return safe_url_string(url, "utf-8" if encoding.startswith("utf") else encoding)
    except UnicodeEncodeError:
        return None if encoding == "utf-8" else _resolve(base, reference, "utf-8")
    except ValueError:
        return None


def find_links(root: Element, layout: Layout, base: str, encoding: str) -> list[Link]:
    text = "".join(layout.pieces)
    offsets = [0, *accumulate(map(len, layout.pieces))]
    follow_none = _robots_say_nofollow(root)
    places: dict[Element, tuple[str, ...]] = {}
    links = []
    for element, target, (first, last) in layout.links:
        url = None if target.startswith("#") else resolve(base, target, encoding)
        if not url or url.lower().startswith(("javascript:", "mailto:", "tel:", "data:")):
            continue
        start, end = offsets[first], offsets[last]
        rel = (element.get("rel") or "").lower()
        link = Link(
            url,
            collapse(text[start:end]) or _described(element),
            collapse(text[max(0, start - _CONTEXT_CHARACTERS) : start]),
            collapse(text[end : end + _CONTEXT_CHARACTERS]),
            "/".join(_place(element, places)),
            bool(layout.navigation[first]),
            rel,
            follow_none or "nofollow" in rel,
            start / (len(text) or 1),
        )
        links.append(link)
    for element in root.iterfind("head/link[@rel='next'][@href]"):
        if url := resolve(base, element.get("href", ""), encoding):
            links.append(Link(url, place="head/link", rel="next", nofollow=follow_none))
    return links


def _robots_say_nofollow(root: Element) -> bool:
    return any(
        meta.get("name", "").lower() == "robots"
        and bool({"nofollow", "none"} & set(re.split(r"[\s,]+", meta.get("content", "").lower())))
        for meta in root.iter("meta")
    )


def _described(element: Element) -> str:
    """Return what stands in for the text of a link that has none, such as its image's."""
    for node in element.iter():
        if text := node.get("alt") or node.get("title") or node.get("aria-label"):
            return collapse(text)
    return ""


def _place(element: Element, known: dict[Element, tuple[str, ...]]) -> tuple[str, ...]:
    if element not in known:
        classes = element.get("class", "").split()
        parent = element.getparent()
        above = () if parent is None else _place(parent, known)
        step = f"{element.tag}.{classes[0]}" if classes else element.tag
        known[element] = (*above[1 - _PLACE_DEPTH :], step)
    return known[element]
