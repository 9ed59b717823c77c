"""The paper's distance between pages: equal nodes, and Simple Tree Matching."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from wiescrapy.page import Element

_MOST_REMEMBERED_PAIRS = 2_000_000


class Tree(NamedTuple):
    subtree: int
    nodes: Counter[int]
    size: int


class TreeMatcher:
    """Measures the trees that it has read. Equal subtrees are stored and matched once."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, tuple[int, ...]], int] = {}
        self._subtrees: list[tuple[str, tuple[int, ...], int]] = []
        self._matched: dict[tuple[int, int], int] = {}

    def read(self, root: Element) -> Tree:
        nodes = Counter(hash((node.tag, (node.text or "").strip())) for node in root.iter())
        return Tree(self._number(root), nodes, nodes.total())

    def distance(self, first: Tree, second: Tree, limit: float = 1.0) -> float:
        """Return the distance, or some value above `limit` when the distance is above it."""
        both = first.size + second.size
        same = (first.nodes & second.nodes).total()
        least = 1 - (same + min(first.size, second.size)) / both
        if least > limit:
            return least
        if len(self._matched) > _MOST_REMEMBERED_PAIRS:
            self._matched.clear()
        return 1 - (same + self._match(first.subtree, second.subtree)) / both

    def _number(self, element: Element) -> int:
        children = tuple([self._number(child) for child in element])
        number = self._numbers.setdefault((element.tag, children), len(self._subtrees))
        if number == len(self._subtrees):
            size = 1 + sum(self._subtrees[child][2] for child in children)
            self._subtrees.append((element.tag, children, size))
        return number

    def _match(self, first: int, second: int) -> int:
        tag, children, size = self._subtrees[first]
        other_tag, others, _ = self._subtrees[second]
        if first == second:
            return size
        if tag != other_tag:
            return 0
        pair = (first, second) if first < second else (second, first)
        if pair not in self._matched:
            best = [0] * (len(others) + 1)
            for child in children:
                diagonal = 0
                for column, other in enumerate(others, 1):
                    paired = diagonal + self._match(child, other)
                    diagonal = best[column]
                    best[column] = max(paired, diagonal, best[column - 1])
            self._matched[pair] = best[-1] + 1
        return self._matched[pair]
