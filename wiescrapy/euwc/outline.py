"""Where each line stands in its page's tree."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from wiescrapy.euwc.lines import Line
from wiescrapy.euwc.segments import Edge, Segment
from wiescrapy.page import Element, Page
from wiescrapy.page.grids import Cell
from wiescrapy.page.paths import class_step

ABSENT = -1
"""The value of a feature that does not apply."""

_FEW_SIBLINGS = 8
"""More than these are a list, in which position means nothing."""


class Outline:
    def __init__(self, page: Page, lines: list[Line]) -> None:
        self.page, self.lines = page, lines
        self.ancestors = [[line.block, *line.block.iterancestors()][::-1] for line in lines]
        """For each line, the elements around it, from the root."""
        self._cells = [page.cell(line.block) for line in lines]
        self.lines_in: dict[Element, range] = {}
        self._places: dict[Element, int] = {}
        self._siblings: Counter[tuple[Element | None, str]] = Counter()
        for number, ancestors in enumerate(self.ancestors):
            for element in ancestors:
                if element not in self._places:
                    self._places[element] = self._siblings[element.getparent(), element.tag]
                    self._siblings[element.getparent(), element.tag] += 1
                first = self.lines_in.get(element, [number])[0]
                self.lines_in[element] = range(first, number + 1)

    def shared_depth(self, first: int, second: int) -> int:
        """Return how many ancestors two lines share."""
        pairs = zip(self.ancestors[first], self.ancestors[second], strict=False)
        return sum([one == other for one, other in pairs])

    def in_one_table(self, first: int, second: int) -> tuple[Cell, Cell] | None:
        """Return the cells of two lines, if they are of the same table."""
        one, other = self._cells[first], self._cells[second]
        return (one[1], other[1]) if one and other and one[0] == other[0] else None

    def item(self, line: int, like: Sequence[int]) -> Element | None:
        """Return the largest element around a line that holds no other of the sorted `like`."""
        before, after = bisect_left(like, line), bisect_left(like, line + 1)
        others = [*like[max(0, before - 1) : before], *like[after : after + 1]]
        depth = max((self.shared_depth(line, other) for other in others), default=0)
        return next(iter(self.ancestors[line][depth:]), None)

    def slots(self, segment: Segment) -> tuple[str, str]:
        """Return the names of a segment's slots by class and by position, less its label."""
        line, cell = self.lines[segment.first], self._cells[segment.first]
        cut = f"{segment.left} {segment.right} {len(segment.text.splitlines()) - 1}"
        if segment.left > Edge.NUMBERING or segment.right > Edge.LABEL:
            cut += " " + class_step(line.element_at(segment.start))
        common = f"{cut} {cell and cell[1].column} {line.hidden}"
        few = self._siblings[line.block.getparent(), line.block.tag] <= _FEW_SIBLINGS
        place = self._places[line.block] if few else ABSENT
        before = min(segment.cuts_before, _FEW_SIBLINGS) if segment.left > Edge.NUMBERING else 0
        return (
            f"{self.page.class_paths[line.block]} {common}",
            f"{self.page.paths[line.block]} {common} {place} {line.number} {before}",
        )
