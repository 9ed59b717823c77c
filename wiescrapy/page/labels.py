"""How a label is written. `pairs` finds the labels of a page."""

from __future__ import annotations

import re

from wiescrapy.page.nodes import collapse

LONGEST_LABEL = 40
COLONS = (":", "：")

# Not the colon of a time or a URL.
_LEADING_LABEL = re.compile(rf"([^\W\d_][^:：.!?]{{0,{LONGEST_LABEL}}}?) ?(?:: |： ?)(?=\S)")


def split_label(text: str) -> tuple[str, str]:
    """Return the label that a text begins with, if any, and the rest.

    >>> split_label("Beds: 2"), split_label("At 10:30")
    (('Beds', '2'), ('', 'At 10:30'))
    """
    match = _LEADING_LABEL.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def tidy_label(text: str) -> str:
    return collapse(text).strip(":： *|·•,;")
