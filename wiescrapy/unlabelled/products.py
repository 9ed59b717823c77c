"""A product as a record. What its markup lacks is read from the page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from wiescrapy.page import Page, resolve, text_in
from wiescrapy.page.data import Thing
from wiescrapy.records import Record, as_list
from wiescrapy.records.parts import Part
from wiescrapy.records.prices import Offer, price_candidates
from wiescrapy.unlabelled import offers
from wiescrapy.unlabelled.stock import shown_stock
from wiescrapy.unlabelled.things import flat, name_of
from wiescrapy.values.prices import read_price

_AVAILABILITIES = {
    name.lower(): name
    for name in (
        *("InStock", "OutOfStock", "PreOrder", "PreSale", "BackOrder", "Discontinued"),
        *("InStoreOnly", "OnlineOnly", "LimitedAvailability", "MadeToOrder", "Reserved"),
    )
} | {"soldout": "OutOfStock", "oos": "OutOfStock", "available": "InStock"}
_ON_SALE = set(_AVAILABILITIES.values()) - {"OutOfStock", "Discontinued"}
_HOLDERS = ("offers", "priceSpecification", "hasVariant")
_FOR_MEMBERS = ("validForMemberTier", "eligibleCustomerType")
_NOT_TO_PAY = re.compile("ListPrice|Strikethrough|MSRP|SRP")
_LONGEST_PRICE = 60
_GTINS = ("gtin", "gtin13", "gtin14", "gtin12", "gtin8", "isbn")
_READ_ABOVE = frozenset({"offers", "hasVariant", "name", "sku", "brand", "image", "price", *_GTINS})


def product_record(thing: Thing, page: Page, is_subject: bool) -> Record:
    """`is_subject` says that the page is this product's own, and so may fill the gaps."""
    graph = page.data.open_graph if is_subject else {}
    shown = offers.shown_offer(page) if is_subject else None
    social = {key: _graph_value(graph, name) for key, name in _GRAPH_NAMES.items()}
    found = list(_offers(thing, {}))
    # The price, the stock and the SKU are those of one offer.
    offer = _best_offer(found, page, shown) if found else {}
    nearest = [offer, thing, social]
    image = _image(thing.get("image")) or graph.get("og:image")
    is_named = _is_named_by(offer, page.url or "")
    record: Record = {
        "name": name_of(thing.get("name")),
        "price": next((price for each in nearest if (price := _price(each)) is not None), None),
        "currency": _first([*nearest, *found], "priceCurrency"),
        "availability": _availability(_first(nearest, "availability")),
        "sku": _first(nearest if is_named else [thing, *nearest], "sku", "productID"),
        "gtin": _first(nearest if is_named else [thing, *nearest], *_GTINS),
        "brand": _first([thing], "brand", "manufacturer") or graph.get("product:brand"),
        "image": image and (resolve(page.base_url, image) or image),
    }
    record["sku"] = record["sku"].removeprefix("sku:")
    if shown and _first([offer], "lowPrice") and not _first([offer], "price"):
        record["price"] = shown.price.amount  # the cheapest seller's may not be the one on offer
    if is_subject:
        _check_against_page(record, page, shown)
    others = flat({key: value for key, value in thing.items() if key not in _READ_ABOVE})
    others = {key: value for key, value in others.items() if key not in record}
    return {key: value for key, value in record.items() if value not in (None, "")} | others


_GRAPH_NAMES = {
    "price": "price:amount",
    "priceCurrency": "price:currency",
    "availability": "availability",
    "sku": "retailer_item_id",
}


def _graph_value(graph: dict[str, str], name: str) -> str | None:
    return graph.get(f"product:{name}") or graph.get(f"og:{name}")


