"""Bytes to text, as a browser does it."""

from __future__ import annotations

import codecs

from w3lib.encoding import html_to_unicode, resolve_encoding, to_unicode

from wiescrapy.errors import InputError


def check_encoding(name: str) -> str:
    """Return the codec that a user's `encoding` names, or raise `InputError`."""
    try:
        codec = resolve_encoding(name) or codecs.lookup(name).name
        b"x".decode(codec, "replace")  # refuses codecs that are no text encodings, such as zip
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is no encoding. Name one such as utf-8 or gbk.") from None
    return codec


def decode(data: bytes, charset: str | None = None, encoding: str | None = None) -> tuple[str, str]:
    """Return the text and its encoding.

    `encoding` overrides everything. Else the first of these decides: a byte order mark, the
    `charset` that the server declared, `<meta>`, and a guess from the bytes.
    """
    if encoding:
        codec = check_encoding(encoding)
        return to_unicode(data, codec).removeprefix("\ufeff"), codec
    codec, text = html_to_unicode(charset and f"text/html; charset={charset}", data)
    return text, codec


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Return the text of a user's file, in whatever encoding it was saved."""
    return decode(data, encoding=encoding)[0]
