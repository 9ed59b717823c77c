"""Text to terms: words, stop words, stems, and the segmentation of Chinese."""

from __future__ import annotations

import re
import unicodedata
import zlib
from array import array
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from typing import Any, ClassVar, TypeVar

import Stemmer
from numpy.typing import NDArray

T = TypeVar("T")
Codes = TypeVar("Codes", int, NDArray[Any])

# Terms are hashed to slots, so that memory is bounded and every worker agrees. Slot 0 is padding.
SLOTS = 2**16

STEMMED_LANGUAGES = (
    *("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "no", "fi", "ru", "pl", "cs"),
    *("ro", "hu", "el", "tr", "ca", "et", "lt"),
)
TREATED_LANGUAGES = (*STEMMED_LANGUAGES, "zh")
"""Those with stop words of their own. Any other language is cut into terms as English is."""

# The published English lists hold words that are topics, such as "computer" and "research".
_ENGLISH_STOP_TEXT = """
a about above after again against all also although am among an and any are as at be because been
before being below between both but by can cannot could did do does doing down during each either
etc few for from further had has have having he her here hers him his how however i if in into is it
its itself just ll many may me might more most much must my neither no nor not now of off often on
once one only or other others our out over own per re same shall she should since so some such than
that the their them themselves then there these they this those though through thus to too two under
until up upon us ve very via was we were what when where whether which while who whom whose why will
with within without would yet you your
"""
_ENGLISH_STOP_WORDS = frozenset(_ENGLISH_STOP_TEXT.split())

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_OTHER_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff"
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+")
_WORD = re.compile(rf"(?:[^\W\d_]+|[{_MARKS}]+)+|\d+")
_UNSPACED = re.compile(f"([{_HAN}]+)|([{_OTHER_UNSPACED}]+)")
_ACCENT = re.compile("[\u0300-\u036f]")
_SEPARATORS = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)
_MEMO_SIZE = 250_000
_LONGEST_WORD = 40


def code(term: str) -> int:
    """A hash that is long enough to stand for the term within a page."""
    return zlib.crc32(term.encode("utf-8", "replace"))


def slot_of(codes: Codes) -> Codes:
    """The slot of a hash, or of each in an array."""
    slots: Codes = codes % (SLOTS - 1) + 1
    return slots


def slot(term: str) -> int:
    return slot_of(code(term))


def slots_of(codes: Iterable[int]) -> list[int]:
    return list(map(slot_of, codes))


def split_words(text: str, keep_whole: re.Pattern[str] | None = None) -> list[str]:
    """Lower-case words and numbers. No match of `keep_whole` is cut by Chinese segmentation."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFKC", text).lower().replace("\xad", "")
    if not _UNSPACED.search(text):
        return _WORD.findall(text)
    words: list[str] = []
    end = 0
    for run in _UNSPACED.finditer(text):
        words += _WORD.findall(text, end, run.start())
        words += _segment(run[1], keep_whole) if run[1] else _pairs(run[2])
        end = run.end()
    return words + _WORD.findall(text, end)


def _segment(han: str, keep_whole: re.Pattern[str] | None) -> list[str]:
    import rjieba

    if keep_whole is None:
        return list(rjieba.cut(han))
    words: list[str] = []
    for index, part in enumerate(keep_whole.split(han)):
        words += [part] if index % 2 else rjieba.cut(part)
    return words


def _pairs(run: str) -> list[str]:
    return [run[i : i + 2] for i in range(max(1, len(run) - 1))]


def language_code(identified: str | None) -> str:
    """Text too short to tell is taken for English, and both kinds of Norwegian share a stemmer."""
    return "no" if identified in ("nb", "nn") else identified or "en"


@cache
def stop_words(language: str) -> frozenset[str]:
    if language == "en" or language not in TREATED_LANGUAGES:
        return _ENGLISH_STOP_WORDS
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


def is_vague(word: str) -> bool:
    """Whether a word is on the long English stop list, as "used" and "including" are."""
    return word in _long_english_list()


@cache
def _long_english_list() -> frozenset[str]:
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords("en"))


class _Memo(dict[str, T]):
    """All memos share one limit, as a crawl may meet a hundred languages."""

    _owners: ClassVar[list[_Memo[Any]]] = []
    """For each entry, the memo that holds it."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> T:
        if len(key) > _LONGEST_WORD:
            return self._compute(key)
        if len(self._owners) >= _MEMO_SIZE:
            for memo in self._owners:
                memo.clear()
            self._owners.clear()
        self._owners.append(self)
        value = self[key] = self._compute(key)
        return value


