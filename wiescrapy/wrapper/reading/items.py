"""Finding the items of a list whose items are blocks, across its groups and subheadings.

Each block is compared with the example items and with what the example pages had besides them.
The comparison names no class or word, so one network, trained across sites, judges it for all.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.labels import COLONS
from wiescrapy.page.paths import class_step
from wiescrapy.records.networks import Array, Network
from wiescrapy.wrapper.reading.item_features import Block, find_blocks, own_features
from wiescrapy.wrapper.reading.item_reader import BlockText, ItemReader
from wiescrapy.wrapper.reading.transition import feature_group

GROUPS = (
    *("tag", "name", "inner", "parent.tag", "parent", "above", "far", "path", "skeleton"),
    *("section", "heading", "after", "before"),
)
_PLACES = {group: place for place, group in enumerate(GROUPS)}
_OWN_GROUPS = 3
_USUAL_TAGS = ("li", "p")
_LEAST_SHARE_OF_BEST = 0.35
"""A block whose context scores less against the page's best is not looked at further."""
_LEAST_LOGIT_ALONE = -1.5
"""A list that every example had is taken on this much, if nothing scores better."""
_LONGEST_ACRONYM = 4
_INPUTS = 2 * len(GROUPS) + 32


class Found(NamedTuple):
    items: list[tuple[BlockText, float]]
    """Each with its logit, in page order."""
    runner_up: float
    """The highest logit of a block that was left out."""


@dataclass
class ItemKind:
    """What the example items with one tag had in common."""

    tag: str
    features: dict[str, float]
    """Each feature's share of the items, times its rarity among other blocks."""
    shared_with: dict[str, int]
    """For each feature that nearly all items had, the hard negatives that had it too, as bits."""
    negatives: int
    against: list[str]
    """Features that the blocks most like the items had, and that no item had."""
    style: list[float]
    """The mean of `text_style` over the items."""
    reader: ItemReader

    def __post_init__(self) -> None:
        groups = {feature_group(feature) for feature in self.features}
        if len(self.style) != len(text_style("a", False)) or not groups <= _PLACES.keys():
            raise ValueError("a list's items are malformed")
        if not 0 <= self.negatives < 64:
            raise ValueError("a list has too many negatives")

    @property
    def place(self) -> str:
        """The items' most telling classes, as a selector for people."""

        def best(*groups: str) -> str:
            classes = [m for m in self.features if feature_group(m) in groups and " ." in m]
            return max(classes, key=self.features.__getitem__, default=" ").partition(" ")[2]

        return f"{best('parent', 'far')} {self.tag}{best('name')}".strip()

    def compare(self, blocks: Sequence[Block]) -> tuple[list[BlockText], Array]:
        """Return the blocks worth a look, and the network's input for each."""
        blocks = [b for b in blocks if b.element.tag == self.tag or b.element.tag in _USUAL_TAGS]
        contexts = {block.context for block in blocks}
        hits = {context: self._hits(context) for context in contexts}
        scores = {context: sum(found) for context, found in hits.items()}
        best = max(scores.values(), default=0.0)
        blocks = [b for b in blocks if scores[b.context] >= _LEAST_SHARE_OF_BEST * best]
        read = [
            (candidate, block.context, own_features(block.element))
            for block in blocks
            for candidate in self.reader.read(block.element)
        ]
        if not read:
            return [], np.zeros((0, _INPUTS))
        candidates = [candidate for candidate, _, _ in read]
        found = np.array([hits[context] for _, context, _ in read])
        found += [self._hits(own) for _, _, own in read]
        # A feature that is nowhere on this page was the example page's own, and is not missed.
        possible = np.array(self._hits(frozenset().union(*contexts, *(own for _, _, own in read))))
        scale = np.maximum(possible, 1)
        found, missed = found / scale, (possible - found) / scale
        total = found.sum(1)
        anchors = {m for m, bits in self.shared_with.items() if not bits}
        anchors &= frozenset().union(*contexts, *(own for _, _, own in read))
        leader = candidates[int(total.argmax())].element
        columns = [
            found,
            missed,
            (total - total.max())[:, None] / 2,
            [self._exclusion(context, own, anchors) for _, context, own in read],
            self._styles(candidates),
            _placing(candidates, leader, self.tag),
        ]
        return candidates, np.hstack(columns)

    def _hits(self, features: Iterable[str]) -> list[float]:
        hits = [0.0] * len(GROUPS)
        for feature in sorted(self.features.keys() & features):
            hits[_PLACES[feature_group(feature)]] += self.features[feature]
        return hits

    def _exclusion(self, context: frozenset[str], own: list[str], anchors: set[str]) -> list[float]:
        """Whether what a block shares with the items would have told them from all else."""
        features = context.union(own)
        left = by_markup = (1 << self.negatives) - 1
        for feature in self.shared_with.keys() & features:
            left &= self.shared_with[feature]
            if _PLACES[feature_group(feature)] < _PLACES["path"]:
                by_markup &= self.shared_with[feature]
        against = {feature_group(feature) for feature in features.intersection(self.against)}
        new = [feature_group(feature) for feature in own if feature not in self.features]
        return [
            not left,
            not by_markup,
            math.log1p(left.bit_count()) / 2,
            not anchors.isdisjoint(features),
            len(anchors - features) / max(len(anchors), 1),
            not against.isdisjoint(GROUPS[:_OWN_GROUPS]),
            not against.isdisjoint(("parent", "above", "far")),
            not against.isdisjoint(("section", "heading")),
            "after" in against,
            "name" in new,
        ]

    def _styles(self, candidates: Sequence[BlockText]) -> Array:
        """How each text, and the mean of its siblings', differs from the examples'."""
        styles = np.array([text_style(each.text, each.is_bold) for each in candidates])
        numbers: dict[Hashable, int] = {}
        lists = [(each.element.getparent(), each.element.tag) for each in candidates]
        owners = np.array([numbers.setdefault(each, len(numbers)) for each in lists])
        sums = np.zeros((len(numbers), styles.shape[1]))
        np.add.at(sums, owners, styles)
        means = sums[owners] / np.bincount(owners)[owners, None]
        headings = [[self.is_subheading(each)] for each in candidates]
        shorter = np.maximum(means - styles, 0)[:, :1]
        return np.hstack(
            [abs(styles - self.style), abs(means - self.style)[:, :3], headings, shorter]
        )

    def is_subheading(self, candidate: BlockText) -> bool:
        """Whether a text ends in a colon, or is all bold or capitals, as no example item did."""
        own = text_style(candidate.text, candidate.is_bold)
        return any(has and not usual for has, usual in zip(own[3:], self.style[3:], strict=True))


