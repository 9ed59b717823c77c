"""Which slot gives the names for each slot of addresses."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from wiescrapy.euwc.addresses import is_proven
from wiescrapy.euwc.candidates import Candidate
from wiescrapy.euwc.cues import Cue, is_specific, stem_of
from wiescrapy.euwc.evidence import mean
from wiescrapy.euwc.outline import TITLE
from wiescrapy.euwc.pairing import Pair, Pairing

_MOST_NAMES_TRIED = 40
_MOST_PARTNERS = 4
_LEAST_MATCH = 3.0
_LEAST_LOCAL_NAME = 1.3
_ENOUGH_VALUES = 5
_NEARBY_LINES = 12


@dataclass(eq=False)
class Match:
    name: Candidate
    address: Candidate
    pairing: Pairing
    pairs: list[Pair]
    names_offered: int

    @cached_property
    def coverage(self) -> float:
        return len({address for _, address in self.pairs}) / len(self.address.values)

    @cached_property
    def one_to_one(self) -> float:
        names, addresses = (len(set(side)) for side in zip(*self.pairs, strict=True))
        return min(names, addresses) / max(self.names_offered, addresses)

    @cached_property
    def distance(self) -> float:
        return mean(abs(name.cell.line - address.cell.line) for name, address in self.pairs)

    @cached_property
    def labels_agree(self) -> bool:
        whose, who = stem_of(self.address.label), stem_of(self.name.label)
        return bool(whose and who) and (whose.startswith(who) or who.endswith(whose))

    @cached_property
    def texts(self) -> set[tuple[int, str]]:
        return {(name.cell.page, name.text) for name, _ in self.pairs}

    @property
    def _heads_the_address(self) -> bool:
        """Whether a short heading stands just above it. Taggers miss bare brand names."""
        name = self.pairs[0][0]
        if name.cell.setting.heading in {"", TITLE} or not is_proven(self.address):
            return False
        return self.distance <= 5 and len(name.text.encode(errors="replace")) <= 36

    @cached_property
    def score(self) -> float:
        # Names vary as their addresses do. Categories repeat, and a heading serves a whole list.
        variety = len({n.text for n, _ in self.pairs}) / len({a.text for _, a in self.pairs})
        score = self.name.score + 1.2 * self.one_to_one + 1.4 * min(1.0, variety / 0.7)
        score += 0.7 / (1 + self.distance / 4) + 0.6 * self.labels_agree
        if self.name.label and self.name.cue is not Cue.PARTY and self.distance < 1.5:
            score += 0.5 * (
                self.pairing.name_first and bool(self.address.label)
            )  # fields of one form
        score -= 0.15 * (not self.pairing.name_first) + 2 * max(0.0, 0.9 - self.coverage)
        if self.name.is_list and not (self.address.is_list or self.pairing.shared):
            score -= 0.7 * (self.distance > 2)  # an entry of a side list, by chance nearest
        if len(self.address.opinions) >= _ENOUGH_VALUES or self.name.cue is Cue.NAME:
            return score
        if self._heads_the_address:
            return score + 0.4 * (self.name.votes < 0.5)
        score -= 2 * max(0.0, 0.5 - self.name.votes)  # with few votes, the tagger must be sure
        return score


def choose_partners(
    addresses: list[Candidate], names: list[Candidate]
) -> dict[Candidate, list[Match]]:
    """Return the address slots that give records, each with its name slots, best first."""
    # Where a list's addresses fell into several slots, none of them serves all of its names.
    paths = Counter(address.path for address in addresses)
    return _assign({each: _matches(each, names, paths[each.path] == 1) for each in addresses})


def _matches(address: Candidate, names: list[Candidate], may_share: bool) -> list[Match]:
    matches = []
    for name in [n for n in names if not n.pages.isdisjoint(address.pages)][:_MOST_NAMES_TRIED]:
        values = [value for value in name.values if value.cell.page in address.pages]
        pairing = Pairing.learn(values, address.values, may_share)
        if pairs := pairing.pairs(values, address.values):
            matches.append(Match(name, address, pairing, pairs, len(values)))
    return sorted(matches, key=lambda match: -match.score)


class _Given:
    """The addresses that each page's names have so far."""

    def __init__(self) -> None:
        self._addresses: dict[tuple[int, str], list[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._addresses)

    def add(self, match: Match) -> None:
        for name, address in match.pairs:
            self._addresses.setdefault((name.cell.page, name.text), []).append(address.text)

    def has_names(self, match: Match) -> bool:
        return mean(key in self._addresses for key in match.texts) > 0.5

    def has_places(self, match: Match) -> bool:
        """Whether the names have these very addresses, in full or in part."""
        return (
            mean(
                any(
                    given in address.text or address.text in given
                    for given in self._addresses.get((name.cell.page, name.text), ())
                )
                for name, address in match.pairs
            )
            > 0.5
        )


def _assign(matches: dict[Candidate, list[Match]]) -> dict[Candidate, list[Match]]:
    def claim(address: Candidate) -> float:
        best = matches[address][0]
        has_its_own = any(_is_local(match, best) for match in matches[address])
        return best.score + address.score - has_its_own

    chosen: dict[Candidate, list[Match]] = {}
    given = _Given()
    hopeful = [each for each, found in matches.items() if found and found[0].score >= _least(each)]
    for address in sorted(hopeful, key=claim, reverse=True):
        if best := _choose(matches[address], given):
            chosen[address] = _complete(best, matches[address])
            for match in chosen[address]:
                given.add(match)
    return chosen


def _least(address: Candidate) -> float:
    """Addresses beyond doubt have their names somewhere, whatever the tagger makes of those."""
    return _LEAST_MATCH - 0.5 * (is_proven(address) and len(address.opinions) > 2)


def _choose(matches: list[Match], given: _Given) -> Match | None:
    best, address = matches[0], matches[0].address
    rivals = (match for match in matches if match.score > best.score - 1.0)
    if again := next(filter(given.has_places, rivals), None):
        listed = address.is_list or address.values[0].cell.setting.header
        return again if listed and address.cue is Cue.ADDRESS else None
    if given and best.one_to_one < 0.5 and best.name.path == address.path and len(best.pairs) < 3:
        return None  # one entry of a list of names, which reads like an address
    if not given.has_names(best):
        return best
    own = (match for match in matches if _is_local(match, best) and not given.has_names(match))
    return next(own, best if _is_another_address(address) else None)


def _is_local(match: Match, best: Match) -> bool:
    """Whether another organisation stands with an address, as a developer does with its own."""
    if match.score < _LEAST_MATCH or match.name.score < _LEAST_LOCAL_NAME or match.one_to_one < 0.5:
        return False
    if match.distance > _NEARBY_LINES or 2 * len(match.texts & best.texts) > len(match.texts):
        return False
    adjacent = match.distance < min(2.5, best.distance) and match.pairing.name_first
    return match.labels_agree or match.pairing.rise < best.pairing.rise or adjacent


def _is_another_address(address: Candidate) -> bool:
    """Whether a place that has an address has this one too, rather than directions to it."""
    if address.cue is Cue.ADDRESS:
        return address.share(lambda value: is_specific(value.text)) > 0.5
    return address.is_list and is_proven(address)


def _complete(best: Match, others: list[Match]) -> list[Match]:
    """Add name slots for the addresses that the best one leaves, as on a layout's variants."""
    partners = [best]
    named = {address for _, address in best.pairs}
    for match in sorted(others, key=lambda match: -match.name.score):
        new = {address for _, address in match.pairs} - named
        alike = match.name.is_list == best.name.is_list or match.coverage < 0.5
        if new and alike and match.name.score > best.name.score - 1.5 and match.one_to_one > 0.5:
            partners.append(match)
            named |= new
    return partners[:_MOST_PARTNERS]
