"""Saved pages: single files, folders of them, and WARC archives."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.options import is_web_url

PAGE_ENDINGS = {".html", ".htm", ".xhtml", ".shtml"}
DAMAGED = -1
"""The offset that stands for the rest of an archive that cannot be read on."""


class Saved(NamedTuple):
    body: bytes
    content_type: str
    status: int = 200


def list_files(path: Path) -> list[Path]:
    """Return the file, or those in the folder and below, hidden ones apart."""
    if not path.exists():
        raise InputError(f"the path {path} does not exist. Give a page, a folder or a WARC file.")
    files = [] if path.is_dir() else [Path(os.path.abspath(path))]
    for folder, folders, names in os.walk(os.path.abspath(path)):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    files = [file for file in files if file.is_file()]
    if not files:
        raise InputError(f"there is no file in {path}. Give a page, a folder or a WARC file.")
    return files


def is_warc(path: Path) -> bool:
    return path.name.lower().endswith((".warc", ".warc.gz"))


def index_warc(path: Path) -> list[tuple[str, int]]:
    """Return the URL and the offset of each response, redirects apart."""
    from warcio.archiveiterator import ArchiveIterator

    found = []
    try:
        with path.open("rb") as file:
            records = ArchiveIterator(file)
            for record in records:
                url = record.rec_headers.get_header("WARC-Target-URI") or ""
                status = record.http_headers.get_statuscode() if record.http_headers else "200"
                wanted = record.rec_type in {"response", "resource"} and not status.startswith("3")
                if wanted and is_web_url(url):
                    found.append((url, records.get_record_offset()))
    except Exception:  # warcio raises many kinds, plain Exception among them
        found.append((path.as_uri(), DAMAGED))
    return found


def read_saved(path: str, offset: int | None, limit: int) -> Saved:
    """Return a file, or the response at `offset` of an archive, if it is within `limit` bytes."""
    if offset == DAMAGED:
        raise LimitExceeded("damaged WARC file")
    most = limit + 1 if limit else None
    with open(path, "rb") as file:
        if offset is None:
            saved = Saved(
                file.read(most), "text/html" * (Path(path).suffix.lower() in PAGE_ENDINGS)
            )
        else:
            from warcio.archiveiterator import ArchiveIterator

            file.seek(offset)
            record = next(ArchiveIterator(file))
            headers = record.http_headers
            content_type = (headers or record.rec_headers).get_header("Content-Type") or ""
            status = int(headers.get_statuscode()) if headers else 200
            saved = Saved(record.content_stream().read(most), content_type, status)
    if 0 < limit < len(saved.body):
        raise LimitExceeded("over the size limit")
    return saved
