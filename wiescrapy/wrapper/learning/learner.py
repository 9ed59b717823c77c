"""From examples to a model: checking them, placing their values, and training."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.records import Record
from wiescrapy.records.networks import NetworkName
from wiescrapy.values.types import check_type, settle_type
from wiescrapy.wrapper.examples import Example, tidy_records
from wiescrapy.wrapper.learning.compact import store
from wiescrapy.wrapper.learning.data_planner import DataPlanner
from wiescrapy.wrapper.learning.maps import as_pairs, find_maps, have_same_keys
from wiescrapy.wrapper.learning.method import learn_best_path
from wiescrapy.wrapper.learning.networks import NETWORKS
from wiescrapy.wrapper.learning.occurrences import PageIndex
from wiescrapy.wrapper.learning.pins import learn_pins
from wiescrapy.wrapper.learning.placing import place_examples
from wiescrapy.wrapper.learning.read_back import read_back
from wiescrapy.wrapper.learning.views import candidate_views
from wiescrapy.wrapper.model import Model, confidence_model
from wiescrapy.wrapper.other_kinds import OtherKind
from wiescrapy.wrapper.paper import learn_published
from wiescrapy.wrapper.profile import learn_profiles
from wiescrapy.wrapper.reading.views import View
from wiescrapy.wrapper.schema import find_columns, leaves, merged_order
from wiescrapy.wrapper.scoring import Score
from wiescrapy.wrapper.weights import Weights, shipped_weights

METHODS = ("best-path", "published")
_DATA = View("data")


_LEAST_READ_BACK = 0.5
"""Below this share of a field's or a page's example values, learning has failed."""


@dataclass
class Settings:
    """What a wrapper is learned with, besides its examples."""

    types: Mapping[str, str] = field(default_factory=dict)
    network: NetworkName | None = None
    method: str = "best-path"
    selectors: Mapping[str, str] = field(default_factory=dict)
    weights: Weights = field(default_factory=shipped_weights)
    strict: bool = True
    """Whether a wrapper that does not read its examples back is an error."""


class NotReadBack(InputError):
    def __init__(self, fault: str) -> None:
        advice = "Check that the examples agree, label another record, or pin the field with"
        super().__init__(f"{fault} {advice} --selector.")
        self.fault = fault


class _Attempt(NamedTuple):
    model: Model
    examples: Sequence[Example]
    found: list[list[Record]]
    """The records that the model reads on each example's page."""
    score: Score

    @property
    def is_exact(self) -> bool:
        values = self.score.values
        return values.correct == values.expected == values.extracted

    @property
    def merit(self) -> tuple[float, float]:
        """Unlabelled records are no error, so labelled records that are read whole come first."""
        return self.score.records.recall, self.score.values.recall


def learn_model(given: Iterable[Example | tuple[Any, Any]], settings: Settings) -> Model:
    choices = ("network", settings.network or "mlp", NETWORKS), ("method", settings.method, METHODS)
    for name, value, allowed in choices:
        if value not in allowed:
            raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}.")
    examples = _in_fixed_order(given)
    records = [dict(record) for example in examples for record in example.records]
    if not records:
        raise InputError("the examples hold no values. Label a record on at least one page.")
    if len({example.page.json is None for example in examples}) > 1:
        raise InputError("some example pages are JSON and some are HTML. Learn a wrapper for each.")
    _check_types(settings, records)
    if settings.method == "published":
        attempt = _learn_published(examples, settings)
    else:
        attempt = _learn_with_maps(examples, settings)
    if settings.strict:
        _check_read_back(attempt)
    model, found = attempt.model, [record for own in attempt.found for record in own]
    labelled = [dict(record) for example in attempt.examples for record in example.records]
    model.profiles = learn_profiles(labelled, found)
    model.confidence.pages = sum(bool(example.records) for example in examples)
    model.confidence.read_back = round(attempt.score.values.recall, 3)
    model.reads_json = examples[0].page.json is not None
    model.types = _settled_types(attempt, settings.types)
    in_data = bool(model.data or (model.best_path and model.best_path.data)) or model.view == _DATA
    model.examples = [store(example, in_data) for example in examples]
    labelled_pages = [example.page for example in examples if example.records]
    model.other_kinds = [OtherKind.of(e.page, labelled_pages) for e in examples if not e.records]
    return model


def _attempt(model: Model, examples: Sequence[Example]) -> _Attempt:
    found = [model.read(example.page).records for example in examples]
    return _Attempt(model, examples, found, read_back(examples, found))


