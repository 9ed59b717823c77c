"""Slots: the places in a template that hold one kind of value.

Cells start in a group by tag path, classes and label, so the rows of a list share one. A group is
then split by position wherever that separates cells of different kinds, as columns are.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from zlib import crc32

import numpy as np

from wiescrapy.euwc.cells import PART, Cell
from wiescrapy.euwc.cues import Cue, cue_of, promises_street
from wiescrapy.euwc.evidence import Judge, Opinion
from wiescrapy.euwc.outline import Node

_LEVELS = 8
_MOST_SPLITS = 12
_MOST_FIELDS = 6
_LEAST_CONTRAST = 0.2
_READS_AS_ADDRESS = 0.6


class Test(NamedTuple):
    """A question about a cell: its ancestor `up` levels above, or its neighbour `up` cells on."""

    kind: str
    up: int
    value: int


@dataclass
class Slots:
    styles: set[str]
    """The classes that recur. Others are generated, or name the item."""
    labels: set[str]
    tests: dict[str, Test] = field(default_factory=dict)

    @classmethod
    def of(cls, pages: Sequence[list[Cell]]) -> Slots:
        styles: Counter[str] = Counter()
        labels: Counter[str] = Counter()
        label_pages: Counter[str] = Counter()
        once: Counter[str] = Counter()
        for cells in pages:
            styles.update({node.style for node in _ancestors(cells)})
            found = {(cell.label, cell.line) for cell in cells}
            labels.update(label for label, _ in found)
            label_pages.update({label for label, _ in found})
            guesses = Counter(guess for guess, _ in {(c.lead.guess, c.line) for c in cells})
            once.update({guess: 1 if count == 1 else -2 for guess, count in guesses.items()})
        least = min(len(pages), max(2, len(pages) // 10))
        often = max(least, len(pages) / 2)
        return cls(
            {style for style, count in styles.items() if count >= least},
            {label for label, count in label_pages.items() if count >= often and labels[label] > 2}
            | {guess for guess, count in once.items() if count >= max(3, 0.8 * len(pages))},
        )

    def label_of(self, cell: Cell) -> str:
        label = cell.label or cell.lead.guess
        return label if label in self.labels or cue_of(cell.label) is not Cue.UNKNOWN else ""

    def group(self, cells: list[Cell]) -> dict[str, list[Cell]]:
        paths: dict[Node | None, tuple[int, str]] = {None: (0, "")}

        def path_of(node: Node | None) -> tuple[int, str]:
            if node and node not in paths:
                above, last = path_of(node.parent)
                styled = node.style in self.styles and node.tag not in {"html", "body"}
                step = f"/{node.tag}.{node.style if styled else ''}"
                paths[node] = (above if step == last else _checksum(step, above)), step
            return paths[node]

        groups = defaultdict(list)
        for cell in cells:
            groups[_checksum(self.label_of(cell), path_of(cell.node)[0])].append(cell)
        return {f"{key:x}:": members for key, members in groups.items()}

    def route(self, slot: str, cells: list[Cell], judge: Judge) -> Iterator[tuple[str, list[Cell]]]:
        """Yield the slots of a group with their cells."""
        if slot not in self.tests:
            yield slot, cells
            return
        for branch, members in _branches(slot, cells, self.tests[slot], judge):
            if members:
                yield from self.route(branch, members, judge)

    def split(self, slot: str, cells: list[Cell], judge: Judge, by_tagger: bool = False) -> None:
        """Learn the tests that divide a group into slots."""
        if len(cells) < 2 or len(slot.partition(":")[2]) >= _MOST_SPLITS:
            return
        if _is_one_column(cells):
            return
        opinions = opinions_of(cells, judge)
        if max(max(opinion.name, opinion.address) for opinion in opinions) < 0.3:
            return
        test = _field_test(cells) or _telling_test(cells, opinions, _position_tests(cells))
        if not test and not by_tagger and _is_mixed(cells, opinions):
            # No position tells the addresses from the rest, so the tagger must.
            addresses = [opinion.address >= _READS_AS_ADDRESS for opinion in opinions]
            test, by_tagger = Test("address", 0, 1), True
            rest = [index for index, address in enumerate(addresses) if not address]
            beside = [Test("address", step, 1) for step in (1, -1)]
            answers = {t: np.array(_answers(t, cells, judge))[rest] == 1 for t in beside}
            chosen = [cells[i] for i in rest], [opinions[i] for i in rest]
            if neighbour := _telling_test(*chosen, answers):
                self.tests[slot] = neighbour
                for branch, _ in _branches(slot, cells, neighbour, judge):
                    self.tests[branch] = test
                return
        if test:
            self.tests[slot] = test
            for branch, members in _branches(slot, cells, test, judge):
                self.split(branch, members, judge, by_tagger)


def opinions_of(cells: Sequence[Cell], judge: Judge) -> list[Opinion]:
    """Return the tagger's opinion of each cell that could be a whole value."""
    opinions = judge.opinions(cell.text for cell in cells if not cell.is_prose)
    return [opinions.get(cell.text) or Opinion() for cell in cells]


def _checksum(text: str, start: int = 0) -> int:
    return crc32(text.encode(errors="replace"), start)


def _ancestors(cells: list[Cell]) -> set[Node]:
    nodes: set[Node] = set()
    for cell in cells:
        for node in cell.node.lineage():
            if node in nodes:
                break
            nodes.add(node)
    return nodes


