"""Finds the column that each of a user's fields means."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence

from wiescrapy.inputs.fields import Field
from wiescrapy.records.columns import Column
from wiescrapy.records.template import label_key
from wiescrapy.unlabelled.concepts import FAMILY_OF, head_of, price_role
from wiescrapy.unlabelled.matching import assign, chances, has_sign
from wiescrapy.values.lexicon import meanings_in, meanings_of, terms_of, words_of

LEAST_CHANCE = 0.3
"""Below this a field is left out."""

_ATTRIBUTES = {
    **dict.fromkeys(("link", "url", "href"), "link"),
    **dict.fromkeys(("image", "img", "picture", "photo", "thumbnail", "image url"), "image"),
}
_SURE = 0.6
_LEAST_WORTH = 0.04
_MOST_RATED = 250
_KEYS = {
    "title": ("name", "title", "headline"),
    "description": ("description", "text"),
    "date": ("date", "datePublished", "datePosted", "startDate"),
    "availability": ("availability",),
    "phone": ("telephone",),
    "instructions": ("instructions",),
    "rating": ("aggregateRating.ratingValue",),
    "reviews": ("aggregateRating.reviewCount", "aggregateRating.ratingCount"),
    "company": ("hiringOrganization",),
    "gtin": ("gtin",),
    "isbn": ("isbn", "gtin"),
}
"""The schema.org properties that a meaning may have, where their names do not say so."""


def find_fields(
    fields: Sequence[Field],
    columns: list[Column],
    defaults: Mapping[str, Column],
    marked: Container[str],
) -> dict[str, Column]:
    """Return the column of each field that has one. `defaults` is the table without `fields`.

    A field that is `marked` up needs no column, and gets one only if there is little doubt.
    """
    chosen = {f.name: c for f in fields if (c := _outright(f, columns, defaults)) is not None}
    wanted = {
        field.name: field.description
        for field in fields
        if field.name not in chosen and not field.column and not _is_special(field.name)
    }
    rated = sorted((c for c in columns if c.slots), key=lambda each: -each.worth)[:_MOST_RATED]
    pairs = chances(wanted, [column for column in columns if column in rated])

    def free() -> dict[tuple[str, Column], float]:
        return {
            (name, column): chance
            for (name, column), chance in pairs.items()
            if name not in chosen and column not in chosen.values()
            if name not in marked or chance >= _SURE
        }

    chosen |= assign(free(), LEAST_CHANCE)
    # The user says that the field is there, so among a list's few columns less will do.
    signed = {k: p for k, p in free().items() if not k[1].features["whole_page"] and has_sign(*k)}
    chosen |= assign(signed, LEAST_CHANCE / 2)
    for name in (name for name in wanted if name not in chosen and name not in marked):
        column = _labelled(name, columns) or defaults.get(name)
        if column is not None and column not in chosen.values():
            chosen[name] = column
    return chosen


def _is_special(name: str) -> bool:
    return name.lower() == "currency" or " ".join(terms_of(name)) in _ATTRIBUTES


def _outright(field: Field, columns: list[Column], defaults: Mapping[str, Column]) -> Column | None:
    """Return the column that has the very name, as its label or as what it is."""
    name = field.column or field.name
    if field.column and name in defaults:
        return defaults[name]
    role = price_role(name) or _ATTRIBUTES.get(" ".join(terms_of(name)))
    if by_role := next((each for each in columns if each.source.take == role), None):
        return by_role
    if field.column:
        return _labelled(name, columns)
    # On a whole page, a label such as "Name" or "Rating" is as often a form's or a review's.
    plain = [
        each
        for each in columns
        if not each.features.get("whole_page")
        or (head_of(name) != "title" and each.worth * each.features["filled"] >= _LEAST_WORTH)
    ]
    translated = (each for each in plain if each.slots and _translates(each.label, name))
    return _labelled(name, plain) or max(translated, key=_weight, default=None)


def _labelled(name: str, columns: list[Column]) -> Column | None:
    like = (each for each in columns if each.label and label_key(each.label) == label_key(name))
    return max(like, key=_weight, default=None)


def _weight(column: Column) -> float:
    return column.worth * len(column.values)


def _translates(label: str, name: str) -> bool:
    """Whether a label means all that a name does, and nothing else, as `Gewicht` does `weight`."""
    words = [meanings_of(word) & FAMILY_OF.keys() for word in words_of(name)]
    meant, said = frozenset().union(*words), meanings_in(label) & FAMILY_OF.keys()
    if not (words and all(words) and all(each & said for each in words)):
        return False
    is_spaced = all(term.isascii() or "а" <= term[0] <= "ї" for term in terms_of(label))
    unknown = [term for term in terms_of(label) if len(term) > 3 and not meanings_in(term)]
    is_explained = not (is_spaced and unknown) or bool(meanings_of(label))
    return is_explained and said - {"title", "count"} <= meant


def keys_for(fields: Sequence[Field], keys: Iterable[str]) -> dict[str, str]:
    """Return the key of a thing or of some JSON that each field means, if one plainly does."""
    chosen, keys = {}, list(keys)
    for field in fields:
        name = field.column or field.name
        terms, ranks = terms_of(name), dict[str, float]()
        for key in keys:
            steps = [terms_of(step) for step in key.split(".")]
            if key == name or terms == terms_of(key):
                ranks[key] = 0 if key == name else 1
            elif field.column:
                continue
            elif key in _KEYS.get(head_of(name), ()) and set(terms[1:]) <= {"count"}:
                ranks[key] = 2 + _KEYS[head_of(name)].index(key) / 10
            elif steps[0] == terms and key.endswith((".name", ".rendered", ".text", ".value")):
                ranks[key] = 3
            elif steps[-1] == terms and terms not in {("name",), ("id",)}:
                ranks[key] = 3 + len(steps)
            elif len(steps) == 1 and len(terms) == 1 and _means_the_same(name, key):
                ranks[key] = 9
        if ranks:
            chosen[field.name] = min(ranks, key=ranks.__getitem__)
    return chosen


def _means_the_same(name: str, key: str) -> bool:
    """As `preis` does for `price`, and `productName` for `title`."""
    if head_of(name) == "price":
        return price_role(name) == price_role(key) != ""
    is_plain = len([term for term in terms_of(key) if term not in {"product", "item"}]) == 1
    return is_plain and head_of(name) == head_of(key) not in {"", "sku", "count"}
