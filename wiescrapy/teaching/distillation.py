"""Distillation: a wrapper learns from a reader's records, and is trusted while the two agree."""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

import wiescrapy  # its Wrapper loads when first used, which a found table seldom needs
from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.page import Page
from wiescrapy.records import Record, own_fields
from wiescrapy.records.readers import Reader
from wiescrapy.records.templates.shape import Shape
from wiescrapy.unlabelled import UnlabelledReader

if TYPE_CHECKING:
    from wiescrapy.wrapper import Wrapper

LEAST_PAGES = 3
"""Labelled pages that it takes to test a wrapper on more than its own example."""

_PAGES_TO_LEARN_FROM = 24
_FIRST_EXAMPLES = 3
_MOST_EXAMPLES = 7
_MOST_ATTEMPTS = 3
# Record F1 of the wrapper against the reader.
_AGREEMENT_TO_TRUST = 0.995
_AGREEMENT_TO_TRY_AGAIN = 0.95
_AGREEMENT_TO_ADD_EXAMPLES = 0.5
_MOST_PAGES_UNCHECKED = 32
_MOST_DISAGREEMENTS = 2


class LabelledPage(msgspec.Struct, frozen=True):
    """A page with the records that a reader found on it."""

    url: str | None
    compressed: bytes
    records: list[Record]

    @property
    def page(self) -> Page:
        return Page(zlib.decompress(self.compressed).decode(), self.url)


class SavedDistillation(msgspec.Struct):
    wrapper: bytes | None = None
    examples: list[LabelledPage] = []
    labelled: list[LabelledPage] = []
    agreement: float = 0.0
    trusted: bool = False
    attempts: int = 0


class Taught(NamedTuple):
    wrapper: Wrapper | None
    examples: list[LabelledPage]
    agreement: float
    """The wrapper's record F1 against the reader."""


