"""From likely names and addresses to the records that they could make, each with its features."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wiescrapy.euwc import slots
from wiescrapy.euwc.features import CLOSING_BRACKETS, FAR
from wiescrapy.euwc.outline import ABSENT
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.records.trees import Matrix

LEAST_CHANCE = 0.01
"""A segment that is less likely than this is in no record."""

_LEAST_EXACT_CHANCE = 0.01
_LIKELY = 0.3
_NAMES_BEFORE, _NAMES_AFTER, _BEST_NAMES = 5, 4, 3

_OF_NAME = (
    *("tagged_name", "by_class_tagged_name", "heading", "title", "in_title", "constant", "hidden"),
    *("label_name", "label_place", "label_party", "label_other", "name_class", "boilerplate"),
    *("by_class_a_page", "by_position_a_page", "by_class_distinct", "declared_name", "pages"),
    *("links_around", "prose_on_page", "aside_class", "share_of_line", "label_unknown", "bold"),
    *("place_word", "by_class_place_word", "by_class_priced", "sells", "by_class_same_end"),
    *("by_class_extends_a_line", "in_heading", "times_on_page"),
)
_OF_ADDRESS = (
    *("tagged_address", "by_class_tagged_address", "constant", "hidden", "label_address"),
    *("by_class_a_page", "by_position_a_page", "boilerplate", "share_of_line", "position"),
    *("label_other", "heading", "house_number", "postcode", "region"),
)
_CHANCES = ("chance", "exact_chance", "rivals_chance", "class_vote", "position_vote")
PAIR_FEATURES = (
    *(f"name_{each}" for each in (*_CHANCES, *_OF_NAME)),
    *(f"address_{each}" for each in (*_CHANCES, *_OF_ADDRESS)),
    *("lines_apart", "name_first", "names_between", "addresses_between", "best_between"),
    *("name_up", "address_up", "lines_together", "addresses_together", "like_names_together"),
    *("best_together", "best_rival", "nearer_address", "same_row", "same_column", "same_declared"),
    *("slot_ratio", "slot_leads", "slot_trails", "extends_rival", "in_rival", "slot_agreement"),
)
LONE_FEATURES = (
    *("is_name", *_CHANCES, *_OF_NAME),
    *("partner_in_item", "partnered_share", "partners_on_page", "slot_mass", "share_of_mass"),
    *("slot_lines", "best_on_page"),
)
_NAME_COLUMNS = [slots.FEATURES.index(each) for each in _OF_NAME]
_ADDRESS_COLUMNS = [slots.FEATURES.index(each) for each in _OF_ADDRESS]


class Value(NamedTuple):
    """A segment that beat all that overlap it."""

    number: int
    line: int
    start: int
    slot: int
    chance: float
    exact_chance: float
    """That its ends are right, if the rest is."""
    rivals_chance: float
    """That it is the right one, among those that it beat."""
    class_vote: float
    position_vote: float
    """Like `class_vote`, the mean chance in its slot over the template's pages."""


Proposal = tuple[Value | None, Value | None]
"""A name and an address."""


def best_values(
    page: SegmentedPage,
    keys: Sequence[tuple[int, int]],
    chances: Matrix,
    exact: Matrix,
    votes: dict[int, float],
) -> list[Value]:
    """Return, in page order, the likeliest of each group of segments that overlap."""
    scores, numbers = chances * exact, np.flatnonzero(chances >= LEAST_CHANCE)
    owners = np.full(max((end for _, end in page.extents), default=0), ABSENT)
    groups: list[list[int]] = []
    for number in numbers[np.argsort(-scores[numbers], kind="stable")].tolist():
        start, end = page.extents[number]
        owner = int(owners[start:end].max())
        if owner == ABSENT:
            owners[start:end] = len(groups)
            groups.append([number])
        else:
            groups[owner].append(number)
    values = []
    for group in groups:
        number, chance = group[0], float(chances[group[0]])
        line, start = page.segments[number].first, page.extents[number][0]
        share = float(scores[number] / max(scores[group].sum(), np.finfo(np.float32).tiny))
        shares = (votes.get(key, chance) for key in keys[number])
        own = chance, float(exact[number]), share
        values.append(Value(number, line, start, keys[number][0], *own, *shares))
    # What is left of a value beside the best of its segments is not a second value.
    return sorted(value for value in values if value.exact_chance >= _LEAST_EXACT_CHANCE)


