"""Featured cards: records that stand above their list, in a design of their own."""

from __future__ import annotations

import re
from collections import Counter

from wiescrapy.page import Element, Page
from wiescrapy.page.repeats import Item
from wiescrapy.page.tree import around
from wiescrapy.records.markup import heading_at, meanings_of_markup

_HEADINGS = ("h2", "h3", "h4")
_MOST_CARDS = 6
_FARTHEST = 80  # text nodes before the list
_NUMBER = re.compile(r"\d+")


def featured_cards(page: Page, items: list[Item]) -> list[Element]:
    """Return the cards whose headings link to pages like the records' own, and to none of them."""
    links = [
        _link_of(each) for item in items for top in item.elements for each in top.iter(*_HEADINGS)
    ]
    known = set(filter(None, links))
    if 2 * len(known) < len(items) or len(items) < 3:
        return []
    families = Counter(map(_family, known))
    spans, end = page.texts.spans, items[0].start
    title = heading_at(page)
    start = max(title if title < end else 0, end - _FARTHEST)
    above = [h for h in page.root.iter(*_HEADINGS) if start < spans.get(h, (0, 0))[0] < end]
    cards = []
    for heading in above:
        link = _link_of(heading)
        if not link or link in known or 3 * families[_family(link)] < len(known):
            continue
        known.add(link)
        card = heading
        for outer in heading.iterancestors():
            if (
                spans[outer][0] <= start
                or spans[outer][1] > end
                or sum(each in above for each in outer.iter(*_HEADINGS) if _link_of(each)) > 1
            ):
                break
            card = outer if spans[outer] != spans[card] or card is heading else card
        is_aside = (
            "others" in meanings_of_markup(around(card, 3)) or page.regions[card] != "content"
        )
        if spans[card] != spans[heading] and not (is_aside or page.texts.unseen[spans[heading][0]]):
            cards.append(card)
    return cards if len(cards) <= _MOST_CARDS else []


def _link_of(heading: Element) -> str:
    links = (*heading.iter("a"), *heading.iterancestors("a"))
    return next((each.get("href", "").partition("#")[0] for each in links), "")


def _family(link: str) -> tuple[int, str]:
    """Return a link's depth and its first step, which the pages of one kind mostly share."""
    steps = link.partition("?")[0].split("//")[-1].rstrip("/").split("/")[1:]
    return len(steps), _NUMBER.sub("0", steps[0]) if len(steps) > 1 else ""
