"""A page's visible text, and a tree of only those elements, lines and text nodes that hold some."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from zlib import crc32

from wiescrapy.page import Element, Page
from wiescrapy.page.text import HIDDEN, INLINE

LINE, TEXT, TITLE = "#line", "#text", "#title"

_BREAKS = frozenset({"br", "hr"})
_SKIPPED = HIDDEN | {"rt"}
_STATE = re.compile(
    r"odd|even|first|last|active|current|selected|^(?:on|cur|alt|clear|clearfix|cf|hover)$"
)
_DIGITS = re.compile(r"\d+")
_TYPEFACE = re.compile(r"font-family|font-size|mso-", re.IGNORECASE)
_PLACEMENT = re.compile(r"width|float|position|display:\s*(?:inline-)?block", re.IGNORECASE)
_HIGHLIGHT = re.compile(r"high-?light|\bkeyword\b")
_EMPHASES = frozenset({"em", "font", "b", "strong"})
_LEAST_ROWS = 4


@dataclass(eq=False, slots=True)
class Node:
    tag: str
    start: int
    end: int = 0
    style: str = ""
    """Its first class that says what it is rather than which, or else its id."""
    names: str = ""
    """All of its class, id, role and itemprop."""
    children: list[Node] = field(default_factory=list)
    parent: Node | None = None
    index: int = 0
    """Among the siblings of its tag; lines count from the last blank one."""
    from_end: int = 0
    column: int = 0
    """Among all sibling elements, empty ones too. In a table, spans are allowed for."""
    width: int = 0
    """How many child elements it has, empty ones too."""
    spans: tuple[int, int] = (1, 1)
    inline: bool = True
    linked: int = 0
    """How many of its characters are in links."""
    depth: int = 0
    path: int = 0
    """A checksum of the tags above it."""
    closed: bool = False
    """Whether an element with no text, such as an icon, follows it."""

    def adopt(self, child: Node) -> None:
        child.parent, child.depth = self, self.depth + 1
        # Rows with an unclosed tag nest ever deeper, and are still the same rows.
        same = child.tag == self.tag
        child.path = self.path if same else crc32(child.tag.encode(), self.path)

    @property
    def is_one_line(self) -> bool:
        return self.inline or (len(self.children) == 1 and self.children[0].is_one_line)

    def lineage(self) -> Iterator[Node]:
        """Yield this node and then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent


class Outline:
    """Nodes are ranges of `text`. `nodes` lists them in page order, the title first."""

    def __init__(self, page: Page) -> None:
        self._pieces = [page.title, "\n"]
        self._length = len(page.title) + 1
        typed = (_own_text(box) or "" for box in page.root.iter("input"))
        self._query = {word for text in typed for word in text.split()}
        self.root = self._read(page.root, preformatted=False) or Node("html", 0)
        self.root.start, self.root.inline = 0, False
        self.root.end = max(self.root.end, len(page.title))
        if page.title:
            self.root.children.insert(0, Node(TITLE, 0, len(page.title)))
        self.text = "".join(self._pieces)
        self.nodes: list[Node] = []
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            self.nodes.append(node)
            for child in reversed(node.children):
                node.adopt(child)
                waiting.append(child)

    def text_of(self, node: Node) -> str:
        return " ".join(self.text[node.start : node.end].split())

    def _is_search_hit(self, element: Element) -> bool:
        if element.tag == "mark" or _HIGHLIGHT.search(element.get("class", "")):
            return True
        return element.tag in _EMPHASES and element.text in self._query and not len(element)

    def _write(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)

    def _add_text(self, text: str, preformatted: bool, into: list[Node | None]) -> None:
        for number, line in enumerate(text.split("\n") if preformatted else [text]):
            if number:
                into.append(None)
                self._write("\n")
            if visible := line.strip():
                start = self._length + len(line) - len(line.lstrip())
                _append(into, Node(TEXT, start, start + len(visible)))
            self._write(line)

    def _read(self, element: Element, preformatted: bool) -> Node | None:
        tag = element.tag
        preformatted = preformatted or tag in {"pre", "textarea"}
        inline = tag in INLINE or tag in {"label", "input", "img"}
        if not inline:
            self._write("\n")
        content: list[Node | None] = []  # None is a line break
        if text := _own_text(element):
            self._add_text(text, preformatted, content)
        column = 0
        for child in element:
            if child.tag in _BREAKS:
                content += [None, None] if child.tag == "hr" else [None]
                self._write("\n")
            elif child.tag not in _SKIPPED:
                node = self._read(child, preformatted)
                if node and node.inline and (_is_typeface(child) or self._is_search_hit(child)):
                    for inner in node.children:
                        _append(content, inner)
                elif node:
                    node.column = column
                    content.append(node)
                elif content and content[-1]:
                    content[-1].closed = True
                column += _span(child, "colspan") if tag == "tr" else 1
            if child.tail:
                self._add_text(child.tail, preformatted, content)
        if not inline:
            self._write("\n")
        children = [node for node in content if node]
        if not children:
            return None
        broken = None in content[content.index(children[0]) : content.index(children[-1])]
        inline = inline and not broken and all(child.inline for child in children)
        node = Node(tag, children[0].start, children[-1].end, inline=inline, width=column)
        if element.attrib:
            node.style, node.names = _styles(
                *(element.get(name, "") for name in ("class", "id", "role", "itemprop"))
            )
            if tag in {"td", "th"}:
                node.spans = _span(element, "rowspan"), _span(element, "colspan")
        node.linked = node.end - node.start if tag == "a" else sum(c.linked for c in children)
        node.children = children if inline else _lines(content)
        _number(node.children)
        _unstripe(node.children)
        return node


