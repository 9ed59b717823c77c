"""Remembers which amount is the price in each layout of amounts that a template has shown.

Rating amounts costs more than all other reading of a known template, and a layout's answer repeats.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from wiescrapy.page.paths import stable_classes
from wiescrapy.page.visibility import is_struck
from wiescrapy.records.markup import heading_at
from wiescrapy.records.mentions import Mention, mentions_in, words_beside
from wiescrapy.records.parts import Part
from wiescrapy.records.prices import (
    LIKELY,
    MEANINGS_NEARBY,
    NEAR,
    Offer,
    rate_offers,
    with_features,
)
from wiescrapy.values.lexicon import meanings_in

_TIMES_TO_TRUST = 5
_MOST_LAYOUTS = 1000
_MOST_NODES_BETWEEN = 2
_RATIOS = (0.2, 0.5, 0.9999, 1.0001, 2, 5)

Roles = dict[Hashable, list[Mention]]
"""Some amounts, by all that tells one from another but their values."""
Layout = tuple[Hashable, frozenset[Hashable]]
"""The role of an amount, and the roles round it."""


@dataclass
class _Answer:
    former: Hashable
    chance: float
    times: int = 0
    """How often the models took the layout's amount for the price; -1 if they ever did not."""


class PriceLayouts:
    def __init__(self, whole_pages: bool) -> None:
        self._whole_pages = whole_pages
        self._answers: dict[Layout, _Answer] = {}
        self._paths: set[str] = set()
        """Where prices have stood."""

    def find_offers(self, records: Sequence[Part]) -> dict[int, Offer]:
        """Return the offer of each record that has one, by the record's number."""
        offers, unknown = {}, []
        for row, record in enumerate(records):
            mentions = mentions_in(record, self._whole_pages)
            if offer := self._recall(mentions, record):
                offers[row] = offer
            elif mentions:
                unknown.append((row, mentions))
        found = [with_features(each, records[row], self._whole_pages) for row, each in unknown]
        rated = rate_offers(found, self._whole_pages)
        for number, (row, mentions) in enumerate(unknown):
            self._note(mentions, records[row], offer := rated.get(number))
            offers |= {row: offer} if offer else {}
        return dict(sorted(offers.items()))

    def _layouts(
        self, mentions: list[Mention], record: Part
    ) -> Iterator[tuple[Mention, Layout, Roles]]:
        """Yield the first amount in each place where a price has stood."""
        page, waiting = record.page, set(self._paths)
        for mention in mentions:
            if (path := _path_of(mention, record)) in waiting:
                waiting.remove(path)
                near = mentions
                if self._whole_pages:
                    start = min(heading_at(page), mention.start - NEAR)
                    near = [m for m in mentions if start <= m.start <= mention.end + NEAR]
                roles = _roles(near, record)
                own = next(role for role, like in roles.items() if mention in like)
                yield mention, (own, frozenset(roles)), roles

    def _recall(self, mentions: list[Mention], record: Part) -> Offer | None:
        for price, layout, roles in self._layouts(mentions, record):
            answer = self._answers.get(layout)
            if answer and answer.times >= _TIMES_TO_TRUST:
                former = next(iter(formers := roles.get(answer.former, [])), None)
                # Variants have their prices in one role.
                varies = any(
                    len({m.text for m in like}) > 1 for like in (roles[layout[0]], formers)
                )
                if not varies and (former is None or former.amount > price.amount):
                    return Offer.among(mentions, price, former, answer.chance)
        return None

    def _note(self, mentions: list[Mention], record: Part, offer: Offer | None) -> None:
        if len(self._answers) > _MOST_LAYOUTS:
            self._answers.clear()
        if offer:
            self._paths.add(_path_of(offer.price, record))
        for mention, layout, roles in self._layouts(mentions, record):
            if offer is None or mention.text != offer.price.text or offer.chance < LIKELY:
                self._answers[layout] = _Answer(None, 0, -1)
                continue
            former = next((role for role, like in roles.items() if offer.former in like), None)
            answer = self._answers.setdefault(layout, _Answer(former, offer.chance))
            agrees = answer.former == former and bool(former) == bool(offer.former)
            answer.times = answer.times + 1 if agrees and answer.times >= 0 else -1


def _path_of(mention: Mention, record: Part) -> str:
    return record.page.class_paths[record.page.texts.nodes[mention.start].element]


def _roles(mentions: list[Mention], record: Part) -> Roles:
    page, roles = record.page, Roles()
    last, last_path = None, ""
    for mention in mentions:
        holder = page.texts.nodes[mention.start].element
        path, ratio = page.class_paths[holder], None
        # Amounts in the same markup with a text between are those of two things.
        reach = _MOST_NODES_BETWEEN * (path != last_path)
        if last and mention.start - last.end <= reach:
            ratio = bisect(_RATIOS, mention.amount / (last.amount or 1))
        before, behind = words_beside(mention, record)
        role = (
            path,
            stable_classes(holder.get("class")),
            meanings_in(before).intersection(MEANINGS_NEARBY),
            meanings_in(behind).intersection(MEANINGS_NEARBY),
            is_struck(holder, page.striking_classes),
            page.texts.unseen[mention.start],
            mention.is_range,
            not mention.amount,
            ratio,
        )
        roles.setdefault(role, []).append(mention)
        last, last_path = mention, path
    return roles
