"""A page keeps its encoding in a browser and after it, as its scripts, links and forms need it."""

from __future__ import annotations

import re
from contextlib import suppress

from w3lib.encoding import html_body_declared_encoding

from wiescrapy.page import Page

_LABELS = {"cp932": "shift_jis", "cp949": "euc-kr", "big5hkscs": "big5", "cp874": "windows-874"}
_KNOWN_TO_BROWSERS = re.compile(r"gbk|gb18030|big5|cp125\d|cp866|iso8859-\d+|koi8-[ru]|euc-jp")


def charset_of(page: Page) -> str:
    """Return a page's encoding by the name that browsers know, or UTF-8 if they know none."""
    codec = page.encoding
    if codec == "utf-8" and page.html.isascii():  # an empty shell, whose bytes tell nothing
        codec = html_body_declared_encoding(page.html) or codec
    name = codec.replace("_", "-")
    return name if _KNOWN_TO_BROWSERS.fullmatch(name) else _LABELS.get(codec, "utf-8")


def encode(html: str, charset: str) -> tuple[bytes, str]:
    """Return the bytes and their Content-Type, which is UTF-8 if `charset` would lose anything."""
    codec = next((codec for codec, label in _LABELS.items() if label == charset), charset)
    with suppress(UnicodeError):
        if (body := html.encode(codec)).decode(codec) == html:
            return body, f"text/html; charset={charset}"
    return html.encode(errors="replace"), "text/html; charset=utf-8"


def script_type(content_type: str, body: bytes, charset: str) -> str:
    """Return a script's or style's Content-Type, with the encoding that it leaves to its page."""
    if "charset" in content_type.lower() or charset == "utf-8":
        return content_type
    is_utf8 = body.decode(errors="ignore").encode() == body
    return f"{content_type}; charset={'utf-8' if is_utf8 else charset}"
