"""Crawls a cached site with the real `Guide`, one page at a time, and records its choices."""

import heapq
import os
import random
from dataclasses import dataclass, field
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from training.links.sites import Site
from wiescrapy.relevance import Guide, Target, weights

SNAPSHOTS = 24
# A snapshot holds the best waiting links, then samples of the useful and the useless others.
BEST, USEFUL, USELESS = 28, 12, 24
_MOST_LINKS = 300
_CLICK_DISCOUNT = 0.5
_FARTHEST_CLICKS = 5
_NOT_PAGES = (".txt", ".gz", ".zip", ".png", ".jpg", ".gif", ".svg", ".ps", ".pdf", ".tar")


class Snapshot(NamedTuple):
    """Some of the links that waited at one moment."""

    features: np.ndarray
    wanted: np.ndarray
    leads_on: np.ndarray
    """To how many wanted pages that are not yet waiting each leads, discounted by the clicks."""
    stands_for: np.ndarray
    """How many waiting links each was drawn for."""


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

    @property
    def harvest(self):
        return float(np.mean(self.hits))


def simulate(
    case, work, weights_file, budget=None, record=True, encoder=True, wordnet=True, seed=0
):
    topic, switches = case.arguments.get("topic"), {} if wordnet else {"WIE_WORDNET": "off"}
    with patch.object(weights, "source", weights_file), patch.dict(os.environ, switches):
        guide = Guide(topic, wants_records=not topic, encoder=None if encoder else "none")
    return Simulation(case, Site.of(case.site, work), guide, seed).run(budget, record)


def harvests(cases, work, weights_of, **options):
    """The mean harvest rate by group. `weights_of` gives the file of weights for a case."""
    rates = {}
    for case in cases:
        recording = simulate(case, work, weights_of(case), record=False, **options)
        rates.setdefault(case.group, []).append(recording.harvest)
    return {group: float(np.mean(each)) for group, each in rates.items()}


class Simulation:
    def __init__(self, case, site, guide, seed):
        self._case, self._site, self._guide = case, site, guide
        self._draw = random.Random(seed)
        self._waiting = dict.fromkeys(case.seeds, (np.inf, None))
        self._values, self._swept = {}, 0
        self._wanted = np.array([path in case.relevant for path in site.paths])
        self.recording = Recording(case.family, case.fold, "topic" if case.arguments else "records")

    def run(self, budget=None, record=True):
        budget, hits = budget or len(self._case.relevant), self.recording.hits
        # Early choices decide the most, so snapshots thin out as the crawl goes on.
        moments = {
            int(budget * ((step + self._draw.random()) / SNAPSHOTS) ** 2)
            for step in range(SNAPSHOTS)
        }
        while self._waiting and len(hits) < budget:
            path = max(self._waiting, key=lambda each: self._waiting[each][0])
            if record and len(hits) in moments and self._waiting[path][1] is not None:
                self._take_snapshot()
            hits.append(path in self._case.relevant)
            self._fetch(path, self._waiting.pop(path)[1])
        hits += [False] * (budget - len(hits))
        if record and self.recording.goal == "topic":
            self._judge_others(len(hits) // 3)
        return self.recording

    def _judge_others(self, count):
        """The unwanted pages that a good crawl fetches are the hard ones, so add ordinary ones."""
        for path in random.Random(0).sample(self._site.paths, min(count, len(self._site.paths))):
            if (page := self._site.page(path)) and len(page.links) < _MOST_LINKS:
                judgement = self._guide.judge(page)
                judged = (judgement.features, judgement.relevance, path in self._case.relevant)
                self.recording.others.append(judged)

    def _fetch(self, path, evidence):
        guide, site, waiting = self._guide, self._site, self._waiting
        self._values[path] = None
        if (page := site.page(path)) is None:
            guide.miss(evidence)
            return
        analysis = guide.analyser.analyse(page)
        urls = {}
        for url in analysis.urls:
            if (found := site.path_of(url)) is not None and not found.endswith(_NOT_PAGES):
                urls.setdefault(found, url)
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

    def _take_snapshot(self):
        paths = sorted(self._waiting, key=lambda path: -self._waiting[path][0])
        wanted, leads_on = self._truth(paths)
        useful = wanted + leads_on >= max((wanted + leads_on).max() / 3, 1e-6)
        if not useful.any():
            return
        rows, stands_for = list(range(min(BEST, len(paths)))), [1.0] * min(BEST, len(paths))
        for kind, count in ((useful, USEFUL), (~useful, USELESS)):
            pool = (np.flatnonzero(kind[BEST:]) + BEST).tolist()
            drawn = self._draw.sample(pool, min(count, len(pool)))
            rows += drawn
            stands_for += [len(pool) / count if len(pool) > count else 1.0] * len(drawn)
        features = self._guide.link_features([self._waiting[paths[row]][1] for row in rows])
        snapshot = Snapshot(
            features.astype(np.float16), wanted[rows], leads_on[rows], np.array(stands_for)
        )
        self.recording.snapshots.append(snapshot)

    def _truth(self, paths):
        """Whether each path is wanted, and how well it leads on."""
        site, graph = self._site, self._site.graph
        unfetched, unseen = np.ones(len(site.paths)), self._wanted.astype(float)
        unfetched[[site.numbers[path] for path in self._values if path in site.numbers]] = 0
        numbers = np.array([site.numbers.get(path, -1) for path in paths])
        unseen[numbers[numbers >= 0]] = 0
        unseen *= unfetched
        # Each wanted page is shared among the pages that link to it. A list of little else is best.
        credit = graph @ (unseen / np.maximum(unfetched @ graph, 1))
        unfetched[numbers[numbers >= 0]] = 0
        leads_on = credit * ((graph @ unseen + 1) / (graph @ unfetched + 1)) ** 0.25
        # A way through a page that already waits is no reason to fetch another page first.
        linking = np.flatnonzero(np.diff(graph.indptr))
        for _ in range(_FARTHEST_CLICKS):
            best = np.maximum.reduceat((leads_on * unfetched)[graph.indices], graph.indptr[linking])
            leads_on[linking] = np.maximum(leads_on[linking], _CLICK_DISCOUNT * best)
        found = numbers >= 0
        return found * self._wanted[numbers].astype(float), found * leads_on[numbers]
