"""Learning what tells a field from the values beside it, should it be missing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from wiescrapy.page import Element
from wiescrapy.page.nodes import Position
from wiescrapy.page.paths import stable_classes
from wiescrapy.wrapper.reading.neighbours import Neighbour, text_feature
from wiescrapy.wrapper.reading.positions import first_text
from wiescrapy.wrapper.reading.transition import Window

_NAMING = ("name ", "mark ", "icon", "own.label ", "before1:label ")
_MOST_NEIGHBOURS = 8


def learn_neighbours(
    positives: Sequence[Window], values: Sequence[Position], near: Sequence[tuple[Position, Window]]
) -> list[Neighbour]:
    """`near` has the positions that would move into the field's place, on all examples."""
    own = [_naming(window) for window in positives]
    some, every = frozenset().union(*own), frozenset.intersection(*own)
    said = set(map(text_feature, values))
    texts = Counter(text_feature(position) for position, _ in near)
    found = Counter[tuple[frozenset[str], frozenset[str]]]()
    for position, window in near:
        names, text = _naming(window), text_feature(position)
        if names - some and every - names:
            found[names - some, every - names] += 1
        # The template's own words stand beside every example.
        elif texts[text] >= max(len(positives), 2) and "0" not in text and text not in said:
            found[frozenset([text]), frozenset()] += 1
    neighbours = [Neighbour(sorted(has), sorted(lacks)) for has, lacks in found]
    return sorted(neighbours, key=lambda each: each.has)[:_MOST_NEIGHBOURS]


def is_alone(near: Sequence[Position]) -> bool:
    """Whether only the template's own words could move into a field's place."""
    return 1 not in Counter(first_text(position)[0] for position in near).values()


def stand_ins(position: Position) -> Iterator[Element]:
    """Yield the elements that stand as a value does, beside it or beside what holds it."""
    element, tags = position.element, list[str]()
    for _ in range(3):
        for forward in True, False:
            for sibling in islice(element.itersiblings(element.tag, preceding=not forward), 2):
                found = [sibling]
                for tag in reversed(tags):
                    found = [child for parent in found for child in parent if child.tag == tag]
                yield from found[:2]
        tags.append(element.tag)
        if (parent := element.getparent()) is None:
            return
        element = parent


def _naming(window: Window) -> frozenset[str]:
    """Classes such as `odd` and `first` change places by design."""
    names = (feature for feature in window if feature.startswith(_NAMING))
    return frozenset(f for f in names if not f.startswith("name .") or stable_classes(f[6:]))
