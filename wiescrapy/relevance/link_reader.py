"""Reads what one page says about each of its links: their words, place and company.

Nothing here depends on what the crawl has learned, so it can run in any process.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wiescrapy.page import Link
from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.evidence import (
    LINK_KEYS,
    PEAKS,
    READING,
    SIDE_TERMS,
    TERMS,
    URL_KEYS,
    Columns,
    page_id,
)
from wiescrapy.relevance.languages import SLOTS, slot, slot_of, slots_of
from wiescrapy.relevance.outlinks import ANCHOR_CHARACTERS
from wiescrapy.relevance.terms import Terms
from wiescrapy.relevance.topic import Topic
from wiescrapy.relevance.urls import NUMBER, Url, parse_url
from wiescrapy.relevance.wording import Wording, packed, padded

_SIDE_CHARACTERS = 75
# A link this many characters from the nearest other is half crowded.
_CROWDED_CHARACTERS = 40
_RANKS = 5
# A page is half an index with this many links, or with this many characters for each link.
_HALF_INDEX_LINKS, _HALF_INDEX_CHARACTERS = 12, 100
# A list is half spread when it leads into this many further folders.
_HALF_SPREAD = 6


class Parent(NamedTuple):
    """The page that the links are on. A sitemap's entries have none."""

    url: str = ""
    next_url: str | None = None
    terms: Terms | None = None
    length: int = 0


# The columns of a record that come from a link's words.
_WORDINGS = (
    *("main_page", "folder_count", "parameters"),
    *("name_length", "name_topic", "folder_topic"),
    *("dictionary_entry", "gloss_topic", "lin"),
    *("anchor_precision", "anchor_match", "numbered"),
    *("overview", "plural"),
)
_WORDING_PEAKS = [PEAKS.index(name) for name in _WORDINGS]


class LinkReader:
    """For the pages of one language. `title_terms` weighs the terms of wanted pages' titles."""

    def __init__(self, language: str, topic: Topic | None, title_terms: Floats | None) -> None:
        self.wording = Wording(language, topic)
        self._topic_vector = topic.vector(language) if topic else None
        self._title_terms = title_terms

    def read(
        self, links: Sequence[Link], every: Sequence[Link], parent: Parent
    ) -> NDArray[np.void]:
        """A `READING` for each of `links`, which are the most telling of `every` link."""
        readings = np.zeros(len(links), READING)
        if links:
            columns = Columns(readings["record"])
            self._add_words(readings, links, parent.url)
            _add_company(readings, columns, links, parent.length)
            if parent.url:
                readings["record"]["parent"] = page_id(parent.url)
                _add_route(columns, [parse_url(link.url) for link in links], parse_url(parent.url))
            if self._topic_vector is not None:
                near = self._topic_vector.take(readings["context"]).sum(axis=1)
                columns["context_topic"][:] = np.minimum(near, 1)
                self._add_echoes(readings, columns, parent.terms)
                self._add_outline(columns, links, every)
                if parent.url:
                    self._add_index(columns, links, parent.length)
        return readings

    def _add_words(
        self, readings: NDArray[np.void], links: Sequence[Link], parent_url: str
    ) -> None:
        wording, pattern = self.wording, parse_url(parent_url).pattern
        places: dict[str, bytes] = {}
        slots: list[bytes] = []
        numbers: list[float] = []
        labels = []
        for link in links:
            if link.place not in places:
                place = NUMBER.sub("", link.place)
                keys = (parent_url, f"{parent_url} {place}", place, f"{pattern} {place}")
                places[link.place] = packed([slot(f"@{key}") if parent_url else 0 for key in keys])
            anchor, address = (
                wording.anchor(link.anchor[:ANCHOR_CHARACTERS]),
                wording.address(link.url),
            )
            url, name, words = address.url, address.name, anchor.words
            definition = wording.definition(name.phrase)
            # An anchor is worded to fit its sentence, so a URL that is a known name says more.
            labels.append(
                address.label if definition.sureness == 2 or not words.slots else anchor.label
            )
            if definition.sureness < 2:
                other = wording.definition(words.phrase)
                definition = other if other.sureness > definition.sureness else definition
            before, after = self._context(link)
            preceding = slot_of(before[-1] * 31 + before[-2]) if len(before) > 1 else 0
            slots += (anchor.slots, places[link.place], anchor.keys, packed([preceding]))
            slots += (definition.gloss, address.slots, padded(before + after, 2 * SIDE_TERMS))
            numbers += (url.is_main_page, len(url.folders), min(len(url.keys), 3))
            numbers += (math.log1p(len(url.name)), name.recall, address.folder_recall)
            numbers += (definition.sureness == 2, definition.topic_share, definition.lin)
            numbers += (max(words.precision, name.precision), words.match, anchor.numbered)
            numbers += (words.overview or name.overview, words.plural or name.plural)
        records, start = readings["record"], 0
        table = np.frombuffer(b"".join(slots), np.uint16).reshape(len(links), -1)
        for field, size in TERMS.items():
            records[field] = table[:, start : (start := start + size)]
        readings["context"], records["label"] = table[:, start:], labels
        values = np.fromiter(numbers, np.float32, len(numbers))
        records["peaks"][:, _WORDING_PEAKS] = values.reshape(len(links), -1)

    def _context(self, link: Link) -> tuple[list[int], list[int]]:
        """The terms on each side. Half a word would be one more to stem and remember."""
        codes = self.wording.tokeniser.codes
        start = link.before.rfind(" ", 0, -_SIDE_CHARACTERS) + 1
        end = link.after.find(" ", _SIDE_CHARACTERS)
        after = link.after if end < 0 else link.after[:end]
        before = codes(link.before[start:])[-SIDE_TERMS:]
        return slots_of(before), slots_of(codes(after)[:SIDE_TERMS])

    def _add_echoes(
        self, readings: NDArray[np.void], columns: Columns, terms: Terms | None
    ) -> None:
        """How each anchor echoes its page's text, and the titles that a classifier favours."""
        anchors = readings["record"]["anchor"]
        if self._title_terms is not None:
            like_titles = self._title_terms[anchors].sum(axis=1).clip(0, 1)
            columns["anchor_precision"][:] = np.maximum(columns["anchor_precision"], like_titles)
        if terms is not None:
            frequencies = np.zeros(SLOTS, np.float32)
            frequencies[terms.vector[0]] = terms.vector[1]
            columns["mentions"][:] = frequencies[np.where(anchors, anchors, anchors[:, :1])].min(1)

    def _add_outline(self, columns: Columns, links: Sequence[Link], every: Sequence[Link]) -> None:
        """How well the topic is named by a listed link's heading, and by the entries above it."""
        words = self.wording.words
        headings: dict[str, float] = {}
        entries: dict[str, float] = {}
        above: list[tuple[int, float]] = []
        for link in every:
            if link.in_navigation or _in_prose(link.place):
                continue
            while above and above[-1][0] >= link.depth:
                above.pop()
            inherited = above[-1][1] if above else 0.0
            entries[link.url] = max(inherited, entries.get(link.url, 0))
            headings[link.url] = max(words(link.heading).match, headings.get(link.url, 0))
            above.append((link.depth, max(inherited, words(link.anchor[:ANCHOR_CHARACTERS]).match)))
        columns["heading_match"][:] = [headings.get(link.url, 0) for link in links]
        columns["entry_match"][:] = [entries.get(link.url, 0) for link in links]

    def _add_index(self, columns: Columns, links: Sequence[Link], length: int) -> None:
        """How like an index the page is. The crawl keeps this only if the topic names the page."""
        count, words = len(links), self.wording.words
        density = count / (count + length / _HALF_INDEX_CHARACTERS)
        columns["index_entry"][:] = density * count / (count + _HALF_INDEX_LINKS)
        columns["plural_entry"][:] = [words(link.heading).plural for link in links]


