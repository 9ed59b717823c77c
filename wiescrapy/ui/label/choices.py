"""The values that a click, a selection or a search of the embedded data may mean."""

from __future__ import annotations

import re
from itertools import islice

from wiescrapy.page import Element, Page, Position, collapse, text_in, text_nodes
from wiescrapy.page.attributes import is_link
from wiescrapy.records import Record
from wiescrapy.ui.label.view import number_elements
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.places import Picked, data_tree, keys_above
from wiescrapy.wrapper.reading.embedded import RESPONSE, script_name
from wiescrapy.wrapper.reading.values import absolute_link

_ATTRIBUTES = {
    "href": "link",
    "src": "image",
    "data-src": "image",
    "title": "title",
    "alt": "alt text",
    "content": "content",
    "datetime": "date",
}
_MOST_EMBEDDED_SHOWN = 200
_ENCLOSING_LEVELS = 4
_LONGEST_CHOICE = 20_000
_ENTRY = re.compile(r"[^,;，、]+")
_LIST = re.compile(r"[^|·•:]+")


def clicked(page: Page, number: int, selected: str = "", before: str = "") -> list[Record]:
    """Return the likeliest first. `before` is the element's text up to what was `selected`."""
    element = next(islice(number_elements(page), number, None), None)
    if element is None:
        return []
    found: dict[str, Record] = {}

    def offer(kind: str, value: str, position: Position, offset: int = 0) -> None:
        if value and len(value) <= _LONGEST_CHOICE:
            picked = Picked.at(value, position, offset)
            if page.json is not None:
                picked = Picked.under(value, _keys(page, position.element))
            found.setdefault(value, _choice(kind, picked))

    near, own = [element, *element.iterancestors()][:_ENCLOSING_LEVELS], Position(element)
    if selected != text_in(element):
        offer("selection", selected, own, len(fold(before)))
    offer("text", text_in(element), own)
    tails = (collapse(text or "") for text in (element.text, *(child.tail for child in element)))
    offer("own text", next(filter(None, tails), ""), own)
    for each in near:
        for name, kind in _ATTRIBUTES.items():
            value = collapse((position := Position(each, None, name)).text) * (name in each.attrib)
            if value and not value.startswith(("data:", "javascript:")):
                offer(kind, absolute_link(page, value) if is_link(name) else value, position)
    for each in near[1:]:
        if each.tag not in {"body", "html"} and text_in(each) not in found:
            offer("wider text", text_in(each), Position(each))
            break
    return list(found.values())


def embedded(page: Page, words: str = "") -> tuple[list[Record], int]:
    """Return the first values that have all `words` in them or in their keys, and how many do."""
    values = [
        (".".join(keys), Picked.under(collapse(node.text), keys))
        for node in text_nodes(data_tree(page), hidden=True)
        if (keys := _keys(page, node.element))[0] != "open-graph"
    ]
    for meta in page.root.iter("meta"):
        name, position = meta.get("property") or meta.get("name"), Position(meta, None, "content")
        if name and (value := collapse(position.text)):
            values.append((f"meta.{name}", Picked.at(value, position)))
    wanted = words.casefold().split()
    found = {
        (kind, value): _choice(kind, value)
        for kind, value in values
        if len(value) <= _LONGEST_CHOICE and all(w in f"{kind} {value}".casefold() for w in wanted)
    }
    return list(found.values())[:_MOST_EMBEDDED_SHOWN], len(found)


def entries(page: Page, picked: Picked) -> list[Picked]:
    """One entry of an array, or of a text such as “Contemporary, Seasonal”, stands for them all."""
    element = picked.element(page)
    if element is not None and picked.is_in_data:
        keys, array = keys_above(element), next(element.iterancestors("ul"), element)
        if len(keys_above(array)) > 1:  # and not the page's things, or its list of records
            nodes = (n for n in text_nodes(array, hidden=True) if keys_above(n.element) == keys)
            return [Picked(collapse(node.text), picked.place) for node in nodes]
    elif element is not None and (position := picked.position(page)) and not position.attribute:
        for part in _LIST.finditer(text := text_in(element)):
            found = [m for m in _ENTRY.finditer(text, *part.span()) if m[0].strip()]
            listed = [
                Picked.at(m[0].strip(), position, len(fold(text[: m.start()]))) for m in found
            ]
            if picked in listed:
                return listed
    return [picked]


def _keys(page: Page, element: Element) -> list[str]:
    keys = keys_above(element)
    return [RESPONSE, *keys] if page.json is not None else [script_name(keys[0]), *keys[1:]]


def _choice(kind: str, picked: Picked) -> Record:
    return {"kind": kind, "value": str(picked), "place": picked.place}
