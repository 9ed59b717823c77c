"""A place's telephone number and coordinates, from what the page declares or shows beside it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from wiescrapy.euwc.declared import words_of
from wiescrapy.euwc.labels import Label, kind_of, plain_label
from wiescrapy.euwc.segmented import SegmentedPage
from wiescrapy.euwc.selection import Place
from wiescrapy.page import Element, Page
from wiescrapy.records import Record
from wiescrapy.values.addresses import PHONE

FIELDS = ("phone", "latitude", "longitude")

Point = tuple[float, float]

_MOST_LINES = 12
"""How far below a place's last line its telephone number may stand."""
_DATE_OR_YEARS = re.compile(
    r"(?:19|20)\d\d ?[-./] ?\d\d?[-./]\d\d?\b.*|\d\d?[-./]\d\d?[-./]\d{4}.*"
    r"|(?:(?:19|20)\d\d\W*){2}|\d+\.\d+|\d{5}-\d{4}"
)
_DEGREES = r"(-?\d{1,3}\.\d{3,})"
_PAIR = re.compile(rf"{_DEGREES}\s*[,;~]\s*{_DEGREES}")
_MAP_URL = re.compile(r"geo:|.*?(?:\bmaps?\b|staticmap|amap\.com)", re.IGNORECASE)
_LATITUDE = re.compile(rf"(?:\bm?lat(?:itude)?=|!3d){_DEGREES}")
_LONGITUDE = re.compile(rf"(?:\bm?(?:lng|lon|long|longitude)=|![24]d){_DEGREES}")
_PAIR_ATTRIBUTE = re.compile(r"data-.*(?:latlng|latlon|coord|location|position|geo)")
_META = ("geo.position", "icbm")


def contacts_of(places: Sequence[Place], segmented: SegmentedPage) -> Iterator[Record]:
    """Yield all `FIELDS` for each place, with None for what the page lacks."""
    anchors = sorted({_anchor(place) for place in places})
    firsts = sorted({c.first for place in places for c in (place.name, place.address) if c})
    for place in places:
        name, address = place.texts
        same = segmented.declared.by_name.get((name or "").casefold(), [])
        if len(same) > 1 or len(places) > 1:  # a chain's branches share a name
            same = [
                each for each in same if not address or words_of(each.street) <= words_of(address)
            ]
        item = segmented.outline.item(_anchor(place), anchors)
        lines = _lines(
            place, range(0) if item is None else segmented.outline.lines_in[item], firsts
        )
        phone = next((each.phone for each in same if each.phone), None)
        points = [_point(each.latitude, each.longitude) for each in same]
        point = next(filter(None, points), None) or _only_point(item, segmented.page)
        if point is None and len(places) == 1:
            point = _point_of_page(segmented)
        values = phone or _phone(place, lines, segmented), *(point or (None, None))
        yield dict(zip(FIELDS, values, strict=True))


def _anchor(place: Place) -> int:
    return next(each.first for each in (place.address, place.name) if each)


def _lines(place: Place, item: range, firsts: list[int]) -> range:
    """Return the lines in which a place's telephone number may stand."""
    own = [each for each in (place.name, place.address) if each]
    first, last = min(each.first for each in own), max(each.last for each in own)
    if first in item and item.stop - 1 > first:
        return range(max(first - 2, item.start), min(item.stop, last + _MOST_LINES))
    following = bisect_right(firsts, last)
    end = firsts[following] if following < len(firsts) else last + _MOST_LINES // 3
    return range(max(first, _anchor(place) - 2), min(end, last + _MOST_LINES))


def _phone(place: Place, numbers: range, segmented: SegmentedPage) -> str | None:
    """Prefer a labelled or linked number to one that only has the form."""
    unlabelled = None
    for number in range(numbers.start, min(numbers.stop, len(segmented.lines))):
        line, done = segmented.lines[number], 0
        if segmented.page.regions[line.block] == "footer":
            continue
        links = (a for p in line.pieces for a in (p.element, *p.element.iterancestors("a")))
        dialled = next((h[4:] for a in links if (h := a.get("href", "")).startswith("tel:")), None)
        for match in PHONE.finditer(line.text):
            before, done = line.text[done : match.start()], match.end()
            label = plain_label(re.split(r"[,，|;\s](?=\S*\w)", before.strip())[-1])
            kind = kind_of(label or line.label)
            if kind is Label.PHONE or dialled:
                return match[0]
            in_value = any(match[0] in text for text in place.texts if text)
            grouped = not match[0].isdecimal() or len(match[0]) > 7
            odd = in_value or _DATE_OR_YEARS.fullmatch(match[0]) or kind in (Label.FAX, Label.OTHER)
            if grouped and not odd:
                unlabelled = unlabelled or match[0]
        if dialled:
            return unquote(dialled).strip("/ ")
    return unlabelled


def _only_point(item: Element | None, page: Page) -> Point | None:
    """A page that gives several points in a place's element does not say which is the place's."""
    points = {
        point
        for element in (() if item is None else item.iter())
        if (point := _point_of(element)) and page.regions[element] == "content"
    }
    return (
        next(iter(points)) if len({(round(p[0], 3), round(p[1], 3)) for p in points}) == 1 else None
    )


def _point_of(element: Element) -> Point | None:
    attributes = {str(name): str(value) for name, value in element.attrib.items()}
    url = unquote(attributes.get("href") or attributes.get("src") or "")
    named = " ".join(f"{name}={value}" for name, value in attributes.items() if "data-" in name)
    for text in named, url if _MAP_URL.match(url) else "":
        latitude, longitude = _LATITUDE.search(text), _LONGITUDE.search(text)
        if latitude and longitude:
            return _point(latitude[1], longitude[1])
    texts = [value for name, value in attributes.items() if _PAIR_ATTRIBUTE.match(name)]
    pair = _PAIR.search(" ".join([*texts, url if _MAP_URL.match(url) else ""]))
    # Chinese maps put the longitude first, and there it is over 90.
    return pair and (_point(pair[1], pair[2]) or _point(pair[2], pair[1]))


def _point_of_page(segmented: SegmentedPage) -> Point | None:
    metas = {
        (meta.get("name") or meta.get("property") or "").lower(): meta.get("content", "")
        for meta in segmented.page.root.iter("meta")
    }
    for prefix in ("place:location:", "og:"):
        if point := _point(metas.get(f"{prefix}latitude", ""), metas.get(f"{prefix}longitude", "")):
            return point
    pair = _PAIR.search(" ".join(metas.get(name, "") for name in _META))
    return pair and _point(pair[1], pair[2])


def _point(latitude: str, longitude: str) -> Point | None:
    try:
        point = float(latitude), float(longitude)
    except ValueError:
        return None
    # 0, 0 is what sites write for an unknown place.
    return point if abs(point[0]) <= 90 and abs(point[1]) <= 180 and any(point) else None
