"""What every crawl order provides. The `Guide` adds depth, traps and labels around it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from wiescrapy.relevance.analysis import Analyser, Analysis
from wiescrapy.relevance.arrays import Floats, Learner
from wiescrapy.relevance.contract import Judgement, Target
from wiescrapy.relevance.outlinks import Outlinks
from wiescrapy.relevance.page_scorer import PageScorer


class JudgedPage(NamedTuple):
    analysis: Analysis
    judgement: Judgement
    notes: bytes | None
    """The notes on the link that led here."""
    targets: Sequence[Target]
    links: Outlinks
    """A row for each target."""
    weight: int = 1
    """How many pages it stands for as an in-link of links that are already waiting."""


class Strategy(Learner, ABC):
    name: ClassVar[str]
    """Its name in stored states, which must never change."""
    notes_size: ClassVar[int]
    notes_format = 2
    learns = False
    """Whether the scores of waiting links change as the crawl goes on."""
    reads_links = False
    """Whether it needs `Outlinks.readings`."""
    reads_emphasis = False
    """Whether it needs `Analysis.emphasis`."""

    def __init__(self, analyser: Analyser, scorer: PageScorer | None, wants_records: bool) -> None:
        self.analyser, self.scorer, self.wants_records = analyser, scorer, wants_records
        self.threshold = scorer.threshold if scorer else 0.5

    def judge(self, page: Analysis) -> Judgement:
        return self.scorer.judge(page) if self.scorer else Judgement(page, 1.0)

    @abstractmethod
    def describe(
        self, page: JudgedPage | None, links: Outlinks, old: Sequence[bytes | None]
    ) -> bytes:
        """Return new notes on the links, end to end. A sitemap's entries are on no page."""

    @abstractmethod
    def score(self, notes: bytes, depths: Floats) -> Floats:
        """Return the priorities of links, given their notes end to end."""

    def rescore(self, notes: bytes, depths: Floats) -> Floats:
        """As `score`, for the best of the waiting links and a sample of the others."""
        return self.score(notes, depths)

    @abstractmethod
    def explain(self, notes: bytes) -> str:
        """The strongest reason to follow a link, in a few words."""

    def expect(self, notes: Sequence[bytes]) -> None:
        """Prepare for the outcomes of these links, which come next."""

    def learn(self, notes: bytes | None, page: JudgedPage | None) -> None:
        """Take in the outcome of a link: a page, or None for an error or another kind of file."""
