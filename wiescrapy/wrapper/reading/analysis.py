"""What a method finds on a page, with the evidence, before it is made into records."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, Literal, NamedTuple

from wiescrapy.page import Element
from wiescrapy.records import Record
from wiescrapy.wrapper.extraction import Location
from wiescrapy.wrapper.reading.best_path import Match
from wiescrapy.wrapper.schema import leaves, put

FOREIGN = "it has none of the menus and footers of the examples' site"

Source = Literal["data", "witness", "selector"]


class Given(NamedTuple):
    """A field's values that came from elsewhere than its transition."""

    path: list[str]
    many: bool
    values: list[Any]
    source: Source
    elements: list[Element]
    """Where each value stands, or else one element for them all."""
    attribute: str | None = None


@dataclass(slots=True)
class FoundRecord:
    matches: list[Match]
    element: Element
    strength: float
    """The chance, by the networks alone, that this is a record."""
    given: dict[str, Given] = field(default_factory=dict)
    testimony: dict[str, str] = field(default_factory=dict)
    """For each field with a witness: JSON-LD `agrees` or `overrules`, the value is `repeated`,
    `contested` or `outvoted` in other places, it is `outpriced` by the page's offer, or a witness
    `differs` to no effect."""

    def record(self) -> Record:
        record = _record(self._own_matches())
        for path, many, values, *_ in self.given.values():
            if values:
                put(record, path, values, many)
        return record

    def locations(self) -> Iterator[Location]:
        yield from _locations(self._own_matches(), "")
        for name, given in self.given.items():
            for value, element in zip(given.values, cycle(given.elements)):
                for leaf, text in leaves({name: value}):
                    yield Location(leaf, text, element, given.attribute)

    def _own_matches(self) -> list[Match]:
        given = self.given
        return (
            [match for match in self.matches if match.state.name not in given]
            if given
            else self.matches
        )


@dataclass
class Analysis:
    records: list[FoundRecord]
    """Even if the page does not fit."""
    fit: float
    reason: str
    """Why the page fits or does not, for people."""
    features: dict[str, float] = field(default_factory=dict)
    """The features that the fit was weighed from, unless it was plain."""


def _record(matches: list[Match]) -> Record:
    record: Record = {}
    for match in matches:
        state = match.state
        if match.values and not state.many and len(state.path) == 1:
            record.setdefault(state.name, match.values[0])
            continue
        items: list[Any] = match.values or [_record(part) for part in match.records]
        put(record, state.path, items, state.many)
    return record


def _locations(matches: list[Match], prefix: str) -> Iterator[Location]:
    for match in matches:
        element, _, attribute = match.position
        name = prefix + match.state.name
        yield from (
            Location(name, value, element, attribute and attribute.split()[0])
            for value in match.values
        )
        for record in match.records:
            yield from _locations(record, f"{name}.")
