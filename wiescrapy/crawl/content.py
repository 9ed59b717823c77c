"""What a response holds: a page, a document, a sitemap or something else."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from w3lib.encoding import http_content_type_encoding

from wiescrapy.errors import LimitExceeded
from wiescrapy.page import Page, decode_text
from wiescrapy.page.json_tree import JSON_START
from wiescrapy.page.notices import SHORT_PAGE

if TYPE_CHECKING:
    from scrapy.http import Headers, Response

MAX_LINKS = 20_000
PDF = "application/pdf"
LOGIN_PAGE = "a login page"
CAPTCHA = "a captcha"
ERROR_PAGE = "an error page"

TOTAL_HEADERS = ("X-Total-Count", "X-Total", "X-WP-Total", "X-Pagination-Total-Count")

_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_UNCERTAIN_TYPES = {"", "application/octet-stream", "application/xml", "text/xml"}
_HTML_START = re.compile(
    r"\s*(?:<[?!][^>]*>\s*)*<(?:!doctype html|!--|html|head|body|base|meta|title|script|style|link"
    r"|div|table|h[1-6]|p|a|ul|center|font|main|article|section)\b",
    re.IGNORECASE,
)
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x1f\x8b")
# The rules that take a value, and so are not the name of a robot before a colon.
_VALUED_RULES = {"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"}
_CAPTCHA = re.compile(r"captcha|are (you )?(a )?(human|robot)|just a moment|验证码", re.IGNORECASE)


class Download(NamedTuple):
    """A response as plain data, which can go to another process."""

    url: str
    body: bytes
    content_type: str = ""
    robots_tags: tuple[str, ...] = ()
    rendered: bool = False
    links: str = ""
    total: str = ""
    """The headers that name other pages of a list, and how many records it has."""

    @classmethod
    def of(cls, response: Response) -> Download:
        tags = tuple(tag.decode("latin-1") for tag in response.headers.getlist(b"X-Robots-Tag"))
        rendered = "rendered" in response.flags
        links = b", ".join(response.headers.getlist(b"Link")).decode("latin-1")
        total = next(filter(None, map(response.headers.get, TOTAL_HEADERS)), b"").decode("latin-1")
        kind = _content_type(response.headers)
        return cls(response.url, response.body, kind, tags, rendered, links, total)

    @property
    def media_type(self) -> str:
        return _media_type(self.content_type)

    @property
    def charset(self) -> str | None:
        return http_content_type_encoding(self.content_type)

    @property
    def is_html(self) -> bool:
        if self.body.startswith(_BINARY_STARTS):
            return False
        if self.media_type in _UNCERTAIN_TYPES:
            return bool(_HTML_START.match(decode_text(self.body[:1024])))
        return self.media_type in _HTML_TYPES

    @property
    def may_be_json(self) -> bool:
        return bool(JSON_START.match(self.body[:300].decode("utf-8-sig", "replace")))

    def page(self, encoding: str | None = None) -> Page:
        # A browser's HTML is in the encoding that we have given it.
        override = self.charset if self.rendered else encoding
        return Page(self.body, self.url, self.charset, override, self.rendered)

    def forbids_following(self, robot: str) -> bool:
        """Return whether `X-Robots-Tag` says so, to this robot or to all."""
        for tag in self.robots_tags:
            addressed = None
            for rule in map(str.strip, tag.lower().split(",")):
                name, colon, rest = map(str.strip, rule.partition(":"))
                if colon and name not in _VALUED_RULES and " " not in name:
                    addressed, rule = name, rest
                if rule in {"nofollow", "none"} and addressed in (None, robot.lower()):
                    return True
        return False


def _content_type(headers: Headers) -> str:
    return (headers.get(b"Content-Type") or b"").decode("latin-1")


def _media_type(content_type: str) -> str:
    return re.split("[;,]", content_type)[0].strip().lower()


def may_be_read(headers: Headers, *, documents: bool = False, json: bool = False) -> bool:
    """Return whether a response with these headers is worth downloading."""
    kind = _media_type(_content_type(headers))
    is_json = kind.endswith(("json", "javascript")) or kind == "text/plain"
    is_document = "pdf" in kind or kind.endswith(("download", "octet-stream"))
    return (
        kind in _HTML_TYPES | _UNCERTAIN_TYPES or (documents and is_document) or (json and is_json)
    )


def is_html(response: Response) -> bool:
    return Download.of(response).is_html


def check_limits(page: Page) -> None:
    if page.too_deep:
        raise LimitExceeded("over the nesting limit")
    if page.root.xpath(f"boolean(descendant::a[{MAX_LINKS + 1}])"):
        raise LimitExceeded("over the limit of links")


def asks_for_login(page: Page) -> bool:
    fields = (each.get("type", "").lower() for each in page.root.iter("input"))
    return "password" in fields and len(page.text) < SHORT_PAGE


def is_captcha(page: Page) -> bool:
    return len(page.text) < SHORT_PAGE and bool(_CAPTCHA.search(page.html))
