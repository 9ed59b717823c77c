"""The outcome of a template's vote, and how it turns a page's cells into records."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from wiescrapy.euwc.cells import Cell
from wiescrapy.euwc.constants import mark_constants
from wiescrapy.euwc.cues import Cue, cue_of, has_house_number, is_specific
from wiescrapy.euwc.cuts import Cut, Value
from wiescrapy.euwc.evidence import Judge, mean
from wiescrapy.euwc.outline import LINE
from wiescrapy.euwc.pairing import Pairing, rows_of
from wiescrapy.euwc.slots import Slots, Test

_LEAST_FOR_A_BARE_NAME = 0.3
_LEAST_IN_A_LIST = 4
_MOST_UNKNOWN_LINES = 0.25


class Place(NamedTuple):
    name: Value | None
    address: Value | None
    confidence: float
    rule: int = 0

    @property
    def texts(self) -> tuple[str | None, str | None]:
        return (self.name.text if self.name else None, self.address.text if self.address else None)

    @property
    def position(self) -> list[int]:
        return [value.start for value in (self.address, self.name) if value]


@dataclass(frozen=True)
class Field:
    """A slot that holds names or addresses."""

    slot: str
    cut: Cut
    confidence: float
    with_constants: bool = False

    def values(self, cells: list[Cell], judge: Judge) -> list[Value]:
        values = self.cut.values(cells, judge)
        varying = [value for value in values if not value.cell.constant]
        if self.with_constants or len(varying) == len(values):
            return values
        if len(varying) < _LEAST_IN_A_LIST:
            return varying
        # A list may pin an entry to every page.
        opinions = judge.opinions(value.text for value in values if value.cell.constant)
        pinned = {text for text, opinion in opinions.items() if opinion.of(self.cut.role) > 0.8}
        labelled = cue_of(values[0].cell.label).value == self.cut.role
        return [v for v in values if labelled or v.text in pinned or not v.cell.constant]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Field:
        return cls(**{**data, "cut": Cut(**data["cut"])})


@dataclass
class Rule:
    """An address field, and the fields to take its names from, best first."""

    address: Field
    partners: list[tuple[Field, Pairing]]


@dataclass
class Plan:
    slots: Slots
    constants: set[int]
    rules: list[Rule] = field(default_factory=list)
    lone_names: list[Field] = field(default_factory=list)
    """Fields whose values are places even with no address."""
    seen: set[str] = field(default_factory=set)
    """Every group that the vote saw."""
    weighed: set[str] = field(default_factory=set)
    """The groups in which it saw something like an address."""
    labels: set[str] = field(default_factory=set)
    """Those that pages with a place usually have."""

    paths: set[int] = field(default_factory=set)
    """The tag paths of its fields. No other cells smaller than a line need to be read."""

    @property
    def fields(self) -> set[Field]:
        partners = (partner for rule in self.rules for partner, _ in rule.partners)
        return {*(rule.address for rule in self.rules), *partners, *self.lone_names}

    def read(self, cells: list[Cell], judge: Judge) -> tuple[list[Place], bool]:
        """Return a page's places, and whether the vote has seen all that might hold one."""
        mark_constants(cells, self.constants)
        groups = self.slots.group(cells)
        fields = self.fields
        used = {group_of(each.slot) for each in fields} & groups.keys()
        slots = {s: own for key in used for s, own in self.slots.route(key, groups[key], judge)}
        values = {each: each.values(slots.get(each.slot, []), judge) for each in fields}
        places = _without_strays(self._paired(values))
        places += self._unpaired(values, places, cells, judge)
        places.sort(key=lambda place: place.position)
        return places, self._is_familiar(groups, places)

    def _paired(self, values: dict[Field, list[Value]]) -> list[Place]:
        places = []
        taken = Coverage()
        for number, rule in enumerate(self.rules):
            waiting = [address for address in values[rule.address] if taken.add(address)]
            for partner, pairing in rule.partners:
                pairs = pairing.pairs(values[partner], waiting)
                confidence = min(partner.confidence, rule.address.confidence)
                places += [Place(name, address, confidence, number) for name, address in pairs]
                named = {address for _, address in pairs}
                waiting = [address for address in waiting if address not in named]
            if not rule.partners:
                places += [Place(None, address, rule.address.confidence) for address in waiting]
        return places

    def _unpaired(
        self, values: dict[Field, list[Value]], paired: list[Place], cells: list[Cell], judge: Judge
    ) -> list[Place]:
        named = {place.name.text for place in paired if place.name}
        taken = Coverage()
        for value in (value for place in paired for value in place[:2] if value):
            taken.add(value)
        partners = {partner for rule in self.rules for partner, _ in rule.partners}
        places = []
        for each in self.lone_names:
            own = (n for n, rule in enumerate(self.rules) if each in dict(rule.partners))
            number = next(own, len(self.rules))
            names = [name for name in values[each] if name.text not in named]
            if names and each in partners and not self._has_only_places(values[each], cells):
                # Articles and sections put their own headings in this slot.
                opinions = judge.opinions(name.text for name in names)
                names = [n for n in names if opinions[n.text].name >= _LEAST_FOR_A_BARE_NAME]
            places += [Place(n, None, each.confidence, number) for n in names if taken.add(n)]
        return places

    def _has_only_places(self, names: list[Value], cells: list[Cell]) -> bool:
        """Whether more than their words shows that a slot's values on a page are all names."""
        if cue_of(names[0].cell.label) in {Cue.NAME, Cue.PLACE}:
            return True
        if len(names) > 1:
            return mean(not row.is_one_line for row in rows_of(names)) > 0.8
        labels = self.labels & {cell.label for cell in cells if cell.is_content}
        return len(labels) >= max(2, len(self.labels) / 2)

    def _is_familiar(self, groups: dict[str, list[Cell]], places: list[Place]) -> bool:
        lines = unknown = 0
        for key, cells in groups.items():
            if key not in self.weighed and any(map(may_hold_address, cells)):
                return False
            if cells[0].node.tag == LINE:
                count = sum(cell.is_content for cell in cells)
                lines += count
                unknown += count * (key not in self.seen)
        return bool(places) or unknown <= _MOST_UNKNOWN_LINES * lines

    def to_json(self) -> dict[str, Any]:
        """Return the plan as data that JSON can hold once its sets are lists."""
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Plan:
        slots = data["slots"]
        tests = {slot: Test(*test) for slot, test in slots["tests"].items()}
        return cls(
            Slots(set(slots["styles"]), set(slots["labels"]), tests),
            set(data["constants"]),
            [
                Rule(
                    Field.from_json(rule["address"]),
                    [(Field.from_json(name), Pairing(**how)) for name, how in rule["partners"]],
                )
                for rule in data["rules"]
            ],
            [Field.from_json(name) for name in data["lone_names"]],
            set(data["seen"]),
            set(data["weighed"]),
            set(data["labels"]),
            set(data["paths"]),
        )


