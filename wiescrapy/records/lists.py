"""Finds the same list on each page of a template."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from wiescrapy.page import Element, Page, text_in
from wiescrapy.page.paths import class_step
from wiescrapy.page.repeats import Item, groups_in
from wiescrapy.page.tree import around
from wiescrapy.page.visibility import INLINE
from wiescrapy.records.featured import featured_cards
from wiescrapy.records.groups import Candidate, Profile, Survey
from wiescrapy.records.parts import Part

LEAST_SCORE = 0.08
"""A group that is less likely than this to be a page's list is not offered."""
_NODES_IN_NO_MENU = 3
_MOST_OFFERED = 5
_FARTHEST_HEADING = 12  # text nodes
_LONGEST_HEADING = 80
_LEAST_AFFINITY, _SAME_RECORDS = 0.5, 0.85


class Locator(msgspec.Struct):
    """Where a list stands, and how its records are built."""

    path: str
    step: str
    runs: bool
    shared: bool
    """Whether the items may have several parents."""
    profile: Profile
    heading: str = ""
    """The kind of element that heads each group of records, if they are grouped."""

    @classmethod
    def of(cls, candidate: Candidate) -> Locator:
        repeat = candidate.repeat
        heading = _kind_of_heading(candidate.page, candidate.items)
        shared = repeat.parents > 1
        return cls(repeat.path, repeat.step, repeat.runs, shared, candidate.profile, heading)

    def parts(self, page: Page, items: list[Item]) -> list[Part]:
        parts = [Part.of_item(page, item, self.runs) for item in items]
        heading = None
        for part, between in zip(parts, _before_each(page, items), strict=True):
            if self.heading in between:
                heading = Part.of(page, between[self.heading])
            part.heading = heading
        return [Part.of(page, card) for card in featured_cards(page, items)] + parts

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
            found = max(groups, key=lambda items: sum([item.end - item.start for item in items]))
            return self._with_strays(found, survey)
        elsewhere = [] if in_place else survey.ranked
        return next((each.items for each in elsewhere if self.is_like(each)), [])

    def _with_strays(self, found: list[Item], survey: Survey) -> list[Item]:
        """Return the page's own best list instead, if that has these records and more like them."""
        first = found[0].elements[0]
        step = class_step(first)
        like = sum([class_step(each) == step for each in survey.page.root.iter(first.tag)])
        if "." not in step or like < len(found) + 2 or (best := survey.best) is None:
            return found
        is_around = best.items[0].start < found[0].end and found[-1].start < best.items[-1].end
        is_alike = (
            affinity(self.profile, best.profile) >= _SAME_RECORDS and best.repeat.runs == self.runs
        )
        return best.items if is_around and is_alike and len(best.items) > len(found) else found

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


def _before_each(page: Page, items: list[Item]) -> Iterator[dict[str, Element]]:
    """Yield, by its kind, the last short block of text that stands before each item."""
    texts, end = page.texts, 0
    for item in items:
        blocks = {}
        for number in range(max(end, item.start - _FARTHEST_HEADING), item.start):
            block = next(
                (e for e in around(texts.nodes[number].element, 3) if e.tag not in INLINE), None
            )
            start, stop = texts.spans[block] if block is not None else (0, 0)
            if block is not None and end <= start and stop <= item.start and stop - start < 5:
                is_short = len(texts.join(start, stop)) <= _LONGEST_HEADING
                if is_short and not texts.unseen[number]:
                    blocks["/".join(page.class_paths[block].split("/")[-2:])] = block
        yield blocks
        end = item.end


def _kind_of_heading(page: Page, items: list[Item]) -> str:
    """A kind heads groups if it stands before the first item, and again with other words."""
    found: dict[str, list[str]] = defaultdict(list)
    for number, blocks in enumerate(_before_each(page, items)):
        for kind, block in blocks.items():
            if not number or kind in found:
                found[kind].append(text_in(block))
    varying = [kind for kind, texts in found.items() if len(set(texts)) > max(1, len(texts) / 2)]
    return max(varying, key=lambda kind: (len(found[kind]), "/h" in kind), default="")


def _tag(step: str) -> str:
    return re.split("[.>*]", step)[0]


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
