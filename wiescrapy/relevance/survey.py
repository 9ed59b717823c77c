"""Writes down what one page says about each of its links: their words, place and company."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wiescrapy.page import Link, Page
from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.evidence import (
    LINK_KEYS,
    RECORD,
    LinkReader,
    columns_of,
    page_id,
)
from wiescrapy.relevance.judge import Judge
from wiescrapy.relevance.languages import SLOTS, Analyzer
from wiescrapy.relevance.reading import Reading
from wiescrapy.relevance.strategies.base import Candidate, Visit
from wiescrapy.relevance.urls import parse_url

_ADJACENT = (0.15, 0.35, 0, 0.35, 0.15)
_CROWDED_CHARACTERS = 40
_RANKS = 5


class Survey:
    """One record for each candidate, as if this page were its only in-link."""

    def __init__(self, reader: LinkReader, candidates: Sequence[Candidate], parent: str) -> None:
        self._candidates = candidates
        self._analyzer = reader.analyzer
        self._has_dictionary = reader.wordnet is not None
        self._links = links = [each.link for each in candidates]
        self._urls = urls = [parse_url(each.url) for each in candidates]
        self.records, self._phrases = reader.read([e.url for e in candidates], links, parent)
        self.columns = columns = columns_of(self.records)
        columns["in_links"][:] = 1
        columns["navigation"][:] = [link.in_navigation for link in links]
        columns["position"][:] = [link.position for link in links]
        columns["numbered"][:] = [any(map(str.isdigit, link.anchor[:20])) for link in links]
        columns["main_page"][:] = [url.is_main_page for url in urls]
        columns["folder_count"][:] = [len(url.folders) for url in urls]
        columns["parameters"][:] = [min(len(url.keys), 3) for url in urls]
        columns["name_length"][:] = np.log1p([len(url.name) for url in urls])
        columns["dictionary_entry"][:] = reader.are_entries(self._phrases)
        self._order = np.argsort(columns["position"], kind="stable")

    def count_subjects(self) -> int:
        """How many links are like an encyclopedia's: in the text, and named as their page is."""
        anchors, names = self.records["anchor"][:, 0], self.records["name"][:, 0]
        named = (anchors == names) & (names > 0) & (self.columns["navigation"] == 0)
        if self._has_dictionary:
            return int(np.count_nonzero(named * self.columns["dictionary_entry"]))
        return int(np.count_nonzero(named & [_in_prose(link) for link in self._links]))

    def add_topic(self, judge: Judge) -> None:
        records, columns, topic, profile = self.records, self.columns, judge.topic, judge.profile
        columns["context_profile"][:] = np.sqrt(profile.cosines(records["context"], profile.vector))
        columns["context_topic"][:] = topic.shares(records["context"])
        columns["anchor_topic"][:] = topic.shares(records["anchor"], topic.whole)
        if self._analyzer.language == "en":
            columns["lin"][:] = np.square(list(map(topic.lin, self._phrases)))
        if judge.title_terms is not None:
            columns["like_titles"][:] = judge.title_terms[records["anchor"]].sum(axis=1).clip(-1, 1)
        purities = (
            np.count_nonzero(topic.vector[terms], axis=1) / np.count_nonzero(terms, axis=1).clip(1)
            for terms in (records["anchor"], records["name"])
        )
        columns["signpost"][:] = np.sqrt(np.maximum(*purities))
        for row in np.flatnonzero(columns["signpost"]):
            name = f"{self._links[row].anchor[:200]} {self._urls[row].name}"
            columns["plural"][row] = _has_plural(name, topic.vector, self._analyzer)
        own = np.sqrt(profile.cosines(records["gloss"], profile.vector))
        own += columns["anchor_topic"] / 2
        edge = [own.mean()] * 2
        padded = np.concatenate([edge, own[self._order], edge])
        columns["adjacent"][self._order] = np.convolve(padded, _ADJACENT, "valid")

    def add_parent(self, visit: Visit, judge: Judge | None, top: int) -> None:
        """`top` is the number of folders in the site's shallowest URLs."""
        columns, judgement = self.columns, visit.judgement
        worth = judgement.relevance if judge else judgement.value
        self.records["parent"] = page_id(visit.page.url or "")
        columns["parent_value"][:] = columns["best_parent"][:] = worth
        columns["stray_signpost"][:] = columns["signpost"] * (1 - worth)
        self._add_route(visit, worth, top)
        self._add_company(visit)
        if judge is not None and judgement.reading is not None:
            self._add_wording(judgement.reading, judge)

    def set_routes_apart(self, page: Page) -> None:
        """Pages with records share a template, so each of its first links is a route of its own."""
        sizes: Counter[str] = Counter()
        ranks = {}
        for link in page.links:
            sizes[link.place] += 1
            ranks[link.url, link.place] = min(sizes[link.place], _RANKS)
        routes = self.records["link_keys"][:, LINK_KEYS.index("route")]
        shifts = [ranks.get((link.url, link.place), 1) for link in self._links]
        routes[:] = (routes + np.array(shifts)) % (SLOTS - 1) + 1

    def _add_route(self, visit: Visit, worth: float, top: int) -> None:
        """Where the links lead from their page, and how the crawl came to it."""
        columns, urls, parent = self.columns, self._urls, parse_url(visit.page.url or "")
        depth = len(parent.folders)
        inside = np.array(
            [u.host == parent.host and u.folders[:depth] == parent.folders for u in urls]
        )
        columns["beside"][:] = inside & (columns["folder_count"] == depth)
        columns["part_of_relevant"][:] = inside * worth
        columns["part_of_main"][:] = inside * parent.is_main_page
        columns["above"][:] = [
            url.is_main_page and parent.folders[: len(url.folders)] == url.folders for url in urls
        ]
        section = (parent.host, parent.folders[:1])
        columns["other_section"][:] = [(url.host, url.folders[:1]) != section for url in urls]
        columns["nearness"][:] = 1
        if visit.notes:
            arrival = columns_of(np.frombuffer(visit.notes, RECORD))
            prominence = (1 - columns["navigation"]) * 0.5 ** max(depth - top - 1, 0)
            columns["under_signpost"][:] = arrival["signpost"][0] * prominence
            columns["under_plural"][:] = arrival["plural"][0] * prominence
            columns["nearness"][:] = 0.7 * arrival["nearness"][0]

    def _add_company(self, visit: Visit) -> None:
        """What the page's other links say about each."""
        columns, positions = self.columns, self.columns["position"]
        new = sum(each.notes is None for each in self._candidates)
        columns["out_links"][:] = math.log(len(visit.targets))
        columns["new_share"][:] = new / (len(visit.targets) + 2)
        columns["neighbours"][:] = _neighbours(visit, positions)
        siblings = self.records["link_keys"][:, LINK_KEYS.index("siblings")]
        _, where, sizes = np.unique(siblings, return_inverse=True, return_counts=True)
        columns["list_size"][:] = np.log(sizes[where])
        gaps = np.diff(positions[self._order], prepend=-1, append=2) * len(visit.page.text)
        nearest = np.minimum(gaps[1:], gaps[:-1])
        columns["crowding"][self._order] = 1 / (1 + nearest / _CROWDED_CHARACTERS)

    def _add_wording(self, reading: Reading, judge: Judge) -> None:
        """What the page's title and text say about its links."""
        title = np.array([sorted(set(map(reading.analyzer.term_slot, reading.title)))], np.uint16)
        self.columns["parent_title"][:] = judge.topic.shares(title, judge.topic.whole) ** 4
        frequencies = np.zeros(SLOTS, np.float32)
        frequencies[reading.vector[0]] = reading.vector[1]
        anchors = self.records["anchor"]
        filled = np.where(anchors > 0, anchors, anchors[:, :1])
        self.columns["mentions"][:] = frequencies[filled].min(axis=1)


def _in_prose(link: Link) -> bool:
    tags = [step.partition(".")[0] for step in link.place.split("/")[-4:]]
    return "p" in tags and "li" not in tags


def _has_plural(text: str, topic: Floats, analyzer: Analyzer) -> bool:
    """A topic word in the plural, as in "Courses", tends to name a list of such things."""
    return any(
        word.endswith("s") and topic[analyzer.term_slot(analyzer.term(word))] > 0
        for word in analyzer.words(text)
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
