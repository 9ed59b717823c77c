"""Reading and writing users' files so that a failure is plain and loses nothing."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wiescrapy.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
Named = tuple[str, "str | os.PathLike[str]"]
"""What messages call a file, and its path."""
PAGE_ENDINGS = {".html", ".htm", ".xhtml", ".shtml"}

# What browsers, in their languages, call the folder of a saved page's pictures and frames.
_PARTS_FOLDER = re.compile(
    r"(.+)(?:[_.-](?:files|Dateien|fichiers|archivos|arquivos|bestanden|pliki|file|filer|soubory))"
)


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


def visible_files(path: Path) -> list[Path]:
    """Return the file, or in order those in the folder and below, but no parts of saved pages."""
    files = [] if path.is_dir() else [path]
    for folder, folders, names in os.walk(path):
        split = map(os.path.splitext, names)
        pages = {stem for stem, ending in split if ending.lower() in PAGE_ENDINGS}
        folders[:] = sorted(name for name in folders if not _is_left_out(name, pages))
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    return [file for file in files if file.is_file()]


def _is_left_out(folder: str, pages: set[str]) -> bool:
    parts = _PARTS_FOLDER.fullmatch(folder)
    is_hidden = folder.startswith(".") or folder in ("__MACOSX", "__pycache__")
    return is_hidden or bool(parts and parts[1] in pages)


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[IO[bytes]]:
    """Replace a file whole, or leave it as it was. A `private` one is for its owner's eyes only."""
    target = Path(path)
    partial = target.parent / f".{target.name}.{secrets.token_hex(4)}.partial"
    mode = 0o600 if private else 0o666
    try:
        if target.is_char_device() or target.is_fifo():  # such as /dev/null: not ours to replace
            with target.open("wb") as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "xb", opener=lambda p, f: os.open(p, f, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            (Path.replace if private else put_in_place)(partial, target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another path.") from error


def put_in_place(partial: Path, target: Path) -> None:
    """Rename a whole file over another, which may have been kept from other users' eyes."""
    if target.is_file():
        shutil.copymode(target, partial)
    partial.replace(target)


def check_writable(path: str | os.PathLike[str], kind: str, *, folder: bool = False) -> None:
    """Raise if `path` could not be written, without touching it if it exists."""
    target = Path(path).absolute()
    try:
        if target.exists() and not folder:
            if target.is_file() or target.is_dir():
                target.open("ab").close()
        else:
            nearest = next(place for place in (target, *target.parents) if place.exists())
            tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"cannot write the {kind} {path}: {error.strerror}. Choose another path."
        ) from error


def check_apart(written: Iterable[Named], read: Iterable[Named] = ()) -> None:
    """Raise if a file to be written is, under whatever name, another of these."""

    def identity(path: str | os.PathLike[str]) -> object:
        if os.path.isfile(path):
            return os.stat(path).st_dev, os.stat(path).st_ino
        # Any number of outputs may go to a device, such as /dev/null.
        return object() if os.path.exists(path) else os.path.normcase(os.path.realpath(path))

    taken = {identity(path): (kind, path) for kind, path in read}
    for kind, path in written:
        if other := taken.get(identity(path)):
            raise InputError(
                f"the {kind} would replace the {other[0]} {other[1]}. Choose another name."
            )
        taken[identity(path)] = kind, path
