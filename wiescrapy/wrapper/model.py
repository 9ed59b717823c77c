"""What a wrapper's file holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from wiescrapy.page import Page
from wiescrapy.records.networks import NetworkName
from wiescrapy.values.types import check_type
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.other_kinds import OtherKind
from wiescrapy.wrapper.paper import PublishedMethod
from wiescrapy.wrapper.profile import Profile
from wiescrapy.wrapper.reading.analysis import Analysis
from wiescrapy.wrapper.reading.confidence import ConfidenceModel, FieldEvidence, field_evidence
from wiescrapy.wrapper.reading.embedded import DataMethod
from wiescrapy.wrapper.reading.fit import LEAST_FIT
from wiescrapy.wrapper.reading.method import BestPathMethod
from wiescrapy.wrapper.reading.views import View, ViewedPage
from wiescrapy.wrapper.saved_table import SavedTable
from wiescrapy.wrapper.weights import Weights, shipped_weights


@dataclass
class StoredExample:
    """An example as `learn` was given it, with only as much of its page as learning reads."""

    page: str
    """The HTML or JSON in UTF-8, compressed with zlib, in Base64."""
    url: str | None
    records: list[dict[str, Any]]
    complete: bool
    reject: list[dict[str, Any]]


@dataclass
class EditedColumn:
    source: str
    """The saved table's name for it. Empty if labels alone give it."""
    type: str = ""
    is_retyped: bool = False
    """Whether the table's own values are read as `type` too, and not only the labelled ones."""
    currency: str = ""
    """The column for a price's currency."""


@dataclass
class Addition:
    """What was learned from labels beside a saved table. It gives the values that a row lacks."""

    model: Model
    scope: Literal["row", "page", "new"]
    """Its records go each to the row that it stands in, or to every row, or are further rows."""
    key: str = ""
    """A column of the table that it reads too, as `KEY`, to tell one record from the next."""


@dataclass
class TableEdits:
    """What a person has made of a saved table, which itself stays as it was found."""

    columns: dict[str, EditedColumn]
    left_out: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    """Rows that are no records, each by its markup and its filled columns, or by its values."""
    additions: list[Addition] = field(default_factory=list)

    def places(self, found: dict[str, str]) -> dict[str, str]:
        methods = (each.model.best_path or each.model.data for each in self.additions)
        learned = {name: place for m in methods if m for name, place in m.places()}
        places = {n: found.get(c.source) or learned.get(n) for n, c in self.columns.items()}
        return {name: place for name, place in places.items() if place}


@dataclass
class Model:
    """Everything that a wrapper's file holds. Exactly one of the four methods is set."""

    fields: list[str]
    types: dict[str, str]
    profiles: dict[str, Profile]
    network: NetworkName
    best_path: BestPathMethod | None = None
    published: PublishedMethod | None = None
    data: DataMethod | None = None
    table: SavedTable | None = None
    view: View | None = None
    reads_json: bool = False
    """Whether the examples were JSON responses."""
    maps: list[str] = field(default_factory=list)
    """The fields that are read as a list of `key` and `value`, and given as one object."""
    confidence: ConfidenceModel = field(default_factory=lambda: confidence_model(shipped_weights()))
    examples: list[StoredExample] = field(default_factory=list)
    other_kinds: list[OtherKind] = field(default_factory=list)
    """One for each page to give nothing for."""
    edits: TableEdits | None = None

    def __post_init__(self) -> None:
        if [self.best_path, self.published, self.data, self.table].count(None) != 3:
            raise ValueError("it has no transducer")
        for name, declared in self.types.items():
            check_type(name, declared)

    @property
    def reads_lists(self) -> bool:
        methods = self.best_path, self.published, self.data, self.table
        return any(method.reads_lists for method in methods if method)

    def analyse(self, page: Page) -> tuple[Analysis, list[dict[str, FieldEvidence]], Page]:
        """Return what is found, the evidence for its fields, and the view that was read."""
        method = self.best_path or self.data
        assert method is not None
        viewed = self.view.of(page) if self.view else page
        if isinstance(method, BestPathMethod):
            prices = (name for name, declared in self.types.items() if declared.startswith("price"))
            analysis = method.analyse(viewed, {name.rpartition(".")[2] for name in prices})
        else:
            analysis = method.analyse(viewed)
        evidence = field_evidence(
            analysis.records, self.profiles, method.required, method.reads_lists
        )
        return analysis, evidence, viewed

    def read(self, page: Page, least_fit: float = LEAST_FIT) -> Extraction:
        """Return the page's records as text. With a `least_fit` of 0, whatever page it is."""
        if self.published:
            return self.published.read(page)
        analysis, evidence, viewed = self.analyse(page)
        if analysis.fit < least_fit:
            return Extraction(False, analysis.fit, reason=analysis.reason)

        def locate() -> list[list[Location]]:
            places = [list(record.locations()) for record in analysis.records]
            if not isinstance(viewed, ViewedPage):
                return places
            return [[p._replace(element=viewed.origin(p.element)) for p in own] for own in places]

        return Extraction(
            analysis.fit >= LEAST_FIT,
            analysis.fit,
            [record.record() for record in analysis.records],
            self.confidence.confidences(analysis, evidence, self.reads_lists),
            locate=locate,
            reason=analysis.reason,
        )


def confidence_model(weights: Weights) -> ConfidenceModel:
    return ConfidenceModel(weights.field_confidence, weights.record_confidence)
