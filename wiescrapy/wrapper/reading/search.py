"""The search for the positions at which a state opens, from the likeliest outwards."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from wiescrapy.page import Element, Page
from wiescrapy.page.nodes import Position
from wiescrapy.page.visibility import is_code
from wiescrapy.wrapper.reading.best_path import LOWEST_GAINFUL, Match, routed_match
from wiescrapy.wrapper.reading.boilerplate import is_foreign, text_hash
from wiescrapy.wrapper.reading.memo import Look, Memo, look_of
from wiescrapy.wrapper.reading.neighbours import is_neighbour
from wiescrapy.wrapper.reading.nodes import names_of
from wiescrapy.wrapper.reading.positions import elements, text_node
from wiescrapy.wrapper.reading.transducer import State
from wiescrapy.wrapper.reading.transition import Transition
from wiescrapy.wrapper.reading.windows import Windows

_RENAMED_BELOW = 0.5
_LOWEST_FLOOR = -2.0
_HIGHEST_FLOOR = -0.5
_RIVAL_ROOM = 2.0
_ITEM_MARGIN = 3.0
_RIVAL_MARGIN = 1.0
_MOST_RIVALS = 5
_PREFILTER_MARGINS = (0.7, 2.0)
_FAINTEST_PREFILTER = 0.2
_MOST_SCORED = 40
_HOPELESS = -4.0
_LABEL_SHARE = 0.7
"""How much of the way to the examples' own logit their label takes a position."""
_SIMILAR_LABEL = 2.0

Logits = dict[Position, float]


@dataclass
class SiteTemplate:
    """What the example pages had in common."""

    names: list[str]
    """The class names and ids that stood by the values."""
    boilerplate: list[str]
    template_texts: list[int]
    """The hashes of the template's own texts."""
    hosts: list[str] = field(default_factory=list)

    @cached_property
    def fixed(self) -> frozenset[int]:
        return frozenset(self.template_texts)


