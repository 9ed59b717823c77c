"""From the position where a slot opens to its value: how far it runs, and what is cut off."""

from __future__ import annotations

import re
from dataclasses import dataclass

from wiescrapy.page import Page, collapse, resolve
from wiescrapy.wrapper.conversion import DATE
from wiescrapy.wrapper.reading.cutter import Cutter
from wiescrapy.wrapper.reading.positions import (
    LINK_ATTRIBUTES,
    Extent,
    Glue,
    Position,
    plain,
    region,
)

_DIVIDERS = "|·•"
DANGLING = re.compile(f"^[{_DIVIDERS}] | [{_DIVIDERS}]$")
PROSE_LENGTH = 60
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

    def read(self, position: Position, page: Page) -> list[str]:
        text = region(position, self.extent)
        if self.cutter:
            text = self.cutter.cut(text)
        text = plain(text, self.glue)
        if position.attribute in LINK_ATTRIBUTES and not self.cutter and page.base_url:
            return [_absolute(page, text)]
        if self.trims and text and (text[0] in _DIVIDERS or text[-1] in _DIVIDERS):
            text = DANGLING.sub("", text)
        if self.dates and len(text) < PROSE_LENGTH and len(found := DATE.findall(text)) == 1:
            return found
        if separators := self.separators or _COMMAS * self.commas:
            items = re.split("|".join(map(re.escape, separators)), text)
            return [item for item in map(collapse, items) if item]
        return [text] if text else []


def _absolute(page: Page, link: str) -> str:
    url = resolve(page.base_url, link, page.encoding)
    return link if url is None else url + "".join(link.partition("#")[1:])
