"""What the tagger thinks of a text, whatever it calls its labels. Repeated text is tagged once."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.tagger import Reading, Span, Tagger
from wiescrapy.values.lexicon import pattern

NAME, ADDRESS = "name", "address"

_LABELS = {
    NAME: re.compile(
        r"(poi.?)?nam(e)?|org(ani[sz]ation)?|company|corporation|business|poi|place|shop|store"
        r"|restaurant|hotel|fac(ility)?|building|scene|government|nt|名[称稱]|[机機][构構]名?"
    ),
    ADDRESS: re.compile(r"(poi.?)?add(r|ress)?|loc(ation)?|gpe|street|ns|地[址名点點]"),
}
_MOST_CHARACTERS_REMEMBERED = 1_000_000
_ENTRY_COST = 20
_WORD = re.compile(r"[^\W\d_]{4}")  # longer than a state's or a postcode's letters
_LETTER = re.compile(r"[^\W\d_]")


class Opinion(NamedTuple):
    name: float = 0.0
    address: float = 0.0
    """Like `name`, the role's mean probability over the text's characters."""
    spans: tuple[Span, ...] = ()
    """Each has its role for a label."""
    whole: str | None = None
    """The role that the tagger gives to all of the text, if any."""


class Opinions:
    """A tagger's opinions, with the latest kept."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._roles = _roles_of(tagger.labels)
        self._for_news = not any(label.lower().endswith(ADDRESS) for label in self._roles)
        self._known: OrderedDict[str, Opinion] = OrderedDict()
        self._size = 0
        self._of_language: dict[Tagger, Opinions] = {}

    def __reduce__(self) -> tuple[type[Opinions], tuple[Tagger]]:
        return Opinions, (self._tagger,)

    def on(self, page: Page) -> Opinions:
        """Return the opinions of the tagger's model for a page's language."""
        if not getattr(self._tagger, "is_multilingual", False):
            return self
        tagger = self._tagger.for_language(page.language)
        if tagger not in self._of_language:
            self._of_language[tagger] = Opinions(tagger)
        return self._of_language[tagger]

    def of(self, texts: Iterable[str]) -> dict[str, Opinion]:
        opinions: dict[str, Opinion] = {}
        new = []
        for text in dict.fromkeys(texts):
            if text in self._known:
                self._known.move_to_end(text)
                opinions[text] = self._known[text]
            elif _LETTER.search(text):
                new.append(text)
            else:
                opinions[text] = Opinion()
        for text, reading in zip(new, self._tagger.read(new) if new else [], strict=True):
            opinions[text] = self._known[text] = self._opinion(text, reading)
            self._size += len(text) + _ENTRY_COST
        while self._size > _MOST_CHARACTERS_REMEMBERED:
            self._size -= len(self._known.popitem(last=False)[0]) + _ENTRY_COST
        return opinions

    def _opinion(self, text: str, reading: Reading) -> Opinion:
        shares = {NAME: 0.0, ADDRESS: 0.0, "": 0.0}
        for label, share in reading.shares.items():
            shares[self._roles.get(label, "")] += share
        spans = tuple(
            replace(span, label=self._roles[span.label])
            for span in reading.spans
            if span.label in self._roles
        )
        whole = spans[0].label if spans and spans[0].text == text else None
        if self._for_news:
            return _from_entities(text, shares, Opinion(shares[NAME], 0.0, spans, whole))
        return Opinion(shares[NAME], shares[ADDRESS], spans, whole)


def _from_entities(text: str, shares: dict[str, float], opinion: Opinion) -> Opinion:
    """Translate for a tagger trained on news, whose entities are not whole values.

    It marks an address's street and town but not its numbers, and it takes a shop for the person
    or the place that the shop is named after.
    """
    letters = len(_LETTER.findall(text)) / len(text.replace(" ", ""))
    entities = min(1.0, sum(shares.values()) / letters)
    if not (pattern("house_number").search(text) or pattern("postcode").search(text)):
        return opinion._replace(name=min(1.0, (shares[NAME] + entities) / 2))
    starts_with_name = (
        opinion.spans and opinion.spans[0].label == NAME and not opinion.spans[0].start
    )
    runs_on = opinion.spans and _WORD.search(text, opinion.spans[-1].end)
    whole = ADDRESS if entities > 1 / 2 and not (starts_with_name or runs_on) else None
    return Opinion(0.0, 1.0 if whole else entities / 2, opinion.spans, whole)


def _roles_of(labels: Iterable[str]) -> dict[str, str]:
    labels = list(labels)
    roles = {
        label: role
        for label in labels
        for role, names in _LABELS.items()
        if names.fullmatch(label.lower())
    }
    if any(label.lower() in {"company", "org", "organization"} for label in roles):
        # Beside a label for organisations, `name` is a person's.
        roles = {label: role for label, role in roles.items() if label.lower() != NAME}
    if NAME not in roles.values():
        raise InputError(
            f"the tagger's labels ({', '.join(labels)}) have none for the names of places. "
            "Use a tagger with the labels name and address, or ORG and LOC."
        )
    return roles
