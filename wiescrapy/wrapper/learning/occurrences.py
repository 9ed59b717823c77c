"""Finding an example value on its page, wherever and however it is written."""

from __future__ import annotations

import difflib
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, islice

from lxml import etree

from wiescrapy.page import Element, Page, collapse, resolve
from wiescrapy.page.attributes import attribute_parts, is_link
from wiescrapy.page.nodes import Position
from wiescrapy.wrapper.folding import fold, unfold
from wiescrapy.wrapper.learning.spellings import (
    is_typed_plainly,
    other_spellings,
    without_decimal_mark,
)
from wiescrapy.wrapper.places import Picked, is_within
from wiescrapy.wrapper.reading.positions import Extent, texts_of
from wiescrapy.wrapper.reading.views import ViewedPage
from wiescrapy.wrapper.reading.windows import Windows

_MOST_PARTS = 400
_MOST_TRIES = 20_000
_LONGEST_ATTRIBUTE = 4000


@dataclass(frozen=True, eq=False)
class Occurrence:
    position: Position
    start: int
    end: int
    """The value's offsets in the folded text that follows the position."""
    spare: int
    """How many characters of the value's text nodes are not the value."""
    tick: int
    """Where it stands in page order."""
    spans: bool = False
    value: str = ""
    """The example, as the user wrote it."""

    @property
    def place(self) -> tuple[Position, int]:
        return self.position, self.start

    def within(self, extent: Extent) -> Occurrence:
        """Return it with its offsets in a region, which may lack nodes and add a decimal mark."""
        element, after, attribute = self.position
        if attribute or not len(element):
            return self
        texts = texts_of(element, False)
        kept = extent.reach(texts, self.position)
        pieces = dict(zip(kept, texts.pieces(kept), strict=True))

        def moved(offset: int) -> int:
            number, total = texts.spans[element][0] if after is None else texts.spans[after][1], 0
            while offset > 0:
                size = len(fold(texts.strings[number]))
                if number in pieces:
                    is_marked = extent.marks_cents and number != kept[0]
                    total += min(offset, size) + (len(fold(pieces[number])) - size) * is_marked
                number, offset = number + 1, offset - size
            return total

        return replace(self, start=moved(self.start), end=moved(self.end))