def _learn_published(examples: Sequence[Example], settings: Settings) -> _Attempt:
    if settings.selectors:
        raise InputError("the published method takes no selectors. Use the default method.")
    records = [dict(record) for example in examples for record in example.records]
    columns, network = find_columns(records), settings.network or "mlp"
    scopes = place_examples(examples, columns, settings.weights.alignment)
    method = learn_published(scopes, columns, network)
    return _attempt(Model(merged_order(records), {}, {}, network, published=method), examples)


def _learn_with_maps(examples: Sequence[Example], settings: Settings) -> _Attempt:
    if maps := find_maps(examples, settings.types):
        with suppress(InputError):
            attempt = _learn([as_pairs(example, maps) for example in examples], settings)
            attempt.model.maps = maps
            # Examples that all name the same few rows of a table ask for just those.
            is_whole = attempt.is_exact or not all(have_same_keys(examples, name) for name in maps)
            if is_whole and attempt.score.values.recall == 1:
                return attempt
    return _learn(examples, settings)


def _learn(examples: Sequence[Example], settings: Settings) -> _Attempt:
    """Try each way to read the examples, until one reads them all back."""
    attempts: list[_Attempt] = []
    for attempt in _attempts(examples, settings):
        attempts.append(attempt)
        if attempt.merit[0] == 1:
            break
    return max(attempts, key=lambda attempt: attempt.merit)


def _attempts(examples: Sequence[Example], settings: Settings) -> Iterator[_Attempt]:
    network, weights = settings.network or "logistic", settings.weights
    records = [dict(record) for example in examples for record in example.records]
    columns = find_columns(records)
    fields = list(
        dict.fromkeys([*merged_order(records), *(n.partition(".")[0] for n in settings.selectors)])
    )
    blank = partial(Model, fields, {}, {}, network, confidence=confidence_model(weights))
    indexes = [PageIndex(example.page) for example in examples]
    data = DataPlanner(examples, indexes, columns, network, weights)
    whole = None if settings.selectors else data.whole()
    if whole:
        yield _attempt(blank(data=whole), examples)
    shown = [column for column in columns if column not in data.unseen]
    views: list[View | None] = [_DATA]
    if shown:
        scopes = place_examples(examples, shown, weights.alignment, indexes)
        views = candidate_views(scopes) if examples[0].page.json is None else [None]
        views += [_DATA] * bool(data.unseen)
    errors: list[InputError] = []
    has_tried_as_is, has_learned = False, whole is not None
    for view in views:
        try:
            own = columns if view == _DATA else shown
            pages = [view.of(example.page) if view else example.page for example in examples]
            placed = scopes if shown else []
            if any(page is not example.page for page, example in zip(pages, examples, strict=True)):
                viewed = [replace(e, html=page) for e, page in zip(examples, pages, strict=True)]
                placed = place_examples(viewed, own, weights.alignment)
            elif has_tried_as_is:
                continue
            else:
                has_tried_as_is = True
            method = learn_best_path(placed, own, network, weights)
            if view != _DATA:
                data.complete(method)
            method.pins = learn_pins(method, placed, examples, settings.selectors, network, weights)
        except InputError as error:
            errors.append(error)
        else:
            has_learned = True
            yield _attempt(blank(best_path=method, view=view), examples)
    if not has_learned:
        raise errors[0]


def _check_read_back(attempt: _Attempt) -> None:
    # The published method is a baseline, which is measured however little it reads.
    if attempt.model.published:
        lost = [] if attempt.score.values.correct else attempt.score.misses
    else:
        fields = attempt.score.fields
        empty = {e.name for e, own in zip(attempt.examples, attempt.found, strict=True) if not own}
        lost = [
            miss
            for miss in attempt.score.misses
            if miss.page in empty or fields[miss.field].recall < _LEAST_READ_BACK
        ]
    for page, name, missing, wrong in lost:
        if missing:
            instead = f"It reads {wrong[0][:60]!r}" if wrong else "It reads nothing"
            raise NotReadBack(
                f"{page}: the wrapper does not read back {missing[0][:60]!r} of the field "
                f"{name!r}. {instead} there."
            )


def _settled_types(attempt: _Attempt, types: Mapping[str, str]) -> dict[str, str]:
    wanted = [name for name in sorted(types) if types[name] != "text"]
    texts = [pair for own in attempt.found for record in own for pair in leaves(record)]
    language = attempt.examples[0].page.language if wanted else None
    return {
        name: settle_type(types[name], [t for n, t in texts if n == name], language)
        for name in wanted
    }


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


def _check_types(settings: Settings, records: Sequence[Record]) -> None:
    names = list(dict.fromkeys(name for record in records for name, _ in leaves(record)))
    names += [name for name in settings.selectors if name not in names]
    for name, declared in settings.types.items():
        check_type(name, declared)
        if name not in names:
            raise InputError(
                f"{name!r} is given a type, but the examples' fields are {', '.join(names)}."
            )
