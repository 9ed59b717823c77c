"""A table that was found with no labels, kept as it is: its slots and its columns."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import TYPE_CHECKING, Any

from wiescrapy.page import Element, Page
from wiescrapy.records import UNPARSED, Record, own_fields
from wiescrapy.records.templates.shape import RADIUS, jaccard_distance, shape_of
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.schema import leaves

if TYPE_CHECKING:
    from wiescrapy.unlabelled import UnlabelledReader

_LEAST_SHARE_OF_USUAL_FIELDS = 0.5
"""What the records of a page in another design must have."""


@dataclass
class SavedTable:
    plan: dict[str, Any]
    """As a crawl's state holds it, with a format version of its own."""
    shapes: list[list[int]]
    """Of some pages of its template."""
    usual: list[str]
    """The fields that most records had."""

    def __post_init__(self) -> None:
        if not self.shapes:
            raise ValueError("its table has no pages")
        self._new_reader()

    @property
    def reads_lists(self) -> bool:
        return bool(self.plan["kind"] == "list")

    def places(self) -> dict[str, str]:
        table = self._new_reader().plan.table
        return {name: column.origin for name, column in table.columns.items()} if table else {}

    def read(self, page: Page, force: bool) -> tuple[Extraction, list[Record]]:
        """Return the typed records, and each as the page writes it."""
        reader, shape = self._new_reader(), shape_of(page.abridged().root)
        distance = min(jaccard_distance(shape, frozenset(known)) for known in self.shapes)
        is_alike = distance <= RADIUS
        may_fit = is_alike or reader.has_its_list(page)
        records = (reader.read(page) if may_fit or force else None) or []
        shares = [self._share_of_usual_fields(record) for record in records]
        # All lists in JSON have much the same shape.
        least_share = 0 if is_alike and page.json is None else _LEAST_SHARE_OF_USUAL_FIELDS
        fits = may_fit and bool(records) and fmean(shares) >= least_share
        fit = max(1 - distance, 0.5) if fits else min(1 - distance, 0.49) * bool(records)
        reason = f"it shares {1 - distance:.0%} of its tag paths with the table's pages"
        reason += ", but has none of its records" * (may_fit and not fits)
        if not (fits or force):
            return Extraction(False, fit, reason=reason), []
        texts = reader.as_examples(records)
        placed = cache(lambda: self._new_reader().elements(page))

        def locate() -> list[list[Location]]:
            elements = (held for _, held in placed())
            return [
                [
                    Location(name, str(text), held.get(name, page.root), None)
                    for name, text in leaves(own_fields(record) | written)
                ]
                for record, written in zip(records, texts, strict=True)
                for held in [next(elements, dict[str, Element]())]
            ]

        def outline() -> list[list[Element]]:
            parts = placed() if self.reads_lists else []
            return [list(part.run or [part.element]) for part, _ in parts]

        extraction = Extraction(
            fits,
            fit,
            records,
            shares,
            dict(Counter(name for record in records for name in record.get(UNPARSED, ()))),
            [pair for record in texts for pair in leaves(record)],
            locate,
            reason,
            outline,
        )
        return extraction, texts

    def _new_reader(self) -> UnlabelledReader:
        """Reading adds slots. Each page gets its own copy, so that their order does not matter."""
        from wiescrapy.unlabelled import UnlabelledTeacher

        return UnlabelledTeacher().restore(self.plan)

    def _share_of_usual_fields(self, record: Record) -> float:
        return fmean([name in record for name in self.usual] or [1])
