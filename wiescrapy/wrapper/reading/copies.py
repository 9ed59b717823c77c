"""Other places at which a page repeats a value: further witnesses, in the page's own markup."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import cast

from lxml import etree

from wiescrapy.page import Element, Page, collapse, text_in
from wiescrapy.page.visibility import is_struck
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.reading.analysis import FoundRecord, Given
from wiescrapy.wrapper.reading.finder import ROUTE
from wiescrapy.wrapper.reading.positions import texts_before
from wiescrapy.wrapper.reading.roles import first_words

IDENTIFYING = ("class", "id", "itemprop", "property", "name")

_MOST_LABELLED = 40


@dataclass
class Copy:
    field: str
    route: str
    """An XPath of tags from the root."""
    identity: dict[str, str]
    """The attributes that the element had on every example page."""
    attribute: str | None
    label: str
    """The key of the label before it, if it had one."""

    def __post_init__(self) -> None:
        if not ROUTE.fullmatch(self.route) or not self.identity.keys() <= set(IDENTIFYING):
            raise ValueError("a route is malformed")

    @cached_property
    def _xpath(self) -> etree.XPath:
        return etree.XPath(self.route + "".join(f"[@{name}=${name}]" for name in self.identity))

    def read(self, page: Page) -> tuple[str, Element] | None:
        found = cast("list[Element]", self._xpath(page.root, **self.identity))
        for element in found[: _MOST_LABELLED if self.label else 1]:
            if not self.label or label_key(element, page) == self.label:
                text = (
                    collapse(element.get(self.attribute, ""))
                    if self.attribute
                    else text_in(element)
                )
                return (text, element) if text else None
        return None


def label_key(element: Element, page: Page) -> str:
    role, text = next(first_words(texts_before(element, None, page.root)), ("", ""))
    return text if role == "label" else ""


def compare_copies(copies: Sequence[Copy], found: FoundRecord, page: Page) -> None:
    """Let two places that agree outvote a longer text. They, or one with a label, fill a gap."""
    for name, own in groupby(copies, key=lambda copy: copy.field):
        if found.testimony.get(name, "differs") != "differs":
            continue
        read = next((match.values[0] for match in found.matches if match.state.name == name), "")
        said = [(*place, copy) for copy in own if (place := copy.read(page))]
        if agreeing := sum(fold(text) == fold(read) for text, _, _ in said):
            found.testimony.setdefault(name, "repeated" if agreeing == len(said) else "contested")
            continue
        votes = Counter(text for text, _, _ in said)
        for text, element, copy in said:
            # A title for search engines is often a short form, and outvotes nothing.
            is_part = page.paths[element].startswith("/body") and _begins(read, text)
            is_named = not read and (copy.label or "itemprop" in copy.identity)
            if (is_named or (votes[text] > 1 and (is_part or not read))) and not is_struck(element):
                given = Given(name.split("."), False, [text], "witness", [element], copy.attribute)
                found.given[name], found.testimony[name] = given, "outvoted"
                break
            found.testimony.setdefault(name, "differs")


def _begins(text: str, words: str) -> bool:
    return text.lower().startswith(words.lower()) and text[len(words) :][:1] in {" ", ","}
