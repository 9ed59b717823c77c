"""A transducer: a state for each field, and the networks that open them.

A field that is a list of records has a transducer of its own, so the page's transducer finds
records, the record's finds fields, and so on to any depth.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.reading.finder import Finder
from wiescrapy.wrapper.reading.items import ItemFinder
from wiescrapy.wrapper.reading.labels import Label, Verdict
from wiescrapy.wrapper.reading.neighbours import Neighbour
from wiescrapy.wrapper.reading.prefilter import Prefilter
from wiescrapy.wrapper.reading.transition import Transition
from wiescrapy.wrapper.reading.values import ValueReader


@dataclass
class State:
    path: list[str]
    """The field's name, after those of the single records that it lies in."""
    many: bool
    required: bool
    """Whether every example record had the field."""
    finder: Finder
    prefilter: Prefilter
    opens: Transition
    opens_classless: Transition
    """The same transition without class names and ids, for pages that have renamed them."""
    reader: ValueReader | None = None
    inner: Transducer | None = None
    shares: list[str] | None = None
    """The other fields that may stand in the same text."""
    recurs: bool = False
    """Whether a single-valued field opens again and again, as the heading of each group does."""
    header_rows: list[str] = field(default_factory=list)
    """The first texts of header and footer rows: siblings of records that are no records."""
    smallest: int = 0
    """How many elements the smallest example record held."""
    distinct: bool = False
    """Whether the examples listed an item once though their page had it twice."""
    strict: bool = False
    """Whether the examples showed siblings of records that hold fields and yet are no records."""
    items: ItemFinder | None = None
    """Finds a list's items in place of the transition, if they are blocks or lines."""
    copied: bool = False
    """Whether an example value also stood elsewhere on its page, so that its place is a guess."""
    neighbours: list[Neighbour] = field(default_factory=list)
    label: Label | None = None
    is_alone: bool = False
    """Whether no other value stood beside the examples in the same kind of element."""

    def __post_init__(self) -> None:
        if (self.reader is None) == (self.inner is None) or not (self.path or self.inner):
            raise ValueError("a field is neither text nor a record")

    @cached_property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def fields(self) -> list[State]:
        """The states that this one adds to a page's record: its inner ones if it has no path."""
        return self.inner.states if self.inner and not self.path else [self]

    def verdict(self, position: Position) -> Verdict:
        return self.label.judge(position, self.many) if self.label else ""

    def is_mislabelled(self, position: Position) -> bool:
        return self.label is not None and self.verdict(position) in {"similar", "other"}

    @cached_property
    def markup(self) -> frozenset[str]:
        """The tags, classes and attributes on and round the examples, as `del`, `.old`, `style`."""
        found = set()
        for feature in self.opens.features:
            group, _, value = feature.partition(" ")
            if group == "path":
                found.update(value.split("/"))
            elif group.endswith("name") and not group.startswith(("sibling", "icon")):
                found.add(value)
            elif group.endswith("mark") and (name := value.partition("=")[0]):
                found.update([name] * (name != "style" or value == name or "through" in value))
        return frozenset(found)

    @cached_property
    def fixed_neighbours(self) -> frozenset[str]:
        return frozenset(f for each in self.neighbours for f in each.has if f.startswith("text "))

    @cached_property
    def outlines(self) -> frozenset[str]:
        found = (feature.partition(" ") for feature in self.opens.features)
        return frozenset(value for group, _, value in found if group == "outline")

    @cached_property
    def is_numeric(self) -> bool:
        has_digits = (
            any("0" in shaped for shaped in self.outlines) or "kind mixed" in self.opens.features
        )
        return self.finder.attributes == [""] and has_digits


@dataclass
class Transducer:
    states: list[State]
    """In the order in which their fields usually stand."""
    moves: list[list[int]]
    """The pairs of states that have followed each other in the examples."""
    loops: bool = False
    """Whether the last state leads back to the first, so that one run gives many records."""

    def __post_init__(self) -> None:
        if not self.states:
            raise ValueError("a transducer has no states")

    def places(self, prefix: str = "") -> Iterator[tuple[str, str]]:
        """Yield each field's name, and a few words on where its values stand."""
        for state in self.states:
            if state.inner:
                yield from state.inner.places(f"{prefix}{state.name}." if state.path else prefix)
                continue
            likeliest = state.opens.likeliest
            place = likeliest("tag") + (likeliest("name") or likeliest("level.name"))
            place += "".join(f" @{name}" for name in state.finder.attributes if name)
            if state.items:
                place = state.items.kinds[0].place
            elif column := likeliest("column:label") or likeliest("column:phrase"):
                place += f" under {column!r}"
            elif label := likeliest("before1:label"):
                place += f" after {label!r}"
            is_part = state.reader and state.reader.cutter and not state.items
            yield prefix + state.name, f"part of {place}" if is_part else place

    @cached_property
    def seen(self) -> frozenset[tuple[int, ...]]:
        return frozenset(map(tuple, self.moves))

    @cached_property
    def shares_texts(self) -> bool:
        return any(state.shares for state in self.states)

    @cached_property
    def has_lists(self) -> bool:
        return any(state.many and state.reader for state in self.states)

    @cached_property
    def required_names(self) -> frozenset[str]:
        return frozenset(state.name for state in self.states if state.required)

    @cached_property
    def required(self) -> int:
        """The required states, as a bit mask."""
        return sum(1 << number for number, state in enumerate(self.states) if state.required)
