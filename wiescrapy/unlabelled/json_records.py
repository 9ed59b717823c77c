"""The records in JSON, as they are: with their keys, paths and types."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from wiescrapy.page import Page
from wiescrapy.records import ADDED_FIELDS, Record, flatten
from wiescrapy.unlabelled.concepts import head_of

_DEEPEST, _ITEMS_LOOKED_AT = 12, 20
_ITEMS = re.compile(
    r"data|items|results?|rows|records|hits|entries|features|docs|edges|nodes|values?|list|content"
)
"""Keys that say only that the records are here."""
_HEADERS = ("columns", "fields", "headers", "header", "cols", "column_names", "keys")
_PAGING = re.compile(r"total|count|page|next|cursor|offset|limit|more", re.IGNORECASE)
_FRAME = re.compile(
    r"menu|nav|link|facet|filter|crumb|error|warning|locale|lang|i18n|translat|message|config|route"
    r"|footer|header|column|field|include|meta",
    re.IGNORECASE,
)
_LEAST_MEMBERS_OF_A_THING = 3


class Address(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where the records are in a response, or in the scripts of a page."""

    path: tuple[str | int, ...]
    is_list: bool = True

    def read(self, page: Page) -> list[Record] | None:
        """Return the records, or None if the page has nothing of the kind there."""
        holder, value = None, _data_of(page)
        for step in self.path:
            try:
                holder, value = value, value[step]
            except (LookupError, TypeError):
                return None
        objects = _objects(value, holder) if self.is_list else [value]
        if objects is None or not all(isinstance(each, dict) for each in objects):
            return None
        if not self.is_list and _addresses(page)[:1] != [self]:
            return None  # an error's reply is an object too
        return [record for each in objects if (record := _record(each))]


class _Found(NamedTuple):
    weight: float
    address: Address


def _data_of(page: Page) -> Any:
    return page.json if page.json is not None else page.data.scripts


def find_json(page: Page) -> list[tuple[Address, list[Record]]]:
    """Return the sets of records in a response or in a page's scripts, the likeliest first."""
    found = ((address, address.read(page)) for address in _addresses(page)[:5])
    return [(address, records) for address, records in found if records]


def _addresses(page: Page) -> list[Address]:
    data = _data_of(page)
    lists = sorted(_lists(data, None, ()), key=lambda each: -each.weight)
    if page.json is None:
        return [each.address for each in lists if each.weight > 0]
    path = _path_of_thing(data)
    main = [each.address for each in lists if not _is_part_of_a_thing(each.address, data, path)]
    parts = [each.address for each in lists if each.address not in main]
    thing = [] if path is None else [Address(path, is_list=False)]
    return main + thing + parts


def _lists(value: Any, holder: Any, path: tuple[str | int, ...]) -> Iterator[_Found]:
    if len(path) > _DEEPEST or not isinstance(value, dict | list):
        return
    if objects := _objects(value, holder, only_some=True):
        keys = " ".join(step for step in path[-2:] if isinstance(step, str))
        members = len(flatten(objects[0]))
        variety = len({json.dumps(each)[:200] for each in objects}) / len(objects)
        count = len(value) if isinstance(value, list) else len(objects)
        weight = count * min(members, 12) * variety * (0.02 if _FRAME.search(keys) else 1)
        yield _Found(
            weight * (3 if _ITEMS.fullmatch(str(path[-1:] and path[-1])) else 1), Address(path)
        )
        if len(objects) > 1:
            return
    inner = value.items() if isinstance(value, dict) else enumerate(value[:_ITEMS_LOOKED_AT])
    for step, each in inner:
        yield from _lists(each, value, (*path, step))


def _objects(value: Any, holder: Any, only_some: bool = False) -> list[Any] | None:
    """Return a list's objects. It may be rows with their columns apart, or keyed by their ids."""
    most = _ITEMS_LOOKED_AT if only_some else None
    if isinstance(value, dict):
        return _by_column(value, most) or _by_key(value, most)
    if not isinstance(value, list):
        return None
    items = [each for each in value[:most] if each is not None]
    if all(isinstance(each, dict) for each in items):
        return items
    if not all(isinstance(each, list) for each in items):
        return [{"value": each} for each in items] if holder is None else None
    names = _column_names(holder, max(map(len, items)))
    if names is None and holder is None:
        is_headed = len(items) > 1 and _are_names(items[0])
        width = range(1, max(map(len, items)) + 1)
        names = items.pop(0) if is_headed else []
        names += [f"column_{number}" for number in width][len(names) :]
    return None if names is None else [dict(zip(names, row, strict=False)) for row in items]


