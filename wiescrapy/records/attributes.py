"""A record's link and picture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from wiescrapy.page import Element, resolve, route_of
from wiescrapy.page.attributes import image_address, link_target
from wiescrapy.records.parts import Part

_NOT_PAGES = ("javascript:", "mailto:", "tel:", "data:", "sms:")
_ICON_PIXELS = 40


def link_of(record: Part, title: Part | None, whole_page: bool) -> str:
    """Return the link of a record's title or, failing that, the one that it has most often."""
    if whole_page:
        return record.page.url or ""
    around: list[Element] = []
    if title is not None:
        holder = title.page.texts.nodes[title.start].element
        around = [holder] if holder.tag == "a" else list(holder.iterancestors("a"))
    targets = _targets(around) or _targets(list(_inside(record, "a")))
    targets = targets or _targets(list(record.element.iterancestors("a")))
    if not targets:
        targets = _targets([*_inside(record), *islice(record.element.iterancestors(), 2)])
    for target, _ in Counter(targets).most_common(1):
        url = resolve(record.page.base_url, target, record.page.encoding)
        return url + route_of(target) if url is not None else ""
    return ""


def image_in(record: Part, whole_page: bool) -> str:
    if whole_page:
        source = record.page.data.open_graph.get("og:image")
        return (source and resolve(record.page.base_url, source)) or ""
    for image in _inside(record, "img"):
        width = image.get("width", "")
        if width.isdecimal() and len(width) < 4 and int(width) < _ICON_PIXELS:
            continue
        if (source := image_address(image)) and not source.endswith(".svg"):
            return resolve(record.page.base_url, source, record.page.encoding) or ""
    return ""


def _inside(record: Part, *tags: str) -> Iterator[Element]:
    for element in record.run or (record.element,):
        yield from element.iter(*tags)


def _targets(anchors: list[Element]) -> list[str]:
    targets = map(link_target, anchors)
    return [
        target
        for target in targets
        if (target[:1] not in {"", "#"} or route_of(target))
        and not target.lower().startswith(_NOT_PAGES)
    ]
