"""Takes the site's name out of titles, where it says nothing about the page."""

from __future__ import annotations

import re

import numpy as np

from wiescrapy.relevance.languages import SLOTS, slot

_SEPARATOR = re.compile(r" [-|–—·•»/] | ?:: ?|[|｜]|: |(?<![\x00-\x7f])[-_]")


class Titles:
    def __init__(self) -> None:
        self._counts = np.zeros(SLOTS, np.uint32)
        self._seen = np.zeros((), np.int64)

    def own_part(self, title: str) -> str:
        """The title without its commonest part, if a third of the earlier titles had that too."""
        parts = [part.strip() for part in _SEPARATOR.split(title[:300])]
        if len(parts) < 2:
            return title
        slots = list(map(slot, parts))
        counts = self._counts[slots].tolist()
        commonest = max(reversed(range(len(parts))), key=counts.__getitem__)
        if 3 * counts[commonest] > self._seen:
            del parts[commonest]
        self._counts[slots] += 1
        self._seen += 1
        return " ".join(parts)
