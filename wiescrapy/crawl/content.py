"""What a response holds: a page, a sitemap or something else."""

from __future__ import annotations

import re
import zlib
from urllib.parse import urlsplit

from scrapy.http import Headers, Response
from scrapy.utils.sitemap import Sitemap
from w3lib.encoding import http_content_type_encoding

from wiescrapy.errors import LimitExceeded
from wiescrapy.page import Page, decode_text, resolve

MAX_LINKS = 20_000
MAX_SITEMAP_BYTES = 50 * 2**20

_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_UNCERTAIN_TYPES = {"", "application/octet-stream", "application/xml", "text/xml"}
_HTML_START = re.compile(
    r"\s*(?:<[?!][^>]*>\s*)*<(?:!doctype html|!--|html|head|body|base|meta|title|script|style|link"
    r"|div|table|h[1-6]|p|a|ul|center|font|main|article|section)\b",
    re.IGNORECASE,
)
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x1f\x8b")
_SITEMAP_ROOT = re.compile(rb"<(?:\w+:)?(urlset|sitemapindex)[\s>]")


def _content_type(headers: Headers) -> str:
    return (headers.get(b"Content-Type") or b"").decode("latin-1")


def _media_type(headers: Headers) -> str:
    return re.split("[;,]", _content_type(headers))[0].strip().lower()


def may_be_html(headers: Headers) -> bool:
    return _media_type(headers) in _HTML_TYPES | _UNCERTAIN_TYPES


def is_html(response: Response) -> bool:
    if response.body.startswith(_BINARY_STARTS) or not may_be_html(response.headers):
        return False
    if _media_type(response.headers) in _HTML_TYPES:
        return True
    return bool(_HTML_START.match(decode_text(response.body[:1024])))


def page_of(response: Response) -> Page:
    charset = http_content_type_encoding(_content_type(response.headers))
    return Page(response.body, response.url, charset)


def check_limits(page: Page) -> None:
    if page.too_deep:
        raise LimitExceeded("over the nesting limit")
    if page.root.xpath(f"boolean(descendant::a[{MAX_LINKS + 1}])"):
        raise LimitExceeded("over the limit of links")


def forbids_following(response: Response) -> bool:
    rules = b",".join(response.headers.getlist(b"X-Robots-Tag")).lower()
    return any(rule.strip() in {b"nofollow", b"none"} for rule in rules.split(b","))


def read_sitemap(response: Response) -> tuple[list[str], bool] | None:
    """Return a sitemap's URLs and whether they are sitemaps too; None if it is no sitemap."""
    body = response.body
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES + 1)
        except zlib.error:
            return None
        if len(body) > MAX_SITEMAP_BYTES:
            raise LimitExceeded("over the size limit")
    root = _SITEMAP_ROOT.search(body, 0, 2048)
    if root:
        urls = [entry["loc"] for entry in Sitemap(body[body.find(b"<") :])]
        nested = root[1] == b"sitemapindex"
    elif urlsplit(response.url).path == "/robots.txt":
        urls, nested = re.findall(r"(?im)^\s*sitemap:\s*(\S+)", decode_text(body)), True
    elif body.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"http://", b"https://")):
        urls, nested = decode_text(body).split(), False
    else:
        return None
    return [url for written in urls if (url := resolve(response.url, written))], nested
