"""Unpacks the benchmark data once, into a folder that git ignores."""

import lzma
import tarfile
import tempfile
from pathlib import Path

from filelock import FileLock

CACHE = Path(__file__).parent / ".data"


def unpack(shared: str | Path, name: str) -> Path:
    """Return the unpacked `data/NAME.tar.xz` (a folder) or `data/NAME.xz` (a file)."""
    target = CACHE / name
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):  # the parts of `make accuracy` run side by side
        if not target.exists():
            _unpack(Path(shared) / "data", name)
    return target


def _unpack(source: Path, name: str) -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        if (source / f"{name}.tar.xz").exists():
            with tarfile.open(source / f"{name}.tar.xz") as archive:
                archive.extractall(scratch, filter="data")
        elif (source / f"{name}.xz").exists():
            Path(scratch, name).write_bytes(lzma.decompress((source / f"{name}.xz").read_bytes()))
        else:
            raise SystemExit(f"{source} has no {name}. Give the folder that holds data/.")
        Path(scratch, name).rename(CACHE / name)
