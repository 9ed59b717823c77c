"""Learning the routes to example values that stand in JSON."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple, cast

from wiescrapy.page import Page, collapse
from wiescrapy.records import as_list
from wiescrapy.records.networks import NetworkName
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.cutter import find_cut, learn_cutter
from wiescrapy.wrapper.places import Picked
from wiescrapy.wrapper.reading.embedded import (
    ANY_KEY,
    JSON_LD,
    MICRODATA,
    RESPONSE,
    SECTION,
    DataField,
    Form,
    Step,
    follow,
    key_pattern,
    leaf_text,
    members,
    script_name,
    source,
)
from wiescrapy.wrapper.schema import Column, Labelled
from wiescrapy.wrapper.weights import Weights

_MOST_PLACES = 24
"""How many of a value's places are tried."""
_MOST_ROUTES = 32
_MOST_DEPTH = 40
_FORMS: tuple[Form, ...] = ("html", "raw", "link")
_NAMING_KEYS = ("@type", "name", "key", "label", "propertyID", "type", "__typename")


class _Hop(NamedTuple):
    key: str
    place: int | None
    """Its place, if the member is an array."""
    node: Any


_Trail = tuple[_Hop, ...]


class _Node:
    """An object, with the way to each text under it."""

    def __init__(self, page: Page, value: Any):
        self.page = page
        self.value = value

    @cached_property
    def trails(self) -> dict[str, list[_Trail]]:
        found = defaultdict(list)
        for trail in _trails(self.value, ()):
            leaf = trail[-1].node
            is_path = isinstance(leaf, str) and "/" in leaf and " " not in leaf
            for text in {leaf_text(leaf, f, self.page) for f in _FORMS[: 2 + is_path]} - {""}:
                found[_comparable(text)].append(trail)
        return dict(found)

    def find(self, text: str, partly: bool) -> list[_Trail]:
        whole = self.trails.get(_comparable(text), [])
        if isinstance(text, Picked):
            whole = [trail for trail in whole if text.is_under(h.key for h in trail)] or whole
        if whole or not partly:
            return whole[:_MOST_PLACES]
        edges = re.compile(rf"(?<![^\W_]){re.escape(collapse(text))}(?![^\W_])")
        longer = (trails for held, trails in self.trails.items() if fold(text) in held)
        found = (t for trails in longer for t in trails if edges.search(str(t[-1].node)))
        return list(islice(found, _MOST_PLACES))


def _trails(node: Any, trail: _Trail) -> Iterator[_Trail]:
    for key, held in members(node).items():
        for index, item in enumerate(held) if isinstance(held, list) else [(None, held)]:
            longer = (*trail, _Hop(str(key), index, item))
            if not isinstance(item, dict | list):
                yield longer
            elif len(longer) < _MOST_DEPTH:
                yield from _trails(item, longer)


def _comparable(text: str) -> str:
    """JSON keeps a number's value and not its spelling: 4.50 is 4.5."""
    folded = fold(text)
    return folded.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", folded) else folded


