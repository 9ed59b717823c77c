"""What the wrapper makes of a page, beside its labels, and which page to label next."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic

from wiescrapy.errors import InputError
from wiescrapy.ui.label.sheets import Record, Sheet
from wiescrapy.ui.label.view import number_elements
from wiescrapy.wrapper import Extraction, Wrapper
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.schema import leaves

_LOOKING_SECONDS = 1.0


def guess(wrapper: Wrapper, sheet: Sheet) -> list[Record]:
    """Return each record found, with its places, and the labelled record that it is, if any."""
    page = sheet.page
    extraction, numbers = wrapper.read(page, typed=False), number_elements(page)
    guesses: list[Record] = [
        {
            "record": record,
            "confidence": confidence,
            "labelled": None,
            "places": [
                {"field": p.field, "text": p.text, "element": numbers.get(p.element)}
                for p in places
            ],
        }
        for record, confidence, places in zip(
            extraction.records, extraction.confidences, extraction.locations, strict=True
        )
    ]
    free = {number: _values(each["record"]) for number, each in enumerate(guesses)}
    for index, record in enumerate(sheet.labels.records):
        values = _values(record)
        shared = {number: len(values & found) for number, found in free.items()}
        best = max(shared, key=shared.__getitem__, default=None)
        if best is not None and 2 * shared[best] > len(values):
            guesses[best]["labelled"] = index
            guesses[best]["agrees"] = free.pop(best) == values
    return guesses


def _values(record: Record) -> set[tuple[str, str]]:
    return {(field, fold(text)) for field, text in leaves(record)}


def least_sure(
    wrapper: Wrapper, sheets: Sequence[Sheet], is_outdated: Callable[[], bool]
) -> int | None:
    """Return the unlabelled page that the wrapper is least sure of, of those read in a second."""
    numbers = [number for number, sheet in enumerate(sheets) if not sheet.labels]
    random.Random(0).shuffle(numbers)
    deadline, sureness = monotonic() + _LOOKING_SECONDS, {}
    for number in numbers:
        with suppress(InputError):  # an unreadable file says so when it is opened
            sureness[number] = _sureness(wrapper.read(sheets[number].page), len(wrapper.fields))
        if monotonic() > deadline or is_outdated():
            break
    return min(sureness, key=sureness.__getitem__, default=None)


def _sureness(extraction: Extraction, fields: int) -> float:
    if not extraction.records:
        # Giving nothing is never very sure: the user chose these pages.
        return (1 - extraction.fit) / 2
    filled = min(map(len, extraction.records)) / fields
    return min(extraction.confidences) * filled
