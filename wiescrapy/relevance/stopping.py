"""Says when a crawl's harvest has dried up."""

from __future__ import annotations

import math
from dataclasses import dataclass

# Chosen on recorded crawls by `python -m training.stopping`.
SHORTEST_SPELL = 8
SPELL_IN_GAPS = 4.0
# Finding the first wanted page can take long, from a start page that is far from the topic.
LONGEST_SEARCH = 200


@dataclass(slots=True)
class DrySpell:
    """The run of unwanted pages since the last wanted one. Its fields are all its state."""

    pages: int = 0
    wanted: int = 0
    last_wanted: int = 0
    """The number of the last wanted page, from 1."""

    def add(self, wanted: bool) -> None:
        self.pages += 1
        if wanted:
            self.wanted += 1
            self.last_wanted = self.pages

    @property
    def length(self) -> int:
        return self.pages - self.last_wanted

    @property
    def dried_up(self) -> bool:
        """Whether the spell is far longer than the gaps between wanted pages have been."""
        if not self.wanted:
            return self.length >= LONGEST_SEARCH
        usual_gap = self.last_wanted / self.wanted
        return self.length >= max(
            SHORTEST_SPELL, SPELL_IN_GAPS * usual_gap * math.log10(self.pages)
        )
