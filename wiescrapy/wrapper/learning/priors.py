"""How far each group of features is trusted before examples say otherwise.

One example cannot tell a label from the data next to it, or a meaningful class name from a
position that happens to match. These priors break such ties; every further example weakens them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from wiescrapy.wrapper.learning.transition import Prior

_GROUPS = {
    "tag": Prior(1.0, 0.9),
    "slot": Prior(0.8, 0.9),
    "path": Prior(0.9, 0.8),
    "steps": Prior(0.6, 0.8),
    "skeleton": Prior(0.9, 0.9),
    "bones": Prior(0.8, 0.9),
    "depth": Prior(0.5, 0.8),
    "child": Prior(0.4, 0.7),
    "name": Prior(1.4, 0.9),
    "level.name": Prior(1.2, 0.9),
    "above1.name": Prior(1.1, 0.9),
    "above2.name": Prior(0.8, 0.9),
    "far.name": Prior(1.0, 0.9),
    "sibling.name": Prior(0.5, 0.7),
    "mark": Prior(1.1, 0.8),
    "level.mark": Prior(1.0, 0.8),
    "above.mark": Prior(0.7, 0.8),
    "icon": Prior(1.4, 0.6),
    "icon.name": Prior(1.4, 0.9),
    "link": Prior(0.8, 0.7),
    "sibling": Prior(0.5, 0.7),
    "index0": Prior(0.7, 0.7),
    "index1": Prior(0.6, 0.6),
    "index2": Prior(0.5, 0.6),
    "index3": Prior(0.4, 0.6),
    "index4": Prior(0.4, 0.6),
    "shape": Prior(0.6, 0.5),
    "outline": Prior(0.8, 0.7),
    "kind": Prior(0.9, 0.85),
    "length": Prior(0.5, 0.7),
    "begins": Prior(0.6, 0.4),
    "begins.shape": Prior(0.6, 0.8),
    "ends": Prior(0.5, 0.4),
    "word": Prior(0.7, 0.4),
    "own.label": Prior(1.5, 0.6),
    "titled": Prior(0.6, 0.8),
    "before.shape": Prior(0.4, 0.7),
    "behind.shape": Prior(0.3, 0.6),
    "holds": Prior(1.0, 0.85),
    "holds.name": Prior(1.2, 0.85),
    "holds.text": Prior(0.8, 0.3),
    "holds.shape": Prior(0.8, 0.6),
}
_TEXT_WEIGHTS = {
    "before1": 1.9,
    "stem": 1.2,
    "before2": 0.5,
    "behind": 0.8,
    "head": 0.9,
    "head.stem": 0.7,
    "column": 1.9,
    "opens1": 0.9,
    "opens2": 0.7,
    "opens3": 0.5,
    "precedes1": 0.6,
    "precedes2": 0.5,
    "precedes3": 0.4,
}
_TEXT_ROLES = {
    "label": Prior(1.0, 0.9),
    "phrase": Prior(1.0, 0.55),
    "aside": Prior(0.7, 0.4, ceiling=0.7),
    "data": Prior(0.8, 0.2, ceiling=0.6),
}
_OWN_TEXT = frozenset({"begins", "ends", "word", "own.label"})
_MARKUP = frozenset(
    {"tag", "slot", "path", "steps", "skeleton", "bones", "name", "far.name", "mark", "kind"}
    | {"icon.name"}
)
_FIRST = frozenset({"sibling <", "before.shape none"})
_QUOTING = frozenset({"mark", "level.mark", "above.mark", "link"})
_NOTHING = Prior(0.0, 0.0)

NEIGHBOURS = frozenset(
    {"index0", "sibling", "sibling.name", "before1", "before2", "stem", "behind"}
    | {"before.shape", "behind.shape"}
)
"""The groups that tell the first of several like siblings from the others."""


@dataclass(frozen=True)
class Priors:
    """The priors for one transition."""

    ignored: frozenset[str] = frozenset()
    values: frozenset[str] = frozenset()
    """The letters of the labelled values, which are data however much they look like labels."""
    affixes: frozenset[str] = frozenset()
    """Words that stand in a value's own text but outside the value."""
    variety: int = 1
    """How many different values the field has in the examples."""
    repeats: bool = False
    loops: bool = False
    """Whether records follow each other in one fragment, where being the first means nothing."""
    classless: bool = False
    """Whether class names and ids are left out."""

    def __call__(self, feature: str) -> Prior:
        group, _, value = feature.partition(" ")
        group, _, role = group.partition(":")
        prior = _NOTHING if self.loops and feature in _FIRST else self._prior(group, role, value)
        lasting = group in _MARKUP or (role == "label" and group in {"before1", "stem", "column"})
        lasting |= group in _OWN_TEXT and value in self.affixes
        return prior._replace(identifies=group in {"name", "mark"}, incidental=not lasting)

    def _prior(self, group: str, role: str, value: str) -> Prior:
        if group in self.ignored or (self.classless and group.endswith("name")):
            return _NOTHING
        if (role or group in _QUOTING) and self._quotes_value(value):
            return _NOTHING
        if role:
            weight = _TEXT_WEIGHTS[group] * (
                1.6 if self.repeats and group.startswith("head") else 1
            )
            return _TEXT_ROLES[role]._replace(weight=weight * _TEXT_ROLES[role].weight)
        if group in _OWN_TEXT and value in self.affixes:
            return Prior(1.5, 0.85)
        if group in _OWN_TEXT or group == "shape":
            # Three examples with one value say no more of its words than one does.
            return _GROUPS[group]._replace(ceiling=0.2 + 0.25 * self.variety)
        return _GROUPS[group]

    def _quotes_value(self, text: str) -> bool:
        text = letters(text)
        return text in self.values or any(len(v) > 6 and v in text for v in self.values)


def letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text.lower())
