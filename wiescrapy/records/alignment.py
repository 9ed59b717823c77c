"""Aligns the parts of many records into one tree of slots, from the top down.

This is partial tree alignment (Zhai and Liu, 2005), with a part's words and shape counting beside
its markup. The tree is kept, so that the records of later pages fall into the same slots.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import sqrt
from typing import Literal

import msgspec

from wiescrapy.page.paths import class_step
from wiescrapy.page.visibility import INLINE
from wiescrapy.records.parts import BREAK, PIECE, TEXT, Part, in_lines, separator_of
from wiescrapy.values.dates import is_one_moment
from wiescrapy.values.lexicon import words_of
from wiescrapy.values.looks import looks_of
from wiescrapy.values.shapes import shape_of_text

_PARTS_IN_A_PROFILE = 5
_MOST_LIKE_SIBLINGS = 12
"""Later siblings of one kind are entries of a list, and get no slots of their own."""
_MOST_CHILD_SLOTS = 80
_DEEPEST = 60
_LONGEST_DIVIDED = 400
_ENTRY_TAGS, _ENTRIES_DIVIDED = frozenset({"li", "tr", "article", "option"}), 4
_EMPHASES = frozenset({"b", "strong", "em", "i", "mark", "u", "wbr", "font", "span"})
# Least likeness of a part and a slot whose tags, or else whose classes, differ.
_ACROSS_TAGS, _ACROSS_CLASSES = 0.55, 0.3


class Slot(msgspec.Struct, omit_defaults=True, eq=False):
    """A place in the records of a template."""

    number: int
    tag: str = ""
    classes: tuple[str, ...] = ()
    key: str = ""
    mode: Literal["unknown", "whole", "parts", "lines", "pieces"] = "unknown"
    """How its content is divided. Prose with a few words in bold is kept whole."""
    separator: str = ""
    """Between its pieces."""
    children: list[Slot] = []
    profile: dict[str, int] = {}
    """How many of its first parts had each feature."""
    seen: int = 0

    @property
    def is_inline(self) -> bool:
        return self.tag in INLINE or self.tag in {TEXT, PIECE}

    def walk(self) -> Iterator[Slot]:
        """Yield this slot and all below it."""
        yield self
        for child in self.children:
            yield from child.walk()


class Alignment:
    """The parts of some records, by slot. Parts that fit no slot add one to the tree.

    With `skims`, the records are whole pages: their frame, and most entries of their inner lists,
    are not divided further.
    """

    def __init__(self, size: int, skims: bool = False) -> None:
        self.size, self._skims = size, skims
        """How many slots have been numbered."""
        self.parts: dict[int, dict[int, Part]] = defaultdict(dict)
        """By the slot's number, and then by the record's."""
        self.contents: dict[int, dict[int, list[Part]]] = defaultdict(dict)
        """Likewise, the parts directly in those."""

    def new_slot(self, tag: str = "", classes: tuple[str, ...] = (), key: str = "") -> Slot:
        self.size += 1
        return Slot(self.size - 1, tag, classes, key)

    def add(self, slot: Slot, parts: dict[int, Part]) -> None:
        """Align the parts of one slot, by their records' numbers."""
        self.parts[slot.number] = parts
        self._divide(slot, 0)

    def _divide(self, slot: Slot, depth: int) -> None:
        parts = self.parts[slot.number]
        if slot.mode == "whole" or depth > _DEEPEST or not parts:
            return
        if slot.mode == "unknown":
            if self._skims and depth and _is_frame(list(parts.values())):
                return
            slot.mode, slot.separator = _mode(list(parts.values()), depth)
        if slot.mode in {"whole", "unknown"}:
            return
        contents = self.contents[slot.number]
        for row, part in parts.items():
            inner = part.pieces(slot.separator) if slot.separator else part.children()
            inner = in_lines(inner) if slot.mode == "lines" else inner
            contents[row] = [each for each in inner if each.tag != BREAK]
        for row in sorted(contents, key=lambda row: -len(contents[row])):
            for child, part in self._match(slot, _first_of_each_kind(contents[row])):
                self.parts[child.number][row] = part
                if child.seen < _PARTS_IN_A_PROFILE:
                    for feature in _features(part):
                        child.profile[feature] = child.profile.get(feature, 0) + 1
                    child.seen += 1
        entries = Counter[object]()
        for child in slot.children:
            entries[child.tag, child.classes] += child.tag in _ENTRY_TAGS
            if not self._skims or entries[child.tag, child.classes] <= _ENTRIES_DIVIDED:
                self._divide(child, depth + 1)

    def _match(self, parent: Slot, parts: list[Part]) -> list[tuple[Slot, Part]]:
        slots = parent.children
        steps = [(slot.tag, slot.classes, slot.key) for slot in slots]
        wanted = [part.step for part in parts]
        if steps == wanted:
            return list(zip(slots, parts, strict=True))
        times, by_step = Counter(steps), dict(zip(steps, slots, strict=True))
        if len(set(wanted)) == len(wanted) and all(times[step] == 1 for step in wanted):
            return [(by_step[part.step], part) for part in parts]
        are_cells = all(part.key for part in parts)
        chosen = {} if are_cells else _best_pairs(slots, parts)
        free = set(range(len(slots))) - set(chosen.values())
        pairs, grown, place = [], list(slots), 0
        for number, part in enumerate(parts):
            at = chosen.get(number)
            if at is None and (part.classes or part.key):  # it may have changed places
                at = next((n for n in sorted(free) if steps[n] == part.step), None)
                free -= {at}
            if at is not None:
                slot = slots[at]
                place = grown.index(slot) + 1
            elif len(grown) < _MOST_CHILD_SLOTS or part.key:
                slot = self.new_slot(*part.step)
                grown.insert(place, slot)
                place += 1
            else:
                continue
            pairs.append((slot, part))
        parent.children = grown
        return pairs


