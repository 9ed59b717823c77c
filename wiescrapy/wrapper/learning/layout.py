"""Where the records of the examples begin and end, and whether a page has more than one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from wiescrapy.errors import InputError
from wiescrapy.page import Element
from wiescrapy.page.nodes import Position
from wiescrapy.page.repeats import groups_in
from wiescrapy.values.shapes import key
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.lookalikes import (
    Likeness,
    caption,
    near_siblings,
    same_style,
)
from wiescrapy.wrapper.learning.occurrences import PageIndex
from wiescrapy.wrapper.reading.positions import first_text, texts_before

_ALIKE = 0.7
_MAYBE_ALIKE = 0.45
_TYPICAL_RECORDS = 4
_MOST_RUNS = 40


@dataclass(eq=False)
class Fragment:
    """A part of an example page that one transducer runs on, with what is known of it."""

    index: PageIndex
    root: Element
    records: list[Placed]
    complete: bool = False
    rejected: list[Placed] = field(default_factory=list)


@dataclass
class RecordLayout:
    fragments: list[Fragment]
    loops: bool
    """Whether a fragment is a whole list, because no element holds just one record."""
    unknown: set[Element]
    """Elements that look like the fragments' roots, and may be records too."""
    refused: list[Fragment]


def lay_out(scopes: Sequence[Fragment], repeats: bool) -> RecordLayout | None:
    """Find the fragment of each record in `scopes`; None if each scope is one record itself."""
    repeats = repeats or any(len(scope.records) > 1 for scope in scopes)
    pairs = [(scope, record) for scope in scopes for record in scope.records]
    captions = _captions([record for _, record in pairs])
    likeness = {record: Likeness(record, captions) for _, record in pairs}
    crowded = {r for scope, r in pairs if _holds_other(scope, r, lowest_common(r))}
    company = sum(len(scope.records) for scope in scopes if len(scope.records) > 1)
    if company:
        loops = 2 * len(crowded) > company
    else:
        loops = any(not s.complete and _has_like_runs(r, likeness[r]) for s, r in pairs)
    if loops:
        roots = {record: lowest_common(record) for _, record in pairs}
        _check_order(scopes)
    else:
        pairs = [(scope, record) for scope, record in pairs if record not in crowded]
        found = {
            record: root
            for scope, record in pairs
            if (root := _repeated_root(scope, record, likeness[record], repeats)) is not None
        }
        if not repeats and 2 * len(found) < len(pairs) and not all(_is_lone_row(*p) for p in pairs):
            return None
        roots = {record: found.get(record, lowest_common(record)) for _, record in pairs}
    roots = _harmonised(roots, may_merge=loops)

    paths = {record.index.windows.node(root).path for record, root in roots.items()}
    layout = RecordLayout([], loops, set(), [])
    for scope in scopes:
        fragments: dict[Element, Fragment] = {}
        for record in scope.records:
            if record in roots:
                root = roots[record]
                fragment = Fragment(scope.index, root, [], scope.complete)
                fragments.setdefault(root, fragment).records.append(record)
        for record in scope.rejected:
            root = _ancestor_at(record, paths)
            if root in fragments:
                fragments[root].rejected.append(record)
            else:
                layout.refused.append(Fragment(scope.index, root, [record]))
        layout.fragments += fragments.values()
        layout.unknown.update(lowest_common(r) for r in scope.records if r not in roots)
        if not scope.complete:
            layout.unknown |= _look_alikes(scope, list(fragments.values()), likeness)
    layout.unknown -= {fragment.root for fragment in layout.refused}
    return layout


def lowest_common(record: Placed) -> Element:
    found = [occurrence for _, occurrence in record.occurrences()]
    element = found[0].position.element
    for occurrence in found:
        element = record.index.enclosing(element, occurrence.tick)
    return element


def _captions(records: Sequence[Placed]) -> dict[Position, str]:
    """Return the label of each value that has one: a plain label, or a text that recurs."""
    captions, before, times = {}, {}, Counter[tuple[object, str]]()
    for record in records:
        root = record.index.page.root
        values = {key(first_text(found.position)[0]) for _, found in record.occurrences()}
        for column, (found, *_) in record.values.items():
            element, after, _ = found.position
            text = key(next(texts_before(element, after, root), ("", root))[0])
            if text not in values:
                captions[found.position] = caption(record.index.page, found.position, root)
                before[found.position] = column, text
                times[column, text] += 1
    for position, (column, text) in before.items():
        if times[column, text] == len(records) > 1 and any(map(str.isalpha, text)):
            captions[position] = text
    return captions


def _holds_other(scope: Fragment, record: Placed, element: Element) -> bool:
    holds = scope.index.holds
    return any(holds(element, o.pivot.tick) for o in scope.records if o is not record)


