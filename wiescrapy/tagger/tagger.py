"""The one interface to every kind of tagger."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from wiescrapy.errors import InputError
from wiescrapy.tagger.spans import Reading, Span

if TYPE_CHECKING:
    from wiescrapy.tagger.reader import Reader

# Texts are read about this many characters at a time, which bounds memory.
_CHUNK = 100_000


class Tagger:
    """Finds labelled spans in texts of any length. One tagger may serve several threads."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    @classmethod
    def load(cls, source: str | os.PathLike[str], *, threads: int | None = None) -> Tagger:
        """Load a shipped model by name, a folder, or a Hugging Face token classifier.

        `threads` limits the cores that an exported model uses.
        """
        from wiescrapy.tagger.loading import load_reader

        return cls(load_reader(source, threads))

    @property
    def labels(self) -> tuple[str, ...]:
        return self._reader.labels

    def tag(self, texts: Iterable[str]) -> list[list[Span]]:
        """Return each text's spans, in order and without overlap."""
        return [reading.spans for reading in self.read(texts)]

    def read(self, texts: Iterable[str]) -> list[Reading]:
        """Return each text's spans together with the share of it that each label takes."""
        if isinstance(texts, str | bytes):
            raise InputError("a tagger takes a list of texts. For one text, pass [text].")
        return [reading for chunk in _chunks(texts) for reading in self._reader.read(chunk)]


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"text {index} is {type(text).__name__}. Give the tagger only str.")
        chunk.append(text)
        size += len(text) + 1
        if size >= _CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
