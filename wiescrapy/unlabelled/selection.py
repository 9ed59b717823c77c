"""Chooses among candidate columns: each text of a record once, and other forms that are likely."""

from __future__ import annotations

import re
from typing import NamedTuple

from wiescrapy.unlabelled.alignment import Slot
from wiescrapy.unlabelled.columns import Column, Source, kind_of
from wiescrapy.unlabelled.evidence import LONGEST_SHORT_VALUE
from wiescrapy.unlabelled.parts import TEXT


class Limits(NamedTuple):
    most: int
    """Columns of text. A table with headers keeps all of its columns."""
    least_new: float
    least_repeating: float
    """The least probabilities of a column that adds text, and of one that repeats another's."""
    least_constant: float
    """Likewise of one that is the same in every record, or a button's text; of both, twice that."""
    untidy: float
    """How many times likelier an untidy repetition must be."""
    labelled: float
    """What a label adds to the probability of a short value: the site itself calls it a field."""


OF_A_LIST = Limits(28, 0.01, 0.06, 0.15, 3, 0.05)
OF_A_PAGE = Limits(39, 0.001, 0.015, 0.1, 3, 0.04)

_MUCH_LIKELIER = 10
_WORD_OR_BRACKET = re.compile(r"[\w()\[\]%]")
_PIECES = frozenset({"first", "second", "last", "number"})


def select(columns: list[Column], limits: Limits) -> list[Column]:
    """Return the chosen columns, the likeliest first."""
    slots = {slot.number: slot for column in columns for slot in column.slots}
    columns = _without_copies(columns)
    plain = {each.source.slot: each.score for each in columns if each.features["brackets"] == 1}
    for column in columns:
        if column.source.marks == ("(", ")") and column.features["digits"] > 0.7:
            column.score = max(column.score, plain.get(column.source.slot, 0))  # a count
    kept = [column for column in columns if limits is not OF_A_PAGE and is_cell(column)]
    leaves = {column: _leaves(column, slots) for column in kept}
    for column in sorted(columns, key=lambda each: -_worth(each, limits)):
        worth = _worth(column, limits)
        if len(kept) >= limits.most or worth < limits.least_new:
            break
        if column in leaves or worth < limits.least_constant * _signs_of_boilerplate(column):
            continue
        own = leaves[column] = _leaves(column, slots)
        overlapped = [other for other in kept if not own.isdisjoint(leaves[other])]
        if column.source.take == "title":
            is_wanted = not column.source.cut
        elif column.source.cut and any(is_cell(o) and leaves[o] == own for o in overlapped):
            is_wanted = False
        elif not overlapped:
            is_wanted = bool(column.label) or not any(_is_within(column, other) for other in kept)
        elif column.features["cuts_at_bar"] and column.source.cut != "split":
            is_wanted = column.score >= limits.least_repeating / 3
        elif column.source.take == "each" and _is_split_among(column, overlapped):
            is_wanted = True
        elif _is_entry_of(column, overlapped):
            is_wanted = False
        else:
            whole = set().union(*(leaves[o] for o in overlapped if o.source.cut not in _PIECES))
            adds = not own <= whole and not column.source.cut and len(own) == 1
            is_wanted = adds or column.score >= _least_to_repeat(column, overlapped, limits)
        if is_wanted:
            kept.append(column)
    return [each for each in kept if is_cell(each) or not _is_outdone(each, kept, leaves)]


def _is_outdone(column: Column, kept: list[Column], leaves: dict[Column, set[int]]) -> bool:
    """Whether other columns, one of them much likelier, hold all of a column's text."""
    own = leaves[column]
    others = [
        other
        for other in kept
        if other is not column and leaves[other] <= own and other.source.cut not in _PIECES
        if leaves[other] < own or other.score > column.score
    ]
    is_covered = set().union(*(leaves[other] for other in others)) == own
    is_piece = column.source.cut in _PIECES or column.source.take == "title"
    return (
        is_covered and not is_piece and any(o.score > _MUCH_LIKELIER * column.score for o in others)
    )


