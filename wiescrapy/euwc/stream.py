"""The default EUWC over a stream of pages: hold, cluster, vote, and read later pages at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import count

from wiescrapy.euwc.cells import Cell, read_cells
from wiescrapy.euwc.cues import has_address_form
from wiescrapy.euwc.evidence import ADDRESS, NAME, Judge, mean
from wiescrapy.euwc.outline import TEXT
from wiescrapy.euwc.plan import Place
from wiescrapy.euwc.records import Corrections, Record, Settled, records_of
from wiescrapy.euwc.sites import site_of
from wiescrapy.euwc.template import Template
from wiescrapy.euwc.vote import hold_vote
from wiescrapy.page import Page
from wiescrapy.templates.clustering import cluster
from wiescrapy.templates.shape import Shape, jaccard_distance, shape_of

RADIUS = 0.3
LEAST_POINTS = 2
QUORUM = 32
"""The pages that a cluster needs to be voted on before the crawl ends."""
MOST_HELD = 2000

_MOST_HELD_A_SITE = 256
_MOST_TEMPLATES = 200
_MOST_TRIED = 3
_LEAST_PAGES_REMEMBERED = 3
_SHAPES_KEPT = 6
_PAIRS_CHECKED = 3
_PAGES_TAGGED = 100
_MOST_CELLS_A_VOTE = 150_000


class Stream:
    def __init__(self, judge: Judge, load: Callable[[int], Page], corrections: Corrections) -> None:
        self._judge, self._load, self._corrections = judge, load, corrections
        self._held: dict[str, dict[int, Shape]] = {}
        self._count = 0
        self._next_look: dict[str, int] = {}
        self.templates: list[Template] = []
        """The one used last comes last."""

    def add(self, key: int, page: Page) -> list[Settled]:
        site, shape = site_of(page.url), shape_of(page.root)
        records = self._read_at_once(site, shape, page)
        if records is not None:
            return [Settled(key, records)]
        held = self._held.setdefault(site, {})
        self._count += key not in held
        held[key] = shape
        settled: list[Settled] = []
        if len(held) >= self._next_look.get(site, QUORUM):
            settled += self._settle_site(site, QUORUM if len(held) < _MOST_HELD_A_SITE else 1)
        if self._count > MOST_HELD:
            settled += self._settle_site(next(iter(self._held)), 1)
        return settled

    def drain(self) -> Iterator[Settled]:
        for site in list(self._held):
            yield from self._settle_site(site, 1)

    def _read_at_once(self, site: str, shape: Shape, page: Page) -> list[Record] | None:
        """Return a page's records if a settled template accounts for it."""
        distances = {t: t.distance(shape) for t in reversed(self.templates) if t.site == site}
        near = sorted((t for t in distances if distances[t] <= RADIUS), key=distances.__getitem__)
        cells = None
        explained = False
        near = near[:_MOST_TRIED]
        for template in near:
            apprentice = template.apprentice
            apprentice.study()
            if records := apprentice.read(page, self._judge):
                self._touch(template)
                return records
            if cells is None:
                cells = read_cells(page, set[int]().union(*(t.plan.paths for t in near)))
            places, familiar = template.plan.read(cells, self._judge)
            if familiar and not places:
                explained = True
            elif familiar and not self._tagger_objects(places):
                apprentice.check(page, places)
                self._touch(template)
                return self._records(template, page, places)
            elif places:
                apprentice.check(page, [])
        return [] if explained else None

    def _tagger_objects(self, places: list[Place]) -> bool:
        """Whether the addresses read less like addresses than the names do: the site changed."""
        pairs = [(name, address) for name, address in (p.texts for p in places) if name and address]
        if mean(has_address_form(address) for _, address in pairs) > 0.5:
            return False
        pairs = pairs[:_PAIRS_CHECKED]
        opinions = self._judge.opinions(text for pair in pairs for text in pair)
        return mean(opinions[name].address - opinions[addr].address for name, addr in pairs) > 0.5

    def _touch(self, template: Template) -> None:
        if self.templates[-1] is not template:
            self.templates.remove(template)
            self.templates.append(template)

    def _settle_site(self, site: str, quorum: int) -> Iterator[Settled]:
        held = self._held[site]
        keys = list(held)
        clusters, noise = cluster(list(held.values()), jaccard_distance, RADIUS, LEAST_POINTS)
        for members in [*clusters, *([index] for index in noise)]:
            waiting = [keys[index] for index in members]
            while len(waiting) >= quorum:
                settled = self._settle(site, waiting)
                waiting = waiting[len(settled) :]
                for page in settled:
                    del held[page.key]
                    self._count -= 1
                    yield page
        self._next_look[site] = min(_MOST_HELD_A_SITE, max(QUORUM, len(held) * 5 // 4))
        if not held:
            del self._held[site], self._next_look[site]

    def _settle(self, site: str, keys: list[int]) -> list[Settled]:
        """Vote on as many of a cluster's pages as fit in memory, and settle those."""
        pages: list[tuple[Page, list[Cell]]] = []
        size = 0
        for key in keys:
            page = self._load(key)
            pages.append((Page(page.html, page.url), read_cells(page)))  # lets the tree go
            size += len(pages[-1][1])
            if size > _MOST_CELLS_A_VOTE:
                break
        keys = keys[: len(pages)]
        furniture = set[int]().union(*(t.plan.constants for t in self.templates if t.site == site))
        plan = hold_vote([cells for _, cells in pages], self._judge, furniture)
        shapes = _spread([self._held[site][key] for key in keys])
        template = Template(self._new_name(site), site, shapes, plan)
        settled = []
        for key, (page, cells) in zip(keys, pages, strict=True):
            places, _ = plan.read(cells, self._judge)
            settled.append(Settled(key, self._records(template, page, places)))
            if key == keys[0]:
                self._note_rejections(template, page, cells, places)
        if len(keys) >= _LEAST_PAGES_REMEMBERED:
            self.templates.append(template)
            if len(self.templates) > _MOST_TEMPLATES:
                self.templates.remove(min(self.templates, key=lambda t: bool(t.apprentice.wrapper)))
        return settled

    def _records(self, template: Template, page: Page, places: list[Place]) -> list[Record]:
        template.apprentice.take(page, places)
        template.pages += 1
        if template.pages > _PAGES_TAGGED:  # by now the tagger adds nothing to the vote
            return records_of(places, None)
        opinions = self._judge.opinions(text for place in places for text in place.texts if text)
        for place in places:
            for role, text in zip((NAME, ADDRESS), place.texts, strict=True):
                if text:
                    self._corrections.add(template.name, page.url, text, opinions[text].whole, role)
        return records_of(places, self._judge)

    def _note_rejections(
        self, template: Template, page: Page, cells: list[Cell], places: list[Place]
    ) -> None:
        kept = " ".join(text for place in places for text in place.texts if text)
        for cell in cells:
            if cell.node.tag == TEXT and cell.text not in kept:
                whole = self._judge.recall(cell.text).whole
                self._corrections.add(template.name, page.url, cell.text, whole, None)

    def _new_name(self, site: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "-", site.lower()).strip("-")[:60] or "site"
        used = {template.name for template in self.templates}
        return next(name for number in count(1) if (name := f"{stem}-{number}") not in used)


def _spread(shapes: list[Shape]) -> list[Shape]:
    """Choose a few shapes that stand for all of a cluster's."""
    kept = shapes[:1]
    while len(kept) < _SHAPES_KEPT:
        gaps = [min(jaccard_distance(shape, other) for other in kept) for shape in shapes]
        if max(gaps) < RADIUS / 3:
            break
        kept.append(shapes[gaps.index(max(gaps))])
    return kept
