"""An element's place under a root: its class names, its levels and its order among siblings."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from wiescrapy.page import Element
from wiescrapy.values.shapes import key
from wiescrapy.wrapper.reading.positions import is_only_child

NEUTRAL = frozenset({"div", "span", "tbody", "section", "main", "article", "center"})
_SKIPPED_ATTRIBUTES = frozenset({"class", "id", "href", "src", "srcset", "onclick", "content"})
_FAR_NAMES = 24
_MANY_SIBLINGS = 64


class PathNode:
    """An element's place under a root. Each is made once, from its parent's."""

    __slots__ = (
        *("above", "element", "far", "marks", "names", "parent", "path", "places", "skeleton"),
        *("surroundings", "top", "trail"),
    )

    def __init__(self, element: Element, parent: PathNode | None, path: str):
        self.path = path
        self.element = element
        self.parent = parent
        self.places: dict[Element, int] | None = None
        self.surroundings: list[str] | None = None
        self.names = names = names_of(element.get("class"), element.get("id"))
        self.marks: tuple[str, ...] | None = None
        self.trail: tuple[int, ...] | None = None if parent else ()
        self.top: PathNode = self
        self.above: PathNode | None = parent
        if parent is None:
            self.skeleton = ""
            self.far = names
            return
        tag = element.tag
        self.skeleton = parent.skeleton if tag in NEUTRAL else f"{parent.skeleton}/{tag}"
        self.far = (parent.far + names)[-_FAR_NAMES:] if names else parent.far
        if is_only_child(element, parent.element):
            self.top, self.above = parent.top, parent.above

    def place(self) -> tuple[int, int]:
        """Return how many siblings come before this element, and how many after."""
        parent = self.parent
        if parent is None:
            return 0, 0
        if parent.places is None:
            if (count := len(parent.element)) < _MANY_SIBLINGS:
                place = parent.element.index(self.element)
                return place, count - place - 1
            parent.places = {child: place for place, child in enumerate(parent.element)}
        place = parent.places[self.element]
        return place, len(parent.places) - place - 1

    def order(self) -> tuple[int, ...]:
        if self.trail is None:
            assert self.parent is not None
            self.trail = (*self.parent.order(), self.place()[0])
        return self.trail

    def level(self) -> Iterator[PathNode]:
        """Yield this node and those that merely enclose it."""
        node: PathNode | None = self
        while node is not None and node is not self.above:
            yield node
            node = node.parent

    def attributes(self) -> tuple[str, ...]:
        if self.marks is None:
            items = self.element.items()
            marks = (mark(str(n), str(value)) for n, value in items if n not in _SKIPPED_ATTRIBUTES)
            self.marks = tuple(islice(marks, 8))
        return self.marks


@lru_cache(maxsize=8192)
def names_of(classes: str | None, identifier: str | None) -> tuple[str, ...]:
    """Return an element's class names and its id."""
    names = tuple(f".{name[:60]}" for name in (classes or "").split()[:12])
    return (*names, f"#{key(identifier)}") if identifier else names


@lru_cache(maxsize=4096)
def _short_mark(name: str, value: str) -> str:
    return f"{name}={key(value[-48:])}"


def mark(name: str, value: str) -> str:
    """Return an attribute with its value, unless that is long enough to be data."""
    return _short_mark(name, value) if len(value) < (40 if " " in value else 90) else name
