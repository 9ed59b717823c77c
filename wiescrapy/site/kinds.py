"""A kind of thing: how its pages and their URLs look, and which kind is a site's main one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any
from zlib import crc32

import msgspec

from wiescrapy.page import Page
from wiescrapy.page.paths import class_step
from wiescrapy.records.template import label_key
from wiescrapy.site.families import as_member

_LEAST_SHARE_OF_MARKUP, _LEAST_SHARE_OF_LABELS = 0.5, 0.5
_LEAST_SHARE_OF_MARKUP_ELSEWHERE = 0.75
_LEAST_LABELS = 3
_LEAST_MERIT = 0.01
_LEAST_PAGES_LIKE_THE_START = 2


class Look(msgspec.Struct):
    """What a page has that other pages of its kind would have too."""

    markup: frozenset[int]
    labels: frozenset[str]

    @classmethod
    def of(cls, page: Page) -> Look:
        holders = {node.element for node in page.texts.nodes}
        steps = {
            "/".join(
                class_step(each) for each in (element.getparent(), element) if each is not None
            )
            for element in holders
        }
        labels = frozenset(label_key(pair.label) for pair in page.pairs if pair.is_marked)
        return cls(frozenset(crc32(step.encode(errors="replace")) for step in steps), labels)


class Sample(msgspec.Struct):
    """A page that was fetched to find out what the site has."""

    url: str
    title: str
    look: Look
    is_list: bool
    merit: float
    """How well it has what the user asked for, from 0 to 1."""
    listed: str = ""
    """The family of its list's links."""
    reach: int = 0
    """How many records that list seems to hold."""


class Kind(msgspec.Struct):
    families: list[str]
    look: Look
    size: int
    """About how many things of this kind the site has shown so far."""
    example: str
    title: str
    choice: int = 1
    is_in_sitemap: bool = False

    def has(self, look: Look, is_of_family: bool = True) -> bool:
        """Whether a page is of this kind. One with another form of URL must be more alike."""
        least = _LEAST_SHARE_OF_MARKUP if is_of_family else _LEAST_SHARE_OF_MARKUP_ELSEWHERE
        markup, labels = self.look.markup, self.look.labels
        has_labels = len(labels & look.labels) > _LEAST_SHARE_OF_LABELS * len(labels)
        has_markup = len(markup & look.markup) >= least * len(markup)
        return has_markup and (has_labels or len(labels) < _LEAST_LABELS)

    def link_to(self, url: str) -> str | None:
        """Return the plain URL of the thing that a link seems to lead to."""
        return next(filter(None, (as_member(url, family) for family in self.families)), None)

    def describe(self) -> str:
        return f"pages like {self.example} ({self.title[:60]!r})"


def rank_kinds(
    samples: Sequence[tuple[str, Sample]], sizes: Mapping[str, int], start: Sample | None
) -> list[Kind]:
    """Return the kinds of the sampled families, the likeliest first.

    Each sample comes with its family, and `sizes` has the families that lists and sitemaps name.
    """
    by_family: dict[str, list[Sample]] = defaultdict(list)
    for family, sample in samples:
        by_family[family].append(sample)
    kinds: list[tuple[Kind, list[Sample]]] = []
    for family in sorted(sizes.keys() & by_family.keys(), key=lambda each: (-sizes[each], each)):
        # Tags and categories are listed too, but their pages list what is of another family.
        own = [each for each in by_family[family] if not each.is_list or each.listed == family]
        if 2 * len(own) <= len(by_family[family]):
            continue
        same = (k for k, _ in kinds if all(k.has(each.look, False) for each in own))
        if kind := next(same, None):
            kind.families.append(family)
            kind.size += sizes[family]
            continue
        lists = [sample for _, sample in samples if sample.is_list and sample not in own]
        look = _look_in_common(own, lists)
        kinds.append((Kind([family], look, sizes[family], own[0].url, own[0].title), own))

    def worth(kind: Kind, own: list[Sample]) -> tuple[bool, float]:
        is_asked = start is not None and not start.is_list and kind.has(start.look)
        is_asked = is_asked and start is not None and kind.link_to(start.url) is not None
        merit = max(fmean(each.merit for each in own), _LEAST_MERIT)
        return is_asked and kind.size >= _LEAST_PAGES_LIKE_THE_START, kind.size * merit**4

    return [kind for kind, _ in sorted(kinds, key=lambda pair: worth(*pair), reverse=True)]


def _look_in_common(own: Sequence[Sample], lists: Sequence[Sample]) -> Look:
    """Return what all samples have. Markup that the lists have too is the site's frame."""

    def usual(sets: Iterable[frozenset[Any]], least: float) -> frozenset[Any]:
        times = Counter(item for each in sets for item in each)
        return frozenset(item for item, count in times.items() if count >= least)

    markup = usual((each.look.markup for each in own), len(own))
    frame = usual((each.look.markup for each in lists), len(lists) / 2)
    return Look(markup - frame or markup, usual((each.look.labels for each in own), len(own)))
