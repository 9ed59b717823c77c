"""Which URLs a crawl may fetch, and which are the same page."""

from __future__ import annotations

import re
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import urlsplit

from w3lib.url import canonicalize_url, safe_url_string

from wiescrapy.options import Options

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|msclkid|phpsessid|jsessionid)=", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)


class Address(NamedTuple):
    key: bytes
    """The same for every spelling of a URL. Only de-duplication uses it."""
    host: str
    port: int | None
    """None for the scheme's own."""
    is_web: bool


@lru_cache(maxsize=65_536)
def locate(url: str) -> Address:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        port = None if parts.port == _DEFAULT_PORTS.get(parts.scheme) else parts.port
        rest = _SESSION_IN_PATH.sub("", parts.path) or "/"
        if parts.query or "%" in rest:
            query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
            rest = canonicalize_url(f"http://host{rest}?{query}").removeprefix("http://host")
    except ValueError:
        return Address(digest(url), "", None, is_web=False)
    is_web = parts.scheme in _DEFAULT_PORTS and bool(host)
    return Address(digest(f"{parts.scheme}://{host}:{port}{rest}"), host, port, is_web)


def digest(content: str | bytes) -> bytes:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return blake2b(data, digest_size=16).digest()


class Scope:
    def __init__(self, options: Options, longest_url: int = 0) -> None:
        starts = [locate(safe_url_string(url)) for url in options.start]
        self._starts = {(start.host.removeprefix("www."), start.port) for start in starts}
        named = [urlsplit(f"//{host}") for host in options.scope if host != "any"]
        self._named = {(host.hostname, host.port) for host in named}
        self._open = "any" in options.scope or not (starts or named)
        self._allow = [re.compile(pattern) for pattern in options.allow]
        self._deny = [re.compile(pattern) for pattern in options.deny]
        self._longest_url = longest_url

    def names(self, address: Address) -> bool:
        """Return whether the user named this host, in `start` or in `scope`."""
        is_start = (address.host.removeprefix("www."), address.port) in self._starts
        return is_start or self._lists(address)

    def _lists(self, address: Address) -> bool:
        labels = address.host.split(".")
        domains = (".".join(labels[first:]) for first in range(len(labels)))
        return any({(domain, None), (domain, address.port)} & self._named for domain in domains)

    def covers(self, address: Address) -> bool:
        """Return whether a redirect or a script may lead here. A start page needs its own host."""
        return address.is_web and (self._open or self.names(address))

    def denies(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._deny)

    def follows(self, url: str) -> bool:
        """Return whether a link to `url` is to be followed."""
        if 0 < self._longest_url < len(url) or not self.covers(locate(url)):
            return False
        if self._named and not self._open and not self._lists(locate(url)):
            return False
        if self._allow and not any(pattern.search(url) for pattern in self._allow):
            return False
        return not (self._deny and self.denies(url))
