"""What the crawl has counted on this site so far."""

from __future__ import annotations

import numpy as np

from wiescrapy.relevance.arrays import Floats, Learner, Slots
from wiescrapy.relevance.evidence import Columns, Records
from wiescrapy.relevance.rewards import MeanRewards

CONTEXT = ("miss_rate", "prose_share")
"""What the weights of all other features vary with."""
# The newest page's share in the moving mean of misses.
_RECENCY = 0.2
# A page with this many new links counts as half a hub.
_HALF_HUB = 3
_FEW_LINKS = 10


class SiteStatistics(Learner):
    stored = (
        *("by_key", "by_gloss", "new_links"),
        *("miss_rate", "top", "best_match", "_links", "_prose_links"),
    )

    def __init__(self) -> None:
        self.by_key, self.by_gloss, self.new_links = MeanRewards(), MeanRewards(), MeanRewards()
        self.miss_rate = np.array(0.5)
        """From 0, while the latest pages are all wanted, to 1 when none is."""
        self.top = np.array(99)
        """The number of folders in the shallowest URL."""
        self.best_match = np.zeros(())
        """How nearly any anchor so far has named the topic."""
        self._links = np.zeros(())
        self._prose_links = np.zeros(())

    def context(self) -> Floats:
        """`CONTEXT`: the miss rate, and the share of the links so far that stood in prose."""
        return np.array(
            [self.miss_rate, self._prose_links / (self._links + _FEW_LINKS)], np.float32
        )

    def add_page(self, keys: Slots, gloss: Slots, reward: float, new_links: int) -> None:
        """Count a page, under the keys and the gloss of the link that led to it."""
        self.by_key.add(keys, reward)
        self.by_gloss.add(gloss, reward)
        self.new_links.add(keys, new_links / (new_links + _HALF_HUB))
        self.miss_rate += _RECENCY * (1 - min(2 * reward, 1) - self.miss_rate)

    def add_links(self, records: Records) -> None:
        columns = Columns(records)
        self._links += len(records)
        self._prose_links += columns["in_prose"].sum()
        self.top[...] = min(int(self.top), columns["folder_count"].min())
        self.best_match[...] = max(float(self.best_match), columns["anchor_match"].max())
