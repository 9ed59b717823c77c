"""Crawls a cached site with the real `Guide`, without a network, and records its choices."""

import heapq
import os
import random
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, compress
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.harvest_weights import using
from training.links.sites import ROOT, Site
from wiescrapy.relevance import Guide, Target

SNAPSHOTS = 24
# A snapshot holds the best waiting links, then samples of the useful and the useless others.
BEST, USEFUL, USELESS = 28, 12, 24
_MOST_LINKS = 100
# A real crawl asks one host for about this many pages before it has learned from the first.
_MOST_IN_FLIGHT = 8
_CLICK_DISCOUNT = 0.5
_FARTHEST_CLICKS = 4
_NOT_PAGES = (".txt", ".gz", ".zip", ".png", ".jpg", ".gif", ".svg", ".ps", ".pdf", ".tar")
# Analysing pages is half of a crawl's work, and crawls of one site and topic can share it.
_READERS = {}


class Snapshot(NamedTuple):
    """Some of the links that waited at one moment."""

    paths: np.ndarray
    features: np.ndarray
    truth: np.ndarray
    """Whether each link's page is wanted, how many wanted pages it lists that are not yet waiting,
    and that number for the best list further on, discounted by the clicks."""
    stands_for: np.ndarray
    """How many waiting links each was drawn for."""
    folds: np.ndarray


@dataclass
class Recording:
    family: str
    fold: int
    goal: str
    hits: list[bool] = field(default_factory=list)
    judged: list[tuple[dict[str, float], float, bool]] = field(default_factory=list)
    """Each page's features, its relevance, and whether it is truly wanted."""
    others: list[tuple[dict[str, float], float, bool]] = field(default_factory=list)
    """The same for pages drawn at random."""
    snapshots: list[Snapshot] = field(default_factory=list)
    chosen: list[Snapshot] = field(default_factory=list)
    """Each link that was fetched, as it was just before."""

    @property
    def harvest(self):
        return float(np.mean(self.hits))


def simulate(case, work, weights, budget=None, record=True, encoder=True, wordnet=True, seed=0):
    """`weights` are files, as `held_out` gives them; with none, the shipped ones serve."""
    topic, switches = case.arguments.get("topic"), {} if wordnet else {"WIE_WORDNET": "off"}
    with using(weights or [], case.site, ROOT), patch.dict(os.environ, switches):
        guide = Guide(topic, wants_records=not topic, encoder=None if encoder else "none")
    return Simulation(case, Site.of(case.site, work), guide, seed).run(budget, record)


def harvests(cases, work, weights_of, **options):
    """The mean harvest rate by group. `weights_of` gives the files of weights for a case."""
    rates = {}
    for case in cases:
        recording = simulate(case, work, weights_of(case), record=False, **options)
        rates.setdefault(case.group, []).append(recording.harvest)
    return {group: float(np.mean(each)) for group, each in rates.items()}


def _reader(site, analyser):
    """Gives a page's analysis, and its links' URLs by path. The guide encodes pages itself."""
    analyser = replace(analyser, encoders=None)

    @cache
    def read(path):
        analysis, urls = analyser.analyse(site.page(path)), {}
        for url in analysis.urls:
            if (found := site.path_of(url)) is not None and not found.endswith(_NOT_PAGES):
                urls.setdefault(found, url)
        return analysis, urls

    return read


