"""Repeated groups: like elements, or like runs of siblings, of which each may be a record."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from wiescrapy.page.nodes import Texts
from wiescrapy.page.paths import Paths, class_step
from wiescrapy.page.tree import Element

_MOST_RUN_OPENERS = 8
"""How many kinds of a parent's children are tried as the first of a run."""


class Item(NamedTuple):
    elements: tuple[Element, ...]
    """One element, or a run of siblings with the texts between them."""
    start: int
    end: int
    """The numbers of its text nodes in `Page.texts`, as a range."""


class Repeat(NamedTuple):
    items: list[Item]
    """In page order; at least two, each with some text."""
    path: str
    """The path of tags and classes to the items' parent."""
    step: str
    """The tag, and class if that matters, of each item's first element."""
    runs: bool
    """Whether an item runs on to the next one's first element."""
    parents: int
    """How many parents share the items, as the rows of a grid share its cards."""


def find_repeats(texts: Texts, paths: Paths) -> list[Repeat]:
    """Return every group, those inside others too. No two have the same items."""
    found: dict[tuple[str, str, bool], list[list[Item]]] = defaultdict(list)
    spans = texts.spans
    for parent, (start, end) in spans.items():
        if start < end and len(parent) and not texts.hidden[start] & texts.hidden[end - 1]:
            path = paths[parent]
            for step, runs, items in groups_in(parent, spans):
                found[path, step, runs].append(items)
    repeats: dict[tuple[tuple[int, int], ...], Repeat] = {}
    for (path, step, runs), groups in found.items():
        choices = [(items, 1) for items in groups]
        if len(groups) > 1:
            choices.append(([item for items in groups for item in items], len(groups)))
        for items, parents in choices:
            if len(items) > 1:
                key = tuple([item[1:] for item in items])
                # Of elements that enclose the same texts, the outermost has the pictures too.
                if key not in repeats or (not runs and len(path) < len(repeats[key].path)):
                    repeats[key] = Repeat(items, path, step, runs, parents)
    return list(repeats.values())


def groups_in(
    parent: Element, spans: dict[Element, tuple[int, int]]
) -> list[tuple[str, bool, list[Item]]]:
    """Return a parent's children by kind, and the runs that each repeated kind opens."""
    children = list(parent)
    places: dict[str, list[int]] = {}
    for place, child in enumerate(children):
        tag, step = child.tag, class_step(child)
        places.setdefault(f"{tag}*", []).append(place)
        places.setdefault(step, []).append(place)
    groups = []
    openers = 0
    for step, members in sorted(places.items(), key=lambda kind: kind[0].endswith("*")):
        items = [Item((children[place],), *spans[children[place]]) for place in members]
        if filled := [item for item in items if item.start < item.end]:
            groups.append((step, False, filled))
        if len(members) > 1 and openers < _MOST_RUN_OPENERS:
            runs = _runs(children, members, spans, spans[parent][1])
            if [run[1:] for run in runs] != [item[1:] for item in filled]:
                openers += 1
                groups.append((step, True, runs))
    return groups


def _runs(
    children: list[Element], openers: list[int], spans: dict[Element, tuple[int, int]], end: int
) -> list[Item]:
    # Nothing marks the end of the last run, so it is as long as the longest of the others.
    longest = max(after - before for before, after in pairwise(openers))
    runs = []
    for first, last in pairwise([*openers, min(openers[-1] + longest, len(children))]):
        start = spans[children[first]][0]
        stop = spans[children[last]][0] if last < len(children) else end
        if start < stop:
            runs.append(Item(tuple(children[first:last]), start, stop))
    return runs
