"""What the markup round a text calls it, and where a page's subject stands."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from wiescrapy.page import Element, Page
from wiescrapy.values.lexicon import meanings_in

_NAMING = ("itemprop", "data-testid", "data-test", "data-qa", "data-label", "rel", "id", "class")
_LONGEST_BUTTON = 30


def names_of(element: Element) -> list[str]:
    """Return an element's classes and other names, the most deliberate first."""
    if not len(element.attrib):
        return []
    return " ".join([element.get(name, "") for name in _NAMING]).split()[:12]


def meanings_of_markup(elements: Iterable[Element]) -> frozenset[str]:
    return frozenset().union(*[_meanings(*names_of(element)) for element in elements])


@lru_cache(maxsize=16_384)
def _meanings(*names: str) -> frozenset[str]:
    return frozenset().union(*map(meanings_in, names))


def around(element: Element, levels: int) -> list[Element]:
    """Return an element and its nearest ancestors."""
    return [element, *islice(element.iterancestors(), levels)]


@lru_cache(maxsize=4)
def heading_at(page: Page) -> int:
    """Return the number of the main heading's first text node, or 0."""
    texts = page.texts
    ranges = [texts.spans.get(each, (0, 0)) for each in page.root.iter("h1")]
    headings = {start: texts.join(start, end) for start, end in ranges if start < end}
    titled = (n for n, t in enumerate(texts.strings) if n and len(t) > 12 and t in page.title)

    def worth(start: int) -> tuple[bool, int]:
        return headings[start][:20] in page.title, len(headings[start])

    return max(headings, key=worth) if headings else next(titled, 0)


@lru_cache(maxsize=4)
def buy_buttons(page: Page) -> dict[int, Element]:
    """Return each button to buy, by where in the text it stands."""
    texts = page.texts
    found = {
        number: texts.nodes[number].element
        for number, text in enumerate(texts.strings)
        if len(text) < _LONGEST_BUTTON and "buy" in meanings_in(text)
    }
    for control in page.root.iter("input", "button"):
        names = " ".join([control.get(name, "")[:80] for name in ("value", "name", "id", "class")])
        if control in texts.spans and "buy" in meanings_in(names):
            found.setdefault(texts.spans[control][0], control)
    return dict(sorted(found.items()))
