"""The columns that a page's text adds to what its markup, or its article, already gives."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from wiescrapy.records import Record, own_fields
from wiescrapy.records.columns import Column, Value
from wiescrapy.unlabelled.concepts import head_of
from wiescrapy.unlabelled.selection import MOSTLY, containment
from wiescrapy.values.numbers import read_number

_LEAST_WORTH_BESIDE_PROSE, _LONGEST_BESIDE_PROSE = 0.2, 80
_NOT_OF_THE_THING = re.compile(
    r"^(?:reviews?|comment|mainEntityOfPage|isPartOf|potentialAction|breadcrumb|isRelatedTo"
    r"|isSimilarTo)(?:$|\.)|(?:best|worst)Rating$|itemReviewed"
)
_H1 = 6
_NEVER_REPLACED = frozenset({"price", "currency", "availability", "image", "sku", "gtin", "text"})
_SAID_ALREADY = {"title": {"name", "title", "headline"}, "description": {"text"}}


def clutter(marked: Sequence[Record]) -> list[str]:
    """Return the properties that repeat an earlier one, or that are not about the thing itself."""
    left_out, seen = [], []
    for key in dict.fromkeys(key for record in marked for key in own_fields(record)):
        values = [str(record.get(key, "")) for record in marked]
        is_copy = values in seen and min(map(len, filter(None, values)), default=0) > 3
        left_out += [key] * bool(is_copy or _NOT_OF_THE_THING.search(key))
        seen.append(values)
    return left_out


def supplement(
    named: Mapping[str, Column], marked: Sequence[Record], is_article: bool
) -> dict[str, Column]:
    """Return the columns that say more. One that completes a marked value takes over its name."""
    keys = dict.fromkeys(key for record in marked for key in record)
    known = {key: {n: _text(r[key]) for n, r in enumerate(marked) if key in r} for key in keys}
    is_prose = is_article or "ingredients" in known
    kept: dict[str, Column] = {}
    for name, column in named.items():
        if not column.slots:
            # The price serves the pages whose markup has none.
            kept |= (
                {name: column} if (name not in known or name == "price") and not is_prose else {}
            )
            continue
        key, relation = _counterpart(name, column, known, marked)
        if is_article and name == "title" and column.features["heading"] == _H1:
            kept[name] = column
        elif relation == "completes" and not is_prose and key not in {*_NEVER_REPLACED, *kept}:
            kept[key] = column
        elif relation or (is_prose and not _adds_to_prose(name, column, known)):
            continue
        else:
            own = "stock" if name == "availability" and "stock" not in named else f"page_{name}"
            kept[own if name in known else name] = column
    return kept


def _adds_to_prose(name: str, column: Column, known: Mapping[str, Any]) -> bool:
    """An article or a recipe has its text already: only short values that are fields add to it."""
    features = column.features
    is_said = name in known or not _SAID_ALREADY.get(head_of(name), set()).isdisjoint(known)
    if is_said or features["length"] > _LONGEST_BESIDE_PROSE:
        return False
    if features.get("label_colon") or features.get("label_tag"):
        return True
    is_field = features.get("label_row") or column.worth >= _LEAST_WORTH_BESIDE_PROSE
    return features["rows"] > 1 and bool(is_field)


def _counterpart(
    name: str, column: Column, known: Mapping[str, dict[int, Value]], marked: Sequence[Record]
) -> tuple[str, str]:
    """Return the key with the same values, and whether the column `repeats` or `completes` it."""
    head = head_of(name)
    for key in sorted(known, key=lambda each: head_of(each) != head):
        is_akin = key == name or head_of(key) == head != ""
        inside, around = containment(column.values, known[key])
        if is_akin and around >= MOSTLY and column.values != known[key]:
            is_alike = column.is_list or not any(isinstance(r.get(key), list) for r in marked)
            is_text = all(isinstance(r.get(key, ""), str | list) for r in marked)
            return key, "completes" if is_alike and is_text else "repeats"
        if is_akin and head == "title" and inside >= MOSTLY and column.features["heading"]:
            return key, "completes"  # markup often adds the site's name
        if key == "availability" and column.features.get("is_stock", 0) >= MOSTLY:
            return (key, "repeats") if not column.features["digits"] else ("", "")
        is_telling = is_akin or column.features["length"] > 3
        if inside >= MOSTLY and is_telling and (is_akin or around >= MOSTLY):
            return key, "repeats"
        if is_akin and _are_same_numbers(column, key, marked):
            return key, "repeats"
    return "", ""


def _are_same_numbers(column: Column, key: str, marked: Sequence[Record]) -> bool:
    pairs = [(str(value), marked[row].get(key)) for row, value in column.values.items()]
    numbers = [(read_number(text), read_number(str(other))) for text, other in pairs]
    return sum(one is not None and one == other for one, other in numbers) >= MOSTLY * len(pairs)


def _text(value: Any) -> Value:
    return list(map(str, value)) if isinstance(value, list) else str(value)
