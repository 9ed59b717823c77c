"""The parts of a record: its elements, its texts, and the lines that inline ones make."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from wiescrapy.page import Element, Page
from wiescrapy.page.labels import COLONS, LONGEST_LABEL, split_label, tidy_label
from wiescrapy.page.paths import stable_classes
from wiescrapy.page.repeats import Item
from wiescrapy.page.visibility import INLINE

TEXT, LINE, RUN, BREAK = "#text", "#line", "#run", "br"

_IN_A_LINE = INLINE | {TEXT, "label"}
_LABEL_TAGS = frozenset({"th", "dt"})
_NEVER_LABELLED = frozenset({"a", "h1", "h2", "h3", BREAK})
_MOST_NODES_OF_A_VALUE, _MOST_WORDS_OF_A_LABEL = 16, 4


@dataclass(eq=False, slots=True)
class Part:
    page: Page
    tag: str
    element: Element
    """For a text, line or run, the element that holds it."""
    start: int
    end: int
    """Its text nodes, as a range in `Page.texts`."""
    classes: tuple[str, ...] = ()
    key: str = ""
    """Its label or table column. Parts whose keys differ are never the same field."""
    members: list[Part] | None = None
    """The parts of a line or run."""
    run: tuple[Element, ...] = ()

    @classmethod
    def of(cls, page: Page, element: Element) -> Part:
        classes = stable_classes(element.get("class"))
        if name := element.get("itemprop") or element.get("data-testid") or element.get("id"):
            classes += stable_classes(name)
        return cls(page, element.tag, element, *page.texts.spans[element], classes)

    @classmethod
    def of_item(cls, page: Page, item: Item, runs: bool) -> Part:
        first = item.elements[0]
        if not runs:
            return cls.of(page, first)
        parent = first.getparent()
        assert parent is not None
        run = cls(page, RUN, parent, item.start, item.end, run=item.elements)
        run.members = run._between(item.elements)
        return run

    @property
    def text(self) -> str:
        return self.page.texts.join(self.start, self.end)

    @property
    def is_inline(self) -> bool:
        return self.tag in _IN_A_LINE

    @property
    def step(self) -> tuple[str, tuple[str, ...], str]:
        return self.tag, self.classes, self.key

    def children(self) -> list[Part]:
        """Return the parts directly in this one that have text, and its line breaks."""
        if self.members is not None:
            return self.members
        if self.tag == TEXT:
            return []
        if self.tag == "tr" and (cells := self._cells()):
            return cells
        return self._between(self.element)

    def _between(self, elements: Element | tuple[Element, ...]) -> list[Part]:
        page, spans, place = self.page, self.page.texts.spans, self.start
        parts = []
        for element in elements:
            start, end = spans[element]
            if start < end or element.tag in {"br", "hr", "p"}:
                if place < start:
                    parts.append(Part(page, TEXT, self.element, place, start))
                empty = start == end
                parts.append(
                    Part(page, BREAK, element, start, end) if empty else Part.of(page, element)
                )
                place = end
            elif place < start:
                parts.append(Part(page, TEXT, self.element, place, start))
                place = start
        if place < self.end:
            parts.append(Part(page, TEXT, self.element, place, self.end))
        return parts

    def _cells(self) -> list[Part]:
        """A row's cells by their columns, with those that span it from above."""
        found = self.page.cell(self.element[0]) if len(self.element) else None
        if found is None or found[1].element is not self.element[0] or not found[0].header_rows:
            return []
        parts = []
        for cell in found[0].rows[found[1].row]:
            part = Part.of(self.page, cell.element)
            part.tag, part.key = "td", f"#{cell.column}"
            parts.append(part)
        return [part for part in parts if part.start < part.end]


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
            gathered.append(Part(part.page, LINE, part.element, part.start, part.end, members=line))
        else:
            line.append(part)
            gathered[-1].end = part.end
    return gathered


def leading_label(part: Part) -> str:
    """Return the label of a line that is one text, such as `Mass: 9 g`."""
    if part.end - part.start != 1 or part.tag in _NEVER_LABELLED:
        return ""
    text = part.page.texts.strings[part.start]
    label = split_label(text)[0] if ":" in text or "：" in text else ""
    return label if label.count(" ") < _MOST_WORDS_OF_A_LABEL else ""


def with_labels(parts: list[Part], usual: Container[str]) -> list[Part]:
    """Drop the breaks, and key each part by the label that it begins with or follows.

    A title may have a colon too, so the start of a text counts only if it is a `usual` label.
    """
    parts = [part for part in parts if part.tag != BREAK]
    label = ""
    for part in parts if len(parts) > 1 else ():
        if part.key:
            continue
        first = part.page.texts.strings[part.start]
        leading = _label_at(part, first)
        if leading and len(part.text) <= len(first) + 2:
            label, part.key = leading, f"{leading}:"
        elif leading or (not label and (leading := leading_label(part)) in usual):
            label, part.key = "", leading
        else:
            part.key = label
            label = label if part.is_inline or part.tag == "dd" else ""
    return parts


def _label_at(part: Part, first: str) -> str:
    """Return the label that a part begins with, if that is its only one."""
    if len(first) > LONGEST_LABEL or not first[0].isalpha():
        return ""
    texts = part.page.texts
    colon_follows = part.start + 1 < part.end and texts.strings[part.start + 1].startswith(COLONS)
    holder = texts.nodes[part.start].element
    if not (first.endswith(COLONS) or colon_follows or holder.tag in _LABEL_TAGS):
        return ""
    if holder.tag == "th" and (found := part.page.cell(holder)) and found[0].header_rows:
        return ""
    rest = range(part.start + 1 + colon_follows, part.end)
    if len(rest) > _MOST_NODES_OF_A_VALUE or any(
        texts.strings[n].endswith(COLONS) or texts.nodes[n].element.tag in _LABEL_TAGS for n in rest
    ):
        return ""
    return tidy_label(first)
