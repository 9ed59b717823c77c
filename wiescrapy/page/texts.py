"""The one walk for text: it numbers the text nodes, and gives any of them as a reader sees them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

from lxml import etree

from wiescrapy.page.nodes import Position, collapse, nodes_before, nodes_from
from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE, HIDDEN_TAGS, INLINE, hides, hides_by_class
from wiescrapy.values.prices import CURRENCY

# Lone surrogates never occur in parsed text, so they can stand for the tags inside a text.
INLINE_EDGE = "\ud800"
BLOCK_EDGE = "\ud801"

_HIDING = frozenset({"hidden", "style"})
_IN_A_LINE = INLINE | {"img", "svg", "label", "input", "picture", "meta", "link", "script", "style"}
_UNITS = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:([.,\s'])\d{3})+|\d+)$")
_CENTS = re.compile(rf"([.,]?) ?\d\d(?: ?{CURRENCY}|\*)?")
_CENTS_CLASS = re.compile(r"cent(?!er|r)|decimal|fraction|minor|penn", re.IGNORECASE)
_SIGN = re.compile(CURRENCY)
_MOST_NODES_OF_A_PRICE = 5


class Texts:
    """The text nodes in a page or an element that are not blank, numbered in page order.

    With `is_price`, raised digits are cents even if no currency stands beside them.
    """

    def __init__(self, root: Element, is_price: bool = False) -> None:
        self.nodes: list[Position] = []
        self.strings: list[str] = []
        """Each node's text, collapsed."""
        self.hidden = bytearray()
        self.unseen = bytearray()
        """Hidden, or by its class meant for screen readers or phones alone."""
        self.opens_line = bytearray()
        self.spans: dict[Element, tuple[int, int]] = {}
        """The numbers of the nodes inside each element, as a range. Inner elements come first."""
        self.cents: set[int] = set()
        """The nodes that go on with the price before them."""
        self._spaced: list[str] = []
        self._edges: list[str] = []
        """Before each node, the strongest edge and any blank text."""
        self._root, self._is_price = root, is_price
        self._walk(root)
        for number, text in enumerate(self.strings):
            if len(text) < 9 and number and (cents := _CENTS.fullmatch(text)):
                self._attach_cents(number, cents[1])

    def _walk(self, root: Element) -> None:
        nodes, strings, spans = self.nodes, self.strings, self.spans
        opened: list[tuple[Element, int, bool, bool]] = []
        hidden = unseen = gap = breaks = False
        edge, blank = INLINE_EDGE, ""
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            tag = element.tag
            if tag not in INLINE:
                gap, edge, breaks = True, BLOCK_EDGE, breaks or tag not in _IN_A_LINE
            if event == "start":
                opened.append((element, len(nodes), hidden, unseen))
                if tag in CODE:
                    walk.skip_subtree()
                    continue
                if tag == "svg" and element.find(".//text") is None:
                    spans.update(dict.fromkeys(element.iterdescendants(), (len(nodes),) * 2))
                    walk.skip_subtree()
                    continue
                # Most elements have no attribute that could hide them.
                if ((names := element.keys()) or tag in HIDDEN_TAGS) and element is not root:
                    if not hidden and (tag in HIDDEN_TAGS or not _HIDING.isdisjoint(names)):
                        hidden = hides(element)
                    if not unseen and tag != "body":
                        unseen = hides_by_class(element.get("class", ""))
                text, after = element.text, None
            else:
                _, start, hidden, unseen = opened.pop()
                spans[element] = start, len(nodes)
                text, after = element.tail, element
            if text and opened:
                if text.isspace():
                    gap, blank = True, text
                    continue
                nodes.append(Position(opened[-1][0], after))
                strings.append(words := collapse(text))
                self.hidden.append(hidden)
                self.unseen.append(hidden or unseen)
                self.opens_line.append(breaks)
                self._spaced.append(" " + words if gap or text[0].isspace() else words)
                self._edges.append(blank + edge)
                gap, edge, blank, breaks = text[-1].isspace(), INLINE_EDGE, "", False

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
                parts += self._edges[last + 1 : number + 1]
            parts.append(text)
            last = number
        return "".join(parts)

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
