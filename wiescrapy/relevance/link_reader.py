"""Reads what one page says about each of its links: their words, place and company.

Nothing here depends on what the crawl has learned, so it can run in any process.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

import numpy as np
from numpy.typing import NDArray

from wiescrapy.page import Link
from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.evidence import LABEL_BYTES, LINK_KEYS, RECORD, TERMS, columns_of, page_id
from wiescrapy.relevance.languages import SLOTS, Tokeniser, slot
from wiescrapy.relevance.terms import Terms
from wiescrapy.relevance.topic import Topic
from wiescrapy.relevance.urls import Url, parse_url

_SIDE_TERMS = 8
_SIDE_CHARACTERS = 75
_FOLDER_TERMS = 4
_PHRASE_WORDS = 6
_CROWDED_CHARACTERS = 40
_RANKS = 5
_CACHED = 20_000
_NUMBER = re.compile(r"\d+")
_LOWER = re.compile(r"[^\W\dA-Z]+")
_REPEATED = re.compile(r"(.{1,3}?)\1+")
_QUALIFIER = re.compile(r"\(.*")
_NUMBERING = re.compile(r"^[\d.]+\s+")
_OVERVIEW = frozenset(
    Tokeniser().slots("contents sitemap toc categories directory catalogue catalog browse")
)

READING = np.dtype([("record", RECORD), ("context", "<u2", 2 * _SIDE_TERMS), ("rank", "u1")])
"""A link's record as if this page were its only in-link, the terms round it, and its rank among
the links in its place."""
_URL_COLUMNS = (
    "main_page",
    "folder_count",
    "parameters",
    "name_length",
    "name_topic",
    "folder_topic",
)
_NAME_COLUMNS = ("dictionary_entry", "gloss_topic", "lin")


class _Words(NamedTuple):
    """An anchor, a heading or a URL's name."""

    slots: list[int]
    phrase: tuple[str, ...]
    recall: float
    precision: float
    plural: bool = False

    @property
    def match(self) -> float:
        """Near 1 only if the words are the topic's, and no others."""
        return self.recall * math.sqrt(self.precision)


class _Target(NamedTuple):
    url: Url
    name: _Words
    slots: list[int]
    columns: tuple[float, ...]


class _Entry(NamedTuple):
    """What WordNet says of a phrase."""

    sureness: int
    """2 for the whole phrase, 1 for its head, 0 if it is unknown."""
    gloss: list[int]
    columns: tuple[float, ...]