class DataLearner:
    """Finds routes on the example pages. `witnesses` must give whole values, and no more."""

    def __init__(self, network: NetworkName, weights: Weights, witnesses: bool = False):
        self._network, self._weights, self._witnesses = network, weights, witnesses
        self._roots: dict[Page, _Node] = {}

    def root(self, page: Page) -> _Node:
        if page not in self._roots:
            names = [JSON_LD] if page.json is None else [RESPONSE]
            if page.json is None and not self._witnesses:
                names += [MICRODATA, *map(script_name, page.data.scripts)]
            self._roots[page] = _Node(page, {name: source(page, name)[name] for name in names})
        return self._roots[page]

    def holds(self, page: Page, text: str) -> bool:
        return bool(self.root(page).find(text, partly=True))

    def page_fields(
        self,
        pages: Sequence[tuple[Page, list[Labelled]]],
        columns: Sequence[Column],
        many: bool | None,
    ) -> list[DataField] | None:
        """Return fields for all `columns`. With `many` None, the data tells if it is a list."""
        scopes = [(self.root(page), records) for page, records in pages if records]
        several = any(len(records) > 1 for _, records in scopes)
        group = None if many is False else self._group(scopes, Column((), True, list(columns)))
        if group and (many or several or any(len(group.read(n.page)) > 1 for n, _ in scopes)):
            return [group]
        if many or several:
            return None
        return self._fields([(node, records[0]) for node, records in scopes], columns)

    def witnesses(
        self, pages: Sequence[tuple[Page, Labelled]], columns: Sequence[Column]
    ) -> list[DataField]:
        pairs = [(self.root(page), record) for page, record in pages]
        found = []
        for column in (column for column in columns if not column.inner):
            if witness := self._field(pairs, column):
                said = [text for page, _ in pages for text in witness.read(page)]
                is_constant = len(said) > len(set(said)) == 1
                found.append(replace(witness, constant=said[0] * is_constant))
        return found

    def _fields(
        self, pairs: Sequence[tuple[_Node, Labelled]], columns: Sequence[Column]
    ) -> list[DataField] | None:
        fields = []
        for column in columns:
            if not any(column in record.values for _, record in pairs):
                continue
            if column.inner:
                scopes = [(n, cast("list[Labelled]", r.values.get(column, []))) for n, r in pairs]
                found = self._group(scopes, column)
            else:
                found = self._field(pairs, column)
            if found is None:
                return None
            fields.append(found)
        return fields

    def _group(
        self, scopes: Sequence[tuple[_Node, list[Labelled]]], column: Column
    ) -> DataField | None:
        """Find the objects that each hold one record, trying the smallest first."""
        node, record = next((node, records[0]) for node, records in scopes if records)
        rarest = min((node.find(text, partly=True) for _, text in record.texts()), key=len)
        ends = (trail[:end] for trail in rarest for end in range(len(trail) - 1, 0, -1))
        routes = {str(route): route for trail in ends for route in _routes_to_records(trail)}
        for route in routes.values():
            pairs = _paired(scopes, route)
            if pairs and (inner := self._fields(pairs, column.inner)):
                required = all(records for _, records in scopes)
                return DataField(list(column.path), True, required, route, inner=inner)
        return None

    def _field(self, pairs: Sequence[tuple[_Node, Labelled]], column: Column) -> DataField | None:
        wanted = [(n, cast("list[str]", r.values[column])) for n, r in pairs if column in r.values]
        node, texts = wanted[0]
        trails = [trail for text in texts[:2] for trail in node.find(text, not self._witnesses)]
        record = next(record for each, record in pairs if each is node)
        held = [
            {id(t[0].node) for t in node.find(text, False)}
            for _, text in islice(record.texts(), 30)
        ]

        def rank(trail: _Trail) -> tuple[bool, int, int]:
            """Prefer a key like the field's name, then the thing that holds most of the record."""
            is_named = any(column.path[-1].lower() in hop.key.lower() for hop in trail[-2:])
            company = sum(id(trail[0].node) in things for things in held)
            return not is_named and not self._witnesses, -company, len(trail)

        blank = DataField(list(column.path), column.many, len(wanted) == len(pairs), [Step("")])
        lacking = [each for each, record in pairs if column not in record.values]
        options = (
            option
            for trail in sorted(trails, key=rank)
            for route in islice(_routes_to_value(trail, column.many), _MOST_ROUTES)
            for option in self._options(replace(blank, route=route), wanted)
        )
        best, fewest = None, math.inf
        for option in options:
            if (errors := self._errors(option, wanted, lacking)) < fewest:
                best, fewest = option, errors
                if not errors:
                    break
        return None if self._witnesses and fewest else best

    def _options(
        self, plain: DataField, wanted: Sequence[tuple[_Node, list[str]]]
    ) -> Iterator[DataField]:
        is_link = all("://" in text for _, texts in wanted for text in texts)
        for form in reversed(_FORMS) if is_link else _FORMS[:2]:
            yield replace(plain, form=form)
        if plain.many:
            yield replace(plain, form="html", headings=True)
        if not self._witnesses and not all(node.find(texts[0], False) for node, texts in wanted):
            read = ((plain.read(node.page, node.value), texts[0]) for node, texts in wanted)
            cuts = [cut for found, text in read for t in found[:1] if (cut := find_cut(t, text))]
            if len(cuts) == len(wanted):
                yield replace(plain, cutter=learn_cutter(cuts, self._network, self._weights))

    def _errors(
        self, option: DataField, wanted: Sequence[tuple[_Node, list[str]]], lacking: Sequence[_Node]
    ) -> float:
        """Count the values that are read though not labelled. No labelled one may be missed."""
        errors = sum(len(option.read(node.page, node.value)) for node in lacking)
        for node, texts in wanted:
            read = Counter(map(_comparable, option.read(node.page, node.value)))
            if Counter(map(_comparable, texts)) - read:
                return math.inf
            errors += read.total() - len(texts)
        return errors


