"""What a product's page shows of its stock."""

from __future__ import annotations

from typing import NamedTuple

from wiescrapy.page import Element, Page, is_visible
from wiescrapy.page.tree import around
from wiescrapy.records.markup import buy_buttons, heading_at, names_of
from wiescrapy.values.lexicon import meanings_in, terms_of

_NEAR, _FARTHEST = 60, 150  # text nodes after the heading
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
    buttons = {at: e for at, e in buy_buttons(page).items() if _is_about_the_subject(page, e)}
    enabled = [at for at, each in buttons.items() if not _is_disabled(each)]
    can_buy = any(at > heading for at in enabled)
    for number in range(heading, min(len(texts.strings), heading + _FARTHEST)):
        text = texts.strings[number]
        if len(text) > 80 or texts.unseen[number] or len(terms_of(text)) > _MOST_WORDS:
            continue
        said = meanings_in(text)
        state = next((state for meaning, state in _STATES.items() if meaning in said), None)
        if (
            state
            and _is_about_the_subject(page, texts.nodes[number].element)
            and not said & {"delivery", "price"}
        ):
            # One size, or one branch, may be sold out while the product can be bought.
            is_far = number - heading > _NEAR and all(abs(number - at) > 5 for at in buttons)
            if state == "OutOfStock" and (can_buy or is_far):
                continue
            is_short = len(terms_of(text)) <= _MOST_WORDS_IF_PLAIN
            return Stock(state, is_short and (can_buy or state == "OutOfStock"))
    return Stock("InStock", False) if enabled else None


def _is_about_the_subject(page: Page, element: Element) -> bool:
    """Whether an element is in view, and in neither a footer, a choice of variants nor a teaser."""
    spans, heading = page.texts.spans, heading_at(page)
    inner = [each for each in around(element, 12) if spans[each][0] > heading]
    is_choice = any(each.tag in {"option", "label"} for each in inner[:3])
    # A sidebar may hold the very box to buy from.
    is_aside = any(
        "others" in meanings_in(n) and "side" not in n and "widget" not in n
        for e in inner
        for n in names_of(e)
    )
    return is_visible(element) and not (is_choice or is_aside or page.regions[element] == "footer")


def _is_disabled(button: Element) -> bool:
    return any(
        each.get("disabled") is not None
        or each.get("aria-disabled") == "true"
        or "disabled" in each.get("class", "").split()
        for each in around(button, 2)
    )
