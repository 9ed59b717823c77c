"""Scoring a wrapper on its own examples, which may be retyped and need not be complete."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.spellings import other_spellings, without_decimal_mark
from wiescrapy.wrapper.reading.values import absolute_link
from wiescrapy.wrapper.schema import leaves
from wiescrapy.wrapper.scoring import Score


def read_back(examples: Sequence[Example], found: Sequence[list[Record]]) -> Score:
    score = Score()
    for example, records in zip(examples, found, strict=True):
        read: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for name, text in (pair for record in records for pair in leaves(record)):
            read[name][fold(text)] = text
        labelled = [_respelled(record, "", read, example.page) for record in example.records]
        score.add(labelled, records, example.name or "")
    return score


def _respelled(held: Any, name: str, read: Mapping[str, dict[str, str]], page: Page) -> Any:
    """Return example values as they were read, where they differ only in spelling."""
    if isinstance(held, Mapping):
        prefix = f"{name}." if name else ""
        return {key: _respelled(inner, prefix + key, read, page) for key, inner in held.items()}
    if isinstance(held, list):
        return [_respelled(item, name, read, page) for item in held]
    texts = read[name]
    if fold(held) in texts:
        return texts[fold(held)]
    spellings = [
        absolute_link(page, held),
        without_decimal_mark(held),
        *other_spellings(held, texts.values()),
    ]
    if "://" in held and not page.base_url:
        spellings += [text for text in texts.values() if held.endswith(text.lstrip("./"))]
    return next((texts[fold(text)] for text in spellings if fold(text) in texts), held)
