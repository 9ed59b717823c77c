"""Boilerplate: the navigation and footer around a page's content, told from that page alone."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, Literal

from lxml import etree

from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import INLINE

Region = Literal["content", "navigation", "footer"]

_NAVIGATION_ROLES = frozenset({"navigation", "menubar"})
_NAVIGATION_NAME = re.compile(r"nav|menu|sidebar|footer|header|breadcrumb")
# Not `card-footer`.
_FOOTER_NAME = re.compile(r"(?:(?:site|page|global|main)[-_]?)?foot(?:er)?|copyright|colophon")
_TEXTS = etree.XPath(".//text()[not(parent::script or parent::style)]", smart_strings=False)
_LINKED_TEXTS = etree.XPath(
    ".//a//text()[not(parent::script or parent::style)]", smart_strings=False
)
_WHOLE_PAGE = frozenset({"html", "body", "main", "article"})
# A name such as "menu" or "with-sidebar" is often on content, so links must bear it out.
_LEAST_LINK_SHARE = 0.5
_SHORTEST_CONTENT = 200


def declared_region(element: Element) -> Region | None:
    """Return the boilerplate that an element says it is, by its tag or role."""
    tag, role = element.tag, element.get("role")
    if tag == "nav" or role in _NAVIGATION_ROLES:
        return "navigation"
    if tag == "footer":
        inside = next(element.iterancestors("article", "main", "blockquote"), None) is not None
        return None if inside else "footer"
    return "footer" if role == "contentinfo" else None


class Regions(dict[Element, Region]):
    """`regions[element]` looks at the element's ancestors alone, each once."""

    def __missing__(self, element: Element) -> Region:
        parent = element.getparent()
        region: Region = "content" if parent is None else self[parent]
        if region == "content" and element.tag not in INLINE:
            region = declared_region(element) or _named_region(element)
            region = (
                "content" if region == "navigation" and self._holds_the_page(element) else region
            )
        self[element] = region
        return region

    def _holds_the_page(self, element: Element) -> bool:
        """A `<nav>` that was left open, or a wrapper named for its menu, has the content too."""
        if (own := _plain_length(element)) < _SHORTEST_CONTENT and element.find(".//main") is None:
            return False
        return 2 * own > _plain_length(element.getroottree().getroot())


def _plain_length(element: Element) -> int:
    return _length(_TEXTS(element)) - _length(_LINKED_TEXTS(element))


def _named_region(element: Element) -> Region:
    names = _names(element.get("class"), element.get("id"))
    if element.tag not in _WHOLE_PAGE and any(map(_FOOTER_NAME.fullmatch, names)):
        in_record = next(element.iterancestors("article", "main", "li"), None) is not None
        if not in_record and next(element.iter("h1"), None) is None:
            return "footer"
    if not _is_named_like_a_menu(element):
        return "content"
    linked, length = _length(_LINKED_TEXTS(element)), _length(_TEXTS(element))
    return "navigation" if linked > length * _LEAST_LINK_SHARE else "content"


def _length(texts: Any) -> int:
    return len("".join("".join(texts).split()))


def _is_named_like_a_menu(element: Element) -> bool:
    tag = element.tag
    if tag in _WHOLE_PAGE or tag == "footer":
        return False
    return tag in {"header", "aside"} or _names_a_menu(element.get("class"), element.get("id"))


def _names(classes: str | None, identifier: str | None) -> list[str]:
    return f"{classes or ''} {identifier or ''}".lower().split()


@lru_cache(maxsize=4096)
def _names_a_menu(classes: str | None, identifier: str | None) -> bool:
    return any(
        _NAVIGATION_NAME.search(name) and not name.startswith(("with", "has", "no-"))
        for name in _names(classes, identifier)
    )