class Tokeniser:
    """Turns the text of one language into terms. `protected` words are never stop words."""

    def __init__(self, language: str = "en", protected: Iterable[str] = ()) -> None:
        self.language = language
        protected = frozenset(protected)
        self._stop_words = (stop_words(language) | _ENGLISH_STOP_WORDS) - protected
        self._protected = protected
        self._stemmer = Stemmer.Stemmer(language if language in STEMMED_LANGUAGES else "en", 0)
        han = sorted(word for word in protected if re.match(f"[{_HAN}]", word))
        self._keep_whole = (
            re.compile(f"({'|'.join(sorted(han, key=len, reverse=True))})") if han else None
        )
        self.term: Callable[[str], str] = _Memo(self._term).__getitem__
        self._chunk_words = _Memo(self._split_chunk).__getitem__
        self._chunk_terms = _Memo(self._stem_chunk).__getitem__
        self._chunk_codes = _Memo(self._hash_chunk).__getitem__

    def words(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._chunk_words, _chunks(text))))

    def terms(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._chunk_terms, _chunks(text))))

    def codes(self, text: str) -> array[int]:
        """The `code` of each term. Packed, they cost far fewer cache misses than strings do."""
        return array("I", b"".join(map(self._chunk_codes, _chunks(text))))

    def slots(self, text: str) -> list[int]:
        return slots_of(self.codes(text))

    def spellings(self, text: str, slots: list[int]) -> list[str]:
        """The text's first word for each of these slots."""
        spelled, missing = dict.fromkeys(slots, ""), set(slots)
        for chunk in dict.fromkeys(_chunks(text)):
            if not missing:
                break
            if not missing.isdisjoint(slots_of(array("I", self._chunk_codes(chunk)))):
                for word in self._chunk_words(chunk):
                    if (at := slot(self.term(word))) in missing:
                        spelled[at] = word
                        missing.remove(at)
        return [spelled[at] for at in slots]

    def _split_chunk(self, chunk: str) -> tuple[str, ...]:
        if chunk.isascii() and chunk.isalpha():
            return (chunk,)
        return tuple(split_words(chunk, self._keep_whole))

    def _stem_chunk(self, chunk: str) -> tuple[str, ...]:
        if chunk.isascii() and chunk.isalpha():
            return (term,) if (term := self._term(chunk)) else ()
        return tuple(filter(None, map(self._term, self._split_chunk(chunk))))

    def _hash_chunk(self, chunk: str) -> bytes:
        return array("I", map(code, self._stem_chunk(chunk))).tobytes()

    def _term(self, word: str) -> str:
        """The stem without accents, which URLs and hasty typists drop; empty for a stop word."""
        if word not in self._protected and (
            word in self._stop_words
            or word.isdigit()
            or len(word) > _LONGEST_WORD
            or (len(word) == 1 and word.isascii())
        ):
            return ""
        stem: str = self._stemmer.stemWord(word)
        if stem.isascii():
            return stem
        return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", stem)))


def _chunks(text: str) -> list[str]:
    """Cuts at ASCII punctuation, several times as fast as a pattern; the rest is memoised."""
    return text.encode(errors="replace").translate(_SEPARATORS).decode().split()
