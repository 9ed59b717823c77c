"""The vote on which slots hold addresses."""

from __future__ import annotations

from wiescrapy.euwc.candidates import Candidate
from wiescrapy.euwc.cells import KEY, PART, WEAK_PART, Cell
from wiescrapy.euwc.cues import (
    Cue,
    cue_of,
    has_address_form,
    is_figure,
    is_region,
    is_specific,
    promises_street,
)
from wiescrapy.euwc.cuts import Cut, learn_cut
from wiescrapy.euwc.evidence import ADDRESS, Judge, mean
from wiescrapy.euwc.outline import LINE, TEXT
from wiescrapy.euwc.plan import Coverage
from wiescrapy.euwc.slots import Slots, opinions_of
from wiescrapy.euwc.splitting import is_divided

_LABEL_WEIGHTS = {Cue.ADDRESS: 0.45, Cue.NAME: -0.6, Cue.OTHER: -0.45, Cue.PARTY: -0.3}
_LABEL_WEIGHTS[Cue.PLACE] = -0.3
_CLASS_WEIGHT = 0.15
_LEAST_SCORE = 0.55
_FOOTER_LINES = 3
_DOUBT_OF_ONE_VOTE = 0.25
_LEAST_SHARE_OF_PAGES_WITH_A_SPAN = 0.5


def find_addresses(slots: dict[str, list[Cell]], known: Slots, judge: Judge) -> list[Candidate]:
    """Return the slots that are addresses, best first. No two hold the same stretch of a page."""
    found = []
    for slot, cells in slots.items():
        cells = [cell for cell in cells if cell.is_content]
        if not cells:
            continue
        label = known.label_of(cells[0])
        opinions = opinions_of(cells, judge)
        if mean(o.address for o in opinions) < 0.15 and cue_of(label) is not Cue.ADDRESS:
            continue
        cuts = [learn_cut(ADDRESS, cells, {}, judge)]
        undivided = cells[0].node.tag in {TEXT, PART} and mean(c.divided for c in cells) < 0.5
        if undivided and mean(o.name for o in opinions) > 0.1:
            cuts.append(Cut(ADDRESS, extent="half"))
        for cut in cuts:
            candidate = Candidate.of(slot, label, cut, cells, judge)
            if len(candidate.values) > (len(cells) / 2 if cut.extent == "half" else 0):
                candidate.score = _score(candidate)
                if candidate.score >= _LEAST_SCORE + _DOUBT_OF_ONE_VOTE / len(candidate.opinions):
                    found.append(candidate)
    found = _of_the_right_size(found, judge)
    # Beside real addresses, vaguer text about a location is a district or directions.
    served = {page for each in found if _is_secure(each) for page in each.pages}
    found = [c for c in found if _is_secure(c) or 2 * len(c.pages & served) < len(c.pages)]
    return sorted(found, key=lambda candidate: -candidate.score)


def _is_secure(address: Candidate) -> bool:
    if address.cue is Cue.ADDRESS:
        return True
    cell = address.values[0].cell
    stray = len(address.values) < 3 and (address.label or cell.node.tag == WEAK_PART)
    return address.cue is not Cue.OTHER and is_proven(address) and not stray


def is_proven(address: Candidate) -> bool:
    """Whether more than the tagger says that a slot holds addresses."""
    return address.cue is Cue.ADDRESS or address.well_formed >= 0.3


def find_addresses_in_prose(slots: dict[str, list[Cell]], judge: Judge) -> list[Candidate]:
    """Return the slots whose sentences mention an address."""
    found = []
    for slot, cells in slots.items():
        lines = [cell for cell in cells if cell.node.tag == LINE and cell.is_content]
        likely = [cell for cell in lines if has_address_form(cell.text)]
        candidate = Candidate.of(slot, "", Cut(ADDRESS, extent="spans"), likely, judge)
        pages = {cell.page for cell in lines}
        if likely and len(candidate.pages) >= _LEAST_SHARE_OF_PAGES_WITH_A_SPAN * len(pages):
            candidate.score = candidate.votes
            found.append(candidate)
    return found


