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
        self._has_table, records = reading.state.table is not None, reading.labels.records
        own = [number for number, each in reading.row_of_record.items() if each == row]
        self._is_labelled_row = bool(own)
        if self._has_table:
            outside = [number for number, record in enumerate(records) if self._is_outside(record)]
            own = outside if row is None else [number for number in own if number not in outside]
        elif not own or len(reading.found.records) < 2:
            # A wrapper that reads one record may not have been shown the list yet.
            own = [number for number in range(len(records)) if number == current]
        self.record = next((n for n in own if field in records[n]), own[-1] if own else None)
        self._earlier = [] if self.record is None else as_list(records[self.record].get(field))
        if self._has_table and row is not None and not self._earlier:
            found = as_list(reading.as_labels(row).get(field))
            is_known = any(is_same_value(reading.page, values[0], str(text)) for text in found)
            self._earlier = [] if is_known else found

    def _is_outside(self, record: Record) -> bool:
        places = (self._reading.element_of(text) for _, text in leaves(record))
        return all(self._reading.row_at(each) is None for each in places)

    def clash(self, is_list: bool) -> Clash | None:
        if not self._earlier:
            return None
        page = self._reading.page
        is_fixed = self._reading.sheet.own or (self._has_table and self._row is not None)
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
            is_list = bool((guess := reading.guess()) and guess.found.reads_lists)
            return len({_item_around(reading.page, e, is_list) for e in (before, element)}) == 1
        if len(reading.found.records) > 1:
            return self._is_labelled_row
        places = [e for _, text in leaves(record) if (e := reading.element_of(text)) is not None]
        lineage = [places[0], *places[0].iterancestors()] if places else [reading.page.root]
        return is_within(element, next(e for e in lineage if all(is_within(p, e) for p in places)))

    def labels(self, is_list: bool, how: str) -> Labels:
        """Return the page's labels with the values in them, and note their `record`."""
        reading, labels = self._reading, self._reading.labels
        records, complete = [dict(record) for record in labels.records], labels.complete
        is_guessed = self._row is not None and not (self._has_table or self._is_labelled_row)
        if self.record is None or how == "new" or (is_guessed and not self._earlier):
            self.record = len(records)
            records.append(reading.as_labels(self._row or 0) if is_guessed else {})
            complete = False
        earlier = self._earlier if how == "append" else []
        values = [*earlier, *(text for text in self._values if text not in earlier)]
        records[self.record][self._field] = values if is_list or earlier else values[0]
        if not self._has_table and len(records) == 1 and (not labels.records or how == "append"):
            has_many = len(records[0]) == 1 and isinstance(records[0][self._field], list)
            complete = complete or self._is_whole_page(has_many)
        return Labels(records, labels.reject, complete)

    def _is_whole_page(self, has_many: bool) -> bool:
        """A learner would take the like entries of a lone field for as many records."""
        page, element = self._reading.page, self._element
        if self._reading.has_one_record:
            return True
        if element is None or (guess := self._reading.guess()) is None or guess.found.reads_lists:
            return False
        return has_many or _item_around(page, element, is_list_page=False) is None


@lru_cache(maxsize=4)
def _options(page: Page) -> list[Option]:
    return find_options([Survey(page)])


def _item_around(page: Page, element: Element, is_list_page: bool) -> int | None:
    """Return where the record begins that an element is in, by the lists that the page has."""
    start, _ = page.texts.spans.get(element, (-1, -1))
    for number, option in enumerate(_options(page)):
        for item in option.candidate.items if option.candidate else ():
            # A side list of single texts is as likely one field's values.
            is_record = (is_list_page and not number) or item.end - item.start > 1
            if is_record and item.start <= start < item.end:
                return item.start
    return None
