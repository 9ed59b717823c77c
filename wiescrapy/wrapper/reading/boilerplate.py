"""The texts that every page of a site has: they tell it from other sites, and are no values."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from urllib.parse import urlsplit

from wiescrapy.page import Page
from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.reading.positions import first_text

_SHARE_OF_OWN = 0.1


def host_of(page: Page) -> str:
    """Return the host that a page came from or, if it was saved, names as its own."""
    links = page.root.iterfind("head/link[@rel='canonical']")
    with suppress(ValueError):
        for url in chain([page.base_url], (link.get("href", "") for link in links)):
            if host := urlsplit(url).hostname:
                return host.removeprefix("www.")
    return ""


def is_foreign(page: Page, boilerplate: Sequence[str], hosts: Sequence[str]) -> bool:
    if hosts and host_of(page) in hosts:
        return False
    wanted = _SHARE_OF_OWN * len(boilerplate)
    for text in boilerplate:
        wanted -= text in page.html
        if wanted <= 0:
            return False
    return bool(boilerplate)


def text_hash(position: Position) -> int:
    text, holder = first_text(position)
    said = f"{holder.tag} {holder.get('class')} {text.strip()[:200]}"
    return zlib.crc32(said.encode(errors="replace"))