def _repeated_root(
    scope: Fragment, record: Placed, likeness: Likeness, repeats: bool
) -> Element | None:
    """Return the lowest element round a record that has siblings like it."""
    if scope.complete and not repeats:
        return None
    element = lowest_common(record)
    lone = len(likeness.positions) == 1
    while element is not scope.root and (parent := element.getparent()) is not None:
        if _holds_other(scope, record, parent):
            return element
        siblings = near_siblings(element)
        alike = sum(likeness.of_sibling(element, other) >= _ALIKE for other in siblings)
        if lone:
            # One value proves little: most cells of a row or lines of a text look alike.
            leaf = scope.index.windows.node(likeness.positions[0].element).top.element is element
            listed = element.tag == "li" or element.get("class") is not None
            enough = alike >= max(1 if repeats else 2, 0.6 * len(siblings))
            is_entry = not repeats and _is_entry(record, element)
            if enough and not is_entry and element.tag not in {"td", "th"} and (listed or not leaf):
                return element
        elif alike >= max(1, 0.3 * len(siblings)):
            return element
        element = parent
    return None


def _is_entry(record: Placed, element: Element) -> bool:
    """Whether an element holds just one entry of a list field, so that its like are the others."""
    (column, found), *_ = record.occurrences()
    size = record.index.ends[element] - record.index.begins[element]
    return column.many and size <= (0 if found.position.attribute else found.end - found.start + 1)


def _is_lone_row(scope: Fragment, record: Placed) -> bool:
    """Whether a record is the only entry of what is plainly a list."""
    row = scope.index.windows.node(lowest_common(record)).top.element
    if len(record.values) < 2 or scope.complete:
        return False
    if row.tag == "tbody":
        return any(previous.tag == "thead" for previous in row.itersiblings(preceding=True))
    header = row.getprevious()
    headed = header is not None and len(header) > 1 and all(cell.tag == "th" for cell in header)
    return row.tag in {"ul", "ol"} or (row.tag == "tr" and headed and row.getnext() is None)


def _has_like_runs(record: Placed, likeness: Likeness) -> bool:
    """Whether the siblings that make up a record are followed or preceded by runs like them."""
    parent, index = lowest_common(record), record.index
    ticks = [occurrence.tick for _, occurrence in record.occurrences()]
    children = list(parent)
    run = [c for c in children if index.closed[c] >= min(ticks) and index.opened[c] <= max(ticks)]
    if len(likeness.positions) < 2 or not run:
        return False
    groups = groups_in(parent, index.page.texts.spans)
    # The runs of which the record is one: they open as it does, and do not divide it.
    runs = max(
        (
            [item.elements for item in items[:_MOST_RUNS]]
            for _, are_runs, items in groups
            if are_runs and any(item.elements[: len(run)] == tuple(run) for item in items)
        ),
        key=len,
        default=[],
    )
    alike = sum(likeness.of_run(run, other) >= _ALIKE for other in runs if other[0] is not run[0])
    return alike >= max(2, 0.6 * len(runs))


def _check_order(scopes: Sequence[Fragment]) -> None:
    for scope in scopes:
        spans = sorted(
            (min(ticks), max(ticks))
            for record in scope.records
            if (ticks := [occurrence.tick for _, occurrence in record.occurrences()])
        )
        if 2 * sum(one[1] >= other[0] for one, other in pairwise(spans)) >= len(spans):
            raise InputError(
                "the example records are interleaved on their page, as the columns of a table "
                "are, or share one text. Label one record a page, with lists as its fields."
            )


def _harmonised(roots: dict[Placed, Element], may_merge: bool) -> dict[Placed, Element]:
    """Move each root to the depth at which most were found."""
    votes = Counter[str]()
    for record, root in roots.items():
        votes[record.index.windows.node(root).path] += len(record.values) + len(record.parts)
    path = max(votes, key=lambda path: (votes[path], len(path)))
    moved = {record: _ancestor_at(record, {path}, root) for record, root in roots.items()}
    return moved if may_merge or len(set(moved.values())) >= len(set(roots.values())) else roots


def _ancestor_at(record: Placed, paths: set[str], default: Element | None = None) -> Element:
    lowest = lowest_common(record)
    for element in lowest, *lowest.iterancestors():
        if record.index.windows.node(element).path in paths:
            return element
    return lowest if default is None else default


def _look_alikes(
    scope: Fragment, fragments: list[Fragment], likeness: dict[Placed, Likeness]
) -> set[Element]:
    typical = fragments[:: max(len(fragments) // _TYPICAL_RECORDS, 1)]
    groups = [
        {item.elements[0] for item in repeat.items}
        for repeat in scope.index.page.repeats
        if repeat.path and not repeat.runs
    ]
    unknown: set[Element] = set()
    for fragment in typical:
        root, like = fragment.root, likeness[fragment.records[0]]
        fellows = set(near_siblings(root)).union(*(group for group in groups if root in group))
        for other in fellows - unknown:
            share = like.of_sibling(root, other)
            if share >= _MAYBE_ALIKE or (share and same_style(root, other)):
                unknown.add(other)
    # A sibling in another style may still be a record: the first of a list often is.
    parents = {fragment.root.getparent() for fragment in fragments}
    for parent in parents:
        if parent is not None:
            unknown.update(child for child in parent if child.tag != "tr" and len(child) > 1)
    return unknown
