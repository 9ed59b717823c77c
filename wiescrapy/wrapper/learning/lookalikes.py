"""Telling the unlabelled siblings of a labelled record or item from the rest of the page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from wiescrapy.page import Element, Page
from wiescrapy.page.nodes import Position, nodes_before, nodes_from
from wiescrapy.values.shapes import key, kind, shape
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.reading.nodes import names_of
from wiescrapy.wrapper.reading.positions import first_text, text_positions, texts_before

_MOST_SIBLINGS = 60
_MOST_COMPARED = 20
_SEPARATOR = re.compile(r"[\W_]*(?:[^\W\d]{1,3}[\W_]*)?")


def classes(element: Element) -> set[str]:
    return set(names_of(element.get("class"), None))


def same_style(one: Element, other: Element) -> bool:
    """Whether two elements have one tag and a class in common, or no class at all."""
    ours, theirs = classes(one), classes(other)
    return one.tag == other.tag and (ours == theirs or bool(ours & theirs))


def same_kind(one: Position, other: Position) -> bool:
    """Whether two positions hold text, and not a number against words."""
    kinds = {kind(shape(text)) if (text := first_text(p)[0]) else "" for p in (one, other)}
    return "" not in kinds and kinds != {"number", "words"}


def caption(page: Page, position: Position, within: Element) -> str:
    """Return the key of the text just before a position, if that plainly labels it."""
    before, own = next(nodes_before(position, within), None), next(nodes_from(position), None)
    if before is None or own is None or (pair := page.pair_of(own)) is None:
        return ""
    # The first of two cells is a label, but the first of two blocks may be a card's title.
    is_plain = pair.is_marked or pair.form == "class" or before.element.tag == "td"
    opens_value = page.texts.nodes[pair.start] == own and pair.label_start < pair.start
    return key(before.text) if is_plain and opens_value else ""


def counterparts(position: Position, root: Element, other: Element) -> list[Position]:
    """Return the positions that stand in `other` as `position` stands in `root`."""
    tags, element = [], position.element
    while element is not root and (parent := element.getparent()) is not None:
        tags.append(element.tag)
        element = parent
    found = [other]
    for tag in reversed(tags):
        found = [child for parent in found for child in parent if child.tag == tag][:_MOST_SIBLINGS]
    if position.after is None:
        return [Position(element, None, position.attribute) for element in found]
    return [p for element in found for p in text_positions(element, gaps=True)]


class Likeness:
    """Measures how much of a labelled record another part of its page could hold."""

    def __init__(self, record: Placed, captions: dict[Position, str]):
        firsts = dict(reversed(list(record.occurrences())))
        positions = list(dict.fromkeys(found.position for found in firsts.values()))
        self.positions = positions[:: len(positions) // _MOST_COMPARED + 1]
        self._captions = captions

    def of_sibling(self, root: Element, other: Element) -> float:
        return sum(self._match(p, root, other, root) for p in self.positions) / len(self.positions)

    def of_run(self, run: Sequence[Element], others: Sequence[Element]) -> float:
        """Compare a record that is a run of siblings with another such run."""
        parent = run[0].getparent()
        assert parent is not None
        total = 0.0
        for position in self.positions:
            if position.element is parent:
                tails = (Position(parent, other) for other in others)
                total += any(self._agrees(position, tail, parent, parent) for tail in tails)
                continue
            lineage = {position.element, *position.element.iterancestors()}
            root = next(child for child in run if child in lineage)
            alike = (other for other in others if other.tag == root.tag)
            total += max((self._match(position, root, o, parent) for o in alike), default=0)
        return total / len(self.positions)

    def _match(self, position: Position, root: Element, other: Element, within: Element) -> float:
        scores = [
            1.0 if same_style(position.element, twin.element) else 0.5
            for twin in counterparts(position, root, other)
            if self._agrees(position, twin, within, other if within is root else within)
        ]
        return max(scores, default=0.0)

    def _agrees(self, ours: Position, theirs: Position, root: Element, other: Element) -> bool:
        if not same_kind(ours, theirs):
            return False
        label = self._captions.get(ours)
        if not label:
            return True
        before = islice(texts_before(theirs.element, theirs.after, other), 1)
        return any(key(text) == label for text, _ in before)


def near_siblings(element: Element) -> list[Element]:
    before = islice(element.itersiblings(element.tag, preceding=True), _MOST_SIBLINGS // 2)
    return [*before, *islice(element.itersiblings(element.tag), _MOST_SIBLINGS // 2)]


def sibling_items(index: PageIndex, item: Occurrence, others: Iterable[int]) -> list[Position]:
    """Return the positions of the list that `item` is in, given the ticks of all other values."""
    position = item.position
    ticks = list(others)
    lines = list(text_positions(position.element))
    if len(lines) > 1 and not (item.spans or position.attribute):
        broken = all(line.after is None or line.after.tag == "br" for line in lines)
        if broken and not any(index.holds(position.element, tick) for tick in ticks):
            return [line for line in lines if not first_text(line)[0].endswith((":", "："))]
    root: Element | None = position.element
    for _ in range(4):
        if root is None or any(index.holds(root, tick) for tick in ticks if tick != item.tick):
            break
        found = [
            twin
            for forward in (False, True)
            for twin in _run_of_items(index, position, root, forward, ticks)
        ]
        if found:
            return found
        rest = index.ends[root] - index.begins[root] - (item.end - item.start)
        if rest > 40 and not position.attribute:
            break
        root = root.getparent()
    return []


def _label_in(page: Page, position: Position, within: Element) -> str:
    """The text before a value may be just its label's colon, which every label has."""
    pair = page.pair_of(next(nodes_from(position))) if caption(page, position, within) else None
    return key(pair.label) if pair else ""


def _run_of_items(
    index: PageIndex, position: Position, root: Element, forward: bool, ticks: list[int]
) -> Iterable[Position]:
    label = _label_in(index.page, position, root)
    previous = root
    for sibling in root.itersiblings(preceding=not forward):
        between = (previous if forward else sibling).tail or ""
        if ":" in between or not _SEPARATOR.fullmatch(between.strip()):
            return
        previous = sibling
        if index.ends[sibling] - index.begins[sibling] < 2 and not position.attribute:
            text = index.text[index.begins[sibling] : index.ends[sibling]]
            if not text.isalnum():
                continue
        if sibling.tag != root.tag or any(index.holds(sibling, tick) for tick in ticks):
            return
        twins = [
            twin
            for twin in counterparts(position, root, sibling)
            if same_style(position.element, twin.element)
            and same_kind(position, twin)
            and _label_in(index.page, twin, sibling) == label
        ]
        if not twins:
            return
        place = counterparts(position, root, root)
        yield twins[min(place.index(position), len(twins) - 1) if position in place else 0]
