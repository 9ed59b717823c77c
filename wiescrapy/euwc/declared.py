"""The places that a page declares in schema.org data: any named thing with an address."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from typing import Any, NamedTuple

from wiescrapy.page import Page, collapse

_ADDRESS_PARTS = ("streetAddress", "addressLocality", "addressRegion", "postalCode")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
# Properties that name who is behind a page, not what it is about.
_CREDITS = frozenset({"publisher", "author", "creator", "provider", "brand", "seller", "sponsor"})
_MOST_COMPARED = 30


class Declared(NamedTuple):
    name: str
    address: str
    street: str
    is_publisher: bool
    """Whether it is declared as a mere organisation, as sites declare their owners."""
    phone: str
    latitude: str
    longitude: str


class DeclaredPlaces:
    def __init__(self, page: Page) -> None:
        self.all = list(dict.fromkeys(_places([*page.data.json_ld, *page.data.microdata])))
        self.by_name: dict[str, list[Declared]] = {}
        self._by_word: dict[str, list[Declared]] = {}
        """By the word of its street that the fewest others have."""
        shared = Counter(word for place in self.all for word in words_of(place.street))
        for place in self.all:
            rarest = min(sorted(words_of(place.street)), key=shared.__getitem__, default="")
            self._by_word.setdefault(rarest, []).append(place)
            self.by_name.setdefault(place.name.casefold(), []).append(place)

    def match(self, text: str) -> tuple[Declared | None, float, float, float]:
        """Return the place that a text is part of, and three features.

        They are the text's likeness to its name and to its address, and whether it is the
        publisher. All are -1 on a page that declares no place.
        """
        if not self.all:
            return None, -1, -1, -1
        if named := self.by_name.get(text.casefold()):
            return named[-1], 1, 0, named[-1].is_publisher
        words = words_of(text)
        overlaps = [
            (len(words & other) / len(words | other), place)
            for word in words
            for place in self._by_word.get(word, ())[:_MOST_COMPARED]
            if words_of(place.street) <= words
            for other in [words_of(place.address)]
        ]
        overlap, best = max(overlaps, default=(0.0, None))
        return best, 0, overlap, best is not None and best.is_publisher


@lru_cache(maxsize=16_384)
def words_of(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))


def _places(things: list[Any]) -> Iterator[Declared]:
    waiting = [("", thing) for thing in reversed(things)]
    while waiting:
        key, thing = waiting.pop()
        if isinstance(thing, list):
            waiting += [(key, each) for each in reversed(thing)]
        elif isinstance(thing, dict):
            waiting += reversed(thing.items())
            if place := _place(thing, key in _CREDITS):
                yield place


def _place(thing: dict[str, Any], credited: bool) -> Declared | None:
    kind, name, address = _text(thing.get("@type")), _text(thing.get("name")), thing.get("address")
    address = _first(address)
    parts = [_text(_property(address, part)) for part in _ADDRESS_PARTS]
    street, town, region, postcode = parts if isinstance(address, dict) else [_text(address)] * 4
    if not (name and street) or kind == "Person":
        return None
    # Some sites write the whole address in `streetAddress`, and its parts again.
    town, region, postcode = ("" if part in street else part for part in (town, region, postcode))
    written = ", ".join(filter(None, [street, town, f"{region} {postcode}".strip()]))
    geo = _first(thing.get("geo")) or thing
    return Declared(
        name,
        written,
        street,
        credited or kind in ("Organization", "NewsMediaOrganization", "Corporation"),
        _text(thing.get("telephone") or _property(address, "telephone")),
        _text(_property(geo, "latitude")),
        _text(_property(geo, "longitude")),
    )


def _property(thing: Any, name: str) -> Any:
    return thing.get(name) if isinstance(thing, dict) else None


def _first(value: Any) -> Any:
    return next(iter(value), None) if isinstance(value, list) else value


def _text(value: Any) -> str:
    value = _first(value)
    return collapse(unescape(str(value))) if isinstance(value, str | int | float) else ""
