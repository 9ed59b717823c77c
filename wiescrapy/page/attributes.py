"""Values in attributes, among them the addresses in `srcset`, in a style and of lazy images.

A part of an attribute has a name of two words: `style url`, `onclick target` or `srcset 2x`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from wiescrapy.page.tree import Element

LAZY_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo")
"""Where the common lazy-loading scripts keep an image's address."""

_SOURCES = ("src", *LAZY_ATTRIBUTES)
_SRCSETS = ("data-srcset", "data-lazy-srcset", "srcset")
_LAZY_BACKGROUNDS = ("data-bg", "data-background-image", "data-background")
_LINKS = frozenset({"href", "poster", "action", "data-href", *_SOURCES, *_LAZY_BACKGROUNDS})
_STYLE_URL = re.compile(r"""url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))\s*\)""", re.IGNORECASE)
# As in HTML's own parser, an address runs to white space and so may hold commas.
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+(?=\s|$)|\s+(\d+(?:\.\d+)?)([wx])|(?=\s|$))")
_SCRIPT_TARGET = re.compile(
    r"""(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|open|[Vv]isit)\s*\()"""
    r"""\s*(['"])([^'"]+)\1\s*(?![\s+])"""
)
_FILLER = r"(?:[-_.@\dx]|img|image|photo|icon|ajax|default|product|small|large|px)"
_PLACEHOLDER = re.compile(
    rf"(?:^|/){_FILLER}*(?:(?:blank|spacer|pixel|transparent|placeholder|load(?:ing|er)?|lazy"
    rf"|spinner|empty|1x1){_FILLER}*){{1,3}}\.(?:gif|png|svg|jpe?g|webp)(?:$|\?)",
    re.IGNORECASE,
)


def is_link(attribute: str) -> bool:
    return attribute in _LINKS or " " in attribute


def is_placeholder(address: str) -> bool:
    """Whether an address is what stands in for an image until that is loaded."""
    address = address.strip()
    if not address or address.startswith(("data:", "about:blank")):
        return True
    return _PLACEHOLDER.search(address.partition("?")[0].rpartition("/")[2][:48]) is not None


def link_target(element: Element) -> str:
    """Return where a click on an element leads: by `href`, or by an address for a script."""
    target = element.get("href", "").strip() if element.tag in {"a", "link"} else ""
    if target[:1] not in {"", "#"} and not target.lower().startswith("javascript:"):
        return target
    if scripted := _SCRIPT_TARGET.search(f"{element.get('onclick', '')} {target}"):
        return scripted[2]
    return element.get("data-href") or element.get("data-url") or target


def attribute_text(element: Element, attribute: str) -> str:
    """Return an attribute or a part of one. An image's address is taken from wherever it is."""
    name, _, part = attribute.partition(" ")
    if not part and name not in _SOURCES:
        return element.get(name, "")
    own = _part(element.get(name, ""), part) if part else element.get(name, "")
    if not is_placeholder(own):
        return own
    others: Iterator[str]
    if part == "url":
        others = (_part(text, part) or text for n in _LAZY_BACKGROUNDS if (text := element.get(n)))
    else:
        others = _addresses(element, part) if element.tag in {"img", "source"} else iter(())
    return next((address for address in others if not is_placeholder(address)), own)


def attribute_parts(name: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each address in a `srcset` or a style."""
    if name.endswith("srcset"):
        sizes = _sizes(text)
        names = {size: size for size in sizes}
        if sizes:
            names[next(iter(sizes))] = "smallest"
            names[next(reversed(sizes))] = "largest"
        yield from ((f"{name} {names[size]}", address) for size, address in sizes.items())
    elif name == "onclick" and (address := _part(text, "target")):
        yield "onclick target", address
    elif address := _part(text, "url") if "url(" in text else "":
        yield f"{name} url", address


def image_address(image: Element) -> str:
    """Return the address of a picture. Beside a lazy loader's attribute, `src` is a preview."""
    addresses = (*(image.get(name, "") for name in LAZY_ATTRIBUTES), *_addresses(image, ""))
    return next((address.strip() for address in addresses if not is_placeholder(address)), "")


def _addresses(image: Element, part: str) -> Iterator[str]:
    in_sets = [_part(image.get(name, ""), part or "largest") for name in _SRCSETS]
    single = [image.get(name, "") for name in _SOURCES]
    yield from in_sets + single if part else single + in_sets
    if (fallback := image.getnext()) is not None and fallback.tag == "noscript":
        yield from (inner.get("src", "") for inner in fallback.iter("img"))


def _part(text: str, part: str) -> str:
    if part == "target":
        return found[2] if (found := _SCRIPT_TARGET.search(text)) else ""
    if part == "url":
        match = _STYLE_URL.search(text)
        return match[1] or match[2] or match[3] or "" if match else ""
    sizes = _sizes(text)
    addresses = list(sizes.values()) or [""]
    return addresses[0] if part == "smallest" else sizes.get(part, addresses[-1])


def _sizes(srcset: str) -> dict[str, str]:
    """Return the addresses by their descriptors, from the smallest up."""
    found = sorted(_CANDIDATE.findall(srcset), key=lambda each: float(each[1] or 1))
    return {f"{size or 1}{unit or 'x'}": address for address, size, unit in found}
