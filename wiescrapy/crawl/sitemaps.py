"""Lists of URLs as sites publish them: sitemaps and their indexes, RSS, Atom and robots.txt."""

from __future__ import annotations

import re
from html.entities import html5
from itertools import chain
from typing import NamedTuple
from urllib.parse import urlsplit

from lxml import etree

from wiescrapy.errors import CutShort
from wiescrapy.inputs.compression import GZIP_MAGIC, decompress
from wiescrapy.page import decode_text, resolve

MAX_BYTES = 50 * 2**20

_ROOT = re.compile(
    r"\s*(?:(?:<!--.*?-->|<[?!][^>]*>)\s*)*+<(?:\w+:)?(urlset|sitemapindex|rss|RDF|feed)[\s>]",
    re.DOTALL,
)
_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap", "feed": "entry"}
_NAMED_OR_BARE = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#)(\w+;)?", re.DOTALL)
_SNIFFED_BYTES = 16_384


class Sitemap(NamedTuple):
    urls: list[str]
    nested: bool
    """Whether the URLs are sitemaps too."""
    vouches: bool = False
    """Whether it is robots.txt, which may name a sitemap on another host."""


def read_sitemap(url: str, body: bytes) -> Sitemap | None:
    """Return None if it is no sitemap. Its content decides, whatever type it was served as."""
    if body.startswith(GZIP_MAGIC):
        body = decompress(body, "gzip", MAX_BYTES)
    head = decode_text(body[:_SNIFFED_BYTES])
    is_robots = urlsplit(url).path == "/robots.txt"
    if root := _ROOT.match(head):
        listed, nested = _xml_urls(body, root[1]), root[1] == "sitemapindex"
    elif is_robots:
        from scrapy.utils.sitemap import sitemap_urls_from_robots

        listed, nested = list(sitemap_urls_from_robots(decode_text(body).encode(), url)), True
    elif head.lstrip().startswith(("http://", "https://")):
        listed, nested = decode_text(body).split(), False
    else:
        return None
    return Sitemap([found for each in listed if (found := resolve(url, each))], nested, is_robots)


def _xml_urls(body: bytes, kind: str) -> list[str]:
    text = decode_text(body)
    if not re.search(rf"</(?:\w+:)?{kind}\s*>|<(?:\w+:)?{kind}\b[^>]*/>", text):
        raise CutShort("a sitemap that ends early")
    # Real ones have blank lines or comments before their declaration, and bare ampersands.
    text = _NAMED_OR_BARE.sub(_by_number, text)
    parser = etree.XMLParser(recover=True, resolve_entities=False, huge_tree=True)
    root = etree.fromstring(re.sub(r"<\?xml\s[^>]*>", "", text, count=1), parser)
    urls, name = [], _ENTRIES.get(kind, "item")
    for entry in root.iter(f"{{*}}{name}"):
        # After an unclosed tag, such as <br>, the entry's own link lies deeper.
        own = (entry.tag.removesuffix(name) + each for each in ("loc", "link"))
        for link in chain(entry.iterchildren("{*}loc", "{*}link"), entry.iter(*own)):
            # In a sitemap, a link with a `rel` is a translation; in Atom, the entry's detail page.
            is_page = link.get("rel") is None or (kind == "feed" and link.get("rel") == "alternate")
            if is_page and (target := (link.text or "").strip() or link.get("href")):
                urls.append(target)
                break
    return urls


def _by_number(found: re.Match[str]) -> str:
    """After any fault, libxml2 drops every named entity, even `&amp;`, but no numbered one."""
    return found[1] or "".join(f"&#{ord(each)};" for each in html5.get(found[2], found[0]))
