"""One record from a list's record and that of its own page."""

from __future__ import annotations

from collections.abc import Sequence

from wiescrapy.records import Record, own_fields

ADDED_FIELDS = ("_list_url", "_unjoined")


def joined(listed: Record, own: Sequence[Record], *, same_names: bool) -> Record:
    """Return the whole record. Several records on the own page become its field `items`.

    With `same_names` a name means the same on both pages, and the own page's value wins. Otherwise
    a value that differs from the list's gets a field of its own, as `page_title`.
    """
    first = own[0]
    values = own_fields(first) if len(own) == 1 else {"items": [own_fields(each) for each in own]}
    record = own_fields(listed)
    for name, value in values.items():
        if value in (None, "", []):
            record.setdefault(name, value)
        elif same_names or _completes(value, record.get(name)):
            record[name] = value
        elif not _completes(record[name], value):
            record[f"page_{name}"] = value
    added = {name: value for name, value in (listed | first).items() if name.startswith("_")}
    if "_confidence" in listed and "_confidence" in first:
        added["_confidence"] = round(listed["_confidence"] * first["_confidence"], 3)
    return {**record, **added, "_list_url": listed["_url"]}


def unjoined(listed: Record, cause: str) -> Record:
    """Return a half that stays alone, marked with the reason."""
    return {**listed, "_unjoined": cause}


def _completes(value: object, shorter: object) -> bool:
    """Return whether a value says all that another does, as a title that a list cuts short."""
    return shorter in (None, "", []) or str(shorter).rstrip(".… ") in str(value)
