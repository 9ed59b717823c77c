"""Families of fields, such as counts and places, and what their values look like."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from wiescrapy.values.lexicon import meanings_in, meanings_of, words_of


class Family(NamedTuple):
    """A model weighs these; none decides alone."""

    meanings: str
    """Those of the lexicon that belong to it."""
    looks: tuple[str, ...] = ()
    length: int = 0
    """Of a usual value, in characters; 0 if there is no saying."""
    is_numeric: bool = False


FAMILIES = {
    "title": Family("title", (), 35),
    "prose": Family("description instructions ingredients", (), 150),
    "person": Family("author director cast", ("person",), 15),
    "maker": Family("company brand publisher developer seller source team", (), 14),
    "date": Family("date updated release expiry season", ("date", "age", "day"), 13),
    "time": Family("time", ("clock",), 8, True),
    "weekday": Family("weekday", (), 5),
    "year": Family("year", ("year",), 4, True),
    "age": Family("age", ("age", "date", "measure", "integer"), 10),
    "place": Family("location address country venue", ("street", "town"), 25),
    "rating": Family("rating", ("rating",), 3, True),
    "count": Family(
        "count reviews comments replies views likes posts topics votes citations pages episodes "
        "players points rooms bedrooms bathrooms parking quantity",
        ("integer", "count"), 5, True,
    ),
    "rank": Family("rank", ("integer",), 2, True),
    "code": Family("sku isbn gtin model", ("code",), 9),
    "word": Family(
        "category tags genre type format edition series status badge condition level color "
        "material language platform cuisine sex processor system engine fuel", (), 12,
    ),
    "stock": Family("availability delivery", ("stock",), 14),
    "money": Family("price salary fee tax", ("price",), 10, True),
    "discount": Family("discount", ("percent", "price"), 6, True),
    "phone": Family("phone", ("phone",), 14, True),
    "email": Family("email", ("email",), 20),
    "website": Family("website", ("url",), 20),
    "measure": Family(
        "size weight height length width area mileage duration limit memory storage screen "
        "experience", ("measure", "count"), 8, True,
    ),
    "": Family(""),
}  # fmt: skip
FAMILY_OF = {each: key for key, family in FAMILIES.items() for each in family.meanings.split()}
"""By meaning. These are the meanings that name a field."""


@lru_cache(maxsize=4096)
def head_of(name: str) -> str:
    """Return the meaning that says what a name's values are.

    >>> head_of("publication_date"), head_of("team name"), head_of("Preço"), head_of("wingspan")
    ('date', 'team', 'price', '')
    """
    words = list(words_of(name))
    if len(words) > 1 and words[-1] == "name" and words[-2] not in {"product", "item", "full"}:
        words.pop()
    for said in (meanings_of(name), *map(meanings_of, reversed(words)), meanings_in(name)):
        # `text` is too common in markup to be in the lexicon.
        if heads := [each for each in FAMILY_OF if each in said]:
            return heads[0]
    return "description" if words[-1:] in (["text"], ["content"]) else ""


def price_role(name: str) -> str:
    """Return `price` or `old_price` if a name means just that, and nothing for `unit_price`."""
    if head_of(name) != "price" and "former" not in meanings_of(name):
        return ""
    if "price" in meanings_of(name):
        return "price"
    others = [meanings_of(word) for word in words_of(name) if "price" not in meanings_of(word)]
    if all("current" in said for said in others):
        return "price"
    return "old_price" if all(said & {"former", "regular"} for said in others) else ""
