"""A page as the lines that a reader sees, each with the text nodes that make it up."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

from wiescrapy.euwc.cues import IDEOGRAPH
from wiescrapy.page import Element, Page
from wiescrapy.page.nodes import Position
from wiescrapy.page.visibility import CODE, HIDDEN_TAGS, INLINE, hides

_IN_A_LINE = INLINE | {"label", "img", "input", "svg", "script", "o:p"}
_NOT_READ = CODE | HIDDEN_TAGS
_WIDE_GAP = re.compile("[\u3000\u2003]|\xa0\\s|\\s\xa0")
_WORD = re.compile(r"(\s*)(\S+)")
# A word or a number, then the start of another: `Elm Street` and `Salem`, or `OR` and `97301`.
_SEAM = re.compile(r"[a-z.,][A-Z]|[A-Za-z,]\d|\d[A-Z]")


class Piece(NamedTuple):
    """A text node's characters in its line."""

    start: int
    end: int
    node: Position


@dataclass(slots=True)
class Line:
    block: Element
    """The innermost element around it that is not inline."""
    hidden: bool = False
    text: str = ""
    pieces: list[Piece] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)
    """Where a word follows more space than the ordinary, as between columns."""
    number: int = 0
    """How many lines of its block come before it, since the last blank one."""
    declared: bool = False
    """Whether it is from the page's schema.org data, and not on the page."""

    def element_at(self, offset: int) -> Element:
        at = bisect_right(self.pieces, offset, key=lambda piece: piece.start)
        return self.pieces[at - 1].node.element


def read_lines(page: Page) -> list[Line]:
    """Return the title, then each line. Hidden text is read too, since a click may show it."""
    reader = _LineReader(page.root)
    for title in page.root.iterfind("head/title"):
        reader.start_line(title, hidden=False)
        reader.add(Position(title), page.title)
    opened = [(page.root, False, False)]
    walk = etree.iterwalk(page.root, events=("start", "end"))
    for event, element in walk:
        tag, text = element.tag, element.text
        block, hidden, preformatted = before = opened[-1]
        if event == "start":
            hidden = hidden or (tag not in _NOT_READ and hides(element))
            block = block if tag in _IN_A_LINE or tag == "br" else element
            opened.append((block, hidden, preformatted or tag == "pre"))
            node = Position(element)
            if tag in _NOT_READ:
                walk.skip_subtree()
                text = None
            elif tag == "input" and element.get("type", "text").lower() == "text":
                text = element.get("value")
        else:
            opened.pop()
            node, text = Position(element.getparent(), element), element.tail
        block, hidden, preformatted = opened[-1]
        if opened[-1] != before or (tag == "br" and event == "end"):
            reader.start_line(block, hidden, blank=tag == "br")
        if text and preformatted:
            first, *others = text.replace("  ", "\xa0 ").replace("\t", "\xa0 ").split("\n")
            reader.add(node, first)
            for other in others:
                reader.start_line(block, hidden, blank=True)
                reader.add(node, other)
        elif text:
            reader.add(node, text)
    reader.start_line(page.root, hidden=False)
    return reader.lines


class _LineReader:
    def __init__(self, root: Element) -> None:
        self.lines: list[Line] = []
        self._block, self._hidden = root, False
        self._words: list[str] = []
        self._line = Line(root)
        self._length = 0
        self._space = ""
        self._numbers: dict[Element, int] = {}

    def start_line(self, block: Element, hidden: bool, blank: bool = False) -> None:
        line = self._line
        if self._words:
            line.text, line.block, line.hidden = "".join(self._words), self._block, self._hidden
            line.number = self._numbers.get(line.block, 0)
            self._numbers[line.block] = line.number + 1
            self.lines.append(line)
            self._line, self._words, self._length = Line(block), [], 0
        elif blank:
            self._numbers[block] = 0
        self._block, self._hidden, self._space = block, hidden, ""

    def add(self, node: Position, text: str) -> None:
        words = text.split()
        if not words:
            self._space += text
            return
        line, joined = self._line, " ".join(words)
        space = self._space + text[: len(text) - len(text.lstrip())]
        if self._words and (space or self._is_seam(node, joined)):
            self._words.append(" ")
            self._length += 1
            if _WIDE_GAP.search(space):
                line.gaps.append(self._length)
        if _WIDE_GAP.search(inner := text.strip()):
            at = self._length
            for gap, word in _WORD.findall(inner):
                if _WIDE_GAP.search(gap):
                    line.gaps.append(at)
                at += len(word) + 1
        line.pieces.append(Piece(self._length, self._length + len(joined), node))
        self._words.append(joined)
        self._length += len(joined)
        self._space = text[len(text.rstrip()) :]

    def _is_seam(self, node: Position, text: str) -> bool:
        """Whether two spans touch only in the markup, and a style sheet sets them apart."""
        last, other = self._words[-1], self._line.pieces[-1].node.element
        return (
            node.element.tag == other.tag == "span"
            and _SEAM.fullmatch(last[-1] + text[0]) is not None
            and not IDEOGRAPH.search("".join(self._words[-4:]) + text)
        )
