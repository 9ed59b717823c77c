"""A slot read as names or as addresses, with the tagger's votes on its values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from wiescrapy.euwc.cells import Cell
from wiescrapy.euwc.cues import Cue, cue_of, has_address_form
from wiescrapy.euwc.cuts import Cut, Value
from wiescrapy.euwc.evidence import Judge, Opinion, mean
from wiescrapy.euwc.plan import Field

_SAMPLE = 40


@dataclass(eq=False)
class Candidate:
    slot: str
    label: str
    cut: Cut
    values: list[Value]
    opinions: dict[str, Opinion]
    with_constants: bool = False
    score: float = 0.0

    @classmethod
    def of(cls, slot: str, label: str, cut: Cut, cells: list[Cell], judge: Judge) -> Candidate:
        values = cut.values(cells, judge)
        opinions = judge.opinions(value.text for value in values)
        return cls(slot, label, cut, values, opinions, any(cell.constant for cell in cells))

    @property
    def cue(self) -> Cue:
        return cue_of(self.label)

    @cached_property
    def votes(self) -> float:
        """The tagger's mean probability of the role. Each distinct text has one vote."""
        return mean(opinion.of(self.cut.role) for opinion in self.opinions.values())

    @cached_property
    def pages(self) -> set[int]:
        return {value.cell.page for value in self.values}

    @cached_property
    def is_list(self) -> bool:
        return len(self.values) >= 1.5 * len(self.pages)

    @cached_property
    def well_formed(self) -> float:
        return self.share(lambda value: has_address_form(value.text))

    @property
    def path(self) -> int:
        return self.values[0].cell.node.path

    @property
    def variety(self) -> float:
        return len(self.opinions) / len(self.values)

    def share(self, holds: Callable[[Value], object]) -> float:
        """Return the share of the values of which something holds, from an even sample."""
        sample = self.values[:: len(self.values) // _SAMPLE + 1]
        return mean(bool(holds(value)) for value in sample)

    def with_values(self, values: list[Value]) -> Candidate:
        return replace(
            self, values=values, opinions={v.text: self.opinions[v.text] for v in values}
        )

    def field(self) -> Field:
        backed = self.cue.value == self.cut.role
        confidence = (1 + self.votes) / 2 if backed else self.votes
        return Field(self.slot, self.cut, round(confidence, 3), self.with_constants)
