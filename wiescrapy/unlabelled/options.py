"""What some pages of a template offer to read, the likeliest first."""

from __future__ import annotations

from statistics import fmean
from typing import NamedTuple

from wiescrapy.page import Page
from wiescrapy.page.repeats import Item
from wiescrapy.records.groups import Candidate, Survey
from wiescrapy.records.lists import LEAST_SCORE, offered_lists
from wiescrapy.records.markup import buy_buttons
from wiescrapy.records.models import MODELS
from wiescrapy.records.parts import Part
from wiescrapy.unlabelled.json_records import Address, find_json
from wiescrapy.unlabelled.kinds import opens_with_an_offer, prose_length, template_features
from wiescrapy.unlabelled.schema import schema_records
from wiescrapy.unlabelled.things import ARTICLE, PRODUCT, find_things, type_of

_LIST = 0.4
"""Under a half: a list that is taken for one thing loses more than the reverse does."""
_POOR_LIST = 0.2
_SHORTEST_ARTICLE = 200
_LONGEST_SHELL = 300
"""A page with no more text than this may be waiting for its scripts to fill it."""
_MOST_FIELDS_OF_A_FORM = 30
_SHOWN_CHARACTERS = 50
_SUMMARIES = {
    "schema": "the page's schema.org things",
    "article": "the page's article",
    "detail": "the page's own values, one record a page",
}
_NO_SUBJECTS = frozenset({"WebPage", "WebSite", "BreadcrumbList", "Organization", "ListItem"})


class Option(NamedTuple):
    kind: str
    summary: str
    candidate: Candidate | None = None
    address: Address | None = None


def find_options(surveys: list[Survey], kind: str = "auto", lists: bool = True) -> list[Option]:
    """Without `lists`, each page is to give one record."""
    page = surveys[0].page
    if page.json is not None and kind != "schema":
        found = _in_json(page)
        singles = [option for option in found if option.kind == "detail"]
        return singles if kind == "detail" else found if lists else singles or found
    if kind not in {"auto", "list"}:
        return [Option(kind, _SUMMARIES[kind])]
    shown, embedded = (_lists(surveys, kind), _in_json(page)[:2]) if lists else ([], [])
    is_shell = len(page.text) <= _LONGEST_SHELL and not shown
    if kind == "list":
        return shown + embedded
    features = template_features(surveys)
    # A page that is mostly prose, and says when it was published, leaves no doubt.
    is_article = bool(features[0]["published"]) and features[0]["prose_share"] > 0.5
    singles = _singles(surveys, is_article or fmean(MODELS["is_article"].predict(features)) >= 0.5)
    if is_shell and not (singles[0].kind == "schema" and len(page.text) > 0):
        return embedded + singles
    if opens_with_an_offer(page, surveys[0].best):
        return singles + shown + embedded
    best = shown[0].candidate if shown else None
    least = _LIST if best is None or best.score >= _POOR_LIST else 1 - _POOR_LIST
    if best and (_is_whole_page(best) or fmean(MODELS["is_list"].predict(features)) >= least):
        return shown[:1] + singles + shown[1:] + embedded
    return singles + shown + embedded


def _lists(surveys: list[Survey], kind: str) -> list[Option]:
    offered = [
        (score, candidate)
        for score, candidate in offered_lists(surveys)
        if kind == "list" or not _is_form(candidate)
    ]
    return [
        Option("list", list_summary(candidate.page, candidate.items), candidate)
        for number, (score, candidate) in enumerate(offered)
        if score >= LEAST_SCORE
        or (not number and (kind == "list" or score >= LEAST_SCORE / 8 or _is_table(candidate)))
    ]


def _is_table(candidate: Candidate) -> bool:
    return bool(Part.of(candidate.page, candidate.items[0].elements[0]).cells())


def _is_whole_page(candidate: Candidate) -> bool:
    """Whether a good list is all that a page says, but for a heading and a line or two."""
    page, features = candidate.page, candidate.features
    if (
        features["tag_p"]
        or features["nodes"] < 2
        or not (candidate.score > 0.5 or _is_table(candidate))
    ):
        return False
    inside = sum(len(page.texts.join(start, end)) for _, start, end in candidate.items)
    return len(page.text) - inside < min(_SHORTEST_ARTICLE, 3 * inside) and not buy_buttons(page)


def _singles(surveys: list[Survey], is_article: bool) -> list[Option]:
    page, found = surveys[0].page, {"detail": Option("detail", _SUMMARIES["detail"])}
    if max(prose_length(each.page) for each in surveys) >= _SHORTEST_ARTICLE:
        found["article"] = Option("article", _SUMMARIES["article"])
    subject = next((each["_type"] for each in schema_records(page, main_only=True)), "WebPage")
    if subject not in _NO_SUBJECTS:
        found["schema"] = Option("schema", f"the page's {subject}")
    # Pages that can be compared say more by their own labels than a guess at a product does.
    is_marked = any(PRODUCT.fullmatch(type_of(thing)) for thing in find_things(page))
    # A page that is for cooking is that recipe, whatever prose surrounds it.
    if subject != "Recipe" and is_article:
        order = ("article", "schema", "detail")
    elif ARTICLE.fullmatch(subject) or (
        subject == "Product" and len(surveys) > 1 and not is_marked
    ):
        order = ("detail", "article", "schema")
    else:
        order = ("schema", "detail", "article")
    return [found[kind] for kind in order if kind in found]


def _in_json(page: Page) -> list[Option]:
    where = "" if page.json is not None else " in a script"
    return [
        Option(
            "list",
            f"a list of {len(records)}{where} that begins {shown(_values(records[0]))}",
            address=address,
        )
        if address.is_list
        else Option("detail", "the reply's one object", address=address)
        for address, records in find_json(page)
    ]


def _values(record: dict[str, object]) -> str:
    return " ".join(map(str, record.values()))


def _is_form(candidate: Candidate) -> bool:
    """Whether each item is a label and its value: the fields of one record, and not records."""
    items = candidate.items
    return candidate.features["labelled"] > 0.8 and len(items) < _MOST_FIELDS_OF_A_FORM


def list_summary(page: Page, items: list[Item]) -> str:
    text = page.texts.join(items[0].start, items[0].end)
    return f"a list of {len(items)} that begins {shown(text)}"


def shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…")
