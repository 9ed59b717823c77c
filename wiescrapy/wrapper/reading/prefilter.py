"""A pre-filter that scores a position at a tenth of the cost of its window.

It says which positions are worth a network's time, and which are so like an example, or like a
position already scored, that the network's answer is known.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat

from wiescrapy.page import Element
from wiescrapy.page.nodes import Position
from wiescrapy.values.shapes import kind, outline, shape
from wiescrapy.wrapper.reading.nodes import mark, names_of
from wiescrapy.wrapper.reading.positions import first_text, texts_before
from wiescrapy.wrapper.reading.roles import first_words
from wiescrapy.wrapper.reading.transition import feature_group

LABEL_GROUPS = frozenset({"label", "phrase", "data"})
OWN_GROUPS = frozenset({"kind", "outline", "word"})
_NAMES = frozenset({"name", "near"})
_UNMARKED = frozenset({"class", "href", "src", "srcset", "onclick", "content", "title", "alt"})
_WORD = re.compile(r"[^\W\d_]+|[^\w\s]")


@dataclass
class Prefilter:
    weights: dict[str, float]
    plain: float | None = None
    """A score that every example reached and that nothing else came near, if there is one."""
    plain_markup: float | None = None
    """The same without the texts, for values that have no label."""

    @cached_property
    def unnamed(self) -> float:
        """The score of a position that is like the examples in all but its class names."""
        return sum(
            weight
            for feature, weight in self.weights.items()
            if feature_group(feature) not in _NAMES
        )

    @cached_property
    def names(self) -> set[str]:
        """The class names of the examples' elements, or else of those just above them."""
        own, near = (
            {h[5:] for h in self.weights if feature_group(h) == g} for g in ("name", "near")
        )
        return own or near

    @cached_property
    def textual(self) -> float:
        """The most that the texts in and before a position can add to its score."""
        before = (
            weight
            for feature, weight in self.weights.items()
            if feature_group(feature) in LABEL_GROUPS
        )
        own = (
            weight
            for feature, weight in self.weights.items()
            if feature_group(feature) in OWN_GROUPS
        )
        return max(before, default=0.0) + sum(own)

    def score(self, position: Position, root: Element) -> float:
        return self._of_markup(position) + self._of_texts(position, root)

    def plain_by_markup(self, positions: list[Position]) -> list[Position]:
        least = self.plain_markup
        return [] if least is None else [p for p in positions if self._of_markup(p) > least]

    def plain_by_score(self, positions: list[Position], scores: list[float]) -> list[Position]:
        least = math.inf if self.plain is None else self.plain
        return [p for p, score in zip(positions, scores, strict=True) if score > least]

    def score_many(
        self, positions: Sequence[Position], root: Element, margin: float
    ) -> list[float]:
        """Score many positions, sparing the texts of those that cannot come near the best."""
        scores = list(map(self._of_markup, positions))
        best = 0.0
        for place in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
            if scores[place] + self.textual < best - margin:
                break
            scores[place] += self._of_texts(positions[place], root)
            best = max(best, scores[place])
        return scores

    @cached_property
    def _groups(self) -> set[str]:
        return set(map(feature_group, self.weights))

    @cached_property
    def _of_markup(self) -> Callable[[Position], float]:
        weight = self.weights.get
        marks = sorted(
            {h[5:].partition("=")[0] for h in self.weights if feature_group(h) == "mark"}
        )

        @lru_cache(maxsize=512)
        def of_elements(markup: _Markup) -> float:
            return sum(map(weight, _markup_features(markup), repeat(0.0)))

        def of_markup(position: Position) -> float:
            total = of_elements(_markup(position))
            for name in marks:
                if (value := position.element.get(name)) is not None:
                    total += weight(f"mark {mark(name, value)}", 0.0)
            return total

        return of_markup

    def _of_texts(self, position: Position, root: Element) -> float:
        weight, groups, total = self.weights.get, self._groups, 0.0
        if not groups.isdisjoint(LABEL_GROUPS):
            total += weight(_before(position, root), 0.0)
        if not groups.isdisjoint(OWN_GROUPS):
            total += sum(map(weight, _own(position, "word" in groups), repeat(0.0)))
        return total


def prefilter_features(position: Position, root: Element) -> list[str]:
    """Return all that the pre-filter sees of a position."""
    items = position.element.items()
    marks = [f"mark {mark(str(n), str(v))}" for n, v in items if _may_mark(str(n))]
    before = [feature] if (feature := _before(position, root)) else []
    return [*_markup_features(_markup(position)), *marks[:8], *before, *_own(position, True)]


_Markup = tuple[str, str, str | None, str, str | None, str | None]


def _markup(position: Position) -> _Markup:
    element, after, attribute = position
    slot = attribute or ("" if after is None else after.tag)
    parent = element.getparent()
    if parent is None:
        return element.tag, slot, element.get("class"), "", None, None
    above = parent.getparent()
    far = None if above is None else above.get("class")
    return element.tag, slot, element.get("class"), parent.tag, parent.get("class"), far


def _markup_features(markup: _Markup) -> list[str]:
    tag, slot, classes, parent, near, far = markup
    return [
        *(f"tag {tag}", f"slot {slot}", f"parent {parent}"),
        *(f"name {name}" for name in dict.fromkeys(names_of(classes, None))),
        *(f"near {name}" for name in dict.fromkeys(names_of(near, None) + names_of(far, None))),
    ]


def _may_mark(attribute: str) -> bool:
    return attribute not in _UNMARKED and re.fullmatch(r"[a-z][a-z0-9_-]*", attribute) is not None


def _before(position: Position, root: Element) -> str:
    for role, text in first_words(texts_before(position.element, position.after, root)):
        return f"{role} {text}"
    return ""


def _own(position: Position, with_words: bool) -> Iterable[str]:
    text, _ = first_text(position)
    found = _shape_features(shape(text))
    if not with_words:
        return found
    words = _WORD.findall(text[:40].lower())
    return [*found, *(f"word {word}" for word in dict.fromkeys(words[:3] + words[-1:]))]


@lru_cache(maxsize=4096)
def _shape_features(shaped: str) -> tuple[str, str]:
    return f"kind {kind(shaped)}", f"outline {outline(shaped)}"
