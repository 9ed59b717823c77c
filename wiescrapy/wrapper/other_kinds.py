"""Pages that the user has said to give nothing for, and whether another page is like them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from zlib import crc32

from wiescrapy.page import Page
from wiescrapy.wrapper.reading.fit import landmarks

_MOST_FEATURES = 200
_LEAST_WORTH = 0.5
_LEAST_SHARE = 0.2
"""Pages of any kind have a few of a page's own features by chance."""


@dataclass
class OtherKind:
    """What tells one such page from the pages with records. Each feature is a checksum."""

    its: list[list[int]]
    """Of its markup, and of its words: the features that none of those pages has."""
    theirs: list[list[int]]
    """Likewise, the features that all of those have, and it has not."""

    @classmethod
    def of(cls, page: Page, with_records: Sequence[Page]) -> OtherKind:
        groups = list(zip(_features(page), *map(_features, with_records), strict=True))
        return cls(
            [_sample(own.difference(*others)) for own, *others in groups],
            [_sample(set.intersection(*others) - own) for own, *others in groups],
        )


def is_of_other_kind(page: Page, kinds: Sequence[OtherKind]) -> bool:
    features = _features(page) if kinds else ()

    def share(groups: list[list[int]]) -> float:
        pairs = zip(groups, features, strict=False)
        return fmean([len(has.intersection(own)) / len(own) for own, has in pairs if own] or [0])

    return any(share(kind.its) > max(share(kind.theirs), _LEAST_SHARE) for kind in kinds)


def _features(page: Page) -> tuple[set[int], set[int]]:
    paths = page.class_paths
    markup = {"/".join(paths[node.element].split("/")[-3:]) for node in page.texts.nodes}
    said = (mark for mark, worth, _ in landmarks(page, set()) if worth >= _LEAST_WORTH)
    # With its whole text, even a page that differs in nothing else is known again.
    words = {page.full_text, *(mark for mark in said if mark[0] == "=")}
    return _checksums(markup), _checksums(words)


def _checksums(texts: set[str]) -> set[int]:
    return {crc32(text.encode(errors="replace")) for text in texts}


def _sample(features: set[int]) -> list[int]:
    return sorted(features)[:_MOST_FEATURES]
