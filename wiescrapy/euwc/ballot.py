"""One page's part in the vote: its candidates, with what that page alone says of each."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import accumulate

from wiescrapy.euwc.candidates import LONGEST_VALUE, Candidate, Edge, candidates_in, joined
from wiescrapy.euwc.declared import Declared, declared_places, words_of
from wiescrapy.euwc.labels import Label, is_known, kind_of, reads_as_label
from wiescrapy.euwc.lines import Line, read_lines
from wiescrapy.euwc.opinions import ADDRESS, Opinion, Opinions
from wiescrapy.page import Element, Page
from wiescrapy.records.templates.constants import text_key
from wiescrapy.values.addresses import has_address_form

_MOST_LINES_A_VALUE = 6
_MOST_ENDS = 3
_LONGEST_ADDRESS_LINE = 90
_LONGEST_PROSE = 600
_LEAST_ADDRESS_SHARE = 0.3


@dataclass
class Ballot:
    page: Page
    lines: list[Line]
    kinds: list[int]
    """A checksum of each line's tag path and label."""
    candidates: list[Candidate]
    opinions: dict[str, Opinion]
    declared: list[Declared]

    @classmethod
    def of(cls, page: Page, tagger: Opinions, barren: Collection[int] = ()) -> Ballot:
        """Lines of the `barren` kinds are passed over, unless they are written like addresses."""
        tagger, declared, lines = tagger.on(page), declared_places(page), read_lines(page)
        lines += _lines_only_declared(page, declared, lines)
        kinds = [
            text_key(page.paths[line.block], line.label if is_known(line.label) else "")
            for line in lines
        ]
        read = {
            number: line
            for number, line in enumerate(lines)
            if (kinds[number] not in barren and len(line.text) <= LONGEST_VALUE)
            or has_address_form(line.text[:_LONGEST_PROSE])
        }
        opinions = tagger.of(line.text[:_LONGEST_PROSE] for line in read.values())
        by_line = {
            number: candidates_in(line, number, spans)
            for number, line in read.items()
            for spans in [opinions[line.text[:_LONGEST_PROSE]].spans]
        }
        opinions |= tagger.of(each.text for own in by_line.values() for each in own)
        candidates = [each for own in by_line.values() for each in own]
        candidates += _over_lines(lines, by_line, opinions)
        opinions |= tagger.of(each.text for each in candidates)
        candidates.sort(key=lambda each: (each.first, each.start, each.last, each.end))
        return cls(page, lines, kinds, candidates, opinions, declared)

    def offsets(self) -> list[int]:
        """Where each line would start if all were one text."""
        return [0, *accumulate(len(line.text) + 1 for line in self.lines)]


def _lines_only_declared(page: Page, declared: list[Declared], lines: list[Line]) -> Iterator[Line]:
    shown = words_of(" ".join(line.text for line in lines)) if declared else frozenset()
    for place in declared:
        if not words_of(place.street) <= shown and not place.is_publisher:
            for number, text in enumerate((place.name, place.address)):
                line = Line(page.root, number=number, declared=True)
                line.add(page.root, text)
                yield line


def _over_lines(
    lines: list[Line], by_line: dict[int, list[Candidate]], opinions: dict[str, Opinion]
) -> Iterator[Candidate]:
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
        for last in range(first + 1, min(first + _MOST_LINES_A_VALUE, len(lines))):
            if not _may_continue(line, lines[last]):
                break
            wraps = last == first + 1 and line.block is lines[last].block and _is_cell(line.block)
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
                between = lines[first + 1 : last]
                runs = (
                    joined(a, between, b)
                    for a in openings[:_MOST_ENDS]
                    for b in closings[-_MOST_ENDS:]
                )
                yield from (run for run in runs if len(run.text) <= LONGEST_VALUE)


def _may_end_address(edge: Edge, opinion: Opinion) -> bool:
    return edge is Edge.ELEMENT or opinion.whole == ADDRESS


def _postcode(line: Line, number: int) -> Iterator[Candidate]:
    """A line of digits is no value alone, but may end one."""
    if line.text.replace("-", "").isdecimal():
        yield Candidate(
            line.text, number, number, 0, len(line.text), Edge.LINE, Edge.LINE, "", 0, 0, 0
        )


def _may_continue(first: Line, line: Line) -> bool:
    near = line.block is first.block or not _near(line.block).isdisjoint(_near(first.block))
    short = max(len(first.text), len(line.text)) <= _LONGEST_ADDRESS_LINE
    labelled = reads_as_label(line.text) or "：" in line.text or ": " in line.text
    return near and short and first.hidden == line.hidden and not (labelled or line.declared)


def _near(block: Element) -> set[Element | None]:
    return {block, block.getparent()}


def _is_cell(block: Element) -> bool:
    return block.tag == "td"
