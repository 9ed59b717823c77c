"""Finds the column that a name such as `price` means, by its label, markup and values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from wiescrapy.unlabelled.columns import Column
from wiescrapy.unlabelled.models import MODELS
from wiescrapy.unlabelled.values import words_of

LEAST_PROBABILITY = 0.2
"""Below this a name gets no column. Several forms of one value share a field's probability."""
_STEM = 5


class Concept(NamedTuple):
    """A common kind of field. The model weighs these; none decides alone."""

    names: str
    """What users call it."""
    cues: str = ""
    """Other words that pages put on or beside it."""
    kinds: tuple[str, ...] = ()


CONCEPTS = {
    "title": Concept("title name headline heading model product", "titel titre titulo название"),
    "price": Concept(
        "price cost fee rent salary amount msrp",
        "money preis prix precio prezzo цена 价格 sale current final",
        ("price",),
    ),
    "old_price": Concept(
        "old was original list regular former previous", "compare strike before rrp", ("price",)
    ),
    "description": Concept(
        "description summary excerpt snippet abstract text quote body content",
        "desc teaser intro dek blurb overview beschreibung описание",
    ),
    "author": Concept(
        "author writer director artist creator by", "byline autor auteur автор 作者", ("person",)
    ),
    "company": Concept(
        "company brand manufacturer employer publisher vendor seller developer maker source team",
        "organization make marke hersteller бренд производитель",
    ),
    "date": Concept(
        "date published posted updated time age", "pub ago datum fecha дата", ("date", "age")
    ),
    "year": Concept("year", "jahr año год", ("year",)),
    "place": Concept(
        "place location address city region town area",
        "adr addr street locality ort adresse lage адрес 地址",
        ("address",),
    ),
    "rating": Concept("rating score", "stars rate average bewertung рейтинг", ("rating",)),
    "count": Concept(
        "reviews votes comments citations stars count views ratings",
        "cited total num отзыв",
        ("integer",),
    ),
    "rank": Concept("rank position number", "pos rnk index", ("integer",)),
    "code": Concept(
        "sku code id isbn ean upc gtin mpn reference", "item article артикул код", ("code",)
    ),
    "category": Concept(
        "category type genre tag cuisine kind topic section skill", "cat subtitle badge chip"
    ),
    "stock": Concept("stock availability available", "instock наличии"),
    "discount": Concept("discount saving", "off save percent скидка", ("percent",)),
    "phone": Concept("phone telephone tel", "call telefon телефон 电话", ("phone",)),
    "website": Concept("website site homepage web", "url www", ("url",)),
    "email": Concept("email mail", "", ("email",)),
    "measure": Concept(
        "size weight height length width mileage duration distance engine",
        "km mi kg lb lbs cm ft bytes kb mb min км",
        ("measure",),
    ),
    "steps": Concept("instructions steps directions method", "preparation zubereitung"),
    "ingredients": Concept("ingredients", "zutaten"),
}


def _stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset([word.removesuffix("s")[:_STEM] for word in words])


@cache
def concept_of(name: str) -> str:
    """
    >>> concept_of("Old price"), concept_of("publication_date"), concept_of("wingspan")
    ('old_price', 'date', '')
    """
    words = [word.removesuffix("s") for word in words_of(name)]
    if len(words) > 1 and words[-1] == "name":
        words.pop()  # as in `team name`
    for word in reversed(words):
        for concept, (names, _, _) in CONCEPTS.items():
            if concept != "old_price" and {word, f"{word}s"} & set(names.split()):
                former = concept == "price" and set(words) & set(
                    CONCEPTS["old_price"].names.split()
                )
                if word == "rating" and name.lower().endswith("s"):
                    return "count"
                return "old_price" if former else concept
    return ""


@cache
def _vocabulary(concept: str) -> frozenset[str]:
    names, cues, _ = CONCEPTS.get(concept, Concept(""))
    return _stems(f"{names} {cues}".split())


def pair_features(names: Sequence[str], columns: Sequence[Column]) -> list[list[dict[str, float]]]:
    """Return, for each name, the features of its pairing with each column."""
    places = [_places(column) for column in columns]
    return [_features(name, columns, places) for name in names]


def _places(column: Column) -> dict[str, frozenset[str]]:
    short = [words_of(text) for text in column.sample(4) if len(text) < 40]
    return {
        "label": _stems(words_of(column.label)),
        "lead": _stems(words_of(column.lead)),
        "unit": _stems(words_of(" ".join((column.trail, *column.source.marks)))),
        "own": _stems(column.own_words),
        "near": _stems(column.near_words),
        "value": _stems(set.intersection(*map(set, short)) if short else ()),
    }


def _features(
    name: str, columns: Sequence[Column], places: list[dict[str, frozenset[str]]]
) -> list[dict[str, float]]:
    concept = concept_of(name)
    stems, vocabulary = _stems(words_of(name)), _vocabulary(concept)
    kinds = CONCEPTS[concept].kinds if concept else ()
    rows = []
    for column, words in zip(columns, places, strict=True):
        row = column.features | {f"wants_{concept}": 1}
        named = related = 0.0
        for place, found in words.items():
            if found:
                row[f"name_in_{place}"] = share = len(stems & found) / (len(stems) or 1)
                row[f"concept_in_{place}"] = akin = not vocabulary.isdisjoint(found)
                weight = 0.4 if place == "near" else 1
                named, related = max(named, weight * share), max(related, weight * akin)
        label = words["label"] or words["lead"]
        row["is_the_label"] = len(stems & label) / (len(stems | label) or 1)
        row["other_label"] = bool(words["label"]) and (stems | vocabulary).isdisjoint(
            words["label"]
        )
        row["named"], row["related"] = named, related
        row["kind"] = max([row.get(f"is_{kind}", 0) for kind in kinds], default=-1)
        row["former_as_wanted"] = row["former"] == (concept == "old_price")
        if concept == "title":
            row["kind"] = min(1, row["heading"] / 4 + row["linked"] / 2) * row["distinct"]
        fit = named + related + max(row["kind"], 0) + row["is_the_label"]
        row["fit"] = fit * (1 - row["constant"] / 2) * (0.5 + row["filled"] / 2)
        rows.append(row)
    for measure in ("fit", "named", "kind"):
        best = max((row[measure] for row in rows), default=0)
        earlier = 0
        for row in rows:
            row[f"below_best_{measure}"] = best - row[measure]
            row[f"earlier_best_{measure}"] = earlier
            earlier += row[measure] >= 0.9 * best and not row["cut"] and not row["blocks"]
    return rows


def assign(
    names: Sequence[str], columns: Sequence[Column], least: float = LEAST_PROBABILITY
) -> dict[str, Column]:
    """Give each name its likeliest column, if it has a likely one, the surest pairs first."""
    rows = [row for each in pair_features(names, columns) for row in each]
    pairs = [(name, column) for name in names for column in columns]
    scored = zip(MODELS["fields"].predict(rows), pairs, strict=True)
    chosen: dict[str, Column] = {}
    for probability, (name, column) in sorted(scored, key=lambda each: -each[0]):
        if probability < least:
            break
        if name not in chosen and not any(_same_text(column, other) for other in chosen.values()):
            chosen[name] = column
    return {name: chosen[name] for name in names if name in chosen}


def _same_text(first: Column, second: Column) -> bool:
    one, other = first.source, second.source
    if one.cut in {"first", "second", "last"} and other.cut in {"first", "second", "last"}:
        return first is second
    return (one.slot, one.kind) == (other.slot, other.kind)
