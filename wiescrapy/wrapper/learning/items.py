"""Learning what the items of a list have in common, where each is a block or a line."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mean, median
from typing import NamedTuple, get_args

import numpy as np

from wiescrapy.page import Element
from wiescrapy.page.paths import class_step
from wiescrapy.page.visibility import INLINE, is_unseen
from wiescrapy.records.networks import NetworkName
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.cutter import find_cut, learn_cutter
from wiescrapy.wrapper.learning.layout import Fragment
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.reading.item_features import Block, own_features
from wiescrapy.wrapper.reading.item_reader import ItemReader
from wiescrapy.wrapper.reading.items import ItemFinder, ItemKind, blocks_for, text_style
from wiescrapy.wrapper.reading.positions import Glue, has_text
from wiescrapy.wrapper.reading.values import PROSE_LENGTH
from wiescrapy.wrapper.schema import Column
from wiescrapy.wrapper.weights import Weights

_LEAST_SHARE = 0.2
_NEARLY_ALL = 0.9
_HARD_NEGATIVES = 48
_NEAR_MISS = 0.6
"""A negative with this share of a typical item's score has its other features held against it."""
_MOST_AGAINST = 60
_LEAST_LINES = 5
_LEAST_READ_BACK = 0.7


class ExampleList(NamedTuple):
    """One page's labelled items, each with the block that it stands in."""

    page_index: PageIndex
    items: list[tuple[Element, Occurrence]]
    complete: bool


def example_list(fragment: Fragment, column: Column) -> ExampleList | None:
    """Return a page's items, or None if they are not blocks or lines."""
    record, index = fragment.records[0], fragment.index
    found = record.values.get(column, [])
    if any(occurrence.position.attribute for occurrence in found):
        return None
    ticks = sorted(occurrence.tick for _, occurrence in record.occurrences())
    chains = [_enclosing(index, occurrence, ticks) for occurrence in found]
    votes = Counter(step for chain in chains for step in set(map(class_step, chain)))
    # The level that most items have, and of those the outermost.
    blocks = [max(reversed(chain), key=lambda e: votes[class_step(e)]) for chain in chains]
    # A few short lines, or words in a line, are known by their label, which a window reads.
    is_long = len(found) >= _LEAST_LINES or any(len(o.value) > PROSE_LENGTH for o in found)
    rows = {next(block.iterancestors("li"), None) for block in blocks} - {None}
    alone = [b for b in blocks if (is_long if b.find("br") is not None else b.tag not in INLINE)]
    if 2 * max(len(alone), len(rows) * is_long) <= len(blocks):
        return None
    if len(found) == 1 and not is_long and blocks[0].tag != "li":
        return None
    if len(set(blocks)) < len(blocks) and all(block.find("br") is None for block in blocks):
        return None  # they share a text
    return ExampleList(index, list(zip(blocks, found, strict=True)), fragment.complete)


def _enclosing(index: PageIndex, item: Occurrence, ticks: list[int]) -> list[Element]:
    """Return an item's element, and those round it that add no word or number to it."""
    chain = [item.position.element]
    while (parent := chain[-1].getparent()) is not None and parent.tag not in {"ul", "ol", "body"}:
        inner = chain[-1]
        added = index.text[index.begins[parent] : index.begins[inner]]
        added += index.text[index.ends[inner] : index.ends[parent]]
        held = bisect_left(ticks, index.closed[parent]) - bisect_left(ticks, index.opened[parent])
        is_line = inner.tag in INLINE and parent.find("br") is not None
        if inner.tag == "li" or not (is_line or (held < 2 and not any(map(str.isalnum, added)))):
            break
        chain.append(parent)
    return chain


def learn_item_finder(
    fragments: Sequence[Fragment], column: Column, network: NetworkName, weights: Weights
) -> ItemFinder | None:
    """Return a finder, if the items are blocks or lines and it finds the labelled ones."""
    found = [example_list(f, column) for f in fragments if column in f.records[0].values]
    lists = [each for each in found if each]
    if weights.items is None or len(lists) < len(found):
        return None
    if not (kinds := learn_item_kinds(lists, network, weights)):
        return None
    finder = ItemFinder(kinds, weights.items)
    for index, items, _ in lists:
        read = {fold(item.text) for item, _ in finder.find(index.page, True).items}
        if mean(fold(found.value) in read for _, found in items) < _LEAST_READ_BACK:
            return None
    return finder


def learn_item_kinds(
    lists: Sequence[ExampleList], network: NetworkName, weights: Weights
) -> list[ItemKind]:
    tags = Counter(block.tag for each in lists for block, _ in each.items)
    blocks = [blocks_for(each.page_index.page, tags) for each in lists]
    kinds = []
    for tag, _ in tags.most_common():
        reader = _learn_reader(lists, tag, network, weights)
        positives, negatives, styles = [], set(), []
        for each, on_page in zip(lists, blocks, strict=True):
            values = {fold(found.value) for _, found in each.items}
            labelled = {block for block, _ in each.items}
            unknown = _unknown(each, on_page)
            for element, context in on_page:
                features = context.union(own_features(element))
                if element in labelled and element.tag == tag:
                    positives.append(features)
                    read = reader.read(element)
                    read = [item for item in read if fold(item.text) in values] or read
                    styles += [text_style(item.text, item.is_bold) for item in read]
                elif element not in unknown and has_text(element):
                    negatives.add(features)
        if styles:
            style = np.mean(styles, axis=0).round(3).tolist()
            kinds.append(_kind(tag, positives, sorted(negatives, key=sorted), style, reader))
    return kinds


