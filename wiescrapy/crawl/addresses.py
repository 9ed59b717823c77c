"""Keeps a public site from steering the crawl to local files or to the local network."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Awaitable, Callable
from typing import Any, cast

from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.error import DNSLookupError

from wiescrapy.crawl import causes
from wiescrapy.crawl.scope import Scope
from wiescrapy.urls import locate

Resolver = Callable[[str], Awaitable[str | None]]
WANTED_BY = "wie_wanted_by"
"""The meta key for the URL of the page on whose behalf the browser asks."""
_SITE_LOCAL = ipaddress.ip_network("fec0::/10")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


async def leads_inward(source: str, target: str, scope: Scope, resolve: Resolver) -> bool:
    """Return whether a link or redirect goes from a public site to something local.

    A host that the user named is theirs to crawl, wherever it is.
    """
    origin, goal = locate(source), locate(target)
    if not origin.is_web:
        return False
    if not goal.is_web:
        return not target.startswith("data:")
    if goal.host == origin.host or scope.names(goal):
        return False
    return await is_local(goal.host, resolve) and not await is_local(origin.host, resolve)


async def fault_unless_public(url: str, resolve: Resolver) -> str | None:
    """Return why a URL cannot be taken for a public one, whoever named it."""
    goal = locate(url)
    if not goal.is_web or await is_local(goal.host, resolve):
        return causes.NOT_PUBLIC
    # Asked again for the connection, a name that had no address might give a private one.
    return None if _literal(goal.host) or await resolve(goal.host) else causes.UNKNOWN_HOST


async def is_local(host: str, resolve: Resolver) -> bool:
    if f".{host.rstrip('.')}".endswith(".localhost"):
        return True
    # A name that we cannot resolve fails later, or is a proxy's to resolve.
    address = _literal(host) or _literal(await resolve(host) or "")
    if address is None:
        return False
    is_odd = address.is_multicast or address.is_reserved or address in _SITE_LOCAL
    return is_odd or not address.is_global


def _literal(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        if ":" not in host:
            return ipaddress.IPv4Address(socket.inet_aton(host))  # also reads 0x7f.1
        address = ipaddress.IPv6Address(host)
    except (OSError, ValueError):
        return None
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


async def resolve_host(host: str) -> str | None:
    from twisted.internet import reactor

    try:
        # The downloader's own resolver, whose cache then gives the connection the same address.
        return str(await maybe_deferred_to_future(cast(Any, reactor).resolve(host)))
    except (DNSLookupError, UnicodeError):
        return None
