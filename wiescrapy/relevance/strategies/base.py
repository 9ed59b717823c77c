"""What every crawl order provides. The `Guide` adds depth, traps and labels around it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from wiescrapy.page import Link, Page
from wiescrapy.relevance.arrays import Arrays, Floats
from wiescrapy.relevance.contract import Judgement, Target
from wiescrapy.relevance.judge import Judge


class Candidate(NamedTuple):
    """A link to a page that is not fetched yet."""

    url: str
    link: Link
    """The most telling of the page's links to it."""
    is_next_page: bool
    notes: bytes | None
    """The strategy's earlier notes on it."""


class Visit(NamedTuple):
    page: Page
    judgement: Judgement
    notes: bytes | None
    """The notes on the link that led here."""
    targets: Sequence[Target]
    weight: int = 1
    """How many pages it stands for as an in-link of links that are already waiting."""


class Strategy(ABC):
    notes_size: ClassVar[int]
    learns = False
    """Whether the scores of waiting links change as the crawl goes on."""

    def __init__(self, judge: Judge | None, wants_records: bool) -> None:
        self.judge = judge
        self.wants_records = wants_records
        self.threshold = judge.threshold if judge else 0.5

    def assess(self, page: Page) -> Judgement:
        return self.judge.judge(page) if self.judge else Judgement(1.0)

    @abstractmethod
    def describe(self, visit: Visit | None, candidates: Sequence[Candidate]) -> list[bytes]:
        """Return notes of `notes_size` bytes on each candidate. Sitemap entries have no visit."""

    @abstractmethod
    def score(self, notes: bytes, depths: Floats) -> Floats:
        """Return the priorities of links, given their notes end to end."""

    @abstractmethod
    def explain(self, notes: bytes) -> str:
        """The strongest reason to follow a link, in a few words."""

    def learn(self, notes: bytes | None, visit: Visit | None) -> None:  # noqa: B027
        """Take in the outcome of a link: a page, or None for an error or another kind of file."""

    def learned_words(self, count: int) -> list[tuple[str, float]]:
        return self.judge.profile.strongest_words(count) if self.judge else []

    def arrays(self) -> Arrays:
        """All that it has learned, as the very arrays that hold it."""
        return {}
