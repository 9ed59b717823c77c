"""One record from a list's record and that of its detail page."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from wiescrapy.records import ADDED_FIELDS, UNPARSED, Record, own_fields
from wiescrapy.values.agreement import agree, completes

JOIN_FIELDS = ("_list_url", "_unjoined")

Halves = tuple[Record, Sequence[Record]]
"""A list's record, and the records of its detail page."""

_MOSTLY = 0.7
_DULL_NAME = re.compile(r"(?:text|number|amount)(?:_\d+)?")
_SHORTEST_TELLING = 4
_LONGEST_COMPLETION = 4
"""An article is not its excerpt's column, though it begins with it."""


def place_columns(pairs: Sequence[Halves], known: Mapping[str, str]) -> dict[str, str]:
    """Return the joined record's name for each column of the detail pages that is not yet `known`.

    A column that agrees with one of the list's in most records is that column. Another one whose
    name the list has used gets a name of its own, as `page_title`.
    """
    rows = [(own_fields(listed), _values(own)) for listed, own in pairs]
    listed_names = dict.fromkeys(name for listed, _ in rows for name in listed)
    placed: dict[str, str] = {}
    own_names = dict.fromkeys(name for _, own in rows for name in own if name not in known)
    for name in sorted(own_names, key=lambda each: each not in listed_names):
        homes = {**known, **placed}
        taken = set(homes.values())
        rivals = {
            homes[n]
            for _, own in rows
            for n in own
            if n in homes and own.get(name, own[n]) != own[n]
        }
        free = sorted((n for n in listed_names if n not in rivals), key=lambda each: each != name)
        same = next((each for each in free if _are_one_column(rows, each, name)), None)
        own = name
        while same is None and (own in listed_names or own in taken):
            own = f"page_{own}"
        placed[name] = same or own
    return placed


def _are_one_column(rows: list[tuple[Record, Record]], listed_name: str, name: str) -> bool:
    both = [(a[listed_name], b[name]) for a, b in rows if listed_name in a and name in b]
    both = [pair for pair in both if not any(value in (None, "", []) for value in pair)]
    if listed_name == name and not both:
        return not _DULL_NAME.fullmatch(name)
    if listed_name != name:
        # Small numbers and constants agree by chance.
        values = {str(listed) for listed, _ in both if len(str(listed)) >= _SHORTEST_TELLING}
        is_far_longer = any(len(str(b)) > _LONGEST_COMPLETION * len(str(a)) for a, b in both)
        both = both if len(values) >= min(2, len(rows)) and not is_far_longer else []
    agreeing = sum(
        agree(*pair) or completes(pair[1], pair[0], listed_name == name) for pair in both
    )
    return bool(both) and agreeing >= _MOSTLY * len(both)


def joined(listed: Record, own: Sequence[Record], names: Mapping[str, str] | None) -> Record:
    """Return the whole record. Several records on the detail page become its field `items`.

    `names` is from `place_columns`. Without it, a name means the same on both pages.
    """
    first, record = own[0], own_fields(listed)
    unparsed = dict(listed.get(UNPARSED, {}))
    for name, value in _values(own).items():
        name = name if names is None else names[name]
        before = record.get(name)
        if value in (None, "", []):
            record.setdefault(name, value)
        elif before in (None, "", []) or _replaces(value, before, names is None):
            record[name] = value
            unparsed.pop(name, None)
    if len(own) == 1:
        renamed = (((names or {}).get(n, n), text) for n, text in first.get(UNPARSED, {}).items())
        unparsed |= dict(renamed)
    added = {name: value for name, value in (listed | first).items() if name in ADDED_FIELDS}
    added.pop(UNPARSED, None)
    if "_confidence" in listed and "_confidence" in first:
        added["_confidence"] = round(listed["_confidence"] * first["_confidence"], 3)
    return (
        record | ({UNPARSED: unparsed} if unparsed else {}) | added | {"_list_url": listed["_url"]}
    )


def _replaces(value: Any, listed: Any, is_named_by_user: bool) -> bool:
    """The detail page's value wins, unless that changes a column's type or cuts a text short."""
    if is_named_by_user:
        return True
    is_alike = type(value) is type(listed) or {type(value), type(listed)} == {int, float}
    return is_alike and (value == listed or not completes(listed, value, anywhere=False))


def _values(own: Sequence[Record]) -> Record:
    return own_fields(own[0]) if len(own) == 1 else {"items": [own_fields(each) for each in own]}


def unjoined(listed: Record, cause: str) -> Record:
    """Return a half that stays alone, marked with the reason."""
    return {**listed, "_unjoined": cause}
