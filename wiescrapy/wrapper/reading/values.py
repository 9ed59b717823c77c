"""From the position where a slot opens to its value: how far it runs, and what is cut off."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from wiescrapy.page import Element, Page, collapse, resolve
from wiescrapy.page.attributes import is_link, is_placeholder
from wiescrapy.page.nodes import Position
from wiescrapy.values.dates import DATE
from wiescrapy.values.lexicon import pattern
from wiescrapy.values.shapes import form
from wiescrapy.wrapper.reading.cutter import Cutter
from wiescrapy.wrapper.reading.positions import DIRECTION_MARKS, Extent, Glue, plain, region

_DIVIDERS = "|·•"
DANGLING = re.compile(f"^[{_DIVIDERS}] | [{_DIVIDERS}]$")
PROSE_LENGTH = 60
ELLIPSES = ("…", "...")
_LEAST_START = 40
"""Only the same text begins with so many of the same characters."""
_SENTENCE = 4
_COMMAS = [", ", "，", "、"]


@dataclass
class ValueReader:
    extent: Extent
    glue: Glue
    cutter: Cutter | None
    separators: list[str]
    """What divides the items of a list that stand in one text."""
    trims: bool
    """Whether a bar or a bullet at either end is taken for a divider, as no example had one."""
    dates: bool
    """Whether every example was a date, so that words beside one are not the value."""
    commas: bool
    """Whether commas divide items, as every example of the list was one short item."""
    keeps_struck: bool = False
    """Whether an example's text had a struck-out part."""
    keeps_placeholders: bool = False
    """Whether an example's address looked like a lazy image's placeholder."""
    strips_marks: bool = False
    """Whether the examples left out the invisible direction marks at their ends."""
    numbers: bool = False
    """Whether every example was a number or an amount, with no letters."""
    completes: bool = False
    """Whether a text that is cut short is looked for in full, as no example was cut short."""

    def read(
        self, position: Position, page: Page, is_price: bool, skipped: Iterable[Element] = ()
    ) -> list[str]:
        text = region(position, self.extent, skipped, is_price)
        is_image = (
            position.attribute and position.attribute != "href" and is_link(position.attribute)
        )
        if is_image and is_placeholder(text) and not self.keeps_placeholders:
            return []
        if self.cutter:
            text = self.cutter.cut(text)
        text = plain(text, self.glue)
        text = text.strip(DIRECTION_MARKS) if self.strips_marks else text
        if position.attribute and is_link(position.attribute) and not self.cutter and page.base_url:
            return [absolute_link(page, text)]
        if self.trims and text and (text[0] in _DIVIDERS or text[-1] in _DIVIDERS):
            text = DANGLING.sub("", text)
        if self.dates and len(text) < PROSE_LENGTH and len(found := DATE.findall(text)) == 1:
            return found
        if self.numbers and self._is_no_number(text):
            return []
        if separators := self.separators or _COMMAS * self.commas:
            items = re.split("|".join(map(re.escape, separators)), text)
            return [item for item in map(collapse, items) if item]
        return [text] if text else []

    def _is_no_number(self, text: str) -> bool:
        """Whether a text stands in for a number, as `N/A` does, or had none to be cut out."""
        sort = form(text)
        is_sentence = sort == "numbered words" and text.count(" ") >= _SENTENCE
        if self.cutter and (sort == "words" or is_sentence):
            return True
        return sort == "symbols" or bool(pattern("placeholder").fullmatch(text))


def in_full(text: str, page: Page) -> str:
    """Return a text that ends in an ellipsis as the page has it elsewhere, if it does."""
    texts, start = page.texts, text.rstrip(".… ")
    for number, opening in enumerate(texts.strings if len(start) > _LEAST_START else ()):
        if opening.startswith(start[:_LEAST_START]):
            whole = texts.join(number, texts.spans[texts.nodes[number].element][1])
            if whole.startswith(start) and not any(
                mark in whole[len(start) :] for mark in ELLIPSES
            ):
                return whole
    return text


def absolute_link(page: Page, link: str) -> str:
    url = resolve(page.base_url, link, page.encoding)
    return link if url is None else url + "".join(link.partition("#")[1:])
