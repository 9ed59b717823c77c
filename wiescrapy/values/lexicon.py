"""What words and phrases mean, in all the languages of `words/`."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from importlib import resources
from typing import Any

_WORDS = re.compile(r"[A-Z]?[a-z]+(?![^\W\dA-Z_])|[A-Z]+(?![^\W\dA-Z_])|[^\W\d_]+")
_TERMS = re.compile(r"[^\W\d_]+|\d+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile("[\u2e80-\ud7ff]")
_CYRILLIC_STEM = 5
_LONGEST_PHRASE = 4
_LONGEST_READ = 300


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Return the words of a label or of a name in markup.

    >>> words_of("productPrice--old"), words_of("Preço à vista")
    (('product', 'price', 'old'), ('preço', 'à', 'vista'))
    """
    return tuple([word.lower() for word in _WORDS.findall(name)])


@lru_cache(maxsize=4096)
def terms_of(text: str) -> tuple[str, ...]:
    """Return a text's words and numbers, without case, accents or plural endings."""
    text = _CAMEL_HUMP.sub(" ", text[:_LONGEST_READ]).casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return tuple(map(_stem, _TERMS.findall(text)))


def _stem(word: str) -> str:
    if "а" <= word[0] <= "ї":
        return word[:_CYRILLIC_STEM]
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


@cache
def _languages() -> list[dict[str, Any]]:
    files = sorted((resources.files("wiescrapy.values") / "words").iterdir(), key=str)
    return [tomllib.loads(file.read_text("utf-8")) for file in files]


@cache
def phrases() -> dict[str, list[str]]:
    """Return the phrases of each meaning, as they are written."""
    found: dict[str, list[str]] = defaultdict(list)
    for language in _languages():
        for meaning, entries in language.items():
            if meaning != "patterns":
                found[meaning] += entries.split(", ")
    return dict(found)


@cache
def pattern(key: str, after: str = "") -> re.Pattern[str]:
    """Return the `[patterns]` of all languages under a key, as one expression."""
    own = (language.get("patterns", {}).get(key, "") for language in _languages())
    return re.compile(f"(?:{'|'.join(' '.join(own).split())}){after}", re.IGNORECASE)


@cache
def _index() -> tuple[dict[tuple[str, ...], frozenset[str]], re.Pattern[str]]:
    """Return the meanings of each phrase, and a pattern of those in scripts without spaces."""
    index: dict[tuple[str, ...], frozenset[str]] = {}
    for meaning, entries in phrases().items():
        for terms in map(terms_of, entries):
            index[terms] = index.get(terms, frozenset()) | {meaning}
    unspaced = [terms[0] for terms in index if len(terms) == 1 and _UNSPACED.match(terms[0])]
    return index, re.compile("|".join(sorted(unspaced, key=len, reverse=True)))


@lru_cache(maxsize=4096)
def meanings_in(text: str) -> frozenset[str]:
    """Return the meanings of all the phrases in a text.

    >>> sorted(meanings_in("Tamanho da tela")), sorted(meanings_in("商品の価格"))
    (['screen', 'size'], ['price'])
    """
    (index, unspaced), terms = _index(), terms_of(text)
    found: set[str] = set()
    for start, term in enumerate(terms):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(terms)) + 1):
            found.update(index.get(terms[start:end], ()))
        if not term.isascii():
            found.update(*(index[(phrase,)] for phrase in unspaced.findall(term)))
    return frozenset(found)


def meanings_of(text: str) -> frozenset[str]:
    """Return what a text means, if it is one phrase and no more."""
    return _index()[0].get(terms_of(text), frozenset())
