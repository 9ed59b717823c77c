"""`Page.texts` gathered into lines, each with its label from `Page.pairs`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from wiescrapy.euwc.labels import IDEOGRAPH, is_known, plain_label, reads_as_label
from wiescrapy.page import Element, Page, Position, collapse
from wiescrapy.page.visibility import HIDDEN_TAGS, INLINE, is_visible

_IN_A_LINE = INLINE | {"label", "input"}
_WIDE_GAP = re.compile("[\u3000\u2003]|\xa0\\s|\\s\xa0")
_WORD = re.compile(r"(\s*)(\S+)")
# A word or a number, then the start of another: `Elm Street` and `Salem`, or `OR` and `97301`.
_SEAM = re.compile(r"[\w.,)][A-Z]|[A-Za-z,]\d")
HIGHLIGHTS = frozenset({"em", "mark", "font"})
_IN_A_WORD = HIGHLIGHTS | {"sup", "sub"}


class Piece(NamedTuple):
    """A text node's characters in its line."""

    start: int
    end: int
    element: Element


@dataclass(slots=True)
class Line:
    block: Element
    """The innermost element around it that is not inline."""
    hidden: bool = False
    label: str = ""
    """What the page calls it."""
    number: int = 0
    """How many lines of its block come before it, since the last blank one."""
    text: str = ""
    pieces: list[Piece] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)
    """Where a word follows more space than the ordinary, as between columns."""
    declared: bool = False
    """Whether it is from the page's schema.org data, and not on the page."""

    def add(self, element: Element, text: str, written: str = "") -> None:
        """`text` is as `Texts.pieces` gives it, and `written` has the page's own white space."""
        words = text.lstrip()
        if self.text and (words != text or self._is_seam(element, words)):
            self.text += " "
        at = len(self.text)
        self.pieces.append(Piece(at, at + len(words), element))
        self.text += words
        for gap, word in _WORD.findall(written) if _WIDE_GAP.search(written) else ():
            if at and _WIDE_GAP.search(gap):
                self.gaps.append(at)
            at += len(word) + 1

    def element_at(self, offset: int) -> Element:
        at = bisect_right(self.pieces, offset, key=lambda piece: piece.start)
        return self.pieces[at - 1].element

    def _is_seam(self, element: Element, text: str) -> bool:
        """Whether two elements touch only in the markup, and a style sheet sets them apart."""
        start, end, last = self.pieces[-1]
        return (
            element is not last
            and end - start > 1  # not an initial
            and _IN_A_WORD.isdisjoint((element.tag, last.tag))
            and _SEAM.fullmatch(self.text[-1] + text[0]) is not None
            and not IDEOGRAPH.search(self.text[-40:] + text)
        )


def read_lines(page: Page) -> list[Line]:
    """Return the title, then each line. Hidden text makes lines apart, since a click may show it.

    >>> [line.text for line in read_lines(Page("<p>Elm <i hidden>2</i>Street<br>Salem"))]
    ['Elm Street', '2', 'Salem']
    """
    lines: list[Line] = []
    numbers: Counter[Element] = Counter()
    for line in _lines(page):
        if not line.text:
            numbers[line.block] = 0
            continue
        if not line.label and lines and reads_as_label(lines[-1].text):
            line.label = plain_label(lines[-1].text)
        line.number = numbers[line.block]
        numbers[line.block] += 1
        lines.append(line)
    return lines


def _lines(page: Page) -> Iterator[Line]:
    """Yield blank lines too. The value of a form's field is a line of its own."""
    texts, fields = page.texts, dict[int, list[Element]]()
    for each in page.root.iter("input"):
        if each in texts.spans and each.get("type", "text").lower() == "text" and each.get("value"):
            fields.setdefault(texts.spans[each][0], []).append(each)
    starts = {0, *fields, *(number for number, opens in enumerate(texts.opens_line) if opens)}
    count = len(texts.nodes)
    for start, end in pairwise([*sorted(starts | {count}), count]):
        for each in fields.get(start, ()):
            line = Line(_block_of(each), not is_visible(each))
            line.add(each, collapse(each.get("value", "")))
            yield line
        for unseen in (False, True):
            own = [n for n in range(start, end) if texts.unseen[n] == unseen and _is_read(page, n)]
            if own:
                yield from _lines_of(page, own)


def _lines_of(page: Page, numbers: list[int]) -> Iterator[Line]:
    """Yield some nodes as one line, or as the lines that they have in a `<pre>`."""
    texts = page.texts
    first, after, _ = texts.nodes[numbers[0]]
    block = _block_of(first)
    hidden = bool(texts.unseen[numbers[0]]) and block.tag != "title"
    if _follows_blank_line(first.getprevious() if after is None else after):
        yield Line(block)
    line = Line(block, hidden, _label_of(page, texts.nodes[numbers[0]]))
    for number, text in zip(numbers, texts.pieces(numbers), strict=True):
        node = texts.nodes[number]
        if block.tag != "pre":
            line.add(node.element, text, node.text)
            continue
        rows = node.text.replace("  ", "\xa0 ").replace("\t", "\xa0 ").split("\n")
        for at, row in enumerate(rows):
            if at:
                yield line
                line = Line(block, hidden)
            if words := collapse(row):
                line.add(node.element, " " * (text[0] == " ") + words, row)
    yield line


def _label_of(page: Page, node: Position) -> str:
    """A place's name often stands before its address as a label would, in bold or in a row."""
    pair, label = page.pair_of(node), plain_label(page.label(node))
    if pair and (pair.form == "inline" or not (pair.is_marked or is_known(label))):
        return plain_label(page.header(node.element))
    return label


def _block_of(element: Element) -> Element:
    return next(e for e in (element, *element.iterancestors()) if e.tag not in _IN_A_LINE)


def _follows_blank_line(before: Element | None) -> bool:
    other = before.getprevious() if before is not None and before.tag == "br" else None
    return other is not None and other.tag == "br" and not (other.tail or "").strip()


def _is_hcard_type(element: Element) -> bool:
    """An hCard says of an address that it is `Work` or `Postal`, for programs and not readers."""
    return "type" in element.get("class", "").split() and any(
        "adr" in each.get("class", "").split() for each in element.iterancestors()
    )


def _is_read(page: Page, number: int) -> bool:
    """No click shows the options of a `<select>` as text, nor the head, except for its title."""
    element = page.texts.nodes[number].element
    if not page.texts.hidden[number]:
        return not _is_hcard_type(element)
    if element.tag == "title":
        return element.getparent().tag == "head"  # type: ignore[union-attr]
    return HIDDEN_TAGS.isdisjoint(each.tag for each in (element, *element.iterancestors()))
