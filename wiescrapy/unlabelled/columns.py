"""The columns that aligned records could give: whole slots, lists of parts, and pieces of text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

import msgspec

from wiescrapy.page.labels import LONGEST_LABEL, split_label, tidy_label
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.parts import TEXT, Part
from wiescrapy.unlabelled.values import NUMBER, kinds_of, shape_of_text

Value = str | list[str]

_MOST_NODES = 14
"""A slot with more texts than this is no value, unless it is prose."""
_MOST = 0.8
_LONGEST_CUT = 300
_SEPARATORS = (" | ", " · ", " • ", " / ", " - ", " – ", " — ", ", ")
_WORD = re.compile(r"[^\W_]")
_TOKENS = re.compile(r"\d+(?:[.,]\d+)*|\w+|\W")
_EDGES = " |·•,;:：–—-/"


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a column's values come from."""

    slot: int
    take: Literal["text", "own", "each", "after", "title"] = "text"
    """The slot's text; that outside its elements; a list of its parts of `kind`; the text that
    follows the label `kind` in it; or its `title`, where the text is cut short."""
    kind: str = ""
    cut: Literal["", "affixes", "number", "first", "second", "last", "split"] = ""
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
            found = {row: _title(part) or part.text for row, part in parts.items()}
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
        if self.cut == "affixes":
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


def find_columns(alignment: Alignment, least: int, constants: bool) -> list[Column]:
    """Return, in page order, the distinct columns that at least `least` records have.

    `constants` says whether one whose values are all the same counts.
    """
    wholes: dict[object, Column] = {}
    for column in _wholes(alignment, [alignment.root], constants):
        known = wholes.setdefault(_identity(column.values), column)
        if known is not column and any(slot is known.slots[-1] for slot in column.slots):
            known.slots, known.part = column.slots, column.part
            known.label = known.label or column.label
            if column.source.take == "text" and column.slots[-1].classes:
                known.sources = column.sources
    columns = {}
    for column in _merged(list(wholes.values()), len(alignment.records)):
        if len(column.values) >= least:
            for each in (column, *_pieces(column)):
                if 2 * len(each.values) >= len(column.values):
                    columns.setdefault(_identity(each.values), each)
    return [each for each in columns.values() if any(map(_WORD.search, each.sample()))]


def _identity(values: dict[int, Value]) -> object:
    return frozenset([(row, v if isinstance(v, str) else tuple(v)) for row, v in values.items()])


def _wholes(alignment: Alignment, lineage: list[Slot], constants: bool) -> Iterator[Column]:
    slot = lineage[-1]
    parts = alignment.parts[slot.number]
    if not parts or slot.key.endswith(":"):
        return
    part = next(iter(parts.values()))
    if not constants and len({each.text for each in parts.values()}) == 1:
        return
    sources = []
    nodes = min(each.end - each.start for each in parts.values())
    if nodes <= _MOST_NODES or slot.mode == "whole" or len(part.text) > 40 * nodes:
        sources.append(Source(slot.number))
    if nodes == 1 and any(_title(each) for each in parts.values()):
        sources.append(Source(slot.number, "title"))
    contents = alignment.contents.get(slot.number, {}).values()
    if len(slot.children) > 1:
        if sum(child.tag == TEXT for child in slot.children) in range(2, len(slot.children)):
            sources.append(Source(slot.number, "own"))
        kinds = Counter(_kind(child) for child in slot.children if child.tag not in {TEXT, "td"})
        sources += [Source(slot.number, "each", kind) for kind, n in kinds.items() if n > 1]
        labels = (p.key for inner in contents for p in inner if p.key.endswith(":"))
        sources += [Source(slot.number, "after", key[:-1]) for key in dict.fromkeys(labels)]
    top = len(lineage) - 1
    for source in sources:
        if values := source.read(alignment):
            label = source.kind.rpartition("\n")[2] if source.kind else _label(slot)
            yield Column([source], values, lineage, parts[next(iter(values))], label, top)
    for child in slot.children:
        yield from _wholes(alignment, [*lineage, child], constants)


def _kind(part: Part | Slot) -> str:
    return f"{'.'.join((part.tag, *part.classes[:1]))}\n{part.key}"


def _entries(parts: list[Part], kind: str) -> list[str]:
    return [text for part in parts if _kind(part) == kind and (text := part.text.strip(" ,;|·•"))]


def _after(parts: list[Part], label: str) -> str:
    found = [part for part in parts if part.key == label]
    return found[0].page.texts.join(found[0].start, found[-1].end).strip(_EDGES) if found else ""


def _title(part: Part) -> str:
    """Return the whole of a text that is shown cut short."""
    text, title = part.text, " ".join(part.element.get("title", "").split())
    return title if text.endswith(("...", "…")) and title.startswith(text.rstrip(". …")) else ""


