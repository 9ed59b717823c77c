"""Labelled spans, and the per-token tags that spell them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

OUTSIDE = "O"
# BILOU and BMES are BIOES under other letters.
_POSITIONS = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


@dataclass(frozen=True, slots=True)
class Span:
    """`text` is `start:end` of the tagged text; `score` is its label's mean probability there."""

    start: int
    end: int
    text: str
    label: str
    score: float


@dataclass(frozen=True, slots=True)
class Reading:
    """A text's spans, and each label's mean marginal probability over its characters."""

    spans: list[Span]
    shares: dict[str, float]


class Mark(NamedTuple):
    """A labelled range of characters or tokens, without its end."""

    start: int
    end: int
    label: str


class Sentence(NamedTuple):
    """A text with its true spans, which are in order and do not overlap."""

    text: str
    marks: tuple[Mark, ...] = ()


def bioes_tags(labels: Iterable[str]) -> list[str]:
    return [OUTSIDE, *(f"{position}-{label}" for label in labels for position in "BIES")]


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str]:
    """Return a tag's BIOES position and its label. A bare label continues a span."""
    if tag == OUTSIDE:
        return OUTSIDE, ""
    if len(tag) > 2 and tag[0] in _POSITIONS and tag[1] in "-_":
        return _POSITIONS[tag[0]], tag[2:]
    return "I", tag


def may_follow(before: str, after: str) -> bool:
    """Whether two BIOES tags can be neighbours. A text starts and ends as if beside `O`."""
    (first, first_label), (second, second_label) = split_tag(before), split_tag(after)
    if first in "BI":
        return second in "IE" and first_label == second_label
    return second not in "IE"


def marks_of(tags: Sequence[str]) -> Iterator[Mark]:
    """Read token ranges from tags in any common scheme. A stray `I` starts a span."""
    start, current = 0, ""
    for index, tag in enumerate(tags):
        position, label = split_tag(tag)
        if current and (label != current or position in "BS"):
            yield Mark(start, index, current)
            current = ""
        if label and not current:
            start, current = index, label
        if position in "ES":
            yield Mark(start, index + 1, current)
            current = ""
    if current:
        yield Mark(start, len(tags), current)


def tags_of(marks: Iterable[Mark], offsets: Sequence[tuple[int, int]]) -> list[str]:
    """Give each token its BIOES tag. A token belongs to the first span that it touches."""
    tags = [OUTSIDE] * len(offsets)
    index = 0
    for start, end, label in marks:
        while index < len(offsets) and offsets[index][1] <= start:
            index += 1
        first = index
        while index < len(offsets) and offsets[index][0] < end:
            index += 1
        if index - first == 1:
            tags[first] = f"S-{label}"
        elif index > first:
            tags[first:index] = [f"B-{label}", *[f"I-{label}"] * (index - first - 2), f"E-{label}"]
    return tags


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Move a range's ends inwards past white space."""
    value = text[start:end]
    start += len(value) - len(value.lstrip())
    return start, start + len(value.strip())