def _paired(
    scopes: Sequence[tuple[_Node, list[Labelled]]], route: list[Step]
) -> list[tuple[_Node, Labelled]]:
    """Give each record an object of its own that holds all its values, or return no pairs."""
    pairs = []
    for scope, records in scopes:
        free = [_Node(scope.page, value) for value in follow(scope.value, route)]
        for record in records:
            texts = [text for _, text in record.texts()]
            fitting = (
                n for partly in (False, True) for n in free if all(n.find(t, partly) for t in texts)
            )
            if (node := next(fitting, None)) is None:
                return []
            free.remove(node)
            pairs.append((node, record))
    return pairs


def _routes_to_records(trail: _Trail) -> Iterator[list[Step]]:
    steps = [Step(key_pattern(hop.key), _type_of(hop)) for hop in trail]
    if len(steps) < 2 or trail[-1].place is not None:
        yield steps
        return
    # The records may be an object's members, under their identifiers.
    siblings = members(trail[-2].node).values()
    are_alike = len(siblings) > 2 and len({tuple(members(each)) for each in siblings}) == 1
    routes = [steps, [*steps[:-1], Step(ANY_KEY)]]
    yield from reversed(routes) if are_alike else routes


def _routes_to_value(trail: _Trail, many: bool) -> Iterator[list[Step]]:
    """Yield the routes that lead along a trail, from the most general."""
    choices = []
    for place, hop in enumerate(trail):
        steps = [Step(key_pattern(hop.key), None if place else _type_of(hop)), Step(hop.key)]
        if hop.place is not None:
            # As in `[{"name": "Weight", "value": "2 kg"}, ...]`, whose order may change.
            is_last = place == len(trail) - 1
            named = [
                Step(hop.key, (key, name))
                for key in _NAMING_KEYS
                if isinstance(name := members(hop.node).get(key), str)
                and not (is_last or name is trail[-1].node)
            ]
            is_pair = place == len(trail) - 2 and trail[-1].key in {"value", "values"}
            pairs = [step for step in named if step.where and step.where[0] != "@type"] * is_pair
            steps = [*pairs, steps[0], *named, Step(hop.key, None, hop.place)]
        choices.append(list({str(step): step for step in steps}.values()))
    for steps_taken in product(*choices):
        route = list(steps_taken)
        if many and len(route) > 3 and route[-2].key == SECTION:
            yield [*route[:-2], route[-1]]  # another page's items may have no sections
        yield route


def _type_of(hop: _Hop) -> tuple[str, str] | None:
    """The things at the top of JSON-LD and microdata come in any order, and are known by type."""
    names = as_list(members(hop.node).get("@type", [])) if hop.key in {JSON_LD, MICRODATA} else []
    return next((("@type", name) for name in names if isinstance(name, str)), None)
