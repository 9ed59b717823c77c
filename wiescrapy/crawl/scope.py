"""Which URLs a crawl may fetch."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from wiescrapy.crawl.logins import SIGN_OUT
from wiescrapy.options import Options
from wiescrapy.urls import Address, locate

_ORIGIN = re.compile(r"[^/]*//[^/?#]*")

Hosts = set[tuple[str | None, int | None]]


def _sites_of(urls: Iterable[str]) -> Hosts:
    origins = {found[0] for url in urls if (found := _ORIGIN.match(url))}
    addresses = (locate(safe_url_string(origin)) for origin in origins)
    return {(address.host.removeprefix("www."), address.port) for address in addresses}


def _named_hosts(names: Iterable[str]) -> Hosts:
    split = (urlsplit(f"//{name}") for name in names if name != "any")
    return {(parts.hostname, parts.port) for parts in split}


def _is_site(address: Address, sites: Hosts) -> bool:
    return (address.host.removeprefix("www."), address.port) in sites


def _is_within(address: Address, named: Hosts) -> bool:
    labels = address.host.split(".")
    domains = (".".join(labels[first:]) for first in range(len(labels)))
    return any({(domain, None), (domain, address.port)} & named for domain in domains)


class Scope:
    def __init__(self, options: Options, longest_url: int = 0) -> None:
        self._starts = _sites_of(options.start)
        self._results: Hosts = set()
        self._named = _named_hosts(options.scope)
        self._assets = _named_hosts(options.assets)
        self._private = _named_hosts(name for name in options.private if name != "none")
        self._any_private = not options.private or "any" in options.private
        self._any_asset = "any" in options.assets
        self._open = "any" in options.scope or not (self._starts or self._named or options.search)
        self.is_signed_in = bool(options.cookies)
        self._allow = [re.compile(pattern) for pattern in options.allow]
        self._deny = [re.compile(pattern) for pattern in options.deny]
        self._longest_url = longest_url

    def add_results(self, urls: Iterable[str]) -> None:
        """Take in the hosts of a search's results. They are covered, but no user named them."""
        self._results |= _sites_of(urls)

    def names(self, address: Address) -> bool:
        """Return whether the user named this host, in `start`, `scope` or `assets`."""
        return _is_site(address, self._starts) or _is_within(address, self._named | self._assets)

    def may_be_private(self, address: Address) -> bool:
        return self._any_private or _is_within(address, self._private)

    def covers(self, address: Address) -> bool:
        """Return whether a redirect may lead here. A start page needs its own host."""
        return address.is_web and (
            self._open
            or _is_site(address, self._starts)
            or _is_site(address, self._results)
            or _is_within(address, self._named)
        )

    def covers_asset(self, address: Address) -> bool:
        """Return whether a rendered page may load from here."""
        allowed = self._any_asset or _is_within(address, self._assets)
        return (address.is_web and allowed) or self.covers(address)

    def denies(self, url: str) -> bool:
        signs_out = self.is_signed_in and SIGN_OUT.search(_ORIGIN.sub("", url, 1))
        return bool(signs_out) or any(pattern.search(url) for pattern in self._deny)

    def follows(self, url: str) -> bool:
        """Return whether a link to `url` is to be followed."""
        if 0 < self._longest_url < len(url) or not self.covers(locate(url)):
            return False
        if self._named and not self._open and not _is_within(locate(url), self._named):
            return False
        if self._allow and not any(pattern.search(url) for pattern in self._allow):
            return False
        return not self.denies(url)
