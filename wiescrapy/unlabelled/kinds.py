"""Whether a page is a list or is about one thing, and whether that is an article."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from wiescrapy.page import Element, Page
from wiescrapy.records.groups import Candidate, Survey
from wiescrapy.records.markup import buy_buttons, heading_at
from wiescrapy.unlabelled.offers import shown_offer
from wiescrapy.unlabelled.recipes import shows_recipe
from wiescrapy.unlabelled.things import (
    ARTICLE,
    PRODUCT,
    find_things,
    is_titled,
    standing,
    titles_of,
    type_of,
)
from wiescrapy.values.lexicon import terms_of
from wiescrapy.values.looks import looks_of

KINDS = ("list", "schema", "article", "detail")

_OF_THE_LIST = (
    *("count", "share_of_page", "likeness", "nodes", "core_kinds", "linked", "targets", "prices"),
    *("text_length", "opened_by_link", "from_h1", "record_name", "results_above", "asides_above"),
    *("headings", "pictured", "tag_p", "tag_tr", "runs", "varied_openings", "size", "hidden"),
    *("start", "end", "own_links", "labelled", "questions", "dated"),
)
_SHORTEST_PARAGRAPH = 80
_LISTING_TYPES = re.compile(r"CollectionPage|SearchResultsPage|ItemList|OfferCatalog")
_LISTING_BODY = re.compile(r"archive|categor|collection|search|listing|catalog|\bblog\b|\bhome\b")
_SINGLE_BODY = re.compile(
    r"single|detail|pdp|template-product|product-(?:view|page|template)|postid"
)
_DIGITS = re.compile(r"\d")
_BUY_BOX = 40  # text nodes
_PAGED = re.compile(r"pagina|pager|paging|load-?more|sort-?by", re.IGNORECASE)


def prose_length(page: Page) -> int:
    """Return the length of the most paragraphs that one element, or elements alike, hold."""
    return max(_paragraphs(page, bytearray(len(page.texts.nodes))).values(), default=0)


def _paragraphs(page: Page, skipped: bytearray) -> Counter[str]:
    texts, amounts = page.texts, Counter[str]()
    for number, text in enumerate(texts.strings):
        if len(text) >= _SHORTEST_PARAGRAPH and not (texts.hidden[number] or skipped[number]):
            holder: Element = texts.nodes[number].element
            if holder.tag != "a" and page.regions[holder] == "content":
                amounts[page.class_paths[holder]] += len(text)
    return amounts


def kind_features(page: Page, best: Candidate | None) -> dict[str, float]:
    texts, heading = page.texts, heading_at(page)
    listed = bytearray(len(texts.nodes))
    features: dict[str, float] = {}
    if best is not None:
        features = _against_list(page, best)
        if best.features["targets"] >= 0.8 and best.features["core_kinds"] > 1:
            for _, start, end in best.items:
                listed[start:end] = b"\1" * (end - start)
    total = sum(map(len, texts.strings)) or 1
    prose = max(_paragraphs(page, listed).values(), default=0)
    offer = shown_offer(page)
    after_heading = [n for n in range(heading, min(heading + 25, len(listed))) if not listed[n]]
    title = texts.strings[heading] if heading else ""
    return (
        features
        | _declared(page)
        | {
            "prose": prose,
            "prose_share": prose / total,
            "buy_buttons": len(buy_buttons(page)),
            "own_buy_buttons": sum(1 not in listed[at : at + 1] for at in buy_buttons(page)),
            "own_price": offer is not None and not listed[offer.price.start],
            "price_from_heading": abs(offer.price.start - heading) if offer else 1000,
            "shows_recipe": shows_recipe(page),
            "labels": sum(0 <= p.start - heading < 120 and not listed[p.start] for p in page.pairs),
            "own_date": any("date" in looks_of(texts.strings[n]) for n in after_heading[:10]),
            "heading_length": len(title),
            "heading_in_title": bool(title) and title in page.title,
            "title_length": len(page.title),
            "has_next": page.next_url is not None,
            "is_paged": any(
                _PAGED.search(e.get("class", "")) for e in page.root.iter("div", "ul", "nav")
            ),
        }
    )


def template_features(surveys: Sequence[Survey]) -> list[dict[str, float]]:
    """Return each page's features, with how its heading and its list differ from the others'."""
    rows = [kind_features(each.page, each.best) for each in surveys]
    pages = [each.page for each in surveys if each.page.texts.strings]
    if len(pages) > 1:
        headings = {terms_of(_DIGITS.sub("", p.texts.strings[heading_at(p)])) for p in pages}
        counts = [len(each.best.items) if each.best else 0 for each in surveys]
        outside = [_texts_outside(each) for each in surveys if each.page.texts.strings]
        shared = set.intersection(*outside)
        own = sorted(sum(min(len(text), 100) for text in each - shared) for each in outside)
        titles = {terms_of(_DIGITS.sub("", page.title)) for page in pages}
        values = [_labelled_outside(each) for each in surveys]
        labels = set(values[0]).intersection(*values)
        for row in rows:
            row["labels_vary"] = sum(len({each[label] for each in values}) > 1 for label in labels)
            row["others_vary"] = own[len(own) // 2] / (row.get("list_size", 0) + 100)
            row["headings_vary_in_title"] = (len(titles) - 1) / (len(pages) - 1)
            row["headings_vary"] = (len(headings) - 1) / (len(pages) - 1)
            row["counts_vary"] = 1 - sorted(counts)[1] / (max(counts) or 1)
    return rows


def _texts_outside(survey: Survey) -> set[str]:
    """Return the texts that are in no link and not in the list: the pages of a list share them."""
    texts, items = survey.texts, survey.best.items if survey.best else []
    listed = range(items[0].start, items[-1].end) if items else range(0)
    return {
        _DIGITS.sub("", text)
        for number, (text, node) in enumerate(zip(texts.strings, texts.nodes, strict=True))
        if not (number in listed or texts.unseen[number] or node.element.tag == "a")
    }


def _labelled_outside(survey: Survey) -> dict[str, str]:
    page, items = survey.page, survey.best.items if survey.best else []
    listed = range(items[0].start, items[-1].end) if items else range(0)
    times = Counter(pair.label for pair in page.pairs)
    return {
        pair.label: page.texts.join(pair.start, pair.end)
        for pair in page.pairs
        if times[pair.label] == 1 and pair.start not in listed and not page.texts.unseen[pair.start]
    }


def opens_with_an_offer(page: Page, best: Candidate | None) -> bool:
    """Whether a price and a button to buy follow the heading at once, above any list."""
    offer, heading = shown_offer(page), heading_at(page)
    end = min(best.items[0].start if best else len(page.texts.nodes), heading + _BUY_BOX)
    has_button = any(heading < at < end for at in buy_buttons(page))
    return (
        has_button and offer is not None and 0 < heading < offer.price.start < min(end, heading + 8)
    )


def _against_list(page: Page, best: Candidate) -> dict[str, float]:
    """Return the best list's features, and how much of the content it leaves."""
    texts, heading = page.texts, heading_at(page)
    start, end = best.items[0].start, best.items[-1].end
    sizes = [
        0 if texts.unseen[number] or page.regions[node.element] != "content" else len(text)
        for number, (node, text) in enumerate(zip(texts.nodes, texts.strings, strict=True))
    ]
    before = [0, *accumulate(sizes)]
    return {f"list_{name}": best.features.get(name, 0) for name in _OF_THE_LIST} | {
        "list_score": best.score,
        "list_share_of_content": (before[end] - before[start]) / (before[-1] or 1),
        "text_before_list": before[start] - before[min(heading, start)],
        "text_after_list": before[-1] - before[end],
    }


