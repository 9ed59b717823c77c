"""Records as users get them, and a sample of what the vote changed."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple, TypeAlias

from wiescrapy.euwc.evidence import ADDRESS, NAME, Judge
from wiescrapy.euwc.plan import Place

Record: TypeAlias = dict[str, Any]
Texts: TypeAlias = tuple[str | None, str | None]

_MOST_CORRECTIONS = 200
_MOST_OF_A_KIND = 5


class Settled(NamedTuple):
    """A page whose records are final."""

    key: int
    records: list[Record]


class Corrections:
    """Keeps a few of each kind of change from each template."""

    def __init__(self) -> None:
        self.sample: list[Record] = []
        self._counts: Counter[tuple[str, str | None, str | None]] = Counter()
        self._texts: set[str] = set()

    def wants(self, template: str, tagger: str | None, vote: str | None) -> bool:
        room = len(self.sample) < _MOST_CORRECTIONS
        return room and self._counts[template, tagger, vote] < _MOST_OF_A_KIND

    def add(
        self, template: str, url: str | None, text: str, tagger: str | None, vote: str | None
    ) -> None:
        if tagger != vote and text not in self._texts and self.wants(template, tagger, vote):
            self._counts[template, tagger, vote] += 1
            self._texts.add(text)
            self.sample.append({"url": url, "text": text, "tagger": tagger, "vote": vote})


def record_of(texts: Texts, source: str, confidence: float) -> Record:
    return {
        NAME: texts[0],
        ADDRESS: texts[1],
        "_source": source,
        "_confidence": round(confidence, 3),
    }


def records_of(places: list[Place], judge: Judge | None) -> list[Record]:
    """Return each place once. It is the tagger's if the tagger reads it as the vote does."""
    texts = (text for place in places for text in place.texts if text)
    opinions = judge.opinions(texts) if judge else {}
    records: dict[Texts, Record] = {}
    for place in places:
        source, confidence = "vote", place.confidence
        if judge:
            roles = zip((NAME, ADDRESS), place.texts, strict=True)
            own = [(role, opinions[text]) for role, text in roles if text]
            confidence = (confidence + min(opinion.of(role) for role, opinion in own)) / 2
            source = "tagger" if all(opinion.whole == role for role, opinion in own) else source
        records.setdefault(place.texts, record_of(place.texts, source, confidence))
    return list(records.values())
