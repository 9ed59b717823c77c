"""From examples to a model: checking them, placing their values, and training."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.wrapper.conversion import check_type, settle_type
from wiescrapy.wrapper.examples import Example, Record, tidy_records
from wiescrapy.wrapper.learning.alignment import Placed, align
from wiescrapy.wrapper.learning.layout import Fragment
from wiescrapy.wrapper.learning.method import learn_best_path
from wiescrapy.wrapper.learning.occurrences import PageIndex
from wiescrapy.wrapper.model import Model
from wiescrapy.wrapper.networks import NETWORKS, NetworkName
from wiescrapy.wrapper.paper import learn_published
from wiescrapy.wrapper.profile import learn_profiles
from wiescrapy.wrapper.schema import Column, Labelled, find_columns, label, leaves, merged_order

METHODS = ("best-path", "published")


def learn_model(
    given: Iterable[Example | tuple[Any, Any]],
    types: Mapping[str, str],
    network: NetworkName | None,
    method: str,
) -> Model:
    for name, value, allowed in ("network", network, NETWORKS), ("method", method, METHODS):
        if value not in allowed and (name, value) != ("network", None):
            raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}.")
    examples = _in_fixed_order(given)
    records = [dict(record) for example in examples for record in example.records]
    if not records:
        raise InputError("the examples hold no values. Label a record on at least one page.")
    _check_types(types, records)
    columns = find_columns(records)
    scopes = _place(examples, columns)
    fields = merged_order(records)
    if method == "published":
        network = network or "mlp"
        model = Model(fields, {}, {}, network, None, learn_published(scopes, columns, network))
    else:
        network = network or "logistic"
        model = Model(fields, {}, {}, network, learn_best_path(scopes, columns, network), None)
    found = [r for example in examples for r in model.method.read(example.page).records]
    model.profiles = learn_profiles(records, found)
    texts = [pair for record in found for pair in leaves(record)]
    for name in sorted(types):
        if types[name] != "text":
            model.types[name] = settle_type(types[name], [t for n, t in texts if n == name])
    return model


def _in_fixed_order(given: Iterable[Example | tuple[Any, Any]]) -> list[Example]:
    """Check the examples, join those of one page, and sort them by content alone."""
    examples = []
    for number, item in enumerate(given, 1):
        if isinstance(item, tuple | list) and len(item) == 2:
            item = Example(*item)
        if not isinstance(item, Example) or not item.has_page:
            raise InputError(f"example {number} must be an Example or a pair of HTML and records.")
        name = item.name or item.url or f"example {number}"
        records, reject = tidy_records(item.records, name), tidy_records(item.reject, name)
        examples.append(replace(item, html=item.page, records=records, reject=reject, name=name))
    pages: dict[bytes, Example] = {}
    for example in sorted(examples, key=lambda e: json.dumps([e.records, e.reject, e.page.url])):
        digest = hashlib.sha256(example.page.html.encode("utf-8", "replace")).digest()
        first = pages.setdefault(digest, example)
        first.records = [*first.records, *(r for r in example.records if r not in first.records)]
        first.reject = [*first.reject, *(r for r in example.reject if r not in first.reject)]
        first.complete |= example.complete
    return [pages[digest] for digest in sorted(pages)]


def _check_types(types: Mapping[str, str], records: Sequence[Record]) -> None:
    names = list(dict.fromkeys(name for record in records for name, _ in leaves(record)))
    for name, declared in types.items():
        check_type(name, declared)
        if name not in names:
            raise InputError(
                f"{name!r} is given a type, but the examples' fields are {', '.join(names)}."
            )


def _place(examples: Sequence[Example], columns: Sequence[Column]) -> list[Fragment]:
    indexes = [PageIndex(example.page) for example in examples]
    pages, rejects = [], []
    for example, index in zip(examples, indexes, strict=True):
        records = [label(dict(record), columns) for record in example.records]
        for record in records:
            _check_found(example, index, record)
        pages.append((index, records))
        wrong = [label(dict(record), columns) for record in example.reject]
        rejects.append([r for r in wrong if r.values and all(index.find(t) for _, t in r.texts())])
    placed = align(pages)
    return [
        Fragment(index, index.page.root, _distinct(records), example.complete, rejected)
        for example, index, records, wrong in zip(examples, indexes, placed, rejects, strict=True)
        for rejected in [_place_rejected(pages, index, wrong)]
    ]


def _place_rejected(
    pages: list[tuple[PageIndex, list[Labelled]]], index: PageIndex, wrong: list[Labelled]
) -> list[Placed]:
    return [align([*pages, (index, [record])])[-1][0] for record in wrong[:20]]


def _distinct(records: list[Placed]) -> list[Placed]:
    """Drop a record that is labelled twice, and sort the rest into page order."""
    places = {frozenset(o.place for _, o in record.occurrences()): record for record in records}
    return sorted(places.values(), key=lambda record: (record.pivot.tick, record.pivot.start))


def _check_found(example: Example, index: PageIndex, record: Labelled) -> None:
    for column, text in record.texts():
        if not index.find(text):
            nearest = index.nearest(text)
            hint = f"The nearest text there is {nearest!r}." if nearest else "It has no such text."
            items = [item.strip() for item in re.split("[,;|]", text)]
            if len(items) > 1 and all(map(index.find, items)):
                hint += f" Write several values as a list: {json.dumps(items, ensure_ascii=False)}."
            raise InputError(
                f"{example.name}: the value {text[:200]!r} of the field {column.name!r} is not "
                f"on the page. {hint} Copy the value as the page has it; if JavaScript writes "
                "it, use --render."
            )
