"""Text nodes: their identity, and the ways from one to the next."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE, HIDDEN_TAGS, INLINE, hides

_HIDING = frozenset({"hidden", "style"})
_LONG_TEXT = 1000
_MOST_STEPS = 80
"""How many tags a look for neighbouring texts crosses."""


def collapse(text: str) -> str:
    """Return `text` with each run of white space, no-break spaces too, as one space."""
    if len(text) > _LONG_TEXT:
        # Twice as quick as making a string of each word. Other white space is not printable.
        spaced = text.replace("\n", " ").replace("\t", " ").replace("\r", " ").replace("\xa0", " ")
        if spaced.isprintable():
            return " ".join(filter(None, map(str.strip, spaced.split("  "))))
    return " ".join(text.split())


class TextNode(NamedTuple):
    """The text at the start of `element`, or `after` one of its children.

    Two nodes are equal when they are the same place, whatever they say.
    """

    element: Element
    after: Element | None = None

    @property
    def text(self) -> str:
        """As written, white space included."""
        return (self.element.text if self.after is None else self.after.tail) or ""


def text_nodes(element: Element, hidden: bool = False) -> Iterator[TextNode]:
    """Yield the visible nodes in an element that are not blank; with `hidden`, those too."""
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, inner in walk:
        if event == "start":
            if inner.tag in CODE or (not hidden and inner is not element and hides(inner)):
                walk.skip_subtree()
            elif (text := inner.text) and not text.isspace():
                yield TextNode(inner)
        elif inner is not element and (text := inner.tail) and not text.isspace():
            yield TextNode(inner.getparent(), inner)


def text_in(element: Element, hidden: bool = False) -> str:
    """Return an element's visible text as one line; with `hidden`, all of its text."""
    if not len(element):
        return "" if element.tag in CODE else collapse(element.text or "")
    pieces = []
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, inner in walk:
        if inner.tag not in INLINE:
            pieces.append(" ")
        if event == "end":
            pieces.append("" if inner is element else inner.tail or "")
        elif inner.tag in CODE or (not hidden and inner is not element and hides(inner)):
            walk.skip_subtree()
        else:
            pieces.append(inner.text or "")
    return collapse("".join(pieces))


def nodes_before(start: TextNode, root: Element | None = None) -> Iterator[TextNode]:
    """Yield the nearest nodes before `start` inside `root`, hidden ones too, nearest first."""
    element, inside = (start.element, False) if start.after is None else (start.after, True)
    for _ in range(_MOST_STEPS):
        if inside:
            if element.tag in CODE:
                inside = False
                continue
            parent, other = element, next(element.iterchildren(reversed=True), None)
        else:
            above = element.getparent()
            if element is root or above is None:
                return
            parent, other = above, element.getprevious()
        element, inside = (parent, False) if other is None else (other, True)
        text = element.tail if inside else element.text
        if text and not text.isspace():
            yield TextNode(parent, other)


def nodes_from(start: TextNode, root: Element | None = None) -> Iterator[TextNode]:
    """Yield `start` unless it is blank, and the nearest nodes after it, hidden ones too."""
    element, inside = (start.element, True) if start.after is None else (start.after, False)
    for _ in range(_MOST_STEPS):
        if inside:
            if element.tag in CODE:
                inside = False
                continue
            text, parent, other = element.text, element, next(iter(element), None)
        else:
            above = element.getparent()
            if element is root or above is None:
                return
            text, parent, other = element.tail, above, element.getnext()
        if text and not text.isspace():
            yield TextNode(parent, None if inside else element)
        element, inside = (parent, False) if other is None else (other, True)


class Texts:
    """All text nodes of a page that are not blank, numbered in page order by one walk."""

    def __init__(self, root: Element) -> None:
        self.nodes: list[TextNode] = []
        self.strings: list[str] = []
        """Each node's text, collapsed."""
        self.hidden = bytearray()
        self._spaced: list[str] = []
        self.spans: dict[Element, tuple[int, int]] = {}
        """The numbers of the nodes inside each element, as a range. Inner elements come first."""
        nodes, strings, spans, flags = self.nodes, self.strings, self.spans, self.hidden
        opened: list[tuple[Element, int, bool]] = []
        hidden = gap = False
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            tag = element.tag
            gap = gap or tag not in INLINE
            if event == "start":
                opened.append((element, len(nodes), hidden))
                if tag in CODE or tag == "svg":
                    walk.skip_subtree()
                    continue
                # Most elements have no attribute that could hide them.
                if not hidden and (tag in HIDDEN_TAGS or not _HIDING.isdisjoint(element.keys())):
                    hidden = hides(element)
                text, after = element.text, None
            else:
                _, start, hidden = opened.pop()
                spans[element] = start, len(nodes)
                text, after = element.tail, element
            if text and opened:
                if not text.isspace():
                    nodes.append(TextNode(opened[-1][0], after))
                    strings.append(words := " ".join(text.split()))
                    flags.append(hidden)
                    self._spaced.append(" " + words if gap or text[0].isspace() else words)
                gap = text[-1].isspace()

    def join(self, start: int, end: int) -> str:
        """Return a range of nodes as one line, without the hidden ones unless all are."""
        if end - start == 1:
            return self.strings[start]
        pieces, flags = self._spaced[start:end], self.hidden[start:end]
        if 1 in flags and 0 in flags:
            pieces = [piece for piece, hidden in zip(pieces, flags, strict=True) if not hidden]
        return "".join(pieces).lstrip()
