"""A wrapper that learns from the vote's records, and is trusted while it agrees with them."""

from __future__ import annotations

import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any

from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.euwc.cues import is_specific
from wiescrapy.euwc.evidence import ADDRESS, NAME
from wiescrapy.euwc.records import Record, Texts, record_of
from wiescrapy.page import Page
from wiescrapy.wrapper import Example, Wrapper

LEAST_LESSONS = 3

_MOST_LESSONS = 24
_FIRST_EXAMPLES = 3
_MOST_EXAMPLES = 6
_LEAST_AGREEMENT = 0.95
_MOST_ATTEMPTS = 3
_LONGEST_INTERVAL = 32
_MOST_STRIKES = 2


@dataclass(frozen=True)
class Lesson:
    """A page, compressed, with the records that the vote found on it."""

    url: str | None
    html: str
    places: list[Texts]

    @classmethod
    def of(cls, page: Page, places: list[Texts]) -> Lesson:
        packed = zlib.compress(page.html.encode(errors="replace"), 1)
        return cls(page.url, b64encode(packed).decode(), places)

    @property
    def page(self) -> Page:
        return Page(zlib.decompress(b64decode(self.html)).decode(), self.url)

    @property
    def records(self) -> list[Record]:
        roles = (NAME, ADDRESS)
        return [{r: t for r, t in zip(roles, texts, strict=True) if t} for texts in self.places]


@dataclass
class Apprentice:
    wrapper: Wrapper | None = None
    examples: list[Lesson] = field(default_factory=list)
    """What the wrapper was learned from."""
    trusted: bool = False
    attempts: int = 0
    lessons: list[Lesson] = field(default_factory=list)
    """The latest pages, to learn from and to be tested on. They are not saved."""
    _interval: int = 1
    _unchecked: int = 0
    _strikes: float = 0.0

    @property
    def wants_lessons(self) -> bool:
        return not self.trusted and self.attempts < _MOST_ATTEMPTS

    @property
    def is_due_a_check(self) -> bool:
        return self._unchecked >= self._interval

    def take(self, page: Page, places: list[Texts]) -> None:
        if places and self.wants_lessons and len(self.lessons) < _MOST_LESSONS:
            self.lessons.append(Lesson.of(page, places))

    def study(self, least: int = _MOST_LESSONS) -> None:
        """Learn from a few lessons and take a test on all, adding a failed one each round."""
        if len(self.lessons) < least:
            return
        lessons, self.lessons = self.lessons, []
        self.attempts += 1
        pages = {id(lesson): lesson.page for lesson in lessons}
        examples = _first_examples(lessons)
        fewest = len(lessons) + 1
        while True:
            try:
                wrapper = Wrapper.learn(
                    Example(pages[id(lesson)], lesson.records, complete=True) for lesson in examples
                )
            except (InputError, LimitExceeded):
                return
            failed = [x for x in lessons if not _agree(_read(wrapper, pages[id(x)]), x.places)]
            if len(failed) >= fewest:
                return
            fewest = len(failed)
            self.wrapper, self.examples = wrapper, list(examples)
            self.trusted = len(failed) <= (1 - _LEAST_AGREEMENT) * len(lessons)
            self._interval, self._strikes = 1, 0.0
            fresh = [lesson for lesson in failed if lesson not in examples]
            if not fresh or len(examples) >= _MOST_EXAMPLES:
                return
            examples += sorted(fresh, key=lambda lesson: len(lesson.places))[:2]

    def read(self, page: Page) -> list[Record]:
        """Return the wrapper's records, or none if they need the tagger's second opinion."""
        if not (self.trusted and self.wrapper) or self.is_due_a_check:
            return []
        confidences = _read(self.wrapper, page)
        if not confidences or self._looks_wrong(list(confidences)):
            return []
        self._unchecked += 1
        return [record_of(texts, "wrapper", sure) for texts, sure in confidences.items()]

    def check(self, page: Page, places: list[Texts]) -> None:
        """Compare with the vote. Agreement makes checks rarer, and disagreement ends the trust."""
        if not (self.trusted and self.wrapper):
            return
        found = _read(self.wrapper, page)
        if not found:
            return  # such a page goes to the vote anyway
        self._unchecked = 0
        if _agree(found, places):
            self._interval = min(_LONGEST_INTERVAL, 2 * self._interval + 1)
            self._strikes = max(0.0, self._strikes - 0.1)
        else:
            self._interval = 0
            self._strikes += 1
            self.trusted = self._strikes < _MOST_STRIKES

    def _looks_wrong(self, places: list[Texts]) -> bool:
        """Whether a page's values lack what all the examples' had, as when columns change."""
        taught = [texts for lesson in self.examples for texts in lesson.places]
        if all(name for name, _ in taught) and not all(name for name, _ in places):
            return True
        return _specific_share(places) < _specific_share(taught) / 2

    def to_json(self) -> dict[str, Any]:
        return {
            "wrapper": self.wrapper and b64encode(self.wrapper.to_bytes()).decode(),
            "examples": [[lesson.url, lesson.html, lesson.places] for lesson in self.examples],
            "trusted": self.trusted,
            "attempts": self.attempts,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Apprentice:
        return cls(
            Wrapper.from_bytes(b64decode(data["wrapper"])) if data["wrapper"] else None,
            [
                Lesson(url, html, [(name, address) for name, address in places])
                for url, html, places in data["examples"]
            ],
            data["trusted"],
            data["attempts"],
        )


def _first_examples(lessons: list[Lesson]) -> list[Lesson]:
    """Choose short pages, which are quick to learn, but with all that records can look like."""

    def variety(lesson: Lesson) -> tuple[int, int, int]:
        kinds = {tuple(map(bool, texts)) for texts in lesson.places}
        return -min(len(lesson.places), 4), -len(kinds), len(lesson.places)

    return sorted(lessons, key=variety)[:_FIRST_EXAMPLES]


def _read(wrapper: Wrapper, page: Page) -> dict[Texts, float]:
    extraction = wrapper.read(page)
    if not extraction.fits:
        return {}
    found = zip(extraction.records, extraction.confidences, strict=True)
    places = {(record.get(NAME), record.get(ADDRESS)): sure for record, sure in found}
    addressed = {name for name, address in places if address}
    return {texts: sure for texts, sure in places.items() if texts[1] or texts[0] not in addressed}


def _agree(found: dict[Texts, float], places: list[Texts]) -> bool:
    return found.keys() == set(places)


def _specific_share(places: list[Texts]) -> float:
    return sum(bool(address and is_specific(address)) for _, address in places) / len(places)
