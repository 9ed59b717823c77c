"""Whether a page is a list, a marked-up thing, an article or a detail page, by a model of each."""

from __future__ import annotations

from collections import Counter
from itertools import accumulate

from wiescrapy.page import Element, Page
from wiescrapy.page.labels import COLONS
from wiescrapy.unlabelled import offers
from wiescrapy.unlabelled.candidates import Candidate
from wiescrapy.unlabelled.models import MODELS
from wiescrapy.unlabelled.recipes import shows_recipe
from wiescrapy.unlabelled.things import (
    ARTICLE,
    find_things,
    is_titled,
    standing,
    titles_of,
    type_of,
)

KINDS = ("list", "schema", "article", "detail")

_OF_THE_LIST = (
    *("count", "share_of_page", "likeness", "nodes", "core_kinds", "linked", "targets", "prices"),
    *("text_length", "opened_by_link", "from_h1", "record_name", "results_above", "asides_above"),
    *("headings", "pictured", "tag_p", "tag_tr", "runs", "varied_openings"),
)
_SHORTEST_PARAGRAPH = 80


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
    texts = page.texts
    listed = bytearray(len(texts.nodes))
    features: dict[str, float] = {}
    if best is not None:
        features = {f"list_{name}": best.features.get(name, 0) for name in _OF_THE_LIST}
        features["list_score"] = best.score
        if best.features["targets"] >= 0.8 and best.features["core_kinds"] > 1:
            for _, start, end in best.items:
                listed[start:end] = b"\1" * (end - start)
    lengths = [0, *accumulate(map(len, texts.strings))]
    total = lengths[-1] or 1
    prose = max(_paragraphs(page, listed).values(), default=0)
    heading = offers.heading_at(page)
    things = [thing for thing in find_things(page) if standing(thing) > 1]
    subjects = [thing for thing in things if not ARTICLE.fullmatch(type_of(thing))]
    graph_type = page.data.open_graph.get("og:type", "").lower()
    after_heading = texts.strings[heading : heading + 60]
    return features | {
        "prose": prose,
        "prose_share": prose / total,
        "subjects": len(subjects),
        "subject_is_titled": any(is_titled(thing, titles_of(page)) for thing in subjects[:3]),
        "subject_standing": max(map(standing, subjects), default=0),
        "marked_articles": len(things) - len(subjects),
        "graph_article": graph_type == "article",
        "graph_product": "product" in graph_type,
        "published": "article:published_time" in page.data.open_graph,
        "buy_buttons": len(offers.buy_buttons(page)),
        "shows_stock": offers.shown_availability(page) is not None,
        "shows_recipe": shows_recipe(page),
        "labels": len({text for text in after_heading if len(text) < 30 and text.endswith(COLONS)}),
        "heading_length": len(texts.strings[heading]) if heading else 0,
        "heading_in_title": bool(heading) and texts.strings[heading] in page.title,
    }


def rate_kinds(rows: list[dict[str, float]]) -> dict[str, float]:
    """Return each kind's mean probability over some pages of one template."""
    return {kind: sum(MODELS[f"is_{kind}"].predict(rows)) / len(rows) for kind in KINDS}
