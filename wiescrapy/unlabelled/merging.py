"""Joins columns that are one field, which the markup of some records puts in another place."""

from __future__ import annotations

from typing import NamedTuple

from wiescrapy.unlabelled.columns import Column
from wiescrapy.unlabelled.parts import TEXT
from wiescrapy.unlabelled.values import kinds_of, shape_of_text

_MOST_COMPARED = 400
_LEAST_AGREEMENT = 1.0


class _Look(NamedTuple):
    group: tuple[str, str, bool]
    """Its label or table column, what it takes, and whether it is a former price."""
    tag: str
    names: frozenset[str]
    kinds: frozenset[str]
    length: int


def merge(columns: list[Column], rows: int) -> list[Column]:
    """Return the columns, with each one that has gaps filled from the likest that fit them."""
    gapped = [c for c in columns if len(c.values) < rows and (c.source.take == "text" or c.label)]
    gapped.sort(key=lambda column: -len(column.values))
    groups: dict[object, dict[Column, _Look]] = {}
    for column in gapped[:_MOST_COMPARED]:
        look = _look(column)
        groups.setdefault(look.group, {})[column] = look
    gone = set()
    for looks in groups.values():
        for column, look in looks.items():
            while column not in gone and len(column.values) < rows:
                fitting = {
                    other: _agreement(look, looks[other])
                    for other in looks
                    if other not in gone and column.values.keys().isdisjoint(other.values)
                }
                best = max(fitting, key=fitting.__getitem__, default=None)
                if best is None or fitting[best] <= _LEAST_AGREEMENT:
                    break
                gone.add(best)
                column.sources = column.sources + best.sources
                column.values = column.values | best.values
    return [column for column in columns if column not in gone]


def _look(column: Column) -> _Look:
    texts = column.sample(4)
    slots = [slot for slot in column.slots if slot.tag != TEXT]
    key = column.label or next((slot.key for slot in reversed(column.slots) if slot.key), "")
    is_former = any(slot.is_former for slot in slots[-3:])
    return _Look(
        (key, "each" if column.source.take == "each" else "", is_former),
        slots[-1].tag,
        frozenset(name for slot in slots[1:][-2:] for name in slot.classes),
        frozenset(kind for text in texts for kind in (*kinds_of(text), shape_of_text(text))),
        len(max(texts, key=len)).bit_length(),
    )


def _agreement(first: _Look, second: _Look) -> float:
    is_labelled = first.group[0][:1] not in {"", "#"}
    if abs(first.length - second.length) > 1 + is_labelled:
        return 0
    agreement = len(first.kinds & second.kinds) / len(first.kinds | second.kinds)
    agreement += 0.2 * (first.tag == second.tag) + 0.9 * is_labelled
    names = first.names & second.names
    if "price" in first.kinds & second.kinds:
        agreement += 0.6
    elif not (names or first.group[0] or first.tag[1:].isdigit()):
        return 0
    return agreement + len(names) / (len(first.names | second.names) or 1)
