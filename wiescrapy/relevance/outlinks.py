"""A page's distinct links as columns of plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wiescrapy.page import Link
from wiescrapy.relevance.evidence import READING
from wiescrapy.relevance.traps import leads_elsewhere, oddness, suspect_family
from wiescrapy.relevance.urls import parse_url

FORM = np.dtype(
    [("is_next_page", "?"), ("leads_elsewhere", "?"), ("family", "<u2"), ("oddness", "u1")]
)
ANCHOR_CHARACTERS = 200
# An anchor of this length names its page as well as any longer one.
_TELLING_CHARACTERS = 20


class Outlinks(NamedTuple):
    urls: list[str]
    anchors: list[str]
    forms: NDArray[np.void]
    """What pagination and the guard against traps need, as `FORM`."""
    readings: NDArray[np.void]
    """A `READING` for each link, or empty rows if the strategy reads no links."""

    def __reduce__(self) -> tuple[Callable[..., Outlinks], tuple[object, ...]]:
        # Without the arrays' types, which take longer to unpickle than all the rest.
        readings = self.readings.tobytes() if self.readings.itemsize else None
        return _unpickled, (self.urls, self.anchors, self.forms.tobytes(), readings)

    def take(self, rows: list[int]) -> Outlinks:
        if rows == list(range(len(self.urls))):
            return self
        urls, anchors = ([column[row] for row in rows] for column in self[:2])
        return Outlinks(urls, anchors, self.forms.take(rows), self.readings.take(rows))

    def followed_by(self, others: Outlinks) -> Outlinks:
        forms, readings = map(np.concatenate, zip(self[2:], others[2:], strict=True))
        return Outlinks(self.urls + others.urls, self.anchors + others.anchors, forms, readings)


def unread(count: int) -> NDArray[np.void]:
    return np.zeros(count, np.dtype([]))


def _unpickled(urls: list[str], anchors: list[str], forms: bytes, rows: bytes | None) -> Outlinks:
    readings = unread(len(urls)) if rows is None else np.frombuffer(rows, READING)
    return Outlinks(urls, anchors, np.frombuffer(forms, FORM), readings)


def most_telling(links: Iterable[Link]) -> list[Link]:
    """Return, for each URL in page order, the link whose anchor says most."""
    best: dict[str, Link] = {}
    for link in links:
        if link.url not in best or _says(link) > _says(best[link.url]):
            best[link.url] = link
    return list(best.values())


def _says(link: Link) -> tuple[bool, int]:
    return bool(link.anchor) and not link.in_navigation, min(len(link.anchor), _TELLING_CHARACTERS)


def forms_of(urls: list[str], parent_url: str, next_url: str | None) -> NDArray[np.void]:
    parent = parse_url(parent_url) if parent_url else None
    rows = [
        (each == next_url, leads_elsewhere(url, parent), suspect_family(url, parent), oddness(url))
        for each, url in zip(urls, map(parse_url, urls), strict=True)
    ]
    return np.array(rows, FORM)
