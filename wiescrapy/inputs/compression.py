"""Undoes HTTP's content codings. Scrapy and warcio pass a stream that ends early as if whole."""

from __future__ import annotations

import gzip
import io
import sys
import zlib

from wiescrapy.errors import CutShort, LimitExceeded

CODINGS = frozenset({"gzip", "x-gzip", "deflate", "br", "zstd"})
GZIP_MAGIC = b"\x1f\x8b"


def decompress(data: bytes, codings: str, limit: int = 0) -> bytes:
    """Return the whole of the data, or raise. `codings` is a `Content-Encoding` header."""
    most = limit + 1 if limit else sys.maxsize
    for coding in reversed(codings.lower().replace(",", " ").split()):
        if data and coding in CODINGS:
            try:
                data, whole = _decompress(data, coding, most)
            except Exception as error:  # each library has its own kinds
                raise CutShort(f"cut or damaged {coding} data") from error
            if len(data) >= most:
                raise LimitExceeded("over the size limit")
            if not whole:
                raise CutShort(f"cut or damaged {coding} data")
    return data


def _decompress(data: bytes, coding: str, most: int) -> tuple[bytes, bool]:
    if coding == "br":
        import brotli

        decoder = brotli.Decompressor()
        return decoder.process(data, output_buffer_limit=most), decoder.is_finished()
    if coding == "deflate":
        # Some servers leave out zlib's header, which is a multiple of 31 and names method 8.
        has_header = data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0
        inflater = zlib.decompressobj(15 if has_header else -15)
        return inflater.decompress(data, most), inflater.eof
    if coding != "zstd":
        return _read(gzip.GzipFile(fileobj=io.BytesIO(data)), most), True
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return _read(zstd.ZstdFile(io.BytesIO(data)), most), True


def _read(stream: io.BufferedIOBase, most: int) -> bytes:
    found = bytearray()
    try:
        while len(found) < most and (chunk := stream.read1(2**16)):
            found += chunk
    except gzip.BadGzipFile as error:
        # Stray bytes after a whole stream, such as a server's debug line, harm nothing.
        if not (found and "Not a gzipped file" in str(error)):
            raise
    return bytes(found)
