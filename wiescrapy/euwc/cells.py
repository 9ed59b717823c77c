"""Cells: every stretch of a page's text that could be one value, with its label and its setting.

Cells overlap. A line, each inline element and text node in it, and the parts between separators
are all cells, and the vote decides which size holds the value.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from wiescrapy.euwc import splitting
from wiescrapy.euwc.cues import (
    Cue,
    class_cue,
    cue_of,
    is_label,
    is_region,
    is_specific,
    is_street_line,
    is_town_line,
    tidy_label,
)
from wiescrapy.euwc.furniture import find_footers, find_menus
from wiescrapy.euwc.grids import HEADER, read_grids, rows_spanned
from wiescrapy.euwc.outline import LINE, TEXT, TITLE, Node, Outline
from wiescrapy.page import Page

PART, WEAK_PART, KEY, BLOCK = "#part", "#weak", "#key", "#block"

_MOST_BYTES = 300
_LONGEST_LABEL = 24
_MOST_PARTS = 8
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_SECTIONS = ("方式", "简介", "簡介")
_LABEL_TAGS = frozenset({"th", "dt", "label"})


class Setting(NamedTuple):
    """What the elements around a text say about it."""

    heading: str = ""
    stressed: bool = False
    link: bool = False
    menu: bool = False
    footer: bool = False
    header: str = ""
    headed: Node | None = None
    """The table cell that the header is of."""
    spanning: Node | None = None


class Lead(NamedTuple):
    """The text before a cell."""

    text: str = ""
    label: str = ""
    guess: str = ""
    """It stands where a label would, but only other pages can show that it is one."""


_NO_LEAD = Lead()


@dataclass(eq=False, slots=True)
class Cell:
    text: str
    start: int
    end: int
    node: Node
    setting: Setting
    label: str = ""
    lead: Lead = _NO_LEAD
    line: int = 0
    leaves: int = 1
    """How many text nodes it touches."""
    page: int = 0
    constant: bool = False
    divided: bool = False
    """Whether separators that no value contains, such as `|`, cut it into parts."""

    @property
    def mark(self) -> int:
        """A checksum of its text and tag path, by which it is known on other pages."""
        return crc32(self.text.encode(errors="replace"), self.node.path)

    @property
    def source(self) -> Node:
        """The node of the outline that it is, or is a part of."""
        cut_out = self.node.tag in {PART, WEAK_PART, KEY}
        return self.node.parent if cut_out and self.node.parent else self.node

    @property
    def is_prose(self) -> bool:
        # In bytes, as Chinese says more in a character.
        return "。" in self.text or len(self.text.encode(errors="replace")) > _MOST_BYTES

    @property
    def is_content(self) -> bool:
        return not (self.constant or self.setting.menu or self.setting.heading == TITLE)

    @property
    def is_link(self) -> bool:
        return self.setting.link or 2 * self.node.linked > self.end - self.start

    @property
    def class_cue(self) -> Cue:
        """What the elements that hold nothing but this text are called."""
        names: list[str] = []
        for node in self.node.lineage():
            if node.end - node.start > self.end - self.start + _LONGEST_LABEL or len(names) > 3:
                break
            names.append(f"{node.names} {node.tag}")
        return class_cue(" ".join(names))

    def overlaps(self, other: Cell) -> bool:
        return self.start < other.end and other.start < self.end


def read_cells(page: Page, paths: Collection[int] | None = None) -> list[Cell]:
    """Return the cells in page order, larger before smaller.

    Given `paths`, it leaves out the cells smaller than a line whose `source` has none of them.
    """
    return _with_towns_joined(_Reader(Outline(page), paths).cells)


def _with_towns_joined(cells: list[Cell]) -> list[Cell]:
    """Western addresses run on to a line with the town and postcode."""
    lines = [cell for cell in cells if cell.node.tag == LINE]
    towns = {
        street.end: town
        for street, town in pairwise(lines)
        if is_town_line(town.text) and not town.label and is_street_line(street.text)
    }
    if not towns:
        return cells
    for cell in cells:
        if cell.node.inline and cell.node.tag != WEAK_PART and (town := towns.get(cell.end)):
            cell.text, cell.end = f"{cell.text} {town.text}", town.end
    joined = {town.line for town in towns.values()}
    return [cell for cell in cells if cell.line not in joined or cell.node.tag == BLOCK]


class _Reader:
    def __init__(self, outline: Outline, paths: Collection[int] | None) -> None:
        self._outline = outline
        self._leaves = [node for node in outline.nodes if node.tag == TEXT]
        self._starts = [leaf.start for leaf in self._leaves]
        self._labels: dict[int, Lead] = {}
        self._line = 0
        self.cells: list[Cell] = []
        headers, menus, footers = read_grids(outline), find_menus(outline), find_footers(outline)
        settings: dict[Node | None, Setting] = {None: Setting()}
        for node in outline.nodes:
            setting = settings[node.parent]
            if node.tag in _HEADINGS or node.tag == TITLE:
                setting = setting._replace(heading=node.tag)
            elif node.tag in {"a", "b", "strong", "dt"}:
                setting = setting._replace(stressed=True, link=setting.link or node.tag == "a")
            elif node.tag == "table":
                setting = setting._replace(header="", headed=None)
            if node in headers and setting.header != HEADER:
                setting = setting._replace(header=headers[node], headed=node)
            if node.spans[0] > 1:
                setting = setting._replace(spanning=node)
            if node in menus:
                setting = setting._replace(menu=True)
            if node in footers:
                setting = setting._replace(footer=True)
            settings[node] = setting
            if setting.header == HEADER:
                continue
            self._line += node.tag == LINE
            if paths is not None and node.inline and node.tag != LINE and node.path not in paths:
                continue
            if node.inline:
                self._add(node, setting)
            elif 1 < len(node.children) < 5 and all(n.tag == LINE for n in node.children):
                self._add(_inside(node, BLOCK, node.start, node.end), setting)

    def _add(self, node: Node, setting: Setting) -> None:
        text = self._outline.text
        segments = list(splitting.labelled(text, node.start, node.end))
        if node.tag == BLOCK and (len(segments) > 1 or node.end - node.start > 2 * _MOST_BYTES):
            return
        lead = self._lead_of(node)
        outer_label = setting.header or lead.label
        if cue_of(outer_label) is Cue.ADDRESS and _is_one_address(text, segments):
            segments = [("", (node.start, node.start), splitting.trim(text, node.start, node.end))]
        if not segments[0][0] and (inner := self._after_own_label(node)):
            (start, end), outer_label = segments[0][2], self._lead_of(inner).label
            segments[0] = ("", (start, start), splitting.trim(text, min(inner.start, end), end))
        divisible = node.tag in {TEXT, TITLE}
        for number, (label, place, (start, end)) in enumerate(segments):
            if divisible and label and start < end and cue_of(label) is Cue.UNKNOWN:
                key = _inside(node, KEY, *splitting.trim(text, *place))
                self._emit(key.start, key.end, key, setting, setting.header, lead)
            label = label or ("" if number else outer_label)
            cell = self._emit(start, end, node, setting, label, lead)
            if cell and divisible and not cell.is_prose:
                self._add_parts(cell)

    def _add_parts(self, cell: Cell) -> None:
        text = self._outline.text
        if parts := splitting.strong_parts(text, cell.start, cell.end):
            tag, cell.divided = PART, len(parts) > 1
        else:
            tag, parts = WEAK_PART, splitting.weak_parts(text, cell.start, cell.end)
        if len(parts) > _MOST_PARTS:
            return
        for index, (start, end) in enumerate(parts):
            node = _inside(cell.node, tag, start, end, index, len(parts) - 1 - index)
            self._emit(start, end, node, cell.setting, cell.label, cell.lead)

    def _emit(
        self, start: int, end: int, node: Node, setting: Setting, label: str, lead: Lead
    ) -> Cell | None:
        text = " ".join(self._outline.text[start:end].split())
        if len(text) < 2:
            return None
        leaves = bisect_right(self._starts, end - 1) - bisect_right(self._starts, start) + 1
        cell = Cell(text, start, end, node, setting, label, lead, self._line, leaves)
        self.cells.append(cell)
        return cell

    def _after_own_label(self, node: Node) -> Node | None:
        """Return a node's second text, if its first is a label that has no colon."""
        second = bisect_right(self._starts, node.start)
        if second == len(self._leaves) or self._starts[second] >= node.end:
            return None
        lead = self._lead_of(self._leaves[second])
        known = cue_of(lead.label) is not Cue.UNKNOWN and lead.label == tidy_label(lead.text)
        return self._leaves[second] if known and len(lead.label) <= 4 else None

    def _lead_of(self, node: Node) -> Lead:
        position = bisect_right(self._starts, node.start) - 1
        if position not in self._labels:
            self._labels[position] = self._find_lead(position)
        return self._labels[position]

    def _find_lead(self, position: int) -> Lead:
        if position < 1:
            return _NO_LEAD
        value, leaf = self._leaves[position], self._leaves[position - 1]
        before = self._outline.text_of(leaf)
        colon = before.endswith((":", "：")) or self._outline.text[value.start] in ":："
        branch, tags = leaf, set()
        while branch.parent and branch.parent.end < value.end:
            branch = branch.parent
            tags.add(branch.tag)
        if before in {":", "："} and branch is leaf and position > 1:
            branch = self._leaves[position - 2]
        text = " ".join(self._outline.text[branch.start : leaf.end][:400].split())
        empty_field = branch.tag == "tr" and branch.width > 1
        label = tidy_label(text) if len(text) <= _LONGEST_LABEL and not empty_field else ""
        rank = label.isdigit() or (label.isascii() and len(label) == 1)
        if rank or any(colon in label for colon in ":："):
            return Lead(before)
        if label and self._heads_a_section(label, branch, tags, value):
            return Lead(before)
        opens = branch.parent is not None and branch.parent.start == branch.start
        if colon or tags & _LABEL_TAGS or is_label(label):
            return Lead(before, label)
        if opens and not tags & _HEADINGS and "a" not in tags:
            known = cue_of(label) is not Cue.UNKNOWN and len(label) <= _LONGEST_LABEL // 3
            return Lead(before, label) if known else Lead(before, guess=label)
        return Lead(before)

    def _heads_a_section(self, label: str, branch: Node, tags: set[str], value: Node) -> bool:
        """Whether a label on a line of its own is about all that follows, not the next text."""
        if (branch.inline and branch.tag != LINE) or tags & {"td", "th", "dt"}:
            return False
        if cue_of(label) is Cue.ADDRESS:
            return not is_specific(self._outline.text_of(_line_of(value)))
        following = next(node for node in value.lineage() if node.parent is branch.parent)
        wide = not following.is_one_line or label.endswith(_SECTIONS) or len(label) > 5
        return cue_of(label) is Cue.OTHER and (wide or bool(tags & _HEADINGS))


def _line_of(leaf: Node) -> Node:
    return next((node for node in leaf.lineage() if node.tag == LINE), leaf)


def _is_one_address(text: str, segments: list[splitting.Segment]) -> bool:
    """Whether the colons in a text are its own, as in `east gate: 1 High Street`."""
    own = all(cue_of(label) is Cue.UNKNOWN for label, _, _ in segments)
    parts = [text[start:end] for _, _, (start, end) in segments]
    return own and all(is_specific(part) or is_region(part) for part in parts)


def spanned_rows(cell: Cell) -> list[Node]:
    """Return the later table rows that a cell belongs to as well."""
    return rows_spanned(cell.setting.spanning) if cell.setting.spanning else []


def _inside(
    parent: Node, tag: str, start: int, end: int, index: int = 0, from_end: int = 0
) -> Node:
    node = Node(tag, start, end, index=index, from_end=from_end)
    parent.adopt(node)
    return node