class PageIndex:
    """An example page's text as one string, with the way back to its tree."""

    def __init__(self, page: Page):
        self.page = page
        self.windows = Windows(page, page.root)
        self.opened: dict[Element, int] = {}
        self.closed: dict[Element, int] = {}
        for tick, (event, element) in enumerate(etree.iterwalk(page.root, ("start", "end"))):
            (self.opened if event == "start" else self.closed)[element] = tick
        self._texts = texts = page.texts
        pieces = list(map(fold, texts.strings))
        self.text = "".join(pieces)
        self._starts = [0, *accumulate(map(len, pieces))]
        self.begins = {element: self._starts[span[0]] for element, span in texts.spans.items()}
        self.ends = {element: self._starts[span[1]] for element, span in texts.spans.items()}
        self._whole: defaultdict[str, list[int]] = defaultdict(list)
        for number, piece in enumerate(pieces):
            self._whole[piece].append(number)
        self._unfolded: dict[int, list[int]] = {}
        self._found: dict[str, list[Occurrence]] = {}

    def offset(self, position: Position) -> int:
        """Return where a position's text starts in `text`."""
        element, after, _ = position
        return self.begins[element] if after is None else self.ends[after]

    def tick(self, position: Position) -> int:
        element, after, _ = position
        return self.opened[element] if after is None else self.closed[after]

    def holds(self, element: Element, tick: int) -> bool:
        return self.opened[element] <= tick < self.closed[element]

    def enclosing(self, element: Element, tick: int) -> Element:
        """Return the lowest of `element` and its ancestors that holds `tick`."""
        while not self.holds(element, tick) and (parent := element.getparent()) is not None:
            element = parent
        return element

    def find(self, value: str) -> list[Occurrence]:
        """Return the places where `value` stands, in page order."""
        if isinstance(value, Picked):
            return self._where_picked(value)
        if value not in self._found:
            found = self._in_text(fold(value)) + self._as_seen(value) + self._as_attribute(value)
            # `12.5` may have been `12.50`, though it also stands in a longer text.
            if not found or (all(o.spare for o in found) and is_typed_plainly(value)):
                for spelling in other_spellings(value, self._texts.strings):
                    found += self._in_text(fold(spelling))
            found = (
                found
                or self._with_raised_cents(value)
                or self._in_attribute(fold(value))
                or self._in_word(value)
            )
            found.sort(key=lambda occurrence: (occurrence.tick, occurrence.start))
            self._found[value] = [replace(occurrence, value=value) for occurrence in found]
        return self._found[value]

    def _where_picked(self, value: Picked) -> list[Occurrence]:
        """A place that no longer holds the value, as on a page that has changed, is ignored."""
        page, found = self.page, self.find(text := str(value))
        viewed = page if isinstance(page, ViewedPage) else None
        if value.is_in_data:
            return found if page.json is not None or (viewed and not viewed.origins) else []
        if (place := value.position(viewed.source if viewed else page)) is None:
            return found

        def is_there(occurrence: Occurrence) -> bool:
            element, _, attribute = occurrence.position
            element = viewed.origin(element) if viewed else element
            is_alike = (attribute or "").partition(" ")[0] == (place.attribute or "")
            return is_alike and is_within(element, place.element)

        there = list(filter(is_there, found))
        if place.attribute or place.element not in self.begins:
            return there or found
        start = self.begins[place.element] + value.offset
        if not self.text.startswith(folded := fold(text), start, self.ends[place.element]):
            return there or found
        return [replace(self._occurrence(start, start + len(folded)), value=text)]

    def nearest(self, value: str) -> str | None:
        """Return the text on the page that is most like `value`."""
        value = collapse(value)[:200]
        size = len(value.split())
        texts: dict[str, None] = {}
        for text in self._texts.strings + [t for _, t in self._attributes]:
            words = text.split()
            texts[" ".join(words)[:300]] = None
            if size < len(words) < 400:
                starts = range(len(words) - size + 1)
                texts.update(dict.fromkeys(" ".join(words[i : i + size]) for i in starts))
        matcher = difflib.SequenceMatcher(b=value.casefold(), autojunk=False)
        best, nearest = 0.0, None
        for text in islice(texts, 50_000):
            matcher.set_seq1(text.casefold())
            close = matcher.real_quick_ratio() > best and matcher.quick_ratio() > best
            if close and (ratio := matcher.ratio()) > best:
                best, nearest = ratio, text
        return nearest

    def _in_text(self, folded: str, anywhere: bool = False) -> list[Occurrence]:
        if not folded:
            return []
        whole = {self._starts[node] for node in self._whole.get(folded, ())}
        parts: list[int] = []
        start = -1
        for _ in range(_MOST_TRIES):
            start = self.text.find(folded, start + 1)
            if start < 0 or len(parts) == _MOST_PARTS:
                break
            if start not in whole and (anywhere or self._is_clean(start, start + len(folded))):
                parts.append(start)
        return [self._occurrence(start, start + len(folded)) for start in [*whole, *parts]]

    @cached_property
    def _seen(self) -> tuple[str, list[int], list[int]]:
        """The text as a reader sees it, its nodes, and where each of them ends in it."""
        numbers = self._texts.seen(range(len(self._texts.nodes)))
        pieces = list(map(fold, self._texts.pieces(numbers)))
        return "".join(pieces), numbers, list(accumulate(map(len, pieces)))

    def _as_seen(self, value: str) -> list[Occurrence]:
        """Return the places where hidden text or raised cents make the nodes differ from it."""
        (text, numbers, ends), folded = self._seen, fold(value)

        def in_text(offset: int) -> int:
            at = bisect_right(ends, offset)
            start, end = self._starts[numbers[at] : numbers[at] + 2]
            return max(end - (ends[at] - offset), start)

        matches = islice(re.finditer(re.escape(folded), text), _MOST_PARTS * bool(folded))
        spans = ((in_text(match.start()), in_text(match.end() - 1) + 1) for match in matches)
        return [
            self._occurrence(start, end)
            for start, end in spans
            if self.text[start:end] != folded and self._is_clean(start, end)
        ]

    def _with_raised_cents(self, value: str) -> list[Occurrence]:
        return [found for found in self._in_text(fold(without_decimal_mark(value))) if found.spans]

    def _in_word(self, value: str) -> list[Occurrence]:
        """Part of a word may be meant, as in `SizeXL`; part of a number or a cut word is a slip."""
        found = []
        for occurrence in self._in_text(fold(value), anywhere=True):
            start = self.offset(occurrence.position) + occurrence.start
            end = start + occurrence.end - occurrence.start
            edges = (self.text[max(edge - 1, 0) : edge + 1] for edge in (start, end))
            clean = (self._is_edge(start, False), self._is_edge(end, True))
            if all(
                c or (e[0].islower() and e[-1].isupper()) for c, e in zip(clean, edges, strict=True)
            ):
                found.append(occurrence)
        return found

    def _is_clean(self, start: int, end: int) -> bool:
        return self._is_edge(start, False) and self._is_edge(end, True)

    def _is_edge(self, offset: int, closing: bool) -> bool:
        """Whether `offset` lies between two words or numbers, not inside one."""
        node = bisect_right(self._starts, offset) - 1
        if self._starts[node] == offset:
            return True
        text = self._texts.strings[node]
        if node not in self._unfolded:
            self._unfolded[node] = unfold(text)
        place = bisect_right(self._unfolded[node], offset - self._starts[node])
        before, behind = text[max(place - 2, 0) : place], text[place : place + 2]
        if re.search(r"\d[.,]?\|[.,]?\d", f"{before}|{behind}"):
            return False
        pair = before[-1:] + behind[:1]
        if unicodedata.combining(pair[-1]):
            return False
        return not (pair.isalpha() and pair.lower() != pair.upper() and max(pair) < "\u0e00")

    def _occurrence(self, start: int, end: int) -> Occurrence:
        first = bisect_right(self._starts, start) - 1
        last = bisect_right(self._starts, end - 1) - 1
        element, after, _ = self._texts.nodes[first]
        while self.ends[element] < end and (parent := element.getparent()) is not None:
            element, after = parent, element.getprevious()
        if after is not None and self.ends[after] == self.begins[element]:
            after = None
        position = Position(element, after)
        offset = self.offset(position)
        spare = self._starts[last + 1] - end + start - offset
        tick = self.tick(position)
        return Occurrence(position, start - offset, end - offset, spare, tick, first != last)

    @cached_property
    def _attributes(self) -> list[tuple[Position, str]]:
        found = []
        for element in filter(self.begins.__contains__, self.opened):
            for name, text in () if element.tag in {"script", "style"} else element.items():
                name, text = str(name), str(text)
                if 0 < len(text) < _LONGEST_ATTRIBUTE:
                    whole = [] if name == "style" or name.startswith("on") else [(name, text)]
                    named = [*whole, *attribute_parts(name, text)]
                    found += [(Position(element, None, part), each) for part, each in named]
        return found

    @cached_property
    def _by_attribute(self) -> dict[str, list[Position]]:
        positions = defaultdict(list)
        for position, text in self._attributes:
            positions[fold(text)].append(position)
        return positions

    @cached_property
    def _by_link(self) -> dict[str, list[Position]]:
        positions = defaultdict(list)
        base = self.page.base_url
        for position, text in self._attributes:
            if is_link(position.attribute or ""):
                target = resolve(base, text) if base else text.strip().lstrip("./")
                positions[target or ""].append(position)
        return positions

    def _as_attribute(self, value: str) -> list[Occurrence]:
        positions = self._by_attribute.get(fold(value), [])
        if "://" in value:
            # Without the page's URL, a link matches the end of the example.
            tails = [value[slash.end() :] for slash in re.finditer("/", value)]
            tails = [] if self.page.base_url else [tail for tail in tails if tail]
            targets = [value, resolve(value, value) or value, *tails]
            linked = next((self._by_link[t] for t in targets if t in self._by_link), [])
            positions = list(dict.fromkeys(positions + linked))
        return [Occurrence(p, 0, len(fold(p.text)), 0, self.tick(p)) for p in positions]

    def _in_attribute(self, folded: str) -> list[Occurrence]:
        pattern = re.compile(r"(?<![^\W_])" + r"\s*".join(map(re.escape, folded)) + r"(?![^\W_])")
        found = []
        for text, positions in self._by_attribute.items():
            if folded in text:
                for position in positions[:_MOST_PARTS]:
                    raw = unicodedata.normalize("NFKD", position.text)
                    if match := pattern.search(raw):
                        start, spare = len(fold(raw[: match.start()])), len(text) - len(folded)
                        end = start + len(folded)
                        found.append(Occurrence(position, start, end, spare, self.tick(position)))
        return found[:_MOST_PARTS]
