"""What the crawl has counted on this site so far."""

from __future__ import annotations

import numpy as np

from wiescrapy.relevance.arrays import Arrays, Slots, own_arrays, prefixed
from wiescrapy.relevance.evidence import PEAKS, Records
from wiescrapy.relevance.yields import Yields

# Between these shares of links that name a subject, a site is taken for more of an encyclopedia.
_FEW_SUBJECTS, _MANY_SUBJECTS = 0.25, 0.6


class Experience:
    def __init__(self) -> None:
        self.values, self.glosses, self.new_links = Yields(), Yields(), Yields()
        self.lost = np.array(0.5)
        """From 0, while the latest pages are all wanted, to 1 when none is."""
        self.top = np.array(99)
        """The number of folders in the shallowest URL."""
        self._links = np.array(20.0)
        self._subjects = np.array(4.0)
        self._glossed = np.array(0.0)

    def add_page(self, keys: Slots, gloss: Slots, value: float, new_links: int) -> None:
        """Count a page, under the keys and the gloss of the link that led to it."""
        self.values.add(keys, value)
        self.glosses.add(gloss, value)
        self.new_links.add(keys, new_links / (new_links + 3))
        self.lost += 0.2 * (1 - min(2 * value, 1) - self.lost)

    def add_links(self, records: Records, subjects: int) -> None:
        self._links += len(records)
        self._subjects += subjects
        self._glossed += np.count_nonzero(records["gloss"][:, 0])
        self.top[...] = min(int(self.top), records["peaks"][:, PEAKS.index("folder_count")].min())

    @property
    def has_glosses(self) -> bool:
        """False without WordNet, and on sites that are not in English."""
        return bool(self._glossed > 0.2 * self._links)

    @property
    def encyclopedic(self) -> float:
        """From 0 to 1: how far the site is laid out by subject, rather than by menus and lists."""
        share = float(self._subjects / self._links)
        return min(max((share - _FEW_SUBJECTS) / (_MANY_SUBJECTS - _FEW_SUBJECTS), 0), 1)

    def arrays(self) -> Arrays:
        arrays = own_arrays(self)
        for name in ("values", "glosses", "new_links"):
            arrays |= prefixed(name, own_arrays(getattr(self, name)))
        return arrays
