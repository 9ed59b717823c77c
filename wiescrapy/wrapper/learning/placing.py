"""Finding each example value on its page, or saying which is not there."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from wiescrapy.errors import InputError
from wiescrapy.records.models import Linear
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.learning.alignment import Placed, align
from wiescrapy.wrapper.learning.layout import Fragment
from wiescrapy.wrapper.learning.occurrences import PageIndex
from wiescrapy.wrapper.schema import Column, Labelled, label


class ValueNotOnPage(InputError):
    def __init__(self, message: str, example: Example):
        super().__init__(message)
        self.example = example


def place_examples(
    examples: Sequence[Example],
    columns: Sequence[Column],
    weights: Linear,
    indexes: Sequence[PageIndex] = (),
) -> list[Fragment]:
    indexes = indexes or [PageIndex(example.page) for example in examples]
    pages, rejects = [], []
    for example, index in zip(examples, indexes, strict=True):
        records = [label(dict(record), columns) for record in example.records]
        records = [record for record in records if record.values]
        for record in records:
            _check_found(example, index, record)
        pages.append((index, records))
        wrong = [label(dict(record), columns) for record in example.reject]
        rejects.append([r for r in wrong if r.values and all(index.find(t) for _, t in r.texts())])
    placed = align(pages, weights)
    return [
        Fragment(index, index.page.root, _distinct(records), example.complete, rejected)
        for example, index, records, wrong in zip(examples, indexes, placed, rejects, strict=True)
        for rejected in [_place_rejected(pages, index, wrong, weights)]
    ]


def _place_rejected(
    pages: list[tuple[PageIndex, list[Labelled]]],
    index: PageIndex,
    wrong: list[Labelled],
    weights: Linear,
) -> list[Placed]:
    return [align([*pages, (index, [record])], weights)[-1][0] for record in wrong[:20]]


def _distinct(records: list[Placed]) -> list[Placed]:
    """Drop a record that is labelled twice, and sort the rest into page order."""
    places = {frozenset(o.place for _, o in record.occurrences()): record for record in records}
    return sorted(places.values(), key=lambda record: (record.pivot.tick, record.pivot.start))


def _check_found(example: Example, index: PageIndex, record: Labelled) -> None:
    for column, text in record.texts():
        if not index.find(text):
            nearest = index.nearest(text)
            hint = f"The nearest text there is {nearest!r}." if nearest else "It has no such text."
            items = [item.strip() for item in re.split("[,;|]", text)]
            if len(items) > 1 and all(map(index.find, items)):
                hint += f" Write several values as a list: {json.dumps(items, ensure_ascii=False)}."
            raise ValueNotOnPage(
                f"{example.name}: the value {text[:200]!r} of the field {column.name!r} is not "
                f"on the page. {hint} Copy the value as the page has it.",
                example,
            )
