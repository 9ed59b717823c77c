"""Pages in any order: hold them, cluster them, fit each template, and read later ones at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.records.readers import Reader, Teacher
from wiescrapy.records.templates.clustering import cluster
from wiescrapy.records.templates.shape import RADIUS, Shape, jaccard_distance, shape_of
from wiescrapy.teaching.ahead import TableCopy
from wiescrapy.teaching.distillation import LEAST_PAGES, Distillation, SavedDistillation, Taught
from wiescrapy.teaching.sites import site_of
from wiescrapy.unlabelled import UnlabelledReader

if TYPE_CHECKING:
    from wiescrapy.wrapper import Wrapper

FORMAT = 2
QUORUM = 32
"""The pages that a cluster needs to be fitted before the crawl ends."""
MOST_HELD = 2000

_MOST_HELD_A_SITE = 256
_MOST_TEMPLATES = 200
_MOST_TEMPLATES_TRIED = 3
_SHAPES_KEPT = 6
_MOST_CHARACTERS_A_FIT = 8_000_000
# Record F1 of a taught wrapper against its teacher.
_AGREEMENT_TO_SAVE = 0.5
_AGREEMENT_WITHOUT_WARNING = 0.95


class Settled(NamedTuple):
    """A page whose records are final."""

    key: int
    records: list[Record]


class Fit(NamedTuple):
    """What came of comparing some pages, for telling the user."""

    url: str | None
    reader: Reader
    has_records: bool


class _SavedTemplate(msgspec.Struct):
    name: str
    site: str
    shapes: list[Shape]
    reader: Any
    distillation: msgspec.Raw


class _SavedStream(msgspec.Struct):
    format: int
    templates: list[_SavedTemplate]


@dataclass(eq=False)
class FittedTemplate:
    name: str
    site: str
    shapes: list[Shape]
    reader: Reader
    distillation: Distillation
    _encoded: tuple[tuple[int, bool], msgspec.Raw] | None = None

    def distance(self, shape: Shape) -> float:
        return min(jaccard_distance(shape, known) for known in self.shapes)

    def saved(self) -> _SavedTemplate:
        # The wrapper and its pages are large, and change seldom.
        version = self.distillation.attempts, self.distillation.trusted
        if not self._encoded or self._encoded[0] != version:
            self._encoded = version, msgspec.Raw(msgspec.json.encode(self.distillation.save()))
        reader = self.reader.to_json()
        return _SavedTemplate(self.name, self.site, self.shapes, reader, self._encoded[1])


class TemplateStream:
    """Settles each page exactly once. It serves one thread.

    `load(key)` returns a page that was added and is not yet settled.
    """

    def __init__(
        self,
        teacher: Teacher,
        load: Callable[[int], Page],
        quorum: int = QUORUM,
        radius: float = RADIUS,
    ) -> None:
        self._radius = radius
        self.teacher, self._load, self._quorum = teacher, load, quorum
        self._held: dict[str, dict[int, Shape]] = {}
        self._count = 0
        self._next_look: dict[str, int] = {}
        self.templates: list[FittedTemplate] = []
        """The one used last comes last."""
        self.fits: list[Fit] = []
        """The first of this process."""
        self.list_readers: dict[int, Reader] = {}
        """For held pages that are known to be a list's, the reader of its first page."""
        self.last_reader: Reader | None = None
        """The reader of the page that was read or previewed last."""
        self.table_copy: TableCopy | None = None
        """Set once its one table has seen enough pages for others to read with it."""

    def add(self, key: int, page: Page) -> list[Settled]:
        """Return the pages whose records are now final: this one, earlier ones, or none."""
        records = self.read(page)
        return self.hold(key, page) if records is None else [Settled(key, records)]

    def read(self, page: Page) -> list[Record] | None:
        """Return a page's records if they need wait for no other page."""
        records = self.read_known(page)
        if records is None and self._quorum == 1:
            return self._fit(site_of(page.url), [page], [shape_of(page.abridged().root)])[0]
        return records

    def read_known(self, page: Page) -> list[Record] | None:
        """Return a page's records if it is of a template that has been fitted."""
        site, shape = site_of(page.url), shape_of(page.abridged().root)
        distances = {t: t.distance(shape) for t in reversed(self.templates) if t.site == site}
        near = sorted(
            (t for t in distances if distances[t] <= self._radius), key=distances.__getitem__
        )
        explained = False
        for template in near[:_MOST_TEMPLATES_TRIED]:
            records = template.distillation.read(page)
            if records is None and (records := template.reader.read(page)) is not None:
                template.distillation.check(page, records)
                template.distillation.collect(page, records)
            if records is not None:
                self.last_reader, explained = template.reader, True
            if records:
                self.templates.remove(template)
                self.templates.append(template)
                self._copy_table(template)
                return records
        return [] if explained else None

    def _copy_table(self, template: FittedTemplate) -> None:
        reader, self.table_copy = template.reader, None
        is_settled = len(self.templates) == 1 and template.distillation.has_enough_pages
        if is_settled and isinstance(reader, UnlabelledReader) and not reader.stands_alone:
            plan = msgspec.json.encode(reader.plan)
            self.table_copy = TableCopy(template.site, template.shapes, plan)

    def preview(self, page: Page) -> list[Record]:
        """Return what a page gives on its own: a guess that can steer a crawl while it is held."""
        self.last_reader = self.teacher.fit([page], self._readers_of(site_of(page.url)))
        return self.last_reader.read_member(page)

    def hold(self, key: int, page: Page) -> list[Settled]:
        """Keep a page that `read` left. Return the pages that are now settled."""
        site = site_of(page.url)
        held = self._held.setdefault(site, {})
        self._count += key not in held
        held[key] = shape_of(page.abridged().root)
        settled: list[Settled] = []
        if len(held) >= self._next_look.get(site, self._quorum):
            settled += self._settle(site, self._quorum if len(held) < _MOST_HELD_A_SITE else 1)
        if self._count > MOST_HELD:
            settled += self._settle(next(iter(self._held)), 1)
        return settled

    def drain(self) -> Iterator[Settled]:
        """Settle every page that is still held."""
        for site in list(self._held):
            yield from self._settle(site, 1)

    def _settle(self, site: str, quorum: int) -> Iterator[Settled]:
        held = self._held[site]
        keys = list(held)
        clusters, noise = cluster(
            list(held.values()), jaccard_distance, self._radius, least_points=2
        )
        for members in [*clusters, *([index] for index in noise)]:
            waiting = [keys[index] for index in members]
            while len(waiting) >= quorum:
                pages = list(self._load_some(waiting))
                fitted, waiting = waiting[: len(pages)], waiting[len(pages) :]
                lists = [self.list_readers.pop(key) for key in fitted if key in self.list_readers]
                found = self._fit(site, pages, [held[key] for key in fitted], lists)
                for key, records in zip(fitted, found, strict=True):
                    del held[key]
                    self._count -= 1
                    yield Settled(key, records)
        self._next_look[site] = min(_MOST_HELD_A_SITE, max(self._quorum, len(held) * 5 // 4))
        if not held:
            del self._held[site], self._next_look[site]

    def _load_some(self, keys: list[int]) -> Iterator[Page]:
        """Yield as many of a cluster's pages as fit in memory."""
        size = 0
        for key in keys:
            yield (page := self._load(key))
            size += len(page.html)
            if size > _MOST_CHARACTERS_A_FIT:
                return

    def _fit(
        self, site: str, pages: list[Page], shapes: list[Shape], lists: Sequence[Reader] = ()
    ) -> list[list[Record]]:
        reader, self.table_copy = self._teach(site, pages), None
        # Pages with a record or two look like detail pages, though a pager led to them.
        reader = self.last_reader = reader if reader.stands_alone or not lists else lists[0]
        template = FittedTemplate(
            self._new_name(site), site, _spread(shapes), reader, Distillation(reader)
        )
        found = self._read_members(reader, pages)
        for page, records in zip(pages, found, strict=True):
            template.distillation.collect(page, records)
        if len(self.fits) < _MOST_TEMPLATES:
            self.fits.append(Fit(pages[0].url, reader, any(found)))
        least_pages = 1 if reader.stands_alone else self._least_pages
        if len(pages) >= (least_pages if any(found) else LEAST_PAGES):
            self.templates.append(template)
            if len(self.templates) > _MOST_TEMPLATES:
                self.templates.remove(
                    min(self.templates, key=lambda t: bool(t.distillation.wrapper))
                )
        return found

    def _teach(self, site: str, pages: Sequence[Page]) -> Reader:
        return self.teacher.fit(pages, self._readers_of(site))

    def _read_members(self, reader: Reader, pages: Sequence[Page]) -> list[list[Record]]:
        return [reader.read_member(page) for page in pages]

    @property
    def _least_pages(self) -> int:
        return min(self.teacher.least_pages, self._quorum)

    def _readers_of(self, site: str) -> Sequence[Reader]:
        return [template.reader for template in self.templates if template.site == site]

    def _new_name(self, site: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "-", site.lower()).strip("-")[:60] or "site"
        used = {template.name for template in self.templates}
        return next(name for number in count(1) if (name := f"{stem}-{number}") not in used)

    def wrappers(self) -> dict[str, Wrapper]:
        """Return the taught wrappers by file-safe name, first teaching those not yet needed."""
        return {
            name: taught.wrapper
            for name, taught in self._taught()
            if taught.wrapper and taught.agreement >= _AGREEMENT_TO_SAVE
        }

    def examples(self) -> dict[str, list[tuple[Page, list[Record]]]]:
        """Return the pages and records that each template's wrapper was learned from."""
        return {
            name: [(example.page, example.records) for example in taught.examples]
            for name, taught in self._taught()
        }

    def shortcomings(self) -> list[str]:
        """Say which of `wrappers` miss records that their teacher finds, and which are left out."""
        if not any(self._taught()):
            pages = "a page" if self._least_pages == 1 else f"{self._least_pages} like pages"
            return [f"no wrapper was taught: it takes {pages} with records."]
        return [
            f"the wrapper {name} agrees with its teacher at F1 {taught.agreement:.2f} only"
            + ("" if taught.agreement >= _AGREEMENT_TO_SAVE else ", so it is not saved")
            + ". Correct or add to its examples, and run `wiescrapy learn`."
            for name, taught in self._taught()
            if taught.agreement < _AGREEMENT_WITHOUT_WARNING
        ]

    def _taught(self) -> Iterator[tuple[str, Taught]]:
        for template in self.templates:
            least_pages = min(LEAST_PAGES, self._least_pages)
            if taught := template.distillation.result(template.shapes, least_pages):
                yield template.name, taught

    def state(self) -> bytes:
        """Return what is known of fitted templates, as JSON. Held pages are not in it."""
        return msgspec.json.encode(_SavedStream(FORMAT, [t.saved() for t in self.templates]))

    def restore(self, data: bytes) -> None:
        """Add the templates of a `state` to those known. One of the same name is replaced."""
        by_name = {template.name: template for template in self.templates}
        try:
            stream = msgspec.json.decode(data, type=_SavedStream)
            if stream.format != FORMAT:
                raise ValueError(stream.format)
            for saved in stream.templates:
                reader = self.teacher.restore(saved.reader)
                taught = msgspec.json.decode(saved.distillation, type=SavedDistillation)
                stored = {each.compressed: each for each in taught.labelled + taught.examples}
                reader.catch_up([(each.page, each.records) for each in stored.values()])
                by_name[saved.name] = FittedTemplate(
                    saved.name, saved.site, saved.shapes, reader, Distillation(reader, taught)
                )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                "the saved templates are damaged or from another version. "
                "Start again with a new state."
            ) from error
        self.templates = list(by_name.values())


def _spread(shapes: list[Shape]) -> list[Shape]:
    """Choose a few shapes that stand for all of a cluster's."""
    kept = shapes[:1]
    while len(kept) < _SHAPES_KEPT:
        gaps = [min(jaccard_distance(shape, other) for other in kept) for shape in shapes]
        if max(gaps) < RADIUS / 3:
            break
        kept.append(shapes[gaps.index(max(gaps))])
    return kept
