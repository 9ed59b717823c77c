"""What a fragment of an example page offers to learn a field from, besides its labels."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence

from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.learning.layout import Fragment
from wiescrapy.wrapper.learning.lookalikes import sibling_items
from wiescrapy.wrapper.learning.occurrences import Occurrence
from wiescrapy.wrapper.reading.finder import Finder
from wiescrapy.wrapper.reading.positions import text_node
from wiescrapy.wrapper.reading.windows import Windows
from wiescrapy.wrapper.schema import Column

_MANY_FIELDS = 24
_NEAREST = 16
"""In a fragment of many fields, how many positions on either side of a value are its negatives."""


class FragmentIndex:
    """What all the fields of a fragment need, so that none of them walks it again."""

    def __init__(self, fragment: Fragment):
        self._fragment = fragment
        index, root = fragment.index, fragment.root
        self.windows = index.windows if root is index.page.root else Windows(index.page, root)
        self.by_text: defaultdict[Hashable, list[tuple[Column, Occurrence]]] = defaultdict(list)
        self.taken: set[Position] = set()
        for record in fragment.records:
            for column, found in record.occurrences():
                self.by_text[text_node(found.position)].append((column, found))
                self.taken.add(found.position)
        self._fields = max((len(record.values) for record in fragment.records), default=0)
        self._positions: dict[Hashable, tuple[list[int], list[Position]]] = {}

    def positions(self, finder: Finder, labelled: Sequence[Position]) -> list[Position]:
        """Return the candidates for negatives: all of them, unless that would be quadratic."""
        kind, tick = (
            (*finder.tags, *finder.attributes, finder.tails, finder.spans),
            self._fragment.index.tick,
        )
        if kind not in self._positions:
            found = sorted(finder.everywhere(self._fragment.root), key=tick)
            self._positions[kind] = list(map(tick, found)), found
        ticks, found = self._positions[kind]
        if self._fields <= _MANY_FIELDS:
            return found
        middles = (bisect_left(ticks, tick(position)) for position in labelled)
        near = (
            p for middle in middles for p in found[max(middle - _NEAREST, 0) : middle + _NEAREST]
        )
        return list(dict.fromkeys([*near, *found[:: len(found) // _NEAREST + 1]]))


def unknown_positions(fragment: Fragment, column: Column) -> list[Position]:
    """Return the positions that may hold the field though they are not labelled so."""
    unknown = []
    for record in fragment.records:
        found = record.values.get(column)
        if found and column.many:
            others = [
                o.tick
                for r in fragment.records
                for c, o in r.occurrences()
                if c is not column or r is not record
            ]
            unknown += sibling_items(record.index, found[0], others)
        elif found and len(fragment.records) == 1:
            copies = record.index.find(found[0].value)
            unknown += [copy.position for copy in copies if copy.spare <= found[0].spare]
    inside = fragment.index.holds
    return [p for p in unknown if inside(fragment.root, fragment.index.tick(p))]


def duplicate_items(fragment: Fragment, column: Column) -> list[Position]:
    """Return where a list's items stand again, in a place like their own but unlabelled."""
    if not column.many or len(fragment.records) != 1:
        return []
    index, items = fragment.index, fragment.records[0].values.get(column, [])
    if len({item.value for item in items}) < len(items):
        return []
    paths = {index.windows.node(item.position.element).path for item in items}
    return [
        copy.position
        for item in items
        for copy in index.find(item.value)
        if copy.position != item.position
        and copy.spare <= item.spare
        and index.holds(fragment.root, copy.tick)
        and index.windows.node(copy.position.element).path in paths
    ]