def _without_copies(columns: list[Column]) -> list[Column]:
    """Leave out the forms of a value that add nothing to another form of it."""
    lists = {
        each.source.slot
        for each in columns
        if each.source.take == "each"
        and (each.features["entries_vary"] or each.features["rows"] == 1)
        if all(kind_of(child) == each.source.kind for child in each.slots[-1].children)
        if each.features["length"] > 2 and not each.features.get("is_price")
    }
    has_heading = any(
        each.features["heading"] > 4 and each.features.get("in_title") for each in columns
    )

    cuts = {(each.source.slot, each.source.cut) for each in columns}

    def is_copy(column: Column) -> bool:
        features, source = column.features, column.source
        if features["rows"] == 1 and not _stands_out(column):
            return True
        if source.cut in {"number", "affixes"} and features.get("uncut_is_price", 0) > 0.5:
            return not features.get("is_price")  # a price without its currency
        if source.cut in {"number", "affixes"} and column.label and features["numbers"]:
            return source.marks != ("(", ")")  # a labelled value without its unit
        if features["holds_label"] and (source.slot, "label") in cuts:
            return True
        if source.cut == "affixes" and not any(map(_WORD_OR_BRACKET.search, source.marks)):
            return source.marks[0].strip() in {"", "“", '"'}
        inner = {slot.number for slot in column.slots[column.top :]}
        if source.take != "each" and features["nodes"] > 1 and not inner.isdisjoint(lists):
            return not features.get("is_price")  # a list's entries run together
        return bool(features.get("in_head")) and has_heading

    return [column for column in columns if not is_copy(column)]


def _stands_out(column: Column) -> bool:
    """With no other record to compare with, a value must be told from the template by its look."""
    features = column.features
    if (
        features["boilerplate"]
        or features["hidden"]
        or features["cut"]
        or (features["blocks"] > 1 and not features.get("take_each"))
    ):
        return False
    is_typed = any(features.get(f"is_{kind}") for kind in ("price", "date", "phone", "address"))
    is_prose = features["length"] > 60 and features["paragraph"]
    is_list = features.get("take_each") and features["list_item"] and not features["holds_link"]
    return bool(
        column.label
        or features["heading"] == 6
        or is_typed
        or is_prose
        or is_list
        or column.score > 0.15
    )


def _least_to_repeat(column: Column, overlapped: list[Column], limits: Limits) -> float:
    """Several values run together, or a value with its label, are seldom what anyone wants."""
    features = column.features
    if any(_is_within(column, other) for other in overlapped):
        return 1
    is_wider = column.source == Source(column.source.slot) and any(
        len(column.slots) < len(o.slots) for o in overlapped
    )
    is_untidy = features["holds_label"] or (is_wider and features["blocks"] > 1)
    return limits.least_repeating * (limits.untidy if is_untidy else 1)


def _worth(column: Column, limits: Limits) -> float:
    features = column.features
    is_value = features["length"] < LONGEST_SHORT_VALUE and not features["holds_label"]
    is_content = not (features["boilerplate"] or features["hidden"] or features["aside"])
    is_plain = column.source.cut in {"", "label"} and is_value and is_content
    if column.source.take == "title":
        return limits.least_repeating
    return column.score + limits.labelled * features["filled"] * (is_plain and bool(column.label))


def _is_within(column: Column, other: Column) -> bool:
    return all(other.values.get(row) == value for row, value in column.values.items())


def _signs_of_boilerplate(column: Column) -> float:
    return column.features["control"] + (column.features["constant"] and not column.label)


def _is_split_among(column: Column, overlapped: list[Column]) -> bool:
    """Whether entries of a list of varying length are kept one by one, which loses later ones."""
    entries = [other for other in overlapped if len(other.slots) > len(column.slots)]
    return (
        len(entries) > 1
        and column.features["entries"] > 2
        and bool(column.features["entries_vary"])
    )


def _is_entry_of(column: Column, overlapped: list[Column]) -> bool:
    """Whether a column is only the nth entry of a list of varying length that is kept."""
    return column.source.take == "text" and any(
        other.source.take == "each"
        and (other.features["entries_vary"] or other.features["rows"] == 1)
        and 2 * other.score > column.score
        and not other.features.get("is_price")
        and len(other.slots) < len(column.slots)
        for other in overlapped
    )


def is_cell(column: Column) -> bool:
    """Whether a column is one of a table with headers, or a member of JSON objects."""
    if column.source.cut or column.source.take not in {"text", "each"}:
        return False
    if column.part.page.json is not None:
        return column.source.take == "each" or column.features["least_nodes"] == 1
    in_cell = len(column.slots) > 1 and column.slots[1].key.startswith("#") and column.top <= 1
    is_one_value = column.source.take == "text" and column.features["blocks"] < 2
    return in_cell and is_one_value and bool(column.label)


def _leaves(column: Column, slots: dict[int, Slot]) -> set[int]:
    """Return the innermost slots that a column's text comes from."""
    found = set()
    for source in column.sources:
        slot = slots.get(source.slot)
        waiting = [] if slot is None else _taken(source, slot)
        for each in waiting:
            waiting += each.children
            if not each.children:
                found.add(each.number)
    return found


def _taken(source: Source, slot: Slot) -> list[Slot]:
    if source.take == "each":
        return [child for child in slot.children if kind_of(child) == source.kind]
    if source.take == "after":
        return [child for child in slot.children if child.key == source.kind]
    if source.take == "own":
        return [child for child in slot.children if child.tag == TEXT]
    return [slot]
