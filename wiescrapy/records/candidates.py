"""Every column that aligned records could give, slot by slot, for a method to choose from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice, product

from msgspec.structs import replace

from wiescrapy.records.alignment import Slot
from wiescrapy.records.columns import Column, Source, kinds_of, links_in
from wiescrapy.records.parts import TEXT
from wiescrapy.records.template import Rows
from wiescrapy.values.dates import find_date
from wiescrapy.values.lexicon import meanings_of

Candidates = dict[Slot, list[Column]]

_MOST_NODES = 24
"""A slot with more texts than this is no value, unless it is prose or a list."""
_MOST_NODES_OF_PROSE = 150
_MOST_CHILDREN_TRIMMED = 8
_SAMPLE_PARTS = 6
_LEADING = frozenset(
    {"by", "joining", "author", "date", "updated", "category", "tags", "director", "seller", "sku"}
)


def find_candidates(rows: Rows) -> Candidates:
    """Return the readings of each slot that has any, outer slots first."""
    found: Candidates = {}
    for root in rows.template.roots:
        _search(rows, [root], found, is_labelled=bool(root.key))
    return found


def _search(rows: Rows, lineage: list[Slot], found: Candidates, is_labelled: bool) -> None:
    slot = lineage[-1]
    parts = rows.parts[slot.number]
    if not parts:
        return
    children = [child for child in slot.children if rows.parts[child.number]]
    may_be_constant = is_labelled or not rows.template.whole_pages or len(rows.records) == 1
    if not (children or may_be_constant) and len({part.text for part in parts.values()}) == 1:
        return
    is_undivided = (
        not children and min(part.end - part.start for part in parts.values()) > _MOST_NODES
    )
    if is_undivided and slot.mode != "whole":
        return
    only = rows.parts[children[0].number] if len(children) == 1 else {}
    # A slot that only wraps another has the same readings.
    if len(only) < len(parts) or any(only[row].text != parts[row].text for row in parts):
        readings: dict[str, Column] = {}
        for source, covers in _sources(rows, slot, children):
            if column := _column(rows, source, lineage, covers):
                readings.setdefault(str(column.values), column)
        if readings:
            found[slot] = list(readings.values())
    for child in children:
        _search(rows, [*lineage, child], found, is_labelled)


def _sources(rows: Rows, slot: Slot, children: list[Slot]) -> Iterator[tuple[Source, list[Slot]]]:
    """Yield each way to read a slot, with the children whose text it takes."""
    parts = list(islice(rows.parts[slot.number].values(), _SAMPLE_PARTS))
    nodes = min(part.end - part.start for part in parts)
    if not children:
        yield Source(slot.number), []
        return
    if nodes > _MOST_NODES_OF_PROSE or all(child.key for child in children):
        return
    if nodes <= _MOST_NODES or len(parts[0].text) > 30 * nodes or not rows.template.whole_pages:
        yield Source(slot.number), children
        for kept in _runs_of(children):
            skip = tuple(child.number for child in children if child not in kept)
            yield Source(slot.number, skip=skip), kept
    kinds = Counter(kind for child in children for kind in set(kinds_of(child)))
    for kind, times in kinds.items():
        if times > 1 and kind not in {TEXT, "td"}:
            covers = [child for child in children if kind in kinds_of(child)]
            yield Source(slot.number, "each", kind), covers
    if len(children) > 1 and not slot.separator and any(len(links_in(p)) > 1 for p in parts):
        examples = ((child, next(iter(rows.parts[child.number].values()))) for child in children)
        if linked := [child for child, part in examples if links_in(part)]:
            yield Source(slot.number, "links"), linked


def _runs_of(children: list[Slot]) -> Iterator[list[Slot]]:
    """Yield the children less one or two at either end, and their bare texts."""
    count = len(children)
    edges = (0, 1, 2) if count <= _MOST_CHILDREN_TRIMMED else (0, 1)
    for first, last in product(edges, edges):
        if (first or last) and count - first - last > 1:
            yield children[first : count - last]
    bare = [child for child in children if child.tag == TEXT]
    if 1 < len(bare) < count:
        yield bare


def _column(rows: Rows, source: Source, lineage: list[Slot], covers: list[Slot]) -> Column | None:
    values = source.read(rows)
    if not values or (source.take != "text" and max(map(len, values.values())) < 2):
        return None
    parts = [rows.parts[source.slot][row] for row in islice(values, _SAMPLE_PARTS)]
    column = Column([source], values, lineage, parts, covers)
    is_apart = parts[0].end - parts[0].start > 1 or bool(find_date(parts[0].text[:40]))
    if source.take == "text" and (prefix := _leading_words(column.sample(), is_apart)):
        column.sources = [replace(source, prefix=prefix)]
        column.values = column.source.read(rows)
    return column if column.values else None


def _leading_words(texts: list[str], is_apart: bool) -> str:
    """Return the words, such as "Posted by", with which nearly all texts lead up to a value."""
    for count in (3, 2, 1):
        starts = Counter(
            " ".join(text.split(" ")[:count]) for text in texts if text.count(" ") >= count
        )
        for start, times in starts.most_common(1):
            words = start.split()
            said = [meanings_of(start)]
            if not said[0] and count > 1:
                said = [
                    meanings_of(" ".join(words[:-1])),
                    meanings_of(words[-1]) & {"by", "joining"},
                ]
            is_lead = all(not each.isdisjoint(_LEADING) for each in said)
            least = 0.5 if "by" in said[-1] else 0.8
            # "In" begins many a value; before a date or a link it leads up to one.
            is_lead = is_lead and (is_apart or said[0] != {"joining"})
            if is_lead and times >= max(least * len(texts), 1 + ("joining" in said[0])):
                return start + " "
    return ""
