"""All of a page's labels, each with the range of text that is its value."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from wiescrapy.page.labels import COLONS, split_label, tidy_label
from wiescrapy.page.paths import class_step
from wiescrapy.page.tree import Element
from wiescrapy.page.visibility import INLINE
from wiescrapy.values.lexicon import meanings_of

if TYPE_CHECKING:
    from wiescrapy.page import Page

Form = Literal["colon", "tag", "header", "class", "row", "word", "inline"]

_LONGEST_LABEL, _MOST_WORDS, _MOST_INLINE_WORDS = 60, 7, 4
_MOST_NODES, _MOST_NODES_UNMARKED, _MOST_NODES_BY_CLASS = 80, 30, 6
_LABEL_CLASS = re.compile(r"label|(?<![a-z])(?:key|term|lbl)(?![a-z])", re.IGNORECASE)
_LABEL_TAGS = frozenset({"th", "dt", "label"})
_CONTROLS = ("input", "select", "textarea")
_HEADINGS = ("h1", "h2", "h3", "h4")
_NEVER_LABELS = frozenset({"option", "title", "h1"})
_LABELS_ONLY_BY_COLON = frozenset({"a", "button"})
_ANOTHER_LABEL = re.compile(r"^[\d.,]+ [^\W\d]+: ")
_SEPARATED = re.compile(r" [|·•] ")
_NOT_FIELDS = frozenset(
    {"control", "buy", "months", "weekday", "ago", "joining", "yes", "no", "by", "in_stock"}
    | {"out_of_stock", "current", "regular", "former", "lowest", "others", "basket", "last"}
)


class Pair(NamedTuple):
    label: str
    form: Form
    """How the label is marked: by a colon; by its tag; as a column's header; by its class or
    bold type; as the first half of each of several like rows; by its word alone; or by a colon in
    the value's text.
    """
    label_start: int
    start: int
    end: int
    """The value's nodes in `Page.texts`, as a range."""
    skip: int
    """How many characters of its first node are not the value's."""
    block: Element
    """The element that holds this pair and its like."""

    @property
    def is_marked(self) -> bool:
        return self.form in {"colon", "tag", "header"}


def find_pairs(page: Page) -> list[Pair]:
    labels = _labels(page)
    pairs = [pair for number in labels if (pair := _pair(page, number, labels))]
    for table in page.root.iter("table"):
        pairs += _under_headers(page, table)
    # Of pairs that overlap, the plainly marked one counts, and else the inner one.
    taken, kept = bytearray(len(page.texts.nodes)), []
    for pair in sorted(pairs, key=lambda each: (not each.is_marked, each.end - each.start)):
        if 1 not in taken[pair.label_start : pair.end]:
            taken[pair.label_start : pair.end] = b"\1" * (pair.end - pair.label_start)
            kept.append(pair)
    return sorted(kept, key=lambda pair: pair.start)


def _labels(page: Page) -> dict[int, Form]:
    """Return the form of each node that may be a label."""
    texts, found = page.texts, dict[int, Form]()
    rows: dict[tuple[Element | None, str], list[int]] = defaultdict(list)
    for number, (text, follows) in enumerate(pairwise([*texts.strings, ""])):
        if not text[0].isalpha() or (tag := texts.nodes[number].element.tag) in _NEVER_LABELS:
            continue
        if (text.endswith(COLONS) or follows.startswith(COLONS)) and _is_wording(text):
            found[number] = "colon"
        elif tag in _LABELS_ONLY_BY_COLON:
            continue
        elif ":" in text or "：" in text:
            label, value = split_label(text)
            label = "" if len(value) < _LONGEST_LABEL and _ANOTHER_LABEL.search(value) else label
            is_heading = tag in {"h2", "h3"} or _SEPARATED.search(text)
            if label and label.count(" ") < _MOST_INLINE_WORDS and not is_heading:
                found[number] = "inline"
        elif _is_wording(text):
            own = _alone_in(page, number)
            tags = {each.tag for each in own}
            if "a" in tags:
                continue
            is_known = bool(said := meanings_of(text)) and said.isdisjoint(_NOT_FIELDS)
            is_classed = any(_LABEL_CLASS.search(each.get("class", "")) for each in own)
            if tags & _LABEL_TAGS or (is_known and is_classed):
                found |= {} if _heads_a_column(page, own) else {number: "tag"}
            elif is_known or is_classed:
                found[number] = "word" if is_known else "class"
            if own and (row := _row_opened_by(page, own[-1], number)) is not None:
                rows[row.getparent(), f"{row.tag} {class_step(own[-1])}"].append(number)
    for (_, kind), numbers in rows.items():
        if len({texts.strings[number] for number in numbers}) == len(numbers) > 1:
            found |= {number: "row" for number in numbers if found.get(number) != "tag"}
        elif len(numbers) == 1 and kind.startswith(("li b", "li strong")):
            found.setdefault(numbers[0], "class")
    return dict(sorted(found.items()))