def _is_frame(parts: list[Part]) -> bool:
    """Whether some parts of whole pages are a menu or a footer, or the same on all."""
    first = parts[0]
    if first.page.regions[first.element] != "content" and first.element.find(".//h1") is None:
        return True
    if len(parts) < 2 or any(p.end - p.start != first.end - first.start for p in parts):
        return False
    return all(part.text == first.text for part in parts)


def _mode(
    parts: list[Part], depth: int
) -> tuple[Literal["unknown", "whole", "parts", "lines", "pieces"], str]:
    sample = [part for part in parts[:8] if part.end - part.start < 6]
    if depth and sum([is_one_moment(part.text) for part in sample]) > 0.7 * len(parts[:8]):
        return "whole", ""
    if all(part.is_leaf for part in parts):
        is_short = min(len(part.text) for part in parts) <= _LONGEST_DIVIDED
        separator = separator_of(parts) if is_short else ""
        return ("pieces" if separator else "unknown"), separator
    contents = [part.children() for part in parts]
    if not all(part.is_inline for inner in contents for part in inner):
        mixed = sum(
            any(part.tag == TEXT for part in inner) and not all(part.is_inline for part in inner)
            for inner in contents
        )
        broken = any(part.tag == BREAK for inner in contents for part in inner[1:-1])
        return ("lines" if broken or 4 * mixed > len(contents) else "parts"), ""
    kinds = {part.step for inner in contents for part in inner if part.tag != TEXT}
    orders = {tuple([part.tag for part in inner]) for inner in contents}
    emphasised = len(kinds) == 1 and next(iter(kinds))[0] in _EMPHASES
    has_text = any(TEXT in order for order in orders)
    return ("whole" if depth and emphasised and has_text and len(orders) > 2 else "parts"), ""


def _first_of_each_kind(parts: list[Part]) -> list[Part]:
    if len(parts) <= _MOST_LIKE_SIBLINGS or parts[0].tag in {"td", "th"}:
        return parts
    counts = Counter[object]()
    kept = []
    for part in parts:
        counts[part.step] += 1
        if counts[part.step] <= _MOST_LIKE_SIBLINGS:
            kept.append(part)
    return kept[:_MOST_CHILD_SLOTS]


def _features(part: Part) -> set[str]:
    texts = part.page.texts
    first = part.text if part.end - part.start == 1 else texts.strings[part.start]
    inner = texts.nodes[part.start : min(part.end, part.start + 6)]
    features = {f".{name}" for name in part.classes[:4]}
    features.update([f"<{class_step(node.element)}" for node in inner])
    features.update([f"={look}" for look in looks_of(first)])
    features.add(f"~{shape_of_text(first)}")
    features.add(f"#{len(first).bit_length() // 2}")
    if len(first) < 40:
        features.update(words_of(first)[:3])
    # An icon often is all that tells like siblings apart.
    if part.end - part.start < 4 and part.tag[0] != "#" and len(part.element):
        icons = (e for e in part.element.iter("i", "svg", "span") if not (e.text or "").strip())
        features.update([f"{n}{e.get('class')}" for e in icons if e.get("class") for n in "!?"][:4])
    return features


def _likeness(slot: Slot, norm: float, part: Part, features: set[str]) -> float:
    if slot.key != part.key:
        return 0
    cosine = sum([slot.profile.get(each, 0) for each in features]) / norm / sqrt(len(features))
    if slot.tag != part.tag:
        return cosine / 2 if cosine > _ACROSS_TAGS else 0
    if slot.classes == part.classes:
        return cosine + (1 if part.classes or part.key else 0.3)
    shared = len(set(slot.classes).intersection(part.classes))
    if shared:
        return cosine + shared / (len(slot.classes) + len(part.classes))
    return cosine if cosine > _ACROSS_CLASSES else 0


def _best_pairs(slots: list[Slot], parts: list[Part]) -> dict[int, int]:
    """Return the slot of each part in the likest pairing that keeps the order of both."""
    if not slots:
        return {}
    norms = [sqrt(sum([n * n for n in slot.profile.values()])) or 1 for slot in slots]
    table = [[0.0] * (len(slots) + 1)]
    for part in parts:
        features, above, row = _features(part), table[-1], [0.0]
        for n, slot in enumerate(slots):
            paired = above[n] + _likeness(slot, norms[n], part, features)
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
