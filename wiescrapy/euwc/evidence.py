"""What the tagger thinks of a text, whatever it calls its labels. Repeated text is tagged once."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.euwc.cues import has_house_number, is_directions, is_specific
from wiescrapy.tagger import Reading, Tagger

NAME, ADDRESS = "name", "address"

_LABELS = {
    NAME: re.compile(
        r"(poi.?)?nam(e)?|org(ani[sz]ation)?|company|corporation|business|poi|place|shop|store"
        r"|restaurant|hotel|fac(ility)?|building|scene|government|nt|名[称稱]|[机機][构構]名?"
    ),
    ADDRESS: re.compile(r"(poi.?)?add(r|ress)?|loc(ation)?|gpe|street|ns|地[址名点點]"),
}
# A general tagger often takes a shop for the person or the place that it is named after.
_OTHER_ENTITY_AS_NAME = 0.55
_VAGUE_AS_ADDRESS = 0.35
_MOST_CHARACTERS_REMEMBERED = 1_000_000
_ENTRY_COST = 20
_LETTER = re.compile(r"[^\W\d_]")


class Found(NamedTuple):
    start: int
    end: int
    role: str
    score: float


class Opinion(NamedTuple):
    name: float = 0.0
    address: float = 0.0
    location: float = 0.0
    """Like `address`, but a bare town or district counts in full."""
    spans: tuple[Found, ...] = ()
    whole: str | None = None
    """The role that the tagger gives to all of the text, if any."""

    def of(self, role: str) -> float:
        return self.name if role == NAME else self.address


class Judge:
    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._roles = _roles_of(tagger.labels)
        self._general = not any(label.lower().endswith(ADDRESS) for label in self._roles)
        self._known: OrderedDict[str, Opinion] = OrderedDict()
        self._size = 0

    def opinions(self, texts: Iterable[str]) -> dict[str, Opinion]:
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

    def recall(self, text: str) -> Opinion:
        """Return what the tagger has said of a text, without asking it."""
        return self._known.get(text) or Opinion()

    def _opinion(self, text: str, reading: Reading) -> Opinion:
        shares = {NAME: 0.0, ADDRESS: 0.0, "": 0.0}
        for label, share in reading.shares.items():
            shares[self._roles.get(label, "")] += share
        name, location = shares[NAME], shares[ADDRESS]
        if self._general:
            # Such a tagger marks the street and the town, and leaves the numbers out.
            letters = len(_LETTER.findall(text)) / len(text.replace(" ", ""))
            location = min(1.0, location / letters)
            named_after = shares[""] + (0 if is_specific(text) else shares[ADDRESS] / 2)
            name = min(1.0, name + _OTHER_ENTITY_AS_NAME * named_after)
        address = location
        if not is_specific(text) or is_directions(text):
            address *= _VAGUE_AS_ADDRESS
        if self._general and has_house_number(text):
            address = location = 0.4 + 0.6 * min(1.0, location + (shares[NAME] + shares[""]) / 2)
            name = min(name, 1 - address)
        spans = tuple(
            Found(span.start, span.end, self._roles[span.label], span.score)
            for span in reading.spans
            if span.label in self._roles
        )
        whole = spans[0].role if spans and spans[0][:2] == (0, len(text)) else None
        return Opinion(name, address, location, spans, whole)


def mean(numbers: Iterable[float]) -> float:
    listed = list(numbers)
    return sum(listed) / len(listed) if listed else 0.0


def _roles_of(labels: Iterable[str]) -> dict[str, str]:
    labels = list(labels)
    roles = {
        label: role
        for label in labels
        for role, pattern in _LABELS.items()
        if pattern.fullmatch(label.lower())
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
