"""The parts of a record: its elements, its texts, their lines, and the pieces of a text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from wiescrapy.page import Element, Page, collapse
from wiescrapy.page.labels import split_label, tidy_label
from wiescrapy.page.paths import stable_classes
from wiescrapy.page.repeats import Item
from wiescrapy.page.visibility import INLINE
from wiescrapy.values.dates import find_date
from wiescrapy.values.prices import PRICE

TEXT, LINE, RUN, PIECE, BREAK = "#text", "#line", "#run", "#piece", "br"
AT_DATE, AT_BRACKET = "date", "("
STRONG_SEPARATORS = ("|", "·", "•", "‧", "／")
"""They stand between values, and hardly ever in one."""
SEPARATORS = (*STRONG_SEPARATORS, " / ", AT_DATE, AT_BRACKET, " — ", " – ", " - ", "; ", ", ", "、")
"""In the order in which they are tried."""

_IN_A_LINE = INLINE | {TEXT, "label"}
_SAYS_SOMETHING = re.compile(r"[^\W_]|[$£€¥]|[★✓✔✗✘]")
_RANGE = re.compile(r"\D{0,4}[\d.,]+ [-–—] \D{0,4}[\d.,]+\D{0,12}")
_LAST_BRACKET = re.compile(r"(.*\S) ?[(（]([^()（）]+)[)）]")
_MOST_WORDS_OF_A_LABEL = 3


@dataclass(eq=False, slots=True)
class Part:
    page: Page
    tag: str
    element: Element
    """For a text, line or run, the element that holds it."""
    start: int
    end: int
    """Its text nodes, as a range in `Page.texts`."""
    taken: set[int] = field(default_factory=set)
    """The nodes of its record that are read apart, as its price and its labelled values are."""
    classes: tuple[str, ...] = ()
    key: str = ""
    """Its label or its column's header. Parts whose keys differ are never the same field."""
    members: list[Part] | None = None
    """The parts of a line or run."""
    run: tuple[Element, ...] = ()
    heading: Part | None = None
    """For a record, the heading of the group that it stands in."""
    _text: str | None = None

    @classmethod
    def of(cls, page: Page, element: Element, taken: set[int] | None = None) -> Part:
        classes = stable_classes(element.get("class"))
        if name := element.get("itemprop") or element.get("data-testid") or element.get("id"):
            classes += stable_classes(name)
        start, end = page.texts.spans[element]
        return cls(page, element.tag, element, start, end, taken or set(), classes)

    @classmethod
    def of_item(cls, page: Page, item: Item, runs: bool) -> Part:
        first = item.elements[0]
        if not runs:
            return cls.of(page, first)
        parent = first.getparent()
        assert parent is not None
        return cls(page, RUN, parent, item.start, item.end, run=item.elements)

    @classmethod
    def of_range(cls, page: Page, start: int, end: int, skip: int, taken: set[int]) -> Part:
        """Return some nodes as a run, less the first `skip` characters."""
        whole = cls(page, RUN, page.texts.holder(start, end), start, end, taken)
        whole.members = members = whole._between(whole._elements_in_range())
        if skip and members and members[0].start == start:
            label, first = page.texts.strings[start][:skip], members[0]
            first._text = first.text.removeprefix(label)
            first.tag, first.classes = TEXT, ()
            whole._text = whole.text.removeprefix(label)
        return whole

    @property
    def text(self) -> str:
        if self._text is None:
            texts, nodes = self.page.texts, range(self.start, self.end)
            if self.taken.isdisjoint(nodes if self.taken else ()):
                self._text = _in_full(texts.join(self.start, self.end), self)
            else:
                self._text = texts.join_some(n for n in nodes if n not in self.taken)
        return self._text

    @property
    def is_inline(self) -> bool:
        return self.tag in _IN_A_LINE

    @property
    def is_leaf(self) -> bool:
        if self.tag in {TEXT, PIECE}:
            return True
        if self.members is not None:
            return len(self.members) == 1 and self.members[0].tag == TEXT
        if self.end - self.start == 1:
            return self.page.texts.nodes[self.start].element is self.element
        return self.end - self.start < 6 and bool(PRICE.fullmatch(self.text))

    @property
    def step(self) -> tuple[str, tuple[str, ...], str]:
        return self.tag, self.classes, self.key

    def children(self) -> list[Part]:
        """Return the parts directly in this one that say something, and its line breaks."""
        if self.members is not None:
            return self.members
        if self.tag in {TEXT, PIECE}:
            return []
        return self.cells() or self._between(self.run or self.element)

    def cells(self) -> list[Part]:
        """Return a row's cells under their headers, with those that span it from above."""
        row = self.element
        found = self.page.cell(row[0]) if self.tag == "tr" and len(row) else None
        if found is None or found[1].element is not row[0] or not found[0].header_rows:
            return []
        grid, parts, keys = found[0], [], set()
        for cell in grid.rows[found[1].row]:
            part = Part.of(self.page, cell.element, self.taken)
            header = tidy_label(grid.column_header(cell.column))
            is_own = header and header not in keys
            part.tag, part.key = "td", header if is_own else f"{header}#{cell.column}"
            part.classes = ()
            keys.add(header)
            parts.append(part)
        return [part for part in parts if part.start < part.end and part.text]

    def pieces(self, separator: str) -> list[Part]:
        """Return this part's text in pieces, each keyed by its label if it has one."""
        parts = []
        for text, classes in _split(self.text, separator):
            label, value = split_label(text) if separator in STRONG_SEPARATORS else ("", text)
            if label.count(" ") >= _MOST_WORDS_OF_A_LABEL:
                label, value = "", text
            if _SAYS_SOMETHING.search(value):
                piece = Part(self.page, PIECE, self.element, self.start, self.end, self.taken)
                piece.classes, piece.key, piece._text = classes, label, value
                parts.append(piece)
        return parts

    def _elements_in_range(self) -> Iterator[Element]:
        """Yield the children that a range meets, without a walk over all the others."""
        texts = self.page.texts
        first, after, _ = texts.nodes[self.start]
        child: Element | None = first
        if first is self.element:
            child = next(iter(first), None) if after is None else after.getnext()
        while child is not None and child.getparent() is not self.element:
            child = child.getparent()
        while child is not None and texts.spans[child][0] < self.end:
            yield child
            child = child.getnext()

    def _between(self, elements: Iterable[Element]) -> list[Part]:
        page, spans, place = self.page, self.page.texts.spans, self.start
        parts = []

        def add_text(end: int) -> None:
            if place < end:
                parts.append(Part(page, TEXT, self.element, place, end, self.taken))

        for element in elements:
            start, end = spans[element]
            if start < self.start or end > self.end:
                if max(start, self.start) < min(end, self.end):  # a range ends inside it
                    start, end = max(start, self.start), min(end, self.end)
                    add_text(start)
                    parts += Part(page, RUN, element, start, end, self.taken)._between(element)
                    place = end
                continue
            add_text(start)
            place = max(place, end)
            if start < end:
                parts.append(Part.of(page, element, self.taken))
            elif element.tag in {"br", "hr", "p"}:
                parts.append(Part(page, BREAK, element, start, end))
        add_text(self.end)
        return [part for part in parts if part.tag == BREAK or part._says_something()]

    def _says_something(self) -> bool:
        if self.end - self.start > 3:
            return not self.taken.issuperset(range(self.start, self.end))
        return bool(_SAYS_SOMETHING.search(self.text))


