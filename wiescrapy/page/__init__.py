"""The page reader: one decode and one parse, and each view of the page only when asked."""

from __future__ import annotations

from functools import cached_property

from wiescrapy.page.decoding import decode, decode_text
from wiescrapy.page.links import Link, find_links, resolve
from wiescrapy.page.text import Layout, collapse, lay_out
from wiescrapy.page.tokens import Token, tokenise
from wiescrapy.page.tree import Element, parse

__all__ = ["Element", "Link", "Page", "Token", "collapse", "decode_text", "resolve"]


class Page:
    """A web page. No input makes it raise.

    >>> page = Page("<title>Wrens</title><nav>Home</nav><p>Small <b>brown</b> birds")
    >>> page.title, page.text, page.bold
    ('Wrens', 'Small brown birds', ['brown'])
    """

    def __init__(self, html: bytes | str, url: str | None = None, charset: str | None = None):
        self._source = html
        self._charset = charset
        self.url = url

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        if isinstance(self._source, str):
            return self._source.removeprefix("\ufeff"), "utf-8"
        return decode(self._source, self._charset)

    @cached_property
    def _parsed(self) -> tuple[Element, bool]:
        return parse(self.html)

    @cached_property
    def _layout(self) -> Layout:
        return lay_out(self.root)

    @property
    def html(self) -> str:
        return self._decoded[0]

    @property
    def encoding(self) -> str:
        return self._decoded[1]

    @property
    def root(self) -> Element:
        """The tree, at most 256 deep and without comments. It is shared: never change it."""
        return self._parsed[0]

    @property
    def too_deep(self) -> bool:
        """Whether reading stopped at the nesting limit."""
        return not self._parsed[1]

    @cached_property
    def base_url(self) -> str:
        """What relative links are resolved against."""
        for base in self.root.iter("base"):
            if href := base.get("href"):
                return resolve(self.url or "", href) or self.url or ""
        return self.url or ""

    @cached_property
    def language(self) -> str | None:
        """The declared language, such as `en`."""
        return self.root.get("lang", "").strip().lower().partition("-")[0] or None

    @cached_property
    def title(self) -> str:
        for title in self.root.iter("title"):
            if next(title.iterancestors("svg"), None) is None:
                return collapse(title.text or "")
        return ""

    @cached_property
    def text(self) -> str:
        """The visible text without navigation, unless that is all the page has."""
        pieces = zip(self._layout.pieces, self._layout.navigation, strict=True)
        text = collapse("".join([" " if skipped else piece for piece, skipped in pieces]))
        return text or self.full_text

    @property
    def full_text(self) -> str:
        """The visible text, navigation included."""
        return collapse("".join(self._layout.pieces))

    @cached_property
    def headings(self) -> list[str]:
        return self._layout.content(self._layout.headings)

    @cached_property
    def bold(self) -> list[str]:
        return self._layout.content(self._layout.bold)

    @cached_property
    def tokens(self) -> list[Token]:
        """The tags, words, numbers and marks, in page order."""
        return tokenise(self.root)

    @cached_property
    def links(self) -> list[Link]:
        return find_links(self.root, self._layout, self.base_url, self.encoding)
