"""A page's segments, with what that page alone says of each."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate

from wiescrapy.euwc.declared import Declared, DeclaredPlaces, words_of
from wiescrapy.euwc.features import COLUMN, PageFeatures
from wiescrapy.euwc.labels import Label, is_known, kind_of, reads_as_label
from wiescrapy.euwc.lines import Line, read_lines
from wiescrapy.euwc.opinions import ADDRESS, Opinion, Opinions
from wiescrapy.euwc.outline import Outline
from wiescrapy.euwc.segments import LONGEST_VALUE, Edge, Segment, joined, segments_in, unbroken
from wiescrapy.page import Element, Page
from wiescrapy.page.tree import around
from wiescrapy.records.templates.constants import text_key
from wiescrapy.records.trees import Matrix
from wiescrapy.values.addresses import has_address_form

_MOST_LINES_A_VALUE = 6
_MOST_ENDS = 3
_LONGEST_ADDRESS_LINE = 90
_LONGEST_PROSE = 600
_LEAST_ADDRESS_SHARE = 0.3


class SegmentedPage:
    def __init__(self, page: Page, tagger: Opinions, barren: Collection[int] = ()) -> None:
        """Lines of the `barren` kinds are passed over, unless they are written like addresses."""
        self.page, self.declared, self.lines = page, DeclaredPlaces(page), read_lines(page)
        self.lines += _lines_only_declared(page, self.declared.all, self.lines)
        paths = [(page.paths[line.block], line) for line in self.lines]
        self.keys = [(path, text_key(path, line.text)) for path, line in paths]
        """Each line's tag path and `text_key`."""
        self.kinds = [text_key(p, line.label if is_known(line.label) else "") for p, line in paths]
        """A checksum of each line's tag path and label."""
        self.opinions: dict[str, Opinion] = {}
        self.segments = self._cut(tagger.on(page), barren)
        offsets = [0, *accumulate(len(line.text) + 1 for line in self.lines)]
        self.extents = [
            (offsets[s.first] + s.start, offsets[s.last] + s.end) for s in self.segments
        ]
        """Each segment's offsets in the whole page."""
        self.holds_label = self._holds_label()
        self.outline = Outline(page, self.lines)
        self.slots = [self.outline.slots(segment) for segment in self.segments]
        features = PageFeatures(self.outline, self.segments, self.opinions, self.declared)
        self.features = features.matrix(self.extents)

    def column(self, name: str) -> Matrix:
        return self.features[:, COLUMN[name]]

    def _holds_label(self) -> list[bool]:
        """Whether each segment is a known label, or has one inside it. No value does."""
        pairs = list(zip(self.segments, self.extents, strict=True))
        ends = [at for c, (at, _) in pairs if c.left is Edge.LABEL and is_known(c.label)]
        return [
            reads_as_label(each.text) or bisect_right(ends, start) < bisect_left(ends, end)
            for each, (start, end) in pairs
        ]

    def _cut(self, tagger: Opinions, barren: Collection[int]) -> list[Segment]:
        read = {
            number: line.text[:_LONGEST_PROSE]
            for number, line in enumerate(self.lines)
            if (self.kinds[number] not in barren and len(line.text) <= LONGEST_VALUE)
            or has_address_form(line.text[:_LONGEST_PROSE])
        }
        self.opinions |= tagger.of(read.values())
        by_line = {
            number: segments_in(self.lines[number], number, self.opinions[text].spans)
            for number, text in read.items()
        }
        segments = [each for own in by_line.values() for each in own]
        self.opinions |= tagger.of(each.text for each in segments)
        runs = list(_over_lines(self.lines, by_line, self.opinions))
        of_runs = tagger.of(unbroken(each.text) for each in runs)
        self.opinions |= {each.text: of_runs[unbroken(each.text)] for each in runs}
        return sorted(
            segments + runs, key=lambda each: (each.first, each.start, each.last, each.end)
        )


def _lines_only_declared(page: Page, declared: list[Declared], lines: list[Line]) -> Iterator[Line]:
    shown = words_of(" ".join(line.text for line in lines)) if declared else frozenset()
    for place in declared:
        if not words_of(place.street) <= shown and not place.is_publisher:
            for number, text in enumerate((place.name, place.address)):
                line = Line(page.root, number=number, declared=True)
                line.add(page.root, text)
                yield line


def _over_lines(
    lines: list[Line], by_line: dict[int, list[Segment]], opinions: dict[str, Opinion]
) -> Iterator[Segment]:
    """Yield the runs of neighbouring lines that hold part of an address, or fill a table cell."""

    def holds_address(number: int) -> bool:
        return any(
            opinions[each.text].address > _LEAST_ADDRESS_SHARE
            or kind_of(each.label) is Label.ADDRESS
            for each in by_line.get(number, ())
            if each.left is not Edge.TAGGER
        )

    addressed = set(filter(holds_address, by_line))
    for first, own in by_line.items():
        line = lines[first]
        # The comma that ends a line belongs to the address.
        openings = [
            each._replace(text=line.text[each.start :])
            for each in own
            if each.right is Edge.LINE
            and (each.left <= Edge.LABEL or _may_end_address(each.left, opinions[each.text]))
        ]
        # Hidden text between the lines of an address is no part of it, and does not end it.
        reach = range(first + 1, min(first + 2 * _MOST_LINES_A_VALUE, len(lines)))
        later = [n for n in reach if line.hidden or not lines[n].hidden][: _MOST_LINES_A_VALUE - 1]
        for count, last in enumerate(later):
            if not _may_continue(line, lines[last]):
                break
            wraps = last == first + 1 and line.block is lines[last].block and line.block.tag == "td"
            if wraps or not addressed.isdisjoint(range(first, last + 1)):
                closings = [
                    each
                    for each in by_line.get(last, ())
                    if each.left is Edge.LINE
                    and (
                        each.right <= Edge.LABEL
                        or _may_end_address(each.right, opinions[each.text])
                    )
                ] or list(_postcode(lines[last], last))
                between = [lines[n] for n in later[:count]]
                runs = (
                    joined(a, between, b)
                    for a in openings[:_MOST_ENDS]
                    for b in closings[-_MOST_ENDS:]
                )
                yield from (run for run in runs if len(run.text) <= LONGEST_VALUE)


def _may_end_address(edge: Edge, opinion: Opinion) -> bool:
    return edge is Edge.ELEMENT or opinion.whole == ADDRESS


def _postcode(line: Line, number: int) -> Iterator[Segment]:
    """A line of digits is no value alone, but may end one."""
    if line.text.replace("-", "").isdecimal():
        yield Segment(
            line.text, number, number, 0, len(line.text), Edge.LINE, Edge.LINE, "", 0, 0, 0
        )


def _holders(line: Line) -> set[Element]:
    """In a table of labels and values, an address goes on in the next row."""
    own = around(line.block, 2)
    return set(own if line.block.tag == "td" and len(own[1]) <= 2 else own[:2])


def _may_continue(first: Line, line: Line) -> bool:
    near = not _holders(line).isdisjoint(_holders(first))
    short = max(len(first.text), len(line.text)) <= _LONGEST_ADDRESS_LINE
    labelled = reads_as_label(line.text) or "：" in line.text or ": " in line.text
    return near and short and first.hidden == line.hidden and not (labelled or line.declared)
