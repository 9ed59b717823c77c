"""How well a name, such as `author`, fits a column: by its label, its markup and its values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import log

from wiescrapy.records.columns import Column
from wiescrapy.records.features import Features
from wiescrapy.records.models import MODELS
from wiescrapy.unlabelled.concepts import FAMILIES, FAMILY_OF, head_of
from wiescrapy.values.lexicon import meanings_in, meanings_of, terms_of
from wiescrapy.values.numbers import read_number

PLACES = ("label", "lead", "trail", "value", "own", "near", "icon", "href")
"""Where a page says what a column is."""

_SAID_OUTRIGHT = ("label", "lead", "trail", "value", "own", "icon")
_BEST_RATING = 100
_VAGUE = frozenset({"count", "number", "name", "of", "the", "total"})
_OF_THE_COLUMN = (
    *("whole_page", "heading", "linked", "bold", "time", "paragraph", "unseen", "boilerplate"),
    *("struck", "aside", "control", "position", "filled", "distinct", "constant", "length"),
    *("words", "digits", "numbers", "counts_up", "capitals", "lower", "sentence", "commas"),
    *("entries", "typed", "labelled", "led", "relative_length", "crowd", "twins", "in_title"),
    *("share_of_title", "in_head", "from_heading", "is_summary", "earlier_long", "in_json_ld"),
    *("earlier_heading", "earlier_is_date", "earlier_is_integer", "is_person", "is_control"),
    *("is_date", "is_price", "is_integer", "is_percent", "group_heading", "under_label"),
    *("below_top_heading", "longer", "earlier_text", "earlier_link", "main_link", "in_link"),
)
_BY_FAMILY = {
    "title": ("below_top_heading", "heading", "main_link", "earlier_text", "length", "distinct"),
    "prose": ("length", "longer", "heading", "linked", "earlier_text", "sentence"),
    "person": ("is_person", "distinct", "earlier_text", "main_link", "heading"),
    "word": ("distinct", "entries", "length", "linked"),
}


class _Name:
    def __init__(self, name: str, description: str) -> None:
        terms = [term for term in terms_of(name) if term not in _VAGUE] or list(terms_of(name))
        whole = meanings_of(name) & FAMILY_OF.keys()
        self.words = [(term, meanings_of(term) | whole) for term in terms]
        self.head = head_of(name) or head_of(" ".join(terms_of(description)[:4][::-1]))
        self.family = FAMILY_OF.get(self.head, "")
        self.meanings = meanings_in(name) | {self.head} - {""}
        self.described = {term for term in terms_of(description) if len(term) > 3}
        self.is_plural = name.endswith("s")


@lru_cache(maxsize=4096)
def said_in(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """Return the terms and the meanings of a label, or of some names in markup."""
    return frozenset(terms_of(text)), meanings_in(text)


def words_at(column: Column, place: str) -> str:
    return column.label if place == "label" else column.words.get(place, "")


def pair_features(name: str, columns: Sequence[Column], description: str = "") -> list[Features]:
    """Return the features of a name's pairing with each column."""
    wanted = _Name(name, description)
    rows = [_features(wanted, column) for column in columns]
    for key in ("said", "evidence"):
        best = max((row[key] for row in rows), default=0)
        for row in rows:
            row[f"{key}_below_best"] = best - row[key]
    looking = 0.0
    for row, column in zip(rows, columns, strict=True):
        row["earlier_alike"] = looking
        looking += row["looks_right"] > 0.5 and column.worth > 0.1
    for row in rows:
        row["all_alike"] = looking
    return rows


