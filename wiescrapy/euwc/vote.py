"""The vote: from the cells of a template's pages to a plan for reading all of its pages."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from wiescrapy.euwc.addresses import find_addresses, find_addresses_in_prose
from wiescrapy.euwc.candidates import Candidate, mean
from wiescrapy.euwc.cells import KEY, PART, REST, WEAK_PART, Cell
from wiescrapy.euwc.constants import distinct_pages, find_constants, mark_constants
from wiescrapy.euwc.cues import Cue, has_house_number, is_specific, stem_of
from wiescrapy.euwc.cuts import Value
from wiescrapy.euwc.evidence import Judge
from wiescrapy.euwc.names import find_names, find_names_beside
from wiescrapy.euwc.pairing import Pair, Pairing
from wiescrapy.euwc.plan import Coverage, Plan, Rule, may_hold_address
from wiescrapy.euwc.slots import Slots, opinions_of

_MOST_NAMES_TRIED = 30
_MOST_PARTNERS = 4
_LEAST_MATCH = 2.4
_TAKEN_PENALTY = 1.2
_ENOUGH_VALUES = 5


@dataclass
class _Match:
    name: Candidate
    address: Candidate
    pairing: Pairing
    pairs: list[Pair]
    score: float

    @property
    def coverage(self) -> float:
        return len({address for _, address in self.pairs}) / len(self.address.values)


def hold_vote(pages: Sequence[list[Cell]], judge: Judge, furniture: Collection[int] = ()) -> Plan:
    """`furniture` are the marks of constant texts that the site's other templates have shown."""
    pages = distinct_pages(pages)
    for number, cells in enumerate(pages):
        for cell in cells:
            cell.page = number
    everything = [cell for cells in pages for cell in cells]
    constants = find_constants(pages) | {c.mark for c in everything if c.mark in furniture}
    mark_constants(everything, constants)
    plan = Plan(Slots.of(pages), constants)
    groups = plan.slots.group(everything)
    plan.seen = set(groups)
    plan.weighed = {key for key, cells in groups.items() if any(map(may_hold_address, cells))}
    groups = {key: cells for key, cells in groups.items() if _may_hold_values(cells)}
    # One large batch is quicker for the tagger than one for each group.
    opinions_of([cell for cells in groups.values() for cell in cells], judge)
    slots: dict[str, list[Cell]] = {}
    for key, cells in groups.items():
        plan.slots.split(key, cells, judge)
        slots.update(plan.slots.route(key, cells, judge))

    names = find_names(slots, plan.slots, judge)
    addresses = find_addresses(slots, plan.slots, judge)
    if not addresses:
        addresses = find_addresses_in_prose(slots, judge)
        names += [find_names_beside(address, judge) for address in addresses]
    chosen = _assign({address: _matches(address, names) for address in addresses})
    for address in addresses:
        partners = [(match.name.field(), match.pairing) for match in chosen.get(address, [])]
        if partners or (not chosen and len(address.opinions) >= _ENOUGH_VALUES):
            plan.rules.append(Rule(address.field(), partners))
    plan.lone_names = [name.field() for name in _lone_names(names, chosen, len(pages))]
    return plan


def _may_hold_values(cells: list[Cell]) -> bool:
    if cells[0].setting.menu:
        # Of a menu, only the end of a breadcrumb trail can be the page's own name.
        return any(not (cell.constant or cell.setting.stressed) for cell in cells)
    repeated = len({(cell.page, cell.text) for cell in cells}) * 2 <= len(cells)
    return repeated or bool(cells[0].label) or not all(cell.constant for cell in cells)


def _matches(address: Candidate, names: list[Candidate]) -> list[_Match]:
    nearby = [name for name in names if not name.pages.isdisjoint(address.pages)]
    matches = (_match(name, address) for name in nearby[:_MOST_NAMES_TRIED])
    return [match for match in matches if match and match.score >= _LEAST_MATCH]


def _match(name: Candidate, address: Candidate) -> _Match | None:
    names = [value for value in name.values if value.cell.page in address.pages]
    pairing = Pairing.learn(names, address.values)
    pairs = pairing.pairs(names, address.values)
    if not pairs:
        return None
    paired_names, paired_addresses = zip(*pairs, strict=True)
    # Names vary as their addresses do. Categories repeat, and a heading serves a whole list.
    variety = min(
        1.0, len({n.text for n in paired_names}) / len({a.text for a in paired_addresses})
    )
    one_to_one = min(len(set(paired_names)), len(set(paired_addresses))) / max(
        len(names), len(set(paired_addresses))
    )
    closeness = mean(1 / (1 + abs(n.cell.line - a.cell.line) / 4) for n, a in pairs)
    score = name.score + 1.2 * one_to_one + 0.6 * variety + 0.7 * closeness
    score -= 0.15 * (not pairing.name_first)
    if (stem := stem_of(address.label)) and stem == stem_of(name.label):
        score += 0.6
    if len(address.opinions) < _ENOUGH_VALUES and name.cue is not Cue.NAME:
        score -= max(0.0, 0.6 - name.votes)  # with so few votes, the tagger must be sure
    return _Match(name, address, pairing, pairs, score)


