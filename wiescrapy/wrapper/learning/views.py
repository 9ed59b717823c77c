"""Telling from where the example values stand which views of their pages are worth a try."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from wiescrapy.page.grids import Cell
from wiescrapy.wrapper.folding import unfold, unfolded_span
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.layout import Fragment
from wiescrapy.wrapper.reading.positions import EVERYTHING, region
from wiescrapy.wrapper.reading.views import View

_SEPARATORS = "\n;|•·；、,"
_DIVIDERS = ("  ", "|", "\t", ";", ",")


def candidate_views(scopes: Sequence[Fragment]) -> list[View | None]:
    """Return the views to try, in order. None is the page as it is."""
    groups = [group for scope in scopes for group in _groups(scope.records)]
    for group in groups:
        if views := _line_views(group):
            return [*views, None]
    if any(map(_stand_in_columns, groups)):
        return [View("columns"), View("columns", fills_columns=False), None]
    rows = [_stands_in_a_row(record) for group in groups for record in group]
    if 2 * sum(rows) > len(rows):
        return [View("rows"), View("rows", fills_columns=False), None]
    return [None]


def _groups(records: list[Placed]) -> Iterator[list[Placed]]:
    yield records
    for record in records:
        for parts in record.parts.values():
            yield from _groups(parts)


def _cells(record: Placed) -> list[Cell]:
    """Return the cells of a record's values, if they all stand in one table."""
    found = [record.index.page.cell(o.position.element) for _, o in record.occurrences()]
    inside = [each for each in found if each]
    grids = Counter(grid for grid, _ in inside).most_common(1)
    return [cell for grid, cell in inside if grid is grids[0][0] and 2 * grids[0][1] > len(found)]


def _stands_in_a_row(record: Placed) -> bool:
    cells = set(_cells(record))
    overlap = min((c.row + c.rows for c in cells), default=0) > max(
        (c.row for c in cells), default=0
    )
    return len(cells) > 1 and overlap


def _stand_in_columns(records: list[Placed]) -> bool:
    """Whether the records lie side by side, each down several rows of one table."""
    tables = [cells for cells in map(_cells, records) if len({cell.row for cell in cells}) > 1]
    tops = Counter(min(cells, key=lambda cell: cell.row).element.getparent() for cells in tables)
    columns = {Counter(cell.column for cell in cells).most_common(1)[0][0] for cells in tables}
    return len(columns) > 1 and 2 * max(tops.values()) > len(records)


def _line_views(records: list[Placed]) -> list[View | None]:
    """Return ways to divide a text that holds several records."""
    spans = []
    for record in records:
        found = [occurrence for _, occurrence in record.occurrences()]
        position = record.pivot.position
        if not position.attribute and (
            own := [o.within(EVERYTHING) for o in found if o.position == position]
        ):
            spans.append((position, min(o.start for o in own), max(o.end for o in own)))
    for position, times in Counter(position for position, _, _ in spans).most_common(1):
        if times > 1:
            text = region(position, EVERYTHING)
            lengths = unfold(text)
            cuts = sorted(unfolded_span(lengths, a, b) for p, a, b in spans if p == position)
            gaps = [text[one[1] : other[0]] for one, other in pairwise(cuts)]
            inside = [text[start:end] for start, end in cuts]
            marks = (mark for mark in ("\n\n", *_SEPARATORS) if all(mark in gap for gap in gaps))
            dividers = [mark for mark in _DIVIDERS if all(mark in line for line in inside)]
            return [
                View("lines", tag=position.element.tag, separator=mark, divider=divider)
                for mark in islice((m for m in marks if not any(m in line for line in inside)), 1)
                for divider in [*dividers[:1], ""]
                if position.element.tag.isalnum()
            ]
    return []