class LinkReader:
    """For the pages of one language. `title_terms` weighs the terms of wanted pages' titles."""

    def __init__(self, language: str, topic: Topic | None, title_terms: Floats | None) -> None:
        self._language, self._topic, self._title_terms = language, topic, title_terms
        self._tokeniser = topic.tokeniser(language) if topic else Tokeniser(language)
        self._wordnet = topic.wordnet if topic and language == "en" else None
        self._weights = topic.weights(language) if topic else {}
        self._words = lru_cache(_CACHED)(self._read_words)
        self._anchor = lru_cache(_CACHED)(self._read_anchor)
        self._target = lru_cache(_CACHED)(self._read_target)
        self._entry = lru_cache(_CACHED)(self._read_entry)

    def read(
        self,
        links: Sequence[Link],
        every: Sequence[Link],
        parent_url: str,
        terms: Terms | None,
        length: int,
    ) -> NDArray[np.void]:
        """A `READING` for each of `links`, which are among `every` link of a page this long."""
        readings = np.zeros(len(links), READING)
        if links:
            columns = columns_of(readings["record"])
            self._add_words(readings, columns, links, parent_url)
            _add_company(readings, columns, links, length)
            if parent_url:
                readings["record"]["parent"] = page_id(parent_url)
                _add_route(columns, [parse_url(link.url) for link in links], parse_url(parent_url))
            if self._topic is not None:
                self._add_topic(readings, columns, terms)
                self._add_outline(columns, links, every)
        return readings

    def _add_words(
        self,
        readings: NDArray[np.void],
        columns: dict[str, Floats],
        links: Sequence[Link],
        parent_url: str,
    ) -> None:
        slots, pattern = self._tokeniser.slots, parse_url(parent_url).pattern
        places: dict[str, list[int]] = {}
        flat: list[int] = []
        contexts: list[int] = []
        numbers, labels = [], []
        for link in links:
            if link.place not in places:
                place = _NUMBER.sub("", link.place)
                keys = (parent_url, f"{parent_url} {place}", place, f"{pattern} {place}")
                places[link.place] = [slot(f"@{key}") if parent_url else 0 for key in keys]
            anchor, anchor_slots, anchor_keys, label = self._anchor(link.anchor[:200])
            target = self._target(link.url)
            before = slots(link.before[link.before.rfind(" ", 0, -_SIDE_CHARACTERS) + 1 :])
            before, after = before[-_SIDE_TERMS:], slots(_whole_words(link.after))[:_SIDE_TERMS]
            entry = self._entry(target.name.phrase)
            if entry.sureness == 2 or not anchor.slots:
                label = " ".join(target.name.phrase).encode(errors="replace")
            if (
                entry.sureness < 2
                and (other := self._entry(anchor.phrase)).sureness > entry.sureness
            ):
                entry = other
            labels.append(label[:LABEL_BYTES])
            contexts += _padded(before + after, 2 * _SIDE_TERMS)
            flat += anchor_slots
            flat += places[link.place]
            flat += anchor_keys
            flat.append((before[-1] * 31 + before[-2]) % (SLOTS - 1) + 1 if len(before) > 1 else 0)
            flat += entry.gloss
            flat += target.slots
            numbers.append(
                (
                    *target.columns,
                    *entry.columns,
                    anchor.recall,
                    max(anchor.precision, target.name.precision),
                    anchor.match,
                    any(map(str.isdigit, link.anchor[:20])),
                    not _OVERVIEW.isdisjoint(anchor.slots + target.name.slots),
                    anchor.plural or target.name.plural,
                )
            )
        records, start = readings["record"], 0
        table = np.array(flat, np.uint16).reshape(len(links), -1)
        for name, size in TERMS.items():
            records[name] = table[:, start : (start := start + size)]
        records["label"] = labels
        readings["context"] = np.array(contexts, np.uint16).reshape(len(links), -1)
        names = (
            *_URL_COLUMNS,
            *_NAME_COLUMNS,
            "anchor_topic",
            "anchor_precision",
            "anchor_match",
            "numbered",
            "overview",
            "plural",
        )
        for name, values in zip(names, np.array(numbers, np.float32).T, strict=True):
            columns[name][:] = values

    def _add_topic(
        self, readings: NDArray[np.void], columns: dict[str, Floats], terms: Terms | None
    ) -> None:
        assert self._topic is not None
        anchors: Slots = readings["record"]["anchor"]
        near = self._topic.vector(self._language).take(readings["context"])
        columns["context_topic"][:] = np.minimum(near.sum(axis=1), 1)
        if self._title_terms is not None:
            columns["like_titles"][:] = self._title_terms[anchors].sum(axis=1).clip(-1, 1)
        if terms is not None:
            frequencies = np.zeros(SLOTS, np.float32)
            frequencies[terms.vector[0]] = terms.vector[1]
            columns["mentions"][:] = frequencies[np.where(anchors, anchors, anchors[:, :1])].min(1)

    def _add_outline(
        self, columns: dict[str, Floats], links: Sequence[Link], every: Sequence[Link]
    ) -> None:
        """How well the topic is named by a link's heading, and by the list entries above it."""
        headings: dict[str, float] = {}
        entries: dict[str, float] = {}
        above: list[tuple[int, float]] = []
        for link in every:
            if not link.in_navigation:
                while above and above[-1][0] >= link.depth:
                    above.pop()
                inherited = above[-1][1] if above else 0.0
                if inherited > entries.get(link.url, 0):
                    entries[link.url] = inherited
                if link.heading and (match := self._words(link.heading).match):
                    headings[link.url] = max(match, headings.get(link.url, 0))
                above.append((link.depth, max(inherited, self._words(link.anchor[:200]).match)))
        columns["heading_match"][:] = [headings.get(link.url, 0) for link in links]
        columns["entry_match"][:] = [entries.get(link.url, 0) for link in links]

    def match(self, text: str) -> float:
        return self._words(text).match

    def _read_words(self, text: str) -> _Words:
        slots = list(dict.fromkeys(self._tokeniser.slots(text)))
        weights = [self._weights[each] for each in slots if each in self._weights]
        words = self._tokeniser.words(_QUALIFIER.sub("", text))
        plural = bool(weights) and any(
            w.endswith("s") and slot(self._tokeniser.term(w)) in self._weights for w in words
        )
        return _Words(
            slots,
            tuple(words[:_PHRASE_WORDS]),
            min(sum(weights), 1),
            len(weights) / (len(slots) or 1),
            plural,
        )

    def _read_anchor(self, anchor: str) -> tuple[_Words, list[int], list[int], bytes]:
        words = self._words(anchor)
        form = _REPEATED.sub(r"\1", _LOWER.sub("a", re.sub("[A-Z]", "A", _NUMBER.sub("0", anchor))))
        keys = [slot(f"form {form[:8]}"), slot(f"bigram {words.slots[:2]}") if words.slots else 0]
        label = _NUMBERING.sub("", anchor).encode(errors="replace")
        return words, _padded(words.slots, TERMS["anchor"]), keys, label

    def _read_target(self, address: str) -> _Target:
        url = parse_url(address)
        values = " ".join(unquote_plus(pair.partition("=")[2]) for pair in url.query.split("&"))
        own = url.name or (url.folders[-1] if url.folders else "")
        name = self._read_words(f"{own} {values}")
        folders = self._words(" ".join(reversed(url.folders if url.name else url.folders[:-1])))
        columns = (
            url.is_main_page,
            len(url.folders),
            min(len(url.keys), 3),
            math.log1p(len(url.name)),
        )
        return _Target(
            url,
            name,
            _padded(name.slots, TERMS["name"]) + _url_keys(url),
            (*columns, name.recall, folders.recall),
        )

    def _read_entry(self, phrase: tuple[str, ...]) -> _Entry:
        if self._wordnet is None or (noun := self._wordnet.phrase(phrase)) is None:
            return _Entry(0, _padded([], TERMS["gloss"]), (0, 0, 0))
        assert self._topic is not None
        whole = self._wordnet.noun(" ".join(phrase)) is not None
        share = min(sum(self._weights.get(each, 0) for each in noun.gloss) * self._topic.whole, 1)
        gloss = _padded(list(noun.gloss), TERMS["gloss"])
        return _Entry(1 + whole, gloss, (whole, share, self._topic.lin(phrase) ** 2))


