"""From a block that holds a list's item to the item's text."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from wiescrapy.page import Element, text_in
from wiescrapy.page.nodes import Position
from wiescrapy.page.paths import class_step
from wiescrapy.page.texts import BLOCK_EDGE
from wiescrapy.page.visibility import HEADINGS, INLINE, is_unseen
from wiescrapy.wrapper.reading.cutter import Cutter
from wiescrapy.wrapper.reading.item_features import BOLD
from wiescrapy.wrapper.reading.positions import Extent, Glue, plain, region

_NEVER_TEXT = frozenset({"button", "figure", "svg", "select", "noscript"})
_BULLET = re.compile(r"^[·•▢□☐▪◦●■✓✔*–-]\s+|^[•▢□☐]")


class BlockText(NamedTuple):
    element: Element
    text: str
    is_bold: bool


@dataclass
class ItemReader:
    """From a block to its items' texts."""

    skips: list[str]
    """The tag and class of each inner element that is no part of an item, as a step's number."""
    keeps: list[str]
    """Those that are part of an item, even if hidden."""
    glue: Glue
    lines: bool
    """Whether each line of a block is an item."""
    cutter: Cutter | None
    bullets: bool = False
    """Whether a bullet at the start is part of an item."""
    marks_cents: bool = False

    def texts(self, element: Element) -> list[str]:
        """Return the texts before they are cut, with their tags marked as edges."""
        steps = {inner: class_step(inner) for inner in element.iterdescendants()}
        known = [inner for inner, step in steps.items() if step in self.keeps and "." in step]
        holders = {above for inner in known for above in inner.iterancestors()}

        def is_extra(inner: Element, step: str) -> bool:
            """Whether it is a named block that no example had, beside the part that they had."""
            is_beside = inner not in holders and inner.getparent() in holders
            return is_beside and "." in step and inner.tag not in INLINE

        skipped = {
            inner
            for inner, step in steps.items()
            if step not in self.keeps
            and (
                step in self.skips
                or inner.tag in _NEVER_TEXT
                or is_unseen(inner)
                or is_extra(inner, step)
            )
        }
        text = region(Position(element), Extent(spans=True, marks_cents=self.marks_cents), skipped)
        return text.split(BLOCK_EDGE) if self.lines else [text]

    def read(self, element: Element) -> list[BlockText]:
        texts = self.texts(element)
        bold = {text_in(inner) for inner in element.iter(*BOLD, *HEADINGS)}
        cut = map(self.cutter.cut, texts) if self.cutter else texts
        values = (plain(text, self.glue) for text in cut)
        values = (value if self.bullets else _BULLET.sub("", value) for value in values)
        return [BlockText(element, value, value in bold) for value in values if value]
