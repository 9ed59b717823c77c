"""Column headers, in tables and in rows of any other element, and cells that span rows."""

from __future__ import annotations

from itertools import pairwise

from wiescrapy.euwc.cues import Cue, cue_of, has_address_form, is_label, tidy_label
from wiescrapy.euwc.outline import LINE, Node, Outline

HEADER = "#header"
"""Stands for the header of a cell that is one itself."""

_LONGEST_HEADER = 30


def read_grids(outline: Outline) -> dict[Node, str]:
    """Return the column header of each node that has one, and move cells past spanning ones."""
    headers: dict[Node, str] = {}
    for node in outline.nodes:
        if node.tag == "table":
            rows = [row for part in node.children for row in _rows(part)]
            _allow_for_spans(rows)
            headers.update(_row_headers(outline, rows))
        elif len(node.children) > 1 and not node.inline and node.tag not in {"tbody", "thead"}:
            rows = node.children
        else:
            continue
        titles: dict[int, str] = {}
        width = 0
        for row in rows:
            cells = _cells(row)
            if len(cells) > 1 and _is_header(outline, cells):
                titles = {cell.column: tidy_label(outline.text_of(cell)) for cell in cells}
                width = row.width
                if any(is_label(title) for title in titles.values()):
                    headers.update(dict.fromkeys(cells, HEADER))
            elif titles and (row.tag == "tr" or row.width == width):
                for cell in cells:
                    if cell.column in titles and cell.spans[1] == 1:
                        headers[cell] = titles[cell.column]
    return headers


def rows_spanned(cell: Node) -> list[Node]:
    """Return the later rows that a table cell reaches into."""
    row = cell.parent
    if not row or not row.parent:
        return []
    following = row.parent.children[row.index : row.index + cell.spans[0] + 2]
    return [other for other in following if 0 < other.column - row.column < cell.spans[0]]


def _rows(part: Node) -> list[Node]:
    return [part] if part.tag == "tr" else [row for row in part.children if row.tag == "tr"]


def _cells(row: Node) -> list[Node]:
    if len(row.children) == 1 and row.children[0].tag == LINE:
        row = row.children[0]
    return [child for child in row.children if not child.tag.startswith("#")]


def _row_headers(outline: Outline, rows: list[Node]) -> dict[Node, str]:
    """Read a table that has a column for each record."""
    grid = [cells for row in rows if (cells := _cells(row))]
    if not all(c[0].tag == "th" and {cell.tag for cell in c[1:]} <= {"td"} for c in grid):
        return {}
    titles = [tidy_label(outline.text_of(cells[0])[:_LONGEST_HEADER]) for cells in grid]
    if not any(map(is_label, titles)):
        return {}
    return {cell: title for title, cells in zip(titles, grid, strict=True) for cell in cells[1:]}


def _allow_for_spans(rows: list[Node]) -> None:
    covered: dict[int, int] = {}  # column → the first row that is free again
    for number, row in enumerate(rows):
        taken = sorted(column for column, until in covered.items() if until > number)
        for cell in _cells(row):
            for column in taken:
                cell.column += column <= cell.column
            cell.index = cell.column
            if cell.spans[0] > 1:
                reach = range(cell.column, cell.column + cell.spans[1])
                covered.update(dict.fromkeys(reach, number + cell.spans[0]))


def _is_header(outline: Outline, cells: list[Node]) -> bool:
    if all(cell.tag == "th" for cell in cells):
        return True
    texts = []
    for cell in cells:
        text = outline.text_of(cell) if cell.end - cell.start < 10 * _LONGEST_HEADER else ":"
        if len(text) > _LONGEST_HEADER or text.endswith((":", "：")):
            return False
        texts.append(text)
    if any(map(has_address_form, texts)):
        return False
    # In a form, labels alternate with values. Only a header has two side by side.
    labels = [is_label(text) or _is_noun(text) for text in texts]
    side_by_side = any(
        first and second and left.column + left.spans[1] == right.column
        for (first, left), (second, right) in pairwise(zip(labels, cells, strict=True))
    )
    return side_by_side and any(map(is_label, texts)) and 2 * sum(labels) >= len(labels)


def _is_noun(text: str) -> bool:
    return len(text) <= 2 and cue_of(text) is not Cue.UNKNOWN