def _add_company(
    readings: NDArray[np.void], columns: dict[str, Floats], links: Sequence[Link], length: int
) -> None:
    """Where each link stands among the page's others."""
    columns["in_links"][:] = 1
    columns["out_links"][:] = math.log(len(links))
    columns["navigation"][:] = [link.in_navigation for link in links]
    columns["in_prose"][:] = [_in_prose(link.place) for link in links]
    columns["position"][:] = [link.position for link in links]
    siblings = readings["record"]["link_keys"][:, LINK_KEYS.index("siblings")].tolist()
    sizes: Counter[int] = Counter()
    ranks = []
    for group in siblings:
        sizes[group] += 1
        ranks.append(min(sizes[group], _RANKS))
    readings["rank"] = ranks
    columns["list_size"][:] = np.log([sizes[group] for group in siblings])
    order = np.argsort(columns["position"], kind="stable")
    places = np.concatenate([[-1], columns["position"][order], [2]]) * length
    gaps = places[1:] - places[:-1]
    columns["crowding"][order] = 1 / (1 + np.minimum(gaps[1:], gaps[:-1]) / _CROWDED_CHARACTERS)


def _add_route(columns: dict[str, Any], urls: list[Url], parent: Url) -> None:
    """Where each link leads in the site's folders, seen from its page."""
    depth, section = len(parent.folders), (parent.host, parent.folders[:1])
    inside = np.array([u.host == parent.host and u.folders[:depth] == parent.folders for u in urls])
    columns["beside"][:] = inside & (columns["folder_count"] == depth)
    columns["part_of_relevant"][:] = inside
    columns["part_of_main"][:] = inside * parent.is_main_page
    columns["above"][:] = [
        url.is_main_page and parent.folders[: len(url.folders)] == url.folders for url in urls
    ]
    columns["other_section"][:] = [(url.host, url.folders[:1]) != section for url in urls]


@lru_cache(_CACHED)
def _in_prose(place: str) -> bool:
    tags = [step.partition(".")[0] for step in place.split("/")[-4:]]
    return "p" in tags and "li" not in tags


def _url_keys(url: Url) -> list[int]:
    keys = (
        f"folder {url.host}/{'/'.join(url.folders)}",
        f"folder {url.host}/{'/'.join(url.folders[:-1])}/*",
        f"section {url.host}/{_NUMBER.sub('#', '/'.join(url.folders[:1]))}",
        f"pattern {url.pattern}",
        f"name {_NUMBER.sub('#', url.name.partition('.')[0].partition('-')[0])}",
        f"kind {len(url.folders)} {url.pattern.rpartition('/')[2]}",
    )
    return list(map(slot, keys))


def _whole_words(text: str) -> str:
    """The start of the text. Half a word would be one more to stem and remember."""
    end = text.find(" ", _SIDE_CHARACTERS)
    return text if end < 0 else text[:end]


def _padded(slots: list[int], size: int) -> list[int]:
    return slots[:size] + [0] * (size - len(slots))
