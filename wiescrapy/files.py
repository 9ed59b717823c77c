"""Reading and writing users' files so that a failure is plain and loses nothing."""

from __future__ import annotations

import os
import secrets
from pathlib import Path

from wiescrapy.errors import InputError

MAX_FILE_BYTES = 256 * 2**20


def read_limited(path: str | os.PathLike[str], kind: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return a file's bytes. `kind` names it in messages, such as "wrapper"."""
    try:
        with open(path, "rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise InputError(
            f"cannot read the {kind} {path}: {error.strerror}. Check the path."
        ) from error
    if too_large or len(data) > limit:
        raise InputError(
            f"the {kind} {path} is over the limit of {limit // 2**20} MiB. Is it the right file?"
        )
    return data


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace a file whole, or leave it as it was."""
    target = Path(path)
    partial = target.parent / f".{target.name}.{secrets.token_hex(4)}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another path.") from error
