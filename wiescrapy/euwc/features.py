"""The features of a segment that its own page gives."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cache, lru_cache
from itertools import accumulate

import numpy as np

from wiescrapy.euwc.declared import DeclaredPlaces
from wiescrapy.euwc.labels import Label, kind_of, plain_label, reads_as_label, word_count
from wiescrapy.euwc.lines import HIGHLIGHTS, Line
from wiescrapy.euwc.opinions import ADDRESS, NAME, Opinion
from wiescrapy.euwc.outline import ABSENT, Outline
from wiescrapy.euwc.segments import Edge, Segment
from wiescrapy.page import Element
from wiescrapy.page.texts import text_in
from wiescrapy.page.tree import around
from wiescrapy.page.visibility import HEADINGS
from wiescrapy.records.markup import buy_buttons, meanings_of_markup, names_of
from wiescrapy.records.trees import Matrix
from wiescrapy.values.addresses import PARTS, PHONE
from wiescrapy.values.lexicon import pattern
from wiescrapy.values.prices import PRICE

FAR = 30
"""Distances in lines are counted up to this."""
CLOSING_BRACKETS = ")）】]"
"""What a name has in brackets, such as its branch, is part of it."""

_FORMS = (*PARTS, "directions", "region", "imprint", "place_word")
_LABELS = (Label.ADDRESS, Label.NAME, Label.PLACE, Label.PARTY, Label.UNKNOWN)
FEATURES = (
    *("tagged_name", "tagged_address", "whole_name", "whole_address", "name_in_line"),
    *("address_in_line", "words", "digits", "capitals", "commas", "sentence", "unbalanced"),
    *("contact", "is_label", "bracketed_end", "separators", *_FORMS),
    *("house_numbers", "before_number", "after_postcode"),
    *("left", "right", "cuts_before", "cuts_inside", "cuts_after", "share_of_line", "lines"),
    *("splits_word", "whole_element", "blocks", "fills_block"),
    *("rest_before", "markup_before", "rest_after", "markup_after"),
    *("part_first", "part_last", "part_before", "part_after", "last_words", "last_digits"),
    *(f"label_{kind.name.lower()}" for kind in _LABELS),
    *("label_other", "heading", "bold", "link", "small", "name_class", "address_class"),
    *("title", "header_cell", "boilerplate", "aside_class", "hidden", "repeats_visible"),
    *("only_declared", "position", "line_words", "number_in_block", "line_imprint"),
    *("links_around", "priced", "sells", "in_title", "in_heading", "times_on_page"),
    "extends_a_line",
    *("declared_name", "declared_address", "declared_publisher"),
    *("to_next_address", "from_last_address", "up_to_address", "addresses_on_page"),
    *("prose_on_page", "previous_name", "previous_address", "next_name", "next_address"),
    *("outer_name", "outer_address", "inner_name", "inner_address", "outer_form", "inner_form"),
)
COLUMN = {name: number for number, name in enumerate(FEATURES)}

_REGIONS = ("content", "navigation", "footer")
FOOTER = _REGIONS.index("footer")
"""The value of the feature `boilerplate` there."""
_BOLD = frozenset({"b", "strong", "dt", "th", "big", "caption", "summary"})
_WEB = re.compile(r"\bwww\.|\w@\w+\.|https?:")
_SEPARATOR = re.compile(r"[|_»>]|\s[-–—/]\s|:\s")
_SENTENCE = re.compile(r"[。！？!?]|[a-z]{4}\.(?: |$)|，.*，")
_PROSE_WORDS = 25
_OPENING_LENGTH = 12


class PageFeatures:
    """Holds what is worked out once for a page, a line or an element."""

    def __init__(
        self,
        outline: Outline,
        segments: list[Segment],
        opinions: dict[str, Opinion],
        declared: DeclaredPlaces,
    ) -> None:
        self._outline, self._segments, self._opinions = outline, segments, opinions
        self._page, self._lines, self._declared = outline.page, outline.lines, declared
        # Each line's chances of being a name and an address, with a blank line after the last.
        self._tagged = [(0.0, 0.0)] * (len(self._lines) + 1)
        addressed = set()
        for each in (each for each in segments if each.first == each.last):
            opinion, (name, address) = opinions[each.text], self._tagged[each.first]
            if each.left <= Edge.LABEL and each.right <= Edge.LABEL:
                self._tagged[each.first] = max(name, opinion.name), max(address, opinion.address)
            if opinion.whole == ADDRESS:
                addressed.add(each.first)
        self._addressed = sorted(addressed)
        self._times = Counter(each.text for each in segments)
        self._seen = {s.text[:_OPENING_LENGTH] for s in segments if not self._lines[s.first].hidden}
        self._headings = " ".join(line.text for line in self._lines if line.block.tag == "h1")[:500]
        self._words = [word_count(line.text) for line in self._lines]
        self._prose = sum(n for n in self._words if n > _PROSE_WORDS) / max(1, sum(self._words))
        linked = ("a" in _tags_around(line.pieces[-1].element) for line in self._lines)
        self._links = [0, *accumulate(linked)]
        self._prices = [0, *accumulate(bool(PRICE.search(line.text[:200])) for line in self._lines)]
        self._sells = bool(buy_buttons(self._page))
        self._texts = {line.text for line in self._lines}

    def matrix(self, extents: list[tuple[int, int]]) -> Matrix:
        """Return a row of `FEATURES` for each segment. `extents` has their offsets in the page."""
        features = np.zeros((len(self._segments), len(FEATURES)), np.float32)
        of_element, of_block = cache(_of_element), cache(self._of_block)
        of_line, of_distances = cache(self._of_line), cache(self._of_distances)
        for row, each in zip(features, self._segments, strict=True):
            text, line, opinion = each.text, self._lines[each.first], self._opinions[each.text]
            in_line = self._opinions.get(line.text, Opinion()).spans
            roles = {s.label for s in in_line if (s.start, s.end) == (each.start, each.end)}
            own = (
                *(opinion.name, opinion.address, opinion.whole == NAME, opinion.whole == ADDRESS),
                *(NAME in roles, ADDRESS in roles),
                *_of_text(text),
                *self._of_ends(each),
                *(kind_of(each.label) is kind for kind in _LABELS),
                kind_of(each.label) in (Label.OTHER, Label.PHONE, Label.FAX),
                *of_element(line.element_at(each.start)),
                *of_block(line.block),
                line.hidden,
                line.hidden and text[:_OPENING_LENGTH] in self._seen,
                *of_line(each.first),
                len(text) / len(self._page.title) if text in self._page.title else 0,
                len(text) / len(self._headings) if text in self._headings else 0,
                self._times[text],
                self._extends_a_line(each),
                *self._declared.match(text)[1:],
                *of_distances(each.first),
                *self._tagged[each.first - 1],
                *self._tagged[each.last + 1],
            )
            row[: len(own)] = own
        _compare_overlapping(features, extents)
        return features

    def _of_ends(self, segment: Segment) -> tuple[float, ...]:
        text, first, last, start, end, left, right = segment[:7]
        line, closing = self._lines[first], self._lines[last]
        element, final = line.element_at(start), closing.element_at(end - 1)
        last_line = text.rpartition("\n")[2]
        return (
            *(left, right, segment.cuts_before, segment.cuts_inside, segment.cuts_after),
            min(1.0, len(text) / len(line.text)),
            text.count("\n") + 1,
            _splits_word(line.text, start) + _splits_word(closing.text, end),
            _fills_an_element(text, element, final),
            len({each.block for each in self._lines[first : last + 1]}),
            self._outline.lines_in[line.block] == range(first, last + 1),
            *(_left_out(line, element, 0, start) if left > Edge.NUMBERING else (0, 0)),
            *(_left_out(closing, final, end, len(closing.text)) if right > Edge.LABEL else (0, 0)),
            *map(_is_address_part, (element, final, *self._neighbours(segment))),
            word_count(last_line) if last > first else ABSENT,
            any(map(str.isdigit, last_line)) if last > first else ABSENT,
        )

    def _neighbours(self, segment: Segment) -> tuple[Element | None, Element | None]:
        """Return the elements of the words just before and just after a segment."""
        lines, first, last = self._lines, segment.first, segment.last
        before = [p for p in lines[first].pieces if p.end <= segment.start and p.end - p.start > 1]
        after = [p for p in lines[last].pieces if p.start >= segment.end and p.end - p.start > 1]
        before = before or (lines[first - 1].pieces if first else [])
        after = after or (lines[last + 1].pieces if last + 1 < len(lines) else [])
        return before[-1].element if before else None, after[0].element if after else None

    def _extends_a_line(self, segment: Segment) -> bool:
        """Whether it is another line and more, as `Oak Cafe Review` is beside `Oak Cafe`."""
        text = segment.text
        if "\n" in text or text[-1] in CLOSING_BRACKETS:
            return False
        spaces = (at for at, char in enumerate(text) if char in " ,_|")
        return any(2 * at > len(text) and text[:at] in self._texts for at in spaces)

    def _of_block(self, block: Element) -> tuple[float, ...]:
        found = self._page.cell(block)
        return (
            block.tag == "title",
            block.tag == "th" or (found is not None and found[1].row in found[0].header_rows),
            _REGIONS.index(self._page.regions[block]),
            "others" in meanings_of_markup(around(block, 6)[1:]),
        )

    def _of_line(self, number: int) -> tuple[float, ...]:
        line, near = self._lines[number], self._lines[max(0, number - 2) : number + 3]
        first, end = max(0, number - 3), min(len(self._lines), number + 4)
        return (
            line.declared,
            number / len(self._lines),
            self._words[number],
            line.number,
            any(pattern("imprint").search(each.text) for each in near),
            (self._links[end] - self._links[first]) / (end - first),
            self._prices[end] > self._prices[first],
            self._sells,
        )

    def _of_distances(self, number: int) -> tuple[float, ...]:
        addressed, outline = self._addressed, self._outline
        after, before = bisect_left(addressed, number), bisect_right(addressed, number) - 1
        nearest = [addressed[at] for at in (after, before) if 0 <= at < len(addressed)]
        shared = max((outline.shared_depth(number, other) for other in nearest), default=0)
        return (
            min(FAR, addressed[after] - number) if after < len(addressed) else FAR,
            min(FAR, number - addressed[before]) if before >= 0 else FAR,
            len(outline.ancestors[number]) - shared if nearest else FAR,
            min(FAR, len(addressed)),
            self._prose,
        )


@lru_cache(maxsize=16_384)
def _of_text(text: str) -> tuple[float, ...]:
    text = text.replace("\n", " ")
    initials = [word[0] for word in text.split() if word[0].lower() != word[0].upper()]
    numbers, postcodes = (list(pattern(p).finditer(text)) for p in ("house_number", "postcode"))
    rest = text[postcodes[-1].end() :] if postcodes else ""
    return (
        word_count(text),
        sum(map(str.isdigit, text)) / len(text),
        sum(map(str.isupper, initials)) / len(initials) if initials else ABSENT,
        text.count(",") + text.count("，"),
        _SENTENCE.search(text) is not None,
        sum(map(text.count, "(（【[")) != sum(map(text.count, CLOSING_BRACKETS)),
        any(sum(map(str.isdigit, each)) != 9 for each in PHONE.findall(text))  # not ZIP+4
        or _WEB.search(text) is not None,
        reads_as_label(text) or kind_of(plain_label(text)) is Label.PLACE,
        text[-1] in CLOSING_BRACKETS,
        len(_SEPARATOR.findall(text)),
        *(pattern(form).search(text) is not None for form in _FORMS),
        len(numbers),
        word_count(text[: numbers[0].start()]) if numbers else ABSENT,
        word_count(pattern("country").sub("", rest).strip(" ,.")) if postcodes else ABSENT,
    )


def _fills_an_element(text: str, first: Element, last: Element) -> bool:
    """The words that a search highlights are no element of their own."""
    own, other = (
        next((e for e in around(each, 2) if e.tag not in HIGHLIGHTS), each)
        for each in (first, last)
    )
    is_leaf = own is other and all(child.tag in HIGHLIGHTS for child in own)
    return is_leaf and len(text) >= len(text_in(own))


def _is_address_part(element: Element | None) -> bool:
    own = [] if element is None else around(element, int(element.tag == "a"))
    return any(pattern("address_part").search(name) for each in own for name in names_of(each))


def _of_element(element: Element) -> tuple[float, ...]:
    tags = _tags_around(element)
    near = [meanings_of_markup([each]) | ({each.tag} & {"address"}) for each in around(element, 2)]
    return (
        max((6 - level for level, tag in enumerate(HEADINGS) if tag in tags), default=0),
        not _BOLD.isdisjoint(tags),
        "a" in tags,
        "small" in tags or "button" in tags,
        # A class counts for less the further up it is.
        max(("title" in own) / (1 + up) for up, own in enumerate(near)),
        max(("address" in own) / (1 + up) for up, own in enumerate(near)),
    )


def _tags_around(element: Element) -> list[str]:
    return [each.tag for each in around(element, 3)]


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum()


def _left_out(line: Line, element: Element, start: int, end: int) -> tuple[float, int]:
    """Return the length of what a cut leaves out on one side, and how the markup sets that apart.

    0 is not at all, 1 as a search's highlight does, 2 by another element, and 3 by a link.
    """
    text = line.text[start:end]
    if not text.strip():
        return 0, 0
    other = line.element_at(end - len(text.lstrip()) if start else len(text.rstrip()) - 1)
    own, others = {element, *element.iterancestors()}, {other, *other.iterancestors()}
    apart = {each.tag for each in own ^ others}
    return word_count(text), bool(apart) + (not apart <= HIGHLIGHTS) + ("a" in apart)


def _compare_overlapping(features: Matrix, extents: list[tuple[int, int]]) -> None:
    """Note the best longer and the best shorter segment at the same place.

    They are judged as whole values and, beside the segment itself, by the parts of an address.
    """
    column = {name: features[:, number] for name, number in COLUMN.items()}
    form = column["house_number"] + column["postcode"]
    wholes = {role: column[f"tagged_{role}"] * column[f"whole_{role}"] for role in (NAME, ADDRESS)}
    for role, own in {**wholes, "form": form}.items():
        scores = own.tolist()
        outer, inner = [0.0] * len(scores), [0.0] * len(scores)
        for one, (start, end) in enumerate(extents):
            for other in range(bisect_left(extents, (start, 0)), bisect_left(extents, (end, 0))):
                if other != one and extents[other][1] <= end:
                    outer[other] = max(outer[other], scores[one])
                    inner[one] = max(inner[one], scores[other])
        column[f"outer_{role}"][:], column[f"inner_{role}"][:] = outer, inner
    column["outer_form"][:] = column["outer_form"] > form
    # Without a postcode, words beside the street may well be its district.
    column["inner_form"][:] = (column["inner_form"] == form) & (column["postcode"] > 0)
