"""The forms of postal addresses and telephone numbers."""

from __future__ import annotations

import re

from wiescrapy.values.lexicon import pattern

PARTS = ("house_number", "street", "postcode")
"""The keys of the `lexicon.pattern` for each part of an address."""
PHONE = re.compile(r"(?<![\w-])(?:\+ ?|\(\+?)?\d(?:[ ./-]?\(?\d\)?|\) ?\d){6,16}(?!\d)")
"""Finds a whole number in a text, in any country's grouping. Dates match it too."""


def has_address_form(text: str) -> bool:
    """
    >>> has_address_form("12 Elm St"), has_address_form("人民路12号"), has_address_form("Elm")
    (True, True, False)
    """
    return any(pattern(part).search(text) for part in PARTS)
