"""Which of the amounts in a record is its price, and which its price before a sale."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from wiescrapy.page import Page
from wiescrapy.page.tree import around
from wiescrapy.page.visibility import is_struck
from wiescrapy.records.markup import buy_buttons, heading_at, meanings_of_markup
from wiescrapy.records.mentions import HAS_DIGIT, Mention, mentions_in, words_beside
from wiescrapy.records.models import MODELS
from wiescrapy.records.parts import Part
from wiescrapy.values.lexicon import meanings_in
from wiescrapy.values.prices import PRICE, read_price

_LEAST_PRICE, _LEAST_FORMER = 0.15, 0.35
LIKELY = 0.4
"""The chance at which a price alone shows that its template has prices."""
_MOST_OTHER_LETTERS = 22
NEAR = 8
_MEANINGS = ("former", "regular", "current", "lowest", "instalment", "each", "member", "discount")
MEANINGS_NEARBY = (*_MEANINGS, "price", "delivery", "fee", "tax", "salary", "basket", "others")


Candidates = list[tuple[Mention, dict[str, float]]]


class Offer(NamedTuple):
    price: Mention
    former: Mention | None
    chance: float
    nodes: set[int]
    """Those that say no more than these two."""

    @classmethod
    def among(
        cls, mentions: list[Mention], price: Mention, former: Mention | None, chance: float
    ) -> Offer:
        amounts = {price.amount, former.amount if former else None}
        copies = (mention for mention in mentions if mention.amount in amounts)
        bare = (mention for mention in copies if _other_letters(mention) < _MOST_OTHER_LETTERS)
        return cls(price, former, chance, {n for m in bare for n in range(m.start, m.end)})


def find_offers(records: Sequence[Part], whole_pages: bool) -> dict[int, Offer]:
    """Return the offer of each record that has one, by the record's number."""
    return rate_offers([price_candidates(record, whole_pages) for record in records], whole_pages)


def rate_offers(found: Sequence[Candidates], whole_pages: bool) -> dict[int, Offer]:
    model = MODELS["page_price" if whole_pages else "item_price"]
    prices: dict[int, tuple[Mention, float]] = {}
    for row, candidates in enumerate(found):
        chances = model.predict([features for _, features in candidates])
        rated = {mention: chance for (mention, _), chance in zip(candidates, chances, strict=True)}
        # Nobody pays what is struck out, or nothing, where there is another amount.
        payable = [
            m for m, features in candidates if not (features["struck"] or features["is_zero"])
        ]
        rated = {mention: rated[mention] for mention in payable} or rated
        # Equal amounts pool their chances.
        pooled: dict[float, float] = defaultdict(float)
        for mention, chance in rated.items():
            pooled[mention.amount] += chance
        best = max(rated, key=lambda each: (pooled[each.amount], rated[each]), default=None)
        if best and pooled[best.amount] >= _LEAST_PRICE:
            prices[row] = best if whole_pages else _reduced(best, candidates), pooled[best.amount]
    if not prices:
        return {}
    dearer = {row: former_candidates(found[row], price) for row, (price, _) in prices.items()}
    of_formers = iter(MODELS["old_price"].predict([f for each in dearer.values() for _, f in each]))
    offers = {}
    for row, (price, chance) in prices.items():
        formers = [(mention, next(of_formers)) for mention, _ in dearer[row]]
        likely = [each for each in formers if each[1] >= _LEAST_FORMER]
        former = max(likely, key=lambda each: each[1])[0] if likely else None
        offers[row] = Offer.among([mention for mention, _ in found[row]], price, former, chance)
    return offers


def _reduced(price: Mention, candidates: Candidates) -> Mention:
    """Of two amounts side by side that nothing else explains, one pays the lower."""
    excuses = ("unseen", "seems_former", "seems_extra", "is_saving", "minus", "is_range")
    own = next(row for mention, row in candidates if mention is price)
    for mention, row in () if price.is_range or own["dearer_former"] else candidates:
        is_beside = (
            abs(mention.start - price.start) <= 3 and 0.5 < mention.amount / (price.amount or 1) < 1
        )
        if is_beside and not (any(map(row.get, excuses)) or row.get("before_lowest")):
            return mention
    return price


def former_candidates(candidates: Candidates, price: Mention) -> Candidates:
    """Return the amounts above a price, with how each stands to it."""
    copies = [mention for mention, _ in candidates if mention.amount == price.amount]
    dearer = [(mention, row) for mention, row in candidates if mention.amount > price.amount > 0]
    return [
        (
            mention,
            row
            | {
                "times_the_price": mention.amount / price.amount,
                "from_price": min(abs(mention.start - each.start) for each in copies),
                "precedes_price": mention.start < price.start,
                "other_dearer": len({each.amount for each, _ in dearer}) - 1,
            },
        )
        for mention, row in dearer
    ]


def _other_letters(mention: Mention) -> int:
    return sum(map(str.isalpha, mention.before + mention.behind))


def price_candidates(record: Part, whole_page: bool) -> Candidates:
    return with_features(mentions_in(record, whole_page), record, whole_page)


