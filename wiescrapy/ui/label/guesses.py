"""What the wrapper makes of a page, beside its labels, and which page to label next."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic

from wiescrapy.errors import InputError
from wiescrapy.records.templates.shape import RADIUS, jaccard_distance, shape_of
from wiescrapy.ui.label.sheets import Record, Sheet
from wiescrapy.ui.label.view import number_elements
from wiescrapy.unlabelled.proposals import propose
from wiescrapy.values.shapes import shape_of_text
from wiescrapy.wrapper import Extraction, Wrapper
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.schema import leaves

_LOOKING_SECONDS = 1.0
_PAGES_COMPARED = 5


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
) -> Sheet | None:
    """Return the unlabelled page that the wrapper is least sure of, of those read in a second."""
    numbers = [number for number, sheet in enumerate(sheets) if not sheet.labels]
    random.Random(0).shuffle(numbers)
    deadline, sureness = monotonic() + _LOOKING_SECONDS, {}
    for number in numbers:
        with suppress(InputError):  # an unreadable file says so when it is opened
            sureness[number] = _sureness(wrapper.read(sheets[number].page), len(wrapper.fields))
        if monotonic() > deadline or is_outdated():
            break
    return sheets[min(sureness, key=sureness.__getitem__)] if sureness else None


def doubt(wrapper: Wrapper, sheet: Sheet, sheets: Sequence[Sheet]) -> Record | None:
    """Return the least sure record's number, and the field in it that is least like the labels."""
    extraction = wrapper.read(sheet.page, typed=False)
    if not extraction.records:
        return None
    labelled = (record for each in sheets for record in each.labels.records)
    usual = {(field, shape_of_text(text)) for each in labelled for field, text in leaves(each)}

    def oddness(record: Record, field: str) -> int:
        values = list(leaves({field: record[field]})) if field in record else []
        return (
            any((name, shape_of_text(text)) not in usual for name, text in values) if values else 2
        )

    _, _, number, field = min(
        (confidence * len(record), -oddness(record, field), number, field)
        for number, (record, confidence) in enumerate(
            zip(extraction.records, extraction.confidences, strict=True)
        )
        for field in wrapper.fields
    )
    return {"record": number, "field": field}


def found(sheet: Sheet, sheets: Sequence[Sheet], choice: int) -> Record:
    """Return the columns that a page gives with no labels, and what else it offers."""
    page, like = sheet.page, []
    shape, numbers = shape_of(page.root), number_elements(page)
    for other in sheets[:_PAGES_COMPARED]:
        with suppress(InputError):
            if other is not sheet and jaccard_distance(shape, shape_of(other.page.root)) <= RADIUS:
                like.append(other.page)
    proposal = propose(page, like, choice, lists=not sheet.own)
    return {
        "options": proposal.options,
        "columns": [
            {
                "name": name,
                "isChosen": is_chosen,
                "values": values,
                "elements": {row: numbers[element] for row, element in elements.items()},
            }
            for name, is_chosen, values, elements in proposal.columns
        ],
    }


def _sureness(extraction: Extraction, fields: int) -> float:
    if not extraction.records:
        # Giving nothing is never very sure: the user chose these pages.
        return (1 - extraction.fit) / 2
    filled = min(map(len, extraction.records)) / fields
    return min(extraction.confidences) * filled
