"""One page from the views of it that scrolling and pressing give, with each row in it once."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from lxml import etree

from wiescrapy.page import Element, Page, collapse, text_nodes
from wiescrapy.records.templates.shape import RADIUS, jaccard_distance, shape_of
from wiescrapy.values.looks import looks_of

_PLACEHOLDER = re.compile(r"(loading|please wait|加载中)\b.{0,20}|.{0,20}(\.\.\.|…)", re.IGNORECASE)


class Views:
    def __init__(self, html: str) -> None:
        self._html: str | None = html
        self._root = Page(html, rendered=True).root
        self._seen = _content(self._root)

    def add(self, html: str) -> int:
        """Take in a later view. Return how many texts and links it has that no earlier one had."""
        root = Page(html, rendered=True).root
        content = _content(root)
        added = (content - self._seen).total()
        self._seen |= content
        if _content(self._root) <= content:
            self._html, self._root = html, root
        elif added:
            self._html, self._root = None, _merged(self._root, root)
        return added

    def html(self) -> str:
        return self._html or etree.tostring(self._root, method="html", encoding="unicode")


def _content(element: Element) -> Counter[str]:
    """Return the texts and links within, or the pictures if there is nothing else."""
    texts = (collapse(node.text) for node in text_nodes(element, hidden=True))
    found = Counter(text for text in texts if text and not _PLACEHOLDER.fullmatch(text))
    found.update(href for link in element.iter("a") if (href := link.get("href")))
    return found or Counter(src for image in element.iter("img") if (src := image.get("src")))


def _ageless(element: Element) -> frozenset[str]:
    return frozenset(text for text in _content(element) if "age" not in looks_of(text))


def _merged(old: Element, new: Element) -> Element:
    """Return `new`, with the children that only `old` has put back where they stood."""
    unmatched: defaultdict[frozenset[tuple[str, int]], list[Element]] = defaultdict(list)
    for child in new:
        unmatched[frozenset(_content(child).items())].append(child)
    twins: dict[Element, Element] = {}
    lost = []
    for child in old:
        if content := _content(child):
            if same := unmatched[frozenset(content.items())]:
                twins[child] = same.pop(0)
            else:
                lost.append(child)
    kept = set(twins.values())
    fresh = [child for child in new if child not in kept]
    # Where the views overlap, a row may have aged, from "2 minutes ago" to "3 minutes ago".
    by_ageless = {_ageless(child): child for child in fresh} if lost else {}
    for child in reversed([each for each in lost if [*each.iter("a")]]):
        if (aged := by_ageless.pop(_ageless(child), None)) is None:
            break
        lost.remove(child)
        fresh.remove(aged)
        twins[child] = aged
    for child in lost:
        if (later := _later_form(child, fresh)) is not None:
            fresh.remove(later)
            twins[child] = later
    previous = None
    for child in list(old):
        if child in twins:
            previous = twins[child]
            if child in lost and not _content(child) <= _content(previous):
                _merged(child, previous)
        elif child in lost:
            if previous is None:
                new.insert(0, child)
            else:
                previous.addnext(child)
            previous = child
    return new


def _later_form(child: Element, fresh: list[Element]) -> Element | None:
    """Return what a child has become, or None if it is a row that has been dropped."""
    content = _content(child)
    alike = [each for each in fresh if _kind(each) == _kind(child)]
    for each in alike:
        if content <= _content(each):
            return each
    shape = shape_of(child)
    peers = [*child.itersiblings(), *child.itersiblings(preceding=True)]
    is_row = any(
        _kind(p) == _kind(child) and jaccard_distance(shape, shape_of(p)) <= RADIUS for p in peers
    )
    if is_row or not len(child) or not alike:
        return None
    return max(alike, key=lambda each: (content & _content(each)).total())


def _kind(element: Element) -> tuple[str, str]:
    return element.tag, next(iter(element.get("class", "").split()), "")
