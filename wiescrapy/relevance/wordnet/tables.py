"""Fills the cached tables from NLTK's WordNet reader, which is too slow to ask during a crawl."""

from __future__ import annotations

import math
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import cache
from itertools import chain

from nltk.corpus.reader.wordnet import ADJ, NOUN, Lemma, Synset, WordNetCorpusReader, WordNetError

from wiescrapy.relevance.languages import Tokeniser
from wiescrapy.relevance.wordnet.corpus import open_corpus
from wiescrapy.relevance.wordnet.lexicon import FORMAT, GLOSS_TERMS

_SENSES = 3
_DEFINITION_TERMS = 12
_WHOLES = 4
# Ancestors less informative than this, such as "object", say nothing about a topic.
_LEAST_INFORMATION = 3.0

_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE nouns (word TEXT PRIMARY KEY, senses BLOB, gloss BLOB) WITHOUT ROWID;
CREATE TABLE synsets (id INTEGER PRIMARY KEY, information REAL, ancestors BLOB, definition TEXT);
CREATE TABLE related (word TEXT PRIMARY KEY, close TEXT, loose TEXT) WITHOUT ROWID;
CREATE TABLE bases (word TEXT PRIMARY KEY, base TEXT) WITHOUT ROWID;
CREATE TABLE endings (inflected TEXT, base TEXT);
"""


def build_tables(files: Mapping[str, bytes]) -> bytes:
    """Return an SQLite database made from WordNet's files. Raises ValueError for damaged ones."""
    try:
        with open_corpus(files) as corpus, closing(sqlite3.connect(":memory:")) as database:
            database.executescript(_SCHEMA)
            for table, rows in _rows(corpus).items():
                for row in rows:
                    placeholders = ", ".join("?" * len(row))
                    database.execute(f"INSERT OR IGNORE INTO {table} VALUES ({placeholders})", row)
            database.commit()
            return database.serialize()
    except (WordNetError, AssertionError, AttributeError, StopIteration) as error:
        raise ValueError(str(error)[:100]) from error


def _rows(corpus: WordNetCorpusReader) -> dict[str, Iterable[tuple[object, ...]]]:
    synsets = list(corpus.all_eng_synsets(NOUN))
    lemmas = {_plain(name): corpus.lemmas(name, NOUN) for name in corpus.all_lemma_names(NOUN)}
    senses = {
        word: list(dict.fromkeys(lemma.synset() for lemma in found))[:_SENSES]
        for word, found in lemmas.items()
        if found
    }
    if not synsets or not senses:
        raise ValueError("it has no nouns")
    tokeniser = Tokeniser("en")

    @cache
    def ancestors(synset: Synset) -> tuple[Synset, ...]:
        """The synset and all above it, nearest first."""
        hypernyms = _in_order(synset.hypernyms(), synset.instance_hypernyms())
        return tuple(dict.fromkeys(chain([synset], *map(ancestors, hypernyms))))

    # Lin's information content, from the hierarchy alone: the fewer below, the more.
    subsumed = Counter(chain.from_iterable(map(ancestors, synsets)))
    information = {synset: math.log(len(synsets) / count) for synset, count in subsumed.items()}

    @cache
    def name(synset: Synset) -> list[int]:
        return tokeniser.slots(" ".join(synset.lemma_names()[:2]))

    @cache
    def terms(synset: Synset) -> list[int]:
        above = [each for each in ancestors(synset) if information[each] > _LEAST_INFORMATION]
        wholes = _wholes(synset)
        wholes += chain.from_iterable(map(_wholes, list(wholes)))
        kinds = chain.from_iterable(map(name, above + wholes[:_WHOLES]))
        defining = tokeniser.slots(synset.definition())[:_DEFINITION_TERMS]
        return list(dict.fromkeys([*defining, *kinds]))

    def gloss(own: list[Synset]) -> bytes:
        first, second = terms(own[0]), terms(own[1]) if len(own) > 1 else []
        room = max(GLOSS_TERMS - len(second), 2 * GLOSS_TERMS // 3)
        return array("H", list(dict.fromkeys(first[:room] + second))[:GLOSS_TERMS]).tobytes()

    return {
        "nouns": ((word, _offsets(own), gloss(own)) for word, own in senses.items()),
        "synsets": (
            (each.offset(), information[each], _offsets(ancestors(each)), each.definition())
            for each in synsets
        ),
        "related": _related_words(corpus, senses),
        "bases": _bases(corpus, lemmas),
        "endings": corpus.MORPHOLOGICAL_SUBSTITUTIONS[NOUN],
    }


def _related_words(
    corpus: WordNetCorpusReader, senses: dict[str, list[Synset]]
) -> Iterator[tuple[str, str, str]]:
    """Single words for the same thing: synonyms, and pairs such as "lunar" and "moon".

    Each is close unless it mainly means something else, as "class" does for "course".
    """
    related: dict[str, dict[str, bool]] = {}

    def relate(word: str, other: str, close: bool = True) -> None:
        if word != other and word.isalpha() and other.isalpha() and len(other) > 2:
            related.setdefault(word, {})[other] = close

    def mainly_means(word: str, synset: Synset) -> bool:
        return word in senses and senses[word][0] is synset

    for word, (first, *_) in senses.items():
        for other in map(_plain, first.lemma_names()):
            relate(word, other, mainly_means(other, first))
    for synset in corpus.all_eng_synsets(ADJ):
        adjective = _plain(synset.lemma_names()[0])
        targets = (each.synset() for lemma in synset.lemmas() for each in lemma.pertainyms())
        for target in _in_order(targets):
            for noun in map(_plain, target.lemma_names()):
                if mainly_means(noun, target):
                    relate(adjective, noun)
                    relate(noun, adjective)
    for word, others in sorted(related.items()):
        close = [other for other in others if others[other]]
        yield word, " ".join(close), " ".join(other for other in others if other not in close)


def _bases(
    corpus: WordNetCorpusReader, lemmas: dict[str, list[Lemma]]
) -> Iterator[tuple[str, str]]:
    """Irregular plurals, and entries such as "elements" that are rarer than their singulars."""

    def uses(word: str) -> int:
        return sum(lemma.count() for lemma in lemmas.get(word, ()))

    with corpus.open("noun.exc") as lines:
        pairs = [tuple(map(_plain, line.split()[:2])) for line in lines]
    pairs += [
        (word, word.removesuffix(ending) + base)
        for ending, base in corpus.MORPHOLOGICAL_SUBSTITUTIONS[NOUN]
        for word in lemmas
        if word.endswith(ending)
    ]
    for word, base in pairs:
        if base in lemmas and (word not in lemmas or uses(base) > uses(word)):
            yield word, base


def _wholes(synset: Synset) -> list[Synset]:
    return _in_order(synset.part_holonyms(), synset.topic_domains(), synset.region_domains())


def _in_order(*groups: Iterable[Synset]) -> list[Synset]:
    """NLTK keeps pointers in sets, whose order differs between processes."""
    return sorted(chain(*groups), key=Synset.offset)


def _offsets(synsets: Iterable[Synset]) -> bytes:
    return array("I", map(Synset.offset, synsets)).tobytes()


def _plain(name: str) -> str:
    return name.replace("_", " ").lower()
