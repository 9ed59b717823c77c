"""Runs a prepared encoder, and remembers its vectors on disk."""

from __future__ import annotations

import sqlite3
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from wiescrapy.relevance.arrays import Floats

MODEL, TOKENIZER = "model.onnx", "tokenizer.json"
MAX_TOKENS = 48
"""An encoder's cost is in proportion to the tokens, and a text's start says what it is about."""
MAX_CACHED = 500_000
"""About 210 MB for vectors of 384 numbers. The oldest go first."""
_TRIM_EVERY = 1000
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS vectors (text_digest BLOB UNIQUE, vector BLOB);
"""


class Encoder:
    """Holds only its folder until it is used, and loads the model only if the cache misses."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[type[Encoder], tuple[Path]]:
        return Encoder, (self.folder,)

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text. It is the same from the cache, and in any company."""
        stored = b"".join(map(self._bytes_of, texts))
        vectors = np.frombuffer(stored, np.int8).reshape(len(texts), -1).astype(np.float32)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-9
        return vectors

    def _bytes_of(self, text: str) -> bytes:
        data = text.encode(errors="replace")
        digest = blake2b(data, digest_size=12).digest()
        # A cache that is locked, full or damaged only costs time.
        with suppress(sqlite3.Error):
            query = "SELECT vector FROM vectors WHERE text_digest = ?"
            if row := self._cache.execute(query, [digest]).fetchone():
                return bytes(row[0])
        vector = self.run(data.decode())
        with suppress(sqlite3.Error):
            added = self._cache.execute("INSERT INTO vectors VALUES (?, ?)", [digest, vector])
            if (number := added.lastrowid or 1) % _TRIM_EVERY == 0:
                self._cache.execute("DELETE FROM vectors WHERE rowid <= ?", [number - MAX_CACHED])
        return vector

    def run(self, text: str) -> bytes:
        """The mean of the tokens' states, in int8. A batch would share its int8 scales."""
        tokenizer, session = self._model
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {each.name: known.get(each.name, 0 * ids) for each in session.get_inputs()}
        vector = np.atleast_2d(session.run(None, inputs)[0][0]).mean(axis=0)
        return bytes(np.rint(vector * (127 / (np.abs(vector).max() + 1e-9))).astype(np.int8))

    @cached_property
    def _cache(self) -> sqlite3.Connection:
        cache = sqlite3.connect(
            self.folder / "vectors.sqlite", 0.05, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, cache.close)
        cache.executescript(_SCHEMA)
        return cache

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(
            self.folder / MODEL, options, providers=["CPUExecutionProvider"]
        )
        return Tokenizer.from_file(str(self.folder / TOKENIZER)), session
