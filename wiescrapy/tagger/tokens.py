"""Cuts text into an encoder's tokens, and long runs of tokens into overlapping windows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

# Lone surrogates are legal in a str but not in the tokenizer's UTF-8.
_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")


class Tokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]


class Window(NamedTuple):
    """The tokens that the encoder reads, and those of them whose scores are kept."""

    read: slice
    kept: slice


class Splitter:
    """A tokenizer that never truncates. `fold` replaces characters one for one beforehand."""

    def __init__(self, tokenizer_json: str, fold: Mapping[str, str] | None = None) -> None:
        self.tokenizer_json = tokenizer_json
        self.fold = dict(fold or {})
        self._table = {**_SURROGATES, **{ord(old): new for old, new in self.fold.items()}}
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" on a page is only text
        bare = self._tokenizer.encode("a", add_special_tokens=False).ids
        framed = self._tokenizer.encode("a").ids
        first = framed.index(bare[0])
        self.opening: list[int] = framed[:first]
        self.closing: list[int] = framed[first + len(bare) :]

    def __reduce__(self) -> tuple[type[Splitter], tuple[str, dict[str, str]]]:
        # A pickled Tokenizer forgets `encode_special_tokens`.
        return Splitter, (self.tokenizer_json, self.fold)

    def split(self, text: str) -> Tokens:
        encoding = self._tokenizer.encode(text.translate(self._table), add_special_tokens=False)
        return Tokens(encoding.ids, encoding.offsets)

    def framed(self, ids: Sequence[int]) -> list[int]:
        """Put the encoder's own first and last tokens around a window."""
        return [*self.opening, *ids, *self.closing]


def windows(length: int, size: int) -> Iterator[Window]:
    """Cover `length` tokens, keeping each once, with a quarter window of context at every cut."""
    margin, done = size // 4, 0
    while done < length:
        start = max(0, min(done - margin, length - size))
        end = min(length, start + size)
        until = end if end == length else end - margin
        yield Window(slice(start, end), slice(done - start, until - start))
        done = until
