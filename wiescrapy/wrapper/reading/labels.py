"""A value's label, which counts for more than its position: rows come and go from page to page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from wiescrapy.page import Element
from wiescrapy.page.labels import COLONS, LONGEST_LABEL
from wiescrapy.page.nodes import Position, nodes_before, nodes_from
from wiescrapy.page.paths import class_step
from wiescrapy.values.lexicon import meanings_in, terms_of
from wiescrapy.values.prices import CURRENCY
from wiescrapy.wrapper.reading.positions import text_node
from wiescrapy.wrapper.reading.roles import ALPHANUMERIC

Side = Literal["before", "behind", "own"]
"""`own` is in the value's own text, as in `Beds: 2` or `2 beds`."""
Verdict = Literal["same", "similar", "other", ""]

_PLAIN_WORD = re.compile("[A-Za-z]+")
"""Other letters may be written as entities."""
_CURRENCY = re.compile(rf"\s*{CURRENCY}\s*")
_ROOT = 5
_LONGEST_JOINER = 3


class Caption(NamedTuple):
    """The text that stands beside a position as a label would."""

    text: str
    holder: Element
    levels: int
    """How far it is from its element up to one that holds the position too."""


@dataclass
class Label:
    side: Side
    texts: list[str]
    levels: int
    markup: str = ""
    """The tag and class that it shares with the labels of other values, if there were any."""
    is_unique: bool = True
    """Whether no other value on the example pages had it."""

    def judge(self, position: Position, many: bool) -> Verdict:
        """Whether a position has this label, or another in its place."""
        own = text_node(position)
        if own is None or (self.side != "own" and own.text.rstrip().endswith(COLONS)):
            return ""
        for caption in captions(own, self.side):
            if any(self._matches(wording, caption.text) for wording in self.texts):
                return "same" if caption.levels == self.levels else ""
            if not (many and self.side == "before" and _is_in_run(caption, own)):
                break
        else:
            return ""
        if (class_step(caption.holder), caption.levels) != (self.markup, self.levels):
            return ""
        ours, theirs = " ".join(self.texts), caption.text
        roots, others = ({stem[:_ROOT] for stem in stems(text)} for text in (ours, theirs))
        is_akin = roots & others or meanings_in(ours) & meanings_in(theirs)
        return "similar" if is_akin else "other"

    def may_be_in(self, html: str) -> bool:
        """A quick test, which spares the search of a page that lacks an optional row."""
        words = (max(_PLAIN_WORD.findall(text), key=len, default="") for text in self.texts)
        return any(word[1:_ROOT].removesuffix("s") in html for word in words)

    def _matches(self, wording: str, text: str) -> bool:
        if self.side == "own":
            return set(stems(wording)) <= set(stems(text))
        return stems(wording) == stems(text)


def captions(node: Position, side: Side) -> Iterator[Caption]:
    """Yield the texts on one side of a text node, from the nearest."""
    lineage = {node.element, *node.element.iterancestors()}
    others = nodes_before(node) if side == "before" else islice(nodes_from(node), 1, None)
    for other in [node] if side == "own" else others:
        if ALPHANUMERIC.search(other.text) and not _CURRENCY.fullmatch(other.text):
            above = enumerate((other.element, *other.element.iterancestors()))
            levels = next(level for level, element in above if element in lineage)
            yield Caption(other.text.strip()[: 3 * LONGEST_LABEL], other.element, levels)


@lru_cache(maxsize=8192)
def stems(text: str) -> tuple[str, ...]:
    """Return a text's words, without case, accents or plural endings."""
    return tuple([term for term in terms_of(text) if not term.isdigit()])


def _is_in_run(caption: Caption, item: Position) -> bool:
    """Whether a text is an earlier item of the same list, or stands between two."""
    if caption.text.endswith(COLONS):
        return False
    if (not caption.levels and len(caption.text) <= _LONGEST_JOINER) or not stems(caption.text):
        return True
    ours, theirs = (
        [class_step(each) for each in islice((e, *e.iterancestors()), caption.levels + 1)]
        for e in (item.element, caption.holder)
    )
    return ours == theirs
