"""All that the labelling page shows of a page, as plain data."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress

from wiescrapy.errors import InputError
from wiescrapy.extractors.joining import joined
from wiescrapy.page import Element
from wiescrapy.records import Record, as_list, own_fields
from wiescrapy.ui.label import joins
from wiescrapy.ui.label.changes import type_of
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.reading import Reading
from wiescrapy.ui.label.view import number_elements
from wiescrapy.wrapper.schema import leaves

_MOST_OF_NEXT_PAGE = 50


def shown(labelling: Labelling, reading: Reading) -> Record:
    sheet, state, job = reading.sheet, reading.state, labelling.jobs[reading.sheet.own]
    is_draft = job.state.is_open and state.table is not None
    offer = state.table or (labelling.guess(sheet) if state.by_hand and not state.fields else None)
    rows, wrapper = _rows(reading), reading.wrapper
    names = [*state.fields, *(name for row in rows for name in own_fields(row["values"]))]
    saved = [job.examples] * bool(state.labels) + [job.output] * bool(labelling.wrapper(sheet.own))
    return {
        "page": labelling.sheets.index(sheet),
        "pages": [
            {"name": s.name, "labelled": s in labelling.jobs[s.own].state.labels, "own": s.own}
            for s in labelling.sheets
        ],
        "wasFetched": sheet.is_from_web,
        "revision": labelling.revision,
        "canUndo": bool(labelling.done),
        "canRedo": bool(labelling.undone),
        "canFinish": bool(labelling.wrapper()),
        "isDraft": is_draft,
        "isTable": state.table is not None,
        "isList": reading.is_list,
        "options": offer.options if offer else [],
        "choice": state.table.choice if state.table else 0,
        "hidden": list(state.table.hidden.items()) if state.table else [],
        "columns": [_column(reading, name) for name in dict.fromkeys(names)],
        "rows": rows,
        "labelled": len(reading.labels.records),
        "rejected": reading.labels.reject,
        "complete": reading.labels.complete,
        "next": None if is_draft else _next_page(labelling, reading),
        "joined": [
            own_fields(joined(row, own, None))
            for row, own in (joins.halves(labelling, wrapper) if sheet.own and wrapper else ())
        ],
        "problem": reading.problem,
        "saved": list(map(str, saved)),
    }


def _column(reading: Reading, name: str) -> Record:
    state = reading.state
    is_currency = name not in state.fields and name.removesuffix("_currency") in state.fields
    return {"name": name, "type": type_of(state, name), "isFixed": is_currency}


def _rows(reading: Reading) -> list[Record]:
    """The wrapper's rows, and after them any labelled record that it does not read."""
    found, numbers = reading.found, number_elements(reading.page)
    records_of = defaultdict(list)
    for number in range(len(reading.labels.records)):
        records_of[reading.row_of_record.get(number)].append(number)
    rows = [
        {
            "values": values,
            "confidence": confidence,
            "records": records_of[row],
            "labels": _labels(reading, row, records_of[row], numbers),
            "places": [
                {"field": place.field, "text": place.text, "element": numbers.get(place.element)}
                for place in found.locations[row]
                # A table knows the record that a link or a picture is in, and no more.
                if place.element is not reading.page.root
                and (place.attribute or "://" not in place.text)
            ],
        }
        for row, (values, confidence) in enumerate(
            zip(found.records, found.confidences, strict=True)
        )
    ]
    unread: Record = {"values": {}, "confidence": None, "places": []}
    return rows + [
        unread | {"records": [number], "labels": _labels(reading, None, [number], numbers)}
        for number in records_of[None]
    ]


def _labels(
    reading: Reading, row: int | None, records: list[int], numbers: dict[Element, int]
) -> list[Record]:
    return [
        {
            "record": number,
            "field": field,
            "entry": entry,
            "text": value,
            "element": None if (at := reading.element_of(value)) is None else numbers[at],
            "isRead": all(reading.is_read(row, *leaf) for leaf in leaves({field: value})),
        }
        for number in records
        for field, held in reading.labels.records[number].items()
        for entry, value in enumerate(as_list(held))
    ]


def _next_page(labelling: Labelling, reading: Reading) -> Record | None:
    sheets = labelling.of_kind(reading.sheet.own)
    following = sheets[(sheets.index(reading.sheet) + 1) % len(sheets)]
    if reading.wrapper and following is not reading.sheet:
        with suppress(InputError):
            records, number = (
                reading.wrapper.extract(following.page),
                labelling.sheets.index(following),
            )
            return {"page": number, "count": len(records), "rows": records[:_MOST_OF_NEXT_PAGE]}
    return None
