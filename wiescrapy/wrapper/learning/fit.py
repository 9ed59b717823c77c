"""Learning what tells a page of the examples' kind from other pages."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from wiescrapy.page import Element
from wiescrapy.page.regions import declared_region
from wiescrapy.values.shapes import key
from wiescrapy.wrapper.learning.layout import Fragment, RecordLayout, lowest_common
from wiescrapy.wrapper.reading.fit import (
    PageClassifier,
    heading_before,
    landmarks,
    names_above,
    record_holder,
    record_share,
)
from wiescrapy.wrapper.reading.nodes import names_of
from wiescrapy.wrapper.reading.positions import elements
from wiescrapy.wrapper.reading.running import PageRun
from wiescrapy.wrapper.reading.search import SiteTemplate
from wiescrapy.wrapper.reading.transducer import Transducer

_MOST_LANDMARKS = 80
_REACH = 30


def learn_page_classifier(
    scopes: Sequence[Fragment],
    layout: RecordLayout | None,
    transducer: Transducer,
    site: SiteTemplate,
) -> PageClassifier:
    labelled = [scope for scope in scopes if scope.records]
    weights: defaultdict[str, list[float]] = defaultdict(list)
    known: set[str] = set()
    firsts, shares = [], []
    for scope in labelled:
        skipped: set[Element] = set()
        if layout is not None:
            matches = PageRun(scope.index.page, site).records(transducer, scope.root)
            roots = [record_holder(match) for r in matches for match in r if not match.state.path]
            roots += [
                fragment.root for fragment in layout.fragments if fragment.index is scope.index
            ]
            firsts += roots[:1]
            skipped = set(roots)
            shares.append(record_share(scope.index.page, roots))
        known.update(landmark for landmark, _, _ in landmarks(scope.index.page, skipped))
        for landmark, weight in _weigh(scope, skipped).items():
            weights[landmark].append(weight)
    common = {
        landmark: min(found) * (1 if len(labelled) == 1 or landmark[0] != "=" else 2)
        for landmark, found in weights.items()
        if len(found) == len(labelled)
    }
    holders = set.intersection(*(names_above(first, 2) for first in firsts)) if firsts else set()
    return PageClassifier(
        _heaviest({landmark: weight for landmark, weight in common.items() if landmark[0] in "<="}),
        _heaviest({landmark: weight for landmark, weight in common.items() if landmark[0] in ".#"}),
        sorted(landmark for landmark in known if landmark[0] == "<"),
        sorted({heading_before(first) for first in firsts}),
        sorted(holders),
        [],
        min(shares, default=0.0),
    )


def _heaviest(weights: dict[str, float]) -> dict[str, float]:
    best = sorted(weights, key=lambda landmark: (-weights[landmark], landmark))[:_MOST_LANDMARKS]
    return {landmark: round(weights[landmark], 3) for landmark in sorted(best)}


def _weigh(scope: Fragment, records: set[Element]) -> dict[str, float]:
    """Weigh a page's landmarks by their nearness to its values."""
    index = scope.index
    found = [occurrence for record in scope.records for _, occurrence in record.occurrences()]
    values = {f"={key(occurrence.value)}" for occurrence in found}
    ticks = [index.opened[r] for r in records] + [index.closed[r] for r in records]
    ticks = sorted(ticks or [occurrence.tick for occurrence in found])
    home = lowest_common(scope.records[0])
    if records:
        home = index.enclosing(index.enclosing(home, ticks[0]), ticks[-1])
    weights: dict[str, float] = {}
    own = {occurrence.position.element for occurrence in found if not occurrence.spare}
    # The labels of nested records are their data, as the keys of a table of facts are.
    parts = (part for record in scope.records for own in record.parts.values() for part in own)
    own.update(
        occurrence.position.element for part in parts for _, occurrence in part.occurrences()
    )
    named = [
        (name, 1.0, element)
        for element in elements(scope.root)
        if records.isdisjoint((element, *element.iterancestors()))
        and not index.holds(element, ticks[0])
        for name in names_of(element.get("class"), element.get("id"))
    ]
    for landmark, worth, element in [*landmarks(scope.index.page, records), *named]:
        if landmark not in values and element not in own and not _is_boilerplate(element, home):
            tick = index.opened[element]
            place = bisect_left(ticks, tick)
            distance = min(abs(tick - near) for near in ticks[max(place - 1, 0) : place + 1])
            weight = worth * math.exp(-distance / _REACH) * (1 if index.holds(home, tick) else 0.4)
            weights[landmark] = max(weights.get(landmark, 0.0), weight)
    return {landmark: weight for landmark, weight in weights.items() if weight > 0.002}


def _is_boilerplate(element: Element, home: Element) -> bool:
    """Whether an element is what any page of the site would have round its content."""
    if next(home.iterancestors("header"), None) is not None:
        return False
    lineage = (element, *element.iterancestors())
    return any(above.tag in {"head", "header"} or declared_region(above) for above in lineage)
