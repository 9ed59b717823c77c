"""Knowing a field's neighbours again, when one moves into the place of a missing value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from wiescrapy.page.nodes import Position
from wiescrapy.values.shapes import key
from wiescrapy.wrapper.reading.positions import first_text
from wiescrapy.wrapper.reading.transition import Window


@dataclass
class Neighbour:
    """A value that stood near the examples, in the same kind of element."""

    has: list[str]
    """Its class names, attributes, icon, label or fixed text that no example had."""
    lacks: list[str]
    """Those that every example had, and it had not."""


def text_feature(position: Position) -> str:
    return f"text {key(first_text(position)[0])}"


def is_neighbour(neighbours: Sequence[Neighbour], position: Position, window: Window) -> bool:
    features = {*window, text_feature(position)}
    return any(features.issuperset(n.has) and features.isdisjoint(n.lacks) for n in neighbours)
