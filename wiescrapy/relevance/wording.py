"""What an anchor, a heading or a URL says about the topic. Sites repeat them, so all is cached."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

from wiescrapy.relevance.evidence import TERMS
from wiescrapy.relevance.languages import Tokeniser, slot
from wiescrapy.relevance.topic import Topic
from wiescrapy.relevance.urls import NUMBER, Url, parse_url

# A method's cache serves all instances, so that memory does not grow with the languages met.
_cached = lru_cache(20_000)
_PHRASE_WORDS = 6
_FORM_CHARACTERS = 8
_LOWER = re.compile(r"[^\W\dA-Z]+")
_REPEATED = re.compile(r"(.{1,3}?)\1+")
_QUALIFIER = re.compile(r"\(.*")
_NUMBERING = re.compile(r"^[\d.]+\s+")
_OVERVIEW_WORDS = "contents sitemap toc categories directory catalogue catalog browse"
_OVERVIEW = frozenset(Tokeniser().slots(_OVERVIEW_WORDS))


class Words(NamedTuple):
    slots: list[int]
    phrase: tuple[str, ...]
    """The first words, to look up in WordNet."""
    recall: float
    """The share of the topic that they hold."""
    precision: float
    """The share of them that are the topic's."""
    plural: bool
    """A topic word in the plural tends to name a list of such things."""
    overview: bool

    @property
    def match(self) -> float:
        """Near 1 only if the words are all the topic's, and no others."""
        return self.recall * math.sqrt(self.precision)


class Anchor(NamedTuple):
    words: Words
    slots: bytes
    keys: bytes
    """Its form, as in `Aa 0`, and its first bigram."""
    label: bytes
    numbered: bool


class Address(NamedTuple):
    url: Url
    name: Words
    slots: bytes
    """The name's terms, then the URL's keys."""
    folder_recall: float
    label: bytes


class Definition(NamedTuple):
    """What WordNet says of a phrase."""

    sureness: int
    """2 for the whole phrase, 1 for its head, 0 if it is unknown."""
    gloss: bytes
    topic_share: float = 0.0
    lin: float = 0.0


class Wording:
    """For the text of one language."""

    def __init__(self, language: str, topic: Topic | None) -> None:
        self.tokeniser = topic.tokeniser(language) if topic else Tokeniser(language)
        self._topic = topic if language == "en" else None
        self._weights = topic.weights(language) if topic else {}

    @_cached
    def words(self, text: str) -> Words:
        return self._words(text)

    def _words(self, text: str) -> Words:
        tokeniser, weights = self.tokeniser, self._weights
        slots = list(dict.fromkeys(tokeniser.slots(text)))
        found = [weights[each] for each in slots if each in weights]
        words = tokeniser.words(_QUALIFIER.sub("", text))
        plurals = (word for word in words if word.endswith("s"))
        return Words(
            slots,
            tuple(words[:_PHRASE_WORDS]),
            min(sum(found), 1),
            len(found) / (len(slots) or 1),
            bool(found) and any(slot(tokeniser.term(word)) in weights for word in plurals),
            not _OVERVIEW.isdisjoint(slots),
        )

    @_cached
    def anchor(self, text: str) -> Anchor:
        words = self.words(text)
        form = _REPEATED.sub(r"\1", _LOWER.sub("a", re.sub("[A-Z]", "A", NUMBER.sub("0", text))))
        bigram = slot(f"bigram {words.slots[:2]}") if words.slots else 0
        return Anchor(
            words,
            padded(words.slots, TERMS["anchor"]),
            packed([slot(f"form {form[:_FORM_CHARACTERS]}"), bigram]),
            _NUMBERING.sub("", text).encode(errors="replace"),
            "0" in form[:_FORM_CHARACTERS],
        )

    @_cached
    def address(self, address: str) -> Address:
        url = parse_url(address)
        values = " ".join(unquote_plus(pair.partition("=")[2]) for pair in url.query.split("&"))
        text = f"{url.name or (url.folders[-1] if url.folders else '')} {values}"
        name = self._words(text)
        return Address(
            url,
            name,
            padded(name.slots, TERMS["name"]) + packed(url_keys(url)),
            self.words(" ".join(url.folders if url.name else url.folders[:-1])).recall,
            " ".join(self.tokeniser.words(text)).encode(errors="replace"),
        )

    @_cached
    def definition(self, phrase: tuple[str, ...]) -> Definition:
        topic = self._topic
        if topic is None or topic.wordnet is None or not (noun := topic.wordnet.phrase(phrase)):
            return Definition(0, padded([], TERMS["gloss"]))
        return Definition(
            1 + (topic.wordnet.noun(" ".join(phrase)) is not None),
            padded(noun.gloss, TERMS["gloss"]),
            min(sum(self._weights.get(each, 0) for each in noun.gloss) * topic.whole, 1),
            topic.lin(phrase) ** 2,
        )


def packed(slots: Sequence[int]) -> bytes:
    """Slots as they lie in an array, so that a link's row is one join of cached parts."""
    return array("H", slots).tobytes()


def padded(slots: Sequence[int], size: int) -> bytes:
    return packed(slots[:size]).ljust(2 * size, b"\0")


def url_keys(url: Url) -> list[int]:
    """In the order of `URL_KEYS`."""
    keys = (
        f"folder {url.host}/{'/'.join(url.folders)}",
        f"folder {url.host}/{'/'.join(url.folders[:-1])}/*",
        f"section {url.host}/{NUMBER.sub('#', '/'.join(url.folders[:1]))}",
        f"pattern {url.pattern}",
        f"name {NUMBER.sub('#', url.name.partition('.')[0].partition('-')[0])}",
        f"kind {len(url.folders)} {url.pattern.rpartition('/')[2]}",
    )
    return list(map(slot, keys))