class Simulation:
    def __init__(self, case, site, guide, seed):
        self._case, self._site, self._guide = case, site, guide
        self._draw = random.Random(seed)
        topic = guide.analyser.topic
        key = (site, case.arguments.get("topic"), bool(topic and topic.wordnet))
        self._read = _READERS.setdefault(key, _reader(site, guide.analyser))
        self._waiting = dict.fromkeys(case.seeds, (np.inf, None))
        self._values, self._swept = {}, 0
        self._wanted = np.array([path in case.relevant for path in site.paths])
        goal = "topic" if case.arguments else "records"
        self.recording = Recording(case.family, case.fold, goal)

    def run(self, budget=None, record=True):
        budget, hits = budget or len(self._case.relevant), self.recording.hits
        # Early choices decide the most, so snapshots thin out as the crawl goes on.
        moments = {
            int(budget * ((step + self._draw.random()) / SNAPSHOTS) ** 2)
            for step in range(SNAPSHOTS)
        }
        waiting, asked = self._waiting, deque()
        while asked or (waiting and len(hits) < budget):
            room = min(self._guide.max_in_flight(), _MOST_IN_FLIGHT) - len(asked)
            if not (room and waiting and len(hits) < budget):
                self._fetch(*asked.popleft())
                continue
            path = max(waiting, key=lambda each: waiting[each][0])
            if record and waiting[path][1] is not None:
                self.recording.chosen.append(self._snapshot([path], [1.0]))
                if len(hits) in moments:
                    self._sample_frontier()
            hits.append(path in self._case.relevant)
            self._values[path] = None
            asked.append((path, waiting.pop(path)[1]))
        hits += [False] * (budget - len(hits))
        if record and self.recording.goal == "topic" and self._case.family != "webkb":
            self._judge_others(len(hits) // 3)
        return self.recording

    def _judge_others(self, count):
        """The unwanted pages that a good crawl fetches are the hard ones, so add ordinary ones."""
        for path in random.Random(0).sample(self._site.paths, min(count, len(self._site.paths))):
            if self._site.out_degree(path) < _MOST_LINKS:
                judgement = self._guide.judge(self._read(path)[0])
                judged = (judgement.features, judgement.relevance, path in self._case.relevant)
                self.recording.others.append(judged)

    def _fetch(self, path, evidence):
        guide, site, waiting = self._guide, self._site, self._waiting
        if path not in site.numbers:
            guide.miss(evidence)
            return
        analysis, urls = self._read(path)
        targets = [
            Target(url, [], None, True, self._values[to])
            if to in self._values
            else Target(url, [], waiting.get(to, (0, None))[1])
            for to, url in urls.items()
        ]
        judgement, wanted = guide.judge(analysis), path in self._case.relevant
        blobs = guide.learn(judgement, evidence, targets, int(wanted))
        changed = {to: blob for to, blob in zip(urls, blobs, strict=True) if blob}
        priorities = guide.priorities(list(changed.values()))
        self._values[path] = judgement.value
        self.recording.judged.append((judgement.features, judgement.relevance, wanted))
        self._rescore()
        for (to, blob), priority in zip(changed.items(), priorities, strict=True):
            if to not in self._case.seeds:
                waiting[to] = (priority, blob)

    def _rescore(self):
        """As the store does: the best half, and the next part of a sweep."""
        waiting, half = self._waiting, self._guide.rescore_due() // 2
        if half and (paths := [path for path in waiting if waiting[path][1]]):
            self._swept = self._swept + half if self._swept + half < len(paths) else 0
            best = heapq.nlargest(half, paths, key=lambda path: waiting[path][0])
            due = list(dict.fromkeys(best + paths[self._swept : self._swept + half]))
            blobs = [waiting[path][1] for path in due]
            waiting.update(
                zip(due, zip(self._guide.rescore(blobs), blobs, strict=True), strict=True)
            )

    def _sample_frontier(self):
        paths = sorted(self._waiting, key=lambda path: -self._waiting[path][0])
        worth = self._truth(paths).sum(axis=1)
        useful = worth >= np.clip(worth.max() / 3, 1e-6, 1)
        if not useful.any():
            return
        sample, stands_for = paths[:BEST], [1.0] * min(BEST, len(paths))
        for kind, count in ((useful, USEFUL), (~useful, USELESS)):
            pool = list(compress(paths[BEST:], kind[BEST:]))
            drawn = self._draw.sample(pool, min(count, len(pool)))
            sample += drawn
            stands_for += [max(len(pool) / count, 1)] * len(drawn)
        self.recording.snapshots.append(self._snapshot(sample, stands_for))

    def _snapshot(self, paths, stands_for):
        features = self._guide.link_features([self._waiting[path][1] for path in paths])
        folds = [self._case.fold_of(path) for path in paths]
        columns = (paths, features.astype(np.float16), self._truth(paths), stands_for, folds)
        return Snapshot(*map(np.asarray, columns))

    def _truth(self, paths):
        """The `Snapshot.truth` of each path."""
        site, graph = self._site, self._site.graph
        numbers = np.array([site.numbers.get(path, -1) for path in paths], int)
        unseen = np.ones(len(site.paths))
        seen = chain(self._values, self._waiting)
        unseen[[site.numbers[path] for path in seen if path in site.numbers]] = 0
        # A list of little else is best, as the crawl cannot always tell its entries apart.
        entries = graph @ (unseen * self._wanted)
        lists = entries**2 / (graph @ unseen + 2)
        # A way through a page that already waits is no reason to fetch another page first.
        leads_on, linking = np.zeros(len(lists)), np.flatnonzero(np.diff(graph.indptr))
        for _ in range(_FARTHEST_CLICKS):
            onward = (np.maximum(lists, leads_on) * unseen)[graph.indices]
            leads_on[linking] = _CLICK_DISCOUNT * np.maximum.reduceat(onward, graph.indptr[linking])
        truth = np.column_stack([self._wanted, lists, leads_on]).astype(np.float32)
        return truth[numbers] * (numbers >= 0)[:, None]
