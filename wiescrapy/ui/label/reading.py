"""What a page's wrapper reads on it, row by row, and which of the labels each row has."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property, partial

from wiescrapy.errors import InputError
from wiescrapy.page import Element, Position, collapse
from wiescrapy.records import Record, as_list
from wiescrapy.ui.label.jobs import State
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.wrapper import Extraction
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.places import Picked, is_same_value
from wiescrapy.wrapper.schema import leaves
from wiescrapy.wrapper.table_edits import RowFinder

_VOTES_OF_A_PLACE = 3


class Reading:
    def __init__(self, labelling: Labelling, sheet: Sheet) -> None:
        self.sheet, self.page, job = sheet, sheet.page, labelling.jobs[sheet.own]
        self.state = state = labelling.state(sheet)
        self.guess = partial(labelling.guess, sheet)
        self.labels, self.problem = state.of(sheet), ""
        try:
            self.wrapper = job.wrapper(state)
        except InputError as error:
            self.problem = f"no wrapper is saved. {error}"
            self.wrapper = job.wrapper(State(table=state.table))
        self.found = self.wrapper.read(self.page) if self.wrapper else Extraction()
        self.is_list = bool(self.wrapper and self.wrapper.reads_lists)

    @property
    def has_one_record(self) -> bool:
        """Whether the user has said so of pages of this kind."""
        is_said = any(each.complete and each.records for each in self.state.labels.values())
        return self.sheet.own or (is_said and not self.is_list)

    @cached_property
    def row_of_record(self) -> dict[int, int]:
        """The row that each labelled record is, if it is read at all."""
        rows_with: defaultdict[tuple[str, object], set[int]] = defaultdict(set)
        for row, places in enumerate(self.found.locations):
            for place in places:
                rows_with[place.field, fold(place.text)].add(row)
                rows_with[place.field, place.element].add(row)
        matched: dict[int, int] = {}
        for number, record in enumerate(self.labels.records):
            values, votes = list(leaves(record)), Counter[int]()
            for name, text in values:
                votes.update(rows_with[name, fold(text)])
                if (element := self.element_of(text)) is not None:
                    inside = {self._extents.around(element)} - {None}
                    votes.update([*(inside or rows_with[name, element])] * _VOTES_OF_A_PLACE)
            if not self.is_list and self.found.records:
                votes[0] += len(values)
            # Beside a table, a row may have labels in several records, such as its page's heading.
            free = (row for row in sorted(votes) if self.state.table or row not in matched.values())
            best = max(free, key=votes.__getitem__, default=None)
            if best is not None and 2 * votes[best] > len(values):
                matched[number] = best
        return matched

    @cached_property
    def _extents(self) -> RowFinder:
        return RowFinder(self.found.extents)

    def element_of(self, text: object) -> Element | None:
        position = text.position(self.page) if isinstance(text, Picked) else None
        return position.element if position else None

    def row_at(self, element: Element | None) -> int | None:
        """Return the row that an element is in, or else is nearest to in the tree."""
        if not self.is_list:
            return 0 if self.found.records else None
        if element is None or any(self.found.extents):
            return None if element is None else self._extents.around(element)
        rows_in = defaultdict(set)
        for row, places in enumerate(self.found.locations):
            for above in {e for p in places for e in (p.element, *p.element.iterancestors())}:
                rows_in[above].add(row)
        near = next((rows_in[e] for e in (element, *element.iterancestors()) if rows_in[e]), set())
        return min(near) if len(near) == 1 else None

    def is_read(self, row: int | None, field: str, text: str) -> bool:
        places = [] if row is None else self.found.locations[row]
        return any(p.field == field and is_same_value(self.page, text, p.text) for p in places)

    def as_labels(self, row: int) -> Record:
        """Return a row as the page writes it, each value with its place."""
        record, places = dict(self._written[row]), defaultdict(list)
        for place in self.found.locations[row]:
            places[place.field, place.text].append(Position(place.element, None, place.attribute))
        for name, held in record.items():
            picked = [
                self.placed(text, at.pop(0)) if (at := places[name, str(text)]) else text
                for text in as_list(held)
            ]
            record[name] = picked if isinstance(held, list) else picked[0]
        return record

    @cached_property
    def _written(self) -> list[Record]:
        return self.wrapper.read(self.page, typed=False).records if self.wrapper else []

    def placed(self, text: str, position: Position, offset: int = 0) -> str:
        """A saved page's link is labelled as the page writes it, so that the files can be moved."""
        if position.element is self.page.root or self.page.json is not None:
            return text
        if text.startswith("file:") and position.attribute:
            text = collapse(position.text) or text
        return Picked.at(text, position, offset)
