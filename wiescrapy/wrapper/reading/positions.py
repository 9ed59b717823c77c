"""The places in a page where a slot can open, and the text that follows each."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple

from wiescrapy.page import Element, TextNode, collapse
from wiescrapy.page.nodes import nodes_before, nodes_from
from wiescrapy.page.visibility import CODE, INLINE
from wiescrapy.wrapper.reading.attributes import attribute_text

EMPHASIS = frozenset({"b", "em", "i", "mark", "strong", "sub", "sup", "u", "wbr"})
DIRECTION_MARKS = " \u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069"

# Lone surrogates never occur in parsed text, so they can stand for the tags inside a region.
INLINE_EDGE = "\ud800"
BLOCK_EDGE = "\ud801"

Glue = Literal["blocks", "all", "none"]
"""Which tags inside a value count as a space."""

_GLUES: dict[Glue, tuple[str, str]] = {"blocks": ("", " "), "all": (" ", " "), "none": ("", "")}


class Position(NamedTuple):
    """The start of an element, the text after one of its children, or one of its attributes."""

    element: Element
    after: Element | None = None
    attribute: str | None = None


@dataclass
class Extent:
    """Which child elements a value runs on through, once it has begun."""

    spans: bool = False
    prose: bool = False
    """Whether the examples were long enough that links and line breaks are to be expected."""
    stops: list[str] = field(default_factory=list)

    def joins(self, child: Element) -> bool:
        tag = child.tag
        if tag in self.stops:
            return False
        if self.spans or (tag in EMPHASIS and not self.stops):
            return True
        if self.prose:
            return tag in INLINE or tag == "br"
        return tag in INLINE and not is_blank(child.tail)


def is_blank(text: str | None) -> bool:
    return not text or text.isspace()


def region(position: Position, extent: Extent, skipped: Collection[Element] = ()) -> str:
    """Return the text from `position` as far as `extent` reaches, its tags marked as edges."""
    element, after, attribute = position
    if attribute:
        return attribute_text(element, attribute)
    text = (element.text if after is None else after.tail) or ""
    if after is None and not len(element):
        return text
    parts = [text]
    begun = not is_blank(text)
    for child in element if after is None else after.itersiblings():
        if begun and not extent.joins(child):
            break
        inner = ""
        # A block in front of an element's own text is a badge or a heading, not the value.
        aside = not (extent.spans or child.tag in INLINE or is_blank(child.tail))
        if child.tag not in CODE and not aside and child not in skipped:
            inner = region(Position(child), EVERYTHING if begun else extent, skipped)
        edge = INLINE_EDGE if child.tag in INLINE else BLOCK_EDGE
        tail = child.tail or ""
        if begun:
            parts += (edge, inner, edge, tail) if inner else (edge, tail)
        else:
            parts = [tail] if is_blank(inner) else [inner, edge, tail]
            begun = not is_blank(parts[0])
    return "".join(parts)


EVERYTHING = Extent(spans=True)


def plain(text: str, glue: Glue = "blocks") -> str:
    """Return a region's text as a reader sees it."""
    inline, block = _GLUES[glue]
    return collapse(text.replace(INLINE_EDGE, inline).replace(BLOCK_EDGE, block))


def elements(root: Element, tags: Iterable[str] = ()) -> list[Element]:
    """Return those of `root` and the elements in it that a reader can see, in page order."""
    unseen = {inner for outer in root.iter(*CODE) for inner in outer.iter(*tags)}
    return [element for element in root.iter(*tags) if element not in unseen]


def text_positions(element: Element, gaps: bool = False) -> Iterator[Position]:
    """Yield the positions of an element's own texts; with `gaps`, those between children too."""
    begun = not is_blank(element.text)
    if begun:
        yield Position(element)
    opened = begun
    for child in element:
        begun = begun or has_text(child)
        if not is_blank(child.tail):
            if not opened:
                opened = True
                yield Position(element)
            if begun:
                yield Position(element, child)
            begun = True
        elif gaps and begun and child.getnext() is not None:
            yield Position(element, child)


def has_text(element: Element) -> bool:
    if element.tag in CODE:
        return False
    text = element.text
    if text and not text.isspace():
        return True
    return any(not is_blank(child.tail) or has_text(child) for child in element)


def texts_before(
    element: Element, after: Element | None, root: Element
) -> Iterator[tuple[str, Element]]:
    """Yield the nearest texts before a position, inside `root`, each with its element."""
    return map(_with_element, nodes_before(TextNode(element, after), root))


def texts_from(
    element: Element, after: Element | None, root: Element
) -> Iterator[tuple[str, Element]]:
    """Yield the texts from a position on, inside `root`, each with its element."""
    return map(_with_element, nodes_from(TextNode(element, after), root))


_with_element = attrgetter("text", "element")


def is_only_child(element: Element, parent: Element) -> bool:
    """Whether `parent` merely encloses `element`."""
    return (
        element.getnext() is None
        and element.getprevious() is None
        and is_blank(parent.text)
        and is_blank(element.tail)
    )


def text_node(position: Position) -> Position | TextNode | None:
    """Return what is equal for the positions that lead to one text."""
    element, after, attribute = position
    if attribute:
        return position
    text = element.text if after is None else after.tail
    if text and not text.isspace():
        return TextNode(element, after)
    return next(nodes_from(TextNode(element, after), element), None)


def first_text(position: Position) -> tuple[str, Element]:
    """Return the first text at a position, stripped, and the element that holds it."""
    element, after, attribute = position
    if attribute:
        return attribute_text(element, attribute), element
    node = next(nodes_from(TextNode(element, after), element), None)
    return ("", element) if node is None else (node.text.strip(), node.element)
