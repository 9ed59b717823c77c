"""Array types, and the one way that learned arrays are stored: versioned, and never pickled."""

from __future__ import annotations

import io
import zipfile
import zlib
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Slots = NDArray[np.uint16]
Arrays = dict[str, NDArray[Any]]

_MAX_BYTES = 2**30


class Learner:
    """Holds all that it learns in arrays, so that a state is restored by writing into them."""

    stored: ClassVar[tuple[str, ...]] = ()
    """The attributes that are such arrays, or other learners. States know them by these names."""

    def arrays(self) -> Arrays:
        arrays: Arrays = {}
        for attribute in self.stored:
            name, held = attribute.removeprefix("_"), getattr(self, attribute)
            arrays |= prefixed(name, held) if isinstance(held, Learner) else {name: held}
        return arrays


def prefixed(prefix: str, learner: Learner | None) -> Arrays:
    return {f"{prefix}.{k}": array for k, array in learner.arrays().items()} if learner else {}


def unit(vector: Floats) -> Floats:
    scaled: Floats = vector / (np.linalg.norm(vector) + 1e-9)
    return scaled


def pack(header: bytes, arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return header + zlib.compress(buffer.getbuffer(), 1)


def unpack(header: bytes, data: bytes) -> Arrays:
    """Raises ValueError unless `data` is whole and starts with `header`."""
    if not data.startswith(header):
        raise ValueError("another format or version")
    try:
        stream = zlib.decompressobj()
        content = stream.decompress(data[len(header) :], _MAX_BYTES)
        if not stream.eof:
            raise ValueError("cut short")
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return {name: archive[name] for name in archive.files}
    except (zlib.error, zipfile.BadZipFile, EOFError, OSError, TypeError, MemoryError) as error:
        raise ValueError("damaged") from error
