"""Deciding which fields are read from a page's embedded data, and which from its text."""

from __future__ import annotations

from collections.abc import Sequence

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.records.networks import NetworkName
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.learning.boilerplate import learn_boilerplate, learn_hosts
from wiescrapy.wrapper.learning.embedded import DataLearner
from wiescrapy.wrapper.learning.occurrences import PageIndex
from wiescrapy.wrapper.reading.embedded import DataMethod
from wiescrapy.wrapper.reading.method import BestPathMethod
from wiescrapy.wrapper.schema import Column, Labelled, label
from wiescrapy.wrapper.weights import Weights


class DataPlanner:
    def __init__(
        self,
        examples: Sequence[Example],
        indexes: Sequence[PageIndex],
        columns: Sequence[Column],
        network: NetworkName,
        weights: Weights,
    ):
        self._examples = [example for example in examples if example.records]
        self._columns = columns
        self._learner = DataLearner(network, weights)
        self._witnesses = DataLearner(network, weights, witnesses=True)
        self.unseen: list[Column] = []
        """The fields with an example value that is in the data, and nowhere else on its page."""
        for column in columns:
            lacking = [
                (example.page, text)
                for example, index in zip(examples, indexes, strict=True)
                for record in example.records
                for _, text in label(dict(record), [column]).texts()
                if example.page.json is None and not index.find(text)
            ]
            if lacking and all(self._learner.holds(page, text) for page, text in lacking):
                self.unseen.append(column)

    def whole(self) -> DataMethod | None:
        """Return a method that reads everything from data, if something must be read there."""
        pages = [example.page for example in self._examples]
        if not self.unseen and pages[0].json is None:
            return None
        single = all(e.complete and len(e.records) == 1 for e in self._examples)
        fields = self._learner.page_fields(
            self._labelled(self._columns), self._columns, False if single else None
        )
        boilerplate = learn_boilerplate(pages) if pages[0].json is None else []
        return DataMethod(fields, boilerplate, learn_hosts(pages)) if fields else None

    def complete(self, method: BestPathMethod) -> None:
        """Give a method that reads the text its witnesses, and the fields that the text lacks."""
        shown = [column for column in self._columns if column not in self.unseen]
        if not method.reads_lists and self._examples[0].page.json is None:
            pages = [(page, records[0]) for page, records in self._labelled(shown) if records]
            places = {state.name: state.finder.attributes for state in method.transducer.states}
            in_text = [column for column in shown if places.get(column.name) == [""]]
            method.witnesses = self._witnesses.witnesses(pages, in_text)
        if not self.unseen:
            return
        keys = [column for column in shown if not column.many and not column.inner]
        keys.sort(
            key=lambda key: (
                -len({t for _, rs in self._labelled([key]) for r in rs for _, t in r.texts()})
            )
        )
        for join in [[key] for key in keys] if method.reads_lists else [[]]:
            columns = [*join, *self.unseen]
            if fields := self._learner.page_fields(
                self._labelled(columns), columns, method.reads_lists
            ):
                method.data, method.join = DataMethod(fields), "".join(c.name for c in join)
                return
        raise InputError(
            f"the field {self.unseen[0].name!r} stands only in the page's scripts, and not in the "
            "same place for every example, or not beside another field of its record. Label a "
            "field that the scripts hold too, such as a name."
        )

    def _labelled(self, columns: Sequence[Column]) -> list[tuple[Page, list[Labelled]]]:
        return [
            (
                example.page,
                [own for r in example.records if (own := label(dict(r), columns)).values],
            )
            for example in self._examples
        ]
