"""Views: a page rearranged so that each record has an element of its own.

The transducer learns on the view and reads the view, and needs no case for each layout.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from lxml import etree

from wiescrapy.page import Element, Page
from wiescrapy.page.grids import Cell, Grid
from wiescrapy.page.tree import add_text
from wiescrapy.wrapper.reading.positions import has_text

_HAS_SPANS = etree.XPath("boolean(.//tr/*[@rowspan > 1 or @rowspan = 0 or @colspan > 1])")
_MOST_COPIES = 200_000
"""Of spanning cells on one page; a few bytes of markup can ask for millions."""


class ViewedPage(Page):
    """A page with another tree, and the way back from that tree's elements."""

    def __init__(self, source: Page, root: Element, origins: dict[Element, Element]):
        super().__init__(source.html, source.url)
        self.source = source
        self._root = root
        self.origins = origins

    @property
    def root(self) -> Element:
        return self._root

    @property
    def encoding(self) -> str:
        return self.source.encoding

    @cached_property
    def base_url(self) -> str:
        return self.source.base_url

    def origin(self, element: Element) -> Element:
        lineage = (element, *element.iterancestors())
        return next((self.origins[e] for e in lineage if e in self.origins), self.source.root)


@dataclass
class View:
    kind: Literal["rows", "columns", "lines", "data"]
    """`rows` fills in tables' spanning cells, `columns` also turns their columns into rows, `lines`
    divides long texts, and `data` is the page's embedded data as elements."""
    fills_columns: bool = True
    """Whether a cell across several columns gives its value to each, or only to the first."""
    tag: str = ""
    separator: str = ""
    """What divides the records in elements with `tag`."""
    divider: str = ""
    """What divides a line's fields: a mark, or two spaces for any wide gap."""

    def __post_init__(self) -> None:
        if self.kind == "lines" and not (self.separator and self.tag.isalnum()):
            raise ValueError("its lines have no separator")

    def of(self, page: Page) -> Page:
        if self.kind == "data":
            return ViewedPage(page, page.data.tree, {})
        if not self._targets(page.root):
            return page
        root = copy.deepcopy(page.root)
        origins = dict(zip(root.iter(), page.root.iter(), strict=True))
        for element in self._targets(root):
            if self.kind == "lines":
                self._divide(element)
            else:
                self._rebuild(element, origins)
        return ViewedPage(page, root, origins)

    def _targets(self, root: Element) -> list[Element]:
        if self.kind == "lines":
            return [
                element
                for element in root.iter(self.tag)
                if has_text(element) and next(element.iterdescendants(self.tag), None) is None
            ]
        # A table that holds another lays out the page.
        tables = [t for t in root.iter("table") if next(t.iterdescendants("table"), None) is None]
        return (
            tables if self.kind == "columns" else [table for table in tables if _HAS_SPANS(table)]
        )

    def _rebuild(self, table: Element, origins: dict[Element, Element]) -> None:
        grid = Grid(table)
        width = max((c.column + c.columns for c in grid.cells.values()), default=0)
        if width * len(grid.rows) > _MOST_COPIES:
            return
        used: set[Element] = set()

        def element_for(cell: Cell | None, column: int) -> Element:
            if cell is None or (column > cell.column and not self.fills_columns):
                return etree.Element("td")
            element = cell.element
            if element in used:
                element = copy.deepcopy(element)
                pairs = zip(element.iter(), cell.element.iter(), strict=True)
                origins.update({new: origins[old] for new, old in pairs})
            used.add(element)
            for name in "rowspan", "colspan":
                element.attrib.pop(name, "")
            return element

        # A title or a group's heading across the table is no row of values.
        rows = {
            row: [element_for(*slot) for slot in _slots(cells)]
            for row, cells in zip(grid.row_elements, grid.rows, strict=True)
            if len(cells) > 1
        }
        # So is a row of totals, which begins with a cell across most of the columns.
        for row, cells in zip(reversed(grid.row_elements), reversed(grid.rows), strict=True):
            if len(cells) < 2 or not 1 < cells[0].columns >= width / 2:
                break
            rows[row] = []
        if self.kind == "rows":
            for row, elements in rows.items():
                row[:] = elements
        elif rows:
            table[:] = []
            for column in zip_longest(*filter(None, rows.values())):
                row = etree.SubElement(table, "tr")
                row.extend(etree.Element("td") if cell is None else cell for cell in column)

    def _divide(self, element: Element) -> None:
        parts: list[Element | str] = [element.text or ""]
        for child in element:
            parts += (child, child.tail or "")
            child.tail = None
        element.text, element[:] = None, []
        divider = r"[ \xa0]{2,}|\s*\t\s*" if self.divider == "  " else re.escape(self.divider)
        for pieces in _split(parts, re.escape(self.separator)):
            line = etree.SubElement(element, "div")
            if pieces and isinstance(pieces[0], str):
                pieces[0] = pieces[0].lstrip()
            for cell in _split(pieces, divider) if divider else [pieces]:
                holder = etree.SubElement(line, "div") if divider else line
                for piece in cell:
                    if isinstance(piece, str):
                        add_text(holder, piece)
                    else:
                        holder.append(piece)


def _slots(cells: Sequence[Cell]) -> Iterator[tuple[Cell | None, int]]:
    covering = {c.column + offset: c for c in cells for offset in range(c.columns)}
    return ((covering.get(column), column) for column in range(max(covering) + 1))


def _split(parts: Sequence[Element | str], separator: str) -> list[list[Element | str]]:
    groups: list[list[Element | str]] = [[]]
    for part in parts:
        pieces = re.split(separator, part) if isinstance(part, str) else [part]
        groups[-1].append(pieces[0])
        groups += [[piece] for piece in pieces[1:]]
    return groups
