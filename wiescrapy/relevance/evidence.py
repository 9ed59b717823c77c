"""What is known about a waiting link: a fixed-size record that grows surer with each in-link."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

import numpy as np
from numpy.typing import NDArray

from wiescrapy.page import Link
from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.languages import Analyzer, slot
from wiescrapy.relevance.urls import Url, parse_url
from wiescrapy.relevance.wordnet import WordNet
from wiescrapy.relevance.wordnet.tables import GLOSS_TERMS

ANCHOR_TERMS = 8
NAME_TERMS = 4
FOLDER_TERMS = 4
SIDE_TERMS = 8
_SIDE_CHARACTERS = 75
URL_KEYS = ("folder", "area", "section", "pattern", "name", "kind")
LINK_KEYS = ("parent", "siblings", "place", "route", "form", "bigram", "words before")

TERMS = {
    "anchor": ANCHOR_TERMS,
    "context": 2 * SIDE_TERMS,
    "link_keys": len(LINK_KEYS),
    "gloss": GLOSS_TERMS,
    "name": NAME_TERMS,
    "folders": FOLDER_TERMS,
    "url_keys": len(URL_KEYS),
}
# Over all the in-links, these are added up, and for these the largest is kept.
SUMS = (
    *("in_links", "navigation", "position", "context_profile", "context_topic", "adjacent"),
    *("parent_value", "neighbours", "mentions", "crowding", "out_links", "new_share"),
    *("beside", "part_of_relevant", "part_of_main"),
)
PEAKS = (
    *("main_page", "folder_count", "parameters", "name_length", "numbered", "dictionary_entry"),
    *("anchor_topic", "lin", "like_titles", "signpost", "plural", "stray_signpost"),
    *("best_parent", "parent_title", "under_signpost", "under_plural", "nearness"),
    *("next_page", "list_size", "above", "other_section"),
)
RECORD = np.dtype(
    [
        *((name, "<u2", size) for name, size in TERMS.items()),
        ("sums", "<f4", len(SUMS)),
        ("peaks", "<f2", len(PEAKS)),
        ("parent", "<u4"),
    ]
)
Records = NDArray[np.void]

_NUMBER = re.compile(r"\d+")
_LOWER = re.compile(r"[^\W\dA-Z]+")
_REPEATED = re.compile(r"(.{1,3}?)\1+")
_QUALIFIER = re.compile(r"\(.*")


def page_id(url: str) -> int:
    return zlib.crc32(url.encode("utf-8", "replace")) or 1


def columns_of(records: Records) -> dict[str, Floats]:
    """Views by name of the records' sums and peaks."""
    return dict(zip(SUMS + PEAKS, [*records["sums"].T, *records["peaks"].T], strict=True))


def merge(old: Records, new: Records) -> Records:
    """Add a further in-link to each record. The words of the best parent's link are kept."""
    merged = old.copy()
    best = PEAKS.index("best_parent")
    better = new["peaks"][:, best] > old["peaks"][:, best]
    for name in ("anchor", "context", "link_keys", "gloss"):
        take = (better | (old[name][:, 0] == 0)) & (new[name][:, 0] > 0)
        merged[name][take] = new[name][take]
    merged["sums"] += new["sums"]
    merged["peaks"] = np.maximum(old["peaks"], new["peaks"])
    return merged


class _Address(NamedTuple):
    slots: list[int]
    phrase: tuple[str, ...]


class LinkReader:
    """Fills in the terms and keys of records, for the pages of one language."""

    def __init__(self, analyzer: Analyzer, wordnet: WordNet | None) -> None:
        self.analyzer = analyzer
        self.wordnet = wordnet
        self._address = lru_cache(10_000)(self._read_address)
        self._anchor = lru_cache(10_000)(self._read_anchor)
        self._gloss = lru_cache(10_000)(self._read_gloss)

    def read(
        self, urls: Sequence[str], links: Sequence[Link], parent_url: str
    ) -> tuple[Records, list[tuple[str, ...]]]:
        """Return a record for each link, and the phrase that names what it leads to."""
        slots = self.analyzer.slots
        parent_pattern = parse_url(parent_url).pattern
        places: dict[str, list[int]] = {}
        flat: list[int] = []
        phrases = []
        for url, link in zip(urls, links, strict=True):
            if link.place not in places:
                place = _NUMBER.sub("", link.place)
                keys = (parent_url, f"{parent_url} {place}", place, f"{parent_pattern} {place}")
                places[link.place] = [slot(f"@{key}") if parent_url else 0 for key in keys]
            anchor, anchor_keys, anchor_phrase = self._anchor(link.anchor[:200])
            address = self._address(url)
            before = slots(link.before[link.before.rfind(" ", 0, -_SIDE_CHARACTERS) + 1 :])[
                -SIDE_TERMS:
            ]
            after = slots(_whole_words(link.after))[:SIDE_TERMS]
            phrase, (sureness, gloss) = address.phrase, self._gloss(address.phrase)
            if sureness < 2 and (other := self._gloss(anchor_phrase))[0] > sureness:
                phrase, gloss = anchor_phrase, other[1]
            phrases.append(phrase)
            flat += anchor
            flat += _padded(before + after, 2 * SIDE_TERMS)
            flat += places[link.place]
            flat += anchor_keys
            flat.append((before[-1] * 31 + before[-2]) % 65535 + 1 if len(before) > 1 else 0)
            flat += gloss
            flat += address.slots
        records = np.zeros(len(urls), RECORD)
        table: NDArray[Any] = records.view("<u2").reshape(len(urls), RECORD.itemsize // 2)
        width = sum(TERMS.values())
        table[:, :width] = np.array(flat, np.uint16).reshape(len(urls), width)
        return records, phrases

    def are_entries(self, phrases: Sequence[tuple[str, ...]]) -> list[bool]:
        """Whether each phrase is a whole entry of WordNet."""
        return [self._gloss(phrase)[0] == 2 for phrase in phrases]

    def _read_anchor(self, anchor: str) -> tuple[list[int], list[int], tuple[str, ...]]:
        terms = list(dict.fromkeys(self.analyzer.slots(anchor)))
        form = _REPEATED.sub(r"\1", _LOWER.sub("a", re.sub("[A-Z]", "A", _NUMBER.sub("0", anchor))))
        keys = [slot(f"form {form[:8]}"), slot(f"bigram {terms[:2]}") if terms else 0]
        return _padded(terms, ANCHOR_TERMS), keys, tuple(self.analyzer.words(anchor)[:6])

    def _read_address(self, address: str) -> _Address:
        url = parse_url(address)
        name = url.name or (url.folders[-1] if url.folders else "")
        values = " ".join(unquote_plus(pair.partition("=")[2]) for pair in url.query.split("&"))
        folders = url.folders if url.name else url.folders[:-1]
        return _Address(
            _padded(self.analyzer.slots(f"{name} {values}"), NAME_TERMS)
            + _padded(self.analyzer.slots(" ".join(reversed(folders))), FOLDER_TERMS)
            + _url_keys(url),
            tuple(self.analyzer.words(_QUALIFIER.sub("", name))[:6]),
        )

    def _read_gloss(self, phrase: tuple[str, ...]) -> tuple[int, list[int]]:
        """How surely WordNet knows the phrase, from 0 to 2, and its gloss."""
        if self.wordnet is None or (noun := self.wordnet.phrase(phrase)) is None:
            return 0, _padded([], GLOSS_TERMS)
        whole = self.wordnet.noun(" ".join(phrase)) is not None
        return 1 + whole, _padded(list(noun.gloss), GLOSS_TERMS)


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
