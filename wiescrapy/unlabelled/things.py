"""The schema.org things in a page's markup, its main one first, and a thing as a flat record."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import islice
from typing import Any
from urllib.parse import urljoin

from wiescrapy.page import Page, collapse, text_in
from wiescrapy.page.data import Thing
from wiescrapy.records import Record, as_list

_DEEPEST = 5
_FRAME = re.compile(
    r"WebSite|\w*Page|BreadcrumbList|Breadcrumb|ListItem|ItemList|SiteNavigationElement|WP\w+"
    r"|\w*Action|ImageObject|Thing|CreativeWork|Blog|\w*Offer|\w*Rating|PostalAddress|Comment|"
)
"""Types that describe a site or a detail, and are seldom what a page is about."""
_PUBLISHER = re.compile(r"\w*Organi[sz]ation|Corporation|Person|Brand|\w*Store|VideoObject|Review")
ARTICLE = re.compile(r"\w*Article|\w*BlogPosting|Report")
PRODUCT = re.compile(r"Product(?:Group|Model)?|IndividualProduct|Vehicle|Car")
_HOLDERS = ("mainEntity", "itemListElement", "item", "about", "hasPart", "itemReviewed")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_STRUCTURED = frozenset({"price", "lowPrice", "opens", "value", "startDate", "acceptedAnswer"})
_MOST_REFERENCES = 2000
_NAMING = ("name", "text", "reviewBody", "url", "contentUrl", "@value", "value", "@id")


def type_of(thing: Thing) -> str:
    names = [re.split("[/:#]", str(name))[-1] for name in as_list(thing.get("@type"))]
    names = [name[:1].upper() + name[1:] for name in names]
    known = (name for name in names if name == "Recipe" or PRODUCT.fullmatch(name))
    return next(known, names[0] if names else "")


def plain(text: str) -> str:
    """Return a text without the tags and entities that sites leave in their JSON."""
    if "&" in text:
        text = unescape(unescape(text))
    if _TAG.search(text):
        text = text_in(Page(f"<div>{text}").root, hidden=True)
    return collapse(text)


def name_of(value: Any) -> str:
    """Return the text of a value, or the name of a thing; of a list, that of its first."""
    for _ in range(_DEEPEST):
        if isinstance(value, list):
            value = next(filter(None, value), None)
        elif isinstance(value, dict):
            value = next((value[key] for key in _NAMING if value.get(key) not in (None, "")), None)
    return "" if value is None or isinstance(value, list | dict) else plain(str(value))


def find_things(page: Page) -> list[Thing]:
    """Return the page's things with their references resolved, the likeliest subject first."""
    tops = [*page.data.json_ld, *page.data.microdata]
    if page.json is not None:
        tops += [each for each in as_list(page.json) if isinstance(each, dict)]
    graph = _Graph(tops, page)
    # Nodes with one `@id` are one thing.
    tops = list({graph.identity(top) or number: top for number, top in enumerate(tops)}.values())
    things = [thing for top in tops for thing in _with_held(graph.resolved(top), 0)]
    things = [thing for thing in things if type_of(thing)]
    titles = titles_of(page)
    return sorted(things, key=lambda thing: (-standing(thing), -is_titled(thing, titles)))


def standing(thing: Thing) -> int:
    """Return how likely a thing's type is to be a page's subject, from 0 to 4."""
    kind = type_of(thing)
    if kind == "Recipe" or PRODUCT.fullmatch(kind):
        return 3 + (kind == "Recipe" and len(thing) > 4)
    if _FRAME.fullmatch(kind) or _PUBLISHER.fullmatch(kind):
        return int(not _FRAME.fullmatch(kind))
    return 2


def titles_of(page: Page) -> str:
    """Return the page's title and main headings."""
    return "\n".join([page.title, *map(text_in, islice(page.root.iter("h1"), 5))]).casefold()


def is_titled(thing: Thing, titles: str) -> bool:
    name = name_of(thing.get("name") or thing.get("headline") or thing.get("title")).casefold()[:40]
    return bool(name) and name in titles


