"""Where each line stands in its page's tree, and which slots that puts a candidate in."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from wiescrapy.euwc.candidates import Candidate, Edge
from wiescrapy.euwc.lines import Line
from wiescrapy.page import Element, Page
from wiescrapy.page.paths import class_step

ABSENT = -1
"""The value of a feature that does not apply."""

_FEW_SIBLINGS = 8
"""More than these are a list, in which position means nothing."""


class Slots(NamedTuple):
    """The keys of the two slots that a candidate is in, less its label."""

    by_class: str
    by_position: str


class Outline:
    def __init__(self, page: Page, lines: list[Line]) -> None:
        self._page, self._lines = page, lines
        chains: dict[Element | None, tuple[int, ...]] = {None: ()}
        self.ancestors: list[tuple[int, ...]] = []
        self.ranges: list[tuple[int, int]] = []
        self.cells: list[tuple[int, int, int, int] | None] = []
        self._places: dict[Element, int] = {}
        children: Counter[tuple[Element | None, str]] = Counter()
        for number, line in enumerate(self._lines):
            if line.block not in chains:
                for element in reversed([line.block, *line.block.iterancestors()]):
                    if element not in chains:
                        parent = element.getparent()
                        chains[element] = (*chains[parent], len(self.ranges))
                        self.ranges.append((number, number))
                        self._places[element] = children[parent, element.tag]
                        children[parent, element.tag] += 1
            self.ancestors.append(chains[line.block])
            for each in chains[line.block]:
                self.ranges[each] = self.ranges[each][0], number
            found = self._page.cell(line.block)
            self.cells.append(found and (chains[found[0].table][-1], *found[1][1:4]))
        self._children = children

    def slots(self, candidate: Candidate) -> Slots:
        line, cell = self._lines[candidate.first], self.cells[candidate.first]
        cut = f"{candidate.left} {candidate.right} {candidate.last - candidate.first}"
        if candidate.left > Edge.NUMBERING or candidate.right > Edge.LABEL:
            cut += " " + class_step(line.element_at(candidate.start))
        common = f"{cut} {cell and cell[2]} {line.hidden}"
        few = self._children[line.block.getparent(), line.block.tag] <= _FEW_SIBLINGS
        place = self._places[line.block] if few else ABSENT
        before = min(candidate.cuts_before, _FEW_SIBLINGS) if candidate.left > Edge.NUMBERING else 0
        return Slots(
            f"{self._page.class_paths[line.block]} {common}",
            f"{self._page.paths[line.block]} {common} {place} {line.number} {before}",
        )


def shared_depth(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    """Return how many ancestors two lines share."""
    differing = (depth for depth, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
