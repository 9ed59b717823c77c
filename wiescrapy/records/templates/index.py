"""Names a page's template at once, for steps that cannot wait for clustering."""

from __future__ import annotations

import json

from wiescrapy.records.templates.shape import RADIUS, Shape, jaccard_distance

_MOST_TEMPLATES_A_GROUP = 64


class TemplateIndex:
    """A page joins the nearest template within `radius`, or founds one that takes its name."""

    def __init__(self, radius: float = RADIUS) -> None:
        self._radius = radius
        self._groups: dict[str, dict[str, Shape]] = {}

    def assign(self, group: str, shape: Shape, name: str) -> str:
        """Return the template's name. Only pages of one `group`, such as a host, are compared."""
        templates = self._groups.setdefault(group, {})
        distances = ((jaccard_distance(shape, known), key) for key, known in templates.items())
        distance, nearest = min(distances, default=(1.0, name))
        if distance <= self._radius:
            name, shape = nearest, templates.pop(nearest)
        elif len(templates) >= _MOST_TEMPLATES_A_GROUP:
            del templates[next(iter(templates))]  # the one unused for longest
        templates[name] = shape
        return name

    def state(self) -> bytes:
        return json.dumps(self._groups, default=sorted).encode()

    def restore(self, data: bytes) -> None:
        self._groups = {
            group: {name: frozenset(shape) for name, shape in templates.items()}
            for group, templates in json.loads(data).items()
        }
