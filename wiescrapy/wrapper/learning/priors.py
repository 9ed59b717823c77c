"""How far each group of features is trusted before examples say otherwise.

One example cannot tell a label from the data next to it, or a meaningful class name from a
position that happens to match. These priors break such ties; every further example weakens them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from wiescrapy.wrapper.learning.transition import Prior

_OWN_TEXT = frozenset({"begins", "ends", "word", "own.label"})
_MARKUP = frozenset(
    {"tag", "slot", "path", "steps", "skeleton", "bones", "name", "far.name", "mark", "kind"}
    | {"icon.name"}
)
_FIRST = frozenset({"sibling <", "before.shape none"})
_QUOTING = frozenset({"mark", "level.mark", "above.mark", "link"})
# Texts that are data stay doubtful as landmarks, however many examples share them.
_CEILINGS = {"aside": 0.7, "data": 0.6}
_LIST_HEAD_GAIN = 1.6
"""A list's items have no label of their own, so the one before the list counts for more."""
_NOTHING = Prior(0.0, 0.0)

NEIGHBOURS = frozenset(
    {"index0", "sibling", "sibling.name", "before1", "before2", "stem", "behind"}
    | {"before.shape", "behind.shape"}
)
"""The groups that tell the first of several like siblings from the others."""


@dataclass(frozen=True)
class Priors:
    """The priors for one transition."""

    fitted: Mapping[str, tuple[float, float]]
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
        if (name := self.group_of(feature)) is None:
            return _NOTHING
        group, _, role = name.partition(":")
        weight, stability = self.fitted[name]
        if self.repeats and group.startswith("head"):
            weight *= _LIST_HEAD_GAIN
        ceiling = _CEILINGS.get(role, 1.0)
        if group in _OWN_TEXT or group == "shape":
            # Three examples with one value say no more of its words than one does.
            ceiling = 0.2 + 0.25 * self.variety
        lasting = group in _MARKUP or group == "affix"
        lasting |= role == "label" and group in {"before1", "stem", "column"}
        return Prior(weight, stability, ceiling, group in {"name", "mark"}, not lasting)

    def group_of(self, feature: str) -> str | None:
        """Return the name under which a feature's prior is fitted, or None if it is ignored."""
        name, _, value = feature.partition(" ")
        group, _, role = name.partition(":")
        if group in self.ignored or (self.classless and group.endswith("name")):
            return None
        if self.loops and feature in _FIRST:
            return None
        if (role or group in _QUOTING) and self._quotes_value(value):
            return None
        return "affix" if group in _OWN_TEXT and value in self.affixes else name

    def _quotes_value(self, text: str) -> bool:
        text = letters(text)
        return text in self.values or any(len(v) > 6 and v in text for v in self.values)


def letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text.lower())
