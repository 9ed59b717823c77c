"""Page fit and confidence, from what real wrappers make of pages that they did not learn from.

The corpus has one kind of page for each site. Pages of other kinds are made by putting another
site's content into a site's own frame, and by the generated shops.
"""

from __future__ import annotations

import copy
import math
import random
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

from lxml import etree

from benchmarks.wrapper_corpus import Site
from benchmarks.wrapper_sites import Shop, disguise
from training.wrapper_priors.fitting import fit_logistic
from wiescrapy.errors import InputError
from wiescrapy.page import Element, Page
from wiescrapy.records.models import Linear, sigmoid, weigh
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.learning.learner import Settings, learn_model
from wiescrapy.wrapper.model import Model
from wiescrapy.wrapper.reading.analysis import FOREIGN, Analysis
from wiescrapy.wrapper.reading.confidence import (
    CEILING,
    ConfidenceModel,
    FieldEvidence,
    record_chance,
)
from wiescrapy.wrapper.reading.fit import LEAST_FIT
from wiescrapy.wrapper.scoring import pairs
from wiescrapy.wrapper.weights import Weights

_MOST_PAGES, _MOST_LIST_PAGES = 20, 3
_RELATED_RECORDS = (3, 4, 6, 8, 12)
_BANDS = (0.5, 0.7, 0.9)
_FIT_RIDGE = 1.0
_RIDGE = 6.0
"""No site here is redesigned, so a free fit makes too little of a missing or contradicted field."""
_CEILING_OF_ONE_EXAMPLE = 0.85
"""Without it, `calibration` finds this share right of the one-page records that reach .9."""
_OWN_WEIGHT = 4.0
"""Pages that come as far as being weighed are more often of the examples' kind than not."""
_SHOP_WEIGHT = 6.0
"""The shops alone have carts and other pages that reuse the very markup of the records."""
_SHOP_PAGES = 3
_SHOP_SEED = 100
"""Not the seed of the pages that the benchmark reads."""


@dataclass
class Reading:
    """A page of the wrapper's own kind, and what was right on it."""

    analysis: Analysis
    confidence: ConfidenceModel
    records: list[tuple[float, bool, dict[str, tuple[FieldEvidence, bool]]]]
    """Each record's strength, whether it was right, and the same for its fields."""


@dataclass
class Trials:
    is_list: bool
    readings: list[Reading] = field(default_factory=list)
    others: list[dict[str, float]] = field(default_factory=list)
    """The features of pages of other kinds."""
    weight: float = 1.0


def try_site(site: Site, others: Sequence[Site], weights: Weights) -> Trials:
    trials, draw = Trials(site.kind == "list"), random.Random(site.name)
    examples = site.examples(_MOST_LIST_PAGES if trials.is_list else _MOST_PAGES)
    choices = [examples[:1], examples[-3:]] if len(examples) > 4 else [examples[:1]]
    for taught in choices:
        try:
            model = learn_model(taught, Settings(weights=weights))
        except InputError:
            continue
        rest = [example for example in examples if all(example is not e for e in taught)]
        trials.readings += [_reading(model, example) for example in rest]
        if taught is choices[0] and model.reads_lists == trials.is_list:
            foreign = [each.examples(1)[0].page for each in draw.sample(others, 2)]
            pages = [foreign[0], *_other_kinds(model, rest[0].page, foreign[1], draw)]
            trials.others += [
                features for page in pages if (features := model.analyse(page)[0].features)
            ]
    return trials


def try_shops(weights: Weights) -> Iterator[Trials]:
    for skin, wanted, pages in product(Shop.SKINS, ("product", "category"), (1, 3)):
        shop, trials = Shop(skin, _SHOP_SEED), Trials(wanted == "category", weight=_SHOP_WEIGHT)
        model = learn_model([shop.page(wanted) for _ in range(pages)], Settings(weights=weights))
        unlike = [shop.page(kind)[0] for kind in Shop.KINDS * _SHOP_PAGES if kind != wanted]
        unlike += [Shop(s, _SHOP_SEED).page(wanted)[0] for s in Shop.SKINS if s != skin]
        trials.others = [
            features for html in unlike if (features := model.analyse(Page(html))[0].features)
        ]
        for html, _ in (shop.page(wanted) for _ in range(_SHOP_PAGES)):
            analysis = replace(model.analyse(Page(disguise(html)))[0], records=[])
            trials.readings.append(Reading(analysis, replace(model.confidence), []))
        yield trials


def _reading(model: Model, example: Example) -> Reading:
    analysis, evidence, _ = model.analyse(example.page)
    truths = [Counter(pairs(record)) for record in example.records]
    records = []
    for found, fields in zip(analysis.records, evidence, strict=True):
        own = Counter(pairs(found.record()))
        twin = max(truths, key=lambda truth: (truth & own).total(), default=Counter())
        wrong = {name for name, _ in (own - twin) + (twin - own)}
        judged = {name: (features, name not in wrong) for name, features in fields.items()}
        records.append((found.strength, not wrong, judged))
    confidence = replace(model.confidence, field_weights={}, record_weights={})
    return Reading(replace(analysis, records=[]), confidence, records)


