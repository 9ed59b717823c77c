"""The one walk for text: it numbers the text nodes, and gives any of them as a reader sees them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from itertools import islice

from wiescrapy.page.nodes import Position, collapse, nodes_before, nodes_from
from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE, HIDDEN_TAGS, INLINE, hides, hides_by_class
from wiescrapy.values.prices import CURRENCY

# Lone surrogates never occur in parsed text, so they can stand for the tags inside a text.
INLINE_EDGE = "\ud800"
BLOCK_EDGE = "\ud801"

_HIDING = frozenset({"hidden", "style"})
# A node's flags: what stands between it and the node before, and what it lies in.
_GAP, _BLOCK, _BREAK, _HIDDEN, _OFF_SCREEN = 1, 2, 4, 8, 16
_HAS = {
    wanted: bytes(bool(flags & wanted) for flags in range(256))
    for wanted in (_BREAK, _HIDDEN, _HIDDEN | _OFF_SCREEN)
}
"""Tables for `translate`."""
_IN_A_LINE = ("img", "svg", "label", "input", "picture", "meta", "link", "script", "style")
_EDGES = dict.fromkeys(INLINE, 0) | dict.fromkeys(_IN_A_LINE, _GAP | _BLOCK)
"""The flags of the tags that do not break a line."""
_UNITS = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:([.,\s'])\d{3})+|\d+)$")
_CENTS = re.compile(rf"([.,]?) ?\d\d(?: ?{CURRENCY}|\*)?")
_CENTS_CLASS = re.compile(r"cent(?!er|r)|decimal|fraction|minor|penn", re.IGNORECASE)
_SIGN = re.compile(CURRENCY)
_MOST_NODES_OF_A_PRICE = 5

_Place = tuple[Element, Element | None, None]
_position = partial(tuple.__new__, Position)  # skips the Python call in `Position(...)`


class Texts:
    """The text nodes in a page or an element that are not blank, numbered in page order.

    With `is_price`, raised digits are cents even if no currency stands beside them.
    """

    def __init__(self, root: Element, is_price: bool = False) -> None:
        self.spans: dict[Element, tuple[int, int]] = {}
        """The numbers of the nodes inside each element, as a range. Inner elements come first."""
        self._blanks: dict[int, str] = {}
        """The blank text before a node, if any."""
        places, written, self._flags = self._walk(root)
        self.nodes: list[Position] = list(map(_position, places))
        self.strings = strings = list(map(collapse, written))
        """Each node's text, collapsed."""
        self.hidden = self._flags.translate(_HAS[_HIDDEN])
        self.unseen = self._flags.translate(_HAS[_HIDDEN | _OFF_SCREEN])
        """Hidden, or by its class meant for screen readers or phones alone."""
        self.opens_line = self._flags.translate(_HAS[_BREAK])
        self.cents: set[int] = set()
        """The nodes that go on with the price before them."""
        self._spaced = [
            " " + words if flags & _GAP or text[0].isspace() or last[-1].isspace() else words
            for words, flags, text, last in zip(
                strings, self._flags, written, ["x", *written], strict=False
            )
        ]
        self._root, self._is_price = root, is_price
        for number, text in enumerate(strings):
            if len(text) < 9 and number and (cents := _CENTS.fullmatch(text)):
                self._attach_cents(number, cents[1])

    def _walk(self, root: Element) -> tuple[list[_Place], list[str], bytearray]:
        """Return each node's place, its text as written, and its flags."""
        places: list[_Place] = []
        written: list[str] = []
        flags, spans, blanks = bytearray(), self.spans, self._blanks

        def walk(element: Element, tag: str, inherited: int, crossed: int) -> int:
            """`crossed` has the flags of what has stood since the last node. Return it, updated."""
            start = len(written)
            if tag == "svg" and element.find(".//text") is None:
                spans.update(dict.fromkeys(element.iterdescendants(), (start, start)))
            elif tag not in CODE:
                if text := element.text:
                    if text.isspace():
                        blanks[start], crossed = text, crossed | _GAP
                    else:
                        places.append((element, None, None))
                        written.append(text)
                        flags.append(inherited | crossed)
                        crossed = 0
                for child in element if len(element) else ():
                    tag, own = child.tag, inherited
                    # Most elements have no attribute that could hide them.
                    if (names := child.keys()) or tag in HIDDEN_TAGS:
                        if (tag in HIDDEN_TAGS or not _HIDING.isdisjoint(names)) and hides(child):
                            own |= _HIDDEN
                        if tag != "body" and hides_by_class(child.get("class", "")):
                            own |= _OFF_SCREEN
                    edge = _EDGES.get(tag, _GAP | _BLOCK | _BREAK)
                    crossed = walk(child, tag, own, crossed | edge) | edge
                    if text := child.tail:
                        if text.isspace():
                            blanks[len(written)], crossed = text, crossed | _GAP
                        else:
                            places.append((element, child, None))
                            written.append(text)
                            flags.append(inherited | crossed)
                            crossed = 0
            spans[element] = start, len(written)
            return crossed

        walk(root, root.tag, 0, _EDGES.get(root.tag, _GAP | _BLOCK | _BREAK))
        walk = None  # type: ignore[assignment]  # or its cycle would keep the page in memory
        return places, written, flags

    def _attach_cents(self, number: int, mark: str) -> None:
        """Two digits apart from a price's others are its cents, as in `$619<sup>00</sup>`."""
        strings = self.strings
        last = number - 1 - (number > 1 and strings[number - 1] in {".", ","})
        units = _UNITS.search(strings[last][-20:].rstrip(".,"))
        if units is None or self.unseen[last] != self.unseen[number]:
            return
        is_marked = bool(mark) or strings[number - 1][-1] in ".,"
        if not self._stands_as_cents(number, last, is_marked):
            return
        for between in range(last + 1, number + 1):
            self.cents.add(between)
            self._spaced[between] = strings[between].replace(f"{mark} ", mark, bool(mark))
        if not is_marked or (last < number - 1 and self.unseen[number - 1] > self.unseen[number]):
            self._spaced[number] = ("," if units[1] == "." else ".") + strings[number]

    def _stands_as_cents(self, number: int, units: int, is_marked: bool) -> bool:
        holder, after, _ = self.nodes[number]
        if after is None and _CENTS_CLASS.search(holder.get("class", "")):
            return True
        if not self._is_price and not any(map(_SIGN.search, self._around(units, number))):
            return False
        if after is None and holder.tag == "sup":
            return True
        price = next(e for e in (holder, *holder.iterancestors()) if self.spans[e][0] <= units)
        start, end = self.spans[price]
        rest = _SIGN.sub("", "".join(self.strings[start:end]))
        is_alone = end - start <= _MOST_NODES_OF_A_PRICE and not any(map(str.isalpha, rest))
        has_one_sign = len(_SIGN.findall(" ".join(self.strings[start:end]))) < 2
        return not self.opens_line[number] and (is_marked or (is_alone and has_one_sign))

    def _around(self, first: int, last: int) -> list[str]:
        """Return some nodes' texts with the one on either side, even if outside the root."""
        texts, root = self.strings[max(0, first - 1) : last + 2], self._root
        if (parent := root.getparent()) is not None:
            before = islice(nodes_before(Position(root)), int(first == 0))
            behind = islice(nodes_from(Position(parent, root)), int(last + 1 == len(self.nodes)))
            texts += [node.text for node in (*before, *behind)]
        return texts

    def join(self, start: int, end: int) -> str:
        """Return a range of nodes as one line, without the unseen ones unless all are."""
        if end - start == 1:
            return self.strings[start]
        if 1 in self.unseen[start:end]:
            return self.join_some(range(start, end))
        return "".join(self._spaced[start:end]).lstrip()

    def join_some(self, numbers: Iterable[int]) -> str:
        """As `join`, for nodes that need not be neighbours."""
        return "".join(self.pieces(self.seen(numbers))).lstrip()

    def seen(self, numbers: Iterable[int]) -> list[int]:
        """Return the nodes that are seen. If none is, all are, as a click shows a tab."""
        numbers = list(numbers)
        return [each for each in numbers if not self.unseen[each]] or numbers

    def pieces(self, numbers: Iterable[int]) -> list[str]:
        """Return each node's text as it stands among these, with any space or mark before it."""
        pieces, last = [], -1
        for number in numbers:
            piece = self._spaced[number]
            is_apart = number != last + 1 and self._spaced[last + 1][0] == " " != piece[0]
            pieces.append(" " + piece if is_apart else piece)
            last = number
        return pieces

    def with_edges(self, numbers: Iterable[int], marks_cents: bool) -> str:
        """Return some nodes as they are written, with an edge for the tags between any two."""
        parts: list[str] = []
        last = -1
        for number in numbers:
            text = self.nodes[number].text
            if marks_cents and number in self.cents and parts:
                parts[-1] = parts[-1].rstrip()
                text = self._spaced[number] + " " * text[-1].isspace()
            elif parts:
                parts += map(self._edge_before, range(last + 1, number + 1))
            parts.append(text)
            last = number
        return "".join(parts)

    def _edge_before(self, number: int) -> str:
        """Return any blank text before a node, and the strongest edge there."""
        edge = BLOCK_EDGE if self._flags[number] & _BLOCK else INLINE_EDGE
        return self._blanks.get(number, "") + edge

    def holder(self, start: int, end: int) -> Element:
        """Return the innermost element that holds a range of nodes."""
        element = self.nodes[start].element
        while self.spans[element][1] < end and (parent := element.getparent()) is not None:
            element = parent
        return element


def text_in(element: Element, hidden: bool = False) -> str:
    """Return an element's text as a reader sees it, as one line; with `hidden`, all of it."""
    if not len(element):
        return "" if element.tag in CODE else collapse(element.text or "")
    texts = Texts(element)
    numbers = range(len(texts.nodes))
    return "".join(texts.pieces(numbers)).lstrip() if hidden else texts.join(0, len(numbers))


def text_nodes(element: Element, hidden: bool = False) -> list[Position]:
    """Return the visible nodes in an element that are not blank; with `hidden`, those too."""
    texts = Texts(element)
    return [node for n, node in enumerate(texts.nodes) if hidden or not texts.hidden[n]]
