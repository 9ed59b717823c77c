"""A price field's witness: the price that a page asks, as it is found with no labels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from wiescrapy.page import Element, Page, collapse
from wiescrapy.page.tree import around
from wiescrapy.page.visibility import HEADINGS
from wiescrapy.records.mentions import Mention
from wiescrapy.records.parts import Part
from wiescrapy.records.prices import LIKELY, Offer, find_offers
from wiescrapy.values.numbers import NUMBER
from wiescrapy.values.prices import PRICE
from wiescrapy.wrapper.reading.analysis import FoundRecord, Given
from wiescrapy.wrapper.reading.former_prices import FormerPrices

_LEVELS = 6
_LONGEST_BOX = 120


@dataclass
class OfferWitness:
    """For a field that was the price to pay on every example page. A sale changes its markup."""

    field: str
    numbers: list[int]
    """How many numbers each example's box had, or in a list how many prices. A box with as many
    is not looked at."""
    has_currency: bool
    depth: int
    """How deep in its page the largest of those boxes was. A sale is not looked for outside it."""

    def testify(self, found: FoundRecord, page: Page) -> None:
        if self.field in found.given or found.testimony.get(self.field) == "agrees":
            return
        match = next((each for each in found.matches if each.state.name == self.field), None)
        if match is None or match.logit < 0:
            price = asked_price(page)
        else:
            box, numbers = box_of(match.position.element, self.depth)
            price = None if numbers in self.numbers else _price_in(page, box)
        if price and not (match and digits(match.values[0]) == digits(price.text)):
            self._give(price, found, page)

    def testify_in_list(self, found: FoundRecord, page: Page) -> None:
        """A former price may keep the markup of a price, and be struck by a style sheet alone."""
        match = next((each for each in found.matches if each.state.name == self.field), None)
        if match is None:
            return
        box, _ = box_of(match.position.element, self.depth)
        offer = None if prices_in(box) in self.numbers else offer_in(page, box)
        if offer and offer.former and digits(offer.former.text) == digits(match.values[0]):
            held = (digits(text) for each in found.matches for text in each.values)
            if digits(offer.price.text) not in held:
                self._give(offer.price, found, page)

    def _give(self, price: Mention, found: FoundRecord, page: Page) -> None:
        element = page.texts.nodes[price.start].element
        if FormerPrices(page).holder(element, frozenset()) is None:
            text = price.text if self.has_currency else digits(price.text)
            given = Given(self.field.split("."), False, [text], "witness", [element])
            found.given[self.field], found.testimony[self.field] = given, "outpriced"


@lru_cache(maxsize=4)
def asked_price(page: Page) -> Mention | None:
    """Find the page's box of prices, and choose among those as in a list's item."""
    price = _price_in(page, page.root)
    return price and (_price_in(page, box_of(page.texts.nodes[price.start].element)[0]) or price)


def _price_in(page: Page, element: Element) -> Mention | None:
    return offer.price if (offer := offer_in(page, element)) else None


def prices_in(box: Element) -> int:
    return len(PRICE.findall(" ".join(map(str, box.itertext()))))


def offer_in(page: Page, element: Element) -> Offer | None:
    if element not in page.texts.spans:
        return None
    offer = find_offers([Part.of(page, element)], whole_pages=element is page.root).get(0)
    return offer if offer and offer.chance >= LIKELY else None


def digits(text: str) -> str:
    """Return the first amount in a text, as it is written."""
    return number[0] if (number := NUMBER.search(text)) else ""


def depth_of(element: Element) -> int:
    return sum(1 for _ in element.iterancestors())


def box_of(element: Element, depth: int = 0) -> tuple[Element, int]:
    """Return the largest element round a price that says little else, and its count of numbers."""
    box, said = element, ""
    for above in around(element, _LEVELS)[:-1][: max(depth_of(element) - depth, 0) + 1]:
        text = collapse(" ".join(islice(map(str, above.itertext()), _LONGEST_BOX)))
        if len(text) > _LONGEST_BOX or (
            said and next(above.iterdescendants(*HEADINGS[:2]), None) is not None
        ):
            break
        box, said = above, text
    return box, len(NUMBER.findall(said))
