"""A page's text nodes, numbered by one walk, and any range of them as a reader sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lxml import etree

from wiescrapy.page.nodes import TextNode
from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE, HIDDEN_TAGS, INLINE, hides, hides_by_class
from wiescrapy.values.prices import CURRENCY

_HIDING = frozenset({"hidden", "style"})
_IN_A_LINE = INLINE | {"img", "svg", "label", "input", "picture", "meta", "link", "script", "style"}
_UNITS = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:([.,\s'])\d{3})+|\d+)$")
_CENTS = re.compile(rf"([.,]?) ?\d\d(?: ?{CURRENCY}|\*)?")
_CENTS_CLASS = re.compile(r"cent(?!er|r)|decimal|fraction|minor|penn", re.IGNORECASE)
_SIGN = re.compile(CURRENCY)
_MOST_NODES_OF_A_PRICE = 5


class Texts:
    """All text nodes of a page that are not blank, numbered in page order."""

    def __init__(self, root: Element) -> None:
        self.nodes: list[TextNode] = []
        self.strings: list[str] = []
        """Each node's text, collapsed."""
        self.hidden = bytearray()
        self.unseen = bytearray()
        """Hidden, or by its class meant for screen readers or phones alone."""
        self.opens_line = bytearray()
        self.spans: dict[Element, tuple[int, int]] = {}
        """The numbers of the nodes inside each element, as a range. Inner elements come first."""
        self._spaced: list[str] = []
        self._walk(root)
        for number, text in enumerate(self.strings):
            if len(text) < 9 and number and (cents := _CENTS.fullmatch(text)):
                self._attach_cents(number, cents[1])

    def _walk(self, root: Element) -> None:
        nodes, strings, spans = self.nodes, self.strings, self.spans
        opened: list[tuple[Element, int, bool, bool]] = []
        hidden = unseen = gap = breaks = False
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            tag = element.tag
            if tag not in INLINE:
                gap, breaks = True, breaks or tag not in _IN_A_LINE
            if event == "start":
                opened.append((element, len(nodes), hidden, unseen))
                if tag in CODE or tag == "svg":
                    walk.skip_subtree()
                    continue
                # Most elements have no attribute that could hide them.
                if not hidden and (tag in HIDDEN_TAGS or not _HIDING.isdisjoint(element.keys())):
                    hidden = hides(element)
                if not unseen and len(opened) > 2:
                    unseen = hides_by_class(element.get("class", ""))
                text, after = element.text, None
            else:
                _, start, hidden, unseen = opened.pop()
                spans[element] = start, len(nodes)
                text, after = element.tail, element
            if text and opened:
                if not text.isspace():
                    nodes.append(TextNode(opened[-1][0], after))
                    strings.append(words := " ".join(text.split()))
                    self.hidden.append(hidden)
                    self.unseen.append(hidden or unseen)
                    self.opens_line.append(breaks)
                    self._spaced.append(" " + words if gap or text[0].isspace() else words)
                    breaks = False
                gap = text[-1].isspace()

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
            self._spaced[between] = strings[between].replace(f"{mark} ", mark, bool(mark))
        if not is_marked or (last < number - 1 and self.unseen[number - 1] > self.unseen[number]):
            self._spaced[number] = ("," if units[1] == "." else ".") + strings[number]

    def _stands_as_cents(self, number: int, units: int, is_marked: bool) -> bool:
        holder, after = self.nodes[number]
        if after is None and _CENTS_CLASS.search(holder.get("class", "")):
            return True
        if not any(map(_SIGN.search, self.strings[max(0, units - 1) : number + 2])):
            return False
        if after is None and holder.tag == "sup":
            return True
        price = next(e for e in (holder, *holder.iterancestors()) if self.spans[e][0] <= units)
        start, end = self.spans[price]
        rest = _SIGN.sub("", "".join(self.strings[start:end]))
        is_alone = end - start <= _MOST_NODES_OF_A_PRICE and not any(map(str.isalpha, rest))
        has_one_sign = len(_SIGN.findall(" ".join(self.strings[start:end]))) < 2
        return not self.opens_line[number] and (is_marked or (is_alone and has_one_sign))

    def join(self, start: int, end: int) -> str:
        """Return a range of nodes as one line, without the unseen ones unless all are."""
        if end - start == 1:
            return self.strings[start]
        if 1 in self.unseen[start:end]:
            return self.join_some(range(start, end))
        return "".join(self._spaced[start:end]).lstrip()

    def join_some(self, numbers: Iterable[int]) -> str:
        """As `join`, for nodes that need not be neighbours."""
        numbers = list(numbers)
        pieces, last = [], -1
        for number in [each for each in numbers if not self.unseen[each]] or numbers:
            piece = self._spaced[number]
            is_apart = number != last + 1 and self._spaced[last + 1][0] == " " != piece[0]
            pieces.append(" " + piece if is_apart else piece)
            last = number
        return "".join(pieces).lstrip()

    def holder(self, start: int, end: int) -> Element:
        """Return the innermost element that holds a range of nodes."""
        element = self.nodes[start].element
        while self.spans[element][1] < end and (parent := element.getparent()) is not None:
            element = parent
        return element
