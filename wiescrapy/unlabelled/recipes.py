"""A recipe as a record. Lists that its markup lacks are read from the page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice
from typing import Any

from wiescrapy.page import Element, Page, collapse, text_in, text_nodes
from wiescrapy.page.data import Thing, read_json
from wiescrapy.records import Record, as_list
from wiescrapy.unlabelled.things import flat, name_of, plain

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
_BULLET = re.compile(r"^(?:[-–•*·▢,] +|\u200b+)|\u200b+$")
_NUMBERED = re.compile(r"[^\W\d]* ?\d+[.:]?")
_DOUBLE_BRACKETS = re.compile(r"\(\(([^()]*)\)\)")
_QUANTITY = re.compile(r"\W{0,2}[\d¼-¾⅐-⅞][\d¼-¾⅐-⅞/.,–-]* ?[^\W\d]")
_UNIT = re.compile(
    r"[\d¼-¾⅐-⅞] ?(?:k?g|gr|[mcd]l|cups?|tbsps?|tsps?|tablespoons?|teaspoons?|oz|ounces?|EL|TL)\b"
)
_LONGEST_HEADING, _MOST_HEADINGS_TRIED = 40, 10
_LONGEST_INGREDIENT = 120


def recipe_record(thing: Thing, page: Page, is_subject: bool) -> Record:
    record: Record = {
        "name": name_of(thing.get("name")),
        "ingredients": list(_lines(thing.get("recipeIngredient") or thing.get("ingredients"))),
        "instructions": list(_lines(thing.get("recipeInstructions"))),
    }
    if is_subject:
        # Some sites give their <title> as the name, or none.
        heading = next(filter(None, map(text_in, page.root.iter("h1"))), "")
        is_title = len(heading) > 8 and re.match(rf"{re.escape(heading)} [-–|] ", record["name"])
        record["name"] = heading if is_title else record["name"] or heading
        for name in _WORDS:
            if len(record[name]) < 2:
                shown, marked = shown_list(page, name), "".join("".join(record[name]).split())
                # The page may divide into entries what the markup runs together.
                pieces = [entry for entry in shown if "".join(entry.split())[:-1] in marked]
                if not marked or 5 * len("".join(pieces)) > 4 * len(marked):
                    record[name] = pieces or shown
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
                text = each.get("text") or each.get("description")
                name = name_of(each.get("name"))
                # A step's name is its heading, unless it merely repeats its text or numbers it.
                repeats = name_of(text).startswith(name.rstrip(". …")) or _NUMBERED.fullmatch(name)
                yield from _lines([None if text and repeats else name, text])
        elif (
            isinstance(each, str)
            and each.startswith("[")
            and isinstance(data := read_json(each), list)
        ):
            yield from _lines(data)
        elif each is not None:
            for line in map(plain, _BREAK.split(unescape(str(each)))):
                if line := _DOUBLE_BRACKETS.sub(r"(\1)", _BULLET.sub("", line)):
                    yield line


def shows_recipe(page: Page) -> bool:
    """Whether a page lists ingredients, measured as cooks do."""
    if (
        sum([len(t) < _LONGEST_INGREDIENT and bool(_UNIT.search(t)) for t in page.texts.strings])
        < 2
    ):
        return False
    ingredients = shown_list(page, "ingredients")
    return sum(bool(_UNIT.search(each)) for each in ingredients) > 1 and bool(
        shown_list(page, "instructions")
    )


def shown_list(page: Page, name: str) -> list[str]:
    """Return a recipe's `ingredients` or `instructions` as the page shows them."""
    if found := _named_list(page, name):
        return found
    blocks = _measured_lists(page)
    if name == "ingredients" or not blocks:
        return [entry for block in blocks for entry in _entries([block])]
    # With no heading, the steps are what follows the ingredients.
    last = blocks[-1]
    while last.getnext() is None and (parent := last.getparent()) is not None:
        last = parent
    return _entries(list(last.itersiblings()))


def _measured_lists(page: Page) -> list[Element]:
    """Return the lists whose entries mostly begin with a quantity."""
    found = []
    for block in page.root.iter("ul", "p", "table"):
        start, end = page.texts.spans.get(block, (0, 0))
        if end - start > 1 and any(map(_UNIT.search, page.texts.strings[start:end])):
            entries = _entries([block])
            measured = [e for e in entries if len(e) < _LONGEST_INGREDIENT and _QUANTITY.match(e)]
            if 2 * len(measured) >= len(entries) > 1 and page.regions[block] == "content":
                found.append(block)
    return found


def _named_list(page: Page, name: str) -> list[str]:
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
    headings = (
        node.element
        for node, text in zip(texts.nodes, texts.strings, strict=True)
        if len(text) < _LONGEST_HEADING and node.element.tag != "a" and words.search(text)
    )
    for holder in islice(headings, _MOST_HEADINGS_TRIED):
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
    """Return the items, rows or lines of some elements: whichever hold the most text."""
    best: list[str] = []
    for tag in ("li", "tr", "p"):
        inner = [
            each for top in elements for each in top.iter(tag) if each.find(f".//{tag}") is None
        ]
        lines = (_split_lines(each) if tag == "p" else [text_in(each)] for each in inner)
        found = [text for each in lines for line in each if (text := _BULLET.sub("", line))]
        if len(found) > 1 and len("".join(found)) > 3 * len("".join(best)):
            best = found
    return best


def _split_lines(paragraph: Element) -> list[str]:
    lines = [paragraph.text or ""]
    for child in paragraph:
        if child.tag == "br":
            lines.append("")
        lines[-1] += "".join(node.text for node in text_nodes(child)) + (child.tail or "")
    return list(map(collapse, lines))
