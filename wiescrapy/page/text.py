"""One walk over the tree gives the visible text, and where links and navigation lie in it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache

from lxml import etree

from wiescrapy.page.tree import Element

HIDDEN = frozenset(
    {"head", "title", "script", "style", "template", "noscript", "svg", "select", "iframe"}
)
INLINE = frozenset(
    {
        *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em"),
        *("font", "i", "ins", "kbd", "mark", "nobr", "q", "s", "samp", "small", "span"),
        *("strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
    }
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BOLD = frozenset({"b", "strong"})
_LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_NAVIGATION_ROLES = frozenset({"navigation", "contentinfo", "menubar"})
_NAVIGATION_NAME = re.compile(r"nav|menu|sidebar|footer|header|breadcrumb", re.IGNORECASE)
# A name such as "menu" or "with-sidebar" is often on content, so links must bear it out.
_LEAST_LINK_SHARE = 0.5

Range = tuple[int, int]


def collapse(text: str) -> str:
    """Return `text` with each run of white space, no-break spaces too, as one space."""
    return " ".join(text.split())


@dataclass
class Layout:
    """The visible text in pieces. Ranges index the pieces."""

    pieces: list[str] = field(default_factory=list)
    headings: list[Range] = field(default_factory=list)
    bold: list[Range] = field(default_factory=list)
    links: list[tuple[Element, str, Range]] = field(default_factory=list)
    navigation: bytearray = field(default_factory=bytearray)
    """For each piece, whether it lies in navigation."""

    def text(self, start: int, end: int) -> str:
        return collapse("".join(self.pieces[start:end]))

    def content(self, ranges: list[Range]) -> list[str]:
        """Return the texts of those `ranges` that lie outside navigation."""
        texts = (self.text(start, end) for start, end in ranges if not self.navigation[start])
        return [text for text in texts if text]


def lay_out(root: Element) -> Layout:
    layout = Layout()
    pieces = layout.pieces
    navigation: list[Range] = []
    opened: list[tuple[int, int, int]] = []
    length = linked = 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if event == "start":
            opened.append((len(pieces), length, linked))
            pieces.append("" if tag in INLINE else " ")
            if tag in HIDDEN:
                walk.skip_subtree()
                continue
            text = element.text
        else:
            start, length_before, linked_before = opened.pop()
            span = (start, len(pieces))
            if tag in _LINKS:
                if (target := element.get(_LINKS[tag])) is not None:
                    layout.links.append((element, target, span))
                    linked = linked_before + length - length_before
            elif tag in _BOLD:
                layout.bold.append(span)
            elif tag in _HEADINGS:
                layout.headings.append(span)
            elif tag not in INLINE and _is_navigation(
                element, linked - linked_before, length - length_before
            ):
                navigation.append(span)
            if tag not in INLINE:
                pieces.append(" ")
            text = element.tail
        if text:
            pieces.append(text)
            length += len(text.strip())
    layout.navigation = bytearray(len(pieces))
    for start, end in navigation:
        layout.navigation[start:end] = b"\1" * (end - start)
    return layout


def _is_navigation(element: Element, linked: int, length: int) -> bool:
    tag = element.tag
    if tag == "nav":
        return True
    if tag == "footer":
        return next(element.iterancestors("article", "main", "blockquote"), None) is None
    if element.get("role") in _NAVIGATION_ROLES:
        return True
    if linked <= length * _LEAST_LINK_SHARE or tag in {"html", "body", "main", "article"}:
        return False
    return tag in {"header", "aside"} or _names_navigation(element.get("class"), element.get("id"))


@lru_cache(maxsize=4096)
def _names_navigation(classes: str | None, identifier: str | None) -> bool:
    names = f"{classes or ''} {identifier or ''}".lower().split()
    return any(
        _NAVIGATION_NAME.search(name) and not name.startswith(("with", "has", "no-"))
        for name in names
    )