class Search:
    """One page's search."""

    def __init__(self, page: Page, site: SiteTemplate):
        self.page = page
        self.classless = False
        self._known = [name for name in site.names if name[0] == "."] or site.names
        self._site = site
        self._met: set[str] = set()
        self._memo = Memo()

    @cached_property
    def names(self) -> set[str]:
        pairs = {(element.get("class"), element.get("id")) for element in self.page.root.iter()}
        return {name for pair in pairs for name in names_of(*pair)}

    @cached_property
    def is_foreign(self) -> bool:
        """Whether the page seems to be another site's. Only the routes are then tried."""
        return is_foreign(self.page, self._site.boilerplate, self._site.hosts)

    @cached_property
    def _renamed(self) -> bool:
        enough = _RENAMED_BELOW * len(self._known)
        if len(self._met.intersection(self._known)) >= enough:
            return False
        return len(self.names.intersection(self._known)) < enough

    def values(self, state: State, windows: Windows, repeats: bool) -> list[Match]:
        """Return a field's matches: in page order if it `repeats`, else its best few by rank."""
        finder, root, prefilter = state.finder, windows.root, state.prefilter
        routed: Logits = {}
        look = None
        for tier, found in enumerate(finder.routed(root)):
            positions = finder.at(found)
            # One position that is just like the examples, with none near it, needs no window.
            may_be_plain = not repeats and state.opens.typical > 0
            may_be_plain = may_be_plain and (root is not self.page.root or not tier)
            plain = prefilter.plain_by_markup(positions) if may_be_plain else []
            if len(plain) != 1 or state.is_mislabelled(plain[0]):
                rough = [prefilter.score(position, root) for position in positions]
                plain = prefilter.plain_by_score(positions, rough) if may_be_plain else []
            if len(plain) == 1 and not state.is_mislabelled(plain[0]):
                return [routed_match(state, plain[0], state.opens.typical)]
            look = look_of(state, positions, rough, root, repeats)
            if (matches := self._memo.recall(look, state, positions)) is None:
                is_last = tier == len(finder.routes) - 1
                routed, sure = self._scored_near(state, windows, positions, rough, repeats)
                best = max(routed.values(), default=-math.inf)
                if sure or (is_last and best > max(self._transition(state).rival + 0.5, 0.0)):
                    others = self._between(state, windows, routed) if repeats else {}
                    matches = self._matches(state, windows, routed | others, routed, repeats)
                    self._memo.remember(look, positions, matches, repeats)
                elif not repeats and best <= _LOWEST_FLOOR:
                    self._memo.remember(look, positions, [], repeats)
            if matches:
                return matches
        return self._off_the_routes(state, windows, repeats, routed, look)

    def _off_the_routes(
        self, state: State, windows: Windows, repeats: bool, routed: Logits, look: Look | None
    ) -> list[Match]:
        root, absence = windows.root, None
        if root is not self.page.root and not state.required:
            absence = look, *(element.get("class") for element in root.iter(*state.finder.tags))
            if absence in self._memo.absences:
                return []
        logits = routed | self._elsewhere(state, windows, repeats)
        matches = self._matches(state, windows, logits, routed, repeats)
        is_doubtful = all(match.logit < state.opens.sure for match in matches)
        if state.required and not self.classless and is_doubtful:
            matches = self._without_classes(state, windows, list(routed), repeats) or matches
        if not matches and absence:
            self._memo.absences.add(absence)
        return matches

    def records(self, state: State, windows: Windows) -> tuple[dict[Element, float], set[Element]]:
        """Return the logit of each element that may hold a record, and those on a route."""
        root, tags = windows.root, state.finder.tags
        logits, sure = self._scored_records(state, windows, next(state.finder.routed(root)))
        if sure:
            # The same records may also stand deeper, or in another branch.
            styles = {element.get("class") for element, logit in logits.items() if logit > 0}
            styles -= {None, ""}
            others = [e for e in root.iter(*tags) if e.get("class") in styles] if styles else []
            others = [e for e in others if e not in logits and not is_code(e)]
        else:
            others = [] if self.is_foreign else [e for e in elements(root, tags) if e not in logits]
        return logits | self._scored_records(state, windows, others)[0], set(logits)

    def _transition(self, state: State) -> Transition:
        return state.opens_classless if self.classless else state.opens

    def _without_classes(
        self, state: State, windows: Windows, positions: list[Position], repeats: bool
    ) -> list[Match]:
        """If one field's class name is gone from the page, take what leaves no doubt without it."""
        names = state.prefilter.names
        found = state.opens_classless.logits([windows.of_value(p) for p in positions])
        if max(found, default=-math.inf) < state.opens_classless.sure:
            return []
        if names <= self._met or names <= self.names:
            return []
        logits = dict(zip(positions, found, strict=True))
        return self._matches(state, windows, logits, logits, repeats)

    def _ignores_classes(self) -> bool:
        """Stop reading class names, if the page has renamed them."""
        switches = not self.classless and self._renamed
        if switches:
            self.classless = True
            self._memo = Memo()
        return switches

    def _scored(
        self, state: State, windows: Windows, positions: Sequence[Position]
    ) -> tuple[Logits, bool]:
        """Return each position's logit, and whether the best leaves no doubt."""
        if not positions:
            return {}, False
        transition = self._transition(state)
        logits = transition.logits([windows.of_value(position) for position in positions])
        logits = [
            self._weighed(state, windows, position, logit)
            for position, logit in zip(positions, logits, strict=True)
        ]
        self._met.update(windows.node(positions[0].element).far)
        sure = max(logits) >= transition.sure
        if not sure and self._ignores_classes():
            return self._scored(state, windows, positions)
        return dict(zip(positions, logits, strict=True)), sure

    def _weighed(self, state: State, windows: Windows, at: Position, logit: float) -> float:
        """Correct a network's logit by what the position's label says."""
        if logit <= _HOPELESS:
            return logit
        verdict, transition = state.verdict(at), self._transition(state)
        if verdict == "other" or self._is_stand_in(state, windows, at, logit):
            return _HOPELESS
        if verdict == "similar":
            return min(logit - _SIMILAR_LABEL, transition.sure - 0.1)
        is_rival = state.label and not state.label.is_unique and logit < transition.rival + 0.2
        if verdict == "same" and at.element.tag in state.finder.tags and not is_rival:
            return logit + _LABEL_SHARE * max(transition.typical - logit, 0)
        return logit

    def _is_stand_in(self, state: State, windows: Windows, at: Position, logit: float) -> bool:
        """When a field is gone, a neighbour or the template's next words stand where it stood."""
        if state.neighbours and is_neighbour(state.neighbours, at, windows.of_value(at)):
            return True
        begins_with_label = state.reader is not None and state.reader.cutter is not None
        doubtful = logit < 0.8 * self._transition(state).typical and not begins_with_label
        return doubtful and text_hash(at) in self._site.fixed

    def _scored_near(
        self,
        state: State,
        windows: Windows,
        positions: list[Position],
        rough: list[float],
        repeats: bool,
    ) -> tuple[Logits, bool]:
        """Score the positions that the pre-filter ranks best, and more if doubt remains."""
        if len(positions) < 2:
            return self._scored(state, windows, positions)
        # Only the first item of a list follows its label.
        best = max(rough) - state.prefilter.textual * repeats
        ranked = sorted(range(len(positions)), key=lambda place: -rough[place])
        scored: list[int] = []
        for margin in _PREFILTER_MARGINS:
            near = [place for place in ranked if rough[place] >= best - margin]
            if near[:_MOST_SCORED] != scored:
                scored = near[:_MOST_SCORED]
                logits, sure = self._scored(state, windows, [positions[i] for i in sorted(scored)])
            if repeats and len(near) > len(scored) and max(logits.values()) > _HIGHEST_FLOOR:
                return self._scored(state, windows, [positions[i] for i in sorted(near)])
            if sure:
                break
        return logits, sure

    def _scored_records(
        self, state: State, windows: Windows, found: Sequence[Element]
    ) -> tuple[dict[Element, float], bool]:
        """Reuse the logit of an element with the same path and classes, if it left no doubt."""
        transition = self._transition(state)
        plain: dict[Hashable, float] = {}
        logits = {}
        for element in found:
            if next(islice(element.iter(), state.smallest // 3, None), None) is None:
                continue
            node = windows.node(element)
            signature = node.path, node.far, *(child.tag for child in islice(element, 4))
            if (logit := plain.get(signature)) is None:
                [logit] = transition.logits([windows.of_record(element)])
                if (logit >= transition.sure and not state.strict) or logit < _HOPELESS:
                    plain[signature] = logit
            logits[element] = logit
        sure = max(logits.values(), default=-math.inf) >= transition.sure
        if found and not sure and self._ignores_classes():
            return self._scored_records(state, windows, found)
        return logits, sure

    def _elsewhere(self, state: State, windows: Windows, repeats: bool) -> Logits:
        """Score what is most like the examples: under their tags, and then under any."""
        finder, root = state.finder, windows.root
        logits: Logits = {}
        is_unlabelled = state.label and not (
            state.required or state.label.may_be_in(self.page.html)
        )
        if root is self.page.root and (is_unlabelled or self.is_foreign):
            return logits
        for wide in (False, True) if state.required else (False,):
            positions = finder.everywhere(root) if wide else finder.at(elements(root, finder.tags))
            rough = state.prefilter.score_many(positions, root, _PREFILTER_MARGINS[-1])
            if max(rough, default=0.0) >= _FAINTEST_PREFILTER * state.prefilter.unnamed:
                found, sure = self._scored_near(state, windows, positions, rough, repeats)
                logits |= found
                if sure:
                    break
        return logits

    def _between(self, state: State, windows: Windows, logits: Logits) -> Logits:
        """Score the siblings of a list's items that were passed over."""
        nodes = [windows.node(p.element) for p, logit in logits.items() if logit > 0]
        seen = {windows.node(p.element).top.element for p in logits}
        parents = {node.above.element: None for node in nodes if node.above is not None}
        missed = [child for parent in parents for child in parent if child not in seen]
        if len(missed) > 2 * len(nodes) + 4:
            return {}
        positions = [p for child in missed for p in state.finder.everywhere(child)]
        return self._scored(state, windows, positions)[0]

    def _matches(
        self, state: State, windows: Windows, logits: Logits, routed: Logits, repeats: bool
    ) -> list[Match]:
        best = max(logits.values(), default=0.0)
        floor = self._floor(state)
        # The only text on a field's route may be quite unlike the examples, as a title is.
        hopeful = [logit for logit in routed.values() if logit > _HOPELESS]
        if state.is_alone and state.required and hopeful == [best]:
            floor = min(floor, max(self._transition(state).rival + 0.5, _LOWEST_FLOOR))
        if state.many and logits and best > floor:
            logits = self._items(state, windows, logits)
            floor = min(logits.values()) - 0.1
        elif repeats:
            floor = max(floor, best - _ITEM_MARGIN)
        matches = [
            Match(
                state, p, logit, logit - min(floor, LOWEST_GAINFUL), p in routed, text=text_node(p)
            )
            for p, logit in logits.items()
            if logit > floor
        ]
        if repeats:
            matches = _outermost(matches) if state.finder.spans else matches
            return sorted(matches, key=lambda match: windows.order(match.position))
        rivals = len({match.text for match in matches if match.logit > best - _RIVAL_MARGIN}) - 1
        for match in matches:
            match.rivals = rivals
        return sorted(matches, key=lambda match: -match.logit)[:_MOST_RIVALS]

    def _items(self, state: State, windows: Windows, logits: Logits) -> Logits:
        """Keep what scores near the best item. A weak one needs a better one beside it."""
        best = max(logits.values())
        least = max(best - _ITEM_MARGIN, min(self._transition(state).rival + 0.5, best - 0.7))
        logits = {p: logit for p, logit in logits.items() if logit > max(least, _LOWEST_FLOOR)}
        nodes = {position: windows.node(position.element) for position in logits}
        lists = {(n.above, n.path) for p, n in nodes.items() if logits[p] >= min(best, 0.0)}
        return {p: logits[p] for p, node in nodes.items() if (node.above, node.path) in lists}

    def _floor(self, state: State) -> float:
        """A field that every example had is taken on less, if nothing else ever came near it."""
        if not state.required:
            return 0.0
        return min(max(self._transition(state).rival + _RIVAL_ROOM, _LOWEST_FLOOR), _HIGHEST_FLOOR)


def _outermost(matches: list[Match]) -> list[Match]:
    """Of items that lie one inside another, keep the better."""
    kept: dict[Position, Match] = {}
    covered: set[Element] = set()
    for match in sorted(matches, key=lambda match: -match.logit):
        element, after, _ = match.position
        above = list(element.iterancestors())
        if after is None and element in covered:
            continue
        if not any(Position(ancestor) in kept for ancestor in above):
            kept[match.position] = match
            covered.update(above)
    return list(kept.values())
