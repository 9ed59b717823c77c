"""Learning what a user's selector leaves to learn: whether it gives a list, and what to cut off."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from wiescrapy.errors import InputError
from wiescrapy.records.networks import NetworkName
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.cutter import Cut, find_cut, learn_cutter
from wiescrapy.wrapper.learning.layout import Fragment
from wiescrapy.wrapper.reading.method import BestPathMethod
from wiescrapy.wrapper.reading.pins import Pin
from wiescrapy.wrapper.schema import find_columns, values_at
from wiescrapy.wrapper.weights import Weights


def learn_pins(
    method: BestPathMethod,
    scopes: Sequence[Fragment],
    examples: Sequence[Example],
    selectors: Mapping[str, str],
    network: NetworkName,
    weights: Weights,
) -> list[Pin]:
    pins = []
    for name, selector in sorted(selectors.items()):
        pin, path = Pin(name, selector.strip(), many=True), name.split(".")
        records = [dict(record) for example in examples for record in example.records]
        columns = {column.name: column for column in find_columns(records)}
        if any(column.inner and path[0] == column.path[0] for column in columns.values()):
            raise InputError(f"{name!r} is or lies in a list of records, and cannot be pinned.")
        trial, cuts, counts = replace(method, pins=[pin]), list[Cut](), list[int]()
        for scope, example in zip(scopes, examples, strict=True):
            found = [r.given[name].values for r in trial.analyse(scope.index.page).records]
            counts += map(len, found)
            texts = [text for values in found for text in values]
            for value in (v for record in example.records for v in values_at(dict(record), path)):
                holding = (cut for text in texts if (cut := find_cut(text, value)))
                cuts += sorted(holding, key=lambda cut: len(cut.text))[:1]
        if not any(counts):
            raise InputError(
                f"the selector {selector!r} of the field {name!r} finds nothing in the records of "
                "the example pages. Check it with `scrapy shell`."
            )
        is_link = all("://" in cut.text for cut in cuts)
        is_partial = not is_link and any(
            fold(text[:start] + text[end:]) for text, start, end in cuts
        )
        cutter = learn_cutter(cuts, network, weights) if is_partial else None
        many = columns[name].many if name in columns else max(counts) > 1
        pins.append(replace(pin, many=many, cutter=cutter))
    return pins