def _other_kinds(model: Model, page: Page, foreign: Page, draw: random.Random) -> list[Page]:
    """Put another page's content in the place of a page's own; after it, a few related records."""
    analysis, _, viewed = model.analyse(page)
    places = [place.element for record in analysis.records for place in record.locations()]
    if viewed is not page or not places:
        return []
    related = []
    if model.reads_lists:
        holder = analysis.records[0].element.getparent()
        if holder is None or holder.getparent() is None:
            return []
        places.append(holder.getparent())
        related = [etree.fromstring("<h2>You may also like</h2>"), copy.deepcopy(holder)]
        del related[1][draw.choice(_RELATED_RECORDS) :]
    own = _common([*places, *islice(page.root.iter("h1"), 1)])
    if own is page.root:
        return []
    root = copy.deepcopy(page.root)
    home = next(new for new, old in zip(root.iter(), page.root.iter(), strict=True) if old is own)
    paragraphs = list(foreign.root.iter("p"))
    content = [*islice(foreign.root.iter("h1"), 1), *paragraphs[len(paragraphs) // 2 :][:1]]
    home[:] = [copy.deepcopy(_common(content or [foreign.root])), *related]
    return [Page(etree.tostring(root, method="html", encoding="unicode"), page.url)]


def _common(elements: Sequence[Element]) -> Element:
    lineages = [[*reversed(list(element.iterancestors())), element] for element in elements]
    return [level[0] for level in zip(*lineages, strict=False) if len(set(level)) == 1][-1]


def fit_pages(sites: Sequence[Trials], is_list: bool) -> Linear:
    examples = []
    for site in (site for site in sites if site.is_list == is_list):
        own = [reading.analysis.features for reading in site.readings if reading.analysis.features]
        examples += [(features, True, _OWN_WEIGHT * len(own) ** -0.5) for features in own]
        examples += [
            (features, False, site.weight * len(site.others) ** -0.5) for features in site.others
        ]
    return fit_logistic(examples, "list_fit" if is_list else "single_fit", _FIT_RIDGE)


def fit_confidence(sites: Sequence[Trials], weights: Weights) -> tuple[Linear, Linear]:
    """Fit on the records of the pages that fit. Each site weighs the same."""
    rows = []
    for site in sites:
        own = list(_given(site, weights))
        rows += [(site.is_list, *each, 1 / len(own)) for each in own]
    merged = defaultdict[tuple[FieldEvidence, bool], float](float)
    for *_, (_, _, judged), weight in rows:
        for pair in judged.values():
            merged[pair] += weight
    fields = fit_logistic(
        [(features._asdict(), ok, w) for (features, ok), w in merged.items()],
        "field_confidence",
        _RIDGE,
    )
    records = [
        (_record_features(is_list, reading, fit, record, fields), record[1], weight)
        for is_list, reading, fit, record, weight in rows
    ]
    whole = fit_logistic(records, "record_confidence", _RIDGE)
    return fields, whole | {CEILING: _CEILING_OF_ONE_EXAMPLE}


def calibration(
    sites: Sequence[Trials], subjects: Sequence[str], weights: Weights
) -> Iterator[str]:
    """Yield how often detail records are right, by a confidence fitted without their kind."""
    pairs = list(zip(sites, subjects, strict=True))
    tally = defaultdict(list)
    for subject in sorted({subject for site, subject in pairs if not site.is_list}):
        fields, whole = fit_confidence([s for s, other in pairs if other != subject], weights)
        for site in (s for s, other in pairs if other == subject and not s.is_list):
            for reading, fit, record in _given(site, weights):
                chance = record_chance(whole, _record_features(False, reading, fit, record, fields))
                tally[reading.confidence.pages, bisect(_BANDS, chance)].append(record[1])
    for (pages, band), right in sorted(tally.items()):
        least = (0, *_BANDS)[band]
        yield f"From {pages} pages, confidence from {least}: {sum(right)} of {len(right)} are right"


def _record_features(
    is_list: bool, reading: Reading, fit: float, record: Any, fields: Linear
) -> dict[str, float]:
    strength, _, judged = record
    total = sum(math.log(sigmoid(weigh(fields, s._asdict()))) for s, _ in judged.values())
    return reading.confidence.record_features(total, strength, fit, is_list)


def _given(site: Trials, weights: Weights) -> Iterator[tuple[Reading, float, Any]]:
    for reading in site.readings:
        fit, features = reading.analysis.fit, reading.analysis.features
        if features and reading.analysis.reason != FOREIGN:
            fit = sigmoid(weigh(weights.list_fit if site.is_list else weights.single_fit, features))
        if fit >= LEAST_FIT:
            yield from ((reading, fit, record) for record in reading.records)
