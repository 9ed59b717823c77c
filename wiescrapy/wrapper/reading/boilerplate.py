"""The texts that every page of a site has: they tell it from other sites, and are no values."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

from wiescrapy.page import Element, Page
from wiescrapy.wrapper.reading.positions import Position, texts_from

_SHARE_OF_OWN = 0.1


def is_foreign(page: Page, boilerplate: Sequence[str]) -> bool:
    wanted = _SHARE_OF_OWN * len(boilerplate)
    for text in boilerplate:
        wanted -= text in page.html
        if wanted <= 0:
            return False
    return bool(boilerplate)


def text_hash(position: Position) -> int:
    text, holder = text_at(position)
    said = f"{holder.tag} {holder.get('class')} {text.strip()[:200]}"
    return zlib.crc32(said.encode(errors="replace"))


def text_at(position: Position) -> tuple[str, Element]:
    element, after, attribute = position
    if attribute:
        return element.get(attribute, ""), element
    return next(texts_from(element, after, element), ("", element))
