"""Repeated groups: like elements, or like runs of siblings, of which each may be a record."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from wiescrapy.page.paths import Paths, class_step
from wiescrapy.page.texts import Texts
from wiescrapy.page.tree import Element

_LAST_CLASS = re.compile(r"\.[^/]*$")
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
    """The path of tags and classes to the items' parent; empty if they stand anywhere."""
    step: str
    """The tag, and class if that matters, of each item's first element."""
    runs: bool
    """Whether an item runs on to the next one's first element."""
    parents: int
    """How many parents share the items, as the rows of a grid share its cards."""


def find_repeats(texts: Texts, paths: Paths, skipped: Iterable[Element] = ()) -> list[Repeat]:
    """Return every group outside `skipped`, inner ones too. No two have the same items."""
    found: dict[tuple[str, str, bool], list[list[Item]]] = defaultdict(list)
    anywhere: dict[str, list[Item]] = defaultdict(list)
    spans = texts.spans
    mask = [0] * len(texts.nodes)  # for a text in a skipped element, where that ends
    for start, end in sorted((spans.get(each, (0, 0)) for each in skipped), reverse=True):
        mask[start:end] = [end] * (end - start)
    crowded: set[str] = set()
    for element, (start, end) in spans.items():
        if start == end or mask[start] >= end or not (children := len(element)):
            continue
        step = class_step(element)
        if "." in step and end - start > 1:
            like = anywhere[step]
            if not like or like[-1].end <= start:  # of nested ones, the innermost
                like.append(Item((element,), start, end))
        # A child with no sibling like it is no group, unless it is in the last row of a grid.
        if children > 1 and end - start > 1 and _has_like_children(element, children):
            crowded.add(paths[element])
        elif element.getprevious() not in paths or paths[element] not in crowded:
            continue
        for kind, runs, items in groups_in(element, spans):
            found[paths[element], kind, runs].append(items)
    # Lists of one kind whose holders' classes differ, as a first and a second half may.
    for (path, step, runs), groups in list(found.items()):
        if (plain := _LAST_CLASS.sub("", path)) != path and not runs:
            found[plain, step, runs] = sorted(
                found[plain, step, runs] + groups, key=lambda items: items[0].start
            )
    found.update({("", step, False): [items] for step, items in anywhere.items()})
    repeats: dict[tuple[tuple[int, int], ...], Repeat] = {}
    for (path, step, runs), groups in found.items():
        choices = [(items, 1) for items in groups]
        if len(groups) > 1:
            choices.append(([item for items in groups for item in items], len(groups)))
        for items, parents in choices:
            if len(items) > 1:
                key = tuple([item[1:] for item in items])
                known = repeats.get(key)
                if known is None or (known.runs and not runs):
                    repeats[key] = Repeat(items, path, step, runs, parents)
    return list(repeats.values())


def _has_like_children(parent: Element, children: int) -> bool:
    if children == 2:
        return class_step(parent[0]) == class_step(parent[1])
    return len({child.tag for child in parent}) < children


def groups_in(
    parent: Element, spans: dict[Element, tuple[int, int]], only: str = "", as_runs: bool = False
) -> list[tuple[str, bool, list[Item]]]:
    """Return a parent's children by kind, and the runs that each repeated kind opens.

    A kind is a `class_step`, or a tag and `*` for all children of that tag. With `only`, just
    that kind is returned: its elements or, `as_runs`, their runs.
    """
    children, whole = list(parent), spans[parent]
    ranges = [spans[child] for child in children]
    by_step: dict[str, list[int]] = {}
    by_tag: dict[str, list[int]] = {}
    for place, child in enumerate(children):
        by_step.setdefault(class_step(child), []).append(place)
        by_tag.setdefault(f"{child.tag}*", []).append(place)
    if ">" in only:
        by_step = {only: [n for n, child in enumerate(children) if _content_step(child) == only]}
    elif not only and len(children) > 3:
        by_step |= _by_content(children, by_step)
    if only:
        members = by_step.get(only) or by_tag.get(only)
        if members and as_runs:
            return [(only, True, _runs(children, members, ranges, whole))]
        by_step = {only: members} if members else {}
    elif any(len(by_step.get(class_step(children[m[0]]), ())) < len(m) for m in by_tag.values()):
        by_step |= by_tag
    groups = []
    openers = 0
    for step, members in by_step.items():
        filled = [Item((children[n],), *ranges[n]) for n in members if ranges[n][0] < ranges[n][1]]
        if filled and (only or ">" not in step):
            groups.append((step, False, filled))
        if not only and len(members) > 1 and openers < _MOST_RUN_OPENERS:
            if sum([item.end - item.start for item in filled]) == whole[1] - whole[0]:
                continue  # no text stands between them
            runs = _runs(children, members, ranges, whole)
            if [run[1:] for run in runs] != [item[1:] for item in filled]:
                openers += 1
                groups.append((step, True, runs))
    return groups


def _content_step(element: Element) -> str:
    return f"{class_step(element)}>{class_step(element[0]) if len(element) else ''}>{len(element)}"


def _by_content(children: list[Element], by_step: dict[str, list[int]]) -> dict[str, list[int]]:
    """Tell like siblings apart by their children, as the rows of a record that has several."""
    found: dict[str, list[int]] = {}
    for members in by_step.values():
        kinds: dict[str, list[int]] = {}
        for place in members if len(members) > 3 else ():
            kinds.setdefault(_content_step(children[place]), []).append(place)
        found |= {k: each for k, each in kinds.items() if 1 < len(each) <= (len(members) + 1) / 2}
    return found


def _runs(
    children: list[Element],
    openers: list[int],
    ranges: list[tuple[int, int]],
    whole: tuple[int, int],
) -> list[Item]:
    # Nothing marks the end of the last run, so it is as long as the longest of the others.
    longest = max((after - before for before, after in pairwise(openers)), default=len(children))
    runs = []
    # A break or rule stands between records, so the first record comes before the first of them.
    start, stop = ranges[openers[0]]
    if start == stop > whole[0]:
        first = max(0, openers[0] - longest + 1)
        start = ranges[first - 1][1] if first else whole[0]
        if start < stop:
            runs.append(Item(tuple(children[first : max(openers[0], first + 1)]), start, stop))
    bounds = list(pairwise([*openers, min(openers[-1] + longest, len(children))]))
    # What stands before the first record, and at the end of only some, heads the records after it.
    heading = class_step(children[openers[0] - 1]) if openers[0] else ""
    headed = [
        last - first > 1 and class_step(children[last - 1]) == heading for first, last in bounds
    ]
    for (first, last), is_headed in zip(bounds, headed, strict=True):
        last -= is_headed and not all(headed[:-1])
        start = ranges[first][0]
        stop = ranges[last][0] if last < len(children) else whole[1]
        if start < stop:
            runs.append(Item(tuple(children[first:last]), start, stop))
    return runs
