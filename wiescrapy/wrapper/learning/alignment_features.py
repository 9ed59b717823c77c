"""What speaks for or against an occurrence of an example value. The weights are fitted."""

from __future__ import annotations

import math
import re
from itertools import islice

from wiescrapy.page import Element, is_visible
from wiescrapy.page.visibility import INLINE, is_struck
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.reading.positions import texts_before
from wiescrapy.wrapper.reading.roles import first_words
from wiescrapy.wrapper.schema import Column


def label_of(index: PageIndex, occurrence: Occurrence, role: str = "label") -> str:
    element, after, _ = occurrence.position
    found, text = next(first_words(texts_before(element, after, index.page.root)), ("", ""))
    return text if found in {role, "label"} else ""


def is_in_other_card(index: PageIndex, occurrence: Occurrence, pivot: Occurrence) -> bool:
    """Whether a value stands in one of a row of linked pictures, as of related items."""
    element = occurrence.position.element
    for card in islice(element.iterancestors(), 4):
        if index.holds(card, pivot.tick):
            break
        if _is_card(card):
            before = islice(card.itersiblings(card.tag, preceding=True), 2)
            return sum(map(_is_card, [*before, *islice(card.itersiblings(card.tag), 2)])) >= 2
    return False


def _is_card(element: Element) -> bool:
    return all(next(element.iter(tag), None) is not None for tag in ("a", "img"))


def distance_features(index: PageIndex, one: Occurrence, other: Occurrence) -> dict[str, float]:
    shared = index.enclosing(one.position.element, other.tick)
    return {
        "extent": math.log(index.closed[shared] - index.opened[shared]),
        "distance": math.log1p(abs(one.tick - other.tick)),
    }


def occurrence_features(
    index: PageIndex, column: Column, occurrence: Occurrence
) -> dict[str, float]:
    """Return the features that an occurrence is, or is not, where a template puts this field."""
    element, _, attribute = occurrence.position
    node, parent = index.windows.node(element), element.getparent()
    beside = () if parent is None or element.tag not in INLINE else (element.tail, parent.text)
    label = label_of(index, occurrence, "phrase")
    markup = " ".join([*node.far[-3:], *node.attributes()]).lower()
    stems = [word[:5] for word in re.findall(r"[^\W_]{3,}", column.path[-1].lower())]
    return {
        "partial": occurrence.spare > 0,
        "spare": math.log1p(occurrence.spare),
        "spans": occurrence.spans,
        "attribute": bool(attribute),
        "head": node.path.startswith("/head"),
        "h1": "/h1" in node.path,
        "h2": "/h2" in node.path or "/h3" in node.path,
        "boilerplate": index.page.regions[element] != "content",
        "hidden": not node.path.startswith("/head") and not is_visible(element),
        "struck": is_struck(element),
        "in_prose": any(len((text or "").split()) > 3 for text in beside),
        "labelled": bool(label_of(index, occurrence)),
        "label_names_field": any(stem in label for stem in stems),
        "markup_names_field": any(stem in markup for stem in stems),
    }
