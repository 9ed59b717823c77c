"""Learning the XPaths at which a state is looked for first."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from wiescrapy.page import Element
from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.reading.finder import Finder

_TAG = re.compile(r"[a-z][a-z0-9-]*")
_MOST_ROUTES = 6


def learn_finder(examples: Sequence[tuple[Element, Position]], many: bool, spans: bool) -> Finder:
    """Learn from each example's fragment root and position."""
    tiers = []
    for exact in (False,) if many else (True, False):
        routes = Counter(route_to(root, position.element, exact) for root, position in examples)
        tiers.append(sorted(routes, key=lambda route: (-routes[route], route))[:_MOST_ROUTES])
    positions = [position for _, position in examples]
    return Finder(
        tiers,
        sorted({position.element.tag for position in positions}),
        sorted({position.attribute or "" for position in positions}),
        any(position.after is not None for position in positions),
        spans,
    )


def route_to(root: Element, element: Element, exact: bool) -> str:
    steps = []
    while element is not root and (parent := element.getparent()) is not None:
        tag = element.tag if _TAG.fullmatch(element.tag) else "*"
        if exact:
            tag += f"[{1 + sum(1 for _ in element.itersiblings(tag, preceding=True))}]"
        steps.append(tag)
        element = parent
    return "/".join([".", *reversed(steps)])
