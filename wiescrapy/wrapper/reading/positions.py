"""The places in a page where a slot can open, and the text that follows each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import Literal

from wiescrapy.page import Element, collapse
from wiescrapy.page.nodes import Position, nodes_before, nodes_from
from wiescrapy.page.texts import BLOCK_EDGE, INLINE_EDGE, Texts
from wiescrapy.page.visibility import CODE, INLINE

EMPHASIS = frozenset({"b", "em", "i", "mark", "strong", "sub", "sup", "u", "wbr"})
DIRECTION_MARKS = " \u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069"

Glue = Literal["blocks", "all", "none"]
"""Which tags inside a value count as a space."""

_GLUES: dict[Glue, tuple[str, str]] = {"blocks": ("", " "), "all": (" ", " "), "none": ("", "")}


@dataclass
class Extent:
    """Which child elements a value runs on through, once it has begun."""

    spans: bool = False
    prose: bool = False
    """Whether the examples were long enough that links and line breaks are to be expected."""
    stops: list[str] = field(default_factory=list)
    keeps_unseen: bool = True
    """Whether text that a reader does not see is part of it, as it was of an example."""
    marks_cents: bool = False
    """Whether raised cents get a decimal mark, as no example was written without one."""
    breaks: bool = False
    """Whether it runs on through a line break, as every example was all the words of an element."""

    def joins(self, child: Element) -> bool:
        tag = child.tag
        if tag in self.stops:
            return False
        if self.spans or (tag in EMPHASIS and not self.stops) or (tag == "br" and self.breaks):
            return True
        if self.prose:
            return tag in INLINE or tag == "br"
        return tag in INLINE and not is_blank(child.tail)

    def reach(self, texts: Texts, position: Position, skipped: Iterable[Element] = ()) -> list[int]:
        """Return the nodes of a value, among the `texts` of its position's element."""
        numbers = self._run(texts, position.element, position.after)
        if left_out := {n for each in skipped for n in range(*texts.spans.get(each, (0, 0)))}:
            numbers = [number for number in numbers if number not in left_out]
        return numbers if self.keeps_unseen else texts.seen(numbers)

    def _run(self, texts: Texts, element: Element, after: Element | None) -> list[int]:
        reached, end = texts.spans[element]
        reached = reached if after is None else texts.spans[after][1]
        numbers: list[int] = []
        for child in element if after is None else after.itersiblings():
            first, last = texts.spans.get(child, (reached, reached))
            numbers += range(reached, first)
            reached = last
            if numbers:
                is_cents = self.marks_cents and first < last and first in texts.cents
                if not (self.joins(child) or (is_cents and child.tag not in self.stops)):
                    return numbers
                numbers += range(first, last)
            # A block in front of an element's own text is a badge or a heading, not the value.
            elif first < last and (self.spans or child.tag in INLINE or is_blank(child.tail)):
                numbers += self._run(texts, child, None)
        return [*numbers, *range(reached, end)]


def is_blank(text: str | None) -> bool:
    return not text or text.isspace()


def region(
    position: Position, extent: Extent, skipped: Iterable[Element] = (), is_price: bool = False
) -> str:
    """Return the text from `position` as far as `extent` reaches, its tags marked as edges."""
    element, after, attribute = position
    text = position.text
    if attribute:
        return text
    child = next(iter(element), None) if after is None else after.getnext()
    # Most values are one text node, and need no walk.
    if child is None or not (is_blank(text) or child.tag in INLINE or extent.joins(child)):
        return text
    texts = texts_of(element, is_price)
    return texts.with_edges(extent.reach(texts, position, skipped), extent.marks_cents or is_price)


texts_of = lru_cache(maxsize=4)(Texts)
"""The lines of one long element are read one after another."""


EVERYTHING = Extent(spans=True)
ALL_THAT_IS_SEEN = Extent(spans=True, keeps_unseen=False, marks_cents=True)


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
    return map(_with_element, nodes_before(Position(element, after), root))


def texts_from(
    element: Element, after: Element | None, root: Element
) -> Iterator[tuple[str, Element]]:
    """Yield the texts from a position on, inside `root`, each with its element."""
    return map(_with_element, nodes_from(Position(element, after), root))


_with_element = attrgetter("text", "element")


def is_only_child(element: Element, parent: Element) -> bool:
    """Whether `parent` merely encloses `element`."""
    return (
        element.getnext() is None
        and element.getprevious() is None
        and is_blank(parent.text)
        and is_blank(element.tail)
    )


def text_node(position: Position) -> Position | None:
    """Return what is equal for the positions that lead to one text."""
    if position.attribute or not is_blank(position.text):
        return position
    return next(nodes_from(position, position.element), None)


def first_text(position: Position) -> tuple[str, Element]:
    """Return the first text at a position, stripped, and the element that holds it."""
    node = text_node(position)
    return ("", position.element) if node is None else (node.text.strip(), node.element)
