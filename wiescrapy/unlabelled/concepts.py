"""Common kinds of field: what users and pages call them, and what their values look like."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from wiescrapy.unlabelled.values import words_of


class Concept(NamedTuple):
    """A model weighs these; none decides alone."""

    names: str
    """What users call it."""
    cues: str = ""
    """Other words that pages put on or beside it."""
    kinds: tuple[str, ...] = ()
    length: int = 0
    """Of a usual value, in characters; 0 if there is no saying."""
    numeric: bool | None = None


_FORMER = "old was original list regular former previous"

CONCEPTS = {
    "title": Concept(
        "title name headline heading model product", "titel titre titulo название", (), 35, False
    ),
    "price": Concept(
        "price cost fee rent salary amount",
        "money preis prix precio prezzo цена 价格 sale current final now msrp",
        ("price",), 8, True,
    ),
    "old_price": Concept("", f"{_FORMER} compare strike before rrp msrp", ("price",), 8, True),
    "description": Concept(
        "description summary excerpt snippet abstract text quote body content",
        "desc teaser intro dek blurb overview beschreibung описание",
        (), 150, False,
    ),
    "author": Concept(
        "author writer director artist creator by",
        "byline autor auteur автор 作者",
        ("person",), 15, False,
    ),
    "company": Concept(
        "company brand manufacturer employer publisher vendor seller developer maker source team",
        "organization make marke hersteller бренд производитель by",
        (), 12, False,
    ),
    "date": Concept(
        "date published posted updated time age", "pub ago datum fecha дата", ("date", "age"), 12
    ),
    "year": Concept("year", "jahr año год", ("year",), 4, True),
    "place": Concept(
        "place location address city region town country",
        "adr addr street locality ort adresse lage адрес 地址",
        ("address",), 25,
    ),
    "rating": Concept("rating score", "stars rate average bewertung рейтинг", ("rating",), 3, True),
    "count": Concept(
        "reviews votes comments citations stars count views ratings episodes pages",
        "cited total num rating отзыв",
        ("integer",), 4, True,
    ),
    "rank": Concept("rank position", "pos index place", ("integer",), 2, True),
    "code": Concept(
        "sku code id isbn ean upc gtin mpn reference",
        "item article артикул код",
        ("code",), 9, True,
    ),
    "category": Concept(
        "category type genre tag cuisine kind topic section skill colour color material language",
        "cat subtitle badge chip",
        (), 12, False,
    ),
    "stock": Concept("stock availability available", "instock наличии", (), 10, False),
    "discount": Concept("discount saving", "off save percent скидка", ("percent",), 4, True),
    "phone": Concept("phone telephone tel", "call telefon телефон 电话", ("phone",), 14, True),
    "website": Concept("website site homepage web", "url www", ("url",), 20, False),
    "email": Concept("email mail", "", ("email",), 20, False),
    "measure": Concept(
        "size weight height length width area mileage duration distance economy",
        "km mi kg lb lbs cm ft sq m bytes kb mb min mpg км",
        ("measure",), 8, True,
    ),
    "steps": Concept(
        "instructions steps directions method", "preparation zubereitung bereiding", (), 150, False
    ),
    "ingredients": Concept("ingredients", "zutaten", (), 25),
    "": Concept(""),
}  # fmt: skip

_BY_NAME = {name: key for key, concept in CONCEPTS.items() for name in concept.names.split()}


@cache
def concept_of(name: str) -> str:
    """
    >>> concept_of("Old price"), concept_of("publication_date"), concept_of("wingspan")
    ('old_price', 'date', '')
    """
    words = list(words_of(name))
    if len(words) > 1 and words[-1] == "name":
        words.pop()  # as in `team name`
    for word in reversed(words):
        forms = (word, word.removesuffix("s"), f"{word}s")
        if concept := next((_BY_NAME[form] for form in forms if form in _BY_NAME), ""):
            is_former = concept == "price" and not set(_FORMER.split()).isdisjoint(words)
            return "old_price" if is_former else concept
    return ""
