"""What a field's values normally look like."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wiescrapy.records import Record
from wiescrapy.values.shapes import form
from wiescrapy.wrapper.schema import leaves

_LENGTH_RATIO = 6


@dataclass
class Profile:
    always: bool
    """Whether every example record had the field."""
    forms: list[str]
    shortest: int
    longest: int
    example: str

    def is_usual(self, text: str) -> bool:
        fair = self.shortest / _LENGTH_RATIO <= len(text) <= (self.longest + 4) * _LENGTH_RATIO
        return fair and not _NEIGHBOURS[form(text)].isdisjoint(self.forms)


# A few examples show only some of a field's forms, so a value may stray to the next one.
_NEIGHBOURS = {
    "link": {"link"},
    "number": {"number", "measure"},
    "measure": {"number", "measure", "numbered words"},
    "numbered words": {"measure", "numbered words", "words"},
    "words": {"numbered words", "words"},
    "symbols": {"symbols"},
}


def learn_profiles(labelled: Sequence[Record], extracted: Sequence[Record]) -> dict[str, Profile]:
    """Profile each field from the user's records and from those then found on the same pages."""
    texts = defaultdict(list)
    for record in [*extracted, *labelled]:
        for name, text in leaves(record):
            texts[name].append(text)
    present = [{name for name, _ in leaves(record)} for record in labelled]
    return {
        name: Profile(
            all(name in names for names in present),
            sorted(set(map(form, found))),
            min(map(len, found)),
            max(map(len, found)),
            found[0][:60],
        )
        for name, found in texts.items()
    }
