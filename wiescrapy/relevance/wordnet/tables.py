"""Builds the cached tables from WordNet's database files, which take seconds to parse."""

from __future__ import annotations

import math
import sqlite3
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import chain

from wiescrapy.relevance.languages import Analyzer

FORMAT = 2
FILES = ("data.noun", "index.noun", "noun.exc", "data.adj")
GLOSS_TERMS = 32
SENSES = 3
# Ancestors less informative than this, such as "object", say nothing about a topic.
_LEAST_INFORMATION = 3.0

_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE nouns (word TEXT PRIMARY KEY, senses BLOB, gloss BLOB) WITHOUT ROWID;
CREATE TABLE synsets (id INTEGER PRIMARY KEY, information REAL, ancestors BLOB);
CREATE TABLE related (word TEXT PRIMARY KEY, close TEXT, loose TEXT) WITHOUT ROWID;
CREATE TABLE irregular (word TEXT PRIMARY KEY, base TEXT) WITHOUT ROWID;
"""


@dataclass(slots=True)
class _Synset:
    words: list[str]
    hypernyms: list[int]
    wholes: list[int]
    pertains_to: list[int]
    definition: str


def build_tables(read: Callable[[str], bytes]) -> bytes:
    """Return an SQLite database made from the `FILES`, each of which `read` gives by name."""
    nouns = dict(_synsets(read("data.noun")))
    senses = {
        fields[0].replace("_", " "): [int(offset) for offset in fields[-int(fields[2]) :][:SENSES]]
        for fields in map(str.split, _lines(read("index.noun")))
    }
    if not nouns or not senses:
        raise ValueError("it has no nouns")
    analyzer = Analyzer("en")

    @cache
    def ancestors(key: int) -> tuple[int, ...]:
        """The synset and all above it, nearest first."""
        return tuple(dict.fromkeys(chain([key], *map(ancestors, nouns[key].hypernyms))))

    subsumed = Counter(chain.from_iterable(map(ancestors, nouns)))
    information = {key: math.log(len(nouns) / count) for key, count in subsumed.items()}

    @cache
    def name(key: int) -> list[int]:
        return analyzer.slots(" ".join(nouns[key].words[:2]))

    @cache
    def meaning(key: int) -> list[int]:
        synset = nouns[key]
        above = [each for each in ancestors(key) if information[each] > _LEAST_INFORMATION]
        wholes = [*synset.wholes, *(w for part in synset.wholes for w in nouns[part].wholes)]
        kinds = [first for each in above + wholes[:4] for first in name(each)]
        return list(dict.fromkeys(analyzer.slots(synset.definition)[:12] + kinds))

    def gloss(keys: list[int]) -> bytes:
        first = meaning(keys[0])
        second = meaning(keys[1]) if len(keys) > 1 else []
        room = max(GLOSS_TERMS - len(second), 2 * GLOSS_TERMS // 3)
        return array("H", list(dict.fromkeys(first[:room] + second))[:GLOSS_TERMS]).tobytes()

    related = _related_words(nouns, senses, read("data.adj"))
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_SCHEMA)
        database.executemany(
            "INSERT INTO nouns VALUES (?, ?, ?)",
            ((word, array("I", keys).tobytes(), gloss(keys)) for word, keys in senses.items()),
        )
        database.executemany(
            "INSERT INTO synsets VALUES (?, ?, ?)",
            ((key, information[key], array("I", ancestors(key)).tobytes()) for key in nouns),
        )
        database.executemany(
            "INSERT INTO related VALUES (?, ?, ?)",
            (
                (
                    word,
                    *(" ".join(w for w in words if words[w] is close) for close in (True, False)),
                )
                for word, words in sorted(related.items())
            ),
        )
        database.executemany(
            "INSERT OR IGNORE INTO irregular VALUES (?, ?)",
            (line.split()[:2] for line in _lines(read("noun.exc"))),
        )
        database.commit()
        return database.serialize()


def _related_words(
    nouns: dict[int, _Synset], senses: dict[str, list[int]], adjectives: bytes
) -> dict[str, dict[str, bool]]:
    """Single words for the same thing: synonyms, and pairs such as "lunar" and "moon".

    Each is marked as close unless it mainly means something else, as "class" does for "course".
    """
    related: dict[str, dict[str, bool]] = {}

    def relate(word: str, other: str, close: bool = True) -> None:
        if word != other and word.isalpha() and other.isalpha() and len(other) > 2:
            related.setdefault(word, {})[other] = close

    def mainly_means(word: str, key: int) -> bool:
        return senses.get(word, [0])[0] == key

    for word, keys in senses.items():
        for other in nouns[keys[0]].words:
            relate(word, other, mainly_means(other, keys[0]))
    for _, adjective in _synsets(adjectives):
        for key in adjective.pertains_to:
            for noun in nouns[key].words if key in nouns else ():
                if mainly_means(noun, key):
                    relate(adjective.words[0], noun)
                    relate(noun, adjective.words[0])
    return related


def _lines(data: bytes) -> Iterator[str]:
    """A file's entries. The licence at its head is indented."""
    return (line for line in data.decode("utf-8", "replace").splitlines() if line[:1].strip())


def _synsets(data: bytes) -> Iterator[tuple[int, _Synset]]:
    for line in _lines(data):
        head, _, gloss = line.partition(" | ")
        fields = head.split()
        end = 4 + 2 * int(fields[3], 16)
        words = [word.partition("(")[0].replace("_", " ").lower() for word in fields[4:end:2]]
        synset = _Synset(words, [], [], [], gloss.partition('"')[0])
        lists = {
            "@": synset.hypernyms,
            "@i": synset.hypernyms,
            "#p": synset.wholes,
            ";c": synset.wholes,
            ";r": synset.wholes,
            "\\": synset.pertains_to,
        }
        for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
            if fields[at] in lists and fields[at + 2] == "n":
                lists[fields[at]].append(int(fields[at + 1]))
        yield int(fields[0]), synset
