"""Declarative shadow DOM, flattened into the tree that a reader sees."""

from __future__ import annotations

from wiescrapy.page.tree import Element, add_text

_Content = list[str | Element]


def flatten_shadow_roots(root: Element) -> None:
    """Give each host its shadow root's content, with the host's own children in the slots."""
    templates = root.xpath("//template[@shadowrootmode or @shadowroot]")
    # Outer ones first, since a slot of theirs may be what an inner one is given.
    for template in templates:  # type: ignore[union-attr]
        assert isinstance(template, Element)
        host = template.getparent()
        if host is None:
            continue
        assigned: dict[str, _Content] = {}
        for part in _take_content(host):
            if part is not template:
                name = "" if isinstance(part, str) else part.get("slot", "")
                assigned.setdefault(name, []).append(part)
        for slot in list(template.iter("slot")):
            if next(slot.iterancestors("template"), None) is template:
                content = assigned.pop(slot.get("name", ""), [])
                if any(not isinstance(part, str) or part.strip() for part in content):
                    _take_content(slot)  # its fallback
                    _put_content(slot, content)
                slot.tag = "span"
        _put_content(host, _take_content(template))


def _take_content(element: Element) -> _Content:
    content: _Content = [element.text or ""]
    element.text = None
    for child in list(element):
        content += [child, child.tail or ""]
        child.tail = None
        element.remove(child)
    return content


def _put_content(element: Element, content: _Content) -> None:
    for part in content:
        if isinstance(part, str):
            add_text(element, part)
        else:
            element.append(part)
