"""From a value that the user has picked and named, to the page's new labels."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from wiescrapy.page import Element, Page
from wiescrapy.records import Record, as_list
from wiescrapy.records.groups import Survey
from wiescrapy.ui.label.reading import Reading
from wiescrapy.ui.label.sheets import Labels
from wiescrapy.unlabelled.options import Option, find_options
from wiescrapy.wrapper.places import is_same_value, is_within
from wiescrapy.wrapper.schema import leaves


class Clash(NamedTuple):
    """The record has the field already, and the user must say what is meant."""

    answers: list[str]
    likeliest: str


class Pick:
    """Some values for one field. `current` is the labelled record that the user was in last."""

    def __init__(self, reading: Reading, field: str, values: list[str], current: int | None):
        self._reading, self._field, self._values = reading, field, values
        self._element = reading.element_of(values[0])
        self._row = row = reading.row_at(self._element)
        records, rows = reading.labels.records, reading.row_of_record
        if reading.state.table and row is None:
            own = [n for n in range(len(records)) if self._is_outside(records[n])]
        else:
            own = [n for n in rows if rows[n] == row and not self._is_outside(records[n])]
        self._is_in_its_row = row is not None and (bool(own) or bool(reading.state.table))
        if not reading.state.table:
            # A wrapper that reads one record may not have been shown the list yet.
            is_open = not own or len(reading.found.records) < 2
            own = (
                [] if current is None or current >= len(records) else [current] if is_open else own
            )
        self.record = next((n for n in own if field in records[n]), own[-1] if own else None)
        self._earlier = [] if self.record is None else as_list(records[self.record].get(field))
        if reading.state.table and row is not None and not self._earlier:
            self._earlier = as_list(reading.as_labels(row).get(field))

    def _is_outside(self, record: Record) -> bool:
        reading = self._reading
        places = (reading.element_of(text) for _, text in leaves(record))
        return bool(reading.state.table) and all(reading.row_at(each) is None for each in places)

    def clash(self, is_list: bool) -> Clash | None:
        page, value = self._reading.page, self._values[0]
        if not self._earlier or (
            self._reading.state.table and any(is_same_value(page, value, e) for e in self._earlier)
        ):
            return None
        is_fixed = self._reading.sheet.own or (self._reading.state.table and self._row is not None)
        answers = ["append", "replace"] if is_fixed else ["new", "append", "replace"]
        before, element = self._reading.element_of(self._earlier[-1]), self._element
        if not (is_fixed or self._is_in_same_record(before)):
            return Clash(answers, "new")
        if before is not None and element is not None and before is not element:
            is_list = is_list or page.class_paths[before] == page.class_paths[element]
        return Clash(answers, "append" if is_list else "replace")

    def _is_in_same_record(self, before: Element | None) -> bool:
        reading, element = self._reading, self._element
        if element is None or (reading.labels.complete and not reading.is_list):
            return True
        record = reading.labels.records[self.record or 0]
        if len(record) == 1 and before is not None:
            # One field does not show where its record ends, so the page's own lists must.
            return _item_around(reading.page, before) == _item_around(reading.page, element)
        if len(reading.found.records) > 1:
            return self._is_in_its_row
        places = [e for _, text in leaves(record) if (e := reading.element_of(text)) is not None]
        lineage = [places[0], *places[0].iterancestors()] if places else [reading.page.root]
        return is_within(element, next(e for e in lineage if all(is_within(p, e) for p in places)))

    def labels(self, is_list: bool, how: str) -> Labels:
        """Return the page's labels with the values in them, and note their `record`."""
        reading, labels = self._reading, self._reading.labels
        records, complete = [dict(record) for record in labels.records], labels.complete
        is_guessed = not reading.state.table and self._row is not None and not self._is_in_its_row
        if self.record is None or how == "new" or (is_guessed and not self._earlier):
            self.record = len(records)
            records.append(reading.as_labels(self._row or 0) if is_guessed else {})
            complete = not (labels.records or reading.state.table) and self._is_whole_page()
        earlier = self._earlier if how == "append" else []
        places = {(text, getattr(text, "place", "")): text for text in [*earlier, *self._values]}
        values = list(places.values())
        records[self.record][self._field] = values if is_list or earlier else values[0]
        return Labels(records, labels.reject, complete)

    def _is_whole_page(self) -> bool:
        page, element = self._reading.page, self._element
        if self._reading.sheet.own or self._reading.is_list:
            return self._reading.sheet.own
        is_listed = element is None or _item_around(page, element) is not None
        return not (is_listed or not _options(page) or _options(page)[0].kind == "list")


@lru_cache(maxsize=4)
def _options(page: Page) -> list[Option]:
    return find_options([Survey(page)])


def _item_around(page: Page, element: Element) -> int | None:
    """Return where the record begins that an element is in, by the lists that the page has."""
    start, _ = page.texts.spans.get(element, (-1, -1))
    for number, option in enumerate(_options(page)):
        for item in option.candidate.items if option.candidate else ():
            # A side list of single texts is as likely one field's values.
            if item.start <= start < item.end and (not number or item.end - item.start > 1):
                return item.start
    return None