def _assign(matches: dict[Candidate, list[_Match]]) -> dict[Candidate, list[_Match]]:
    """Give each address slot its name slots, the surest first."""
    chosen: dict[Candidate, list[_Match]] = {}
    taken: dict[tuple[int, str], list[Value]] = {}  # a page's name → its addresses

    def repeats(match: _Match) -> float:
        # In a list, equal names are branches. Elsewhere, they are one place named twice.
        held = ((name, taken.get((name.cell.page, name.text))) for name, _ in match.pairs)
        return mean(bool(addresses) for _, addresses in held)

    def worth(match: _Match) -> float:
        prior = 0.3 * match.address.score - 2 * max(0.0, 0.9 - match.coverage)
        return match.score + prior - _TAKEN_PENALTY * repeats(match)

    waiting = {address: found for address, found in matches.items() if found}
    while waiting:
        best = max((match for found in waiting.values() for match in found), key=worth)
        others = sorted(waiting.pop(best.address), key=worth, reverse=True)
        if _is_said_already(best.address, chosen):
            continue
        if repeats(best) > 0.5 and not _is_another_address(best.address):
            continue
        chosen[best.address] = _complete(best, others)
        for match in chosen[best.address]:
            for name, address in match.pairs:
                taken.setdefault((name.cell.page, name.text), []).append(address)
    return chosen


def _is_said_already(address: Candidate, chosen: dict[Candidate, list[_Match]]) -> bool:
    """Whether a slot only repeats, in full or in part, an address that its page gives once."""
    if address.is_list or address.cue is Cue.ADDRESS:
        return False
    given: dict[int, list[str]] = {}
    for value in (value for other in chosen if not other.is_list for value in other.values):
        given.setdefault(value.cell.page, []).append(value.text)
    return 0.5 < address.share(
        lambda value: any(
            value.text in t or t in value.text for t in given.get(value.cell.page, ())
        )
    )


def _is_another_address(address: Candidate) -> bool:
    """Whether a place that has an address has this one too, rather than directions to it."""
    if address.cue is Cue.ADDRESS:
        return address.share(lambda value: is_specific(value.text)) > 0.5
    return address.is_list and address.share(lambda value: has_house_number(value.text)) > 0.5


def _complete(best: _Match, others: list[_Match]) -> list[_Match]:
    """Add name slots for the addresses that the best one leaves, as on a layout's variants."""
    partners = [best]
    named = {address for _, address in best.pairs}
    for match in sorted(others, key=lambda match: -match.score):
        new = {address for _, address in match.pairs} - named
        serves_all = best.name.is_list and not match.name.is_list and match.coverage > 0.9
        if new and not serves_all and match.score > best.score - 1.5:
            partners.append(match)
            named |= new
    return partners[:_MOST_PARTNERS]


def _lone_names(
    names: list[Candidate], chosen: dict[Candidate, list[_Match]], pages: int
) -> list[Candidate]:
    """Return the name slots whose values are records even when they have no address."""
    lone = list(dict.fromkeys(matches[0].name for matches in chosen.values()))
    lone = [name for name in lone if not name.cut.spans]
    addressed = {page for address in chosen for page in address.pages}
    taken = Coverage()
    for value in (value for name in lone for value in name.values):
        taken.add(value)
    served: dict[int, float] = {}
    for name in names:
        if len(name.pages & addressed) > 0.3 * len(name.pages) or not _stands_alone(name, pages):
            continue
        rivals = mean(served.get(page, 0.0) > name.score + 0.3 for page in name.pages)
        subject_known = not name.is_list and mean(page in served for page in name.pages) > 0.5
        if rivals < 0.5 and not subject_known and name.share(taken.holder) < 0.5:
            lone.append(name)
            for value in name.values:
                taken.add(value)
                served.setdefault(value.cell.page, name.score)
    return lone


def _stands_alone(name: Candidate, pages: int) -> bool:
    """Whether the evidence for a slot is strong enough with no address to bear it out."""
    first = name.values[0].cell
    if name.cut.spans or name.with_constants or first.setting.menu:
        return False
    if first.node.tag in {WEAK_PART, REST, KEY} or (first.node.tag == PART and not name.is_list):
        return False
    doubt = 0.35 / len(name.opinions) ** 0.5
    if name.cue is Cue.NAME:
        return name.votes >= 0.4 + doubt
    if name.is_list:
        enough = len(name.opinions) >= _ENOUGH_VALUES and not name.label
        return enough and name.votes >= 0.5 + doubt + 0.15 * (len(name.pages) < 3)
    return name.score >= 2.4 and name.votes >= 0.55 + doubt
