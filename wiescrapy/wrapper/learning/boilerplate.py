"""Learning the texts that belong to a site's template."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from wiescrapy.page import Page
from wiescrapy.page.nodes import Position
from wiescrapy.records.templates.constants import find_constants
from wiescrapy.wrapper.reading.boilerplate import host_of, text_hash

_LENGTHS = range(8, 100)
_LEAST_TEXTS = 5
_MOST_TEXTS = 24
_MOST_TEMPLATE_TEXTS = 2000


def learn_boilerplate(pages: Sequence[Page]) -> list[str]:
    """Return texts from all over the boilerplate, or none if too few can be told from data."""
    first = pages[0]
    found = (
        text
        for node in first.texts.nodes
        if len((text := node.text.strip()).encode(errors="replace")) in _LENGTHS
        and (len(pages) > 1 or first.regions[node.element] != "content")
    )
    texts = [text for text in dict.fromkeys(found) if all(text in page.html for page in pages)]
    if len(texts) < _LEAST_TEXTS:
        return []
    # On one page, the longest texts in menus are the titles of other pages, which change.
    if len(pages) == 1:
        return texts[:: -(-len(texts) // _MOST_TEXTS)]
    longest = set(sorted(texts, key=len, reverse=True)[: max(len(texts) // 2, _MOST_TEXTS)])
    texts = [text for text in texts if text in longest]
    return texts[:: -(-len(texts) // _MOST_TEXTS)]


def learn_template_texts(pages: Sequence[Page], values: Iterable[Position]) -> list[int]:
    """Return what all pages say in the same sort of element; of one page, its labels."""
    if len(pages) > 1:
        nodes = ((page.paths, page.texts.nodes) for page in pages)
        found = find_constants(
            [(paths[node.element], text_hash(node)) for node in own] for paths, own in nodes
        )
    else:
        labels = (pair for pair in pages[0].pairs if pair.form == "colon")
        found = {text_hash(pages[0].texts.nodes[pair.label_start]) for pair in labels}
    return sorted(found.difference(map(text_hash, values)))[:_MOST_TEMPLATE_TEXTS]


def learn_hosts(pages: Sequence[Page]) -> list[str]:
    return sorted(set(map(host_of, pages)) - {""})
