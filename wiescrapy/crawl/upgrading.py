"""A baseline that release 0.1.0 read with no labels, whose records are read otherwise today.

Such a record is compared with today's by what the two say, once. If that is the same, today's takes
its place in the baseline, so that the upgrade alone is no change.
"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from wiescrapy.records import UNPARSED, Record, flatten, own_fields
from wiescrapy.store import Sighting, Store
from wiescrapy.values.agreement import agree, completes

_MARKER = "no-label readings"
_MOST_COMPARED, _MOST_WITH_ONE_VALUE = 5, 200
_NOT_A_WORD = re.compile(r"\W+")
_NOT_A_DIGIT = re.compile(r"\D")


def note_readings(store: Store, reads_without_labels: bool) -> None:
    """Mark a state's records as outdated, the first time that this release opens it."""
    if store.runs.load(_MARKER) is None:
        if reads_without_labels:
            store.history.outdate()
        store.runs.save({_MARKER: b"2"})


class OutdatedRecords:
    def __init__(self, store: Store) -> None:
        self._history = store.history
        self._records = {number: json.loads(data) for number, data in store.history.outdated()}
        self._by_value: dict[str, list[int]] = defaultdict(list)
        for number, record in self._records.items():
            for key in _keys(record):
                self._by_value[key].append(number)

    def __bool__(self) -> bool:
        return bool(self._records)

    def renew(self, records: Sequence[Record], sightings: Sequence[Sighting]) -> None:
        renewed = {}
        for record, sighting in zip(records, sightings, strict=True):
            shared = Counter[int]()
            for key in _keys(record):
                if len(numbers := self._by_value.get(key, ())) <= _MOST_WITH_ONE_VALUE:
                    shared.update(number for number in numbers if number in self._records)
            for number, _ in shared.most_common(_MOST_COMPARED):
                if say_the_same(self._records[number], record):
                    del self._records[number]
                    renewed[number] = sighting
                    break
        self._history.renew(renewed)


def _keys(record: Record) -> set[str]:
    values = [record.get("_url"), *flatten(own_fields(record)).values()]
    return {_NOT_A_WORD.sub("", str(value))[-60:] for value in values}


def say_the_same(old: Record, new: Record) -> bool:
    """Whether no column of both has changed, and the two have most of their values in common."""
    before, now = flatten(own_fields(old)), flatten(own_fields(new)) | new.get(UNPARSED, {})
    kept = {name for name in now if any(_readings(before, name, now[name]))}
    differing = [name for name in now.keys() & before.keys() - kept if now[name] is not None]
    return not differing and 2 * len(kept) >= min(len(before), len(now)) and bool(kept)


def _readings(before: Record, name: str, value: Any) -> Iterator[bool]:
    """Yield whether each old column that could have held a value did hold it."""
    # A price may come down to another column's, so an amount counts only in its own.
    is_figure = name in before and sum(map(str.isalpha, str(value))) < 4
    for old in [before[name]] if is_figure else before.values():
        # Raised cents were run into the units.
        has_same_digits = (
            _digits(old) == _digits(value) != "" and is_figure and isinstance(old, str)
        )
        is_part = completes(old, value, True) or completes(value, old, True)
        yield agree(old, value) or has_same_digits or (is_part and not is_figure)


def _digits(value: Any) -> str:
    return _NOT_A_DIGIT.sub("", f"{value:.2f}" if isinstance(value, float) else str(value))
