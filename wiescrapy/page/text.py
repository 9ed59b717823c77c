"""One walk over the tree gives the visible text, and where links and navigation lie in it."""

from __future__ import annotations

from dataclasses import dataclass, field

from lxml import etree

from wiescrapy.page.nodes import collapse
from wiescrapy.page.regions import declared_region, is_menu
from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE, HIDDEN_TAGS, INLINE, hides

_SKIPPED = CODE | HIDDEN_TAGS
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BOLD = frozenset({"b", "strong"})
_LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}

Range = tuple[int, int]


@dataclass
class Layout:
    """The text in pieces. Ranges index the pieces."""

    pieces: list[str] = field(default_factory=list)
    headings: list[Range] = field(default_factory=list)
    bold: list[Range] = field(default_factory=list)
    links: list[tuple[Element, str, Range]] = field(default_factory=list)
    navigation: bytearray = field(default_factory=bytearray)
    """For each piece, whether it lies in navigation."""
    hidden: bytearray = field(default_factory=bytearray)
    """Hidden pieces are kept, as the links of a closed menu need their words."""

    def without(self, *masks: bytearray) -> str:
        """Return the text of the pieces that none of `masks` marks."""
        union = 0
        for mask in masks:
            union |= int.from_bytes(mask)
        marks = zip(self.pieces, union.to_bytes(len(self.pieces)), strict=True)
        return collapse("".join([" " if marked else piece for piece, marked in marks]))

    def text(self, start: int, end: int) -> str:
        return collapse("".join(self.pieces[start:end]))

    def content(self, ranges: list[Range]) -> list[str]:
        """Return the texts of those `ranges` that are visible and not navigation."""
        kept = (span for span in ranges if not (self.navigation[span[0]] or self.hidden[span[0]]))
        texts = (self.text(*span) for span in kept)
        return [text for text in texts if text]


def lay_out(root: Element) -> Layout:
    layout = Layout()
    pieces = layout.pieces
    navigation: list[Range] = []
    hidden: list[Range] = []
    opened: list[tuple[int, int, int]] = []
    length = linked = 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if event == "start":
            opened.append((len(pieces), length, linked))
            pieces.append("" if tag in INLINE else " ")
            if tag in _SKIPPED:
                walk.skip_subtree()
                continue
            text = element.text
        else:
            start, length_before, linked_before = opened.pop()
            span = (start, len(pieces))
            if len(pieces) > start + 1 and hides(element):
                hidden.append(span)
            if tag in _LINKS:
                if (target := element.get(_LINKS[tag])) is not None:
                    layout.links.append((element, target, span))
                    linked = linked_before + length - length_before
            elif tag in _BOLD:
                layout.bold.append(span)
            elif tag in _HEADINGS:
                layout.headings.append(span)
            elif tag not in INLINE and (
                declared_region(element)
                or is_menu(element, linked - linked_before, length - length_before)
            ):
                navigation.append(span)
            if tag not in INLINE:
                pieces.append(" ")
            text = element.tail
        if text:
            pieces.append(text)
            length += len(text.strip())
    layout.navigation, layout.hidden = _mask(navigation, len(pieces)), _mask(hidden, len(pieces))
    return layout


def _mask(ranges: list[Range], length: int) -> bytearray:
    mask = bytearray(length)
    for start, end in ranges:
        mask[start:end] = b"\1" * (end - start)
    return mask
