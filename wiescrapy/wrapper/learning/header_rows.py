"""The siblings of records that belong to the template, such as a row of column headings."""

from __future__ import annotations

from collections import Counter

from wiescrapy.page import Element
from wiescrapy.values.shapes import key
from wiescrapy.wrapper.learning.layout import RecordLayout
from wiescrapy.wrapper.reading.running import opening

_NEAR_THE_END = 2


def find_header_rows(layout: RecordLayout) -> list[str]:
    """Return the openings of what begins or ends a list alike on two pages, or heads it."""
    roots = {fragment.root for fragment in layout.fragments}
    lists: dict[Element, list[Element]] = {}
    for fragment in layout.fragments:
        if (parent := fragment.root.getparent()) is not None:
            lists.setdefault(parent, []).append(fragment.root)
    found = set()
    times = Counter[tuple[str, str]]()
    for parent, records in lists.items():
        before = list(records[0].itersiblings(preceding=True))[-_NEAR_THE_END:]
        behind = list(records[-1].itersiblings())[-_NEAR_THE_END:]
        times.update({(opening(e), _wording(e)) for e in before + behind if e not in roots})
        if before and _heads(parent[0], records):
            found.add(opening(parent[0]))
    found.update(text for (text, _), count in times.items() if count > 1)
    return sorted(found - {opening(root) for root in roots} - {""})


def _wording(element: Element) -> str:
    return key("".join(map(str, element.itertext())))


def _heads(first: Element, records: list[Element]) -> bool:
    """Whether a list's first row is a few plain words, where every record has more."""

    def is_plain(row: Element) -> bool:
        texts = [text.strip() for text in map(str, row.itertext()) if text.strip()]
        worded = all(len(text) < 30 and not any(map(str.isdigit, text)) for text in texts)
        return worded and len(texts) > 1 and next(row.iter("a", "img"), None) is None

    return is_plain(first) and sum(map(is_plain, records)) <= 0.1 * len(records)
