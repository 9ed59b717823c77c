"""Fields that are a table of keys and values, whose keys may differ from page to page."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from wiescrapy.page import Page
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.folding import fold


def find_maps(examples: Sequence[Example], types: Iterable[str]) -> list[str]:
    """Return the fields whose examples are objects with the page's own labels as keys."""
    found: defaultdict[str, list[bool]] = defaultdict(list)
    sizes = Counter[str]()
    for example in examples:
        for record in example.records:
            for name, held in record.items():
                is_flat = isinstance(held, dict) and all(isinstance(v, str) for v in held.values())
                found[name].append(is_flat and _are_labelled(example.page, held))
                sizes[name] = max(sizes[name], len(held) * is_flat)
    typed = {name.partition(".")[0] for name in types}
    return [name for name in found if all(found[name]) and sizes[name] > 1 and name not in typed]


def have_same_keys(examples: Sequence[Example], name: str) -> bool:
    return len({frozenset(r[name]) for e in examples for r in e.records if name in r}) == 1


def as_pairs(example: Example, maps: Collection[str]) -> Example:
    records = [
        {
            name: [{"key": k, "value": v} for k, v in held.items()] if name in maps else held
            for name, held in record.items()
        }
        for record in example.records
    ]
    return replace(example, records=records)


def _are_labelled(page: Page, pairs: Mapping[str, str]) -> bool:
    text = fold("".join(page.texts.strings))
    written = (rf"{re.escape(fold(k))}[:：=–-]?{re.escape(fold(v))}" for k, v in pairs.items())
    return all(re.search(pattern, text) for pattern in written)
