"""The places that a page declares in schema.org data: any named thing with an address."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from typing import Any, NamedTuple

from wiescrapy.page import Page, collapse

_ADDRESS_PARTS = ("streetAddress", "addressLocality", "addressRegion", "postalCode")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
# Properties that name who is behind a page, not what it is about.
_CREDITS = frozenset({"publisher", "author", "creator", "provider", "brand", "seller", "sponsor"})


class Declared(NamedTuple):
    name: str
    address: str
    street: str
    is_publisher: bool
    """Whether it is declared as a mere organisation, as sites declare their owners."""
    phone: str
    latitude: str
    longitude: str


def declared_places(page: Page) -> list[Declared]:
    return list(dict.fromkeys(_places([*page.data.json_ld, *page.data.microdata])))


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
