"""The texts that every page of a site has, such as its menu, which tell it from other sites."""

from __future__ import annotations

import re
from collections.abc import Sequence

from wiescrapy.page import Element, Page
from wiescrapy.wrapper.positions import elements

_FRAME = re.compile(r"nav|menu|footer")
_LENGTHS = range(8, 100)
_LEAST_TEXTS = 5
_MOST_TEXTS = 24
_SHARE_OF_OWN = 0.1


def learn_frame(pages: Sequence[Page]) -> list[str]:
    """Return texts from all over the frame, or none if too few can be told from data."""
    found = (
        text
        for element in elements(pages[0].root)
        if len((text := (element.text or "").strip()).encode(errors="replace")) in _LENGTHS
        and (len(pages) > 1 or _is_in_frame(element))
    )
    texts = [text for text in dict.fromkeys(found) if all(text in page.html for page in pages)]
    if len(texts) < _LEAST_TEXTS:
        return []
    longest = set(sorted(texts, key=len, reverse=True)[: max(len(texts) // 2, _MOST_TEXTS)])
    texts = [text for text in texts if text in longest]
    return texts[:: -(-len(texts) // _MOST_TEXTS)]


def is_foreign(page: Page, frame: Sequence[str]) -> bool:
    wanted = _SHARE_OF_OWN * len(frame)
    for text in frame:
        wanted -= text in page.html
        if wanted <= 0:
            return False
    return bool(frame)


def _is_in_frame(element: Element) -> bool:
    return any(
        _FRAME.search(f"{above.tag} {above.get('class', '')} {above.get('id', '')}")
        for above in element.iterancestors()
        if above.tag not in {"body", "html"}
    )
