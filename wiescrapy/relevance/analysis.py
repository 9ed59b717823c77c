"""The pure half of the work on a page: a `Page` goes in, plain data for the `Guide` comes out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wiescrapy.page import Link, Page
from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.languages import code, language_code
from wiescrapy.relevance.link_reader import LinkReader, Parent
from wiescrapy.relevance.meaning import Embedding, EncoderChoice
from wiescrapy.relevance.outlinks import ANCHOR_CHARACTERS, Outlinks, forms_of, most_telling, unread
from wiescrapy.relevance.terms import LEAD_TERMS, Terms, opening
from wiescrapy.relevance.titles import likely_own_parts
from wiescrapy.relevance.topic import Concept, Topic
from wiescrapy.relevance.traps import SAMPLE_CHARACTERS

if TYPE_CHECKING:
    from wiescrapy.relevance.classifier import Classifier
    from wiescrapy.relevance.references import References

# Breadcrumbs and tags are short, and come early or on short pages.
_NAMING_LINKS, _NAMING_CHARACTERS = 300, 80
_EMPHASIS_CHARACTERS = 3000


class Content(NamedTuple):
    """What a page's words say about the topic."""

    slots: Slots
    frequencies: Floats
    length: int
    """The number of terms in its text."""
    counts: Floats
    """How often its text, and then its lead, expresses each of the topic's concepts."""
    named: list[tuple[int, ...]]
    """The sets of concepts, by number, that its short anchors name."""
    references: list[str]
    likeness: float | None
    """Its cosine to the user's references."""
    verdicts: dict[str, float]
    """The classifier's log-odds under the whole title, and then without each likely site name."""
    embedding: Embedding | None


@dataclass(slots=True)
class Analysis:
    url: str
    title: str
    text: str
    """Only its start."""
    language: str
    links: Outlinks
    next_url: str | None
    """The next page, if this one is part of a list."""
    content: Content | None = None
    """None without a topic."""
    emphasis: tuple[str, ...] = ()
    """The bold text and the headings, for the paper's page score."""

    @property
    def urls(self) -> list[str]:
        """The distinct URLs that may be followed, in page order."""
        return self.links.urls


@dataclass
class Analyser:
    """Pickles, and never changes: its answers do not depend on the pages it has seen."""

    topic: Topic | None
    references: References | None
    classifier: Classifier | None
    encoders: EncoderChoice | None
    reads_links: bool
    reads_emphasis: bool
    _readers: dict[str, LinkReader] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[type[Analyser], tuple[Any, ...]]:
        return Analyser, tuple(getattr(self, each.name) for each in fields(self) if each.init)

    def analyse(self, page: Page, with_links: bool = True, frugal: bool = False) -> Analysis:
        """If `frugal`, a page is encoded here only if its lead has one of the topic's words."""
        url, next_url = page.url or "", page.next_url if with_links else None
        links = [link for link in page.links if not link.nofollow] if with_links else []
        language = "en"
        if self.topic or (self.reads_links and with_links):
            language = language_code(page.language)
        terms = Terms(self.topic.tokeniser(language), page.text, page.title) if self.topic else None
        text = page.text if with_links or self.topic else ""
        parent = Parent(url, next_url, terms, len(text))
        outlinks = self.read_links(links, language, parent)
        title, text = page.title[:300], text[:SAMPLE_CHARACTERS]
        analysis = Analysis(url, title, text, language, outlinks, next_url)
        if terms is not None:
            analysis.content = self._content(page, terms, language, frugal)
        if self.reads_emphasis:
            emphasis = (
                " ".join(texts)[:_EMPHASIS_CHARACTERS] for texts in (page.bold, page.headings)
            )
            analysis.emphasis = tuple(emphasis)
        return analysis

    def read_links(self, links: list[Link], language: str, parent: Parent) -> Outlinks:
        chosen = most_telling(links)
        urls = [link.url for link in chosen]
        readings = unread(len(chosen))
        if self.reads_links:
            readings = self.reader(language).read(chosen, links, parent)
        anchors = [link.anchor[:ANCHOR_CHARACTERS] for link in chosen]
        return Outlinks(urls, anchors, forms_of(urls, parent.url, parent.next_url), readings)

    def reader(self, language: str) -> LinkReader:
        if language not in self._readers:
            title_terms = self.classifier.title_vector if self.classifier else None
            self._readers[language] = LinkReader(language, self.topic, title_terms)
        return self._readers[language]

    def _content(self, page: Page, terms: Terms, language: str, frugal: bool) -> Content:
        assert self.topic is not None
        concepts, tokeniser = self.topic.concepts(language), terms.tokeniser
        titled = len(terms.title_codes)
        lead = Counter(terms.codes[titled : titled + LEAD_TERMS])
        title = Counter(terms.title_codes)
        counts = [
            [count_of(each, terms.code_counts) - count_of(each, title) for each in concepts],
            [count_of(each, lead) for each in concepts],
        ]
        numbers = {code(next(iter(each.terms))): number for number, each in enumerate(concepts)}
        anchors = {link.anchor for link in page.links[:_NAMING_LINKS]}
        named = {
            tuple(sorted(numbers[term] for term in shared))
            for anchor in anchors
            if len(anchor) < _NAMING_CHARACTERS
            and (shared := numbers.keys() & tokeniser.codes(anchor))
        }
        verdicts = {
            own: self.classifier.log_odds(Terms(tokeniser, page.text, own))
            for own in likely_own_parts(page.title)
            if self.classifier
        }
        references, start = self.references, opening(page.title, page.text)
        encoders = None if frugal and not any(counts[1]) else self.encoders
        return Content(
            *terms.vector,
            len(terms.codes) - titled,
            np.array(counts),
            sorted(named),
            references.best_matches(terms) if references else [],
            references.likeness(terms) if references else None,
            verdicts,
            encoders.embed(start, language) if encoders else None,
        )


def count_of(concept: Concept, counts: Mapping[int, int]) -> float:
    """`counts` are by the terms' codes."""
    return sum(strength * counts.get(code(term), 0) for term, strength in concept.terms.items())
