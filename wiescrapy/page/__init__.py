"""The page reader: one decode and one parse, and each view of the page only when asked."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wiescrapy.page.data import EmbeddedData
from wiescrapy.page.decoding import check_encoding, decode, decode_text
from wiescrapy.page.grids import Cell, Grid
from wiescrapy.page.json_tree import JSON_START, abridge, json_tree
from wiescrapy.page.labels import tidy_label
from wiescrapy.page.language import language_of
from wiescrapy.page.links import Link, find_links, resolve, robots_rules, route_of
from wiescrapy.page.nodes import Position, collapse
from wiescrapy.page.paging import Pager, find_pager
from wiescrapy.page.pairs import Pair, find_pairs
from wiescrapy.page.paths import Paths, class_step
from wiescrapy.page.regions import Regions
from wiescrapy.page.repeats import Repeat, find_repeats
from wiescrapy.page.shadow import flatten_shadow_roots
from wiescrapy.page.texts import Texts, text_in, text_nodes
from wiescrapy.page.tokens import Token, tokenise
from wiescrapy.page.tree import Element, around, parse
from wiescrapy.page.visibility import HEADINGS, is_visible, striking_classes

if TYPE_CHECKING:
    from parsel import Selector

__all__ = [
    "Element",
    "Link",
    "Page",
    "Position",
    "Token",
    "check_encoding",
    "collapse",
    "decode_text",
    "is_visible",
    "language_of",
    "resolve",
    "route_of",
    "text_in",
    "text_nodes",
]


class Page:
    """A web page, or a JSON response. No content makes it raise, and it pickles as its source.

    `charset` is what the server declared, and `encoding` overrides that and all else. `rendered`
    says that a browser has run the page's scripts, and so shows nothing of `<noscript>`.

    >>> page = Page("<title>Wrens</title><nav>Home</nav><p>Small <b>brown</b> birds")
    >>> page.title, page.text, page.bold
    ('Wrens', 'Small brown birds', ['brown'])
    """

    def __init__(
        self,
        html: bytes | str,
        url: str | None = None,
        charset: str | None = None,
        encoding: str | None = None,
        rendered: bool = False,
    ):
        self._source = html
        self._charset = charset
        self._encoding = encoding
        self.url = url
        self.rendered = rendered

    def __reduce__(self) -> tuple[type[Page], tuple[object, ...]]:
        return type(self), (self._source, self.url, self._charset, self._encoding, self.rendered)

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        if isinstance(self._source, str):
            return self._source.removeprefix("\ufeff"), "utf-8"
        return decode(self._source, self._charset, self._encoding)

    @cached_property
    def _parsed(self) -> tuple[Element, bool]:
        if self.json is not None:
            return json_tree(self.json), True
        root, complete = parse(self.html)
        if any(
            each.get("shadowrootmode") or each.get("shadowroot") for each in root.iter("template")
        ):
            flatten_shadow_roots(root)
        if self.rendered:
            for element in list(root.iter("noscript")):
                element.text = None
                del element[:]
        return root, complete

    @cached_property
    def json(self) -> Any:
        """The value of a page that is JSON or JSONP, else None. `root` holds it as elements."""
        start = JSON_START.match(self.html)
        if start is None:
            return None
        text = self.html[start.end() :]
        text = text.rstrip("; \t\r\n").removesuffix(")") if start["call"] else text
        try:
            return json.loads(text, parse_constant=lambda _: None)  # no feed can hold NaN
        except (ValueError, RecursionError):
            return None

    @property
    def html(self) -> str:
        return self._decoded[0]

    def abridged(self) -> Page:
        """Return JSON without most members of its long lists, and any other page as it is."""
        short = abridge(self.json)
        return self if short == self.json else Page(json.dumps(short), self.url)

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
    def declared_language(self) -> str | None:
        return self.root.get("lang", "").replace("_", "-").strip().lower().partition("-")[0] or None

    @cached_property
    def language(self) -> str | None:
        """The text's language, such as `en`; the declared one if the text is too short to tell."""
        return language_of(self.text or self.title, self.declared_language)

    @cached_property
    def title(self) -> str:
        for title in self.root.iter("title"):
            if next(title.iterancestors("svg"), None) is None:
                return collapse(title.text or "")
        return ""

    @cached_property
    def text(self) -> str:
        """The visible text without navigation, unless that is all the page has."""
        numbers = (n for n, node in enumerate(self.texts.nodes) if self._is_content(node.element))
        return self._visible_text(numbers) or self.full_text

    @property
    def full_text(self) -> str:
        """The visible text, navigation included."""
        return self._visible_text(range(len(self.texts.nodes)))

    @cached_property
    def headings(self) -> list[str]:
        return self._content_in(HEADINGS)

    @cached_property
    def bold(self) -> list[str]:
        return self._content_in(("b", "strong"))

    def _is_content(self, element: Element) -> bool:
        return self.regions[element] == "content"

    def _visible_text(self, numbers: Iterable[int]) -> str:
        hidden = self.texts.hidden
        return "".join(self.texts.pieces([n for n in numbers if not hidden[n]])).lstrip()

    def _content_in(self, tags: Sequence[str]) -> list[str]:
        spans = self.texts.spans
        found = (e for e in self.root.iter(*tags) if e in spans and self._is_content(e))
        return [text for each in found if (text := self._visible_text(range(*spans[each])))]

    @cached_property
    def tokens(self) -> list[Token]:
        """The tags, words, numbers and marks, as the published transducer reads them."""
        return tokenise(self.root)

    @cached_property
    def links(self) -> list[Link]:
        return find_links(self)

    @cached_property
    def routes(self) -> list[Link]:
        """The links to views of an app, such as `#/shop` and `#!/shop`, with their fragments."""
        return find_links(self, routes=True)

    @property
    def next_url(self) -> str | None:
        """The next page of a list. A bare "More" leads anywhere, and is not one.

        >>> Page("<b>1</b> <a href=?p=2>2</a> <a href=?p=3>3</a>", "http://a.test/").next_url
        'http://a.test/?p=2'
        >>> Page('{"rows": [{"id": 1}], "next_token": "x"}', "http://a.test/").next_url
        'http://a.test/?next_token=x'
        """
        return next((url for url, body in self.pager.requests[:1] if body is None), None)

    @cached_property
    def pager(self) -> Pager:
        """The requests for a list's next page, which may be a form's POST."""
        return find_pager(self)

    @cached_property
    def robots(self) -> frozenset[str]:
        """The rules, such as `noindex`, that `<meta>` gives all robots or this one."""
        return robots_rules(self.root)

    @cached_property
    def selector(self) -> Selector:
        """For CSS and XPath over `root`."""
        from parsel import Selector

        return Selector(root=self.root, type="html")

    @cached_property
    def data(self) -> EmbeddedData:
        return EmbeddedData(self.root, self.base_url)

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.root)

    @cached_property
    def striking_classes(self) -> frozenset[str]:
        return striking_classes(self.root)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The labels and their values, in page order."""
        return find_pairs(self)

    @cached_property
    def repeats(self) -> list[Repeat]:
        return find_repeats(self.texts, self.class_paths)

    # The views below answer for one element at a time, and walk no more than they must.

    @cached_property
    def paths(self) -> Paths:
        """`paths[element]` is as `/body/ul/li`."""
        return Paths(self.root)

    @cached_property
    def class_paths(self) -> Paths:
        """`class_paths[element]` is as `/body/ul.books/li.card`."""
        return Paths(self.root, class_step)

    @cached_property
    def regions(self) -> Regions:
        """`regions[element]` is `content`, `navigation` or `footer`."""
        return Regions()

    @cached_property
    def _grids(self) -> dict[Element, Grid]:
        return {}

    def grid(self, table: Element) -> Grid:
        if table not in self._grids:
            self._grids[table] = Grid(table)
        return self._grids[table]

    def cell(self, element: Element) -> tuple[Grid, Cell] | None:
        """Return the innermost table cell that is or holds an element, with its table's grid."""
        cells = [element] if element.tag in {"td", "th"} else element.iterancestors("td", "th")
        for cell in cells:
            for table in cell.iterancestors("table"):
                grid = self.grid(table)
                return (grid, grid.cells[cell]) if cell in grid.cells else None
        return None

    def header(self, element: Element) -> str:
        """Return the header of the column, or else the row, that an element stands in."""
        if (found := self.cell(element)) is None:
            return ""
        grid, cell = found
        if cell.row < grid.header_rows.stop:
            return ""
        return tidy_label(grid.column_header(cell.column) or grid.row_header(cell))

    def label(self, node: Position) -> str:
        """Return what the page calls a text: its column's header, or the label before it."""
        found = self.cell(node.element)
        if found and found[0].header_rows:
            return self.header(node.element)
        if pair := self.pair_of(node):
            return pair.label
        # Tables that are laid out anew for phones name each cell's column.
        named = (each.get("data-label") or each.get("data-th") for each in around(node.element, 3))
        return tidy_label(next(filter(None, named), "")) or self.header(node.element)

    def pair_of(self, node: Position) -> Pair | None:
        """Return the pair whose value a text is part of."""
        return self._pairs_by_node.get(node)

    @cached_property
    def _pairs_by_node(self) -> dict[Position, Pair]:
        return {
            node: each for each in self.pairs for node in self.texts.nodes[each.start : each.end]
        }
