"""What the pages of one template share, and the slots in which they differ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

from wiescrapy.page import Page, TextNode, collapse
from wiescrapy.templates.shape import RADIUS, Shape, jaccard_distance, shape_of

_LEAST_SHARE_OF_PAGES = 0.85
_MOST_SHAPES = 8
_LONG_LIST = 16


def text_key(path: str, text: str) -> int:
    """Return a checksum by which a text at a tag path is known on other pages."""
    return crc32(f"{path} {text}".encode(errors="replace"))


def find_constants(pages: Iterable[Iterable[tuple[Hashable, int]]]) -> set[int]:
    """Return the keys of the texts that stand on nearly all the pages that have their path.

    Each page is given as the path and key of each of its texts.
    """
    pages_with_path: Counter[Hashable] = Counter()
    pages_with_text: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for page in pages:
        texts = set(page)
        pages_with_path.update({path for path, _ in texts})
        for path, key in texts:
            pages_with_text[path][key] += 1
    constants = set()
    for path, counts in pages_with_text.items():
        total = pages_with_path[path]
        least = max(2, _LEAST_SHARE_OF_PAGES * total)
        common = {key for key, count in counts.items() if count >= least}
        # Two long lists may share an entry by chance.
        if not (total == 2 and len(counts) > _LONG_LIST * max(1, len(common))):
            constants |= common
    return constants


@dataclass(frozen=True)
class Template:
    shapes: tuple[Shape, ...]
    constants: frozenset[int]
    """The `text_key` of each text that the template wrote. One page shows none."""

    @classmethod
    def of(cls, pages: Sequence[Page]) -> Template:
        # Copies of a page would make its own text look like the template's.
        distinct = dict.fromkeys(frozenset(_keyed(page)) for page in pages)
        shapes = dict.fromkeys(shape_of(page.root) for page in pages[:_MOST_SHAPES])
        return cls(tuple(shapes), frozenset(find_constants(distinct)))

    def distance(self, shape: Shape) -> float:
        return min((jaccard_distance(shape, known) for known in self.shapes), default=1.0)

    def matches(self, page: Page) -> bool:
        return self.distance(shape_of(page.root)) <= RADIUS

    def is_constant(self, page: Page, node: TextNode) -> bool:
        return text_key(page.paths[node.element], collapse(node.text)) in self.constants

    def slots(self, page: Page) -> dict[str, list[TextNode]]:
        """Return the texts that were put into the template, by their path of tags and classes."""
        slots: dict[str, list[TextNode]] = {}
        for node, (_, key) in zip(page.texts.nodes, _keyed(page), strict=True):
            if key not in self.constants:
                slots.setdefault(page.class_paths[node.element], []).append(node)
        return slots

    def to_json(self) -> dict[str, Any]:
        return {"shapes": list(map(sorted, self.shapes)), "constants": sorted(self.constants)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Template:
        return cls(tuple(map(frozenset, data["shapes"])), frozenset(data["constants"]))


def _keyed(page: Page) -> list[tuple[str, int]]:
    paths = (page.paths[node.element] for node in page.texts.nodes)
    pairs = zip(paths, page.texts.strings, strict=True)
    return [(path, text_key(path, text)) for path, text in pairs]
