"""The price and SKU that a product's page shows."""

from __future__ import annotations

import re
from functools import lru_cache

from wiescrapy.page import Page
from wiescrapy.page.labels import split_label
from wiescrapy.page.tree import around
from wiescrapy.records.markup import buy_buttons, heading_at, meanings_of_markup
from wiescrapy.records.models import MODELS
from wiescrapy.records.parts import Part
from wiescrapy.records.prices import Offer, find_offers

_LEAST_CHANCE = 0.25
_MOST_CANDIDATES = 60
_NEAR_THE_HEADING = 30  # text nodes
_SKU_LABEL = re.compile(
    r"\b(?:sku|asin|art(?:ikel|icle)?[.-]* ?(?:n[ro°u]|#)"
    r"|(?:item|product|catalog(?:ue)?|stock|part)"
    r" ?(?:#|no\b|n[u°]m|code|id\b)|r[eé]f(?:erence|érence)?\b|c[oó]d(?:e|igo|ice)?\b|bestellnummer"
    r"|артикул|код|upc|货号|商品编号|品番)",
    re.IGNORECASE,
)
_SKU_NAME = re.compile(r"sku|asin|(?:product|item|article|goods|prod)[-_]?(?:id|code|n[uo])", re.I)
_CODE = re.compile(r"[A-Za-z\d]+(?:[./_-][A-Za-z\d]+)*")
_TOKEN = re.compile(r"[A-Za-z\d]+")


@lru_cache(maxsize=4)
def shown_offer(page: Page) -> Offer | None:
    offer = find_offers([Part.of(page, page.root)], whole_pages=True).get(0)
    return offer if offer and offer.chance >= _LEAST_CHANCE else None


def shows_offer(page: Page) -> bool:
    """Whether a page has a button to buy or, under its heading, a price marked as such."""
    if buy_buttons(page) or (offer := shown_offer(page)) is None:
        return bool(buy_buttons(page))
    elements = around(page.texts.nodes[offer.price.start].element, 4)
    is_near = 0 < offer.price.start - heading_at(page) < _NEAR_THE_HEADING
    is_linked = any(each.tag == "a" for each in elements)
    return is_near and not is_linked and "price" in meanings_of_markup(elements[:3])


def sku_candidates(page: Page) -> list[tuple[str, dict[str, float]]]:
    found: dict[str, dict[str, float]] = {}

    def note(code: str, **features: float) -> None:
        if 3 < len(code) < 30 and any(map(str.isdigit, code)) and len(found) < _MOST_CANDIDATES:
            found[code] = features | found.get(code, {})

    links = (each.get("href") for each in page.root.iter("link") if each.get("rel") == "canonical")
    for name, url in (("in_url", page.url), ("in_canonical", next(links, None))):
        tokens = _TOKEN.findall((url or "").partition("?")[0].split("/", 3)[-1])
        for place, token in enumerate(reversed(tokens)):
            note(token, from_url_end=place + 1, **{name: 1})
    strings, heading = page.texts.strings, heading_at(page)
    for number, text in enumerate(strings):
        if len(text) < 60 and (label := _SKU_LABEL.search(text)):
            rest = " ".join(
                [
                    split_label(text)[1].removeprefix(text[: label.end()]),
                    *strings[number + 1 : number + 3],
                ]
            )
            codes = (code for code in _CODE.findall(rest)[:3] if any(map(str.isdigit, code)))
            is_sku = label[0].lower() == "sku"
            note(next(codes, ""), labelled=1 + is_sku, from_heading=abs(number - heading))
    for element in page.root.iter("input", "meta", "span", "form", "button", "div"):
        named = element.get("name") or element.get("itemprop") or element.get("class") or ""
        if len(named) < 40 and _SKU_NAME.search(named):
            value = (element.get("value") or element.get("content") or element.text or "").strip()
            if _CODE.fullmatch(value):
                note(value, **{"in_input" if element.tag == "input" else "in_element": 1})
    text = " ".join(strings)
    counts = {code: page.html.count(code) for code in found}
    for code, features in found.items():
        features |= {
            "length": len(code),
            "digits": sum(map(str.isdigit, code)) / len(code),
            "lower_case": code != code.upper(),
            "in_text": text.count(code),
            "in_title": code in page.title,
            "times": counts[code],
            "relative_times": counts[code] / (max(counts.values()) or 1),
            "rivals": len(found),
            "labelled_rivals": sum("labelled" in other for other in found.values()),
        }
    return list(found.items())


def shown_sku(page: Page) -> str | None:
    candidates = sku_candidates(page)
    chances = MODELS["sku"].predict([features for _, features in candidates])
    chance, code = max(zip(chances, (code for code, _ in candidates), strict=True), default=(0, ""))
    return code if chance >= _LEAST_CHANCE else None
