"""The features that a text's own form gives, or an element's own markup."""

from __future__ import annotations

import re
from functools import lru_cache

from wiescrapy.euwc.labels import Label, kind_of, plain_label, reads_as_label, word_count
from wiescrapy.euwc.lines import Line
from wiescrapy.euwc.outline import ABSENT
from wiescrapy.page import Element, Page
from wiescrapy.page.tree import around
from wiescrapy.records.markup import meanings_of_markup
from wiescrapy.values.addresses import PHONE
from wiescrapy.values.lexicon import pattern

FORMS = ("house_number", "street", "postcode", "directions", "region", "imprint")

_HEADINGS = {f"h{level}": 7 - level for level in range(1, 7)}
_BOLD = frozenset({"b", "strong", "dt", "th", "big", "caption", "summary"})
_HIGHLIGHTS = frozenset({"em", "mark", "font"})
_SENTENCE = re.compile(r"[。！？!?]|[a-z]{4}\.(?: |$)|，.*，")


@lru_cache(maxsize=16_384)
def text_features(text: str) -> tuple[float, ...]:
    text = text.replace("\n", " ")
    initials = [word[0] for word in text.split() if word[0].lower() != word[0].upper()]
    return (
        word_count(text),
        sum(map(str.isdigit, text)) / len(text),
        sum(map(str.isupper, initials)) / len(initials) if initials else ABSENT,
        text.count(",") + text.count("，"),
        _SENTENCE.search(text) is not None,
        sum(map(text.count, "(（【[")) != sum(map(text.count, ")）】]")),
        any(sum(map(str.isdigit, each)) != 9 for each in PHONE.findall(text)),  # not ZIP+4
        reads_as_label(text) or kind_of(plain_label(text)) is Label.PLACE,
        text[-1] in ")）】]",
        *(pattern(form).search(text) is not None for form in FORMS),
    )


def element_features(element: Element) -> tuple[float, ...]:
    near = [meanings_of_markup([each]) | ({each.tag} & {"address"}) for each in around(element, 2)]
    # A class counts for less the further up it is.
    name, address = (
        max(bool(meanings & own) / (1 + up) for up, own in enumerate(near))
        for meanings in ({"title"}, {"address", "location"})
    )
    return (*markup(element), name, address)


def markup(element: Element) -> tuple[int, bool, bool, bool]:
    """Return an element's rank as a heading, and whether it is bold, a link and small."""
    tags = [each.tag for each in around(element, 3)]
    heading = max(_HEADINGS.get(tag, 0) for tag in tags)
    return heading, not _BOLD.isdisjoint(tags), "a" in tags, "small" in tags or "button" in tags


def is_header(page: Page, block: Element) -> bool:
    found = page.cell(block)
    return block.tag == "th" or (found is not None and found[1].row in found[0].header_rows)


def left_out(line: Line, element: Element, start: int, end: int) -> tuple[float, int]:
    """The length of what a cut leaves out on one side, and how the markup sets that apart.

    0 is not at all, 1 as a search's highlight does, 2 by another element, and 3 by a link.
    """
    text = line.text[start:end]
    if not text.strip():
        return 0, 0
    other = line.element_at(end - len(text.lstrip()) if start else len(text.rstrip()) - 1)
    own, others = {element, *element.iterancestors()}, {other, *other.iterancestors()}
    apart = {each.tag for each in own ^ others}
    return word_count(text), bool(apart) + (not apart <= _HIGHLIGHTS) + ("a" in apart)


def splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum()
