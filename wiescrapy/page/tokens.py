"""The tokens that the published method reads: tags, words, numbers and marks."""

from __future__ import annotations

import re
from typing import NamedTuple

from lxml import etree

from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import CODE, INLINE

_SKIPPED = CODE | {"noscript"}  # stored transducers were learned on tokens without it
WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_\u2e80-\ud7ff]+|\S")
"""A number, a word, a mark, or one character of a script that is written without spaces."""


class Token(NamedTuple):
    text: str
    """A tag is written like `<td>` or `</td>`."""
    element: Element
    """The element that a tag belongs to, or that holds a word."""
    is_tag: bool
    spaced: bool
    """Whether a reader sees space before a word, or at a tag."""


def tokenise(root: Element) -> list[Token]:
    """Return the tokens in page order, without what scripts, styles and templates hold."""
    tokens = []
    walk = etree.iterwalk(root, events=("start", "end"))
    spaced = False
    for event, element in walk:
        opens = event == "start"
        tag = f"<{element.tag}>" if opens else f"</{element.tag}>"
        tokens.append(Token(tag, element, True, element.tag not in INLINE))
        if opens and element.tag in _SKIPPED:
            walk.skip_subtree()
            continue
        text, holder = (element.text, element) if opens else (element.tail, element.getparent())
        if text and holder is not None:
            end = 0
            for word in WORD.finditer(text):
                tokens.append(Token(word[0], holder, False, spaced or word.start() > end))
                spaced, end = False, word.end()
            spaced = spaced or end < len(text)
    return tokens


def text_of(tokens: list[Token]) -> str:
    """Return the text that a run of tokens shows."""
    pieces = (" " * token.spaced + ("" if token.is_tag else token.text) for token in tokens)
    return " ".join("".join(pieces).split())
