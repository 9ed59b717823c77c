"""A product as a record. What its markup lacks is read from the page."""

from __future__ import annotations

import re
from typing import Any

from wiescrapy.page import Page, resolve, text_in
from wiescrapy.page.data import Thing
from wiescrapy.records import Record
from wiescrapy.unlabelled import offers
from wiescrapy.unlabelled.things import as_list, flat, name_of

_AVAILABILITIES = {
    name.lower(): name
    for name in (
        *("InStock", "OutOfStock", "PreOrder", "PreSale", "BackOrder", "Discontinued"),
        *("InStoreOnly", "OnlineOnly", "LimitedAvailability", "MadeToOrder", "Reserved"),
    )
} | {"soldout": "OutOfStock", "oos": "OutOfStock", "available": "InStock"}
_GTINS = ("gtin", "gtin13", "gtin14", "gtin12", "gtin8", "isbn")
_READ_ABOVE = frozenset({"offers", "hasVariant", "name", "sku", "brand", "image", "price", *_GTINS})


def product_record(thing: Thing, page: Page, is_subject: bool) -> Record:
    """`is_subject` says that the page is this product's own, and so may fill the gaps."""
    found = _offers(thing)
    graph = page.data.open_graph if is_subject else {}
    if is_subject:
        found.append({key: _graph_value(graph, name) for key, name in _GRAPH_NAMES.items()})
    priced = [(price, offer) for offer in found if (price := _price(offer))]
    states = [state for offer in found if (state := _availability(offer.get("availability")))]
    image = _image(thing.get("image")) or graph.get("og:image")
    record: Record = {
        "name": name_of(thing.get("name")),
        "price": priced[0][0] if priced else None,
        "currency": _first(found, "priceCurrency"),
        # A product can be had if any of its variants can.
        "availability": "InStock" if "InStock" in states else next(iter(states), None),
        "sku": _first([thing, *found], "sku", "productID").removeprefix("sku:"),
        "gtin": _first([thing, *found], *_GTINS),
        "brand": _first([thing], "brand", "manufacturer") or graph.get("product:brand"),
        "image": image and (resolve(page.base_url, image) or image),
    }
    if is_subject:
        # Markup may give a price before and after a sale, or each variant's.
        if len({price for price, _ in priced}) > 1 and (shown := offers.shown_price(page)):
            record["price"] = next((p for p, _ in priced if p == shown.amount), record["price"])
        _fill_from_page(record, page)
    others = flat({key: value for key, value in thing.items() if key not in _READ_ABOVE})
    others = {key: value for key, value in others.items() if key not in record}
    return {key: value for key, value in record.items() if value} | others


_GRAPH_NAMES = {
    "price": "price:amount",
    "priceCurrency": "price:currency",
    "availability": "availability",
    "sku": "retailer_item_id",
}


def _graph_value(graph: dict[str, str], name: str) -> str | None:
    return graph.get(f"product:{name}") or graph.get(f"og:{name}")


def _fill_from_page(record: Record, page: Page) -> None:
    if not record["name"]:
        record["name"] = next(filter(None, map(text_in, page.root.iter("h1"))), page.title)
    stated = record["availability"] or offers.shown_availability(page)
    # Where a product is sold out, the prices on its page are those of others.
    lacks_price = not record["price"] and stated != "OutOfStock"
    is_stale = record["price"] and offers.is_former_price(record["price"], page)
    if (lacks_price or is_stale) and (shown := offers.shown_price(page)):
        record["price"] = shown.amount
        record["currency"] = record["currency"] or shown.currency
    if not record["sku"] or record["sku"].count(" ") > 1:
        record["sku"] = offers.shown_sku(page) or record["sku"]
    # A shop that makes an offer, and says nothing more, has the product on sale.
    is_offered = not stated and (record["price"] or offers.shows_offer(page))
    record["availability"] = "InStock" if is_offered else stated


def _offers(thing: Thing) -> list[Thing]:
    """Return the offers, their price specifications and the product itself, the nearest first."""
    found = [thing]
    for holder in found:
        for key in ("offers", "priceSpecification", "hasVariant"):
            found += [each for each in as_list(holder.get(key)) if isinstance(each, dict)]
    listed = re.compile("ListPrice|Strikethrough|MSRP")
    return [each for each in found if not listed.search(str(each.get("priceType")))]


def _first(things: list[Thing], *keys: str) -> str:
    return next((text for key in keys for each in things if (text := name_of(each.get(key)))), "")


def _price(offer: Thing) -> int | float | None:
    text = _first([offer], "price", "lowPrice")
    # Markup is meant to have a decimal point, so `1.250` is not a thousand and more.
    return offers.amount_of(text, "." if re.fullmatch(r"\d+\.\d+", text) else None)


def _availability(value: Any) -> str | None:
    return _AVAILABILITIES.get(re.sub(r"[\W_]", "", name_of(value).split("/")[-1]).lower())


def _image(value: Any) -> str:
    for each in as_list(value):
        return name_of(
            each.get("url") or each.get("contentUrl") if isinstance(each, dict) else each
        )
    return ""