def _in_full(text: str, part: Part) -> str:
    """Return the whole of a text that is shown cut short, if its element's `title` has it."""
    if text.endswith(("...", "…")):
        holder = part.page.texts.nodes[part.start].element
        for element in (holder, holder.getparent()):
            title = "" if element is None else collapse(element.get("title", ""))
            if len(title) > len(text) - 3 and title.startswith(text.rstrip(". …")):
                return title
    return text


def _split(text: str, separator: str) -> list[tuple[str, tuple[str, ...]]]:
    if separator == AT_DATE and (date := find_date(text)):
        before, behind = text[: date.start()].strip(), text[date.end() :].strip()
        return [(before, ("before",)), (date[0], ("date",)), (behind, ("behind",))]
    if separator == AT_BRACKET:
        match = _LAST_BRACKET.fullmatch(text)
        return [(match[1], ()), (match[2], ("bracket",))] if match else [(text, ())]
    pieces = [text] if separator == AT_DATE else text.split(separator)
    return [(piece.strip(), ()) for piece in pieces]


def separator_of(parts: Sequence[Part]) -> str:
    """Return the first separator that divides enough of some texts, if any does."""
    sample = parts[:: len(parts) // 12 or 1][:12]
    joined = "\n".join([part.text for part in sample])
    holder = sample[0].page.texts.nodes[sample[0].start].element
    tags = {holder.tag, *(each.tag for each in islice(holder.iterancestors(), 2))}
    # A title has commas, dashes and brackets of its own, and a range its dash.
    if "h1" in tags or holder.tag == "a" or _RANGE.fullmatch(sample[0].text):
        return ""
    for separator in SEPARATORS if tags.isdisjoint(("h2", "h3")) else STRONG_SEPARATORS:
        if separator == AT_DATE or separator in joined:
            share = sum([len(part.pieces(separator)) > 1 for part in sample]) / len(sample)
            if share >= (0.6 if separator in {AT_DATE, AT_BRACKET} else 0.25):
                return separator
    return ""


def in_lines(parts: list[Part]) -> list[Part]:
    """Gather each run of inline parts into a line."""
    gathered: list[Part] = []
    line: list[Part] | None = None
    for part in parts:
        if not part.is_inline:
            line = None
            gathered.append(part)
        elif line is None:
            line = [part]
            whole = Part(part.page, LINE, part.element, part.start, part.end, part.taken)
            whole.members, whole._text = line, part._text
            gathered.append(whole)
        else:
            line.append(part)
            gathered[-1].end, gathered[-1]._text = part.end, None
    return gathered