def _check_against_page(record: Record, page: Page, shown: Offer | None) -> None:
    if not record["name"]:
        record["name"] = next(filter(None, map(text_in, page.root.iter("h1"))), page.title)
    stock = shown_stock(page)
    if stock is not None and (stock.is_plain or not record["availability"]):
        agrees = stock.state == "InStock" and record["availability"] in _ON_SALE
        record["availability"] = record["availability"] if agrees else stock.state
    # Where a product is sold out, the prices on its page are those of others.
    lacks_price = not record["price"] and record["availability"] != "OutOfStock"
    if shown and (lacks_price or (record["price"] and _is_stale(record["price"], page, shown))):
        price = read_price(shown.price.text)
        record["price"] = shown.price.amount
        record["currency"] = record["currency"] or (price and price.currency)
    if record["price"] == 0 and record["availability"] == "OutOfStock":
        record["price"] = None  # shops write 0 for no price
    if not record["sku"] or record["sku"].count(" ") > 1:
        record["sku"] = offers.shown_sku(page) or record["sku"]


def _is_stale(marked: float, page: Page, shown: Offer) -> bool:
    """Whether a marked price is the one before a sale, or stands nowhere on a page with another."""
    if shown.former and shown.former.amount == marked:
        return True
    mentions = price_candidates(Part.of(page, page.root), whole_page=True)
    is_near = 0.5 < shown.price.amount / marked < 2  # else it is in another currency or unit
    return is_near and shown.chance > 0.5 and all(each.amount != marked for each, _ in mentions)


def _offers(holder: Thing, inherited: Thing) -> Iterator[Thing]:
    """Yield each offer that anyone may take, with what its variant and its aggregate say too."""
    is_for_members = any(holder.get(key) for key in _FOR_MEMBERS)
    if is_for_members or _NOT_TO_PAY.search(str(holder.get("priceType"))):
        return
    own = {key: value for key, value in holder.items() if value not in (None, "", [])}
    held = (each for key in _HOLDERS for each in as_list(own.pop(key, None)))
    inner = [each for each in held if isinstance(each, dict)]
    own = inherited | own
    # An offer's own price comes before those of its specifications, which may be per unit.
    if _price(holder) is not None and "price" in holder:
        yield own
    passed_on = {key: each for key, each in own.items() if key not in {"price", "lowPrice"}}
    below = [offer for each in inner for offer in _offers(each, passed_on)]
    yield from below
    if "price" not in holder or _price(holder) is None:
        yield from [own] * (not any(_price(each) is not None for each in below))


def _best_offer(found: list[Thing], page: Page, shown: Offer | None) -> Thing:
    """Return the variant that the URL names, else the one that the page shows, else the first."""
    first = next((price for each in found if (price := _price(each))), None)

    def rank(offer: Thing) -> tuple[bool, ...]:
        price = _price(offer)
        return (
            _is_named_by(offer, page.url or ""),
            shown is not None and price == shown.price.amount,
            "price" in offer,
            price == first,
            _availability(offer.get("availability")) == "InStock",
        )

    return max(found, key=rank)


def _is_named_by(offer: Thing, url: str) -> bool:
    """Whether a URL's query names an offer, by the offer's own query or by its SKU."""
    asked = set(parse_qsl(url.partition("?")[2].partition("#")[0]))
    for address in (name_of(offer.get("url")), name_of(offer.get("@id"))):
        own = set(parse_qsl(address.partition("?")[2].partition("#")[0]))
        if own and own <= asked:
            return True
    return name_of(offer.get("sku")) in {value for _, value in asked}


def _first(things: list[Thing], *keys: str) -> str:
    return next((text for key in keys for each in things if (text := name_of(each.get(key)))), "")


def _price(offer: Thing) -> float | None:
    text = _first([offer], "price", "lowPrice")[:_LONGEST_PRICE]
    # Markup is meant to have a decimal point, so `1.250` is not a thousand and more.
    price = read_price(text, "point" if re.fullmatch(r"\d+\.\d+", text) else "")
    price = price or read_price(text, "comma")
    return price and price.amount


def _availability(value: Any) -> str | None:
    return _AVAILABILITIES.get(re.sub(r"[\W_]", "", name_of(value).split("/")[-1]).lower())


def _image(value: Any) -> str:
    for each in as_list(value):
        return name_of(
            each.get("url") or each.get("contentUrl") if isinstance(each, dict) else each
        )
    return ""