def _declared(page: Page) -> dict[str, float]:
    """Return what a page's markup says that it is."""
    everything = find_things(page)
    things = [thing for thing in everything if standing(thing) > 1]
    subjects = [thing for thing in things if not ARTICLE.fullmatch(type_of(thing))]
    products = [thing for thing in subjects if PRODUCT.fullmatch(type_of(thing))]
    graph_type = page.data.open_graph.get("og:type", "").lower()
    body = " ".join(each.get("class", "") for each in page.root.iter("body")).lower()
    return {
        "subjects": len(subjects),
        "subject_is_titled": any(is_titled(thing, titles_of(page)) for thing in subjects[:3]),
        "subject_standing": max(map(standing, subjects), default=0),
        "one_sku": len(products) == 1 and any(k in products[0] for k in ("sku", "mpn", "gtin13")),
        "marked_articles": len(things) - len(subjects),
        "marked_listing": any(_LISTING_TYPES.fullmatch(type_of(thing)) for thing in everything),
        "graph_article": graph_type == "article",
        "graph_product": "product" in graph_type and "group" not in graph_type,
        "graph_website": graph_type == "website",
        "published": "article:published_time" in page.data.open_graph,
        "body_listing": bool(_LISTING_BODY.search(body)),
        "body_single": bool(_SINGLE_BODY.search(body)),
    }