def find_owners(addresses: list[Candidate], page: list[Cell]) -> list[Candidate]:
    """Return an unmarked footer's address, which no second page can show to be constant."""
    lines = [cell for cell in page if cell.node.tag == LINE and not cell.setting.footer]

    def is_owners(address: Candidate, other: Candidate) -> bool:
        last, earlier = address.values[0].cell, other.values[-1].cell
        if len(address.values) > 1 or last.line < lines[-1].line - _FOOTER_LINES:
            return False
        if earlier.line >= last.line or earlier.node.path == last.node.path:
            return False
        around = next(node for node in last.node.lineage() if node.start <= earlier.start)
        return around.start <= lines[0].start  # only the whole page holds both

    return [a for a in addresses if lines and any(is_owners(a, other) for other in addresses)]


def _score(candidate: Candidate) -> float:
    share = candidate.share
    if share(lambda value: is_specific(value.text)) < 0.4 and not promises_street(candidate.label):
        return 0.0
    score = candidate.votes + 0.3 * candidate.well_formed + _LABEL_WEIGHTS.get(candidate.cue, 0.0)
    score += _CLASS_WEIGHT * share(lambda value: value.cell.class_cue is Cue.ADDRESS)
    if not is_proven(candidate):
        score -= 0.15 + 0.3 * (1 - candidate.variety)
        score -= 0.3 * share(lambda value: value.cell.is_link)
        score -= 0.2 * (candidate.values[0].cell.node.tag == WEAK_PART)
    return score


def _of_the_right_size(candidates: list[Candidate], judge: Judge) -> list[Candidate]:
    """Of slots that lie one inside another, keep the largest that adds nothing foreign."""
    pure = [
        outer
        for outer in candidates
        if not any(_adds_foreign_text(outer, inner, judge) for inner in candidates)
    ]
    kept = []
    taken = Coverage()
    for candidate in sorted(pure, key=lambda c: -sum(len(value.text) for value in c.values)):
        free = [value for value in candidate.values if not taken.holder(value)]
        if len(free) > len(candidate.values) / 2:
            kept.append(candidate.with_values([value for value in free if taken.add(value)]))
    return kept


def _adds_foreign_text(outer: Candidate, inner: Candidate, judge: Judge) -> bool:
    if outer is inner or outer.pages.isdisjoint(inner.pages):
        return False
    wholes = Coverage()
    for value in outer.values:
        wholes.add(value)
    rests = [
        whole.text.replace(part.text, " ").strip()
        for part in inner.values
        if (whole := wholes.holder(part)) and part.text in whole.text and part.text != whole.text
    ]
    if len(rests) < 0.4 * len(outer.values):
        return False
    if mean(map(is_divided, rests)) > 0.5 or outer.share(lambda v: is_divided(v.text)) > 0.5:
        return True
    opinions = judge.opinions(rests)
    tag = inner.values[0].cell.node.tag
    if tag == WEAK_PART or inner.cut.extent == "half":
        # Addresses have commas of their own, so what is cut off must be something else.
        other = mean(opinions[rest].name - opinions[rest].location for rest in rests)
        return other > 0.1 and inner.votes > outer.votes + 0.1
    if tag in {PART, KEY}:
        return True
    announced = outer.cue is Cue.ADDRESS or outer.values[0].cell.class_cue is Cue.ADDRESS
    # Links such as `show map` are the same everywhere. Floors and landmarks are not.
    varied = outer.cue is Cue.ADDRESS and len(opinions) > max(2, len(rests) / 2)

    def belongs(rest: str) -> float:
        if _is_postcode(rest) or (is_region(rest) and (announced or "市" in rest)):
            return 1.0
        return max(opinions[rest].location, varied and not is_figure(rest))

    return mean(map(belongs, rests)) < 0.4


def _is_postcode(text: str) -> bool:
    digits = text.strip(" ,()（）[]")
    return digits.isdecimal() and 3 <= len(digits) <= 6
