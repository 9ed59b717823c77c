"""The vote: from the cells of a template's pages to a plan for reading all of its pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from wiescrapy.euwc.addresses import find_addresses, find_addresses_in_prose, find_owners
from wiescrapy.euwc.cells import WEAK_PART, Cell
from wiescrapy.euwc.constants import distinct_pages, find_constants, mark_constants
from wiescrapy.euwc.cues import has_house_number
from wiescrapy.euwc.evidence import Judge
from wiescrapy.euwc.lone_names import find_lone_names
from wiescrapy.euwc.names import find_names, find_names_beside
from wiescrapy.euwc.outline import LINE
from wiescrapy.euwc.partners import choose_partners
from wiescrapy.euwc.plan import Plan, Rule, may_hold_address
from wiescrapy.euwc.slots import Slots, opinions_of

_LEAST_NAMELESS_ADDRESSES = 5


def hold_vote(pages: Sequence[list[Cell]], judge: Judge, furniture: Collection[int] = ()) -> Plan:
    """`furniture` are the marks of constant texts that the site's other templates have shown."""
    pages = distinct_pages(pages)
    for number, cells in enumerate(pages):
        for cell in cells:
            cell.page = number
    everything = [cell for cells in pages for cell in cells]
    constants = find_constants(pages) | {c.mark for c in everything if c.mark in furniture}
    mark_constants(everything, constants)
    plan = _plan(pages, constants, judge)
    if not plan.rules and _menus_hold_addresses(pages):
        for cell in everything:
            cell.setting = cell.setting._replace(menu=False)
        if (other := _plan(pages, constants, judge)).rules:
            return other
    return plan


def _menus_hold_addresses(pages: Sequence[list[Cell]]) -> bool:
    """Whether what was taken for a menu is the directory itself, or a shop's own sidebar."""
    lines = (cell for cells in pages for cell in cells if cell.node.tag == LINE)
    addresses = {
        c.text for c in lines if c.setting.menu and not c.constant and has_house_number(c.text)
    }
    return len(addresses) >= max(3, len(pages) / 2)


def _plan(pages: Sequence[list[Cell]], constants: set[int], judge: Judge) -> Plan:
    everything = [cell for cells in pages for cell in cells]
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
    clauses = all(each.values[0].cell.node.tag == WEAK_PART for each in addresses)
    in_prose = find_addresses_in_prose(slots, judge) if clauses or len(pages) == 1 else []
    if clauses and sum(len(a.values) for a in in_prose) > sum(len(a.values) for a in addresses):
        addresses = []  # only the shortest of a slot's sentences were cut into parts
    owners = find_owners(addresses + in_prose, pages[0]) if len(pages) == 1 else []
    addresses = [a for a in addresses if a not in owners] or [
        a for a in in_prose if a not in owners
    ]
    beside = [find_names_beside(each, judge) for each in addresses if each.cut.extent != "whole"]
    chosen = choose_partners(addresses, [*(name for name in beside if name.values), *names])
    for address in addresses:
        partners = [(match.name.field(), match.pairing) for match in chosen.get(address, [])]
        if partners or (not chosen and len(address.opinions) >= _LEAST_NAMELESS_ADDRESSES):
            plan.rules.append(Rule(address.field(), partners))
    plan.lone_names = [name.field() for name in find_lone_names(names, chosen, pages)]
    used = {each.slot for each in plan.fields}
    plan.paths = {cell.source.path for slot in used for cell in slots[slot]}
    addressed = {page for address in chosen for page in address.pages}
    plan.labels = _usual_labels([pages[page] for page in addressed], plan.slots)
    return plan


def _usual_labels(pages: list[list[Cell]], slots: Slots) -> set[str]:
    counts = Counter(
        label for cells in pages for label in {slots.label_of(c) for c in cells if c.is_content}
    )
    return {label for label, count in counts.items() if label and count >= 0.8 * len(pages)}


def _may_hold_values(cells: list[Cell]) -> bool:
    if cells[0].setting.menu:
        # Of a menu, only the end of a breadcrumb trail can be the page's own name.
        return any(not (cell.constant or cell.setting.stressed) for cell in cells)
    repeated = len({(cell.page, cell.text) for cell in cells}) * 2 <= len(cells)
    return repeated or bool(cells[0].label) or not all(cell.constant for cell in cells)