class _Graph:
    """A page's nodes by their `@id`, each with all that is said of it anywhere."""

    def __init__(self, tops: list[Thing], page: Page) -> None:
        self._base, self._nodes = page.base_url, dict[str, Thing]()
        self._steps_left = _MOST_REFERENCES
        waiting: list[Any] = list(tops)
        for value in waiting:
            if isinstance(value, dict) and (identity := self.identity(value)):
                node = self._nodes.setdefault(identity, {})
                if self._agree(node, value):
                    node |= {key: each for key, each in value.items() if key not in node}
            if isinstance(value, dict | list):
                waiting += value.values() if isinstance(value, dict) else value

    def identity(self, node: Thing) -> str:
        """An `@id` may be relative to the page. Sites also give one to things of two types."""
        identity = node.get("@id")
        if not isinstance(identity, str) or not identity:
            return ""
        with suppress(ValueError):
            identity = urljoin(self._base, identity)
        return identity if self._agree(self._nodes.get(identity, {}), node) else ""

    @staticmethod
    def _agree(first: Thing, second: Thing) -> bool:
        types = [set(map(str, as_list(each.get("@type")))) for each in (first, second)]
        names = {name_of(each.get("name")) for each in (first, second)} - {""}
        return (not all(types) or bool(types[0] & types[1])) and len(names) < 2

    def resolved(self, value: Any, above: tuple[str, ...] = (), depth: int = 0) -> Any:
        if depth > 2 * _DEEPEST:
            return None
        if isinstance(value, list):
            return [self.resolved(each, above, depth + 1) for each in value]
        if not isinstance(value, dict):
            return value
        identity = self.identity(value)
        # Things refer to each other, so a chain of references is cut short.
        if identity and identity not in above and len(above) < 3 and self._steps_left:
            self._steps_left -= 1
            value, above = self._nodes.get(identity, {}) | value, (*above, identity)
        return {key: self.resolved(each, above, depth + 1) for key, each in value.items()}


def _with_held(thing: Thing, depth: int) -> Iterator[Thing]:
    """Yield a thing, and those that it merely holds, as a list holds its items."""
    yield thing
    if depth < _DEEPEST and standing(thing) < 3:
        for key, value in thing.items():
            for held in as_list(value):
                if isinstance(held, dict) and (key in _HOLDERS or type_of(held) == "Recipe"):
                    yield from _with_held(held, depth + 1)


def flat(thing: Thing, prefix: str = "") -> Record:
    """Return a thing's properties. Those of an inner thing are named as `address.postalCode`."""
    record: Record = {}
    for key, value in thing.items():
        values = [each for each in as_list(value) if each not in (None, "")]
        if key.startswith(("@", "_")) or not values:
            continue
        first = values[0]
        if len(values) > 1 and any(map(_is_structured, values)):
            record[prefix + key] = [flat(v) if isinstance(v, dict) else name_of(v) for v in values]
        elif len(values) > 1:
            record[prefix + key] = list(filter(None, map(name_of, values)))
        elif not isinstance(first, dict):
            record[prefix + key] = first if isinstance(first, int | float) else name_of(first)
        elif prefix.count(".") > 1 or type_of(first) in {"Person", "Organization", "ImageObject"}:
            is_image = type_of(first) == "ImageObject"
            record[prefix + key] = name_of(first.get("url") if is_image else None) or name_of(first)
        else:
            inner = flat(first, f"{prefix}{key}.")
            name = inner.pop(f"{prefix}{key}.name", None)
            record |= {prefix + key: name, **inner}
    return {key: value for key, value in record.items() if value not in (None, "", [])}


def _is_structured(value: Any) -> bool:
    """Whether a thing's name cannot stand for it, as of an offer or of opening hours."""
    if not isinstance(value, dict):
        return False
    is_named = any(value.get(key) for key in ("name", "text", "reviewBody", "url", "contentUrl"))
    return not (is_named or "@value" in value) or not _STRUCTURED.isdisjoint(value)


def open_graph_thing(page: Page) -> Thing:
    """Return the page's Open Graph properties under schema.org's names."""
    found = page.data.open_graph
    if "og:title" not in found:
        return {}
    kind = found.get("og:type", "website").lower()
    is_product = "product" in kind or any(name.endswith("price:amount") for name in found)
    types = {"article": "Article", "book": "Book", "video.movie": "Movie", "profile": "Person"}
    properties = {name.partition(":")[2].replace(":", "."): text for name, text in found.items()}
    del properties["title"]
    properties.pop("type", None)
    kind = "Product" if is_product else types.get(kind, "WebPage")
    return {"@type": kind, "name": found["og:title"], **properties}
