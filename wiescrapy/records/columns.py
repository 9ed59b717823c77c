"""A column of aligned records, and where its values come from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from wiescrapy.page import Element
from wiescrapy.page.tree import around
from wiescrapy.records.alignment import Slot
from wiescrapy.records.attributes import image_in, link_of
from wiescrapy.records.parts import PIECE, Part
from wiescrapy.records.template import Rows

Value = str | list[str]
Take = Literal["text", "each", "links", "price", "old_price", "link", "image"]

_LOOSE_EDGES = re.compile(r"^(?:[|·•‧,;:：、»›] ?|[-–—/] )+|(?: ?[|·•‧、»›]| [-–—/])+$")
_IN_BRACKETS = re.compile(r"[(（]([^()（）]+)[)）]|\[([^\[\]]+)\]")


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    slot: int
    take: Take = "text"
    """The slot's text; a list of its parts of `kind`, or of its links' texts; or the record's
    price, former price, link or picture. The link is the one round the slot, if there is one."""
    kind: str = ""
    skip: tuple[int, ...] = ()
    """The slots in it that are no part of the text."""
    prefix: str = ""
    """Words that lead up to the value, such as "Posted by"."""

    def read(self, rows: Rows) -> dict[int, Value]:
        """Return the value of each record that has one."""
        found: dict[int, Value]
        parts = rows.parts[self.slot]
        if self.take == "price":
            return {row: offer.price.text for row, offer in rows.offers.items()}
        if self.take == "old_price":
            return {row: offer.former.text for row, offer in rows.offers.items() if offer.former}
        if self.take in {"link", "image"}:
            whole_pages = rows.template.whole_pages
            found = {
                row: image_in(record, whole_pages)
                if self.take == "image"
                else link_of(record, parts.get(row) if self.slot else None, whole_pages)
                for row, record in enumerate(rows.records)
            }
        elif self.take == "text":
            found = {row: self._tidy(self._text(rows, row), part) for row, part in parts.items()}
        else:
            found = {
                row: [text for each in self._entries(rows, row) if (text := self._tidy(*each))]
                for row in parts
            }
        return {row: value for row, value in found.items() if value}

    def elements(self, rows: Rows) -> dict[int, Element]:
        """Return the element that holds each record's value, if one does."""
        if self.take not in {"price", "old_price"}:
            return {row: part.element for row, part in rows.parts[self.slot].items()}
        return {
            row: rows.records[row].page.texts.holder(price.start, price.end)
            for row, offer in rows.offers.items()
            if (price := offer.price if self.take == "price" else offer.former)
        }

    def _text(self, rows: Rows, row: int) -> str:
        part = rows.parts[self.slot][row]
        skipped = [rows.parts[slot][row] for slot in self.skip if row in rows.parts[slot]]
        if not skipped:
            return part.text
        kept = [each for each in rows.contents[self.slot][row] if each not in skipped]
        if len(kept) < 2:
            return "".join(each.text for each in kept)
        if kept[0].tag == PIECE:
            end = part.text.rfind(kept[-1].text) + len(kept[-1].text)
            return part.text[part.text.find(kept[0].text) : end]
        left_out = part.taken.union(*(range(each.start, each.end) for each in skipped))
        nodes = (n for n in range(part.start, part.end) if n not in left_out)
        strings = part.page.texts.strings
        label = strings[part.start].removesuffix(kept[0].text) if kept[0].is_leaf else ""
        text = part.page.texts.join_some(nodes)
        return text.removeprefix(label) if label != strings[part.start] else text

    def _entries(self, rows: Rows, row: int) -> list[tuple[str, Part]]:
        part = rows.parts[self.slot][row]
        if self.take == "links":
            return [(link.text, link) for link in links_in(part)]
        inner = rows.contents[self.slot].get(row, ())
        return [(each.text.rstrip(",; "), each) for each in inner if self.kind in kinds_of(each)]

    def _tidy(self, text: str, part: Part) -> str:
        text = _LOOSE_EDGES.sub("", text.strip())
        text = text.rstrip(",;:： ") if part.tag[0] == "#" or len(text) < 30 else text
        if self.prefix and text.startswith(self.prefix):
            text = text[len(self.prefix) :].lstrip(":： ")
        match = _IN_BRACKETS.fullmatch(text)
        return (match[1] or match[2]).strip() if match else text


def elements_of(sources: Sequence[Source], rows: Rows) -> dict[int, Element]:
    """Return where each record's value stands. The first source that has one counts."""
    return {row: e for source in reversed(sources) for row, e in source.elements(rows).items()}


def kinds_of(part: Part | Slot) -> tuple[str, str]:
    """Return the kinds of entry that a part may count as: by its tag, and with its first class."""
    return part.tag, ".".join((part.tag, *part.classes[:1]))


def links_in(part: Part) -> list[Part]:
    texts = part.page.texts
    holders = (node.element for node in texts.nodes[part.start : part.end])
    anchors = dict.fromkeys(a for each in holders for a in around(each, 3) if a.tag == "a")
    links = [Part.of(part.page, anchor, part.taken) for anchor in anchors]
    return [link for link in links if part.start <= link.start and link.end <= part.end]


@dataclass(eq=False)
class Column:
    sources: list[Source]
    """A record's value is that of the first that has one."""
    values: dict[int, Value]
    slots: list[Slot] = field(default_factory=list)
    """From the root down to the innermost slot that has these values."""
    parts: list[Part] = field(default_factory=list)
    """Those of a few records, as examples."""
    covers: list[Slot] = field(default_factory=list)
    """The children of its slot whose text it holds."""
    label: str = ""
    """What the site calls it."""
    words: dict[str, str] = field(default_factory=dict)
    """What else the page says of it, by where: its markup, its icon, the text before it."""
    features: dict[str, float] = field(default_factory=dict)
    wholeness: float = 1.0
    """The chance that it is one value, and all of it."""
    worth: float = 1.0
    """The chance that a person would want it."""

    @property
    def source(self) -> Source:
        return self.sources[0]

    @property
    def is_list(self) -> bool:
        return any(source.take in {"each", "links"} for source in self.sources)

    def sample(self, size: int = 8) -> list[str]:
        values = list(self.values.values())
        values = values[:: len(values) // size or 1][:size]
        return [value if isinstance(value, str) else value[0] for value in values]
