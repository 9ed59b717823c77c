"""The one interface to every kind of tagger."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from wiescrapy.errors import InputError
from wiescrapy.tagger.shipped import BY_LANGUAGE, CHINESE, ENGLISH
from wiescrapy.tagger.spans import Reading, Span

if TYPE_CHECKING:
    from wiescrapy.tagger.reader import Reader

# Texts are read about this many characters at a time, which bounds memory.
_CHUNK = 100_000

_IDEOGRAPH = re.compile("[\u3400-\u9fff]")


class Tagger:
    """Finds labelled spans in texts of any length. One tagger may serve several threads."""

    is_multilingual = False
    """Whether `for_language` depends on the language."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._origin: tuple[str | os.PathLike[str], int | None] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A tagger pickles as the way to load it."""
        if self._origin is None:
            raise TypeError("only a tagger from Tagger.load can be pickled")
        source, threads = self._origin
        return partial(Tagger.load, threads=threads), (source,)

    @classmethod
    def load(cls, source: str | os.PathLike[str], *, threads: int | None = None) -> Tagger:
        """Load a shipped model by name, a folder, or a Hugging Face token classifier.

        `threads` limits the cores that an exported model uses.
        """
        if source == BY_LANGUAGE:
            return _PlacesTagger(threads)
        from wiescrapy.tagger.loading import load_reader

        tagger = cls(load_reader(source, threads))
        tagger._origin = source, threads
        return tagger

    def for_language(self, language: str | None) -> Tagger:
        """Return the tagger for a page in a language such as `zh`."""
        return self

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
        return [reading for chunk in _chunks(texts) for reading in self._read(chunk)]

    def _read(self, texts: list[str]) -> list[Reading]:
        return self._reader.read(texts)


class _PlacesTagger(Tagger):
    """The shipped models as one. Each is loaded when it is first needed.

    A text with Chinese characters goes to the Chinese model, and so does all of a Chinese page.
    """

    is_multilingual = True

    def __init__(self, threads: int | None) -> None:
        self._origin, self._threads = (BY_LANGUAGE, threads), threads
        self._models: dict[str, Tagger] = {}

    @property
    def labels(self) -> tuple[str, ...]:
        return "address", "name"

    def for_language(self, language: str | None) -> Tagger:
        return self._model(CHINESE) if language == "zh" else self

    def _model(self, name: str) -> Tagger:
        if name not in self._models:
            self._models.setdefault(name, Tagger.load(name, threads=self._threads))
        return self._models[name]

    def _read(self, texts: list[str]) -> list[Reading]:
        names = [CHINESE if _IDEOGRAPH.search(text) else ENGLISH for text in texts]
        readings = {
            name: iter(
                self._model(name).read(t for t, n in zip(texts, names, strict=True) if n == name)
            )
            for name in set(names)
        }
        return [next(readings[name]) for name in names]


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