def _add_company(
    readings: NDArray[np.void], columns: Columns, links: Sequence[Link], length: int
) -> None:
    """Where each link stands among the page's others."""
    columns["in_links"][:] = 1
    columns["out_links"][:] = math.log(len(links))
    columns["navigation"][:] = [link.in_navigation for link in links]
    columns["in_prose"][:] = [_in_prose(link.place) for link in links]
    columns["position"][:] = [link.position for link in links]
    siblings = readings["record"]["link_keys"][:, LINK_KEYS.index("siblings")].tolist()
    folders = readings["record"]["url_keys"][:, URL_KEYS.index("folder")].tolist()
    lists: dict[int, int] = {}
    groups = [lists.setdefault(each, len(lists)) for each in siblings]
    counts, ranks = [0] * len(lists), []
    for group in groups:
        counts[group] += 1
        ranks.append(counts[group])
    readings["rank"], rows, sizes = np.minimum(ranks, _RANKS), np.array(groups), np.array(counts)
    further = np.bincount([group for group, _ in set(zip(groups, folders, strict=True))]) - 1
    naming = np.bincount(rows, (columns["anchor_precision"] + columns["folder_topic"]) > 0)
    columns["list_size"][:] = np.log(sizes)[rows]
    columns["spread"][:] = (further / (further + _HALF_SPREAD))[rows]
    columns["list_topic"][:] = (naming / (sizes + 1))[rows]
    order = np.argsort(columns["position"], kind="stable")
    places = np.concatenate([[-1], columns["position"][order], [2]]) * length
    gaps = places[1:] - places[:-1]
    columns["crowding"][order] = 1 / (1 + np.minimum(gaps[1:], gaps[:-1]) / _CROWDED_CHARACTERS)


def _add_route(columns: Columns, urls: list[Url], parent: Url) -> None:
    """Where each link leads in the site's folders, seen from its page."""
    depth, section = len(parent.folders), (parent.host, parent.folders[:1])
    inside = np.array([u.host == parent.host and u.folders[:depth] == parent.folders for u in urls])
    columns["beside"][:] = inside & (columns["folder_count"] == depth)
    columns["part_of_relevant"][:] = inside  # The crawl multiplies it by the page's relevance.
    columns["part_of_main"][:] = inside * (parent.is_main_page and depth > 0)
    columns["above"][:] = [
        url.is_main_page and parent.folders[: len(url.folders)] == url.folders for url in urls
    ]
    columns["other_section"][:] = [(url.host, url.folders[:1]) != section for url in urls]


@lru_cache(4096)
def _in_prose(place: str) -> bool:
    tags = [step.partition(".")[0] for step in place.split("/")[-4:]]
    return "p" in tags and "li" not in tags
