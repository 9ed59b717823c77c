"""The default order: a prior over all the evidence on a link, corrected online for this site."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from wiescrapy.relevance.arrays import Arrays, Floats, own_arrays, prefixed, sigmoid
from wiescrapy.relevance.evidence import PEAKS, RECORD, SUMS, LinkReader, Records, merge, page_id
from wiescrapy.relevance.features import (
    FEATURES,
    KEY_REASONS,
    KEY_STRENGTHS,
    features_of,
    keys_of,
    topic_share,
)
from wiescrapy.relevance.judge import Judge
from wiescrapy.relevance.languages import Analyzer
from wiescrapy.relevance.sgd import MEMORY, OnlineModel
from wiescrapy.relevance.strategies.base import Candidate, Strategy, Visit
from wiescrapy.relevance.urls import parse_url

# The most that a page can be worth for leading to others, when records or a topic are the goal.
HUB_WORTH_RECORDS = 0.7
HUB_WORTH_TOPIC = 0.3
_CREDITED_ANCESTORS = 3


class Adaptive(Strategy):
    notes_size = RECORD.itemsize
    learns = True

    def __init__(self, judge: Judge | None, wants_records: bool) -> None:
        super().__init__(judge, wants_records)
        self._model = OnlineModel(np.array([f.prior for f in FEATURES.values()]), KEY_STRENGTHS)
        self._readers: dict[str, LinkReader] = {}
        self._plain = judge.topic.analyzer("en") if judge else Analyzer()
        # Aligned with the model's memory: each page, the page that found it, and what it led to.
        self._pages = np.zeros(MEMORY, np.uint32)
        self._parents = np.zeros(MEMORY, np.uint32)
        self._links_seen = np.array([20.0, 12.0])
        self._gains = np.zeros(MEMORY, np.float32)

    def learn(self, notes: bytes | None, visit: Visit | None) -> None:
        if notes is None:
            return
        record = np.frombuffer(notes, RECORD)
        value = visit.judgement.value if visit else 0.0
        row = self._model.add(self._features(record)[0], keys_of(record)[0], value)
        self._pages[row] = page_id(visit.page.url or "") if visit else 0
        self._parents[row], self._gains[row] = record["parent"][0], 0
        self._credit_ancestors(row, value)
        self._model.step()

    def _credit_ancestors(self, row: int, gain: float) -> None:
        """Raise the labels of the pages that led here, so that lists and menus are followed."""
        worth = HUB_WORTH_RECORDS if self.wants_records else HUB_WORTH_TOPIC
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

    def describe(self, visit: Visit | None, candidates: Sequence[Candidate]) -> list[bytes]:
        records = self._read_links(visit, candidates)
        known = [index for index, each in enumerate(candidates) if each.notes]
        if visit is not None:
            self._add_parent(records, visit, candidates)
        if known:
            old = np.frombuffer(b"".join(each.notes for each in candidates if each.notes), RECORD)
            records[known] = merge(old, records[known])
        data, size = records.tobytes(), RECORD.itemsize
        return [data[at : at + size] for at in range(0, len(data), size)]

    def _read_links(self, visit: Visit | None, candidates: Sequence[Candidate]) -> Records:
        reading = visit.judgement.reading if visit else None
        analyzer = reading.analyzer if reading else self._plain
        if analyzer.language not in self._readers:
            wordnet = self.judge.topic.wordnet if self.judge else None
            english = wordnet if analyzer.language == "en" else None
            self._readers[analyzer.language] = LinkReader(analyzer, english)
        records, phrases = self._readers[analyzer.language].read(
            [each.url for each in candidates],
            [each.link for each in candidates],
            (visit.page.url or "") if visit else "",
        )
        self._links_seen += len(phrases), self._readers[analyzer.language].count_known(phrases)
        sums, peaks = _columns(records)
        urls = [parse_url(each.url) for each in candidates]
        sums["in_links"][:] = 1
        sums["navigation"][:] = [each.link.in_navigation for each in candidates]
        sums["position"][:] = [each.link.position for each in candidates]
        peaks["index_page"][:] = [url.is_main_page for url in urls]
        peaks["levels"][:] = np.log1p([len(url.folders) for url in urls])
        peaks["parameters"][:] = [min(len(url.keys), 3) for url in urls]
        if self.judge is not None:
            topic, profile = self.judge.topic, self.judge.profile
            sums["context_profile"][:] = np.sqrt(
                profile.cosines(records["context"], profile.vector)
            )
            sums["context_topic"][:] = topic_share(records["context"], topic.vector)
            peaks["best_anchor"][:] = topic_share(records["anchor"], topic.vector, topic.whole)
            if analyzer.language == "en":
                peaks["lin"][:] = np.square(list(map(topic.lin, phrases)))
        return records

    def _add_parent(self, records: Records, visit: Visit, candidates: Sequence[Candidate]) -> None:
        sums, peaks = _columns(records)
        judgement = visit.judgement
        worth = judgement.relevance if self.judge else judgement.value
        records["parent"] = page_id(visit.page.url or "")
        sums["parent_value"][:] = peaks["best_parent"][:] = worth
        sums["hub_share"][:] = worth**2 / (len(visit.targets) + 5)
        sums["neighbours"][:] = _neighbours(visit, sums["position"])
        parent = parse_url(visit.page.url or "")
        depth = len(parent.folders)
        urls = [parse_url(each.url) for each in candidates]
        inside = np.array(
            [u.host == parent.host and u.folders[:depth] == parent.folders for u in urls]
        )
        sums["beside"][:] = inside & [len(url.folders) == depth for url in urls]
        sums["below"][:] = inside - sums["beside"]
        peaks["from_outside"][:] = ~inside & (sums["navigation"] == 0)
        if self.judge is not None and judgement.reading is not None:
            title = [judgement.reading.analyzer.term_slot(t) for t in set(judgement.reading.title)]
            shared = self.judge.topic.vector[sorted(title)].sum()
            sums["parent_title"][:] = min(shared, 1)
            peaks["parent_whole_title"][:] = min(shared / self.judge.topic.whole, 1) ** 4
            sums["parent_match"][:] = min(
                judgement.match / (self.judge.profile.best_match() + 1e-6), 1
            )
        onward = np.array([each.is_next_page for each in candidates])
        if onward.any():
            new = records[~onward & [each.notes is None for each in candidates]]
            expected = sigmoid(self._scores(new) + self._model.bias).sum()
            peaks["next_page"][onward] = max(judgement.value, 1 - math.exp(-expected / 3))

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return self._scores(np.frombuffer(notes, RECORD))

    def _scores(self, records: Records) -> Floats:
        return self._model.scores(self._features(records), keys_of(records))

    def _features(self, records: Records) -> Floats:
        return features_of(
            records, self.judge, self._model.key_counts, self._links_seen[1] / self._links_seen[0]
        )

    def explain(self, notes: bytes) -> str:
        record = np.frombuffer(notes, RECORD)
        parts = [
            *(self._features(record)[0] * self._model.weights),
            *self._model.key_scores(keys_of(record))[0],
        ]
        totals: dict[str, float] = {}
        reasons = [*(feature.reason for feature in FEATURES.values()), *KEY_REASONS]
        for reason, part in zip(reasons, parts, strict=True):
            totals[reason] = totals.get(reason, 0.0) + float(part)
        best = max(totals, key=totals.__getitem__)
        return best if totals[best] > 0 else "the best link left"

    def arrays(self) -> Arrays:
        return own_arrays(self) | prefixed("model", own_arrays(self._model))


def _columns(records: Records) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Views by name of the records' sums and peaks."""
    return (
        dict(zip(SUMS, records["sums"].T, strict=True)),
        dict(zip(PEAKS, records["peaks"].T, strict=True)),
    )


def _neighbours(visit: Visit, positions: Floats) -> Floats:
    """The mean value of the page's links that are already fetched, nearer ones counting more."""
    fetched = [
        (target.links[0].position, target.value)
        for target in visit.targets
        if target.value is not None and target.links and not target.links[0].in_navigation
    ][:200]
    if not fetched:
        return np.zeros(len(positions))
    places, values = np.array(fetched).T
    closeness = 1 / (1 + np.abs(positions[:, None] - places) * len(visit.targets) / 5)
    means: Floats = closeness @ values / (closeness.sum(axis=1) + 0.5)
    return means
