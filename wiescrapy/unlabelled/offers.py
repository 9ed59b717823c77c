"""The price, SKU and availability that a product's page shows. Models choose the first two."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from wiescrapy.page import Element, Page
from wiescrapy.page.labels import split_label
from wiescrapy.page.visibility import is_struck
from wiescrapy.unlabelled.models import WEIGHTS, damped, odds
from wiescrapy.unlabelled.values import NUMBER, PRICE, words_of

Value = TypeVar("Value")

_LEAST_PROBABILITY = 0.3
_MOST_CANDIDATES = 60
_LONGEST_PRICE = 60
_NEAR_THE_HEADING = 30  # text nodes
_BUY = re.compile(
    r"add[ _-]?to[ _-]?(?:shopping )?(?:cart|bag|basket|trolley)|buy (?:it )?now"
    r"|in den (?:warenkorb|einkaufs)"
    r"|au panier|al carrello|al carr[io]"
    r"|a la cesta|ao carrinho|comprar|in winkel|do koš|v košar|do koszyka"
    r"|в корзину|купить|購物車|购物车|カートに|장바구니",
    re.IGNORECASE,
)
_OUT = re.compile(
    r"out of stock|sold out|(?:currently|temporarily) unavailable|no longer available|not in stock"
    r"|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager)|ausverkauft|actuellement indisponible"
    r"|rupture de stock|épuisé|non disponibile|esaurito|[ae]s?gotado|no disponible|uitverkocht"
    r"|нет в наличии|售完|缺货|缺貨|在庫切れ|품절",
    re.IGNORECASE,
)
_IN = re.compile(
    r"in stock|auf lager|en stock|op voorraad|в наличии|disponibilità immediata", re.IGNORECASE
)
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
_MARKUP_WORDS = {
    "current": {"sale", "current", "final", "now", "our", "special", "offer", "main", "actual"},
    "former": {"old", "was", "list", "compare", "strike", "original", "rrp", "regular", "before"},
    "extra": {
        "shipping",
        "delivery",
        "saving",
        "savings",
        "save",
        "unit",
        "month",
        "cart",
        "total",
    },
    "others": {"related", "carousel", "similar", "recommended", "slider", "card", "tile", "sims"},
    "product": {"product", "buy", "buybox", "detail", "details", "pdp", "summary"},
}


class Price(NamedTuple):
    amount: int | float
    currency: str


def amount_of(text: str, decimal_mark: str | None = None) -> int | float | None:
    from price_parser import parse_price

    amount = parse_price(text[:_LONGEST_PRICE], decimal_separator=decimal_mark).amount
    return None if not amount else int(amount) if amount == int(amount) else float(amount)


def heading_at(page: Page) -> int:
    """Return the number of the main heading's first text node."""
    spans, strings = page.texts.spans, page.texts.strings
    ranges = [spans.get(each, (0, 0)) for each in page.root.iter("h1")]
    starts = [start for start, end in ranges if start < end]
    titled = (n for n, text in enumerate(strings) if n and len(text) > 12 and text in page.title)
    return max(starts, key=lambda n: len(strings[n])) if starts else next(titled, 0)


def buy_buttons(page: Page) -> list[int]:
    """Return where in the text each button to buy stands."""
    spans = page.texts.spans
    found = {n for n, text in enumerate(page.texts.strings) if len(text) < 30 and _BUY.search(text)}
    for control in page.root.iter("input", "button"):
        names = " ".join([control.get(name, "")[:80] for name in ("value", "name", "id", "class")])
        if control in spans and _BUY.search(names):
            found.add(spans[control][0])
    return sorted(found)


def _words(element: Element, levels: int) -> set[str]:
    near = (element, *islice(element.iterancestors(), levels))
    return {w for each in near for w in words_of(f"{each.get('class', '')} {each.get('id', '')}")}


