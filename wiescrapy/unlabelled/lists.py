"""Finds the same list on each page of a template."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from wiescrapy.page import Element, Page
from wiescrapy.page.paths import class_step
from wiescrapy.page.repeats import Item, groups_in
from wiescrapy.unlabelled.candidates import Candidate, Profile, Survey
from wiescrapy.unlabelled.parts import Part

LEAST_SCORE = 0.08
"""A group that is less likely than this to be a page's list is not offered."""
_NODES_IN_NO_MENU = 3
_MOST_OFFERED = 5
_LEAST_AFFINITY = 0.5


class Locator(msgspec.Struct):
    """Where a list stands, and how its records are built."""

    path: str
    step: str
    runs: bool
    shared: bool
    """Whether the items may have several parents."""
    profile: Profile

    @classmethod
    def of(cls, candidate: Candidate) -> Locator:
        repeat = candidate.repeat
        return cls(repeat.path, repeat.step, repeat.runs, repeat.parents > 1, candidate.profile)

    def parts(self, page: Page, items: list[Item]) -> list[Part]:
        return [Part.of_item(page, item, self.runs) for item in items]

    def find(self, survey: Survey, in_place: bool = False) -> list[Item]:
        """Return the list's items on a page, be it only one. `in_place` looks nowhere else."""
        if in_place and not self.path:
            return survey.best.items if survey.best and self.is_like(survey.best) else []
        groups = [
            kept
            for items in self._groups(survey.page)
            if (kept := survey.like(items, self.profile))
            and affinity(self.profile, survey.profile(kept)) >= _LEAST_AFFINITY
        ]
        if self.shared:
            groups = [[item for items in groups for item in items]] if groups else []
        if groups:
            return max(groups, key=lambda items: sum([item.end - item.start for item in items]))
        elsewhere = [] if in_place else survey.ranked
        return next((each.items for each in elsewhere if self.is_like(each)), [])

    def is_like(self, candidate: Candidate) -> bool:
        repeat = candidate.repeat
        return (
            repeat.runs == self.runs
            and _tag(repeat.step) == _tag(self.step)
            and affinity(self.profile, candidate.profile) >= _LEAST_AFFINITY
        )

    def _groups(self, page: Page) -> list[list[Item]]:
        spans = page.texts.spans
        if not self.path:
            like = [e for e in page.root.iter(_tag(self.step)) if class_step(e) == self.step]
            outer = {above for each in like for above in each.iterancestors(each.tag)}
            items = [Item((e,), *spans[e]) for e in like if e in spans and e not in outer]
            return [[item for item in items if item.start < item.end]]
        parents: list[Element] = [page.root]
        for step in self.path.split("/")[1:]:
            below = [child for each in parents for child in each if child.tag == _tag(step)]
            parents = [child for child in below if class_step(child) == step] or below
        groups = []
        for parent in parents:
            kinds = groups_in(parent, spans, self.step, self.runs) if parent in spans else []
            groups += [items for _, _, items in kinds]
        return groups


def _tag(step: str) -> str:
    return step.partition(".")[0].removesuffix("*")


def affinity(first: Profile, second: Profile) -> float:
    """Return how alike the records of two lists are built, from 0 to 1."""
    shared = sum([min(share, second.get(kind, 0)) for kind, share in first.items()])
    return 2 * shared / (sum(first.values()) + sum(second.values()))


def offered_lists(surveys: Sequence[Survey]) -> list[tuple[float, Candidate]]:
    """Return the lists of some pages of one template with their mean scores, the best first.

    Of groups that divide the same text differently, only the best is offered.
    """
    scores: dict[tuple[str, str, bool, bool], dict[int, float]] = defaultdict(dict)
    best: dict[tuple[str, str, bool, bool], tuple[int, Candidate]] = {}
    for number, survey in enumerate(surveys):
        for candidate in survey.ranked:
            repeat = candidate.repeat
            if (
                candidate.features["boilerplate"]
                and candidate.features["nodes"] < _NODES_IN_NO_MENU
            ):
                continue
            path = "/".join(repeat.path.split("/")[-3:])  # a body's class differs from page to page
            key = path, repeat.step, repeat.runs, repeat.parents > 1
            scores[key].setdefault(number, candidate.score)
            if key not in best or candidate.score > best[key][1].score:
                best[key] = number, candidate
    means = {key: sum(each.values()) / len(surveys) for key, each in scores.items()}
    offered: list[tuple[float, Candidate]] = []
    covered: dict[int, set[int]] = defaultdict(set)
    for key in sorted(means, key=lambda key: -means[key]):
        number, candidate = best[key]
        nodes = {node for item in candidate.items for node in range(item.start, item.end)}
        is_new = 2 * len(nodes & covered[number]) < len(nodes)
        if is_new and not any(
            key[1] == c.repeat.step and c.profile == candidate.profile for _, c in offered
        ):
            offered.append((means[key], candidate))
            covered[number] |= nodes
        if len(offered) == _MOST_OFFERED:
            break
    return offered
