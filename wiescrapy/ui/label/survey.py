"""A look at the other pages: which to label next, and what the last change has cost."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from time import monotonic
from typing import NamedTuple

from wiescrapy.crawl.summary import counted
from wiescrapy.errors import InputError
from wiescrapy.records import Record
from wiescrapy.ui.label.jobs import State
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.values.shapes import shape_of_text
from wiescrapy.wrapper import Wrapper
from wiescrapy.wrapper.schema import leaves

_LOOKING_SECONDS = 1.5
_LEAST_PAGES = 5
_LEAST_KEPT = 0.9


class _Yield(NamedTuple):
    rows: int
    filled: Counter[str]
    sureness: float


def survey(labelling: Labelling, sheet: Sheet, is_outdated: Callable[[], bool]) -> Record:
    """Read as many pages as a moment allows, this one first."""
    job = labelling.jobs[sheet.own]
    if (wrapper := labelling.wrapper(sheet.own)) is None:
        return {"page": None, "warning": ""}
    before = labelling.before[1] if labelling.before and labelling.before[0] == sheet.own else None
    others = [each for each in labelling.of_kind(sheet.own) if each is not sheet]
    random.Random(0).shuffle(others)
    deadline, read = monotonic() + _LOOKING_SECONDS, {}
    for each in (each for each in (sheet, *others) if not job.state.of(each).is_nothing):
        with suppress(InputError):  # an unreadable file says so when it is opened
            read[each] = _yield(before or wrapper, each), _yield(wrapper, each)
        if (monotonic() > deadline and len(read) >= _LEAST_PAGES) or is_outdated():
            break
    rejected = sum(len(job.state.of(each).reject) for each in read)
    answer = {"page": None, "warning": _loss(list(read.values()), wrapper.fields, rejected)}
    if unlabelled := [each for each in read if not job.state.of(each)]:
        least = min(unlabelled, key=lambda each: read[each][1].sureness)
        doubt = _doubt(wrapper, least, job.state)
        return answer | {"page": labelling.sheets.index(least), "doubt": doubt}
    return answer


@lru_cache(maxsize=1024)
def _yield(wrapper: Wrapper, sheet: Sheet) -> _Yield:
    found = wrapper.read(sheet.page)
    if not found.records:
        # Giving nothing is never very sure: the user chose these pages.
        return _Yield(0, Counter(), (1 - found.fit) / 2)
    fullness = min(map(len, found.records)) / len(wrapper.fields)
    filled = Counter(name for record in found.records for name in record)
    return _Yield(len(found.records), filled, min(found.confidences) * fullness)


def _loss(pairs: list[tuple[_Yield, _Yield]], fields: list[str], rejected: int) -> str:
    counts = {"rows": [sum(each[side].rows for each in pairs) for side in (0, 1)]}
    for name in fields:
        counts[f"values of {name}"] = [sum(p[side].filled[name] for p in pairs) for side in (0, 1)]
    for what, (before, after) in counts.items():
        if after + rejected < _LEAST_KEPT * before:
            pages = counted(len(pairs), "page")
            return f"the last change took the {what} on {pages} from {before} down to {after}."
    return ""


def _doubt(wrapper: Wrapper, sheet: Sheet, state: State) -> Record | None:
    """Return the least sure row's number, and the field in it that is least like the labels."""
    extraction = wrapper.read(sheet.page, typed=False)
    if not extraction.records:
        return None
    labelled = (record for labels in state.labels.values() for record in labels.records)
    usual = {(field, shape_of_text(text)) for each in labelled for field, text in leaves(each)}

    def oddness(record: Record, field: str) -> int:
        values = list(leaves({field: record[field]})) if field in record else []
        return (
            any((n, shape_of_text(str(text))) not in usual for n, text in values) if values else 2
        )

    _, _, number, field = min(
        (confidence * len(record), -oddness(record, field), number, field)
        for number, (record, confidence) in enumerate(
            zip(extraction.records, extraction.confidences, strict=True)
        )
        for field in wrapper.fields
    )
    return {"row": number, "field": field}
