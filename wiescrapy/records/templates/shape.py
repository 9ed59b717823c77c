"""A page's shape: the set of its tag paths."""

from __future__ import annotations

from zlib import crc32

from wiescrapy.page import Element

Shape = frozenset[int]

RADIUS = 0.4
"""The greatest distance between the shapes of two pages of one template."""


def shape_of(root: Element) -> Shape:
    """Return a checksum of each distinct path of tags, the same in every process."""
    paths = {root: 0}
    steps: dict[tuple[int, str], int] = {}
    for element in root.iterdescendants():
        step = (paths[element.getparent()], element.tag)  # type: ignore[index]
        path = steps.get(step)
        if path is None:
            path = steps[step] = crc32(f"/{step[1]}".encode(), step[0])
        paths[element] = path
    return frozenset(steps.values())


def jaccard_distance(first: Shape, second: Shape) -> float:
    shared = len(first & second)
    either = len(first) + len(second) - shared
    return 1 - shared / either if either else 0.0
