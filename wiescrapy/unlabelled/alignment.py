"""Aligns the parts of many records into one tree of slots, from the top down.

This is partial tree alignment (Zhai and Liu, 2005), with a part's words and shape counting beside
its markup. The tree is kept, so that the records of later pages fall into the same slots.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from math import sqrt
from typing import Literal

import msgspec

from wiescrapy.page.paths import class_step
from wiescrapy.page.visibility import INLINE
from wiescrapy.unlabelled.parts import BREAK, TEXT, Part, in_lines, leading_label, with_labels
from wiescrapy.unlabelled.values import shape_of_text, words_of

_PARTS_IN_A_PROFILE = 5
_MOST_LIKE_SIBLINGS = 12
"""Later siblings of one kind are entries of a list, and get no slots of their own."""
_MOST_CHILD_SLOTS = 80
_DEEPEST = 60
_EMPHASES = frozenset({"b", "strong", "em", "i", "mark", "u", "wbr", "font", "span"})
_FORMER = frozenset({"old", "was", "compare", "original", "strike", "before", "former", "previous"})
# Least likeness of a part and a slot whose tags, or else whose classes, differ.
_ACROSS_TAGS, _ACROSS_CLASSES = 0.55, 0.3


class Slot(msgspec.Struct, omit_defaults=True):
    """A place in the records of a template."""

    number: int
    tag: str = ""
    classes: tuple[str, ...] = ()
    key: str = ""
    mode: Literal["unknown", "whole", "parts", "lines"] = "unknown"
    """How its content is divided. Prose with a few words in bold is kept whole."""
    children: list[Slot] = []
    traits: dict[str, int] = {}
    """How many of its first parts had each trait."""
    seen: int = 0

    @property
    def size(self) -> int:
        """How many slots it and those below it are. Slots are numbered as they are added."""
        return 1 + sum([child.size for child in self.children])

    @property
    def is_inline(self) -> bool:
        return self.tag in INLINE

    @property
    def is_former(self) -> bool:
        return _is_former(self.tag, self.classes)


class Alignment:
    """The parts of some records, by slot. Parts that fit no slot add one to the tree."""

    def __init__(self, root: Slot, records: list[Part]) -> None:
        self.root, self.records = root, records
        self.parts: dict[int, dict[int, Part]] = defaultdict(dict)
        """By the slot's number, and then by the record's."""
        self.contents: dict[int, dict[int, list[Part]]] = {}
        """Likewise, the parts directly in those."""
        self._count = root.size
        self.parts[root.number] = dict(enumerate(records))
        self._divide(root, 0)

    def _divide(self, slot: Slot, depth: int) -> None:
        parts = self.parts[slot.number]
        if slot.mode == "whole" or slot.tag == TEXT or depth > _DEEPEST or not parts:
            return
        if not slot.children and all(_is_leaf(part) for part in parts.values()):
            return
        contents = {row: part.children() for row, part in parts.items()}
        if slot.mode == "unknown":
            slot.mode = _mode(list(contents.values()), depth)
        if slot.mode == "whole":
            return
        if slot.mode == "lines":
            contents = {row: in_lines(children) for row, children in contents.items()}
        times = Counter([leading_label(part) for each in contents.values() for part in each])
        least = max(min(2, len(self.records)), len(contents) // 4)
        usual = {label for label in times if times[label] >= least}
        usual = (usual | {child.key for child in slot.children}) - {""}
        contents = {row: with_labels(children, usual) for row, children in contents.items()}
        self.contents[slot.number] = contents
        for row in sorted(contents, key=lambda row: -len(contents[row])):
            for child, part in self._match(slot, _first_of_each_kind(contents[row])):
                self.parts[child.number][row] = part
                if child.seen < _PARTS_IN_A_PROFILE:
                    for trait in _traits(part):
                        child.traits[trait] = child.traits.get(trait, 0) + 1
                child.seen += 1
        for child in slot.children:
            self._divide(child, depth + 1)

    def _match(self, parent: Slot, parts: list[Part]) -> list[tuple[Slot, Part]]:
        slots = parent.children
        steps = [(slot.tag, slot.classes, slot.key) for slot in slots]
        wanted = [part.step for part in parts]
        if steps == wanted:
            return list(zip(slots, parts, strict=True))
        if len(set(wanted)) == len(wanted) and all(steps.count(step) == 1 for step in wanted):
            return [(slots[steps.index(part.step)], part) for part in parts]
        chosen = _best_pairs(slots, parts)
        free = set(range(len(slots))) - set(chosen.values())
        pairs, grown, place = [], list(slots), 0
        for number, part in enumerate(parts):
            at = chosen.get(number)
            if at is None and (part.classes or part.key):  # it may have changed places
                at = next((n for n in sorted(free) if steps[n] == part.step), None)
                free -= {at}
            if at is not None:
                slot = slots[at]
                place = next(n for n, other in enumerate(grown) if other is slot) + 1
            elif len(grown) < _MOST_CHILD_SLOTS:
                slot = Slot(self._count, *part.step)
                self._count += 1
                grown.insert(place, slot)
                place += 1
            else:
                continue
            pairs.append((slot, part))
        parent.children = grown
        return pairs


def _is_leaf(part: Part) -> bool:
    if part.members is not None:
        return len(part.members) == 1 and part.members[0].tag == TEXT
    return part.end - part.start == 1 and part.page.texts.nodes[part.start][0] is part.element


def _mode(contents: list[list[Part]], depth: int) -> Literal["whole", "parts", "lines"]:
    flowing = [parts for parts in contents if all(part.is_inline for part in parts)]
    if len(flowing) < len(contents):
        mixed = sum(
            any(part.tag == TEXT for part in parts) and not all(part.is_inline for part in parts)
            for parts in contents
        )
        broken = any(part.tag == BREAK for parts in contents for part in parts[1:-1])
        return "lines" if broken or 4 * mixed > len(contents) else "parts"
    kinds = {part.step for parts in contents for part in parts if part.tag != TEXT}
    orders = {tuple([part.tag for part in parts]) for parts in contents}
    emphasised = len(kinds) == 1 and next(iter(kinds))[0] in _EMPHASES
    has_text = any(TEXT in order for order in orders)
    return "whole" if depth and emphasised and has_text and len(orders) > 2 else "parts"


def _first_of_each_kind(parts: list[Part]) -> list[Part]:
    if len(parts) <= _MOST_LIKE_SIBLINGS:
        return parts
    counts = Counter[object]()
    kept = []
    for part in parts:
        counts[part.step] += 1
        if counts[part.step] <= _MOST_LIKE_SIBLINGS or part.tag == "td":
            kept.append(part)
    return kept[:_MOST_CHILD_SLOTS]


def _traits(part: Part) -> set[str]:
    texts = part.page.texts
    first = texts.strings[part.start]
    inner = texts.nodes[part.start : min(part.end, part.start + 6)]
    traits = {f".{name}" for name in part.classes[:4]}
    traits.update([f"<{class_step(node.element)}" for node in inner])
    traits.add(f"~{shape_of_text(first)}")
    traits.add(f"#{len(first).bit_length() // 2}")
    if len(first) < 40:
        traits.update(words_of(first)[:3])
    return traits


@lru_cache(maxsize=4096)
def _is_former(tag: str, classes: tuple[str, ...]) -> bool:
    """Whether markup is that of a former price."""
    return tag in {"del", "s"} or any(_FORMER.intersection(words_of(name)) for name in classes)


def _likeness(slot: Slot, norm: float, part: Part, traits: set[str]) -> float:
    if slot.key != part.key and ((slot.key and part.key) or slot.tag != part.tag):
        return 0
    cosine = sum([slot.traits.get(trait, 0) for trait in traits]) / norm / sqrt(len(traits))
    if slot.tag != part.tag:
        return cosine / 2 if cosine > _ACROSS_TAGS else 0
    if slot.key != part.key:
        return cosine / 2 if cosine > _ACROSS_CLASSES else 0
    if slot.classes == part.classes:
        return cosine + (1 if part.classes or part.key else 0.3)
    if slot.is_former != _is_former(part.tag, part.classes):
        return 0
    shared = len(set(slot.classes).intersection(part.classes))
    if shared:
        return cosine + shared / (len(slot.classes) + len(part.classes))
    return cosine if cosine > _ACROSS_CLASSES else 0


def _best_pairs(slots: list[Slot], parts: list[Part]) -> dict[int, int]:
    """Return the slot of each part in the likest pairing that keeps the order of both."""
    if not slots:
        return {}
    norms = [sqrt(sum([n * n for n in slot.traits.values()])) or 1 for slot in slots]
    table = [[0.0] * (len(slots) + 1)]
    for part in parts:
        traits, above, row = _traits(part), table[-1], [0.0]
        for n, slot in enumerate(slots):
            paired = above[n] + _likeness(slot, norms[n], part, traits)
            row.append(max(paired, above[n + 1], row[-1]))
        table.append(row)
    chosen, left, right = {}, len(parts), len(slots)
    while left and right:
        if table[left][right] == table[left][right - 1]:
            right -= 1
        elif table[left][right] == table[left - 1][right]:
            left -= 1
        else:
            left, right = left - 1, right - 1
            chosen[left] = right
    return chosen
