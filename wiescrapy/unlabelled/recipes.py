"""A recipe as a record. Lists that its markup lacks are read from the page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.data import Thing
from wiescrapy.records import Record
from wiescrapy.unlabelled.things import as_list, flat, name_of, plain

_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_WORDS = {
    "ingredients": re.compile(
        r"ingr[eé]di[eë]n|zutaten|składniki|suroviny|ainekset|hozzávalók|malzeme|ингредиент|υλικά|材料",
        re.IGNORECASE,
    ),
    "instructions": re.compile(
        r"instruct|direction|method|pr[eé]para[tcçz]|steps|zubereitung|bereiding|procedimento|preparo"
        r"|fremgangs|gör så här|przygotowanie|postup|приготовлени|εκτέλεση|作り方|做法",
        re.IGNORECASE,
    ),
}
_READ_ABOVE = frozenset({"name", "recipeIngredient", "ingredients", "recipeInstructions"})
_BREAK = re.compile(r"\s*\n\s*|<br\s*/?>|</(?:p|li)>", re.IGNORECASE)
_LONGEST_HEADING = 40


def recipe_record(thing: Thing, page: Page, is_subject: bool) -> Record:
    record: Record = {
        "name": name_of(thing.get("name")),
        "ingredients": list(_lines(thing.get("recipeIngredient") or thing.get("ingredients"))),
        "instructions": list(_lines(thing.get("recipeInstructions"))),
    }
    if is_subject:
        record["name"] = record["name"] or next(
            filter(None, map(text_in, page.root.iter("h1"))), ""
        )
        for name in _WORDS:
            if len(record[name]) < 2 and len(shown := shown_list(page, name)) > len(record[name]):
                record[name] = shown
    others = flat({key: value for key, value in thing.items() if key not in _READ_ABOVE})
    return {
        **{key: value for key, value in record.items() if value},
        **{key: value for key, value in others.items() if key not in record},
    }


def _lines(value: Any) -> Iterator[str]:
    """Yield the entries of a list, a text of lines, or steps in sections."""
    for each in as_list(value):
        if isinstance(each, list):
            yield from _lines(each)
        elif isinstance(each, dict):
            if inner := each.get("itemListElement"):
                yield from _lines(each.get("name") if isinstance(inner, list) else None)
                yield from _lines(inner)
            else:
                yield from _lines(each.get("text") or each.get("name") or each.get("description"))
        elif each is not None:
            yield from filter(None, map(plain, _BREAK.split(unescape(str(each)))))


def shown_list(page: Page, name: str) -> list[str]:
    """Return the entries under the heading of a recipe's list, or in an element named for it."""
    words, texts = _WORDS[name], page.texts
    other = next(each for key, each in _WORDS.items() if key != name)
    for element in page.root.iter("div", "ul", "ol", "section", "table"):
        names = f"{element.get('class', '')} {element.get('id', '')}"
        if words.search(names) and not other.search(names) and element in texts.spans:
            start, end = texts.spans[element]
            mixed = any(
                len(t) < _LONGEST_HEADING and other.match(t) for t in texts.strings[start:end]
            )
            if (
                page.regions[element] == "content"
                and not mixed
                and len(found := _entries([element])) > 1
            ):
                return found
    for number, text in enumerate(texts.strings):
        holder = texts.nodes[number].element
        if len(text) >= _LONGEST_HEADING or holder.tag == "a" or not words.search(text):
            continue
        found = _entries(_section(page, holder, other))
        if len(found) > 1 and page.regions[holder] == "content":
            return found
    return []


def _section(page: Page, heading: Element, other: re.Pattern[str]) -> list[Element]:
    """Return the siblings after a heading, up to the next of its rank or the other list's."""
    spans = page.texts.spans
    rank = next(
        (e.tag for e in (heading, *heading.iterancestors(*_HEADINGS)) if e.tag in _HEADINGS), "h6"
    )
    while (parent := heading.getparent()) is not None and spans[parent][1] - spans[heading][1] < 2:
        heading = parent
    section = []
    for sibling in heading.itersiblings():
        start, end = spans[sibling]
        first = page.texts.strings[start] if start < end else ""
        if "h1" <= sibling.tag <= rank or (len(first) < _LONGEST_HEADING and other.search(first)):
            break
        section.append(sibling)
    return section


def _entries(elements: list[Element]) -> list[str]:
    for tag in ("li", "tr", "p"):
        inner = (each for top in elements for each in top.iter(tag))
        found = [text_in(each) for each in inner if each.find(f".//{tag}") is None]
        if len(found := list(filter(None, found))) > 1:
            return found
    return []
