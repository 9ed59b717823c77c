"""Text nodes: their identity, and the ways from one to the next."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE, INLINE, hides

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