def _features(name: _Name, column: Column) -> Features:
    looks, family = column.features, FAMILIES[name.family]
    row = {key: looks[key] for key in _OF_THE_COLUMN if looks.get(key)}
    matched, others, kin = set[str](), 0, 0
    for place in PLACES:
        terms, meanings = said_in(words_at(column, place))
        if not terms:
            continue
        hits = {t for t, meant in name.words if t in terms or not meanings.isdisjoint(meant)}
        if place == "label":
            hits |= {t for t, _ in name.words if any(_is_short_for(each, t) for each in terms)}
        if place in {"label", "lead"} and name.family in {"person", "maker"} and "by" in meanings:
            row["after_by"] = 1
        row[f"in_{place}"] = len(hits) / (len(name.words) or 1)
        if place in {"label", "lead", "own"} and name.described:
            row[f"in_{place}"] = max(row[f"in_{place}"], len(name.described & terms) / len(terms))
        fields = meanings & FAMILY_OF.keys() - name.meanings
        if place in _SAID_OUTRIGHT:
            matched |= hits
            kin += any(FAMILY_OF[each] == name.family for each in fields)
            others += bool(fields) and not hits
        if place == "label":
            known = (t in dict(name.words) or name.meanings & meanings_in(t) for t in terms)
            is_whole = not name.meanings.isdisjoint(meanings_of(column.label))
            row["label_explained"] = is_whole or sum(map(bool, known)) / len(terms)
            row["label_names_more"] = len(fields) * (not is_whole)
        if ("last" in meanings or "updated" in meanings) and place in {
            "label",
            "lead",
            "own",
            "near",
        }:
            row["later"] = 1 if name.meanings & {"last", "updated"} else -1
    said = max(len(matched) / (len(name.words) or 1), row.get("in_label", 0))
    looks_right = max((looks.get(f"is_{each}", 0) for each in family.looks), default=0)
    is_typed = bool(family.looks) and name.family not in {"person", "place", "code", "stock"}
    return row | {
        f"family_{name.family}": 1,
        "said": said,
        "evidence": said + 0.5 * row.get("in_near", 0) + 0.5 * looks_right + 0.3 * bool(kin),
        "kin_said": kin,
        "others_said": others,
        "looks_right": looks_right,
        "looks_wrong": (1 - looks_right) if is_typed else looks["typed"],
        "lacks_digits": family.is_numeric and not looks["digits"],
        "too_long": log(looks["length"] / family.length) if family.length else 0,
        "name_words": len(name.words),
        "is_common": name.head in {"title", "description", "author", "date", "category"},
        "plural_list": name.is_plural and column.is_list,
        "worth": column.worth,
        # Trees find these pairs of a name and a look only with far more examples.
        **{f"{name.family}_{key}": looks.get(key, 0) for key in _BY_FAMILY.get(name.family, ())},
    }


def _is_short_for(word: str, name: str) -> bool:
    """As `qty` is for `quantity`."""
    letters = iter(name)
    return 2 < len(word) < 6 and name[:1] == word[0] and all(each in letters for each in word)


def chances(names: Mapping[str, str], columns: Sequence[Column]) -> dict[tuple[str, Column], float]:
    """Return the chance of each pairing. `names` has each name's description, if any."""
    pairs = [(name, column) for name in names for column in columns]
    rows = [row for name, text in names.items() for row in pair_features(name, columns, text)]
    rated = zip(pairs, MODELS["names"].predict(rows), strict=True)
    return {pair: chance for pair, chance in rated if not _is_false(*pair)}


def _is_false(name: str, column: Column) -> bool:
    """Whether the values rule a name out, whatever the markup says."""
    family, features = FAMILY_OF.get(head_of(name), ""), column.features
    if family == "rating" and features["digits"]:
        # The count of reviews often stands inside the stars' element.
        return any((read_number(text) or 0) > _BEST_RATING for text in column.sample(24))
    if family == "year":
        return not (features.get("is_year") or features.get("is_date"))
    return family in {"place", "person"} and features.get("is_price", 0) > 0.5


def has_sign(name: str, column: Column) -> bool:
    """Whether the page's words or a column's look bear a name out, or it is one that needs none."""
    row = _features(_Name(name, ""), column)
    return bool(
        row["said"] or row["looks_right"] > 0.5 or (row["is_common"] and not row["others_said"])
    )


def assign(rated: Mapping[tuple[str, Column], float], least: float) -> dict[str, Column]:
    """Give names their columns, one each. A pair counts by how far it beats the rivals of both."""
    free = {pair: chance for pair, chance in rated.items() if chance >= least}
    chosen: dict[str, Column] = {}

    def margin(pair: tuple[str, Column]) -> float:
        others = [
            p for (name, column), p in free.items() if name == pair[0] and column is not pair[1]
        ]
        return free[pair] - max(others, default=0) / 2

    while free:
        name, column = max(free, key=margin)
        chosen[name] = column
        free = {pair: p for pair, p in free.items() if pair[0] != name and pair[1] is not column}
    return chosen
