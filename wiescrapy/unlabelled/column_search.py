"""Finds every column that aligned records could give, for `selection` to choose from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

import msgspec

from wiescrapy.page.labels import split_label
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.columns import (
    STRONG_SEPARATORS,
    Column,
    Cut,
    Source,
    Value,
    full_title,
    kind_of,
)
from wiescrapy.unlabelled.merging import merge
from wiescrapy.unlabelled.parts import TEXT
from wiescrapy.unlabelled.values import NUMBER

_MOST_NODES = 14
"""A slot with more texts than this is no value, unless it is prose."""
_MOST = 0.8
_LONGEST_CUT, _LONGEST_NUMBERED = 300, 32
_SEPARATORS = (*STRONG_SEPARATORS, " / ", " - ", " – ", " — ", ", ")
_WORD = re.compile(r"[^\W_]|[$£€]{2}")
_TOKENS = re.compile(r"\d+(?:[.,]\d+)*|\w+|\W")


def find_columns(alignment: Alignment, least: int, constants: bool) -> list[Column]:
    """Return, in page order, the distinct columns that at least `least` records have.

    `constants` says whether one whose values are all the same counts.
    """
    wholes: dict[object, Column] = {}
    for column in _wholes(alignment, [alignment.root], constants):
        identity = _identity(column.values)
        known = wholes.setdefault(identity, column)
        if column.label and known.label and column.label != known.label:
            known = wholes.setdefault((identity, column.label), column)  # equal by chance
        if known is not column and any(slot is known.slots[-1] for slot in column.slots):
            known.slots, known.part = column.slots, column.part
            known.label = known.label or column.label
            if column.source.take == "text" and column.slots[-1].classes:
                known.sources = column.sources
    merged = merge(list(wholes.values()), len(alignment.records))
    merged = [column for column in merged if len(column.values) >= least]
    seen = {_identity(column.values) for column in merged}
    columns = []
    for column in merged:
        pieces = list(_pieces(column, cuts_words=constants))
        if constants or not any(piece.source.cut == "label" for piece in pieces):
            columns.append(column)
        for piece in pieces:
            varies = len(piece.values) == 1 or len(set(map(str, piece.values.values()))) > 1
            is_new = (identity := _identity(piece.values)) not in seen
            is_new = is_new or piece.source.cut == "label"
            if is_new and (varies or piece.label) and 2 * len(piece.values) >= len(column.values):
                seen.add(identity)
                columns.append(piece)
    return [each for each in columns if any(map(_WORD.search, each.sample()))]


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
    is_short = nodes <= _MOST_NODES or slot.mode == "whole" or len(part.text) > 40 * nodes
    if is_short and not _has_several_fields(slot, len(lineage) == 1):
        sources.append(Source(slot.number))
    if nodes == 1 and any(full_title(each) for each in parts.values()):
        sources.append(Source(slot.number, "title"))
    contents = alignment.contents.get(slot.number, {}).values()
    if len(slot.children) > 1:
        own = sum(child.tag == TEXT and not child.key for child in slot.children)
        if own in range(2, len(slot.children)):
            sources.append(Source(slot.number, "own"))
        kinds = Counter(kind_of(child) for child in slot.children if child.tag not in {TEXT, "td"})
        sources += [Source(slot.number, "each", kind) for kind, n in kinds.items() if n > 1]
        labels = (p.key for inner in contents for p in inner if p.key.endswith(":"))
        sources += [Source(slot.number, "after", key[:-1]) for key in dict.fromkeys(labels)]
    top = len(lineage) - 1
    for source in sources:
        if values := source.read(alignment):
            label = source.kind.rpartition("\n")[2] if source.kind else _label(slot)
            yield Column([source], values, lineage, parts[next(iter(values))], label, top)
    # Of equal columns the first is kept, and a heading says more than the <title> that repeats it.
    for child in sorted(slot.children, key=lambda child: child.tag == "head"):
        yield from _wholes(alignment, [*lineage, child], constants)


def _has_several_fields(slot: Slot, is_record: bool) -> bool:
    children = slot.children
    labels = {child.key.removesuffix(":") for child in children if child.key}
    blocks = [child for child in children if not (child.is_inline or child.tag == TEXT)]
    if len(labels) > 1 or (len(blocks) > 1 and (is_record or slot.tag == "tr")):
        return True
    if len(blocks) > 1 and any(child.tag[1:].isdigit() for child in blocks):
        return True  # a heading and more
    return any(_has_several_fields(child, is_record and len(children) == 1) for child in children)


def _label(slot: Slot) -> str:
    return slot.key if slot.key and not slot.key.startswith("#") else ""


def _pieces(column: Column, cuts_words: bool) -> Iterator[Column]:
    """Yield what is left of a column's texts without a constant label or unit, and their pieces."""
    texts = column.sample(16)
    if column.source.take == "each" or min(map(len, texts)) > _LONGEST_CUT:
        return
    cuts: list[tuple[Cut, tuple[str, ...]]] = []
    label, prefix = _shared_label(texts)
    if label:
        cuts.append(("label", (prefix, "")))
    # A few pages may begin with the same word by chance; the many records of a list do not.
    elif (edges := "".join(affixes := _affixes(texts))) and (cuts_words or not _WORD.search(edges)):
        cuts.append(("affixes", affixes))
    numbered = sum(
        len(text) < _LONGEST_NUMBERED and len(NUMBER.findall(text)) == 1 for text in texts
    )
    if numbered >= _MOST * len(texts):
        cuts.append(("number", ()))
    for separator in filter("\n".join(texts).__contains__, _SEPARATORS):
        counts = [text.count(separator) for text in texts]
        share = sum(map(bool, counts)) / len(texts)
        if share >= _MOST:
            cuts += [(which, (separator,)) for which in ("first", "last", "second")]
        elif share >= 1 - _MOST and separator in STRONG_SEPARATORS:
            cuts.append(("first", (separator,)))
        if share >= 1 / 3 and len("".join(texts)) < 30 * sum(counts):
            cuts.append(("split", (separator,)))
    for cut, marks in cuts:
        sources = [msgspec.structs.replace(s, cut=cut, marks=marks) for s in column.sources]
        if values := sources[0].cut_from(column.values):
            name = label if cut == "label" else column.label
            yield Column(sources, values, column.slots, column.part, name, column.top)


def _shared_label(texts: list[str]) -> tuple[str, str]:
    """Return the label that most texts begin with, and that label as it is written."""
    label, times = Counter(split_label(text)[0] for text in texts).most_common(1)[0]
    if not label or times < _MOST * len(texts) or (times == 1 and label.count(" ") > 1):
        return "", ""
    text = next(text for text in texts if split_label(text)[0] == label)
    return label, text.removesuffix(split_label(text)[1])


def _affixes(texts: list[str]) -> tuple[str, str]:
    """Return the whole words and marks with which all of some different texts begin, and end."""
    if len(set(texts)) < 2 or (len({t[0] for t in texts}) > 1 and len({t[-1] for t in texts}) > 1):
        return "", ""
    tokens = [_TOKENS.findall(text) for text in texts]
    prefix = "".join(_shared_start(tokens))
    suffix = "".join(_shared_start([each[::-1] for each in tokens])[::-1])
    if prefix.count("(") - prefix.count(")") != suffix.count(")") - suffix.count("("):
        return "", ""
    # Digits that the records share by chance are part of the value.
    return ("" if NUMBER.search(prefix) else prefix), ("" if NUMBER.search(suffix) else suffix)


def _shared_start(sequences: list[list[str]]) -> list[str]:
    places = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*sequences, strict=False))
    return [tokens[0] for tokens in places]
