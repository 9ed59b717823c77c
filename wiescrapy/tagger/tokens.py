"""Cuts text into an encoder's tokens, and long runs of tokens into overlapping windows."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from wiescrapy.errors import InputError
from wiescrapy.tagger.alignment import character_offsets, word_piece_offsets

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
        tokenizer = Tokenizer.from_str(tokenizer_json)
        self._encode = (_aligning if hasattr(tokenizer, "compile") else _with_offsets)(tokenizer)
        bare, framed = self._encode("a", False).ids, self._encode("a", True).ids
        first = framed.index(bare[0])
        self.opening: list[int] = framed[:first]
        self.closing: list[int] = framed[first + len(bare) :]

    def __reduce__(self) -> tuple[type[Splitter], tuple[str, dict[str, str]]]:
        # A pickled Tokenizer forgets `encode_special_tokens`.
        return Splitter, (self.tokenizer_json, self.fold)

    def split(self, text: str) -> Tokens:
        return self._encode(text.translate(self._table), False)

    def framed(self, ids: Sequence[int]) -> list[int]:
        """Put the encoder's own first and last tokens around a window."""
        return [*self.opening, *ids, *self.closing]


def _with_offsets(tokenizer: Any) -> Callable[[str, bool], Tokens]:
    """Encode with tokenizers 0.x."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # "[SEP]" on a page is only text

    def encode(text: str, framed: bool) -> Tokens:
        encoding = tokenizer.encode(text, add_special_tokens=framed)
        return Tokens(encoding.ids, encoding.offsets)

    return encode


def _aligning(tokenizer: Any) -> Callable[[str, bool], Tokens]:
    """Encode with tokenizers 1.x, which gives no offsets."""
    tokenizer.truncation = tokenizer.padding = None
    compiled, model = tokenizer.compile(), json.loads(tokenizer.to_str())["model"]
    by_character = model["type"] == "WordLevel"
    if not (by_character or model["type"] == "WordPiece"):
        raise InputError(
            f"this tagger's {model['type']} tokenizer needs character offsets, which "
            "tokenizers 1.0 no longer gives. Run: pip install 'tokenizers<1'"
        )

    def encode(text: str, framed: bool) -> Tokens:
        ids = compiled.encode(text, add_special_tokens=framed, encode_special_tokens=True).ids
        if framed:
            return Tokens(ids, [])
        if by_character:
            return Tokens(ids, character_offsets(text))
        tokens, prefix = compiled.decode_tokens(ids), model["continuing_subword_prefix"]
        return Tokens(ids, list(word_piece_offsets(text, tokens, model["unk_token"], prefix)))

    return encode


def windows(length: int, size: int) -> Iterator[Window]:
    """Cover `length` tokens, keeping each once, with a quarter window of context at every cut."""
    margin, done = size // 4, 0
    while done < length:
        start = max(0, min(done - margin, length - size))
        end = min(length, start + size)
        until = end if end == length else end - margin
        yield Window(slice(start, end), slice(done - start, until - start))
        done = until