class Distillation:
    def __init__(self, reader: Reader, saved: SavedDistillation | None = None) -> None:
        saved = saved or SavedDistillation()
        self._reader = reader
        self.wrapper = wiescrapy.Wrapper.from_bytes(saved.wrapper) if saved.wrapper else None
        self.examples = saved.examples
        """What the wrapper was learned from."""
        self.labelled = saved.labelled
        """The latest pages, to learn from and to be tested on."""
        self.agreement, self.trusted, self.attempts = saved.agreement, saved.trusted, saved.attempts
        self._check_after = 1
        self._unchecked = 0
        self._disagreements = 0.0

    @property
    def has_enough_pages(self) -> bool:
        return len(self.labelled) >= _PAGES_TO_LEARN_FROM

    def save(self) -> SavedDistillation:
        wrapper = self.wrapper.to_bytes() if self.wrapper else None
        labelled = self.labelled[:LEAST_PAGES]
        return SavedDistillation(
            wrapper, self.examples, labelled, self.agreement, self.trusted, self.attempts
        )

    def collect(self, page: Page, records: Sequence[Record]) -> None:
        hopeless = self.attempts > 0 and self.agreement < _AGREEMENT_TO_TRY_AGAIN
        done = self.trusted or hopeless or self.attempts >= _MOST_ATTEMPTS
        if done or self.has_enough_pages:
            return
        if examples := [each for each in self._reader.as_examples(records) if each]:
            compressed = zlib.compress(page.html.encode(errors="replace"), 1)
            self.labelled.append(LabelledPage(page.url, compressed, examples))

    def learn(self, least_pages: int = _PAGES_TO_LEARN_FROM) -> None:
        """Learn a wrapper, if enough pages have been collected."""
        if len(self.labelled) < least_pages:
            return
        labelled, self.labelled = self.labelled, []
        self.attempts += 1
        best = self._best_wrapper(labelled)
        if best.wrapper or not self.wrapper:
            self.wrapper, self.examples, self.agreement = best
        self.trusted = best.agreement >= _AGREEMENT_TO_TRUST
        self._check_after, self._disagreements = 1, 0.0

    def result(self, shapes: Sequence[Shape], least_pages: int) -> Taught | None:
        """Return the wrapper to save for a template. A found table is its own wrapper."""
        if isinstance(self._reader, UnlabelledReader):
            from wiescrapy.wrapper.learning.tables import EXAMPLES_KEPT, table_model

            if self._reader.kind == "none":
                return None
            pages = self.labelled or self.examples
            examples = [wiescrapy.Example(each.page, each.records, complete=True) for each in pages]
            wrapper = wiescrapy.Wrapper(table_model(self._reader, shapes, examples))
            return Taught(wrapper, pages[:EXAMPLES_KEPT], 1.0)
        if not self.attempts:
            self.learn(least_pages)
        return Taught(self.wrapper, self.examples, self.agreement) if self.attempts else None

    def read(self, page: Page) -> list[Record] | None:
        """Return the wrapper's records, or None if the page is the reader's to read."""
        if not self._reader.hands_over:
            return None
        self.learn()
        if not (self.trusted and self.wrapper) or self._unchecked >= self._check_after:
            return None
        records = _read(self.wrapper, page)
        always = set.intersection(*(set(each) for x in self.examples for each in x.records))
        if not records or not all(always <= record.keys() for record in records):
            return None
        adopted = self._reader.adopt(records)
        self._unchecked += bool(adopted)
        return adopted or None

    def check(self, page: Page, records: Sequence[Record]) -> None:
        """Spot-check the wrapper. Agreement makes checks rarer, and disagreement ends the trust."""
        if not (self.trusted and self.wrapper) or not (found := _read(self.wrapper, page)):
            return
        self._unchecked = 0
        if _comparable(found) == _comparable(self._reader.as_examples(records)):
            self._check_after = min(_MOST_PAGES_UNCHECKED, 2 * self._check_after + 1)
            self._disagreements = max(0.0, self._disagreements - 0.1)
        else:
            self._check_after = 0
            self._disagreements += 1
            self.trusted = self._disagreements < _MOST_DISAGREEMENTS

    @staticmethod
    def _best_wrapper(labelled: list[LabelledPage]) -> Taught:
        """Learn from a few pages, and add those that go wrong for as long as that helps."""
        pages = [each.page for each in labelled]
        wanted = [_comparable(each.records) for each in labelled]
        numbers = range(len(labelled))
        chosen = sorted(numbers, key=lambda n: _cost(labelled[n].records))[:_FIRST_EXAMPLES]
        best = Taught(None, [labelled[n] for n in chosen], 0.0)
        while True:
            try:
                wrapper = wiescrapy.Wrapper.learn(
                    wiescrapy.Example(pages[n], labelled[n].records, complete=True) for n in chosen
                )
            except (InputError, LimitExceeded):
                return best
            found = [_comparable(_read(wrapper, page)) for page in pages]
            shared = sum(len(found[n] & wanted[n]) for n in numbers)
            agreement = 2 * shared / sum(map(len, found + wanted))
            if agreement <= best.agreement:
                return best
            best = Taught(wrapper, [labelled[n] for n in chosen], agreement)
            wrong = [n for n in numbers if found[n] != wanted[n] and n not in chosen]
            if not wrong or agreement < _AGREEMENT_TO_ADD_EXAMPLES or len(chosen) >= _MOST_EXAMPLES:
                return best
            chosen += sorted(wrong, key=lambda n: -len(found[n] ^ wanted[n]))[:2]


def _cost(records: list[Record]) -> tuple[int, int, int]:
    """Prefer short pages, which are quick to learn, but with all that records can look like."""
    kinds = {frozenset(record) for record in records}
    return -min(len(records), 4), -len(kinds), len(records)


def _comparable(records: Sequence[Record]) -> set[str]:
    return {json.dumps(own_fields(record), sort_keys=True) for record in records}


def _read(wrapper: Wrapper, page: Page) -> list[Record]:
    extraction = wrapper.read(page)
    found = zip(extraction.records, extraction.confidences, strict=True)
    return [{**record, "_confidence": round(sure, 3)} for record, sure in found if extraction.fits]
