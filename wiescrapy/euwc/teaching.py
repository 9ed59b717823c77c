"""A wrapper that learns from the vote's records, and is trusted while it agrees with them."""

from __future__ import annotations

import zlib
from base64 import b64decode, b64encode
from collections import Counter
from dataclasses import astuple, dataclass, field, replace
from typing import Any, NamedTuple

from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.euwc.cues import has_address_form
from wiescrapy.euwc.evidence import ADDRESS, NAME, Judge
from wiescrapy.euwc.plan import Place
from wiescrapy.euwc.records import Record, Texts, record_of
from wiescrapy.page import Page
from wiescrapy.wrapper import Example, Wrapper
from wiescrapy.wrapper.scoring import Tally

LEAST_LESSONS = 3

_MOST_LESSONS = 24
_FIRST_EXAMPLES = 3
_MOST_EXAMPLES = 7
_AGREEMENT_TO_TRUST = 0.995
_AGREEMENT_TO_IMPROVE = 0.5
_AGREEMENT_TO_TRY_AGAIN = 0.95
_MOST_ATTEMPTS = 3
_LONGEST_INTERVAL = 32
_MOST_STRIKES = 2


@dataclass(frozen=True)
class Lesson:
    """A page, compressed, with the records that the vote found on it."""

    url: str | None
    html: str
    places: list[Texts]
    rules: list[int]
    """Which of the plan's rules gave each place."""

    @classmethod
    def of(cls, page: Page, places: list[Place]) -> Lesson:
        packed = zlib.compress(page.html.encode(errors="replace"), 1)
        # A list's repeats stay, or the wrapper would have to learn to skip them.
        places = places if len({place.texts for place in places}) > 1 else places[:1]
        texts, rules = [place.texts for place in places], [place.rule for place in places]
        return cls(page.url, b64encode(packed).decode(), texts, rules)

    @classmethod
    def from_json(cls, url: str | None, html: str, places: list[Any], rules: list[int]) -> Lesson:
        return cls(url, html, [(name, address) for name, address in places], rules)

    def only(self, rule: int) -> Lesson:
        kept = [texts for texts, own in zip(self.places, self.rules, strict=True) if own == rule]
        return replace(self, places=kept, rules=[rule] * len(kept))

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
    agreement: float = 0.0
    """The wrapper's record F1 against the vote, on the lessons."""
    trusted: bool = False
    attempts: int = 0
    lessons: list[Lesson] = field(default_factory=list)
    """The latest pages, to learn from and to be tested on. Only the first few are saved."""
    _interval: int = 1
    _unchecked: int = 0
    _strikes: float = 0.0

    @property
    def wants_lessons(self) -> bool:
        hopeless = self.attempts > 0 and self.agreement < _AGREEMENT_TO_TRY_AGAIN
        return not (self.trusted or hopeless) and self.attempts < _MOST_ATTEMPTS

    @property
    def is_due_a_check(self) -> bool:
        return self._unchecked >= self._interval

    def take(self, page: Page, places: list[Place]) -> None:
        if places and self.wants_lessons and len(self.lessons) < _MOST_LESSONS:
            self.lessons.append(Lesson.of(page, places))

    def study(self, least: int = _MOST_LESSONS) -> None:
        if len(self.lessons) < least:
            return
        lessons, self.lessons = self.lessons, []
        self.attempts += 1
        best = _learn(lessons, lessons)
        rules = Counter(rule for lesson in lessons for rule in lesson.rules)
        if best.agreement < _AGREEMENT_TO_TRUST and len(rules) > 1:
            # A wrapper reads one kind of record. The commonest is still worth saving.
            main = [lesson.only(rules.most_common(1)[0][0]) for lesson in lessons]
            other = _learn([lesson for lesson in main if lesson.places], lessons)
            best = max(best, other, key=lambda result: result.agreement)
        if best.wrapper or not self.wrapper:
            self.wrapper, self.examples, self.agreement = best
        self.trusted = best.agreement >= _AGREEMENT_TO_TRUST
        self._interval, self._strikes = 1, 0.0

    def read(self, page: Page, judge: Judge) -> list[Record]:
        """Return the wrapper's records, or none if they need the tagger's second opinion."""
        if not (self.trusted and self.wrapper) or self.is_due_a_check:
            return []
        confidences = _read(self.wrapper, page)
        if not confidences or self._looks_wrong(list(confidences), judge):
            return []
        self._unchecked += 1
        return [record_of(texts, "wrapper", sure) for texts, sure in confidences.items()]

    def check(self, page: Page, places: list[Place]) -> None:
        """Compare with the vote. Agreement makes checks rarer, and disagreement ends the trust."""
        if not (self.trusted and self.wrapper):
            return
        found = _read(self.wrapper, page)
        if not found:
            return  # such a page goes to the vote anyway
        self._unchecked = 0
        if found.keys() == {place.texts for place in places}:
            self._interval = min(_LONGEST_INTERVAL, 2 * self._interval + 1)
            self._strikes = max(0.0, self._strikes - 0.1)
        else:
            self._interval = 0
            self._strikes += 1
            self.trusted = self._strikes < _MOST_STRIKES

    def _looks_wrong(self, places: list[Texts], judge: Judge) -> bool:
        """Whether a record lacks what all the examples had, or an address reads like none."""
        taught = [texts for lesson in self.examples for texts in lesson.places]
        for side in (0, 1):
            if all(texts[side] for texts in taught) and not all(texts[side] for texts in places):
                return True
        odd = (address for _, address in places if address and not has_address_form(address))
        return any(opinion.location < 0.2 for opinion in judge.opinions(odd).values())

    def to_json(self) -> dict[str, Any]:
        return {
            "wrapper": self.wrapper and b64encode(self.wrapper.to_bytes()).decode(),
            "examples": [astuple(lesson) for lesson in self.examples],
            "lessons": [astuple(lesson) for lesson in self.lessons[:LEAST_LESSONS]],
            "agreement": self.agreement,
            "trusted": self.trusted,
            "attempts": self.attempts,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Apprentice:
        return cls(
            Wrapper.from_bytes(b64decode(data["wrapper"])) if data["wrapper"] else None,
            [Lesson.from_json(*lesson) for lesson in data["examples"]],
            data["agreement"],
            data["trusted"],
            data["attempts"],
            [Lesson.from_json(*lesson) for lesson in data["lessons"]],
        )


class _Result(NamedTuple):
    wrapper: Wrapper | None
    examples: list[Lesson]
    agreement: float


def _learn(lessons: list[Lesson], test: list[Lesson]) -> _Result:
    """Learn from a few lessons, and add those that go wrong for as long as that helps."""
    pages = {lesson.html: lesson.page for lesson in test}
    examples = _first_examples(lessons)
    best = _Result(None, examples, 0.0)
    while True:
        try:
            wrapper = Wrapper.learn(
                Example(pages[lesson.html], lesson.records, complete=True) for lesson in examples
            )
        except (InputError, LimitExceeded):
            return best
        found = {html: _read(wrapper, page).keys() for html, page in pages.items()}
        tally = Tally()
        for lesson in test:
            tally.add(set(lesson.places), found[lesson.html])
        if tally.f1 <= best.agreement:
            return best
        best = _Result(wrapper, examples, tally.f1)
        failed = [x for x in lessons if found[x.html] != set(x.places) and x not in examples]
        if not failed or tally.f1 < _AGREEMENT_TO_IMPROVE or len(examples) >= _MOST_EXAMPLES:
            return best
        failed.sort(key=lambda lesson: -len(found[lesson.html] ^ set(lesson.places)))
        examples = examples + failed[:2]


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
