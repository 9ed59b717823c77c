"""Text nodes: their identity, and the ways from one to the next."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from wiescrapy.page.attributes import attribute_text
from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE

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


class Position(NamedTuple):
    """A text node: the start of `element`, the text `after` one of its children, or an attribute.

    Two positions are equal when they are the same place, whatever they say.
    """

    element: Element
    after: Element | None = None
    attribute: str | None = None

    @property
    def text(self) -> str:
        """As written, white space included."""
        if self.attribute:
            return attribute_text(self.element, self.attribute)
        return (self.element.text if self.after is None else self.after.tail) or ""


def nodes_before(start: Position, root: Element | None = None) -> Iterator[Position]:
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
            yield Position(parent, other)


def nodes_from(start: Position, root: Element | None = None) -> Iterator[Position]:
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
            yield Position(parent, None if inside else element)
        element, inside = (parent, False) if other is None else (other, True)
