"""The texts that every page of a site has: they tell it from other sites, and are no values."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence

from wiescrapy.page import Element, Page
from wiescrapy.wrapper.positions import Position, elements, text_positions, texts_from
from wiescrapy.wrapper.shapes import key
from wiescrapy.wrapper.windows import text_role

_FRAME = re.compile(r"nav|menu|footer")
_LENGTHS = range(8, 100)
_LEAST_TEXTS = 5
_MOST_TEXTS = 24
_MOST_WORDINGS = 2000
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


def learn_wordings(pages: Sequence[Page], values: Iterable[Position]) -> list[int]:
    """Return the texts that all pages have in the same sort of element; of one page, its labels."""
    each = [
        {
            wording(position)
            for element in elements(page.root)
            for position in text_positions(element)
            if len(pages) > 1 or text_role(key(_text(position)[0]), "") == "label"
        }
        for page in pages
    ]
    return sorted(set.intersection(*each).difference(map(wording, values)))[:_MOST_WORDINGS]


def wording(position: Position) -> int:
    text, holder = _text(position)
    said = f"{holder.tag} {holder.get('class')} {text.strip()[:200]}"
    return zlib.crc32(said.encode(errors="replace"))


def _text(position: Position) -> tuple[str, Element]:
    element, after, attribute = position
    if attribute:
        return element.get(attribute, ""), element
    return next(texts_from(element, after, element), ("", element))


def _is_in_frame(element: Element) -> bool:
    return any(
        _FRAME.search(f"{above.tag} {above.get('class', '')} {above.get('id', '')}")
        for above in element.iterancestors()
        if above.tag not in {"body", "html"}
    )
