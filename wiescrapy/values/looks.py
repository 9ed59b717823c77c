"""What a text looks like: a price, a date, a number, a person's name."""

from __future__ import annotations

import re
from functools import lru_cache

from wiescrapy.values.dates import find_date
from wiescrapy.values.lexicon import meanings_in, meanings_of
from wiescrapy.values.prices import PRICE

UNIT = (
    r"(?:[kmcµ]?[gml]|km|lbs?|oz|ft|in|mi|miles?|yd|sq ?(?:ft|m)|m[²2³]|ha|acres?|[kmgt]i?b|[kmg]hz"
    r"|[km]?wh?|v|mah|hp|ps|cc|mpg|mph|km/h|ms|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?"
    r"|weeks?|months?|years?|\w*bytes?|км|м|кг|г|мин|分|分钟|분|°[cf]?|[\"”″'′])"
)
_WITH_DIGITS = {
    "price": PRICE,
    "clock": re.compile(r"^\D{0,8}\d\d?(?::\d\d| ?[ap]m\b)", re.IGNORECASE),
    "day": re.compile(r"^\d\d?/\d\d?(?: \d\d?:\d\d)?$|^\w+day\b.* \d\d?:\d\d"),
    "year": re.compile(r"^\(?(?:1[89]|20)\d\d\)?$"),
    "integer": re.compile(r"^[(\[#]?\d+(?:[ ,.]\d{3})*[)\].]?$"),
    "rating": re.compile(r"^\(?(?:\d[.,]\d\d?|10[.,]0)(?: ?/ ?\d+)?\)?$|out of \d"),
    "percent": re.compile(r"\d ?%"),
    "phone": re.compile(r"^\D{0,8}(?:\+?\d{1,3}[ .-])?\(?\d{2,4}[ )./-]+\d{3,4}[ .-]?\d{3,4}\b"),
    "code": re.compile(r"^(?=\S*\d)[A-Z\d][A-Z\d./_-]{4,}$"),
    "measure": re.compile(rf"^\D{{0,8}}\d[\d.,/ x×–-]*{UNIT}(?!\w).{{0,12}}$", re.IGNORECASE),
    "count": re.compile(r"^\(?\d[\d,. ]*[kK+]? ?[^\W\d]+(?: [^\W\d]+)?\)?$"),
    "street": re.compile(
        r"^\d+\w? \w+\.? \w+.*\b(?:St|Ave|Rd|Road|Street|Blvd|Dr)|\b\d{5} [A-ZÄÖÜ]"
    ),
}
_OF_ANY_TEXT = {
    "url": re.compile(r"^(?:https?://|www\.)\S+$|^[\w.-]+\.[a-z]{2,4}(?:/\S*)?$"),
    "email": re.compile(r"^\S+@\S+\.\w+$"),
    "town": re.compile(r"\w, [A-Z]{2}\b|^[A-ZÀ-Ý][^\d,]{2,25}, [A-ZÀ-Ý][^\d,]{2,25}$"),
    "person": re.compile(r"^(?:[Bb]y )?[A-ZÀ-ÝА-Я][^\W\dA-Z]+(?: [A-ZÀ-ÝА-Я][\w.'-]*){1,2}$"),
}
_SHORT_AGE = re.compile(r"^\d+ ?(?:[dhw]|mo)$|^[Hh]á \d")
_LONGEST_TYPED = 80
_DIGITS = re.compile(r"\d+(?:[., ]\d+)*")


@lru_cache(maxsize=4096)
def looks_of(text: str) -> tuple[str, ...]:
    """
    >>> looks_of("£4.50"), looks_of("3 March 2024"), looks_of("vor 3 Tagen")
    (('price',), ('date',), ('age',))
    """
    if text.startswith(('{"', "{{", "<img ", "<iframe ")):
        return ("control",)  # code, and not meant for a reader
    if len(text) > _LONGEST_TYPED:
        return ()
    found = [name for name, pattern in _OF_ANY_TEXT.items() if pattern.search(text)]
    has_digits = bool(_DIGITS.search(text))
    if has_digits:
        found += [name for name, pattern in _WITH_DIGITS.items() if pattern.search(text)]
        if (date := find_date(text)) and 3 * len(date[0]) > len(text):
            return (*(name for name in found if name in {"price", "percent"}), "date")
    said = meanings_in(text) if len(text) < 36 else frozenset()
    if ("ago" in said and (has_digits or text.count(" ") < 4)) or _SHORT_AGE.match(text):
        return ("age",)
    if not said.isdisjoint(("in_stock", "out_of_stock", "pre_order")):
        found.append("stock")
    elif "buy" in said or (said and "control" in meanings_of(text)):
        found.append("control")
    return tuple(found)
