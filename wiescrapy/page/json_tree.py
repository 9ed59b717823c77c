"""JSON as a tree of elements, so that whatever reads pages reads it too."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import Any

from lxml import etree

from wiescrapy.page.tree import MAX_TREE_DEPTH, NOT_XML, Element

JSON_START = re.compile(
    r"""\s*(?:\)\]\}',?|for ?\(;;\);|while ?\(1\);"""
    r"""|(?:/\*\*/\s*)?(?:typeof [\w$.]+ ?===? ?['"]function['"] ?&& ?)?(?P<call>[\w$.]+\s*\())?"""
    r"\s*(?=[{\[])"
)
"""What may stand before the value: a JSONP callback, or a guard against being run as a script."""

_MEMBERS_KEPT = 200
_URL = re.compile(r"(?:https?://|/)[^\s<>]+|\?\w+=\S*")


def json_tree(value: Any) -> Element:
    """Return an `<html>` element.

    An object is a `<div>` and an array a `<ul>` of `<li>`. A member has its key as `class` and
    `data-label`. A value is text, a URL is a link too, and null is an empty element.
    """
    root = etree.Element("html")
    _add(etree.SubElement(root, "body"), value, None, 2)
    return root


def abridge(value: Any, levels: int = 8) -> Any:
    """Return the value with only the first members of its arrays and objects."""
    if levels and isinstance(value, list):
        return [abridge(each, levels - 1) for each in value[:_MEMBERS_KEPT]]
    if levels and isinstance(value, dict):
        return {key: abridge(value[key], levels - 1) for key in islice(value, _MEMBERS_KEPT)}
    return value


def _add(parent: Element, value: Any, key: str | None, depth: int) -> None:
    tag = "li" if parent.tag == "ul" else "ul" if isinstance(value, list) else "div"
    element = etree.SubElement(parent, tag)
    if key is not None:
        key = NOT_XML.sub(" ", key)
        element.set("class", "-".join(key.split()))
        element.set("data-label", key)
    if depth >= MAX_TREE_DEPTH or value is None:
        return
    if isinstance(value, dict):
        for name, member in value.items():
            _add(element, member, name, depth + 1)
    elif isinstance(value, list):
        holder = element if tag == "ul" else etree.SubElement(element, "ul")
        for member in value:
            _add(holder, member, None, depth + 2)
    else:
        text = NOT_XML.sub(" ", value) if isinstance(value, str) else json.dumps(value)
        if _URL.fullmatch(text):
            element = etree.SubElement(element, "a", href=text)
        element.text = text
