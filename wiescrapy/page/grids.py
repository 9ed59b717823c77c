"""A table as a grid of rows and columns, with spans allowed for."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from wiescrapy.page.texts import text_in
from wiescrapy.page.tree import Element

_WIDEST_SPAN = 1000  # HTML's limit for colspan
_MOST_HEADER_ROWS = 4
_LONGEST_HEADER = 40
_CELLS = ("td", "th")
_GROUPS = {"thead": 0, "tbody": 1, "tfoot": 2}
"""The order in which a browser shows them, wherever they are written."""
_INTEGER = re.compile(r"\s*\+?([0-9]{1,6})")


class Cell(NamedTuple):
    element: Element
    row: int
    column: int
    rows: int = 1
    columns: int = 1


class Grid:
    """The table's own cells; a table inside it has a grid of its own."""

    def __init__(self, table: Element) -> None:
        self.table = table
        self.row_elements = sorted(_rows(table), key=lambda row: _GROUPS.get(group_of(row), 1))
        self.cells: dict[Element, Cell] = {}
        self.rows: list[list[Cell]] = []
        """Each row's cells from left to right, with those that reach into it from above."""
        reaching: list[Cell] = []
        for number, row in enumerate(self.row_elements):
            if number and row.getparent() is not self.row_elements[number - 1].getparent():
                reaching = []  # a span ends with its thead or tbody
            waiting = [cell for cell in reversed(reaching) if cell.row + cell.rows > number]
            cells, column = [], 0
            for element in _cells(row):
                while waiting and waiting[-1].column <= column:
                    cells.append(waiting.pop())
                    column = max(column, cells[-1].column + cells[-1].columns)
                left = len(self.row_elements) - number
                rows = min(_span(element, "rowspan") or left, left)
                columns = min(_span(element, "colspan") or 1, _WIDEST_SPAN)
                cell = self.cells[element] = Cell(element, number, column, rows, columns)
                cells.append(cell)
                column += columns
            cells += reversed(waiting)
            self.rows.append(cells)
            reaching = [cell for cell in cells if cell.rows > 1]

    def at(self, row: int, column: int) -> Cell | None:
        return next((c for c in self.rows[row] if 0 <= column - c.column < c.columns), None)

    @cached_property
    def header_rows(self) -> range:
        """The rows that name the columns. A title across the table is not among them."""
        top = range(min(len(self.rows) - 1, _MOST_HEADER_ROWS))
        first = end = next((number for number in top if len(self.rows[number]) > 1), 0)
        while end in top and self._is_marked_as_header(end):
            end += 1
        if end == first and first in top and self._is_set_as_header(first):
            end += 1
        return range(first, end)

    def column_header(self, column: int) -> str:
        """Return a column's name. Several header rows give one, as in `Price Net`."""
        return self._headers.get(column, "")

    def row_header(self, cell: Cell) -> str:
        """Return the text of the nearest `<th>` to a cell's left."""
        before = (c for c in reversed(self.rows[cell.row]) if c.column < cell.column)
        return next((text_in(c.element) for c in before if c.element.tag == "th"), "")

    @cached_property
    def _headers(self) -> dict[int, str]:
        names: dict[int, list[str]] = {}
        for cell in dict.fromkeys(cell for row in self.header_rows for cell in self.rows[row]):
            if text := text_in(cell.element):
                for column in range(cell.column, cell.column + cell.columns):
                    names.setdefault(column, []).append(text)
        return {column: " ".join(texts) for column, texts in names.items()}

    def _is_marked_as_header(self, row: int) -> bool:
        if group_of(self.row_elements[row]) == "thead":
            return True
        filled = [cell.element.tag for cell in self.rows[row] if text_in(cell.element)]
        return len(filled) > 1 and set(filled) == {"th"}

    def _is_set_as_header(self, row: int) -> bool:
        """Whether a row of `<td>` is a few words a cell, above a row that is unlike it."""
        cells, below = ([cell.element for cell in self.rows[n]] for n in (row, row + 1))
        texts = [text for text in map(text_in, cells) if text]
        if len(texts) < 2 or len(cells) != len(below) or not all(map(_is_wording, texts)):
            return False
        if all(map(_is_bold, filter(text_in, cells))):
            return not all(map(_is_bold, below))
        # With two columns it is as likely a table of labels and values.
        return len(texts) > 2 and any(any(map(str.isdigit, text_in(cell))) for cell in below)


def group_of(row: Element) -> str:
    """Return `thead`, `tbody`, `tfoot` or `table`."""
    holder = row if row.tag in _GROUPS else next(row.iterancestors(*_GROUPS, "table"), row)
    return holder.tag


def _rows(element: Element) -> list[Element]:
    """Return a table's rows, through whatever encloses them. Cells with no `<tr>` imply one."""
    is_row = element.tag in {*_GROUPS, "table"} and any(child.tag in _CELLS for child in element)
    found = [element] if is_row else []
    for child in element:
        if child.tag == "tr":
            found.append(child)
        elif child.tag not in {"table", "template", *_CELLS}:
            found += _rows(child)
    return found


def _cells(row: Element) -> list[Element]:
    found = []
    for child in row:
        if child.tag in _CELLS:
            found.append(child)
        elif child.tag not in {"table", "tr", "template"}:
            found += _cells(child)
    return found


def _span(element: Element, attribute: str) -> int:
    """HTML reads the digits that the value begins with, so `2px` is 2."""
    digits = _INTEGER.match(element.get(attribute, ""))
    return int(digits[1]) if digits else 1


def _is_wording(text: str) -> bool:
    short = len(text) <= _LONGEST_HEADER
    return short and not text.endswith((":", "：")) and not any(map(str.isdigit, text))


def _is_bold(cell: Element) -> bool:
    return any(text_in(inner) == text_in(cell) for inner in cell.iter("b", "strong", "th"))
