"""Text to a tree, without losing what libxml2 would drop silently."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

MAX_NESTING = 10_000
"""Open elements past which the rest of a page is not read."""

MAX_TREE_DEPTH = 250
_RUNAWAY_DEPTH = 100
_RUNAWAY_REPEATS = 40
_HEAD_TAGS = {"title", "meta", "link", "base", "style", "script", "noscript", "template"}
# A browser ignores these end tags, but libxml2 puts what follows outside the body or the tree.
_END = rb"</(?i:body|html)\s*+>"
# A browser reads this end tag as `<br>`, but libxml2 drops it and so glues two lines.
_BREAK = rb"</(?i:br)\s*+>"
_FIRST_END = re.compile(rb"</(?i:body|html|br)\s*+>")
_ONLY_ENDS = re.compile(rb"(?:\s++|%b|<!--.*?-->)*+" % _END, re.IGNORECASE | re.DOTALL)
# In a comment, in raw text or in an attribute's value they are no tags, and stay.
_MARKUP = re.compile(
    rb"""(<!--.*?(?:-->|\Z)|<(script|style|textarea|title|xmp)[\s>].*?(?:</\2|\Z)"""
    rb"""|<[a-z](?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+)|(%b)|%b""" % (_BREAK, _END),
    re.IGNORECASE | re.DOTALL,
)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")


def parse(html: str) -> tuple[Element, bool]:
    """Return the root, at most 256 deep and without comments, and whether it is complete."""
    data = _mend_end_tags(html.encode("utf-8", "replace"))
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = None
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(data, parser)
    # Only a fatal error, such as too deep a nesting, makes libxml2 stop early.
    if parser.error_log.filter_from_fatals():
        root, complete = _parse_flattened(data)
    else:
        root, complete = (etree.Element("html") if root is None else root), True
    _move_content_out_of_head(root)
    return root, complete


def add_text(element: Element, text: str) -> None:
    """Put `text` at the end of an element."""
    text = NOT_XML.sub(" ", text)
    last = next(element.iterchildren(reversed=True), None)
    if last is None:
        element.text = NOT_XML.sub(" ", element.text or "") + text
    else:
        last.tail = NOT_XML.sub(" ", last.tail or "") + text


def _mend_end_tags(data: bytes) -> bytes:
    first = _FIRST_END.search(data)
    if first is None or _ONLY_ENDS.fullmatch(data, first.start()):
        return data
    return _MARKUP.sub(lambda match: match[1] or (b"<br>" if match[3] else b""), data)


def _move_content_out_of_head(root: Element) -> None:
    """Without a `<body>` tag, libxml2 leaves tags newer than HTML 4 in the head."""
    strays = [child for child in root.iterfind("head/*") if child.tag not in _HEAD_TAGS]
    if strays:
        body = root.find("body")
        body = etree.SubElement(root, "body") if body is None else body
        tail = (strays[-1].tail or "") + (body.text or "")
        strays[-1].tail, body.text = NOT_XML.sub(" ", tail), None
        body[:0] = strays


def _parse_flattened(data: bytes) -> tuple[Element, bool]:
    builder = _FlatteningBuilder()
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=builder)  # type: ignore[arg-type]
    with suppress(etree.XMLSyntaxError, _TooDeep):
        for start in range(0, len(data), 16_384):
            parser.feed(data[start : start + 16_384])
        parser.close()
    return builder.root, len(builder.open) <= MAX_NESTING


class _TooDeep(Exception):
    pass


class _FlatteningBuilder:
    """Makes siblings of runaway unclosed tags, so that later content keeps its shape."""

    def __init__(self) -> None:
        self.root = etree.Element("html")
        self.open: list[bool] = []  # whether each open element takes children
        self._parents = [self.root]
        self._repeats: Counter[str] = Counter()
        self._text: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self.open) > MAX_NESTING:
            raise _TooDeep
        if tag == "html":
            self.open.append(False)
            return
        self._flush()
        tag = tag if _NAME.fullmatch(tag) else "span"
        kept = {k: NOT_XML.sub(" ", v) for k, v in attributes.items() if _NAME.fullmatch(k)}
        element = etree.SubElement(self._parents[-1], tag, kept)
        depth = len(self._parents)
        runaway = depth > _RUNAWAY_DEPTH and self._repeats[tag] > _RUNAWAY_REPEATS
        self.open.append(depth < MAX_TREE_DEPTH and not runaway)
        if self.open[-1]:
            self._parents.append(element)
            self._repeats[tag] += 1

    def end(self, tag: str) -> None:
        if self.open and self.open.pop():
            self._flush()
            self._repeats[self._parents.pop().tag] -= 1

    def data(self, text: str) -> None:
        self._text.append(text)

    def close(self) -> None:
        self._flush()

    def _flush(self) -> None:
        if self._text:
            add_text(self._parents[-1], "".join(self._text))
            self._text.clear()


def around(element: Element, levels: int) -> list[Element]:
    """Return an element and its nearest ancestors."""
    return [element, *islice(element.iterancestors(), levels)]
