"""A page's links, with the evidence on what they lead to."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import accumulate
from string import punctuation
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urljoin

from ada_url import join_url, normalize_url
from w3lib.url import safe_url_string

from wiescrapy.page.nodes import collapse
from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import HEADINGS

if TYPE_CHECKING:
    from wiescrapy.page import Page

_TARGETS = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_CONTEXT_CHARACTERS = 120
_HEADING_CHARACTERS = 200
_PLACE_DEPTH = 5
_PLAIN = re.compile(r"[A-Za-z0-9._~:/?@!$&'()*+,;=%-]*")
_PATH_REFERENCE = re.compile(r"[\w./][^:]*$")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_ROUTE = re.compile(r"#(?:!|/).")
_ROBOT_NAMES = frozenset({"robots", "wiescrapy"})

_Place = tuple[int, tuple[str, ...]]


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
    depth: int = 0
    """How many elements enclose it."""
    heading: str = ""
    """The last heading that starts at or before it."""


def resolve(base: str, reference: str, encoding: str = "utf-8") -> str | None:
    """Return the absolute URL, without fragment, that a browser would ask for; None if invalid."""
    reference = reference.partition("#")[0].strip()
    if _PATH_REFERENCE.match(reference) and base.count("/") > 2:
        # The pages of one folder share most of their links, and so the cache.
        base = base[: base.partition("?")[0].rfind("/") + 1]
    return _resolve(base, reference, encoding)


@lru_cache(maxsize=8192)
def _resolve(base: str, reference: str, encoding: str) -> str | None:
    if "?" in reference and not reference.isascii() and not encoding.startswith("utf"):
        # A query is sent in the page's own encoding.
        path, _, query = reference.partition("?")
        reference = f"{path}?{quote(query, punctuation, encoding, 'xmlcharrefreplace')}"
    try:
        url: str = join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        url = ""
    try:
        if not url:
            if _SCHEME.match(base) or _SCHEME.match(reference):
                return None
            url = urljoin(base, reference)  # a page with no address keeps its links relative
        # Scrapy escapes a few characters that a browser leaves, and a link must equal its request.
        return url if _PLAIN.fullmatch(url) else safe_url_string(url)
    except ValueError:
        return None


def route_of(url: str) -> str:
    """Return the fragment of a URL if it names a view of an app, as `#/shop` and `#!/shop` do."""
    fragment = "".join(url.strip().partition("#")[1:])
    return fragment if _ROUTE.match(fragment) else ""


def find_links(page: Page, routes: bool = False) -> list[Link]:
    """Return the links to pages; with `routes`, only those to an app's views, fragment and all."""
    root, spans, base, encoding = page.root, page.texts.spans, page.base_url, page.encoding
    # Hidden text is kept, as the links of a closed menu need their words.
    pieces = page.texts.pieces(range(len(page.texts.nodes)))
    text, offsets = "".join(pieces), [0, *accumulate(map(len, pieces))]
    follow_none = bool({"nofollow", "none"} & page.robots)
    places: dict[Element, _Place] = {}
    links, heading = [], ""
    for element in root.iter(*_TARGETS, *HEADINGS):
        if element not in spans:
            continue
        start, end = offsets[spans[element][0]], offsets[spans[element][1]]
        if element.tag in HEADINGS:
            heading = text[start:end].lstrip()[:_HEADING_CHARACTERS]
            continue
        if (target := element.get(_TARGETS[element.tag])) is None:
            continue
        route = route_of(target) if routes else ""
        if not route and (routes or target.startswith("#")):
            continue
        url = resolve(base, target, encoding)
        if not url or url.lower().startswith(("javascript:", "mailto:", "tel:", "data:")):
            continue
        rel = (element.get("rel") or "").lower()
        depth, steps = _place(element, places)
        link = Link(
            url + route,
            text[start:end].lstrip() or _described(element),
            text[max(0, start - _CONTEXT_CHARACTERS) : start].lstrip(),
            text[end : end + _CONTEXT_CHARACTERS].strip(),
            "/".join(steps),
            page.regions[element] != "content",
            rel,
            follow_none or "nofollow" in rel,
            start / (len(text) or 1),
            depth,
            heading,
        )
        links.append(link)
    for element in () if routes else root.iterfind("head/link[@rel='next'][@href]"):
        if url := resolve(base, element.get("href", ""), encoding):
            links.append(Link(url, place="head/link", rel="next", nofollow=follow_none))
    return links


def robots_rules(root: Element) -> frozenset[str]:
    """Return the rules, such as `noindex`, of `<meta>` tags for all robots or this one."""
    metas = (m for m in root.iter("meta") if m.get("name", "").strip().lower() in _ROBOT_NAMES)
    return frozenset(
        rule for meta in metas for rule in re.findall(r"[^\s,]+", meta.get("content", "").lower())
    )


def _described(element: Element) -> str:
    """Return what stands in for the text of a link that has none, such as its image's."""
    for node in element.iter():
        if text := node.get("alt") or node.get("title") or node.get("aria-label"):
            return collapse(text)
    return ""


def _place(element: Element, known: dict[Element, _Place]) -> _Place:
    """Return an element's depth, and the last steps down to it."""
    if element not in known:
        classes = element.get("class", "").split()
        parent = element.getparent()
        depth, above = (-1, ()) if parent is None else _place(parent, known)
        step = f"{element.tag}.{classes[0]}" if classes else element.tag
        known[element] = depth + 1, (*above[1 - _PLACE_DEPTH :], step)
    return known[element]
