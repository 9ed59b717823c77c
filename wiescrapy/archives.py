"""Saved pages: single files, folders of them, MHTML, and WARC and WACZ archives."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wiescrapy.errors import CutShort, InputError, LimitExceeded
from wiescrapy.files import PAGE_ENDINGS, read_limited, visible_files
from wiescrapy.inputs import warc
from wiescrapy.inputs.compression import GZIP_MAGIC, decompress
from wiescrapy.page import Page
from wiescrapy.urls import is_web_url

LISTING = ".pages.jsonl"
"""The ending of a file that names saved pages, each with the URL that it came from."""

_MHTML_ENDINGS = (".mhtml", ".mht")
_LOCATION = re.compile(rb"(?im)^(?:Snapshot-)?Content-Location:[ \t]*(\S+)")


class Saved(NamedTuple):
    body: bytes
    content_type: str
    status: int = 200


class Capture(NamedTuple):
    url: str
    path: str
    offset: int | None = None
    member: str | None = None
    """The compressed file within a WACZ that the offset counts in."""


def list_files(path: Path) -> list[Path]:
    """Return the file, or those in the folder and below, but no hidden ones or parts of pages."""
    if not path.exists():
        raise InputError(f"the path {path} does not exist. Give a page, a folder or a WARC file.")
    files = visible_files(Path(os.path.abspath(path)))
    if not files:
        raise InputError(f"there is no file in {path}. Give a page, a folder or a WARC file.")
    return files


def is_warc(path: Path) -> bool:
    return path.name.lower().endswith((".warc", ".warc.gz", ".wacz"))


def read_listing(path: Path) -> Iterator[tuple[Path, str | None, dict[str, object]]]:
    """Yield each page's file, its URL and its whole line."""
    for number, text in enumerate(read_limited(path, "list of pages").splitlines(), 1):
        try:
            if text.strip():
                line = json.loads(text)
                url = line["url"] if is_web_url(str(line.get("url"))) else None
                yield Path(os.path.abspath(path.parent / line["page"])), url, line
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f'{path}:{number}: expected {{"page": PATH, "url": URL}}.') from None


def captures(files: Sequence[Path]) -> Iterator[Capture]:
    """Yield where each page is. Revisits come last, as they may refer to any of the archives."""
    if len(files) == 1 and files[0].name.endswith(LISTING):
        listed = (Capture(url or p.as_uri(), str(p)) for p, url, _ in read_listing(files[0]))
        yield from dict.fromkeys(listed)
        return
    originals: dict[str, Capture] = {}
    revisits: list[tuple[Path, warc.Indexed]] = []
    for path in files:
        if not is_warc(path):
            yield Capture(_url_of(path), str(path))
            continue
        for entry in warc.index(path):
            if entry.is_revisit:
                revisits.append((path, entry))
                continue
            capture = Capture(entry.url, str(path), entry.offset, entry.member)
            originals |= dict.fromkeys(entry.names, capture)
            yield capture
    for path, entry in revisits:
        lost = Capture(entry.url, str(path), warc.NO_ORIGINAL)
        found = next((originals[name] for name in entry.names if name in originals), lost)
        yield found._replace(url=entry.url)


def _url_of(path: Path) -> str:
    if path.name.lower().endswith(_MHTML_ENDINGS):
        with path.open("rb") as file:
            found = _LOCATION.search(file.read(8192))
        if found and is_web_url(url := found[1].decode(errors="replace")):
            return url
    return path.as_uri()


def read_saved(path: str, offset: int | None, limit: int, member: str | None = None) -> Saved:
    """Return a file, or an archive's response at `offset`, if it is whole and within `limit`."""
    if offset is not None:
        return Saved(*warc.read(path, offset, limit, member))
    with open(path, "rb") as file:
        body, name = file.read(limit + 1 if limit else None), path.lower()
    if 0 < limit < len(body):
        raise LimitExceeded("over the size limit")
    inner = os.path.splitext(name.removesuffix(".gz"))[1]
    if name.endswith(".gz") and inner in PAGE_ENDINGS and body.startswith(GZIP_MAGIC):
        body = decompress(body, "gzip", limit)
    if name.endswith(_MHTML_ENDINGS):
        return _first_part(body)
    return Saved(body, "text/html" * (inner in PAGE_ENDINGS))


def _first_part(mhtml: bytes) -> Saved:
    import email

    message = email.message_from_bytes(mhtml)
    part = next((each for each in message.walk() if each.get_content_type() == "text/html"), None)
    # A cut within the pictures that follow leaves the page whole.
    is_last = part is not None and part is list(message.walk())[-1]
    if part is None or (message.defects and is_last):
        raise CutShort("cut or damaged MHTML file")
    body = part.get_payload(decode=True)
    assert isinstance(body, bytes)
    return Saved(body, str(part["Content-Type"]))


def saved_pages(
    path: str | os.PathLike[str],
    limit: int = 20 * 2**20,
    on_failure: Callable[[str], object] | None = None,
) -> Iterator[Page]:
    """Yield the HTML pages of a file, folder or archive.

    A page that is cut or too large raises `LimitExceeded`, unless `on_failure` takes the message.
    """
    from w3lib.encoding import http_content_type_encoding

    for url, file, offset, member in captures(list_files(Path(path))):
        try:
            body, content_type, status = read_saved(file, offset, limit, member)
        except LimitExceeded as error:
            if on_failure is None:
                raise LimitExceeded(f"{url}: {error}") from error
            on_failure(f"{url}: {error}")
            continue
        if status == 200 and "html" in content_type:
            yield Page(body, url, http_content_type_encoding(content_type))
