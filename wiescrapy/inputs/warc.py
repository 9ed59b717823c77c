"""WARC and WACZ files through warcio, with the checks for cut ones that it leaves out."""

from __future__ import annotations

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, NamedTuple

from wiescrapy.errors import CutShort, LimitExceeded
from wiescrapy.inputs.compression import GZIP_MAGIC, decompress
from wiescrapy.urls import is_web_url

DAMAGED = -1
"""The offset that stands for the rest of an archive that cannot be read on."""
NO_ORIGINAL = -2

_CAUSES = {DAMAGED: "damaged WARC file", NO_ORIGINAL: "a revisit of a capture that is not here"}
_CHUNK_SIZE_LINE = re.compile(rb"[0-9a-fA-F]+(?:;[^\r\n]*)?\r\n")
_LAST_CHUNK = re.compile(rb"\r\n0+(?:;[^\r\n]*)?\r\n(?:[^\r\n]+\r\n)*(?:\r\n)?\Z")


class Indexed(NamedTuple):
    url: str
    offset: int
    member: str | None = None
    is_revisit: bool = False
    names: tuple[str, ...] = ()
    """What a revisit calls its original by: the payload's digest, the record's id, or its URL."""


def index(path: Path) -> Iterator[Indexed]:
    """Yield each response, redirects apart, and one entry with `DAMAGED` if the file is."""
    try:
        if not path.name.lower().endswith(".wacz"):
            with path.open("rb") as file:
                yield from _index(file)
            return
        with zipfile.ZipFile(path) as archive:
            for info in archive.infolist():
                if info.filename.endswith((".warc", ".warc.gz")):
                    yield from _index_member(path, archive, info)
    except Exception:  # warcio raises many kinds, plain Exception among them
        yield Indexed(path.as_uri(), DAMAGED)


def _index_member(path: Path, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[Indexed]:
    member, start = info.filename, 0
    if info.compress_type == zipfile.ZIP_STORED:
        # Offsets in the WACZ itself, as seeking within a member reads all that lies before.
        with path.open("rb") as file:
            file.seek(info.header_offset + 26)
            member, start = "", info.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
    with archive.open(info) as file:
        for entry in _index(file):
            yield entry._replace(offset=start + entry.offset, member=member or None)


def _index(file: IO[bytes]) -> Iterator[Indexed]:
    from warcio.archiveiterator import ArchiveIterator

    records, offset = ArchiveIterator(file), 0
    for record in records:
        header, offset = record.rec_headers.get_header, records.get_record_offset()
        if record.length is None or record.raw_stream.limit:
            raise EOFError
        if not record.length and record.rec_type != "revisit":
            continue
        url, is_revisit = header("WARC-Target-URI") or "", record.rec_type == "revisit"
        status = record.http_headers.get_statuscode() if record.http_headers else "200"
        is_redirect = status.startswith("3") and not (is_revisit and status == "304")
        if (
            record.rec_type in {"response", "resource", "revisit"}
            and is_web_url(url)
            and not is_redirect
        ):
            named = header("WARC-Refers-To" if is_revisit else "WARC-Record-ID")
            names = (header("WARC-Payload-Digest"), named, header("WARC-Refers-To-Target-URI", url))
            yield Indexed(url, offset, None, is_revisit, tuple(filter(None, names)))
    # A cut within a record's first bytes, or its last, ends the iteration as if all were well.
    file.seek(offset)
    tail = file.read()
    if not (decompress(tail, "gzip") if tail.startswith(GZIP_MAGIC) else tail).endswith(b"\n"):
        raise EOFError
    if records.offset != file.tell():
        raise EOFError


def read(path: str, offset: int, limit: int, member: str | None) -> tuple[bytes, str, int]:
    """Return a response's body, content type and status."""
    from warcio.archiveiterator import ArchiveIterator

    if offset in _CAUSES:
        raise CutShort(_CAUSES[offset])
    with ExitStack() as files:
        file: IO[bytes] = files.enter_context(open(path, "rb"))
        if member:
            file = files.enter_context(files.enter_context(zipfile.ZipFile(file)).open(member))
        file.seek(offset)
        record = next(ArchiveIterator(file))
        payload = record.raw_stream.read(limit + 1 if limit else None)
    if 0 < limit < len(payload):
        raise LimitExceeded("over the size limit")
    if record.raw_stream.limit or record.rec_headers.get_header("WARC-Truncated"):
        raise CutShort("a capture that ends early")
    headers = record.http_headers
    content_type = (headers or record.rec_headers).get_header("Content-Type") or ""
    if not headers:
        return payload, content_type, 200
    return _decoded(payload, headers, limit), content_type, int(headers.get_statuscode())


def _decoded(payload: bytes, headers: Any, limit: int) -> bytes:
    """Some archivers store a payload decoded, under the headers that it came with."""
    from warcio.bufferedreaders import ChunkedDataReader

    transfer, chunked, _ = headers.get_header("Transfer-Encoding", "").lower().partition("chunked")
    codings = f"{headers.get_header('Content-Encoding', '')},{transfer}".strip(", ")
    announced = headers.get_header("Content-Length", "")
    if chunked and _CHUNK_SIZE_LINE.match(payload):
        if not _LAST_CHUNK.search(b"\r\n" + payload[-1024:]):
            raise CutShort("a capture that ends early")
        payload = ChunkedDataReader(io.BytesIO(payload)).read()
    elif not codings and announced.isdigit() and len(payload) < int(announced):
        raise CutShort("a capture that ends early")
    try:
        return decompress(payload, codings, limit)
    except CutShort:
        if payload.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<", b"{", b"%PDF")):
            return payload
        raise
