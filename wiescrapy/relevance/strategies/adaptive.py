"""The default order: fitted weights over all the evidence on a link, corrected for this site."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from wiescrapy.records.models import sigmoid
from wiescrapy.relevance.analysis import Analyser
from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.evidence import RECORD, Columns, Records, merge, page_id
from wiescrapy.relevance.features import FEATURES, KEY_STRENGTHS, REASONS, features_of, keys_of
from wiescrapy.relevance.meaning import SemanticProfile
from wiescrapy.relevance.outlinks import Outlinks
from wiescrapy.relevance.page_scorer import PageScorer
from wiescrapy.relevance.sgd import MEMORY, OnlineModel
from wiescrapy.relevance.site_statistics import SiteStatistics
from wiescrapy.relevance.strategies.base import JudgedPage, Strategy
from wiescrapy.relevance.strategies.crawl_evidence import add_crawl_evidence
from wiescrapy.relevance.urls import parse_url
from wiescrapy.relevance.weights import LinkNetwork, load_weights
from wiescrapy.relevance.wording import url_keys

# The most that a page can be worth for leading to others, when records or a topic are the goal.
_HUB_WORTH_RECORDS = 0.7
_HUB_WORTH_TOPIC = 0.3
_CREDITED_ANCESTORS = 3
# Records are facts, but relevance is the crawl's own guess, and what it teaches counts for less.
TRUST_IN_RELEVANCE = 0.4
# The encoder reads only links that could come next: those that rank among this many.
CONTENDERS = 150
# It may read this many at once, and earns more with each early page. Later it earns one for a
# wanted page, and one for a few others. Counting links rather than time, and cached ones too, keeps
# a crawl the same on every machine and run.
MOST_ALLOWANCE = 200
EARLY_PAGES, EARLY_ALLOWANCE, UNWANTED_FOR_ONE = 200, 6, 8
_LEAST_REASON = 0.05
_EXPLORATION = FEATURES.index("exploration")
_HAS_MEANING = FEATURES.index("has_meaning")


class Adaptive(Strategy):
    name, notes_size, notes_format = "Adaptive", RECORD.itemsize, 4
    learns = reads_links = True
    stored = (
        *("_online", "_site", "_allowance", "_contending_score"),
        *("_pages", "_parents", "_gains"),
    )

    def __init__(self, analyser: Analyser, scorer: PageScorer | None, wants_records: bool) -> None:
        super().__init__(analyser, scorer, wants_records)
        self._networks = self._networks_of(load_weights())
        self._online = OnlineModel(np.zeros(len(FEATURES)), KEY_STRENGTHS)
        self._trust = 1.0 if wants_records else TRUST_IN_RELEVANCE
        self._site = SiteStatistics()
        # Aligned with the online model's memory: each page, who found it, and what it led to.
        self._pages = np.zeros(MEMORY, np.uint32)
        self._parents = np.zeros(MEMORY, np.uint32)
        self._gains = np.zeros(MEMORY, np.float32)
        self._allowance = np.array(MOST_ALLOWANCE)
        self._contending_score = np.array(-np.inf)
        self._expected: dict[bytes, tuple[Floats, Slots, float]] = {}
        """By a link's notes: its features, keys and prior, from before its outcome was known."""

    def _networks_of(self, weights: dict[str, Any]) -> list[LinkNetwork]:
        goals = (("topic", self.scorer), ("records", self.wants_records))
        return [LinkNetwork(weights["links"][goal], FEATURES) for goal, on in goals if on]

    @property
    def _space(self) -> SemanticProfile | None:
        return self.scorer.semantics.profile if self.scorer and self.scorer.semantics else None

    def expect(self, notes: Sequence[bytes]) -> None:
        self._expected = self._examples(notes) if notes else {}

    def _examples(self, notes: Sequence[bytes]) -> dict[bytes, tuple[Floats, Slots, float]]:
        features, keys, priors = self._read(np.frombuffer(b"".join(notes), RECORD))
        return dict(zip(notes, zip(features, keys, priors.tolist(), strict=True), strict=True))

    def learn(self, notes: bytes | None, page: JudgedPage | None) -> None:
        reward, seen = page.judgement.value if page else 0.0, int(self._online.seen)
        late = reward >= self.threshold or seen % UNWANTED_FOR_ONE == 0
        earned = EARLY_ALLOWANCE if seen < EARLY_PAGES else int(late)
        self._allowance[...] = min(int(self._allowance) + earned, MOST_ALLOWANCE)
        if notes is None:
            if page:  # No link led to a start page, but its URL teaches as any other does.
                keys = np.array(url_keys(parse_url(page.analysis.url)), np.uint16)
                self._site.by_key.add(keys, reward)
            return
        record = np.frombuffer(notes, RECORD)
        examples = self._expected if notes in self._expected else self._examples([notes])
        features, keys, prior = examples.pop(notes)
        row = self._online.add(features, keys, reward, prior)
        self._pages[row] = page_id(page.analysis.url) if page else 0
        self._parents[row], self._gains[row] = record["parent"][0], 0
        self._credit_ancestors(row, reward)
        self._online.step()
        new = sum(not each.fetched and not each.evidence for each in page.targets) if page else 0
        self._site.add_page(keys, record["gloss"][0], reward, new)
        if page and (space := self._space):
            space.add_link(record["label"][0], reward)

    def _credit_ancestors(self, row: int, gain: float) -> None:
        """Raise the labels of the pages that led here, so that lists and menus are followed."""
        worth = _HUB_WORTH_RECORDS if self.wants_records else _HUB_WORTH_TOPIC
        labels = self._online.labels
        for _ in range(_CREDITED_ANCESTORS):
            found = np.flatnonzero(self._pages == self._parents[row])
            if gain < 0.01 or not self._parents[row] or not len(found):
                return
            row = int(found[0])
            self._gains[row] += gain
            earned = worth * (1 - math.exp(-self._gains[row] / 3))
            gain = max(earned - float(labels[row]), 0)
            labels[row] += gain
            if self.wants_records:
                self._site.by_key.credit(self._online.keys[row], gain)

    def describe(
        self, page: JudgedPage | None, links: Outlinks, old: Sequence[bytes | None]
    ) -> bytes:
        records: Records = links.readings["record"].copy()
        self._site.add_links(records)
        if page is not None:
            add_crawl_evidence(records, links, page, self, int(self._site.top))
            onward = links.forms["is_next_page"]
            if onward.any():
                entries = records[~onward & [notes is None for notes in old]]
                columns = Columns(records)
                columns["is_next"][onward] = 1
                columns["next_page"][onward] = max(page.judgement.value, self._promise(entries))
        if known := [index for index, notes in enumerate(old) if notes]:
            records["sums"][known] *= page.weight if page else 1
            earlier = np.frombuffer(b"".join(filter(None, old)), RECORD)
            records[known] = merge(earlier, records[known])
        return records.tobytes()

    def _promise(self, entries: Records) -> float:
        """A list's next page is worth as much as this page's new entries are expected to be."""
        expected = float(sigmoid(self._evaluate(entries)[1] + self._online.bias).sum())
        return 1 - math.exp(-expected / 3)

    def score(self, notes: bytes, depths: Floats) -> Floats:
        records = np.frombuffer(notes, RECORD)
        features, scores = self._evaluate(records)
        if (space := self._space) and self._allowance:
            unread = (features[:, _HAS_MEANING] == 0) & (records["label"] != b"")
            rows = np.flatnonzero(unread & (scores >= self._contending_score))
            rows = rows[np.argsort(-scores[rows], kind="stable")[: int(self._allowance)]]
            if len(rows):
                self._allowance -= len(rows)
                space.encode_links(records["label"][rows].tolist())
                scores[rows] = self._evaluate(records[rows])[1]
        return scores

    def rescore(self, notes: bytes, depths: Floats) -> Floats:
        scores = self.score(notes, depths)
        crowded = len(scores) > CONTENDERS
        self._contending_score[...] = np.sort(scores)[-CONTENDERS] if crowded else -np.inf
        return scores

    def features(self, notes: bytes) -> Floats:
        return self._evaluate(np.frombuffer(notes, RECORD))[0]

    def _evaluate(self, records: Records) -> tuple[Floats, Floats]:
        """The records' features, and their scores."""
        features, keys, priors = self._read(records)
        scores = priors + self._trust * self._online.scores(features, keys)
        return features, scores + features[:, _EXPLORATION]

    def _read(self, records: Records) -> tuple[Floats, Slots, Floats]:
        """The records' features, their keys, and their scores by the fitted weights alone."""
        keys = keys_of(records)
        features = features_of(records, keys, self._site, self.scorer)
        return features, keys, self._prior(features, self._networks)

    def _prior(self, features: Floats, networks: list[LinkNetwork]) -> Floats:
        context = self._site.context()
        scores = [network.scores(features, context) for network in networks]
        mean: Floats = sum(scores[1:], scores[0]) / len(scores)
        return mean

    def explain(self, notes: bytes) -> str:
        row, slopes = self.features(notes)[0], self._trust * self._online.weights
        for network in self._networks:
            slopes += network.slopes(row, self._site.context()) / len(self._networks)
        parts = dict(zip(FEATURES, (row * slopes).tolist(), strict=True))
        parts["unnamed_overview"] += max(float(row[_EXPLORATION]), 0)
        totals = {reason: sum(parts[name] for name in names) for reason, names in REASONS.items()}
        best = max(totals, key=totals.__getitem__)
        return best if totals[best] > _LEAST_REASON else "the best link left"
