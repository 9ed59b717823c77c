"""Precision, recall and F1 of extracted values and of whole records."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wiescrapy.page import collapse, resolve
from wiescrapy.records import Record
from wiescrapy.records.scores import Tally
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.schema import leaves

Pair = tuple[str, str]


class Miss(NamedTuple):
    """The values of one field that a page should have given and did not, and the reverse."""

    page: str
    field: str
    missing: list[str]
    wrong: list[str]


@dataclass
class Score:
    """Sums over pages. Order counts for nothing, and a record is right only as a whole."""

    values: Tally = field(default_factory=Tally)
    records: Tally = field(default_factory=Tally)
    fields: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    misses: list[Miss] = field(default_factory=list)

    def add(
        self,
        expected: Iterable[Mapping[str, Any]],
        extracted: Iterable[Mapping[str, Any]],
        page: str = "",
    ) -> None:
        """Count one page."""
        wanted, got = ([p for p in map(pairs, records) if p] for records in (expected, extracted))
        self.records.add(wanted, got)
        ours, theirs = ([pair for record in side for pair in record] for side in (wanted, got))
        self.values.add(ours, theirs)
        for name in dict.fromkeys(name for name, _ in ours + theirs):
            want, have = (Counter(t for n, t in side if n == name) for side in (ours, theirs))
            self.fields[name].add(want.elements(), have.elements())
            if want != have:
                missing, wrong = list((want - have).elements()), list((have - want).elements())
                self.misses.append(Miss(page, name, missing, wrong))

    def add_example(self, example: Example, extracted: list[Record]) -> None:
        """Count a labelled page, on which a link may be labelled as the page writes it."""
        texts = {text for record in extracted for _, text in leaves(record)}

        def absolute(held: Any) -> Any:
            if isinstance(held, Mapping):
                return {name: absolute(inner) for name, inner in held.items()}
            if isinstance(held, list | tuple):
                return list(map(absolute, held))
            if held in texts or not isinstance(held, str) or not example.page.base_url:
                return held
            link = resolve(example.page.base_url, held, example.page.encoding)
            return link if link in texts else held

        self.add(absolute(example.records), extracted, example.name or "")


def pairs(record: Mapping[str, Any]) -> tuple[Pair, ...]:
    """Return a record's fields and values in the form in which they are compared."""
    texts = (
        (name, collapse(unicodedata.normalize("NFKC", str(value))))
        for name, value in leaves(dict(record))
        if value is not None
    )
    return tuple(sorted(pair for pair in texts if pair[1]))
