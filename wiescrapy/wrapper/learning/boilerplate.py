"""Learning the texts that belong to a site's template."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from wiescrapy.page import Element, Page
from wiescrapy.wrapper.reading.boilerplate import text_at, text_hash
from wiescrapy.wrapper.reading.positions import Position, elements, text_positions
from wiescrapy.wrapper.reading.shapes import key
from wiescrapy.wrapper.reading.windows import text_role

_FRAME = re.compile(r"nav|menu|footer")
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
        and (len(pages) > 1 or _is_in_boilerplate(element))
    )
    texts = [text for text in dict.fromkeys(found) if all(text in page.html for page in pages)]
    if len(texts) < _LEAST_TEXTS:
        return []
    longest = set(sorted(texts, key=len, reverse=True)[: max(len(texts) // 2, _MOST_TEXTS)])
    texts = [text for text in texts if text in longest]
    return texts[:: -(-len(texts) // _MOST_TEXTS)]


def learn_template_texts(pages: Sequence[Page], values: Iterable[Position]) -> list[int]:
    """Return the texts that all pages have in the same sort of element; of one page, its labels."""
    each = [
        {
            text_hash(position)
            for element in elements(page.root)
            for position in text_positions(element)
            if len(pages) > 1 or text_role(key(text_at(position)[0]), "") == "label"
        }
        for page in pages
    ]
    return sorted(set.intersection(*each).difference(map(text_hash, values)))[:_MOST_TEMPLATE_TEXTS]


def _is_in_boilerplate(element: Element) -> bool:
    return any(
        _FRAME.search(f"{above.tag} {above.get('class', '')} {above.get('id', '')}")
        for above in element.iterancestors()
        if above.tag not in {"body", "html"}
    )
