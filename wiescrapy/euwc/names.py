"""The vote on which slots could hold names. Pairing decides among them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from wiescrapy.euwc.candidates import Candidate
from wiescrapy.euwc.cells import BLOCK, KEY, PART, WEAK_PART, Cell
from wiescrapy.euwc.cues import Cue, cue_of, is_figure, is_label, stem_of
from wiescrapy.euwc.cuts import Cut, Value, learn_cut
from wiescrapy.euwc.evidence import NAME, Judge, mean
from wiescrapy.euwc.outline import LINE, TEXT, TITLE
from wiescrapy.euwc.slots import Slots, opinions_of
from wiescrapy.euwc.splitting import is_divided

_LABEL_WEIGHTS = {
    Cue.NAME: 1.0,
    Cue.PLACE: 0.6,
    Cue.PARTY: -0.2,
    Cue.UNKNOWN: 0.0,
    Cue.OTHER: -2.0,
    Cue.ADDRESS: -2.0,
}
_PIECE_WEIGHTS = {PART: -0.05, KEY: -0.1, WEAK_PART: -0.4, BLOCK: -1.0}
# No tagger knows every shop's name, so past this a higher mean says little.
_ENOUGH_VOTES = 0.8
_VOTES_OF_A_LABEL = 0.6
_LEAST_SCORE = 0.3


def find_names(slots: dict[str, list[Cell]], known: Slots, judge: Judge) -> list[Candidate]:
    """Return the slots that could be names, best first."""
    titles = {c.page: c.text for own in slots.values() for c in own if c.node.tag == TITLE}
    usable = {slot: own for slot, cells in slots.items() if (own := _usable(cells))}
    echoes = _echoes(usable, judge)
    found = []
    for slot, cells in usable.items():
        label = known.label_of(cells[0])
        once = len(cells) < 1.5 * len({cell.page for cell in cells})
        cut = learn_cut(NAME, cells, echoes if once else {}, judge)
        found.append(Candidate.of(slot, label, cut, cells, judge))
        if cells[0].node.tag == TITLE or (cells[0].setting.heading and cells[0].node.tag == LINE):
            found.append(Candidate.of(slot, label, Cut(NAME, extent="spans"), cells, judge))
    for candidate in found:
        candidate.score = _score(candidate, titles) if candidate.values else 0.0
    return sorted((c for c in found if c.score >= _LEAST_SCORE), key=lambda c: -c.score)


def find_names_beside(address: Candidate, judge: Judge) -> Candidate:
    """Return the names in the very texts that a slot's addresses were cut from."""
    cells = list(dict.fromkeys(value.cell for value in address.values))
    candidate = Candidate.of(address.slot, "", Cut(NAME, extent=address.cut.extent), cells, judge)
    candidate.score = 2 * candidate.votes + (0.2 if address.cut.extent == "half" else -0.3)
    return candidate


def _usable(cells: list[Cell]) -> list[Cell]:
    if cue_of(cells[0].label) in {Cue.OTHER, Cue.ADDRESS}:
        return []
    varying = [cell for cell in cells if not cell.constant]
    if varying or cells[0].setting.menu:
        return [] if mean(is_label(cell.text) for cell in varying) > 0.5 else varying
    # The branches of a chain all have its name.
    repeats = Counter((cell.page, cell.text) for cell in cells)
    chain = len(cells) >= 2 * len(repeats) or cue_of(cells[0].label) is Cue.NAME
    return cells if chain and not is_label(cells[0].text) else []


def _echoes(slots: dict[str, list[Cell]], judge: Judge) -> dict[int, set[str]]:
    """Return each page's texts from slots that hold one likely name a page."""
    echoes = defaultdict(set)
    for cells in slots.values():
        once = len(cells) < 1.5 * len({cell.page for cell in cells})
        whole = cells[0].node.tag in {TEXT, PART}
        if once and whole and mean(o.name for o in opinions_of(cells, judge)) >= 0.4:
            for cell in cells:
                echoes[cell.page].add(cell.text)
    return echoes


def _score(candidate: Candidate, titles: dict[int, str]) -> float:
    share, first = candidate.share, candidate.values[0].cell
    if candidate.cut.extent == "spans":
        return 1.5 * candidate.votes
    votes = max(candidate.votes, _VOTES_OF_A_LABEL if candidate.cue is Cue.NAME else 0.0)
    score = 1.6 * min(1.0, votes / _ENOUGH_VOTES) + 0.4 * votes
    score -= mean(opinion.address for opinion in candidate.opinions.values())
    score += _LABEL_WEIGHTS[candidate.cue]
    if candidate.cue is Cue.NAME and cue_of(stem_of(candidate.label)) is Cue.PARTY:
        score -= 0.7  # the builder's name, say
    score += _PIECE_WEIGHTS.get(first.node.tag, 0.0)
    score += 0.3 * share(lambda value: value.cell.class_cue is Cue.NAME)
    score -= 0.8 * share(lambda value: is_divided(value.text))
    score -= 1.0 * share(lambda value: _is_sentence(value.text) or is_figure(value.text))
    score -= 0.6 * share(lambda value: value.cell.setting.menu)
    score -= 0.8 * share(lambda value: _starts_with_rank(value.cell))
    score -= 0.5 * candidate.with_constants
    if first.setting.heading == TITLE:
        return score + 0.1 + 0.3 * share(lambda value: value.start < 2)
    prominence = 0.5 * share(lambda value: value.text in titles.get(value.cell.page, ""))
    prominence += 0.5 * share(lambda value: value.cell.setting.heading)
    prominence += 0.3 * share(lambda value: value.cell.setting.heading == "h1")
    prominence += 0.15 * share(lambda value: value.cell.setting.stressed)
    # It tells what a page is about, which may as well be a job or an event.
    score += prominence * min(1.0, 0.4 + 0.85 * candidate.votes)
    joined = share(lambda value: value.cell.leaves > 1)
    if joined and not _is_highlighted(candidate.values):
        score -= 0.6 * min(1.0, 3 * joined)
    return score


def _is_highlighted(values: Sequence[Value]) -> bool:
    """Whether markup falls inside values, as a search marks its words, and not beside them."""
    joined = [value.cell for value in values if value.cell.leaves > 1]
    return mean(cell.leaves > 2 and " " not in cell.text for cell in joined) > 0.1


def _starts_with_rank(cell: Cell) -> bool:
    return cell.leaves > 1 and cell.text[0].isdigit()


def _is_sentence(text: str) -> bool:
    return any(mark in text for mark in "，！？!?") or text.count(" ") > 7
