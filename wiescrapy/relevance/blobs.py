"""A link's evidence as the frontier stores it: a head, the strategy's notes, then its anchor."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wiescrapy.relevance import released
from wiescrapy.relevance.strategies.base import Strategy

HEAD = np.dtype([("kind", "u1"), ("depth", "<u2"), ("family", "<u2"), ("oddness", "u1")])
_HEAD = struct.Struct("<BHHB")
_ANCHOR_BYTES = 48


class Blob(NamedTuple):
    depth: int
    family: int
    notes: bytes
    anchor: bytes


class BlobFormat:
    """The first byte tells whose notes follow. Another strategy's are as good as none."""

    def __init__(self, strategy: type[Strategy]) -> None:
        self._kind = _kind(strategy.name, strategy.notes_format)
        self._released = {
            _kind(strategy.name, version): version
            for version in released.RECORDS
            if version < strategy.notes_format
        }
        self._end = _HEAD.size + strategy.notes_size

    def open(self, data: bytes | None) -> Blob | None:
        if data is None or (data := self._current(data)) is None:
            return None
        _, depth, family, _ = _HEAD.unpack_from(data)
        return Blob(depth, family, data[_HEAD.size : self._end], data[self._end :])

    def comes_nearer(self, data: bytes | None, depth: int) -> bool:
        """Whether a link is new, or now has a shorter way from a start page."""
        return (
            data is None
            or (data := self._current(data)) is None
            or _HEAD.unpack_from(data)[1] > depth
        )

    def columns(self, blobs: Sequence[bytes]) -> tuple[NDArray[np.void], bytes]:
        """The heads, and the notes end to end."""
        blobs = [self._current(blob) or bytes(self._end) for blob in blobs]
        heads = np.frombuffer(b"".join([blob[: _HEAD.size] for blob in blobs]), HEAD)
        return heads, b"".join([blob[_HEAD.size : self._end] for blob in blobs])

    def join(self, heads: NDArray[np.void], notes: bytes, anchors: Sequence[bytes]) -> list[bytes]:
        heads["kind"] = self._kind
        starts, size = heads.tobytes(), self._end - _HEAD.size
        return [
            starts[row * _HEAD.size : (row + 1) * _HEAD.size]
            + notes[row * size : (row + 1) * size]
            + anchor[:_ANCHOR_BYTES]
            for row, anchor in enumerate(anchors)
        ]

    def _current(self, data: bytes) -> bytes | None:
        if len(data) >= self._end and data[0] == self._kind:
            return data
        version = self._released.get(data[0]) if data else None
        if version is None or len(data) < (end := _HEAD.size + released.RECORDS[version].itemsize):
            return None
        notes = released.read_notes(version, data[_HEAD.size : end], data[end:])
        return bytes([self._kind]) + data[1 : _HEAD.size] + notes + data[end:]


def _kind(strategy: str, notes_format: int) -> int:
    return zlib.crc32(f"wiescrapy guide {notes_format}\n{strategy}".encode()) % 256
