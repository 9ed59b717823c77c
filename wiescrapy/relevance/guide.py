"""The crawl's one door to relevance: it judges pages, scores links, and learns from both."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wiescrapy.errors import InputError
from wiescrapy.page import Link, Page
from wiescrapy.relevance import released
from wiescrapy.relevance.analysis import Analyser, Analysis
from wiescrapy.relevance.arrays import Arrays, Floats, Learner, pack, prefixed, unpack
from wiescrapy.relevance.blobs import HEAD, BlobFormat
from wiescrapy.relevance.contract import Judgement, Target
from wiescrapy.relevance.encoder import chosen_name
from wiescrapy.relevance.link_reader import Parent
from wiescrapy.relevance.meaning import Given
from wiescrapy.relevance.outlinks import Outlinks
from wiescrapy.relevance.page_scorer import PageScorer
from wiescrapy.relevance.semantics import Semantics
from wiescrapy.relevance.strategies import BY_NAME, STRATEGIES
from wiescrapy.relevance.strategies.adaptive import Adaptive
from wiescrapy.relevance.strategies.base import JudgedPage, Strategy
from wiescrapy.relevance.strategies.simple import BreadthFirst
from wiescrapy.relevance.topic import Topic, topic_words
from wiescrapy.relevance.traps import Traps
from wiescrapy.relevance.urls import parse_url
from wiescrapy.relevance.wordnet import load_wordnet

if TYPE_CHECKING:
    from wiescrapy.relevance.classifier import Classifier
    from wiescrapy.relevance.references import References

_STATE_HEADER = b"wiescrapy guide 4\n"
RESCORED_LINKS = 400
# Waiting links are scored again after each page at first, and one page later after each 50.
RESCORE_EVERY = 50
_LONGEST_WAIT = 24
IN_FLIGHT_SHARE = 4
# Later than this, one unwanted page in a few adds to the evidence on links that already wait.
_THOROUGH_PAGES = 256
_SAMPLED_ONE_IN = 6
# A search for more words than this often finds nothing.
_QUERY_WORDS = 3


class Guide(Learner):
    """Decides which pages are wanted and which links come first.

    With no topic, references, classifier or records to find, it orders links breadth first.
    `encoder` is a sentence encoder's name or folder, `none`, or None for the default choice.

    Most of the work on a page is `analyser.analyse(page)`, which may run in another process.
    """

    stored = ("_pages", "_rescored_at", "_traps_changed", "_traps")

    def __init__(
        self,
        topic: str | None = None,
        references: str | None = None,
        classifier: str | None = None,
        strategy: str = STRATEGIES[0],
        wants_records: bool = False,
        encoder: str | None = None,
    ) -> None:
        if strategy not in BY_NAME:
            raise InputError(f"strategy must be one of {', '.join(STRATEGIES)}, not {strategy!r}.")
        has_topic = bool(topic or references or classifier)
        if not has_topic and strategy not in ("adaptive", "breadth-first"):
            raise InputError(
                f"the strategy {strategy} needs a topic. Give topic, references or classifier."
            )
        self._has_goal = has_topic or wants_records
        chosen = BY_NAME[strategy] if self._has_goal else BreadthFirst
        self.analyser = analyser = Analyser(
            None,
            *_examples(references, classifier),
            None,
            chosen.reads_links,
            chosen.reads_emphasis,
        )
        self.query: str | None = None
        """The words to give a search engine."""
        self._scorer, self._semantics = None, None
        if has_topic:
            examples = analyser.classifier or analyser.references
            keywords = examples.keywords if examples else {}
            words = dict.fromkeys(topic_words(topic), 1.0) if topic else keywords
            self.query = topic or " ".join(list(words)[:_QUERY_WORDS])
            analyser.topic = Topic(words, wordnet := load_wordnet())
            # The paper's strategies stay as published, without an encoder.
            if (name := chosen_name(encoder)) != "none" and not chosen.reads_emphasis:
                openings = analyser.references.openings if analyser.references else []
                described = topic or ("" if openings else " ".join(words))
                self._semantics = Semantics(name, Given(described, openings, wordnet))
                analyser.encoders = self._semantics.choice
            alone = not topic and not references
            self._scorer = PageScorer(analyser, self._semantics, alone)
        self._strategy: Strategy = chosen(analyser, self._scorer, wants_records)
        self._blobs = BlobFormat(chosen)
        self._traps = Traps()
        self._pages = np.zeros((), np.int64)
        self._rescored_at = np.zeros((), np.int64)
        self._traps_changed = np.zeros((), np.bool_)
        self.default_threshold = self._strategy.threshold

    @property
    def is_frugal(self) -> bool:
        """For `analyser.analyse`. It saves work there, and changes no judgement."""
        return self._scorer is not None and self._scorer.is_frugal

    def judge(self, page: Page | Analysis) -> Judgement:
        if not isinstance(page, Analysis):
            page = self.analyser.analyse(page, frugal=self.is_frugal)
        judgement = self._strategy.judge(page)
        judgement.value = judgement.relevance
        return judgement

    def expect(self, evidence: Sequence[bytes | None]) -> None:
        """Read the links that led to the next few pages in one pass, which is cheaper."""
        self._strategy.expect([link.notes for link in map(self._blobs.open, evidence) if link])

    def learn(
        self,
        judgement: Judgement,
        evidence: bytes | None,
        targets: Sequence[Target],
        records: int | None,
    ) -> list[bytes | None]:
        """Take in a page that a link with this evidence led to.

        Return each target's new evidence, for `priorities`, or None if it has not changed.
        """
        page = judgement.analysis
        self._pages += 1
        arrival, links = self._blobs.open(evidence), self._links_to(targets, page)
        if self._strategy.wants_records:
            judgement.value = judgement.relevance if records else 0.0
        new = [not each.fetched and not each.evidence for each in targets]
        fruitful = bool((links.forms["leads_elsewhere"] & np.array(new, np.bool_)).any())
        if arrival is not None and arrival.family:
            barren = not fruitful and self._gave_nothing(page, judgement)
            self._traps_changed |= self._traps.record(arrival.family, barren)
        weight = self._weight_as_in_link(judgement)
        notes = arrival.notes if arrival else None
        judged = JudgedPage(page, judgement, notes, targets, links, weight or 1)
        self._strategy.learn(notes, judged)
        if self._scorer is not None:
            self._scorer.learn(page, judgement)
        depth = arrival.depth + 1 if arrival else 1
        due = [
            row
            for row, each in enumerate(targets)
            if not each.fetched and (weight or self._blobs.comes_nearer(each.evidence, depth))
        ]
        old = [targets[row].evidence for row in due]
        results: list[bytes | None] = [None] * len(targets)
        blobs = self._describe(links.take(due), old, judged, depth, fruitful)
        for row, before, blob in zip(due, old, blobs, strict=True):
            results[row] = None if blob == before else blob
        return results

    def describe_unlinked(self, urls: Sequence[str]) -> list[bytes]:
        """Return the evidence on URLs that no page links to, such as a sitemap's."""
        links = self._links_to([Target(url, []) for url in urls], None)
        return self._describe(links, [None] * len(urls), None, 1, False)

    def miss(self, evidence: bytes | None) -> None:
        """Learn that a link led to an error, or to something that is not a page."""
        self._pages += 1
        if (arrival := self._blobs.open(evidence)) is not None:
            if arrival.family:
                self._traps_changed |= self._traps.record(arrival.family, barren=True)
            self._strategy.learn(arrival.notes, None)

    def rescore_due(self) -> int:
        """How many waiting links to pass to `rescore` now. Asking restarts the wait."""
        pages = int(self._pages)
        wait = min(1 + pages // RESCORE_EVERY, _LONGEST_WAIT)
        if self._traps_changed or (self._strategy.learns and pages - self._rescored_at >= wait):
            self._traps_changed[...], self._rescored_at[...] = False, pages
            return RESCORED_LINKS
        return 0

    def priorities(self, blobs: Sequence[bytes]) -> Sequence[float]:
        """The priority of each link with this new evidence."""
        return self._priorities(blobs, self._strategy.score) if blobs else []

    def rescore(self, blobs: Sequence[bytes]) -> Sequence[float]:
        """The priority now of each link with this evidence."""
        return self._priorities(blobs, self._strategy.rescore)

    def _priorities(
        self, blobs: Sequence[bytes], score: Callable[[bytes, Floats], Floats]
    ) -> Sequence[float]:
        heads, notes = self._blobs.columns(blobs)
        scores = score(notes, heads["depth"].astype(np.float32))
        return list((scores - self._traps.demotions(heads["family"], heads["oddness"])).tolist())

    def link_features(self, blobs: Sequence[bytes]) -> Floats:
        """The adaptive order's `FEATURES` now of each link with this evidence, for a fit."""
        assert isinstance(self._strategy, Adaptive)
        return self._strategy.features(self._blobs.columns(blobs)[1])

    def max_in_flight(self) -> int:
        """Early pages teach the most, so few are requested before their lessons are in."""
        return max(1, int(self._pages) // IN_FLIGHT_SHARE) if self._strategy.learns else 2**16

    def explain(self, evidence: bytes | None) -> str:
        link = self._blobs.open(evidence)
        if link is None:
            return "a start page"
        anchor = link.anchor.decode(errors="ignore")
        reason = self._strategy.explain(link.notes)
        return f"“{anchor}”: {reason}" if anchor else reason

    def learned_terms(self, n: int) -> list[tuple[str, float]]:
        """The words that mark the topic on this site, strongest first."""
        return self._scorer.profile.strongest_words(n) if self._scorer else []

    def state(self) -> bytes:
        return pack(_STATE_HEADER, self.arrays())

    def restore(self, data: bytes) -> None:
        """What was learned with another encoder, or other features, is learned afresh."""
        try:
            is_released = data.startswith(released.STATE_HEADERS)
            saved = released.read_state(data) if is_released else unpack(_STATE_HEADER, data)
            if _learners(saved) != _learners(self.arrays()):
                raise ValueError("another strategy or kind of topic")
        except ValueError as error:
            raise InputError(
                f"cannot resume what the crawl had learned ({error}). Start with a new state."
            ) from error
        if self._semantics and saved.get("scorer.meaning.changed"):
            self._semantics.become_multilingual()
        for name, array in self.arrays().items():
            old = saved.get(name)
            if old is not None and (old.shape, old.dtype) == (array.shape, array.dtype):
                array[...] = old
        if self._semantics and self._semantics.profile:
            self._semantics.profile.after_restore()

    def arrays(self) -> Arrays:
        order = prefixed(self._strategy.name, self._strategy)
        return super().arrays() | order | prefixed("scorer", self._scorer)

    def _weight_as_in_link(self, judgement: Judgement) -> int:
        pages = int(self._pages)
        wanted = judgement.value >= self.default_threshold
        if wanted or pages <= _THOROUGH_PAGES or not self._strategy.learns:
            return 1
        return 0 if pages % _SAMPLED_ONE_IN else _SAMPLED_ONE_IN

    def _gave_nothing(self, page: Analysis, judgement: Judgement) -> bool:
        url = parse_url(page.url)
        wanted = self._has_goal and judgement.value >= self.default_threshold
        # A calendar or a sorted list may repeat the topic's words on every one of its pages.
        free_keys = 1 if self._strategy.wants_records else 0
        if wanted and not url.dated and len(url.keys) <= free_keys:
            return False
        return not self._traps.has_new_text(page.text, url)

    def _links_to(self, targets: Sequence[Target], page: Analysis | None) -> Outlinks:
        """A row for each target. Those that the analysis did not read are read now."""
        parent = Parent(page.url, page.next_url) if page else Parent()
        language = page.language if page else "en"
        links = page.links if page else self.analyser.read_links([], language, parent)
        rows = dict(zip(links.urls, range(len(links.urls)), strict=True))
        unread = [
            link._replace(url=each.url)
            for each in targets
            if each.url not in rows
            for link in each.links or [Link("")]
        ]
        if unread:
            links = links.followed_by(self.analyser.read_links(unread, language, parent))
            rows = dict(zip(links.urls, range(len(links.urls)), strict=True))
        return links.take([rows[each.url] for each in targets])

    def _describe(
        self,
        links: Outlinks,
        old: Sequence[bytes | None],
        page: JudgedPage | None,
        depth: int,
        fruitful: bool,
    ) -> list[bytes]:
        if not old:
            return []
        known = list(map(self._blobs.open, old))
        notes = self._strategy.describe(page, links, [each and each.notes for each in known])
        heads = np.zeros(len(known), HEAD)
        heads["depth"] = [min(depth, each.depth if each else 2**16 - 1) for each in known]
        trusted = links.forms["is_next_page"] & fruitful
        trusted |= [each is not None and not each.family for each in known]
        heads["family"], heads["oddness"] = links.forms["family"] * ~trusted, links.forms["oddness"]
        anchors = [
            (each and each.anchor) or anchor.encode(errors="replace")
            for each, anchor in zip(known, links.anchors, strict=True)
        ]
        return self._blobs.join(heads, notes, anchors)


def _examples(
    references: str | None, classifier: str | None
) -> tuple[References | None, Classifier | None]:
    """Their libraries load only when they are given."""
    documents = trained = None
    if references:
        from wiescrapy.relevance.references import References

        documents = References(references)
    if classifier:
        from wiescrapy.relevance.classifier import Classifier

        trained = Classifier.load(classifier)
    return documents, trained


def _learners(arrays: Arrays) -> set[str]:
    return {name.partition(".")[0] for name in arrays}
