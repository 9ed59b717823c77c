"""What a crawl and its `Guide` hand to each other."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from wiescrapy.page import Link
from wiescrapy.relevance.analysis import Analysis
from wiescrapy.relevance.meaning import Embedding


@dataclass(slots=True)
class Judgement:
    analysis: Analysis
    relevance: float
    """From 0 to 1; 1 when there is no topic."""
    references: list[str] = field(default_factory=list)
    """The names of the user's documents that match the page best."""
    value: float = 0.0
    """What fetching the page was worth, records counted. `Guide.learn` sets it."""
    match: float = 0.0
    """How well the page matches what the user gave, leaving aside what the crawl has learned."""
    title: str = ""
    """The page's title without the site's name."""
    features: dict[str, float] = field(default_factory=dict)
    """The evidence for its relevance, by name."""
    embedding: Embedding | None = None


class Target(NamedTuple):
    """One distinct URL that a page links to."""

    url: str
    links: list[Link]
    """The page's links to it. They are read only if the URL is not among `Analysis.urls`."""
    evidence: bytes | None = None
    """Its stored evidence, if it is already waiting."""
    fetched: bool = False
    value: float | None = None
    """Its `Judgement.value`, if it was fetched."""
