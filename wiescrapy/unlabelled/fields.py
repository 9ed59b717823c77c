"""Finds the column that a name such as `price` means, by its label, markup and values.

A name's columns compete in a softmax with the choice of none. The weights are fitted.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from math import log, log1p

from wiescrapy.unlabelled.columns import Column
from wiescrapy.unlabelled.concepts import CONCEPTS, concept_of
from wiescrapy.unlabelled.models import WEIGHTS, odds
from wiescrapy.unlabelled.values import NUMBER, words_of

LEAST_PROBABILITY = 0.12
"""Below this a name gets no column. Several forms of one value share a field's probability."""

_STEM = 7
_FORM = (
    *("filled", "distinct", "constant", "hidden", "boilerplate", "aside", "control", "loose_edge"),
    *(
        "holds_label",
        "holds_constant",
        "holds_bar",
        "cuts_at_bar",
        "brackets",
        "take_each",
        "take_own",
        "cut_label",
    ),
    *("cut_affixes", "cut_number", "cut_split", "cut_first", "cut_second", "cut_last", "in_head"),
    *("in_json_ld", "bare_text", "classed", "length_spread"),
)
_BY_CONCEPT = ("linked", "in_title", "position", "take_each", "cut", "distinct", "sentence")
_TELLING_KINDS = {(kind,) for kind in ("phone", "email", "url", "year", "date", "percent", "code")}
_CENTS = re.compile(r"[.,]\d\d?$")


def _stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset([word.removesuffix("s")[:_STEM] for word in words])


def _terms(name: str) -> frozenset[str]:
    return _stems([*words_of(name), *re.findall(r"\d+", name)])


@cache
def _vocabulary(concept: str) -> frozenset[str]:
    return _stems(f"{CONCEPTS[concept].names} {CONCEPTS[concept].cues}".split())


@lru_cache(maxsize=4096)
def _concepts_named(words: frozenset[str]) -> frozenset[str]:
    return frozenset(key for key, each in CONCEPTS.items() if words & _stems(each.names.split()))


class _Described:
    """What is known of a column whatever the name."""

    def __init__(self, column: Column, prices: list[dict[int, float]]) -> None:
        self.column, features = column, column.features
        short = [set(words_of(text)) for text in column.sample(4) if len(text) < 40]
        self.words = {
            "label": _terms(column.label),
            "lead": _stems(words_of("" if column.label else column.lead)),
            "unit": _stems(words_of(" ".join((column.trail, *column.source.marks)))),
            "own": _stems(column.own_words),
            "near": _stems(column.near_words - column.own_words),
            "value": _stems(set.intersection(*short) if short else ()),
        }
        self.form = {name: features[name] for name in _FORM if features.get(name)} | {
            "score": log(column.score + 0.005),
            "blocks": min(features["blocks"], 2),
            "crowd": log1p(features["unlabelled_crowd"]),
            "twins": features["twins"] > 2,
            "from_h1": log1p(abs(features.get("from_h1", 0))),
        }
        own = _amounts(column) if prices and features["digits"] > 0.3 else {}
        ratios = [own[row] / other[row] for other in prices for row in own.keys() & other.keys()]
        # A former price is a little above another; an instalment or a saving is far below.
        self.dearer = any(1 < ratio < 4 for ratio in ratios) - any(0.25 < r < 1 for r in ratios)
        self.slight = any(ratio < 0.25 for ratio in ratios)


def _amounts(column: Column) -> dict[int, float]:
    found = {}
    for row, value in list(column.values.items())[:12]:
        if isinstance(value, str) and len(numbers := NUMBER.findall(value[:40])) == 1:
            found[row] = float(re.sub(r"\D", "", _CENTS.sub("", numbers[0])) or 0) + 0.5
    return found


def _described(columns: Sequence[Column]) -> Callable[[Column], _Described]:
    priced = [c for c in columns if c.features.get("is_price", 0) > 0.5 and not c.source.cut]
    prices = [_amounts(column) for column in priced[:6]]
    return cache(lambda column: _Described(column, prices))


def pair_features(names: Sequence[str], columns: Sequence[Column]) -> list[list[dict[str, float]]]:
    """Return, for each name, the features of its pairing with each column."""
    described = _described(columns)
    return [[_features(name, described(column)) for column in columns] for name in names]


