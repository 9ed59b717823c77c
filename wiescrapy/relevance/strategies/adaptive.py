"""The default order: a prior over all the evidence on a link, corrected online for this site."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from wiescrapy.relevance.arrays import Arrays, Floats, own_arrays, prefixed, sigmoid
from wiescrapy.relevance.evidence import RECORD, LinkReader, Records, merge, page_id
from wiescrapy.relevance.experience import Experience
from wiescrapy.relevance.features import KEY_STRENGTHS, features_of, keys_of
from wiescrapy.relevance.judge import Judge
from wiescrapy.relevance.languages import Analyzer
from wiescrapy.relevance.priors import FEATURES, prior_weights
from wiescrapy.relevance.sgd import MEMORY, OnlineModel
from wiescrapy.relevance.strategies.base import Candidate, Strategy, Visit
from wiescrapy.relevance.survey import Survey

# The most that a page can be worth for leading to others, when records or a topic are the goal.
_HUB_WORTH_RECORDS = 0.7
_HUB_WORTH_TOPIC = 0.3
_CREDITED_ANCESTORS = 3
# Records are facts, but relevance is the crawl's own guess, and what it teaches counts for less.
_TRUST_IN_RELEVANCE = 0.4


class Adaptive(Strategy):
    notes_size = RECORD.itemsize
    learns = True

    def __init__(self, judge: Judge | None, wants_records: bool) -> None:
        super().__init__(judge, wants_records)
        self._model = OnlineModel(np.zeros(len(FEATURES)), KEY_STRENGTHS)
        self._trust = 1.0 if wants_records else _TRUST_IN_RELEVANCE
        self._experience = Experience()
        self._readers: dict[str, LinkReader] = {}
        self._plain = judge.topic.analyzer("en") if judge else Analyzer()
        # Aligned with the model's memory: each page, the page that found it, and what it led to.
        self._pages = np.zeros(MEMORY, np.uint32)
        self._parents = np.zeros(MEMORY, np.uint32)
        self._gains = np.zeros(MEMORY, np.float32)

    def learn(self, notes: bytes | None, visit: Visit | None) -> None:
        if notes is None:
            return
        record = np.frombuffer(notes, RECORD)
        value = visit.judgement.value if visit else 0.0
        features, keys = self._features(record)[0], keys_of(record)[0]
        row = self._model.add(features, keys, value, offset=float(features @ self._prior()))
        self._pages[row] = page_id(visit.page.url or "") if visit else 0
        self._parents[row], self._gains[row] = record["parent"][0], 0
        self._credit_ancestors(row, value)
        self._model.step()
        new = sum(not each.fetched and not each.evidence for each in visit.targets) if visit else 0
        self._experience.add_page(keys, record["gloss"][0], value, new)

    def _credit_ancestors(self, row: int, gain: float) -> None:
        """Raise the labels of the pages that led here, so that lists and menus are followed."""
        worth = _HUB_WORTH_RECORDS if self.wants_records else _HUB_WORTH_TOPIC
        labels = self._model.labels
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
                self._experience.values.credit(self._model.keys[row], gain)

    def describe(self, visit: Visit | None, candidates: Sequence[Candidate]) -> list[bytes]:
        survey = Survey(self._reader(visit), candidates, (visit.page.url or "") if visit else "")
        self._experience.add_links(survey.records, survey.count_subjects())
        if self.judge is not None:
            survey.add_topic(self.judge)
        if visit is not None:
            survey.add_parent(visit, self.judge, int(self._experience.top))
            if self.wants_records and visit.judgement.value > 0.5:
                survey.set_routes_apart(visit.page)
            self._add_next_pages(survey, visit, candidates)
        records = survey.records
        if known := [index for index, each in enumerate(candidates) if each.notes]:
            old = np.frombuffer(b"".join(each.notes for each in candidates if each.notes), RECORD)
            records["sums"][known] *= visit.weight if visit else 1
            records[known] = merge(old, records[known])
        data, size = records.tobytes(), RECORD.itemsize
        return [data[at : at + size] for at in range(0, len(data), size)]

    def _add_next_pages(self, survey: Survey, visit: Visit, links: Sequence[Candidate]) -> None:
        """A list's next page is worth as much as this page, or as its new entries promise."""
        onward = np.array([each.is_next_page for each in links])
        if onward.any():
            entries = survey.records[~onward & [each.notes is None for each in links]]
            expected = float(sigmoid(self._scores(entries) + self._model.bias).sum())
            promise = 1 - math.exp(-expected / 3)
            survey.columns["next_page"][onward] = max(visit.judgement.value, promise)

    def _reader(self, visit: Visit | None) -> LinkReader:
        reading = visit.judgement.reading if visit else None
        analyzer = reading.analyzer if reading else self._plain
        if analyzer.language not in self._readers:
            wordnet = self.judge.topic.wordnet if self.judge else None
            english = wordnet if analyzer.language == "en" else None
            self._readers[analyzer.language] = LinkReader(analyzer, english)
        return self._readers[analyzer.language]

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return self._scores(np.frombuffer(notes, RECORD))

    def _scores(self, records: Records) -> Floats:
        features = self._features(records)
        learned = self._model.scores(features, keys_of(records))
        scores: Floats = features @ self._prior() + self._trust * learned
        return scores

    def _features(self, records: Records) -> Floats:
        return features_of(records, self.judge, self._experience)

    def _prior(self) -> Floats:
        site, has_topic = self._experience, self.judge is not None
        return prior_weights(site.encyclopedic, site.has_glosses, has_topic, self.wants_records)

    def explain(self, notes: bytes) -> str:
        weights = self._prior() + self._trust * self._model.weights
        parts = self._features(np.frombuffer(notes, RECORD))[0] * weights
        totals = {"the best link left": 0.05}
        for feature, part in zip(FEATURES.values(), parts.tolist(), strict=True):
            if feature.reason:
                totals[feature.reason] = totals.get(feature.reason, 0) + part
        return max(totals, key=totals.__getitem__)

    def arrays(self) -> Arrays:
        return (
            own_arrays(self)
            | prefixed("model", own_arrays(self._model))
            | prefixed("experience", self._experience.arrays())
        )
