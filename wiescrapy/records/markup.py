"""What the markup round a text calls it, and where a page's subject stands."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from wiescrapy.page import Element, Page
from wiescrapy.page.visibility import strike_mark
from wiescrapy.values.lexicon import meanings_in

_NAMING = ("itemprop", "data-testid", "data-test", "data-qa", "data-label", "rel", "id", "class")
# Classes of CSS frameworks, as `font-weight-bold`, say how a text looks and not what it is.
_UTILITY = re.compile(
    r"[:\[]|^(?:u-)?(?:bg|font|border|color|[mp][trblxyse]?|[whd]|max|min|flex|grid|col|justify"
    r"|items|align|leading|tracking|rounded|position|padding|margin|float|overflow|display)-"
    r"|(?:text|font|background|border|bg|line)[-_]*(?:colou?r|size|weight|height|style)",
    re.IGNORECASE,
)
_OF_THE_HOLDER = re.compile(r"has|with|no-|is-")
_FORMER_PRICE = frozenset({"former", "price"})
_LONGEST_BUTTON = 30


def names_of(element: Element) -> list[str]:
    """Return an element's classes and other names, the most deliberate first."""
    if not len(element.attrib):
        return []
    names = " ".join([element.get(name, "") for name in _NAMING]).split()
    return [name for name in names[:20] if not _UTILITY.search(name)]


def meanings_of_markup(elements: Iterable[Element]) -> frozenset[str]:
    return frozenset().union(*[_meanings(*names_of(element)) for element in elements])


@lru_cache(maxsize=16_384)
def _meanings(*names: str) -> frozenset[str]:
    return frozenset().union(*map(meanings_in, names))


def former_mark(element: Element, page: Page) -> str:
    """Return what shows an element's amount to be a former one: a tag, `style`, or a `.class`."""
    # A class such as `has-old-price` is on what holds both prices.
    names = (n for n in element.get("class", "").split() if not _OF_THE_HOLDER.match(n))
    # Alone, a word such as `alt` or `original` has other senses.
    named = (f".{n}" for n in names if "struck" in _meanings(n) or _meanings(n) >= _FORMER_PRICE)
    return strike_mark(element, page.striking_classes) or next(named, "")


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
        start, end = texts.spans.get(control, (0, 0))
        said = " ".join(texts.strings[start : min(end, start + 3)])[: 2 * _LONGEST_BUTTON]
        if (
            control in texts.spans
            and control.get("type") != "hidden"
            and "buy" in meanings_in(f"{said} {names}")
        ):
            found.setdefault(start, control)
    return dict(sorted(found.items()))
