"""Which site a page is from. Only pages of one site are compared."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from tldextract import TLDExtract

SAVED = "saved"


def site_of(url: str | None, *, by_owner: bool = False) -> str:
    """Return the registered domain, since directories give each city or shop a host of its own.

    `by_owner` tells the customers of a hosting service apart, such as those under `github.io`.
    """
    try:
        parts = urlsplit(url or "")
        if parts.scheme == "file" or not parts.hostname:
            return SAVED
        return _domain(parts.hostname, by_owner) + (f":{parts.port}" if parts.port else "")
    except ValueError:
        return SAVED


@lru_cache(maxsize=4096)
def _domain(host: str, by_owner: bool) -> str:
    return _extractor()(host, by_owner).top_domain_under_public_suffix or host


@cache
def _extractor() -> TLDExtract:
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None)  # its own list, never the network
