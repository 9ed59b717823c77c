"""Finds a page's menus and footer from that page alone."""

from __future__ import annotations

import re
from collections import Counter

from wiescrapy.euwc.outline import TEXT, Node, Outline

_MENU = re.compile(
    r"nav|menu|side|crumb|filter|recommend|related|friend|\blinks?\b|\bhot|tuijian|footer|header"
)
# Not `card-footer` or `border-bottom`.
_FOOTER = re.compile(
    r"(?:^| )(?:(?:site|page|global|main|index|common|web|\w{1,3})[-_]?)?foot"
    r"|copyright|contentinfo|banquan|(?:^| )(?:ft|bottom)(?: |$)"
)
_IMPRINT = re.compile(r"©|copyright|all rights reserved|版[权權]所有|ICP[备证備]", re.IGNORECASE)
_WHOLE_PAGE = frozenset({"html", "body", "main", "article"})
_LONGEST_IMPRINT = 400


def find_menus(outline: Outline) -> set[Node]:
    """A name such as `with-sidebar` is often on content, so links must bear it out."""
    menus = set()
    for node in outline.nodes:
        if node.tag == "nav" or "navigation" in node.names:
            menus.add(node)
        elif node.linked and not node.inline and node.tag not in _WHOLE_PAGE:
            named = node.tag == "aside" or _MENU.search(node.names)
            if named and _mostly_links(outline, node):
                menus.add(node)
    return menus


def find_footers(outline: Outline) -> set[Node]:
    footers = set()
    named = [n for n in outline.nodes if n.tag == "footer" or (n.names and _FOOTER.search(n.names))]
    kinds = Counter((node.path, node.style) for node in named)
    for node in named:
        # Cards have footers too, but many, or inside an article.
        inside = node.parent and any(n.tag in {"article", "main", "li"} for n in node.lineage())
        if not inside and node.tag not in _WHOLE_PAGE and kinds[node.path, node.style] < 3:
            late = node.start > outline.root.end * 0.4
            if node.tag == "footer" or (late and not _has_main_heading(node)):
                footers.add(node)
    for node in outline.nodes:
        if node.tag == TEXT and _IMPRINT.search(outline.text, node.start, node.end):
            footers.update(_imprint_around(outline, node))
    return footers


def _size(outline: Outline, node: Node) -> int:
    return len("".join(outline.text[node.start : node.end].split()))


def _mostly_links(outline: Outline, node: Node) -> bool:
    links, linked, waiting = 0, 0, [node]
    while waiting:
        inner = waiting.pop()
        if inner.tag == "a":
            links += 1
            linked += _size(outline, inner)
        elif inner.linked:
            waiting += inner.children
    return links > 2 and linked > 0.6 * _size(outline, node)


def _has_main_heading(node: Node) -> bool:
    return node.tag in {"h1", "h2"} or any(map(_has_main_heading, node.children))


def _imprint_around(outline: Outline, mark: Node) -> list[Node]:
    """Return the small, late blocks that hold a copyright notice."""
    blocks = []
    for node in mark.lineage():
        early = node.start < outline.root.end * 0.5
        if early or _size(outline, node) > _LONGEST_IMPRINT or _has_main_heading(node):
            break
        blocks.append(node)
    return blocks
