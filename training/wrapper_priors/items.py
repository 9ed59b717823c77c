"""The network that finds a list's items, trained on one page's examples against another page."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.wrapper_corpus import Site
from benchmarks.wrapper_sites import disguise
from wiescrapy.errors import InputError
from wiescrapy.records.networks import Array, Network
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.items import example_list, learn_item_kinds
from wiescrapy.wrapper.learning.layout import Fragment
from wiescrapy.wrapper.learning.placing import place_examples
from wiescrapy.wrapper.reading.items import ItemKind, blocks_for
from wiescrapy.wrapper.schema import Column, find_columns
from wiescrapy.wrapper.weights import Weights

_OWN_PAGE_WEIGHT = 0.3


class Rows(NamedTuple):
    inputs: Array
    labels: Array
    weights: Array


def observe_items(site: Site, weights: Weights, disguised: bool) -> list[Rows]:
    examples = site.examples(3) if site.kind == "detail" else []
    columns = find_columns([dict(record) for e in examples for record in e.records])
    if not any(column.many for column in columns):
        return []
    taught = len(examples)
    if disguised:
        examples.append(Example(disguise(examples[1].html), examples[1].records))
    scopes = []
    for example in examples:
        with suppress(InputError):
            scopes += place_examples([example], columns, weights.alignment)
    found = []
    for column, scope in product((c for c in columns if c.many), scopes[:taught]):
        if (items := example_list(scope, column)) is not None:
            kinds = learn_item_kinds([items], "logistic", weights)
            for other in scopes:
                found += _rows(kinds, other, column, _OWN_PAGE_WEIGHT if other is scope else 1.0)
    return found


def _rows(
    kinds: Sequence[ItemKind], scope: Fragment, column: Column, weight: float
) -> Iterator[Rows]:
    truth = scope.records[0].values.get(column, [])
    texts = {fold(item.value) for item in truth}
    own = {item.position.element for item in truth}
    places = {e for element in own for e in (*element.iter(), *element.iterancestors())}
    blocks = blocks_for(scope.index.page, [kind.tag for kind in kinds])
    for number, kind in enumerate(kinds):
        candidates, inputs = kind.compare(blocks)
        labels, known = [], []
        for each in candidates:
            is_there, says_it = each.element in places, fold(each.text) in texts
            # The truth often lists subheadings. They are items only if the examples had some.
            is_heading = kind.is_subheading(each)
            is_other_kind = number > 0 and each.element.tag != kind.tag
            labels.append(is_there and says_it and not is_heading)
            known.append(is_heading or (is_there == says_it and not (is_there and is_other_kind)))
        if any(known):
            kept = inputs[known].astype(np.float32)
            yield Rows(kept, np.array(labels)[known], np.full(len(kept), weight))


def fit_items(sites: Sequence[list[Rows]]) -> Network:
    inputs, labels, weights = map(np.concatenate, zip(*chain.from_iterable(sites), strict=True))
    model = MLPClassifier(
        (24,), alpha=0.1, batch_size=512, learning_rate_init=0.005, max_iter=30, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # that it stops at max_iter
        model.fit(inputs, labels, sample_weight=weights)
    hidden = np.vstack([model.coefs_[0], model.intercepts_[0]]).T.astype(float)
    output = np.append(model.coefs_[1], model.intercepts_[1]).astype(float)
    return Network("relu", (hidden.round(3) + 0.0).tolist(), (output.round(3) + 0.0).tolist())