def price_candidates(page: Page) -> list[tuple[Price, dict[str, float]]]:
    texts, heading, buttons = page.texts, heading_at(page), buy_buttons(page)
    found: list[tuple[Price, int, int, Element, str]] = []
    reached = 0
    for number, (element, _) in enumerate(texts.nodes):
        text = texts.strings[number]
        if number < reached or len(text) > _LONGEST_PRICE or not NUMBER.search(text):
            continue
        start, end = number, number + 1
        # A price is often in pieces: its currency, its units and its cents.
        for above in (element, *islice(element.iterancestors(), 2)):
            wider = texts.spans[above]
            if PRICE.search(text) or wider[1] - wider[0] > 4:
                break
            start, end = wider
            cents = (
                end > number + 1
                and text.isdecimal()
                and re.fullmatch(r"\d\d", texts.strings[number + 1])
            )
            text = texts.join(start, end)
            if cents:
                text = re.sub(rf"({texts.strings[number]}) ?(\d\d)\b", r"\1.\2", text, count=1)
        match = PRICE.search(text)
        if match is None and "price" in _words(element, 1):
            match, start, end = NUMBER.search(texts.strings[number]), number, number + 1
        if match and (amount := amount_of(match[0])):
            currency = NUMBER.sub("", match[0]).strip(" .,-")
            found.append((Price(amount, currency), start, end, element, match.string))
            reached = end
    found = sorted(found, key=lambda each: abs(each[1] - heading))[:_MOST_CANDIDATES]
    found.sort(key=lambda each: each[1])
    times = Counter([price.amount for price, *_ in found])
    kinds = Counter([page.class_paths[element] for *_, element, _ in found])
    rows, earlier = [], 0.0
    for number, (price, start, end, element, text) in enumerate(found):
        own, near, far = (_words(element, levels) for levels in (0, 2, 8))
        beside = [
            p.amount for p, at, *_ in found[max(0, number - 2) : number + 3] if abs(at - start) < 6
        ]
        is_shown = not texts.hidden[start] and not is_struck(element)
        features: dict[str, float] = {
            "from_heading": start - heading,
            "before_heading": start < heading,
            "earlier": earlier,
            "is_first": start > heading and is_shown and not earlier,
            "by_heading": 0 < start - heading < _NEAR_THE_HEADING,
            "has_button": bool(buttons),
            "former_own": not _MARKUP_WORDS["former"].isdisjoint(_words(element, 1)),
            "to_button": min((at - start for at in buttons), key=abs, default=0),
            "hidden": texts.hidden[start],
            "struck": is_struck(element),
            "boilerplate": page.regions[element] != "content",
            "linked": any(True for _ in element.iterancestors("a")) or element.tag == "a",
            "in_list": any(True for _ in element.iterancestors("li", "option")),
            "times": times[price.amount],
            "like_it": kinds[page.class_paths[element]],
            "other_text": len(PRICE.sub("", text)),
            "has_currency": bool(price.currency),
            "pieces": end - start,
            "least_beside": price.amount == min(beside),
            "most_beside": price.amount == max(beside),
            "price_own": any("price" in word for word in own),
            "price_near": any("price" in word for word in near),
            **{f"{name}_near": not near.isdisjoint(words) for name, words in _MARKUP_WORDS.items()},
            **{f"{name}_far": not far.isdisjoint(words) for name, words in _MARKUP_WORDS.items()},
        }
        earlier += start > heading and is_shown and features["price_near"]
        rows.append((price, features))
    return rows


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


def shown_price(page: Page) -> Price | None:
    candidates = price_candidates(page)
    amount = _likeliest("prices", [(price.amount, features) for price, features in candidates])
    prices = [price for price, _ in candidates if price.amount == amount]
    return max(prices, key=lambda price: bool(price.currency), default=None)


def shows_offer(page: Page) -> bool:
    """Whether a page has a button to buy or, under its heading, a price marked as such."""
    return bool(buy_buttons(page)) or any(
        each["by_heading"] and each["price_near"] and each["like_it"] < 3 and not each["linked"]
        for _, each in price_candidates(page)
    )


def is_former_price(amount: float, page: Page) -> bool:
    """Whether the page shows an amount only as struck out, or marked as the price before a sale."""
    shown = [f for price, f in price_candidates(page) if price.amount == amount and not f["hidden"]]
    return bool(shown) and all(each["struck"] or each["former_own"] for each in shown)


def shown_sku(page: Page) -> str | None:
    return _likeliest("skus", sku_candidates(page))


def _likeliest(model: str, candidates: Sequence[tuple[Value, dict[str, float]]]) -> Value | None:
    """The candidates compete in a softmax with the choice of none. Equal values pool their odds."""
    pooled: dict[Value, float] = {}
    for value, features in candidates:
        pooled[value] = pooled.get(value, 0) + odds(WEIGHTS[model], damped(features))
    best = max(pooled, key=pooled.__getitem__, default=None)
    least = _LEAST_PROBABILITY * (1 + sum(pooled.values()))
    return best if best is not None and pooled[best] >= least else None


def shown_availability(page: Page) -> str | None:
    """Return what the page first says after its heading."""
    texts, heading = page.texts, heading_at(page)
    for number in range(heading, min(len(texts.strings), heading + 150)):
        text = texts.strings[number]
        if len(text) < 80 and not texts.hidden[number]:
            if _OUT.search(text):
                return "OutOfStock"
            if _IN.search(text) or _BUY.search(text):
                return "InStock"
    return None
