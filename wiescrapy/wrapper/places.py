"""A label that knows where on its page it was picked, and so is not taken for a like text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

from wiescrapy.page import Element, Page, Position, collapse
from wiescrapy.records import Record, as_list
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.reading.values import absolute_link

PLACES = "_places"
"""The key under which a record in a file has the places of its values."""

_DATA = "data:"
_PLACE = re.compile(r"(?P<path>.*?)(?:/@(?P<attribute>[^/]+))?(?:#(?P<offset>\d{1,9}))?", re.DOTALL)
_STEP = re.compile(r"/([^/\[]+)(?:\[(\d{1,9})\])?")


class Picked(str):
    """A text with its place: an XPath, or `data:` and the keys that lead to it in JSON.

    `#N` after the path says that it begins after N characters of its element, spaces apart.
    """

    __slots__ = ("place",)
    place: str

    def __new__(cls, text: str, place: str = "") -> Self:
        picked = super().__new__(cls, text)
        picked.place = place
        return picked

    @classmethod
    def at(cls, text: str, position: Position, offset: int = 0) -> Self:
        path = position.element.getroottree().getpath(position.element)
        attribute = f"/@{position.attribute}" if position.attribute else ""
        return cls(text, path + attribute + f"#{offset}" * bool(offset))

    @classmethod
    def under(cls, text: str, keys: Iterable[str]) -> Self:
        return cls(text, _DATA + _joined(keys)[1:])

    @property
    def is_in_data(self) -> bool:
        return self.place.startswith(_DATA)

    def is_under(self, keys: Iterable[str]) -> bool:
        """Whether the keys that lead to it end with these."""
        return self.is_in_data and f".{self.place.removeprefix(_DATA)}".endswith(_joined(keys))

    @property
    def offset(self) -> int:
        return int(self._parts["offset"] or 0)

    def position(self, page: Page) -> Position | None:
        """Return its place on a page, unless it is in data or the page has no such element."""
        steps = [] if self.is_in_data else _STEP.findall(self._parts["path"])
        found: list[Element] = [page.root] * bool(steps)
        for tag, number in steps[1:]:
            children = [child for element in found for child in element if child.tag == tag]
            found = children[int(number or 1) - 1 :][:1]
        return Position(found[0], None, self._parts["attribute"]) if found else None

    def element(self, page: Page) -> Element | None:
        """As `position`, but a value in data is the first like it in the tree of that data."""
        if not self.is_in_data:
            return position.element if (position := self.position(page)) else None
        like = (each for each in data_tree(page).iter() if collapse(each.text or "") == self)
        return next((each for each in like if self.is_under(keys_above(each)[1:])), None)

    @property
    def _parts(self) -> re.Match[str]:
        parts = _PLACE.fullmatch(self.place)
        assert parts is not None
        return parts


def _joined(keys: Iterable[str]) -> str:
    """Numbers are left out, as they may be places in an array."""
    return "".join(f".{key}" for key in keys if not key.isdecimal())


def data_tree(page: Page) -> Element:
    return page.data.tree if page.json is None else page.root


def keys_above(element: Element) -> list[str]:
    """Return the keys that lead to an element of `data_tree`."""
    keys = (each.get("data-label") for each in (element, *element.iterancestors()))
    return [key for key in keys if key is not None][::-1]


def is_same_value(page: Page, label: str, text: str) -> bool:
    """Whether a label is a text that was read. A link may be labelled as its page writes it."""
    return fold(label) == fold(text) or ("://" in text and absolute_link(page, label) == text)


def is_within(element: Element, outer: Element) -> bool:
    return element is outer or outer in element.iterancestors()


def with_places(record: Mapping[str, Any]) -> Record:
    """Return a record as a file has it: plain values, with their places beside them."""

    def each(held: Any, part: Any) -> Any:
        return list(map(part, held)) if isinstance(held, list) else part(held)

    picked = [n for n, held in record.items() if any(isinstance(v, Picked) for v in as_list(held))]
    texts = {name: each(record[name], str) for name in picked}
    places = {name: each(record[name], lambda text: getattr(text, "place", "")) for name in picked}
    return {**record, **texts, **({PLACES: places} if places else {})}


def in_places(record: Mapping[str, Any]) -> Record:
    """The reverse of `with_places`. Values that were added or taken out by hand get no place."""
    found, places = dict(record), record.get(PLACES)
    for name, written in places.items() if isinstance(places, Mapping) else ():
        texts, own = as_list(record.get(name)), as_list(written)
        if texts and len(texts) == len(own) and all(isinstance(v, str) for v in texts + own):
            picked = [Picked(t, p) if p else t for t, p in zip(texts, own, strict=True)]
            found[name] = picked if isinstance(record[name], list) else picked[0]
    return found
