"""Takes the site's name out of titles, where it says nothing about the page."""

from __future__ import annotations

import re

import numpy as np

from wiescrapy.records.templates.constants import find_constants, text_key
from wiescrapy.relevance.arrays import Learner

_SEPARATOR = re.compile(r" [-|–—·•»/] | ?:: ?|[|｜]|: |(?<![\x00-\x7f])[-_]")
_REMEMBERED = 16
_MOST_PARTS = 6


def likely_own_parts(title: str) -> list[str]:
    """What `Titles` will most likely make of a title: a site's name comes first or last."""
    parts = _parts(title)
    return list(map(" ".join, [parts, parts[1:], parts[:-1]] if len(parts) > 1 else [parts]))


def _parts(title: str) -> list[str]:
    return [part.strip() for part in _SEPARATOR.split(title[:300], _MOST_PARTS - 1)]


class Titles(Learner):
    """The site's name is the part of a title that is constant text on its host's latest pages."""

    stored = ("_latest",)

    def __init__(self) -> None:
        # Each row is a host's key, then the keys of a title's parts.
        self._latest = np.zeros((_REMEMBERED, 1 + _MOST_PARTS), np.uint32)

    def own_part(self, title: str, host: str) -> str:
        parts = _parts(title)
        if len(parts) < 2:
            return parts[0]
        site, keys = text_key(host, ""), [text_key(host, part) for part in parts]
        self._latest[1:] = self._latest[:-1]
        self._latest[0] = [site, *keys, *[0] * (_MOST_PARTS - len(keys))]
        titles = self._latest[self._latest[:, 0] == site, 1:].tolist()
        constants = find_constants([(site, key) for key in row] for row in titles)
        own = [part for part, key in zip(parts, keys, strict=True) if key not in constants]
        return " ".join(own or parts)
