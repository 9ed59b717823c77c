"""Joins columns that are one field, which the markup of some records puts in another place."""

from __future__ import annotations

from collections.abc import Iterator, Set
from itertools import combinations

from wiescrapy.records.columns import Column
from wiescrapy.records.features import Features, looks_of_values
from wiescrapy.records.models import MODELS
from wiescrapy.records.parts import Part
from wiescrapy.records.template import label_key
from wiescrapy.unlabelled.concepts import FAMILY_OF
from wiescrapy.values.lexicon import meanings_in, terms_of
from wiescrapy.values.looks import looks_of
from wiescrapy.values.shapes import shape_of_text

_MOST_COMPARED = 120
_LEAST_CHANCE = 0.35
_COMPARED = ("heading", "linked", "digits", "unseen", "position", "bold", "struck", "paragraph")


def merge(columns: list[Column], rows: int) -> list[Column]:
    """Return the columns, each with its gaps filled from those that are likely the same field."""
    pairs = list(merge_candidates(columns, rows))
    chances = MODELS["same"].predict([features for *_, features in pairs])
    merged_into: dict[Column, Column] = {}

    def home(column: Column) -> Column:
        return home(merged_into[column]) if column in merged_into else column

    for chance, (one, other, _) in sorted(zip(chances, pairs, strict=True), key=lambda p: -p[0]):
        small, large = sorted((home(other), home(one)), key=lambda each: len(each.values))
        if chance >= _LEAST_CHANCE and large.values.keys().isdisjoint(small.values):
            merged_into[small] = large
            # A label that many records lack, such as "On sale:", is not the field's name.
            large.label = (
                large.label if small.label or 3 * len(small.values) < len(large.values) else ""
            )
            large.sources = large.sources + small.sources
            large.values = dict(sorted((large.values | small.values).items()))
            large.features |= looks_of_values(large, rows)
    return [column for column in columns if column not in merged_into]


def merge_candidates(columns: list[Column], rows: int) -> Iterator[tuple[Column, Column, Features]]:
    """Yield the pairs of columns that no record has both of, and that no label tells apart."""
    gapped = [c for c in columns if len(c.values) < rows and not c.features["boilerplate"]]
    gapped.sort(key=lambda column: column.features.get("to_heading", -len(column.values)))
    sets = {column: _sets(column) for column in gapped[:_MOST_COMPARED]}
    for one, other in combinations(sets, 2):
        are_named = one.label and other.label and label_key(one.label) != label_key(other.label)
        if not are_named and one.values.keys().isdisjoint(other.values):
            shared = {name: _overlap(each, sets[other][name]) for name, each in sets[one].items()}
            yield one, other, shared | _differences(one, other, rows)


def _sets(column: Column) -> dict[str, Set[object]]:
    texts, words, slots = column.sample(), column.words, column.slots
    said = " ".join([column.label, words["own"], words["lead"], words["trail"], words["icon"]])
    return {
        "label": set(terms_of(column.label)),
        "markup": set(terms_of(words["own"])),
        "near": set(terms_of(f"{words['own']} {words['near']}")),
        "meanings": meanings_in(said) & FAMILY_OF.keys(),
        "context": set(terms_of(f"{words['lead']} {words['trail']} {words['value']}")),
        "icon": set(terms_of(words["icon"])),
        "href": set(terms_of(words["href"])),
        "tags": {(depth, slot.tag) for depth, slot in enumerate(slots[::-1][:3])},
        "element": set(enumerate(_path_of(column.parts[0]).split("/")[::-1][:3])),
        "ancestors": {slot.number for slot in slots},
        "looks": {look for text in texts for look in looks_of(text)},
        "shapes": set(map(shape_of_text, texts)),
        "values": set(map(str, column.values.values())),
    }


def _path_of(part: Part) -> str:
    return part.page.class_paths[part.page.texts.holder(part.start, part.end)]


def _overlap(first: Set[object], second: Set[object]) -> float:
    """Return the share in common, or -1 if neither has any."""
    return len(first & second) / len(first | second) if first or second else -1


def _differences(one: Column, other: Column, rows: int) -> Features:
    first, second = one.features, other.features
    lengths = sorted((first["length"], second["length"]))
    return {
        "whole_page": first["whole_page"],
        "length_ratio": lengths[0] / lengths[1],
        "shorter": lengths[0],
        "together": (len(one.values) + len(other.values)) / rows,
        "fewer": min(len(one.values), len(other.values)),
        "lists": one.is_list + other.is_list,
        "constant": first["constant"] + second["constant"],
        "twins": max(first["twins"], second["twins"]),
        "nested": one.slots[-1] in other.slots or other.slots[-1] in one.slots,
        **{f"{name}_differs": abs(first[name] - second[name]) for name in _COMPARED},
    }
