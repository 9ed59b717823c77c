"""A template's slots, and some records set out in them.

A record's price and its labelled values are found wherever they stand, since sites move them about.
The rest is aligned by its place.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from functools import cached_property

import msgspec

from wiescrapy.page.pairs import Pair
from wiescrapy.records.alignment import Alignment, Slot
from wiescrapy.records.parts import Part
from wiescrapy.records.price_layouts import PriceLayouts
from wiescrapy.records.prices import LIKELY, Offer
from wiescrapy.values.lexicon import meanings_of, terms_of

LABELLED, HEADING = "#labelled", "#heading"

_LEAST_SHARE_IF_NUMBERED = 0.5
_LEAST_PRICED = 0.25
_LEAST_SHARES = {"word": 0.5, "class": 0.6, "inline": 0.15, "row": 0.15}
"""Of a list's records, how many must have a label that is not plainly marked as one."""
_MOST_REPEATS_OF_A_LABEL = 2
_MOST_NODES_OF_A_CARD = 24


class Template(msgspec.Struct, dict=True):
    whole_pages: bool
    """Whether a record is a page, and not an item of a list."""
    body: Slot = msgspec.field(default_factory=lambda: Slot(0))
    heading: Slot = msgspec.field(default_factory=lambda: Slot(1, HEADING))
    labelled: dict[str, Slot] = {}
    """By `label_key`."""
    has_prices: bool | None = None
    """None until it has seen records."""
    size: int = 2
    """How many slots have been numbered."""

    @cached_property
    def price_layouts(self) -> PriceLayouts:
        return PriceLayouts(self.whole_pages)

    @property
    def roots(self) -> list[Slot]:
        return [self.heading, self.body, *self.labelled.values()]

    def prune(self, divided: Container[int], whole: Container[int]) -> None:
        """Stop dividing the slots in `whole` and, on whole pages, those that lead to no column."""

        def leads_to_a_column(slot: Slot) -> bool:
            leads = any([leads_to_a_column(child) for child in slot.children])  # noqa: C419
            if not (leads or slot.number in divided) and (self.whole_pages or slot.number in whole):
                slot.mode, slot.children = "whole", []
            return leads or slot.number in divided or slot.number in whole

        for root in self.roots:
            leads_to_a_column(root)


def label_key(label: str) -> str:
    """`Genre` and `GENRES` are one label."""
    marks = "".join(mark for mark in label if mark in "%#+$€£")
    return " ".join(terms_of(label)) + marks


class Rows(Alignment):
    """Some records in the slots of a template, which grows to hold them."""

    def __init__(self, template: Template, records: list[Part]) -> None:
        is_first = template.has_prices is None
        super().__init__(template.size, skims=template.whole_pages and is_first)
        self.template, self.records = template, records
        self._is_only_page = is_first and len(records) == 1
        self.offers: dict[int, Offer] = {}
        self.pairs: dict[int, Pair] = {}
        """One of each labelled slot's pairs, by the slot's number."""
        for record in records:
            record.taken = set()
        if template.has_prices is not False:
            self._take_prices()
        self._take_labelled()
        self.add(template.heading, {n: r.heading for n, r in enumerate(records) if r.heading})
        self.add(template.body, dict(enumerate(records)))
        template.size = self.size

    def _take_prices(self) -> None:
        template, records = self.template, self.records
        # A table's headers say what its amounts are.
        is_headed = bool(records) and bool(records[0].cells())
        offers = {} if is_headed else template.price_layouts.find_offers(records)
        if template.has_prices is None:
            likely = sum(offer.chance >= LIKELY for offer in offers.values())
            template.has_prices = likely >= _LEAST_PRICED * len(records) > 0
        if template.has_prices:
            self.offers = offers
            for row, offer in offers.items():
                records[row].taken |= offer.nodes

    def _take_labelled(self) -> None:
        template = self.template
        found: dict[str, dict[int, Pair]] = defaultdict(dict)
        for row, record in enumerate(self.records):
            for key, pair in _pairs_in(record, template.whole_pages):
                found[key][row] = pair
        for key, pairs in found.items():
            first = next(iter(pairs.values()))
            is_unseen = bool(self.records[next(iter(pairs))].page.texts.unseen[first.label_start])
            if key not in template.labelled and self._is_usual(pairs, is_unseen):
                template.labelled[key] = self.new_slot(LABELLED, key=first.label)
            if slot := template.labelled.get(key):
                self.pairs[slot.number], parts = first, {}
                for row, pair in pairs.items():
                    record = self.records[row]
                    prices = self.offers[row].nodes if row in self.offers else set()
                    part = Part.of_range(record.page, pair.start, pair.end, pair.skip, prices)
                    record.taken.update(range(pair.label_start, pair.end))
                    if part.members:
                        parts[row] = part
                self.add(slot, parts)

    def _is_usual(self, pairs_by_row: dict[int, Pair], is_unseen: bool) -> bool:
        """A title may have a colon too, and a value may be a word such as "Review"."""
        pairs = list(pairs_by_row.values())
        rows, form = len(self.records), Counter(pair.form for pair in pairs).most_common(1)[0][0]
        if self.template.whole_pages:
            # "Comment 12" and "Seen 3 times" would each be a column of their one page.
            is_numbered = form in {"header", "inline"} and any(map(str.isdigit, pairs[0].label))
            if is_numbered and not self._is_only_page:
                return len(pairs) > _LEAST_SHARE_IF_NUMBERED * max(rows, 2)
            return len(pairs) >= min(2, rows) or form not in {"word", "class", "inline"}
        # The body of a post has colons of its own.
        nodes = min(self.records[row].end - self.records[row].start for row in pairs_by_row)
        if nodes > _MOST_NODES_OF_A_CARD:
            return len(pairs) >= max(
                min(2, rows), _LEAST_SHARES.get(form, _LEAST_SHARES["row"]) * rows
            )
        if form in {"colon", "tag"} and not is_unseen:
            return True
        # A screen reader is told "On sale:" before some titles.
        is_aside = not meanings_of(pairs[0].label) and is_unseen
        return len(pairs) >= max(
            min(2, rows), _LEAST_SHARES.get("class" if is_aside else form, 0) * rows
        )


def _pairs_in(record: Part, whole_page: bool) -> Iterator[tuple[str, Pair]]:
    """Yield the best pair of each label, unless that is the label of an inner list's entries."""
    page = record.page
    texts, pairs = page.texts, page.pairs
    by_key: dict[str, list[Pair]] = defaultdict(list)
    for at in range(bisect_left(pairs, record.start, key=lambda pair: pair.start), len(pairs)):
        pair = pairs[at]
        if pair.start >= record.end:
            break
        start, end = texts.spans[pair.block]
        if whole_page:
            is_own = page.regions[texts.nodes[pair.start].element] == "content"
        else:
            # Records may be the like rows that make a pair of each.
            is_own = pair.form != "row" or record.start <= start <= end <= record.end
            is_own = is_own and pair.form != "header"
        if is_own and record.start <= pair.label_start and pair.end <= record.end:
            by_key[label_key(pair.label)].append(pair)
    for key, like in by_key.items():
        ranks = [(texts.unseen[pair.start], not pair.is_marked) for pair in like]
        best = [pair for pair, rank in zip(like, ranks, strict=True) if rank == min(ranks)]
        if key and len({texts.join(p.start, p.end) for p in best}) <= _MOST_REPEATS_OF_A_LABEL:
            yield key, best[0]