def _features(name: str, described: _Described) -> dict[str, float]:
    key = concept_of(name)
    concept, looks = CONCEPTS[key], described.column.features
    stems, vocabulary = _terms(name), _vocabulary(key)
    row = dict(described.form)
    for place, found in described.words.items():
        if found:
            row[f"name_in_{place}"] = len(stems & found) / (len(stems) or 1)
            row[f"concept_in_{place}"] = not vocabulary.isdisjoint(found)
    if label := described.words["label"]:
        row["is_the_label"] = stems == label
        row["shortened"] = any(_is_short_for(word, name.lower()) for word in label - stems)
        row["other_label"] = (stems | vocabulary).isdisjoint(label) and not row["shortened"]
    named = _concepts_named(described.words["own"] | label)
    row["other_concept"] = bool(named) and key not in named and key != "old_price"
    if concept.kinds:
        row["kind"] = kind = max([looks.get(f"is_{each}", 0) for each in concept.kinds])
        row["kind_missing"] = concept.numeric is not False and 1 - kind
        row["earlier_of_kind"] = kind * log1p(looks.get(f"earlier_is_{concept.kinds[0]}", 0))
    if concept.length:
        row["too_short"] = max(0, log(concept.length / looks["length"]) - 0.5)
        row["too_long"] = max(0, log(looks["length"] / concept.length) - 0.5)
    if concept.numeric is not None:
        row["digits_wanted" if concept.numeric else "digits_unwanted"] = min(1, 3 * looks["digits"])
    typed = (
        looks.get(f"is_{k}", 0) for k in ("price", "date", "age", "url") if k not in concept.kinds
    )
    row["other_kind"] = max(typed) if key else 0
    if key in {"price", "old_price"}:
        sign = 1 if key == "old_price" else -1
        row |= {"former": sign * looks["former"], "dearer": sign * described.dearer}
        row["slight"] = described.slight
    group = "title" if key == "title" else "numeric" if concept.numeric else "other"
    row[f"{group}:heading"] = looks["heading"] / 6
    row[f"{group}:h1"] = looks["heading"] == 6
    row[f"{group}:earlier_text"] = log1p(looks["earlier_length"])
    row |= {f"{group}:{each}": looks[each] for each in _BY_CONCEPT if looks.get(each)}
    row["plural_list"] = name.endswith("s") and not concept.numeric and looks["entries"] > 1
    row[f"{key}:constant"] = looks["constant"]
    row[f"{key}:entries"] = looks["entries"] > 1
    row[f"{key}:counts_up"] = looks["counts_up"]
    if concept.numeric:
        is_bare = looks["digits"] > 0.7 and not looks.get("is_price")
        row[f"{key}:only_digits"] = is_bare and not (looks["cut"] and key.endswith("price"))
        row[f"{key}:cut"] = looks["cut"]
        row["numeric:words"] = min(looks["words"] - 1, 3)
    row["labelled_piece"] = bool(label) and looks["cut"]
    row["label_and_name"] = bool(label & stems) and not looks["holds_label"] and looks["filled"]
    row["known_concept"] = bool(key)
    row["bias"] = 1
    return row


def _is_short_for(word: str, name: str) -> bool:
    """As `qty` is for `quantity`."""
    letters = iter(name)
    return 1 < len(word) < 5 and name[:1] == word[0] and all(each in letters for each in word)


def is_possible(name: str, row: dict[str, float]) -> bool:
    """A name that says what its values look like, or that is unknown, needs a sign on the page."""
    concept = CONCEPTS[concept_of(name)]
    if row.get("is_the_label") and (row.get("cut_number") or row.get("cut_affixes")):
        return False  # what the site puts under that very label is the value, whole
    if concept.numeric and row["digits_wanted"] == 0 and not row.get("kind"):
        return bool(row.get("name_in_label"))
    if concept.length and concept.kinds[:1] not in _TELLING_KINDS:
        return True
    signs = (value for key, value in row.items() if key.startswith(("name_in", "concept_in")))
    return bool(row.get("kind") or row.get("shortened") or any(signs))


def assign(
    names: Sequence[str],
    columns: Sequence[Column],
    least: float = LEAST_PROBABILITY,
    allows: Callable[[Column, str], bool] | None = None,
) -> dict[str, Column]:
    """Give each name its likeliest column, if it has a likely one, the surest pairs first."""
    described = _described(columns)
    chances: dict[str, dict[Column, float]] = {name: {} for name in names}
    for name in names:
        for column in columns:
            if allows is None or allows(column, name):
                row = _features(name, described(column))
                if is_possible(name, row):
                    chances[name][column] = odds(WEIGHTS["fields"], row)
    chosen: dict[str, Column] = {}
    while chances := {name: each for name, each in chances.items() if each and name not in chosen}:
        shares = {
            name: max(each.values()) / (1 + sum(each.values())) for name, each in chances.items()
        }
        name = max(shares, key=shares.__getitem__)
        if shares[name] < least:
            break
        taken = chosen[name] = max(chances[name], key=chances[name].__getitem__)
        chances = {
            other: {column: odd for column, odd in each.items() if not _same_text(column, taken)}
            for other, each in chances.items()
        }
    return {name: chosen[name] for name in names if name in chosen}


def _same_text(first: Column, second: Column) -> bool:
    one, other = first.source, second.source
    if not (one.cut or other.cut) and first.sample(3) == second.sample(3):
        return True
    if one.cut in {"first", "second", "last"} and other.cut in {"first", "second", "last"}:
        return first is second
    return (one.slot, one.kind) == (other.slot, other.kind)
