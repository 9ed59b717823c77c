"""Learning a wrapper again after a redesign, from the records that it gave before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.page.scripts import render_advice, runs_scripts
from wiescrapy.records import Record
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.learning.learner import Settings, learn_model
from wiescrapy.wrapper.learning.recognition import Recogniser
from wiescrapy.wrapper.schema import leaves
from wiescrapy.wrapper.scoring import Score, pairs
from wiescrapy.wrapper.wrapper import Wrapper

MOST_PAGES = 24
"""Reading stops once this many pages hold records of the feed."""

_EXAMPLES = 4
_ATTEMPTS = 3
_GOOD_ENOUGH = 0.97


@dataclass
class Repair:
    wrapper: Wrapper
    examples: list[Example]
    """The new pages, each with the earlier values that still stand on it."""
    before: Score
    after: Score
    """How many of those values the old and the new wrapper find."""


def repair(old: Wrapper, feed: Sequence[Mapping[str, Any]], pages: Iterable[Page]) -> Repair:
    """Find the records of `feed` on the redesigned `pages`, and learn from them."""
    recogniser = Recogniser(old, feed)
    examples: list[Example] = []
    scripted = rendered = False
    for page in pages:
        scripted, rendered = scripted or runs_scripts(page), rendered or page.rendered
        if records := recogniser.records_on(page):
            examples.append(Example(page, records, name=page.url))
        if len(examples) == MOST_PAGES:
            break
    if not examples:
        raise InputError(
            "none of the feed's records stands on the new pages. Give pages that show the same "
            "items as the feed, or label them for `learn`."
            + render_advice(scripted, rendered=rendered, how="give its URL and --render")
        )
    tried = []
    for chosen in _choices(examples):
        wrapper = _learn(old, chosen)
        # A value that has changed may stand elsewhere on its page by chance.
        agreed = [kept for example in chosen if (kept := _agreed(wrapper, example)).records]
        if _fields(agreed) == _fields(chosen) and agreed != chosen:
            wrapper = _learn(old, agreed)
        tried.append(Repair(wrapper, examples, Score(), _score(wrapper, examples)))
        if tried[-1].after.values.recall >= _GOOD_ENOUGH:
            break
    best = max(tried, key=lambda attempt: attempt.after.values.recall)
    return replace(best, before=_score(old, examples))


def _choices(examples: list[Example]) -> Iterable[list[Example]]:
    """Yield sets of pages to learn from, those with the fullest records first."""
    waiting = sorted(examples, key=lambda example: -len(_fields([example])))
    for start in range(0, min(len(waiting), _EXAMPLES * _ATTEMPTS), _EXAMPLES):
        chosen = waiting[start : start + _EXAMPLES]
        for example in waiting:
            if _fields([example]) - _fields(chosen):
                chosen.append(example)
        yield chosen


def _fields(examples: Iterable[Example]) -> set[str]:
    return {name for e in examples for record in e.records for name, _ in leaves(dict(record))}


def _learn(old: Wrapper, examples: list[Example]) -> Wrapper:
    fields = _fields(examples)
    types = {name: declared for name, declared in old.types.items() if name in fields}
    # A value that has changed may be found elsewhere by chance, and so not be read back.
    settings = Settings(types, old.network, old.method, strict=False)
    return Wrapper(learn_model(examples, settings)).succeeding(old)


def _agreed(wrapper: Wrapper, example: Example) -> Example:
    """Keep the fields that the wrapper reads back, in the same record."""
    found = [Counter(pairs(record)) for record in wrapper.read(example.page, typed=False).records]
    records: list[Record] = []
    for record in example.records:
        own = Counter(pairs(record))
        twin = max(found, key=lambda other: (own & other).total(), default=Counter())
        records.append({n: held for n, held in record.items() if Counter(pairs({n: held})) <= twin})
    return replace(example, records=[record for record in records if record])


def _score(wrapper: Wrapper, examples: Iterable[Example]) -> Score:
    score = Score()
    for example in examples:
        score.add_example(example, wrapper.read(example.page, typed=False).records)
    return score
