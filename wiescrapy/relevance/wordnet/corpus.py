"""Opens WordNet's database files with NLTK's reader, wherever they were installed."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import nltk.data
from nltk.corpus.reader.wordnet import WordNetCorpusReader

# Debian's wordnet-base lacks the list of lexicographers' files, whose names are not used here.
_LEXICOGRAPHER_FILES = "".join(f"{number} unnamed 0\n" for number in range(45)).encode()


class _EnglishReader(WordNetCorpusReader):  # type: ignore[misc]
    def map_wn(self, version: str = "wordnet") -> None:
        """NLTK would load its own copy of WordNet, to map senses for other languages."""


@contextmanager
def open_corpus(files: Mapping[str, bytes]) -> Iterator[WordNetCorpusReader]:
    """NLTK reads only from its data folders, so the files are put in one for the while."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for name, content in {"lexnames": _LEXICOGRAPHER_FILES, **files}.items():
            Path(folder, name).write_bytes(content)
        nltk.data.path.append(folder)
        try:
            yield _EnglishReader(folder, None)
        finally:
            nltk.data.path.remove(folder)
