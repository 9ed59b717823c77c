"""The crawl's one door to relevance: it judges pages, scores links, and learns from both."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from wiescrapy.errors import InputError
from wiescrapy.page import Link, Page
from wiescrapy.relevance.arrays import Arrays, own_arrays, pack, prefixed, unpack
from wiescrapy.relevance.classifier import Classifier
from wiescrapy.relevance.contract import Judgement, Scored, Target
from wiescrapy.relevance.judge import Judge
from wiescrapy.relevance.pagination import is_next_page, page_number
from wiescrapy.relevance.references import References
from wiescrapy.relevance.strategies import BY_NAME, STRATEGIES
from wiescrapy.relevance.strategies.base import Candidate, Strategy, Visit
from wiescrapy.relevance.strategies.simple import BreadthFirst
from wiescrapy.relevance.traps import Traps, leads_elsewhere, oddness, suspect_family
from wiescrapy.relevance.urls import Url, parse_url

_STATE_HEADER = b"wiescrapy guide 2\n"
# A link's evidence is this head, then the strategy's notes, then the start of its anchor.
_HEAD = struct.Struct("<BHHB")
_HEAD_FIELDS = np.dtype([("kind", "u1"), ("depth", "<u2"), ("family", "<u2"), ("oddness", "u1")])
_ANCHOR_BYTES = 48
RESCORED_LINKS = 400
RESCORE_EVERY = 50
IN_FLIGHT_SHARE = 4
# Later than this, one unwanted page in a few adds to the evidence on links that already wait.
_THOROUGH_PAGES = 256
_SAMPLED_ONE_IN = 6


class _Evidence(NamedTuple):
    depth: int
    family: int
    oddness: int
    notes: bytes
    anchor: bytes


class Guide:
    """Decides which pages are wanted and which links come first.

    With no topic, references, classifier or records to find, it orders links breadth first.
    """

    def __init__(
        self,
        topic: str | None = None,
        references: str | None = None,
        classifier: str | None = None,
        strategy: str = STRATEGIES[0],
        wants_records: bool = False,
    ) -> None:
        if strategy not in BY_NAME:
            raise InputError(f"strategy must be one of {', '.join(STRATEGIES)}, not {strategy!r}.")
        self._judge = None
        if topic or references or classifier:
            self._judge = Judge(
                topic or None,
                References(references) if references else None,
                Classifier.load(classifier) if classifier else None,
            )
        elif strategy not in ("adaptive", "breadth-first"):
            raise InputError(
                f"the strategy {strategy} needs a topic. Give topic, references or classifier."
            )
        self._has_goal = self._judge is not None or wants_records
        chosen = BY_NAME[strategy] if self._has_goal else BreadthFirst
        self._strategy: Strategy = chosen(self._judge, wants_records)
        self._kind = zlib.crc32(_STATE_HEADER + chosen.__name__.encode()) % 256
        self._traps = Traps()
        self._pages = np.zeros((), np.int64)
        self._rescored_at = np.zeros((), np.int64)
        self._traps_changed = np.zeros((), np.bool_)
        self.default_threshold = self._strategy.threshold

    def judge(self, page: Page) -> Judgement:
        judgement = self._strategy.assess(page)
        judgement.value = judgement.relevance
        return judgement

    def learn(
        self,
        page: Page,
        judgement: Judgement,
        evidence: bytes | None,
        targets: Sequence[Target],
        records: int | None,
    ) -> list[Scored | None]:
        """Take in a page, reached by a link with this evidence, and score the links on it.

        The result is aligned with `targets`; None means no change.
        """
        self._pages += 1
        arrival = self._open(evidence)
        if self._strategy.wants_records:
            judgement.value = judgement.relevance if records else 0.0
        url = parse_url(page.url or "")
        new = (parse_url(each.url) for each in targets if not each.fetched and not each.evidence)
        fruitful = leads_elsewhere(url, new)
        if arrival is not None and arrival.family:
            barren = not fruitful and self._gave_nothing(page, url, judgement)
            self._traps_changed |= self._traps.record(arrival.family, barren)
        weight = self._weight_as_in_link(judgement)
        visit = Visit(page, judgement, arrival.notes if arrival else None, targets, weight or 1)
        self._strategy.learn(visit.notes, visit)
        if self._judge is not None:
            self._judge.learn(judgement)
        depth = arrival.depth + 1 if arrival else 1
        due = [
            not each.fetched and bool(weight or self._comes_nearer(each.evidence, depth))
            for each in targets
        ]
        scored = iter(self._score(list(compress(targets, due)), visit, depth, fruitful))
        return [next(scored) if is_due else None for is_due in due]

    def suggest(self, urls: Sequence[str]) -> list[Scored]:
        """Score URLs that no page links to, such as a sitemap's."""
        scored = self._score([Target(url, []) for url in urls], None, 1, False)
        return [each for each in scored if each is not None]

    def miss(self, evidence: bytes | None) -> None:
        """Learn that a link led to an error, or to something that is not a page."""
        self._pages += 1
        if (arrival := self._open(evidence)) is not None:
            if arrival.family:
                self._traps_changed |= self._traps.record(arrival.family, barren=True)
            self._strategy.learn(arrival.notes, None)

    def rescore_due(self) -> int:
        """How many waiting links to pass to `rescore` now. Asking restarts the wait."""
        pages = int(self._pages)
        wait = min(1 + pages // RESCORE_EVERY, 24)
        if self._traps_changed or (self._strategy.learns and pages - self._rescored_at >= wait):
            self._traps_changed[...], self._rescored_at[...] = False, pages
            return RESCORED_LINKS
        return 0

    def rescore(self, blobs: Sequence[bytes]) -> Sequence[float]:
        """The priority now of each link with this evidence."""
        end = _HEAD.size + self._strategy.notes_size
        blobs = [blob if self._is_own(blob) else bytes(end) for blob in blobs]
        heads = np.frombuffer(b"".join([blob[: _HEAD.size] for blob in blobs]), _HEAD_FIELDS)
        notes = b"".join([blob[_HEAD.size : end] for blob in blobs])
        scores = self._strategy.score(notes, heads["depth"].astype(np.float32))
        return list((scores - self._traps.demotions(heads["family"], heads["oddness"])).tolist())

    def max_in_flight(self) -> int:
        """Early pages teach the most, so few are requested before their lessons are in."""
        return max(1, int(self._pages) // IN_FLIGHT_SHARE) if self._strategy.learns else 2**16

    def explain(self, evidence: bytes | None) -> str:
        link = self._open(evidence)
        if link is None:
            return "a start page"
        anchor = link.anchor.decode(errors="ignore")
        reason = self._strategy.explain(link.notes)
        return f"“{anchor}”: {reason}" if anchor else reason

    def learned_terms(self, n: int) -> list[tuple[str, float]]:
        """The words that mark the topic on this site, strongest first."""
        return self._strategy.learned_words(n)

    def state(self) -> bytes:
        return pack(_STATE_HEADER, self._arrays())

    def restore(self, data: bytes) -> None:
        live = self._arrays()
        try:
            saved = unpack(_STATE_HEADER, data)
            if _layout(saved) != _layout(live):
                raise ValueError("another strategy or kind of topic")
        except ValueError as error:
            raise InputError(
                f"cannot resume what the crawl had learned ({error}). Start with a new state."
            ) from error
        for name, array in live.items():
            array[...] = saved[name]
        if self._judge is not None:
            self._judge.after_restore()

    def _arrays(self) -> Arrays:
        return (
            own_arrays(self)
            | prefixed("traps", own_arrays(self._traps))
            | prefixed(type(self._strategy).__name__, self._strategy.arrays())
            | prefixed("judge", self._judge.arrays() if self._judge else {})
        )

    def _weight_as_in_link(self, judgement: Judgement) -> int:
        pages = int(self._pages)
        wanted = judgement.value >= self.default_threshold
        if wanted or pages <= _THOROUGH_PAGES or not self._strategy.learns:
            return 1
        return 0 if pages % _SAMPLED_ONE_IN else _SAMPLED_ONE_IN

    def _comes_nearer(self, blob: bytes | None, depth: int) -> bool:
        """Whether a link is new, or now has a shorter way from a start page."""
        return blob is None or not self._is_own(blob) or _HEAD.unpack_from(blob)[1] > depth

    def _gave_nothing(self, page: Page, url: Url, judgement: Judgement) -> bool:
        wanted = self._has_goal and judgement.value >= self.default_threshold
        # A calendar or a sorted list may repeat the topic's words on every one of its pages.
        free_keys = 1 if self._strategy.wants_records else 0
        if wanted and not url.dated and len(url.keys) <= free_keys:
            return False
        return not self._traps.has_new_text(page, url)

    def _score(
        self, targets: Sequence[Target], visit: Visit | None, depth: int, fruitful: bool
    ) -> list[Scored | None]:
        if not targets:
            return []
        address = (visit.page.url or "") if visit else ""
        parent, number = parse_url(address) if visit else None, page_number(address)
        known = [self._open(target.evidence) for target in targets]
        candidates = [
            Candidate(
                each.url, _most_telling(each), is_next_page(each.links, number), old and old.notes
            )
            for each, old in zip(targets, known, strict=True)
        ]
        blobs = []
        described = self._strategy.describe(visit, candidates)
        for candidate, old, notes in zip(candidates, known, described, strict=True):
            url = parse_url(candidate.url)
            trusted = (candidate.is_next_page and fruitful) or (old is not None and not old.family)
            head = _HEAD.pack(
                self._kind,
                min(depth, old.depth if old else 2**16 - 1),
                0 if trusted else suspect_family(url, parent),
                oddness(url),
            )
            anchor = (old and old.anchor) or candidate.link.anchor.encode(errors="replace")
            blobs.append(head + notes + anchor[:_ANCHOR_BYTES])
        return [
            None if blob == target.evidence else Scored(blob, priority)
            for target, blob, priority in zip(targets, blobs, self.rescore(blobs), strict=True)
        ]

    def _is_own(self, blob: bytes) -> bool:
        return len(blob) >= _HEAD.size + self._strategy.notes_size and blob[0] == self._kind

    def _open(self, blob: bytes | None) -> _Evidence | None:
        if blob is None or not self._is_own(blob):
            return None
        end = _HEAD.size + self._strategy.notes_size
        _, depth, family, odd = _HEAD.unpack_from(blob)
        return _Evidence(depth, family, odd, blob[_HEAD.size : end], blob[end:])


def _most_telling(target: Target) -> Link:
    if len(target.links) == 1:
        return target.links[0]
    return max(
        target.links,
        key=lambda link: (bool(link.anchor) and not link.in_navigation, min(len(link.anchor), 20)),
        default=Link(target.url),
    )


def _layout(arrays: Arrays) -> dict[str, object]:
    return {name: (array.shape, array.dtype) for name, array in arrays.items()}