def _own_text(element: Element) -> str | None:
    """Registers often show their entries in forms."""
    if element.tag == "input" and element.get("type", "text").lower() == "text":
        return element.get("value")
    return element.text


def _is_typeface(element: Element) -> bool:
    """Whether an element only sets type. Word processors cut values into runs of such."""
    if element.tag not in {"span", "font"} or element.get("class") or element.get("id"):
        return False
    style = element.get("style", "")
    sets_type = element.get("lang") or element.get("face") or _TYPEFACE.search(style)
    return bool(sets_type) and not _PLACEMENT.search(style)


def _append(content: list[Node | None], node: Node) -> None:
    last = content[-1] if content else None
    if last and last.tag == node.tag == TEXT and not last.closed:
        last.end = node.end
    else:
        content.append(node)


def _unstripe(siblings: list[Node]) -> None:
    """Give rows that are built alike one style, whatever colours them."""
    if len(siblings) < _LEAST_ROWS:
        return
    builds: dict[tuple[object, ...], list[Node]] = {}
    for node in siblings:
        if node.tag == "tr":
            node.style = ""
        elif not node.inline and any(child.tag != LINE for child in node.children):
            build = (node.tag, *((child.tag, child.style) for child in node.children))
            builds.setdefault(build, []).append(node)
    for rows in builds.values():
        if len(rows) >= _LEAST_ROWS:
            for row in rows:
                row.style = ""


def _span(element: Element, attribute: str) -> int:
    value = element.get(attribute, "").strip()
    return max(1, int(value)) if value.isdecimal() and len(value) < 4 else 1


@lru_cache(maxsize=8192)
def _styles(classes: str, identifier: str, role: str, itemprop: str) -> tuple[str, str]:
    words = f"{itemprop} {classes}".lower().split()
    style = next((word for word in words if not _STATE.search(word)), "")
    names = " ".join([*words, identifier.lower(), role.lower()])
    return _DIGITS.sub("", style or ("" if _DIGITS.search(identifier) else identifier)), names


def _lines(content: list[Node | None]) -> list[Node]:
    """Gather each run of inline nodes under a line."""
    children: list[Node] = []
    line: Node | None = None
    index = 0
    for node in content:
        if node is None:
            index = index if line else 0
            line = None
        elif not node.inline:
            children.append(node)
            line = None
        else:
            if line is None:
                line = Node(LINE, node.start, index=index)
                children.append(line)
                index += 1
            line.children.append(node)
            line.end = node.end
            line.linked += node.linked
    for child in children:
        if child.tag == LINE:
            _number(child.children)
    return children


def _number(siblings: list[Node]) -> None:
    if len(siblings) == 1:
        return
    counts: dict[str, int] = {}
    for node in siblings:
        node.from_end = counts.get(node.tag, 0)
        counts[node.tag] = node.from_end + 1
        if node.tag != LINE:
            node.index = node.column if node.tag == "td" else node.from_end
    for node in siblings:
        node.from_end = counts[node.tag] - 1 - node.from_end