def _above(cell: Cell, up: int) -> Node:
    node = cell.node
    for _ in range(up):
        node = node.parent or node
    return node


def _answers(test: Test, cells: list[Cell], judge: Judge) -> list[int]:
    if test.kind == "address":
        reads = [opinion.address >= _READS_AS_ADDRESS for opinion in opinions_of(cells, judge)]
        return [
            0 <= at < len(cells) and cells[at].page == cell.page and reads[at]
            for at, cell in enumerate(cells, test.up)
        ]
    if test.kind == "after":
        return [_checksum(cell.lead.text) for cell in cells]
    nodes = [_above(cell, test.up) for cell in cells]
    if test.kind == "from-end":
        return [node.from_end for node in nodes]
    period = int(test.kind.removeprefix("every-")) if test.kind != "index" else 0
    return [node.index % period if period else node.index for node in nodes]


def _branches(
    slot: str, cells: list[Cell], test: Test, judge: Judge
) -> list[tuple[str, list[Cell]]]:
    passed, failed = list[Cell](), list[Cell]()
    for cell, answer in zip(cells, _answers(test, cells, judge), strict=True):
        (passed if answer == test.value else failed).append(cell)
    return [(slot + "1", passed), (slot + "0", failed)]


def _is_one_column(cells: list[Cell]) -> bool:
    """Whether a label says what the cells are, and each is nearly always all that it labels."""
    if cue_of(cells[0].setting.header) in {Cue.NAME, Cue.PLACE, Cue.ADDRESS}:
        return len({cell.setting.headed for cell in cells}) >= 0.75 * len(cells)
    lines = {(cell.page, cell.line) for cell in cells}
    return promises_street(cells[0].label) and len(lines) >= 0.9 * len(cells)


def _field_test(cells: list[Cell]) -> Test | None:
    """Return a test for one of a row's fields, which differ even where they read alike."""
    nodes = [cell.node for cell in cells]
    for up in range(_LEVELS):
        siblings: dict[Node | None, set[int]] = defaultdict(set)
        for node in nodes:
            siblings[node.parent].add(node.index)
        sizes = Counter(map(len, siblings.values()))
        size, rows = sizes.most_common(1)[0]
        regular = 1 < size <= _MOST_FIELDS and rows >= max(3, 0.9 * len(siblings))
        # A field is a line with nothing else in it. Larger things are records, and links a list.
        regular = regular and nodes[0].is_one_line and not all(cell.is_link for cell in cells)
        regular = regular and (bool(cells[0].label) or _fills(cells, nodes))
        if regular or (size > 1 and nodes[0].tag in {"td", PART}):
            index, count = Counter(node.index for node in nodes).most_common(1)[0]
            return Test("index", up, index) if count >= 0.9 * rows else None
        if size > 1:
            return None
        nodes = [node.parent or node for node in nodes]
    return None


def _fills(cells: list[Cell], nodes: list[Node]) -> bool:
    return sum(c.end - c.start for c in cells) >= 0.8 * sum(n.end - n.start for n in nodes)


def _position_tests(cells: list[Cell]) -> dict[Test, np.ndarray]:
    answers: dict[tuple[str, int], np.ndarray] = {}
    nodes = [cell.node for cell in cells]
    for up in range(min(2 * _LEVELS, nodes[0].depth)):
        indexes = np.array([node.index for node in nodes])
        if indexes.any():
            answers["index", up] = indexes
            answers["from-end", up] = np.array([node.from_end for node in nodes])
            for period in range(2, min(_MOST_FIELDS, indexes.max() // 2 + 1) + 1):
                answers[f"every-{period}", up] = indexes % period
        nodes = [node.parent or node for node in nodes]
    answers["after", 0] = np.array([_checksum(cell.lead.text) for cell in cells])
    return {
        Test(kind, up, value): given == value
        for (kind, up), given in answers.items()
        for value, count in islice(Counter(given.tolist()).most_common(), 24)
        if kind != "after" or count > 2
    }


def _telling_test(
    cells: Collection[Cell], opinions: list[Opinion], tests: dict[Test, np.ndarray]
) -> Test | None:
    """Return the test whose two sides differ most in kind, unless chance explains that."""
    kinds = np.array(
        [
            (0.8 * opinion.name, opinion.address, _digits(cell.text), 0.7 * cell.constant)
            for cell, opinion in zip(cells, opinions, strict=True)
        ]
    )
    count, total = len(kinds), kinds.sum(axis=0)
    best, most = None, min(1.5, count / 4)
    for test, passed in tests.items():
        if 0 < (size := int(passed.sum())) < count:
            inside = kinds[passed].sum(axis=0)
            contrast = float(((inside / size - (total - inside) / (count - size)) ** 2).sum())
            gain = contrast * size * (count - size) / count
            if contrast >= _LEAST_CONTRAST and gain > most + 1e-6:
                best, most = test, gain
    return best


def _is_mixed(cells: list[Cell], opinions: list[Opinion]) -> bool:
    if len({cell.page for cell in cells}) == len(cells):
        return False  # one field, on which the tagger is outvoted
    addresses = sum(opinion.address >= _READS_AS_ADDRESS for opinion in opinions)
    return cue_of(cells[0].label) is not Cue.ADDRESS and 0.1 <= addresses / len(cells) <= 0.7


def _digits(text: str) -> float:
    return sum(map(str.isdigit, text)) / len(text)
