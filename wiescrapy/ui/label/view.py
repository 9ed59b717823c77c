"""A page as the labeller sees it: numbered, and with nothing that runs or leads away.

The frame's sandbox and its content security policy are what keep the page harmless. Removing
things here only spares the browser from trying them.
"""

from __future__ import annotations

import copy
from html import escape

from lxml import etree

from wiescrapy.page import Element, Page
from wiescrapy.page.tree import NOT_XML

_REMOVED = ("script", "template", "iframe", "frame", "object", "embed", "meta", "base")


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
