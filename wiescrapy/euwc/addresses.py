"""The vote on which slots hold addresses."""

from __future__ import annotations

from wiescrapy.euwc.candidates import Candidate, mean
from wiescrapy.euwc.cells import KEY, PART, REST, WEAK_PART, Cell
from wiescrapy.euwc.cues import Cue, cue_of, has_house_number
from wiescrapy.euwc.cuts import Cut, learn_cut
from wiescrapy.euwc.evidence import ADDRESS, Judge
from wiescrapy.euwc.outline import LINE, TITLE
from wiescrapy.euwc.plan import Coverage
from wiescrapy.euwc.slots import Slots, opinions_of
from wiescrapy.euwc.splitting import is_divided

_LABEL_WEIGHTS = {Cue.ADDRESS: 0.45, Cue.NAME: -0.6, Cue.OTHER: -0.45, Cue.PARTY: -0.3}
_CLASS_WEIGHT = 0.15
_LEAST_SCORE = 0.55
_DOUBT_OF_ONE_VOTE = 0.25
_LEAST_SHARE_OF_PAGES_WITH_A_SPAN = 0.5


def find_addresses(slots: dict[str, list[Cell]], known: Slots, judge: Judge) -> list[Candidate]:
    """Return the slots that are addresses, best first. No two hold the same stretch of a page."""
    found = []
    for slot, cells in slots.items():
        cells = [cell for cell in cells if _is_content(cell)]
        if not cells:
            continue
        label = known.label_of(cells[0])
        votes = mean(opinion.address for opinion in opinions_of(cells, judge))
        if votes < 0.15 and cue_of(label) is not Cue.ADDRESS:
            continue
        candidate = Candidate.of(slot, label, learn_cut(ADDRESS, cells, {}, judge), cells, judge)
        if candidate.values:
            candidate.score = _score(candidate)
            if candidate.score >= _LEAST_SCORE + _DOUBT_OF_ONE_VOTE / len(candidate.opinions):
                found.append(candidate)
    return sorted(_of_the_right_size(found, judge), key=lambda candidate: -candidate.score)


def find_addresses_in_prose(slots: dict[str, list[Cell]], judge: Judge) -> list[Candidate]:
    """Return the slots whose sentences mention an address."""
    found = []
    for slot, cells in slots.items():
        lines = [cell for cell in cells if cell.node.tag == LINE and _is_content(cell)]
        likely = [cell for cell in lines if has_house_number(cell.text)]
        candidate = Candidate.of(slot, "", Cut(ADDRESS, spans=True), likely, judge)
        pages = {cell.page for cell in lines}
        if likely and len(candidate.pages) >= _LEAST_SHARE_OF_PAGES_WITH_A_SPAN * len(pages):
            candidate.score = candidate.votes
            found.append(candidate)
    return found


def _is_content(cell: Cell) -> bool:
    return not (cell.constant or cell.setting.menu or cell.setting.heading == TITLE)


def _score(candidate: Candidate) -> float:
    numbered = candidate.share(lambda value: has_house_number(value.text))
    return (
        candidate.votes
        + 0.2 * numbered
        + _LABEL_WEIGHTS.get(candidate.cue, 0.0)
        + _CLASS_WEIGHT * candidate.share(lambda value: value.cell.class_cue is Cue.ADDRESS)
    )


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
    belongs = mean(1.0 if _is_postcode(rest) else opinions[rest].location for rest in rests)
    if inner.values[0].cell.node.tag in {WEAK_PART, REST}:
        return belongs < 0.3 and inner.votes > outer.votes + 0.05
    return belongs < 0.4 or inner.values[0].cell.node.tag in {PART, KEY}


def _is_postcode(text: str) -> bool:
    digits = text.strip(" ,()（）[]")
    return digits.isdecimal() and 3 <= len(digits) <= 6
