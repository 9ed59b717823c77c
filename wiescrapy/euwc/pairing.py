"""Which name goes with which address, given the values of two slots."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from wiescrapy.euwc.cells import spanned_rows
from wiescrapy.euwc.cuts import Value
from wiescrapy.euwc.outline import Node

Pair = tuple[Value, Value]
_ANY_HEIGHT = 1000


@dataclass(frozen=True)
class Pairing:
    """How a template lays out one record."""

    rise: int = _ANY_HEIGHT
    """How many levels above an address the element is that holds its name too."""
    name_first: bool = True
    shared: bool = False
    """Whether that element has one address for all of its names."""

    @classmethod
    def learn(cls, names: Sequence[Value], addresses: Sequence[Value], may_share: bool) -> Pairing:
        scopes = list(_scopes(names, addresses, _ANY_HEIGHT))
        if not scopes:
            return cls()
        rises = sorted(a.cell.node.depth - top.depth for top, _, found in scopes for a in found)
        first = sum(own[0].start < found[0].start for _, own, found in scopes)
        apart = sum(
            len(found) == 1 and not own[0].start < found[0].start < own[-1].start
            for _, own, found in scopes
        )
        shared = may_share and apart >= max(2, 0.9 * len(scopes))
        return cls(rises[int(0.6 * len(rises))], 2 * first >= len(scopes), shared)

    def pairs(self, names: Sequence[Value], addresses: Sequence[Value]) -> list[Pair]:
        pairs = list(_across_rows(names, addresses))
        for _, own, found in _scopes(names, addresses, self.rise):
            pairs += self._within(own, found)
        return [(name, address) for name, address in pairs if not name.overlaps(address)]

    def _within(self, names: list[Value], addresses: list[Value]) -> Iterator[Pair]:
        if len(names) == 1 or (len(addresses) == 1 and self.shared):
            yield from product(names, addresses)
        elif len(names) == len(addresses) and (
            names[-1].start < addresses[0].start or addresses[-1].start < names[0].start
        ):
            yield from zip(names, addresses, strict=True)
        elif self.name_first:
            yield from _led(names, addresses)
        else:
            yield from ((name, address) for address, name in _led(addresses, names))


def rows_of(values: Sequence[Value]) -> list[Node]:
    """Return for each value the largest element that holds no other."""
    counts = Counter(node for value in values for node in value.cell.node.lineage())
    rows = []
    for value in values:
        row = value.cell.node
        while row.parent and counts[row.parent] == 1:
            row = row.parent
        rows.append(row)
    return rows


def _scopes(
    names: Sequence[Value], addresses: Sequence[Value], rise: int
) -> Iterator[tuple[Node, list[Value], list[Value]]]:
    """Yield each smallest element that holds an address and a name, with the values it keeps."""
    names_in: dict[Node, list[Value]] = defaultdict(list)
    for name in names:
        for node in name.cell.node.lineage():
            names_in[node].append(name)
    addresses_in: dict[Node, list[Value]] = defaultdict(list)
    for address in addresses:
        for _, node in zip(range(rise + 1), address.cell.node.lineage(), strict=False):
            if node in names_in:
                addresses_in[node].append(address)
                break
    taken: set[Value] = set()
    for scope in sorted(addresses_in, key=lambda node: -node.depth):
        if free := [name for name in names_in[scope] if name not in taken]:
            taken.update(free)
            yield scope, free, addresses_in[scope]


def _led(leaders: list[Value], followers: list[Value]) -> Iterator[Pair]:
    """Pair each follower with the last leader before it."""
    position = -1
    for follower in followers:
        while position + 1 < len(leaders) and leaders[position + 1].start < follower.start:
            position += 1
        if position >= 0:
            yield leaders[position], follower


def _across_rows(names: Sequence[Value], addresses: Sequence[Value]) -> Iterator[Pair]:
    yield from _reached(names, addresses)
    yield from ((name, address) for address, name in _reached(addresses, names))


def _reached(spanning: Sequence[Value], others: Sequence[Value]) -> Iterator[Pair]:
    if owners := {row: value for value in spanning for row in spanned_rows(value.cell)}:
        for other in others:
            row = next((node for node in other.cell.node.lineage() if node.tag == "tr"), None)
            if row in owners:
                yield owners[row], other
