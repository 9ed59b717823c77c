"""The features of a block that may be an item of a list: its markup, and the headings round it.

A feature is a group's name, a space and a value, as in a window.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable
from itertools import islice
from typing import NamedTuple

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.paths import class_step, stable_classes
from wiescrapy.page.visibility import HEADINGS, is_code
from wiescrapy.values.shapes import key
from wiescrapy.wrapper.reading.nodes import NEUTRAL

BOLD = ("b", "strong")

_TELLING_ATTRIBUTES = ("itemprop", "data-test", "data-testid", "data-test-id", "data-component")
_FIRST_WORD = re.compile(r"[^\W\d_]{3,}|[^\W\d_]+")
_LONGEST_HEADING = 60
_HEADINGS_BEFORE = 8
_HEADINGS_BEHIND = 4
_INNER_ELEMENTS = 8


class Block(NamedTuple):
    element: Element
    context: frozenset[str]
    """The features that it shares with its neighbours. Equal contexts are one object."""


def find_blocks(page: Page, tags: Collection[str]) -> list[Block]:
    """Return the page's elements that have one of `tags`, in page order."""
    words: list[str] = []
    sections: dict[str, str] = {}
    found = []
    for element in page.root.iter(*tags, *HEADINGS, *BOLD):
        tag = element.tag
        if tag in tags:
            found.append((element, len(words), tuple(sections.values())))
        if (tag in HEADINGS or tag in BOLD) and (word := _heading_word(element)):
            words.append(word)
            if tag in HEADINGS:
                sections = {t: w for t, w in sections.items() if t < tag} | {tag: word}
    ancestry = _Ancestry()
    contexts: dict[Hashable, frozenset[str] | None] = {}
    blocks = []
    for element, place, section in found:
        parent = element.getparent()
        if parent is None:
            continue
        if (parent, place) not in contexts:
            before, behind = words[:place][-_HEADINGS_BEFORE:], words[place:][:_HEADINGS_BEHIND]
            features = [
                *ancestry.features(parent),
                f"path {page.paths[parent]}",
                *(f"section {word}" for word in section),
                *(f"heading {word}" for word in before[-1:]),
                *(f"after {word}" for word in before),
                *(f"before {word}" for word in behind),
            ]
            contexts[parent, place] = None if is_code(parent) else frozenset(features)
        if context := contexts[parent, place]:
            blocks.append(Block(element, context))
    return blocks


def own_features(element: Element) -> list[str]:
    inner = islice(element.iterdescendants(), _INNER_ELEMENTS)
    return [
        f"tag {element.tag}",
        *(f"name {name}" for name in _names(element)),
        *dict.fromkeys(f"inner {class_step(each)}" for each in inner),
    ]


def _heading_word(element: Element) -> str:
    """Return the first word of a heading, or of a bold text that stands as one."""
    if element.tag in BOLD:
        parent = element.getparent()
        beside = "" if parent is None else f"{parent.text or ''}{element.tail or ''}"
        if (
            len(beside.strip()) > 1
            or next(element.iterancestors("li", *HEADINGS), None) is not None
        ):
            return ""
    text = text_in(element)
    match = _FIRST_WORD.search(text) if len(text) < _LONGEST_HEADING else None
    return match[0].lower() if match else "…" * (element.tag in HEADINGS)


def _names(element: Element) -> list[str]:
    names = [f".{name}" for name in stable_classes(element.get("class"))]
    for attribute, value in element.items():
        if attribute == "id" or attribute in _TELLING_ATTRIBUTES:
            names.append(f"{attribute}={key(str(value))}")
    return names


class _Ancestry(dict[Element, tuple[frozenset[str], str]]):
    """For each element, the names on the way down to it, and its path without neutral tags."""

    def __missing__(self, element: Element) -> tuple[frozenset[str], str]:
        parent = element.getparent()
        far, skeleton = (frozenset[str](), "") if parent is None else self[parent]
        # The names on these two describe the page, and often its very subject.
        if element.tag not in {"html", "body"} and (names := _names(element)):
            far = far.union(f"far {name}" for name in names)
        self[element] = far, skeleton if element.tag in NEUTRAL else f"{skeleton}/{element.tag}"
        return self[element]

    def features(self, parent: Element) -> list[str]:
        far, skeleton = self[parent]
        features = [*far, f"skeleton {skeleton}", f"parent.tag {parent.tag}"]
        features += [f"parent {name}" for name in _names(parent)]
        for above in islice(parent.iterancestors(), 2):
            features += [f"above {name}" for name in _names(above)]
        return features
