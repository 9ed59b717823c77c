"""Learning the texts that belong to a site's template."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from wiescrapy.page import Page
from wiescrapy.wrapper.reading.boilerplate import host_of, text_hash
from wiescrapy.wrapper.reading.positions import Position, elements
from wiescrapy.wrapper.reading.roles import text_role
from wiescrapy.wrapper.reading.shapes import key

_LENGTHS = range(8, 100)
_LEAST_TEXTS = 5
_MOST_TEXTS = 24
_MOST_TEMPLATE_TEXTS = 2000


def learn_boilerplate(pages: Sequence[Page]) -> list[str]:
    """Return texts from all over the boilerplate, or none if too few can be told from data."""
    found = (
        text
        for element in elements(pages[0].root)
        if len((text := (element.text or "").strip()).encode(errors="replace")) in _LENGTHS
        and (len(pages) > 1 or pages[0].regions[element] != "content")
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
    each = [
        {
            text_hash(Position(*node))
            for node, text in zip(page.texts.nodes, page.texts.strings, strict=True)
            if len(pages) > 1 or text_role(key(text), "") == "label"
        }
        for page in pages
    ]
    found = set.intersection(*each)
    return sorted(found.difference(map(text_hash, values)))[:_MOST_TEMPLATE_TEXTS]


def learn_hosts(pages: Sequence[Page]) -> list[str]:
    return sorted(set(map(host_of, pages)) - {""})
