"""What every part agrees on about a record."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]

UNPARSED = "_unparsed"
ADDED_FIELDS = frozenset(
    {"_url", "_relevance", "_references", "_confidence", "_wrapper", "_source", "_type"}
    | {"_list_url", "_unjoined", "_change", "_was", UNPARSED}
)


def own_fields(record: Mapping[str, Any]) -> Record:
    """Return a record without the fields that wiescrapy adds. JSON's `_id` is not one."""
    return {name: value for name, value in record.items() if name not in ADDED_FIELDS}


def flatten(record: Mapping[str, Any], prefix: str = "") -> Record:
    """Return a record with a field for each value of a nested one, such as `price.amount`."""
    flat: Record = {}
    for name, value in record.items():
        nested = flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {}
        # A field of the user's may be named `price.amount` already.
        if nested and not nested.keys() & {prefix + str(other) for other in record}:
            flat |= nested
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
