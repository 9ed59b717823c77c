"""A column of aligned records: a whole slot, a list of parts, or a piece of text."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import msgspec

from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.parts import TEXT, Part
from wiescrapy.unlabelled.values import NUMBER

Value = str | list[str]
Cut = Literal["", "label", "affixes", "number", "first", "second", "last", "split"]

STRONG_SEPARATORS = (" | ", " · ", " • ")
"""They stand between values, and hardly ever in one."""

_EDGES = " |·•,;:：–—-/"


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a column's values come from."""

    slot: int
    take: Literal["text", "own", "each", "after", "title"] = "text"
    """The slot's text; that outside its elements; a list of its parts of `kind`; the text that
    follows the label `kind` in it; or its `title`, where the text is cut short."""
    kind: str = ""
    cut: Cut = ""
    marks: tuple[str, ...] = ()
    """The prefix and suffix to cut off, or the separator."""

    def read(self, alignment: Alignment) -> dict[int, Value]:
        """Return the value of each record that has one."""
        values = self._taken(alignment)
        return self.cut_from(values) if self.cut else values

    def _taken(self, alignment: Alignment) -> dict[int, Value]:
        parts, contents = alignment.parts[self.slot], alignment.contents.get(self.slot, {})
        found: dict[int, Value]
        if self.take == "text":
            found = {row: part.text for row, part in parts.items()}
        elif self.take == "title":
            found = {row: full_title(part) or part.text for row, part in parts.items()}
        elif self.take == "own":
            own = ([p.text for p in inner if p.tag == TEXT] for inner in contents.values())
            found = dict(zip(contents, map(" ".join, own), strict=True))
        elif self.take == "after":
            found = {row: _after(inner, self.kind) for row, inner in contents.items()}
        else:
            found = {row: _entries(inner, self.kind) for row, inner in contents.items()}
        return {row: value for row, value in found.items() if value}

    def cut_from(self, values: dict[int, Value]) -> dict[int, Value]:
        cut = ((row, self._cut(value)) for row, value in values.items() if isinstance(value, str))
        return {row: value for row, value in cut if value}

    def _cut(self, text: str) -> Value:
        if self.cut in {"label", "affixes"}:
            return text.removeprefix(self.marks[0]).removesuffix(self.marks[1]).strip()
        if self.cut == "number":
            return match[0] if (match := NUMBER.search(text)) else ""
        pieces = [piece for each in text.split(self.marks[0]) if (piece := each.strip())]
        if self.cut == "split":
            return pieces
        return "".join(
            {"first": pieces[:1], "second": pieces[1:2], "last": pieces[1:][-1:]}[self.cut]
        )


@dataclass(eq=False)
class Column:
    sources: list[Source]
    """A record's value is that of the first that has one."""
    values: dict[int, Value]
    slots: list[Slot]
    """From the root down to the innermost slot that has these values."""
    part: Part
    """One record's part, as an example."""
    label: str = ""
    top: int = 0
    """The index in `slots` of the outermost that has these values."""
    lead: str = ""
    trail: str = ""
    """The texts that stand before and after it in every record."""
    own_words: set[str] = field(default_factory=set)
    near_words: set[str] = field(default_factory=set)
    """The words in the markup of its own elements, and of those round them too."""
    number: int = 0
    """Its place in page order."""
    score: float = 0.0
    features: dict[str, float] = field(default_factory=dict)

    @property
    def source(self) -> Source:
        return self.sources[0]

    def sample(self, size: int = 8) -> list[str]:
        values = list(self.values.values())
        values = values[:: len(values) // size or 1][:size]
        return [value if isinstance(value, str) else value[0] for value in values]


def kind_of(part: Part | Slot) -> str:
    return f"{'.'.join((part.tag, *part.classes[:1]))}\n{part.key}"


def _entries(parts: list[Part], kind: str) -> list[str]:
    return [text for part in parts if kind_of(part) == kind and (text := part.text.strip(" ,;|·•"))]


def _after(parts: list[Part], label: str) -> str:
    found = [part for part in parts if part.key == label]
    return found[0].page.texts.join(found[0].start, found[-1].end).strip(_EDGES) if found else ""


def full_title(part: Part) -> str:
    """Return the whole of a text that is shown cut short."""
    text, title = part.text, " ".join(part.element.get("title", "").split())
    return title if text.endswith(("...", "…")) and title.startswith(text.rstrip(". …")) else ""
