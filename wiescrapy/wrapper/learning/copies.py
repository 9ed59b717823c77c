"""Learning where else every example page repeats a field's value."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.finder import route_to
from wiescrapy.wrapper.reading.copies import IDENTIFYING, Copy, label_key
from wiescrapy.wrapper.reading.positions import text_node
from wiescrapy.wrapper.schema import Column

_MOST_COPIES = 3
_MOST_TRIED = 16


def learn_copies(records: Sequence[Placed], column: Column) -> list[Copy]:
    examples = [(r.index, r.values[column][0]) for r in records if column in r.values]
    index, own = examples[0]
    page, copies = index.page, list[Copy]()
    others = (o for o in index.find(own.value) if text_node(o.position) != text_node(own.position))
    for other in islice(
        (o for o in others if not o.spare and o.position.after is None), _MOST_TRIED
    ):
        element, _, attribute = other.position
        identity = {name: value for name in IDENTIFYING if (value := element.get(name))}
        label = "" if attribute else label_key(element, page)
        copy = Copy(column.name, route_to(page.root, element, False), identity, attribute, label)
        read = ((copy.read(each.page), found.value) for each, found in examples)
        if copy not in copies and all(at and fold(at[0]) == fold(value) for at, value in read):
            copies += [copy] * (copy.read(page) != (own.value, own.position.element))
    return copies[:_MOST_COPIES]
