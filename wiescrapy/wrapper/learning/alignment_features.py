"""What speaks for or against an occurrence of an example value. The weights are fitted."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable
from functools import lru_cache
from itertools import islice
from unicodedata import normalize

from wiescrapy.page import Element, is_visible
from wiescrapy.page.texts import Texts
from wiescrapy.page.tree import around
from wiescrapy.page.visibility import INLINE, is_struck
from wiescrapy.records.markup import meanings_of_markup
from wiescrapy.values.lexicon import meanings_in
from wiescrapy.wrapper.learning.labels import caption_of
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.reading.labels import stems
from wiescrapy.wrapper.schema import Column


def place_kind(index: PageIndex, column: Column, occurrence: Occurrence) -> Hashable:
    """Return what is equal for the occurrences that are in the same place of their records."""
    element, _, attribute = occurrence.position
    _, caption, is_plain = caption_of(index, occurrence) or ("", None, False)
    is_label = caption and not column.many and (is_plain or meanings_in(caption.text))
    label = stems(caption.text) if caption and is_label else ()
    steps = index.page.class_paths[element].split("/")[-1 if label else -3 :]
    return index.page.paths[element], *steps, attribute, label, occurrence.spare > 0


@lru_cache(maxsize=4)  # one long element may hold many values
def _shown(texts: Texts, element: Element) -> str:
    return normalize("NFKC", texts.join(*texts.spans[element]))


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
    markup = " ".join([*node.far[-3:], *node.attributes()]).lower()
    words = [word[:5] for word in re.findall(r"[^\W_]{3,}", column.path[-1].lower())]
    _, caption, is_plain = caption_of(index, occurrence) or ("", None, False)
    label = caption.text.lower() if caption else ""
    wanted, said = meanings_in(column.path[-1]), meanings_in(label)
    return {
        "partial": occurrence.spare > 0,
        "spare": math.log1p(occurrence.spare),
        "spans": occurrence.spans,
        "attribute": bool(attribute),
        "head": node.path.startswith("/head"),
        "h1": "/h1" in node.path,
        "h1_for_title": "/h1" in node.path and wanted == {"title"},
        "h2": "/h2" in node.path or "/h3" in node.path,
        "boilerplate": index.page.regions[element] != "content",
        "hidden": not node.path.startswith("/head") and not is_visible(element),
        "struck": is_struck(element),
        "in_prose": any(len((text or "").split()) > 3 for text in beside),
        "labelled": is_plain,
        "label_names_field": bool(wanted & said) or any(word in label for word in words),
        "label_names_other": bool(wanted and said) and not column.many and wanted.isdisjoint(said),
        "markup_names_field": any(word in markup for word in words)
        or not wanted.isdisjoint(meanings_of_markup(around(element, 1))),
        "among_others": "others" in meanings_of_markup(around(element, 8)[:-2]),
        "respaced": not attribute
        and normalize("NFKC", occurrence.value) not in _shown(index.page.texts, element),
    }