def _kind(
    tag: str,
    positives: Sequence[frozenset[str]],
    negatives: Sequence[frozenset[str]],
    style: list[float],
    reader: ItemReader,
) -> ItemKind:
    counts = Counter(feature for features in positives for feature in features)
    elsewhere = Counter(
        feature for features in negatives for feature in features if feature in counts
    )
    shares = {feature: count / len(positives) for feature, count in sorted(counts.items())}
    weights = {
        feature: round(
            share * (1 - math.log(elsewhere[feature] + 1) / math.log(len(negatives) + 2)), 3
        )
        for feature, share in shares.items()
        if share >= _LEAST_SHARE
    }

    def score(features: frozenset[str]) -> float:
        return sum(weight for feature, weight in weights.items() if feature in features)

    hard = sorted(negatives, key=score, reverse=True)[:_HARD_NEGATIVES]
    shared_with = {
        feature: sum(1 << place for place, features in enumerate(hard) if feature in features)
        for feature, share in shares.items()
        if share >= _NEARLY_ALL
    }
    least = _NEAR_MISS * median(map(score, positives))
    near = [
        m
        for features in hard
        if score(features) >= least
        for m in sorted(features)
        if m not in counts
    ]
    against = [
        feature for feature in dict.fromkeys(near) if not feature.startswith(("path", "before"))
    ]
    return ItemKind(tag, weights, shared_with, len(hard), against[:_MOST_AGAINST], style, reader)


def _unknown(example: ExampleList, blocks: Sequence[Block]) -> set[Element]:
    """Return the blocks that are no negatives: what holds an item, and what may be one."""
    labelled = {block for block, _ in example.items}
    unknown = {e for block in labelled for e in (*block.iter(), *block.iterancestors())}
    values = {fold(found.value) for _, found in example.items}
    index, paths = example.page_index, example.page_index.page.class_paths
    for element, _ in blocks:
        if (
            element in index.begins
            and index.text[index.begins[element] : index.ends[element]] in values
        ):
            unknown.add(element)
    if is_partly_labelled(example):
        own = {paths[block] for block in labelled}
        unknown.update(element for element, _ in blocks if paths[element] in own)
    return unknown


def is_partly_labelled(example: ExampleList) -> bool:
    """Whether so few of a list's items are labelled that the others were just left out."""
    labelled = {block for block, _ in example.items}
    steps = set(map(class_step, labelled))
    parents = {parent for block in labelled if (parent := block.getparent()) is not None}
    siblings = sum(class_step(child) in steps for parent in parents for child in parent)
    return not example.complete and 2 * len(labelled) <= siblings


def _learn_reader(
    lists: Sequence[ExampleList], tag: str, network: NetworkName, weights: Weights
) -> ItemReader:
    """Return the simplest reader among those that read the most example items."""
    inside, outside = set[str](), set[str]()
    wanted: defaultdict[Element, list[str]] = defaultdict(list)
    for index, items, _ in lists:
        spans = [
            (index.offset(o.position) + o.start, index.offset(o.position) + o.end) for _, o in items
        ]
        for block, found in items:
            if block.tag == tag:
                wanted[block].append(found.value)
                for inner in block.iterdescendants():
                    begin, end = index.begins.get(inner, 0), index.ends.get(inner, 0)
                    overlaps = any(start < end and begin < stop for start, stop in spans)
                    if is_unseen(inner):
                        overlaps = overlaps and index.text[begin:end] in fold(found.value)
                    (inside if overlaps else outside).update([class_step(inner)] * (begin < end))

    def misses(reader: ItemReader) -> int:
        read = {block: [item.text for item in reader.read(block)] for block in wanted}
        return sum(value not in read[block] for block, values in wanted.items() for value in values)

    readers = [
        ItemReader(
            [] if lines else sorted(outside - inside), sorted(inside), glue, lines, None, bullets
        )
        for lines in (False, True)
        for bullets in (False, True)
        for glue in get_args(Glue)
    ]
    best = min(readers, key=misses)
    best = min(replace(best, marks_cents=True), best, key=misses)
    if 2 * misses(best) >= sum(map(len, wanted.values())):
        options = [
            _with_cutter(each, wanted, network, weights) for each in readers[:: len(readers) // 2]
        ]
        best = min([best, *options], key=misses)
    return best


def _with_cutter(
    reader: ItemReader, wanted: Mapping[Element, list[str]], network: NetworkName, weights: Weights
) -> ItemReader:
    cuts = []
    for block, values in wanted.items():
        texts = reader.texts(block)
        for value in values:
            cuts += [cut for text in texts if (cut := find_cut(text, value))][:1]
    return replace(reader, cutter=learn_cutter(cuts, network, weights)) if cuts else reader