class _Values:
    """The names or the addresses of a page, indexed by place."""

    def __init__(self, values: list[Value]) -> None:
        self.all = values
        self.starts = [value.start for value in values]
        self.lines = [value.line for value in values]
        self.likely = [value for value in values if value.chance >= _LIKELY]
        self.likely_starts = [value.start for value in self.likely]
        self.likely_lines = [value.line for value in self.likely]
        self.by_slot: dict[int, list[int]] = defaultdict(list)
        for value in values:
            self.by_slot[value.slot].append(value.line)

    def between(self, start: int, end: int) -> int:
        return max(
            0, bisect_left(self.likely_starts, end) - bisect_right(self.likely_starts, start)
        )


def _count(lines: list[int], among: range) -> int:
    return bisect_left(lines, among.stop) - bisect_left(lines, among.start)


class Pairing:
    def __init__(
        self, page: SegmentedPage, features: Matrix, names: list[Value], addresses: list[Value]
    ) -> None:
        self._page, self._features = page, features
        self._names, self._addresses = _Values(names), _Values(addresses)

    def pairs(self) -> tuple[list[Proposal], Matrix]:
        """Propose for each address the names around it, and the page's likeliest."""
        names = self._names
        best = sorted(names.all, key=lambda each: -each.chance)[:_BEST_NAMES]
        pairs: list[tuple[Value, Value]] = []
        rows: list[list[float]] = []
        for address in self._addresses.all:
            at = bisect_left(names.starts, address.start)
            likely = bisect_left(names.likely_starts, address.start)
            near = {*names.all[max(0, at - _NAMES_BEFORE) : at + _NAMES_AFTER], *best}
            near |= {*names.likely[max(0, likely - _NAMES_AFTER) : likely + _NAMES_AFTER]}
            rivals = sorted(name for name in near if not self._overlap(name, address))
            for name in rivals:
                pairs.append((name, address))
                rows.append(self._relation(name, address, rivals))
        # How usual this arrangement is among the addresses of the slot.
        forms = [
            (n.slot, a.slot, *row[1:4], *row[5:7]) for (n, a), row in zip(pairs, rows, strict=True)
        ]
        usual = Counter(forms)
        for (_, address), row, form in zip(pairs, rows, forms, strict=True):
            row.append(usual[form] / len(self._addresses.by_slot[address.slot]))
        if not pairs:
            return [], np.empty((0, len(PAIR_FEATURES)), np.float32)
        name_side = self._own([name for name, _ in pairs], _NAME_COLUMNS)
        address_side = self._own([address for _, address in pairs], _ADDRESS_COLUMNS)
        return list(pairs), np.column_stack([name_side, address_side, rows]).astype(np.float32)

    def lone(self) -> tuple[list[Proposal], Matrix]:
        """Propose each name without an address, and each address without a name."""
        names, addresses = self._names, self._addresses
        proposals: list[Proposal] = [(name, None) for name in names.all]
        proposals += [(None, address) for address in addresses.all]
        if not proposals:
            return [], np.empty((0, len(LONE_FEATURES)), np.float32)
        rows = [*self._partners(names, addresses), *self._partners(addresses, names)]
        is_name = [name is not None for name, _ in proposals]
        own = self._own(names.all + addresses.all, _NAME_COLUMNS)
        return proposals, np.column_stack([is_name, own, rows]).astype(np.float32)

    def _own(self, values: list[Value], columns: list[int]) -> Matrix:
        features = self._features[[value.number for value in values]][:, columns]
        return np.column_stack([[value[-len(_CHANCES) :] for value in values], features])

    def _overlap(self, first: Value, second: Value) -> bool:
        one, other = self._page.extents[first.number], self._page.extents[second.number]
        return one[0] < other[1] and other[0] < one[1]

    def _relation(self, name: Value, address: Value, rivals: list[Value]) -> list[float]:
        page, names, addresses = self._page, self._names, self._addresses
        outline = page.outline
        depth = outline.shared_depth(name.line, address.line)
        together = outline.lines_in[outline.ancestors[name.line][depth - 1]]
        start, end = sorted((name.start, address.start))
        text = page.segments[name.number].text
        others = [each for each in rivals if page.segments[each.number].text != text]
        texts = [(each, page.segments[each.number].text) for each in others]
        at = bisect_left(addresses.likely_starts, name.start)
        nearer = (
            outline.shared_depth(name.line, each.line) - depth
            for each in addresses.likely[max(0, at - 1) : at + 1]
            if each != address
        )
        declared = [
            page.declared.match(page.segments[each.number].text)[0] for each in (name, address)
        ]
        cells = outline.in_one_table(name.line, address.line)
        like_names, like_addresses = names.by_slot[name.slot], addresses.by_slot[address.slot]
        return [
            min(FAR, abs(address.line - name.line)),
            name.start < address.start,
            min(FAR, names.between(start, end)),
            min(FAR, addresses.between(start, end)),
            max((each.chance for each in others if start < each.start < end), default=0),
            len(outline.ancestors[name.line]) - depth,
            len(outline.ancestors[address.line]) - depth,
            min(FAR, len(together) - 1),
            min(FAR, _count(addresses.likely_lines, together)),
            min(FAR, _count(like_names, together)),
            max((each.chance for each in others if each.line in together), default=0) - name.chance,
            max((each.chance for each in others), default=0) - name.chance,
            max(nearer, default=-FAR),
            cells[0].row - cells[1].row if cells else -FAR,
            cells[0].column == cells[1].column if cells else ABSENT,
            declared[0] == declared[1] if all(declared) else ABSENT,
            len(like_names) / len(like_addresses),
            # Whether the list as a whole starts and ends as this pair would have it.
            (like_names[0] <= like_addresses[0]) == (name.line <= address.line),
            (like_names[-1] <= like_addresses[-1]) == (name.line <= address.line),
            max((each.chance for each, own in texts if own in text), default=0)
            * (text[-1] not in CLOSING_BRACKETS),
            max((each.chance for each, own in texts if text in own), default=0),
        ]

    def _partners(self, values: _Values, partners: _Values) -> Iterator[list[float]]:
        counts = [_count(partners.likely_lines, self._item(value, values)) for value in values.all]
        mass: dict[int, float] = defaultdict(float)
        partnered: Counter[int] = Counter()
        for value, count in zip(values.all, counts, strict=True):
            mass[value.slot] += value.chance
            partnered[value.slot] += count > 0
        total, best = sum(mass.values()), max((value.chance for value in values.all), default=0)
        for value, count in zip(values.all, counts, strict=True):
            like = values.by_slot[value.slot]
            yield [
                min(count, 2),
                partnered[value.slot] / len(like),
                min(FAR, len(partners.likely)),
                min(FAR, mass[value.slot]),
                mass[value.slot] / total,
                (like[-1] - like[0] + 1) / len(self._page.lines),
                best - value.chance,
            ]

    def _item(self, value: Value, values: _Values) -> range:
        """Return the lines of a value's own element, or else those up to the next of its slot."""
        like, outline = values.by_slot[value.slot], self._page.outline
        element = outline.item(value.line, like)
        if element is not None and len(outline.lines_in[element]) > 1:
            return outline.lines_in[element]
        following = bisect_right(like, value.line)
        return range(value.line, like[following] if following < len(like) else value.line + 4)
