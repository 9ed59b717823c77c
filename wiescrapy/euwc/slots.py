"""What all the pages of a template say of each slot: the place where like values stand."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from wiescrapy.euwc import features
from wiescrapy.euwc.features import COLUMN, FAR
from wiescrapy.euwc.labels import Label, kind_of
from wiescrapy.euwc.outline import ABSENT
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.records.templates.constants import find_constants, text_key
from wiescrapy.records.trees import Matrix

# A state stores each slot's means and counts in this order.
_AVERAGED = (
    *("tagged_name", "tagged_address", "whole_name", "whole_address", "house_number", "postcode"),
    *("words", "sentence", "region", "in_title", "outer_name", "outer_address", "inner_name"),
    *("inner_address", "repeats_visible", "to_next_address", "up_to_address", "declared_name"),
    *("place_word", "priced", "extends_a_line", "after_postcode", "outer_form", "links_around"),
)
_COUNTED = (
    *("values", "a_page", "distinct", "share_of_pages", "constant", "to_addresses"),
    "same_end",
)
_GROUPINGS = ("class", "position")
FEATURES = (
    *features.FEATURES,
    *("constant", "pages"),
    *(f"by_{way}_{name}" for way in _GROUPINGS for name in (*_AVERAGED, *_COUNTED)),
)
_COLUMNS = [COLUMN[name] for name in _AVERAGED]
_MOST_COUNTED = 20
_PROBABILITIES = [
    column
    for column, name in enumerate(FEATURES)
    if re.search("(tagged|outer|inner|next|previous)_(name|address)$", name) and "to_" not in name
]
_CERTAIN = 0.9


def coarsened(matrix: Matrix) -> Matrix:
    """Taggers differ in how sure they sound, so the model must not tell 0.95 from 0.999."""
    matrix[:, _PROBABILITIES] = np.minimum(matrix[:, _PROBABILITIES] / _CERTAIN, 1).round(1)
    return matrix


def _same_end(texts: Collection[str]) -> float:
    """Return how many end in the same word. It may be the template's, as in `Oak Cafe Review`."""
    if len(texts) < 2:
        return ABSENT
    words = Counter(text.rpartition(" ")[2] for text in texts)
    return (max(words.values()) - 1) / (len(texts) - 1)


@dataclass
class SlotTable:
    pages: int
    constants: set[int]
    """The `text_key` of each line that the template wrote."""
    labelled: set[int]
    """The slots by class whose label came more than once. Other labels are values, as in `<dt>`."""
    rows: dict[int, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # An earlier release stored other means. Its slots are judged by each page.
        self.rows = {k: r for k, r in self.rows.items() if len(r) == len(_AVERAGED + _COUNTED)}

    @classmethod
    def of(cls, pages: Sequence[SegmentedPage], constants: Collection[int] = ()) -> SlotTable:
        """`constants` are known from the site's other templates."""
        # Copies of a page would make its own text look like the template's.
        pages = list({tuple(page.keys): page for page in pages}.values())
        known = {key for page in pages for _, key in page.keys if key in constants}
        labels = Counter(
            text_key(by_class, segment.label)
            for page in pages
            for segment, (by_class, _) in zip(page.segments, page.slots, strict=True)
        )
        table = cls(
            len(pages),
            find_constants(page.keys for page in pages) | known,
            {label for label, count in labels.items() if count > 1},
        )
        table.rows = table.summarise(pages)
        return table

    def keys(self, page: SegmentedPage) -> list[tuple[int, int]]:
        """Return each segment's slot by class, and its slot by position."""
        keys = []
        for segment, (by_class, by_position) in zip(page.segments, page.slots, strict=True):
            label = segment.label
            if kind_of(label) is Label.UNKNOWN and text_key(by_class, label) not in self.labelled:
                label = ""
            keys.append((text_key(by_class, label), text_key(by_position, label)))
        return keys

    def summarise(self, pages: Sequence[SegmentedPage]) -> dict[int, list[float]]:
        """Each distinct text of a slot counts once."""
        members: dict[int, dict[str, int]] = defaultdict(dict)
        on_page: dict[int, Counter[int]] = defaultdict(Counter)
        row = 0
        for number, page in enumerate(pages):
            for segment, keys in zip(page.segments, self.keys(page), strict=True):
                for key in keys:
                    members[key].setdefault(segment.text, row)
                    on_page[key][number] += 1
                row += 1
        if not row:
            return {}
        averaged = [
            np.column_stack(
                [s.features[:, _COLUMNS], self._constant(s), s.column("addresses_on_page")]
            )
            for s in pages
        ]
        sizes = np.array([len(texts) for texts in members.values()])
        rows = np.concatenate(averaged)[[at for texts in members.values() for at in texts.values()]]
        means = np.add.reduceat(rows, np.cumsum(sizes) - sizes) / sizes[:, None]
        summary = {}
        for (key, times), size, mean in zip(
            on_page.items(), sizes.tolist(), means.tolist(), strict=True
        ):
            *mean, constant, addresses = mean
            a_page, share = times.total() / len(times), len(times) / len(pages)
            to_addresses = min(a_page, FAR) / addresses if addresses else ABSENT
            counts = min(size, _MOST_COUNTED), min(a_page, _MOST_COUNTED), size / times.total()
            summary[key] = [*mean, *counts, share, constant, to_addresses, _same_end(members[key])]
        return summary

    def features(self, page: SegmentedPage) -> Matrix:
        """Return all `FEATURES`. A slot that the vote never saw is judged by this page."""
        keys, rows = self.keys(page), self.rows
        if any(key not in rows for pair in keys for key in pair):
            rows = self.summarise([page]) | rows
        matrix = np.empty((len(keys), len(FEATURES)), np.float32)
        if keys:
            count = np.full(len(keys), min(self.pages, 4))
            slots = np.array([rows[by_class] + rows[by_position] for by_class, by_position in keys])
            matrix[:] = np.column_stack([page.features, self._constant(page), count, slots])
        return coarsened(matrix)

    def _constant(self, page: SegmentedPage) -> list[bool]:
        return [
            all(key in self.constants for _, key in page.keys[each.first : each.last + 1])
            for each in page.segments
        ]
