"""An element's path: the steps from a root down to it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from wiescrapy.page.tree import Element

# Classes that say how one element stands among its like, rather than what it is.
_STATE = re.compile(
    r"(?:^|[-_])(?:odd|even|first|last|active|current|selected|alt|on|cur|hover|clearfix|clear|cf)$"
    r"|^(?:is|has)-"
)
_CSS_NAME = re.compile(r"[A-Za-z_][\w-]*")
_DIGITS = re.compile(r"\d+")


@lru_cache(maxsize=16_384)
def stable_classes(classes: str | None) -> tuple[str, ...]:
    """Return the names in a `class` attribute, without digits and states.

    >>> stable_classes("odd post-1432 Card")
    ('post-', 'card')
    """
    names = (name for name in (classes or "").lower().split() if not _STATE.search(name))
    return tuple(dict.fromkeys(filter(None, (_DIGITS.sub("", name) for name in names))))


def tag_step(element: Element) -> str:
    return element.tag


def class_step(element: Element) -> str:
    """Return the tag and the first stable class, as in `li.card`."""
    return _step(element.tag, element.get("class"))


@lru_cache(maxsize=16_384)
def _step(tag: str, classes: str | None) -> str:
    return ".".join((tag, *stable_classes(classes)[:1]))


def css_selector(element: Element) -> str:
    """Return a selector of just this element, for a person to read or to try in a browser."""
    steps = []
    for each in (element, *element.iterancestors()):
        classes = filter(_CSS_NAME.fullmatch, each.get("class", "").split()[:1])
        step = ".".join([each.tag if _CSS_NAME.fullmatch(each.tag) else "*", *classes])
        parent = each.getparent()
        if parent is not None and sum(other.tag == each.tag for other in parent) > 1:
            step += f":nth-child({parent.index(each) + 1})"
        steps.append(step)
        if each.tag == "body":
            break
    return " > ".join(reversed(steps))


class Paths(dict[Element, str]):
    """`paths[element]` is its path below `root`, such as `/body/ul/li`, made when first asked."""

    def __init__(self, root: Element, step: Callable[[Element], str] = tag_step) -> None:
        super().__init__({root: ""})
        self._step = step

    def __missing__(self, element: Element) -> str:
        parent = element.getparent()
        if parent is None:
            raise KeyError("the element is not below the root")
        path = self[element] = f"{self[parent]}/{self._step(element)}"
        return path