def _are_names(row: list[Any]) -> bool:
    is_wording = all(isinstance(each, str) and each[:1].isalpha() for each in row)
    return is_wording and len(set(row)) == len(row)


def _column_names(holder: Any, width: int) -> list[str] | None:
    if not isinstance(holder, dict):
        return None
    for place in (holder, *(each for each in holder.values() if isinstance(each, dict))):
        for given in (place[key] for key in place if key.lower() in _HEADERS):
            if isinstance(given, list) and len(given) == width:
                names = [_name_in(each) for each in given]
                return [n if n not in names[:at] else f"{n}_{at + 1}" for at, n in enumerate(names)]
    return None


def _name_in(column: Any) -> str:
    if isinstance(column, dict):
        keys = (key for key in ("name", "id", "field", "label", "title") if key in column)
        return str(column.get(next(keys, ""), "column"))
    return str(column)


def _by_column(value: dict[str, Any], most: int | None) -> list[Any] | None:
    columns = list(value.values())
    if len(columns) < 2 or not all(isinstance(each, list) and len(each) > 1 for each in columns):
        return None
    if len(set(map(len, columns))) > 1 or any(isinstance(c[0], dict | list) for c in columns):
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)][:most]


def _by_key(value: dict[str, Any], most: int | None) -> list[Any] | None:
    items = list(value.items())[:most]
    if len(items) < 2 or not all(isinstance(each, dict) and len(each) > 1 for _, each in items):
        return None
    first = items[0][1].keys()
    if any(2 * len(first & each.keys()) <= len(first | each.keys()) for _, each in items):
        return None
    if len(items) < 3 and not all(any(map(str.isdigit, key)) for key, _ in items):
        return None  # as `billing` and `shipping` are
    has_key = all(key in map(str, each.values()) for key, each in items)
    return [
        each if has_key else {"key_" if "key" in each else "key": key, **each}
        for key, each in items
    ]


def _path_of_thing(data: Any) -> tuple[str | int, ...] | None:
    """Return the path to the one object that a reply describes, through its envelope."""
    path: tuple[str | int, ...] = ()
    while isinstance(data, dict) and not _is_thing(data):
        inner = [
            key for key, each in data.items() if isinstance(each, dict) and not _FRAME.search(key)
        ]
        is_empty_list = any(each == [] and not _FRAME.search(key) for key, each in data.items())
        if is_empty_list or {"error", "errors"} & {key for key in data if data[key]}:
            return None
        plain = sum(not isinstance(each, dict | list) for each in data.values())
        if len(inner) != 1 or plain > _LEAST_MEMBERS_OF_A_THING:
            break
        path, data = (*path, inner[0]), data[inner[0]]
    return path if isinstance(data, dict) else None


def _is_thing(data: dict[str, Any]) -> bool:
    plain = [key for key, each in data.items() if not isinstance(each, dict | list)]
    plain = [key for key in plain if not _PAGING.search(key)]
    is_named = any(head_of(key) in {"title", "sku"} and key != "code" for key in plain)
    return is_named and len(plain) >= _LEAST_MEMBERS_OF_A_THING - (
        "id" in plain or "price" in plain
    )


def _is_part_of_a_thing(address: Address, data: Any, thing: tuple[str | int, ...] | None) -> bool:
    """Whether a list is a member of the one object, as its reviews are."""
    if thing is None:
        return False
    keys = [step for step in address.path if isinstance(step, str)]
    if keys and _FRAME.search(keys[-1]):
        return True
    for step in thing:
        data = data[step]
    is_paged = any(_PAGING.match(key) for key in data) and len(address.path) == len(thing) + 1
    is_the_data = bool(keys) and bool(_ITEMS.fullmatch(keys[-1])) and (is_paged or "id" not in data)
    return _is_thing(data) and address.path != thing and not is_the_data


def _record(value: dict[str, Any]) -> Record:
    """An inner object's members are named by their paths, as `geo.lat`."""
    return {f"{key}_" if key in ADDED_FIELDS else key: v for key, v in flatten(value).items()}
