"""Text that the template wrote, as against text that was put into it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from wiescrapy.euwc.cells import Cell
from wiescrapy.euwc.cues import Cue, cue_of, has_house_number, is_figure
from wiescrapy.euwc.outline import LINE

_LEAST_SHARE_OF_PAGES = 0.85
_FEW_PAGES = 4
_NEARBY_LINES = 6


def distinct_pages(pages: Sequence[list[Cell]]) -> list[list[Cell]]:
    """Leave out copies of a page, which would make its own text look like the template's."""
    kept: dict[frozenset[int], list[Cell]] = {}
    for cells in pages:
        lines = (cell for cell in cells if cell.node.tag == LINE)
        words = (cell for cell in lines if not cell.setting.menu or has_house_number(cell.text))
        # Counters and clocks differ between copies, so only lines of words are compared.
        marks = frozenset(cell.mark for cell in words if not is_figure(cell.text))
        kept.setdefault(marks, cells)
    return list(kept.values())


def find_constants(pages: Sequence[list[Cell]]) -> set[int]:
    """Return the marks of texts that stand on nearly all the pages that have their tag path."""
    pages_with_path: Counter[int] = Counter()
    pages_with_text: dict[int, Counter[int]] = defaultdict(Counter)
    for cells in pages:
        pages_with_path.update({cell.node.path for cell in cells})
        for path, mark in {(cell.node.path, cell.mark) for cell in cells}:
            pages_with_text[path][mark] += 1
    constants = set()
    for path, counts in pages_with_text.items():
        total = pages_with_path[path]
        least = max(2, _LEAST_SHARE_OF_PAGES * total)
        common = {mark for mark, count in counts.items() if count >= least}
        # Two lists may share an entry by chance.
        by_chance = total == 2 and len(counts) > 8 * total * max(1, len(common))
        if not by_chance:
            constants |= common
    return (constants - _sole_subject(pages, constants)) | _footers(pages)


def _sole_subject(pages: Sequence[list[Cell]], constants: set[int]) -> set[int]:
    """Return a name and address that all the pages are about, as a shop's pages of reviews are."""
    varying = (cell for cells in pages for cell in cells if cell.mark not in constants)
    if any(cue_of(cell.label) is Cue.ADDRESS for cell in varying):
        return set()
    cells = [cell for cell in pages[0] if not (cell.setting.menu or cell.setting.footer)]
    titled = (c for c in cells if c.setting.heading == "h1" and c.text in cells[0].text)
    labelled = (cell for cell in cells if cue_of(cell.label) is Cue.NAME)
    for name in (next(titled, None), next(labelled, None)):
        if name:
            near = [cell for cell in cells if 0 < cell.line - name.line <= _NEARBY_LINES]
            if addresses := [cell for cell in near if cue_of(cell.label) is Cue.ADDRESS]:
                return {cell.mark for cell in [name, *addresses]}
    return set()


def _footers(pages: Sequence[list[Cell]]) -> set[int]:
    """What looks like a footer is one, unless enough pages each have their own text there."""
    counts = Counter(
        mark for cells in pages for mark in {c.mark for c in cells if c.setting.footer}
    )
    return {mark for mark, count in counts.items() if count > 1 or len(pages) <= _FEW_PAGES}


def mark_constants(cells: list[Cell], constants: Collection[int]) -> None:
    for cell in cells:
        cell.constant = cell.mark in constants