def _is_wording(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and text.count(" ") < _MOST_WORDS and text[-1] not in "?!"


def _alone_in(page: Page, number: int, end: int = 0) -> list[Element]:
    """Return the elements that hold just this node, or those up to `end`, from the innermost."""
    spans, found = page.texts.spans, []
    element: Element | None = page.texts.nodes[number].element
    while element is not None and spans[element][0] == number:
        if spans[element][1] > max(end, number + 1):
            break
        found.append(element)
        element = element.getparent()
    return found


def _heads_a_column(page: Page, own: list[Element]) -> bool:
    found = page.cell(own[0]) if any(each.tag == "th" for each in own) else None
    if found is None:
        return False
    grid, cell = found
    return bool(grid.header_rows) and (cell.row in grid.header_rows or len(grid.rows[cell.row]) > 2)


def _row_opened_by(page: Page, label: Element, number: int) -> Element | None:
    """Return the parent, if it has just this element and one more thing."""
    spans, row = page.texts.spans, label.getparent()
    if row is None or spans[row][0] != number:
        return None
    rest = [spans[each] for each in label.itersiblings() if spans[each][0] < spans[each][1]]
    if row.tag == "tr" and (found := page.cell(label)) and _names_columns(page, found[0].table):
        return None
    is_bold = label.tag in {"b", "strong"}
    return row if is_bold or not rest or rest == [(number + 1, spans[row][1])] else None


def _names_columns(page: Page, table: Element) -> bool:
    grid = page.grid(table)
    return bool(grid.header_rows) and len(grid.rows[grid.header_rows.start]) > 2


def _pair(page: Page, number: int, labels: dict[int, Form]) -> Pair | None:
    texts, form = page.texts, labels[number]
    label, start, skip = texts.strings[number], number + 1, 0
    if form == "inline":
        (label, value), start = split_label(label), number
        skip = len(texts.strings[number]) - len(value)
    elif start < len(texts.strings) and texts.strings[start].startswith(COLONS):
        skip = len(texts.strings[start]) - len(texts.strings[start][1:].lstrip())
        start, skip = (start + 1, 0) if skip == len(texts.strings[start]) else (start, skip)
    if start == len(texts.strings) or (label.isascii() and sum(map(str.isalpha, label)) < 2):
        return None
    row = texts.holder(number, start + 1)
    end = _value_end(page, number, start, row, labels)
    if end <= start or (form not in {"colon", "inline"} and _holds_control(row, page, end)):
        return None
    if form in {"row", "word"} and end - start > _MOST_NODES_UNMARKED:
        return None  # a section under its heading
    is_row = texts.spans[row] == (number, end)
    if form == "class" and not (is_row and end - start <= _MOST_NODES_BY_CLASS):
        return None  # a badge is called a label too
    if form in {"class", "row", "word"} and _opens_with_heading(page, start):
        return None
    if form == "word" and not is_row and row.tag not in INLINE and not texts.opens_line[number]:
        return None
    while texts.spans[row] == (number, end) and (parent := row.getparent()) is not None:
        row = parent
    return Pair(tidy_label(label), form, number, start, end, skip, row)


def _value_end(page: Page, number: int, start: int, row: Element, labels: dict[int, Form]) -> int:
    texts, form = page.texts, labels[number]
    first, last = texts.spans[row]
    own = _alone_in(page, number, start)
    # An empty value: the label's own row ends before the next text.
    is_empty = any(each.tag in {"tr", "li"} for each in own) and row.tag not in {"ul", "ol"}
    if form != "inline" and (is_empty or (own and own[-1].getparent() is not row)):
        return start
    if form != "inline" and not own and texts.nodes[number].element is not row:
        return start
    limit = min(last, start + _MOST_NODES + 1)
    # A value may itself look like a label, as "Action" does; a colon leaves no doubt.
    ends = (
        n for n in range(start, limit) if n > number and labels.get(n) in {"colon", "row", form}
    )
    end = next((n for n in ends if labels[n] != "inline" or texts.opens_line[n]), last)
    if form != "inline" and own and first == number and end == last and own[-1].tag not in INLINE:
        return end if end - start <= _MOST_NODES else start
    value = texts.nodes[start].element
    while value is not row and value.getparent() is not row:
        value = value.getparent()  # type: ignore[assignment]
    if value is row or value.tag in INLINE:
        lines = (n for n in range(start + 1, min(end, limit)) if _opens_line_of(page, n, row))
        end = min(end, next(lines, end))
    else:
        like = (each for each in value.itersiblings() if value.tag in {"dd", "li"})
        stop = texts.spans[value][1]
        for sibling in like:
            if sibling.tag != value.tag:
                break
            stop = texts.spans[sibling][1]
        is_sole = value.tag in {"td", "dd"} and end > start
        end = stop if is_sole and labels.get(end) != "colon" else min(end, stop)
    return end if end - start <= _MOST_NODES else start


def _opens_line_of(page: Page, number: int, row: Element) -> bool:
    """Whether a line of the row begins here, and not one inside a value's own element."""
    return bool(page.texts.opens_line[number]) and page.texts.holder(number - 1, number + 1) is row


def _opens_with_heading(page: Page, start: int) -> bool:
    holder = page.texts.nodes[start].element
    return holder.tag in _HEADINGS or next(holder.iterancestors(*_HEADINGS), None) is not None


def _holds_control(row: Element, page: Page, end: int) -> bool:
    controls = (each for each in row.iter(*_CONTROLS) if each.get("type") != "hidden")
    return page.texts.spans[row][1] == end and next(controls, None) is not None


def _under_headers(page: Page, table: Element) -> Iterator[Pair]:
    """A table with one row under its headers is a set of labelled values."""
    if sum(1 for _ in zip(table.iter("tr"), range(4), strict=False)) > 3:
        return
    grid, spans = page.grid(table), page.texts.spans
    if grid.header_rows and len(grid.rows) == grid.header_rows.stop + 1:
        for cell in grid.rows[-1]:
            start, end = spans.get(cell.element, (0, 0))
            if start < end and (header := tidy_label(grid.column_header(cell.column))):
                yield Pair(header, "header", start, start, end, 0, table)
