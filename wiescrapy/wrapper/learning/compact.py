"""Examples as a wrapper's file keeps them, without the parts of a page that are never read."""

from __future__ import annotations

import base64
import copy
import re
import zlib
from contextlib import suppress
from typing import cast

from lxml import etree

from wiescrapy.errors import InputError
from wiescrapy.page import Element
from wiescrapy.records import Record
from wiescrapy.urls import redact
from wiescrapy.wrapper.examples import Example, tidy_records
from wiescrapy.wrapper.model import StoredExample
from wiescrapy.wrapper.places import with_places
from wiescrapy.wrapper.schema import leaves

_EMPTIED = ("script", "style", "template", "iframe")
_LONGEST_ATTRIBUTE = 2000
_MOST_BYTES = 256 * 2**20
_SECRET = re.compile("csrf|xsrf|token|nonce|session|passw", re.IGNORECASE)
_BULKY_OR_SECRET = f"//input | //meta | //*[@*[string-length() > {_LONGEST_ATTRIBUTE}]]"


def store(example: Example, keeps_scripts: bool) -> StoredExample:
    page = example.page
    text = page.html if page.json is not None else _stripped(page.root, keeps_scripts)
    packed = base64.b64encode(zlib.compress(text.encode(errors="replace"), 9)).decode()

    def place(record: Record) -> tuple[int, str]:
        return text.find(max((value for _, value in leaves(record)), key=len)), str(record)

    records, reject = (
        list(map(with_places, sorted(map(dict, own), key=place)))
        for own in (example.records, example.reject)
    )
    url = redact(page.url) if page.url else None
    return StoredExample(packed, url, records, example.complete, reject)


def restore(stored: StoredExample, number: int) -> Example:
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(stored.page), _MOST_BYTES)
    except (ValueError, zlib.error) as error:
        raise InputError(f"an example in the wrapper is damaged: {error}.") from error
    name = stored.url or f"example {number}"
    records, reject = tidy_records(stored.records, name), tidy_records(stored.reject, name)
    text = data.decode(errors="replace")
    return Example(text, records, stored.url, stored.complete, reject, name)


def _stripped(source: Element, keeps_scripts: bool) -> str:
    """Elements are emptied and not removed, as a window counts its siblings."""
    root = copy.deepcopy(source)
    for element in list(root.iter(*_EMPTIED)):
        is_data = element.tag == "script" and (
            keeps_scripts or "ld+json" in element.get("type", "")
        )
        if not is_data and not (element.tag == "style" and "line-through" in (element.text or "")):
            element.clear(keep_tail=True)  # type: ignore[call-arg]
    for element in cast("list[Element]", root.xpath(_BULKY_OR_SECRET)):
        for name, value in element.items():
            is_secret = name in {"value", "content"} and _SECRET.search(element.get("name", ""))
            if is_secret or (len(value) > _LONGEST_ATTRIBUTE and "srcset" not in name):
                with suppress(ValueError):  # lxml reads names that it will not write
                    element.set(name, "")
    return etree.tostring(root, method="html", encoding="unicode")
