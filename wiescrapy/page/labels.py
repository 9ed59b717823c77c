"""The label of a value: the text that the page puts beside it to say what it is."""

from __future__ import annotations

import re
from itertools import islice

from wiescrapy.page.nodes import TextNode, collapse, nodes_before, text_in
from wiescrapy.page.tree import Element

LONGEST_LABEL = 40
COLONS = (":", "：")

_LABEL_TAGS = frozenset({"th", "dt", "label"})
_BOLD = frozenset({"b", "strong"})
_LABEL_CLASS = re.compile(r"(?:^|[-_ ])(?:label|key|term)(?:$|[-_ ])", re.IGNORECASE)
# Not the colon of a time or a URL.
_LEADING_LABEL = re.compile(rf"([^\W\d_][^:：.!?]{{0,{LONGEST_LABEL}}}?) ?(?:: |： ?)(?=\S)")
_LEVELS = 3


def split_label(text: str) -> tuple[str, str]:
    """Return the label that a text begins with, if any, and the rest.

    >>> split_label("Beds: 2"), split_label("At 10:30")
    (('Beds', '2'), ('', 'At 10:30'))
    """
    match = _LEADING_LABEL.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def tidy_label(text: str) -> str:
    return collapse(text).strip(":： *|·•,;")


def is_label(node: TextNode) -> bool:
    """Whether a text is written as a label: with a colon, or in an element meant for one."""
    text = collapse(node.text)
    if len(text) > LONGEST_LABEL or not any(map(str.isalpha, text)):
        return False
    if text.endswith(COLONS):
        return True
    return any(
        element.tag in _LABEL_TAGS or _LABEL_CLASS.search(element.get("class", ""))
        for element in (node.element, *islice(node.element.iterancestors(), 1))
    )


def label_before(node: TextNode) -> str:
    """Return the label that stands just before a text, or that of its `<dd>`."""
    before = nodes_before(node)
    nearest = next(before, None)
    if nearest is None:
        return ""
    if nearest.text.strip() in COLONS:
        text = tidy_label(next(before, nearest).text)
        return text if len(text) <= LONGEST_LABEL else ""
    if is_label(nearest) and not is_label(node):
        return tidy_label(nearest.text)
    for element in (node.element, *islice(node.element.iterancestors(), _LEVELS)):
        if label := _label_of_element(element):
            return label
    # As in `<li><b>Weight</b> 2 kg</li>`.
    leads = node.after is not None and node.after.tag in _BOLD and node.after.getprevious() is None
    if leads and not (node.element.text or "").strip() and len(nearest.text) <= LONGEST_LABEL:
        return tidy_label(nearest.text)
    return ""


def _label_of_element(element: Element) -> str:
    if element.tag == "dd":
        term = next(element.itersiblings("dt", preceding=True), None)
        return "" if term is None else tidy_label(text_in(term))[:LONGEST_LABEL]
    return tidy_label(element.get("data-label") or element.get("data-th") or "")
