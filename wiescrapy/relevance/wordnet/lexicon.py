"""Look-ups in the cached WordNet tables."""

from __future__ import annotations

import sqlite3
import weakref
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = 3
GLOSS_TERMS = 32


class Noun(NamedTuple):
    senses: tuple[int, ...]
    gloss: tuple[int, ...]
    """Term slots of the definitions, synonyms, hypernyms and wholes of its first two senses."""


class WordNet:
    """Raises `sqlite3.DatabaseError` for a file that is not whole tables of this format."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = sqlite3.connect(
            f"{path.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        weakref.finalize(self, self._database.close)
        version, pages, page_size = (
            self._row(f"PRAGMA {name}")[0] for name in ("user_version", "page_count", "page_size")
        )
        if version != FORMAT or pages * page_size != path.stat().st_size:
            raise sqlite3.DatabaseError("not WordNet tables of this version")
        self._bases = dict(self._database.execute("SELECT word, base FROM bases"))
        self._endings = self._database.execute("SELECT inflected, base FROM endings").fetchall()
        self.noun = lru_cache(30_000)(self._noun)
        self._synset = lru_cache(30_000)(self._read_synset)

    def __reduce__(self) -> tuple[type[WordNet], tuple[Path]]:
        return WordNet, (self.path,)

    def definition(self, noun: Noun) -> str:
        """That of its commonest sense."""
        return str(self._row("SELECT definition FROM synsets WHERE id = ?", noun.senses[0])[0])

    def related(self, word: str) -> tuple[list[str], list[str]]:
        """A word's close synonyms with its adjective or noun, and its loose synonyms."""
        for form in self._forms(word):
            if row := self._row("SELECT close, loose FROM related WHERE word = ?", form):
                return row[0].split(), row[1].split()
            if self._row("SELECT 1 FROM nouns WHERE word = ?", form):
                break
        return [], []

    def phrase(self, words: Sequence[str]) -> Noun | None:
        """The entry for a phrase, else for its head: "great spotted woodpecker" is a woodpecker."""
        if len(words) > 5:
            return None
        for start in range(len(words)):
            if found := self.noun(" ".join(words[start:])):
                return found
        return None

    def lin(self, first: Noun, second: Noun) -> float:
        """Lin's similarity of the closest senses, with information content from the hierarchy."""
        return max(self._lin(a, b) for a in first.senses for b in second.senses)

    def _lin(self, first: int, second: int) -> float:
        if first == second:
            return 1.0
        own, above = self._synset(first)
        other, above_other = self._synset(second)
        shared = max((self._synset(key)[0] for key in above & above_other), default=0.0)
        return 2 * shared / (own + other)

    def _forms(self, word: str) -> Iterator[str]:
        """Likely dictionary forms, by the rules that NLTK put in the tables."""
        yield self._bases.get(word, word)
        for ending, base in self._endings:
            if word.endswith(ending):
                yield word.removesuffix(ending) + base

    def _noun(self, word: str) -> Noun | None:
        for form in self._forms(word):
            if row := self._row("SELECT senses, gloss FROM nouns WHERE word = ?", form):
                return Noun(tuple(array("I", row[0])), tuple(array("H", row[1])))
        return None

    def _read_synset(self, key: int) -> tuple[float, frozenset[int]]:
        information, above = self._row("SELECT information, ancestors FROM synsets WHERE id=?", key)
        return information, frozenset(array("I", above))

    def _row(self, query: str, *parameters: object) -> Any:
        return self._database.execute(query, parameters).fetchone()
