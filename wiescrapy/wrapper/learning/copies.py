"""Learning where else every example page has a field's value: in a copy, or as its price."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from wiescrapy.values.prices import PRICE
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.finder import route_to
from wiescrapy.wrapper.reading.copies import IDENTIFYING, Copy, label_key
from wiescrapy.wrapper.reading.offers import (
    OfferWitness,
    asked_price,
    box_of,
    depth_of,
    digits,
    offer_in,
    prices_in,
)
from wiescrapy.wrapper.reading.positions import text_node
from wiescrapy.wrapper.schema import Column

_MOST_COPIES = 3
_MOST_TRIED = 16
_LEVELS_IN_A_LIST = 1
"""A former price and the one to pay have one parent. Further up are the other records."""


def learn_copies(records: Sequence[Placed], column: Column) -> list[Copy]:
    examples = [(r.index, r.values[column][0]) for r in records if column in r.values]
    index, own = examples[0]
    page, copies = index.page, list[Copy]()
    others = (o for o in index.find(own.value) if text_node(o.position) != text_node(own.position))
    for other in islice(
        (o for o in others if not o.spare and o.position.after is None), _MOST_TRIED
    ):
        element, _, attribute = other.position
        identity = {name: value for name in IDENTIFYING if (value := element.get(name))}
        label = "" if attribute else label_key(element, page)
        copy = Copy(column.name, route_to(page.root, element, False), identity, attribute, label)
        read = ((copy.read(each.page), found.value) for each, found in examples)
        if copy not in copies and all(at and fold(at[0]) == fold(value) for at, value in read):
            copies += [copy] * (copy.read(page) != (own.value, own.position.element))
    return copies[:_MOST_COPIES]


def learn_offer(records: Sequence[Placed], columns: Sequence[Column]) -> OfferWitness | None:
    """Return a witness for the first of these fields that is each page's price to pay."""
    for column in columns:
        examples = [(r.index.page, r.values[column][0]) for r in records if column in r.values]
        if len(examples) == len(records) and all(
            (PRICE.fullmatch(found.value) or digits(found.value) == found.value)
            and (price := asked_price(page))
            and digits(price.text) == digits(found.value)
            for page, found in examples
        ):
            boxes, numbers = zip(*(box_of(o.position.element) for _, o in examples), strict=True)
            has_currency = any(PRICE.fullmatch(found.value) for _, found in examples)
            depth = min(map(depth_of, boxes))
            return OfferWitness(column.name, sorted(set(numbers)), has_currency, depth)
    return None


def learn_list_offer(records: Sequence[Placed], columns: Sequence[Column]) -> OfferWitness | None:
    """As `learn_offer`, for the records of a list. Each price is looked for near its place."""
    for column in columns:
        examples = [(r.index.page, r.values[column][0]) for r in records if column in r.values]
        if column.many or not all(PRICE.fullmatch(found.value) for _, found in examples):
            continue
        places = [found.position.element for _, found in examples]
        boxes = [box_of(each, depth_of(each) - _LEVELS_IN_A_LIST)[0] for each in places]
        if examples and all(
            (offer := offer_in(page, box)) and digits(offer.price.text) == digits(found.value)
            for (page, found), box in zip(examples, boxes, strict=True)
        ):
            counts = [min(map(prices_in, boxes))]
            return OfferWitness(column.name, counts, True, min(map(depth_of, boxes)))
    return None