def with_features(mentions: list[Mention], record: Part, whole_page: bool) -> Candidates:
    if not mentions:
        return []
    page = record.page
    origin = heading_at(page) if whole_page else record.start
    rows = [_features(mention, record) for mention in mentions]
    amounts = Counter([mention.amount for mention in mentions])
    paths = [page.class_paths[page.texts.nodes[each.start].element] for each in mentions]
    marked = _marked_amounts(page) if whole_page else set()
    earlier = 0.0
    for mention, row, path in zip(mentions, rows, paths, strict=True):
        near = [
            (other, features)
            for other, features in zip(mentions, rows, strict=True)
            if other.amount != mention.amount
            and (not whole_page or abs(other.start - mention.start) <= NEAR)
        ]
        row |= _among(mention, near) | {"times": amounts[mention.amount], "earlier": earlier}
        row["is_first"] = not (earlier or row["unseen"]) and mention.start >= origin
        row["like_it"] = paths.count(path)
        earlier += mention.start >= origin and not (row["unseen"] or row["seems_former"])
        if whole_page:
            buttons = (at - mention.start for at in buy_buttons(page))
            row |= {
                "is_near_heading": 0 < mention.start - origin < 3 * NEAR,
                "from_heading": mention.start - origin,
                "to_button": min(buttons, key=abs, default=1000),
                "in_markup": (mention.amount in marked) - 0.5 * bool(marked),
                "boilerplate": page.regions[page.texts.nodes[mention.start].element] != "content",
                "in_list": len(re.findall(r"/(?:li|option|a|tr)\b", path)),
            }
    return list(zip(mentions, rows, strict=True))


def _features(mention: Mention, record: Part) -> dict[str, float]:
    page, texts = record.page, record.page.texts
    elements = around(texts.nodes[mention.start].element, 8)
    inside = [e for e in elements[:5] if texts.spans[e][1] - texts.spans[e][0] <= 12]
    own = [e for e in inside if len(PRICE.findall(texts.join(*texts.spans[e]))) < 2][:3]
    last_words = PRICE.split(mention.before)[-1]
    before, behind = words_beside(mention, record)
    said = {
        "before": meanings_in(before),
        "behind": meanings_in(behind),
        "own": meanings_of_markup(own),
        "near": meanings_of_markup(elements[:4]),
    }
    features: dict[str, float] = {
        f"{place}_{meaning}": 1
        for place, found in said.items()
        for meaning in MEANINGS_NEARBY
        if meaning in found
    }
    is_beside = said["before"] | said["behind"] | said["own"]
    struck = is_struck(elements[0], page.striking_classes)
    far = meanings_of_markup(elements[:-1])
    return features | {
        "struck": struck,
        "seems_former": struck or "former" in said["before"] | said["own"],
        "seems_extra": len(is_beside & {"instalment", "each", "member", "delivery", "fee", "tax"}),
        "far_others": "others" in far or "basket" in far,
        "unseen": texts.unseen[mention.start],
        "hidden": texts.hidden[mention.start],
        "is_zero": not mention.amount,
        "seems_saving": "discount" in said["before"] | said["behind"],
        "has_currency": bool(PRICE.search(mention.text)),
        "is_range": mention.is_range,
        "other_letters": _other_letters(mention),
        "letters_before": len(last_words),
        "digits_before": bool(HAS_DIGIT.search(last_words)),
        "minus": last_words.rstrip().endswith(("-", "−", "+")),
        "slash": behind.lstrip().startswith("/"),
        "bracket": "(" in last_words,
        "stressed": any(e.tag in {"b", "strong", "ins", "h2", "h3", "h4"} for e in own),
    }


def _among(mention: Mention, near: Candidates) -> dict[str, float]:
    """Compare an amount with the different ones beside it."""
    amount = mention.amount or 0.01
    others = {other.amount for other, _ in near}
    plain = [
        other.amount
        for other, row in near
        if not (row["seems_former"] or row["seems_extra"] or row["hidden"] or row["minus"])
        if not (row.get("before_discount") or row.get("behind_discount") or row["is_zero"])
    ]
    return {
        "rivals": len(others),
        "to_dearest": amount / max([amount, *others]),
        "cheaper": sum(0.2 * amount < each < amount for each in others),
        "cheaper_plain": sum(0.2 * amount < each < amount for each in plain),
        "dearer_plain": sum(each > amount for each in plain),
        "dearer_former": any(row["seems_former"] and o.amount > amount for o, row in near),
        "is_saving": any(
            abs(dearer - cheaper - amount) < 0.011 and amount < cheaper
            for cheaper, dearer in combinations(sorted(others)[-8:], 2)
        ),
        "lacks_currency": not PRICE.search(mention.text)
        and any(r["has_currency"] for _, r in near),
    }


def _marked_amounts(page: Page) -> set[float]:
    """Return the prices that a page's markup gives."""
    graph = page.data.open_graph
    texts = [text for name, text in graph.items() if name.endswith("price:amount")]
    waiting: list[Any] = [*page.data.json_ld, *page.data.microdata]
    for value in waiting:
        if isinstance(value, dict):
            texts += [str(value[key]) for key in ("price", "lowPrice") if key in value]
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return {p.amount for t in texts if (p := read_price(t[:60]) or read_price(t[:60], "point"))}