def _label(slot: Slot) -> str:
    return slot.key if slot.key and not slot.key.startswith("#") else ""


def _pieces(column: Column) -> Iterator[Column]:
    """Yield what is left of a column's texts without a constant label or unit, and their pieces."""
    texts = column.sample(16)
    if column.source.take == "each" or min(map(len, texts)) > _LONGEST_CUT:
        return
    cuts: list[tuple[str, tuple[str, ...]]] = []
    prefix, suffix = _affixes(texts)
    if prefix or suffix:
        cuts.append(("affixes", (prefix, suffix)))
    numbered = sum(len(text) < 50 and len(NUMBER.findall(text)) == 1 for text in texts)
    if numbered >= _MOST * len(texts):
        cuts.append(("number", ()))
    for separator in _SEPARATORS:
        counts = [text.count(separator) for text in texts]
        if sum(map(bool, counts)) >= _MOST * len(texts):
            cuts += [(which, (separator,)) for which in ("first", "last", "second")]
        if 3 * sum(map(bool, counts)) >= len(texts) and len("".join(texts)) < 30 * sum(counts):
            cuts.append(("split", (separator,)))
    for cut, marks in cuts:
        sources = [msgspec.structs.replace(s, cut=cut, marks=marks) for s in column.sources]
        label = column.label
        if cut == "affixes" and len(prefix) <= LONGEST_LABEL and _WORD.search(prefix):
            label = label or tidy_label(prefix)
        if values := sources[0].cut_from(column.values):
            yield Column(sources, values, column.slots, column.part, label, column.top)


def _affixes(texts: list[str]) -> tuple[str, str]:
    """Return the whole words and marks with which all of some different texts begin, and end."""
    labels = Counter(split_label(text)[0] for text in texts)
    label, times = labels.most_common(1)[0]
    if label and times >= max(2, _MOST * len(texts)):
        text = next(text for text in texts if split_label(text)[0] == label)
        return text.removesuffix(split_label(text)[1]), ""
    if len(set(texts)) < 2 or (len({t[0] for t in texts}) > 1 and len({t[-1] for t in texts}) > 1):
        return "", ""
    tokens = [_TOKENS.findall(text) for text in texts]
    prefix = "".join(_shared_start(tokens))
    suffix = "".join(_shared_start([each[::-1] for each in tokens])[::-1])
    # Digits that a few pages share by chance are part of the value.
    return ("" if NUMBER.search(prefix) else prefix), ("" if NUMBER.search(suffix) else suffix)


def _shared_start(sequences: list[list[str]]) -> list[str]:
    places = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*sequences, strict=False))
    return [tokens[0] for tokens in places]


def _merged(columns: list[Column], rows: int) -> list[Column]:
    """Join columns that no record has both of, and that look the same: a field in two designs."""
    gapped = [c for c in columns if len(c.values) < rows and c.source.take == "text"]
    gapped.sort(key=lambda column: -len(column.values))
    looks = {column: _look(column) for column in gapped}
    gone = set()
    for column in gapped:
        while column not in gone and len(column.values) < rows:
            best, most = None, 1.0
            for other in gapped:
                if other not in gone and len(other.values) + len(column.values) <= rows:
                    shared = _agreement(looks[column], looks[other])
                    if shared > most and column.values.keys().isdisjoint(other.values):
                        best, most = other, shared
            if best is None:
                break
            gone.add(best)
            column.sources, column.values = (
                column.sources + best.sources,
                column.values | best.values,
            )
    return [column for column in columns if column not in gone]


_Look = tuple[str, str, frozenset[str], frozenset[str], int, bool]


def _look(column: Column) -> _Look:
    texts = column.sample(4)
    slots = [slot for slot in column.slots if slot.tag != TEXT]
    keys = "/".join(slot.key for slot in column.slots if slot.key)
    kinds = frozenset(kind for text in texts for kind in (*kinds_of(text), shape_of_text(text)))
    names = frozenset(name for slot in slots[1:][-2:] for name in slot.classes)
    former = any(slot.is_former for slot in slots[-3:])
    return keys, slots[-1].tag, names, kinds, len(max(texts, key=len)).bit_length(), former


def _agreement(first: _Look, second: _Look) -> float:
    keys, tag, names, kinds, length, former = first
    if keys != second[0] or former != second[5] or abs(length - second[4]) > 1:
        return 0
    agreement = len(kinds & second[3]) / len(kinds | second[3]) + 0.2 * (tag == second[1])
    if "price" in kinds and "price" in second[3]:
        agreement += 0.6
    elif not names & second[2] and not (keys or tag[1:].isdigit()):
        return 0
    return agreement + len(names & second[2]) / (len(names | second[2]) or 1)
