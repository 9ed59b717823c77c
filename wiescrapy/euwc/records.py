"""Records as users get them, and a sample of what the vote changed."""

from __future__ import annotations

from collections import Counter
from typing import TypeAlias

from wiescrapy.euwc.opinions import ADDRESS, NAME
from wiescrapy.records import Record

Texts: TypeAlias = tuple[str | None, str | None]

_MOST_CORRECTIONS = 200
_MOST_OF_A_KIND = 5


class Corrections:
    """Keeps a few of each kind of change from each site."""

    def __init__(self) -> None:
        self.sample: list[Record] = []
        self._counts: Counter[tuple[str, str | None, str | None]] = Counter()
        self._texts: set[str] = set()

    def add(
        self, site: str, url: str | None, text: str, tagger: str | None, vote: str | None
    ) -> None:
        kind = site, tagger, vote
        room = len(self.sample) < _MOST_CORRECTIONS and self._counts[kind] < _MOST_OF_A_KIND
        if tagger != vote and room and text not in self._texts:
            self._counts[kind] += 1
            self._texts.add(text)
            self.sample.append({"url": url, "text": text, "tagger": tagger, "vote": vote})


def record_of(texts: Texts, source: str, confidence: float, more: Record | None = None) -> Record:
    return {
        NAME: texts[0],
        ADDRESS: texts[1],
        **(more or {}),
        "_source": source,
        "_confidence": round(confidence, 3),
    }
