"""The slots whose names are records even with no address."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from wiescrapy.euwc.candidates import Candidate
from wiescrapy.euwc.cells import KEY, PART, WEAK_PART, Cell
from wiescrapy.euwc.cues import Cue
from wiescrapy.euwc.evidence import mean
from wiescrapy.euwc.outline import LINE, TITLE
from wiescrapy.euwc.pairing import rows_of
from wiescrapy.euwc.partners import Match

_LEAST_NAMES_IN_A_LIST = 5
_LEAST_SHARE_OF_PAGE = 0.35
_LEAST_SHARE_FOR_BARE_NAMES = 0.5


def find_lone_names(
    names: list[Candidate], chosen: dict[Candidate, list[Match]], pages: Sequence[list[Cell]]
) -> list[Candidate]:
    """Return the addresses' own name slots, and the subject of the pages that have no address."""
    partners = dict.fromkeys(matches[0].name for matches in chosen.values())
    lone = [name for name in partners if name.cut.extent == "whole"]
    served = {page for address in chosen for page in address.pages}
    served |= {page for name in lone if name.is_list for page in name.pages}
    # A page with a list of places is about them, whatever its heading reads like.
    for name in sorted(names, key=lambda name: -name.score - name.is_list):
        unserved = len(name.pages & served) <= 0.3 * len(name.pages)
        if unserved and name not in partners and _stands_alone(name, pages):
            lone.append(name)
            served |= name.pages
    return lone


def _stands_alone(name: Candidate, pages: Sequence[list[Cell]]) -> bool:
    """Whether the evidence for a slot is strong enough with no address to bear it out."""
    first = name.values[0].cell
    if name.cut.extent != "whole" or name.with_constants or first.setting.menu:
        return False
    if first.node.tag in {WEAK_PART, KEY} or (first.node.tag == PART and not name.is_list):
        return False
    doubt = 0.35 / len(name.opinions) ** 0.5
    labelled = name.cue in {Cue.NAME, Cue.PLACE}
    if not name.is_list:
        return name.votes >= 0.4 + doubt if labelled else _is_subject(name, pages, doubt)
    if not labelled and (name.label or len(name.opinions) < _LEAST_NAMES_IN_A_LIST):
        return False
    if name.votes < (0.35 if labelled else 0.55) + doubt:
        return False
    bare = mean(row.is_one_line for row in rows_of(name.values)) > 0.5
    if labelled or not bare:
        return _share_of_page(name, pages) >= _LEAST_SHARE_OF_PAGE / (3 if labelled else 1)
    # Nothing but names is what a menu looks like, and links are one until other pages differ.
    if len(name.pages) < 3 and name.share(lambda value: value.cell.is_link) > 0.5:
        return False
    own = sum(len(value.text) for value in name.values)
    return own >= _LEAST_SHARE_FOR_BARE_NAMES * sum(_size(_lines(pages[p])) for p in name.pages)


def _is_subject(name: Candidate, pages: Sequence[list[Cell]], doubt: float) -> bool:
    titles = {page: pages[page][0].text for page in name.pages}
    leads = name.share(lambda value: titles[value.cell.page].startswith(value.text))
    headed = name.share(lambda value: value.cell.setting.heading not in {"", TITLE})
    main = name.share(lambda value: value.cell.setting.heading == "h1")
    return headed > 0.5 and max(leads, main) > 0.5 and name.votes >= 0.55 + doubt


def _share_of_page(name: Candidate, pages: Sequence[list[Cell]]) -> float:
    """Return how much of its pages' own text a list takes. Side lists take little."""
    shares = []
    for page, values in groupby(name.values, key=lambda value: value.cell.page):
        rows = rows_of(list(values))
        lines = _lines(pages[page])
        inside = [c for c in lines if rows[0].start < c.end and c.start < rows[-1].end]
        shares.append(_size(inside) / max(1, _size(lines)))
    return mean(shares)


def _lines(cells: list[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.node.tag == LINE and cell.is_content]


def _size(cells: list[Cell]) -> int:
    return sum(len(cell.text) for cell in cells)
