"""A settled template: its pages' shapes, the vote's plan and the wrapper that it teaches."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from wiescrapy.euwc.plan import Plan
from wiescrapy.euwc.teaching import Apprentice
from wiescrapy.templates.shape import Shape, jaccard_distance


@dataclass(eq=False)
class Template:
    name: str
    site: str
    shapes: list[Shape]
    plan: Plan
    apprentice: Apprentice = field(default_factory=Apprentice)
    pages: int = 0
    """How many the plan has read in this process."""
    _saved: tuple[tuple[int, bool], bytes] | None = None

    def distance(self, shape: Shape) -> float:
        return min(jaccard_distance(shape, known) for known in self.shapes)

    def to_bytes(self) -> bytes:
        """Return one line of JSON, made again only when the apprentice has changed."""
        version = self.apprentice.attempts, self.apprentice.trusted
        if not self._saved or self._saved[0] != version:
            data = {
                "name": self.name,
                "site": self.site,
                "shapes": self.shapes,
                "plan": self.plan.to_json(),
                "apprentice": self.apprentice.to_json(),
            }
            self._saved = version, json.dumps(data, default=sorted, separators=(",", ":")).encode()
        return self._saved[1]

    @classmethod
    def from_bytes(cls, line: bytes) -> Template:
        data = json.loads(line)
        return cls(
            data["name"],
            data["site"],
            [frozenset(shape) for shape in data["shapes"]],
            Plan.from_json(data["plan"]),
            Apprentice.from_json(data["apprentice"]),
        )