def text_style(text: str, is_bold: bool) -> list[float]:
    return [
        math.log(len(text)) / 2,
        text[0].isnumeric(),
        text[-1] in ".!。",
        text.endswith(COLONS),
        is_bold,
        len(text) > _LONGEST_ACRONYM and text.isupper() and not any(map(str.isdigit, text)),
    ]


def _placing(candidates: Sequence[BlockText], leader: Element, tag: str) -> list[list[float]]:
    """Where each block stands, seen from the one that is most like the examples."""
    levels = {above: level for level, above in enumerate(leader.iterancestors())}
    sizes = Counter(each.element.getparent() for each in candidates)
    builds = Counter((each.element.getparent(), _build(each.element)) for each in candidates)
    seen: dict[str, Element | None] = {}
    rows = []
    for element, text, _ in candidates:
        parent = element.getparent()
        up, down = next(
            (n, levels[e]) for n, e in enumerate(element.iterancestors()) if e in levels
        )
        link = next(element.iter("a"), None)
        rows.append(
            [
                math.log1p(down),
                min(abs(up - down), 3) / 2,
                math.log(sizes[parent]) / 2,
                seen.setdefault(text, parent) is not parent,
                link is not None and text_in(link) == text,
                next(element.iterdescendants("li"), None) is not None,
                element.tag == "p" and next(element.iterancestors("li"), None) is not None,
                element.tag != tag and next(element.iterdescendants(tag), None) is not None,
                element.getprevious() is None,
                # The share of its siblings that are built like it.
                builds[parent, _build(element)] / sizes[parent],
            ]
        )
    return rows


@dataclass
class ItemFinder:
    kinds: list[ItemKind]
    """The commonest first. Another is, for one, the subheadings, if the examples had them."""
    network: Network

    def __post_init__(self) -> None:
        if not self.kinds or self.network.inputs != _INPUTS:
            raise ValueError("a list's network does not match its features")

    def find(self, page: Page, required: bool) -> Found:
        blocks = blocks_for(page, [kind.tag for kind in self.kinds])
        taken: dict[Element, list[tuple[BlockText, float]]] = {}
        runner_up = -math.inf
        for kind in self.kinds:
            candidates, rows = kind.compare(blocks)
            logits = self.network.logits(rows).tolist()
            best = max(logits, default=0.0)
            is_needed = required and kind is self.kinds[0] and best > _LEAST_LOGIT_ALONE
            least = min(best - 1, 0.0) if is_needed else 0.0
            earlier = set(taken)
            for candidate, logit in zip(candidates, logits, strict=True):
                if logit <= least:
                    runner_up = max(runner_up, logit)
                elif candidate.element not in earlier:
                    taken.setdefault(candidate.element, []).append((candidate, logit))
        # Of blocks that lie one inside another, the better is the item.
        kept: set[Element] = set()
        covered: set[Element] = set()
        for element in sorted(taken, key=lambda element: -taken[element][0][1]):
            if element not in covered and kept.isdisjoint(element.iterancestors()):
                kept.add(element)
                covered.update(element.iterancestors())
        in_order = (block.element for block in blocks if block.element in kept)
        return Found([item for element in in_order for item in taken[element]], runner_up)


def blocks_for(page: Page, tags: Iterable[str]) -> list[Block]:
    return find_blocks(page, {*_USUAL_TAGS, *tags})


def _build(element: Element) -> tuple[str, ...]:
    return class_step(element), *map(class_step, islice(element, 1))