class Coverage:
    """Stretches of pages that values have taken."""

    def __init__(self) -> None:
        self._taken: dict[tuple[int, int], list[Value]] = {}

    def holder(self, value: Value) -> Value | None:
        """Return a value already taken that overlaps this one."""
        others = (other for key in self._keys(value) for other in self._taken.get(key, ()))
        return next((other for other in others if other.overlaps(value)), None)

    def add(self, value: Value) -> bool:
        """Take a value's stretch, if it is free."""
        if self.holder(value):
            return False
        for key in self._keys(value):
            self._taken.setdefault(key, []).append(value)
        return True

    @staticmethod
    def _keys(value: Value) -> list[tuple[int, int]]:
        return [(value.cell.page, part) for part in range(value.start >> 6, (value.end >> 6) + 1)]


def _without_strays(places: list[Place]) -> list[Place]:
    """Where optional fields shift a slot, a name can get its category as a second address."""
    specific = [bool(place.address and is_specific(place.address.text)) for place in places]
    located = {place.name for place, sure in zip(places, specific, strict=True) if sure}
    return [
        place
        for place, sure in zip(places, specific, strict=True)
        if sure or place.name not in located or (place.address and place.address.cell.label)
    ]


def group_of(slot: str) -> str:
    return slot.partition(":")[0] + ":"


def may_hold_address(cell: Cell) -> bool:
    if cell.node.tag != LINE or not cell.is_content or cell.is_prose:
        return False
    return cue_of(cell.label) is Cue.ADDRESS or has_house_number(cell.text)
