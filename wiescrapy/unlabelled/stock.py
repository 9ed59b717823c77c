"""What a product's page shows of its stock."""

from __future__ import annotations

from typing import NamedTuple

from wiescrapy.page import Element, Page
from wiescrapy.records.markup import around, buy_buttons, heading_at, meanings_of_markup
from wiescrapy.values.lexicon import meanings_in, terms_of

_FARTHEST = 150  # text nodes after the heading
_MOST_WORDS, _MOST_WORDS_IF_PLAIN = 9, 5
_STATES = {"out_of_stock": "OutOfStock", "pre_order": "PreOrder", "in_stock": "InStock"}
"""In this order, since "not in stock" holds "in stock"."""


class Stock(NamedTuple):
    state: str
    """By schema.org's name."""
    is_plain: bool
    """Whether the words and the button agree, so that they outweigh markup."""


def shown_stock(page: Page) -> Stock | None:
    """Return what the page first says after its heading, else what a button to buy implies."""
    texts, heading = page.texts, heading_at(page)
    buttons = [each for at, each in buy_buttons(page).items() if _is_about_the_subject(page, at)]
    can_buy = not all(map(_is_disabled, buttons))
    for number in range(heading, min(len(texts.strings), heading + _FARTHEST)):
        text = texts.strings[number]
        if len(text) > 80 or texts.unseen[number] or len(terms_of(text)) > _MOST_WORDS:
            continue
        said = meanings_in(text)
        state = next((state for meaning, state in _STATES.items() if meaning in said), None)
        if state and _is_about_the_subject(page, number) and not said & {"delivery", "price"}:
            # One size, or one branch, may be sold out while the product can be bought.
            if state == "OutOfStock" and can_buy:
                continue
            is_short = len(terms_of(text)) <= _MOST_WORDS_IF_PLAIN
            return Stock(state, is_short and (can_buy or state == "OutOfStock"))
    return Stock("InStock", False) if can_buy else None


def _is_about_the_subject(page: Page, number: int) -> bool:
    """Whether a text is in view, and in neither a menu, a choice of variants nor a teaser."""
    texts = page.texts
    number = min(number, len(texts.nodes) - 1)
    if number < 0:
        return False
    elements = around(texts.nodes[number].element, 12)[:-2]
    inner = [each for each in elements if texts.spans[each][0] > heading_at(page)]
    is_choice = any(each.tag in {"option", "label"} for each in inner[:3])
    is_aside = (
        "others" in meanings_of_markup(inner) or page.regions[texts.nodes[number][0]] == "footer"
    )
    return not (texts.hidden[number] or is_choice or is_aside)


def _is_disabled(button: Element) -> bool:
    return any(
        each.get("disabled") is not None
        or each.get("aria-disabled") == "true"
        or "disabled" in each.get("class", "").split()
        for each in around(button, 2)
    )
