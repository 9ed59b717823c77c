"""A page as the labeller sees it: numbered, and with nothing that runs or leads away.

The frame's sandbox and its content security policy are what keep the page harmless. Removing
things here only spares the browser from trying them.
"""

from __future__ import annotations

import copy
from html import escape
from itertools import islice

from lxml import etree

from wiescrapy.page import Element, Page, collapse, resolve, text_in, text_nodes
from wiescrapy.page.tree import NOT_XML

_REMOVED = ("script", "template", "iframe", "frame", "object", "embed", "meta", "base")
_ATTRIBUTES = {
    "href": "link",
    "src": "image",
    "data-src": "image",
    "title": "title",
    "alt": "alt text",
    "content": "content",
    "datetime": "date",
}
_LINK_ATTRIBUTES = {"href", "src", "data-src"}
_MOST_EMBEDDED_VALUES = 2000
_ENCLOSING_LEVELS = 4
_LONGEST_CHOICE = 20_000


def number_elements(page: Page) -> dict[Element, int]:
    return {element: number for number, element in enumerate(page.root.iter("*"))}


def frame_html(page: Page, base: str) -> str:
    """Return the page's markup. Its styles and images are looked for under `base`."""
    root = copy.deepcopy(page.root)
    for number, element in enumerate(list(root.iter("*"))):
        element.set("data-wie", str(number))
        if element.tag in {"a", "area"} and "href" in element.attrib:
            element.set("href", "#")  # browsers look up and connect to links ahead of a click
        elif element.tag == "link" and element.get("rel", "").strip().lower() != "stylesheet":
            element.tag = "meta"
        elif element.tag == "img" and element.get("data-src"):
            element.set("src", NOT_XML.sub("", element.get("data-src", "")))
    etree.strip_elements(root, *_REMOVED, with_tail=False)
    standard = page.html[:1024].lstrip().lower().startswith(("<!doctype", "<?xml", "<!--"))
    markup = etree.tostring(root, method="html", encoding="unicode")
    return f'{"<!doctype html>" * standard}<base href="{escape(base)}">{markup}'


def choices(page: Page, number: int) -> list[dict[str, object]]:
    """Return the values that a click on an element may mean, the likeliest first."""
    numbers = number_elements(page)
    clicked = next((element for element, known in numbers.items() if known == number), None)
    if clicked is None:
        return []
    found: dict[str, dict[str, object]] = {}

    def offer(kind: str, value: str | None, element: Element) -> None:
        if value and len(value) <= _LONGEST_CHOICE:
            found.setdefault(value, {"kind": kind, "value": value, "element": numbers[element]})

    near = [clicked, *clicked.iterancestors()][:_ENCLOSING_LEVELS]
    offer("text", text_in(clicked), clicked)
    offer("own text", collapse(clicked.text or "") or _first_tail(clicked), clicked)
    for element in near:
        for name, kind in _ATTRIBUTES.items():
            value = collapse(element.get(name, ""))
            if name in _LINK_ATTRIBUTES and value:
                is_absolute = page.base_url.startswith("http")
                value = (resolve(page.base_url, value) or "") if is_absolute else value
            if not value.startswith(("data:", "javascript:")):
                offer(kind, value, element)
    for element in near[1:]:
        if element.tag not in {"body", "html"} and text_in(element) not in found:
            offer("wider text", text_in(element), element)
            break
    return list(found.values())


def embedded(page: Page) -> list[dict[str, object]]:
    """Return the values in the page's embedded data, each with the last keys above it."""
    found: dict[str, dict[str, object]] = {}
    for node in islice(text_nodes(page.data.tree), 10 * _MOST_EMBEDDED_VALUES):
        keys = (each.get("data-label") for each in (node.element, *node.element.iterancestors()))
        kind, value = ".".join(reversed([*filter(None, keys)][:3])), collapse(node.text)
        if len(value) <= _LONGEST_CHOICE and len(found) < _MOST_EMBEDDED_VALUES:
            found.setdefault(value, {"kind": kind, "value": value, "element": None})
    return list(found.values())


def _first_tail(element: Element) -> str:
    return next(filter(None, (collapse(child.tail or "") for child in element)), "")
