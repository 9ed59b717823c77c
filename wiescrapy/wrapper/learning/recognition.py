"""Recognising the records of an earlier feed on pages whose markup is new."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.page import Page, text_in
from wiescrapy.records import Record
from wiescrapy.values.types import convert
from wiescrapy.wrapper.examples import tidy_records
from wiescrapy.wrapper.folding import fold
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.schema import leaves
from wiescrapy.wrapper.wrapper import Wrapper

_LEAST_SHARE = 0.5
_MOST_CANDIDATES = 300


class _Known(NamedTuple):
    record: Record
    anchor: str
    """The value that best tells the record from the others."""
    url: object


class _Sighting(NamedTuple):
    known: _Known
    places: list[Occurrence]
    share: float
    """Of the record's fields, how many are somewhere on the page."""


class Recogniser:
    def __init__(self, wrapper: Wrapper, feed: Sequence[Mapping[str, Any]]):
        self._wrapper = wrapper
        rows = [
            (record, row.get("_url"))
            for row in feed
            for record in tidy_records([{n: row.get(n) for n in wrapper.fields}], "the feed")
        ]
        if not rows:
            raise InputError(
                f"the feed has none of the wrapper's fields ({', '.join(wrapper.fields)}). "
                "Give one that this wrapper wrote before the site changed."
            )
        times = Counter(text for record, _ in rows for text in set(self._texts(record)))

        def telling(text: str) -> tuple[bool, bool, int, int]:
            return "://" not in text, len(text) > 3, -times[text], min(len(text), 30)

        self._known = [
            _Known(record, max(texts, key=telling), url)
            for record, url in rows
            if (texts := self._texts(record))
        ]
        self._folded = [fold(known.anchor) for known in self._known]

    def _texts(self, record: Record) -> list[str]:
        """A record's values, if possible only those that the feed holds as the page wrote them."""
        typed = self._wrapper.types
        found = list(leaves(record))
        plain = [t for n, t in found if n not in typed and n.rpartition(".")[0] not in typed]
        return plain or [text for _, text in found]

    def records_on(self, page: Page) -> list[Record]:
        """Return the feed's records that a page shows, each with the values that are unchanged."""
        view = _View(page, self._wrapper.types)
        sightings: dict[str, _Sighting] = {}
        for known, folded in zip(self._known, self._folded, strict=True):
            own = known.url == page.url
            fresh = folded not in sightings and len(sightings) < _MOST_CANDIDATES
            if own or (fresh and folded in view.index.text):
                share = len(view.present(known.record)) / len(known.record)
                places = view.index.find(known.anchor)
                if places and share >= _LEAST_SHARE:
                    sightings[folded] = _Sighting(known, places, share)
        seen = list(sightings.values())
        records = _in_list(view, seen) if self._wrapper.reads_lists else _alone(view, seen)
        return [self._completed(record, view) for record in records]

    def _completed(self, record: Record, view: _View) -> Record:
        """Add the values that have changed, where the old wrapper still reads them."""
        lacking = [name for name in self._wrapper.fields if name not in record]
        if not lacking:
            return record
        if view.old_records is None:
            view.old_records = self._wrapper.read(view.index.page, typed=False).records
        profiles = self._wrapper.profiles
        for old in view.old_records:
            if all(old.get(name) == held for name, held in record.items()):
                usual = {
                    name: old[name]
                    for name in lacking
                    if name in old
                    and all(
                        n not in profiles or profiles[n].is_usual(text)
                        for n, text in leaves({name: old[name]})
                    )
                }
                return record | view.present(usual)
        return record


def _alone(view: _View, sightings: list[_Sighting]) -> list[Record]:
    """A page's one record stands out from those that it merely mentions."""
    page = view.index.page
    titles = fold(" ".join([page.title, *page.headings[:1]]))

    def claim(sighting: _Sighting) -> float:
        record, _, url = sighting.known
        titled = any(len(text) > 3 and fold(text) in titles for _, text in leaves(record))
        return sighting.share + (url == page.url) + titled / 2

    claims = sorted(map(claim, sightings), reverse=True)
    if not claims or claims[0] < 0.75 or claims[0] in claims[1:]:
        return []
    return [view.present(max(sightings, key=claim).known.record)]


def _in_list(view: _View, sightings: list[_Sighting]) -> list[Record]:
    """Each record's values must lie between the records on either side of it."""
    node = view.index.windows.node
    paths = Counter(path for s in sightings for path in {_path(view, o) for o in s.places})
    whole = Counter(_path(view, o) for s in sightings for o in s.places if not o.spare)
    if not paths:
        return []
    usual = max(paths, key=lambda path: (paths[path], not path[1], whole[path], path))
    anchored = {}
    for sighting in sorted(sightings, key=lambda sighting: len(sighting.known.anchor)):
        places = [o for o in sighting.places if _path(view, o) == usual]
        if places and not node(places[0].position.element).path.startswith("/head"):
            anchored[min(places, key=lambda o: o.spare).tick] = sighting.known.record
    ticks = [-1, *sorted(anchored), 1 << 60]
    records = [
        view.present(anchored[tick], range(before + 1, behind))
        for before, tick, behind in zip(ticks, ticks[1:], ticks[2:], strict=False)
    ]
    fullest = max(map(len, records), default=0)
    return [record for record in records if record and 2 * len(record) >= fullest]


def _path(view: _View, occurrence: Occurrence) -> tuple[str, str]:
    element, _, attribute = occurrence.position
    return f"{view.index.windows.node(element).skeleton} {element.tag}", attribute or ""


class _View:
    """A new page, searched for old values."""

    def __init__(self, page: Page, types: Mapping[str, str]):
        self.index = PageIndex(page)
        self.old_records: list[Record] | None = None
        self._types = types

    def present(self, record: Record, within: range = range(1 << 60), prefix: str = "") -> Record:
        kept = {name: self._kept(held, within, prefix + name) for name, held in record.items()}
        return {name: held for name, held in kept.items() if held}

    def _kept(self, held: Any, within: range, name: str) -> Any:
        if isinstance(held, list):
            return [kept for item in held if (kept := self._kept(item, within, name))]
        if isinstance(held, dict):
            if name not in self._types:
                return self.present(held, within, f"{name}.")
            held = self._as_written(held, self._types[name])
        return held if held and any(o.tick in within for o in self.index.find(held)) else None

    def _as_written(self, price: Record, declared: str) -> str | None:
        """Return the text of a price, with its currency if that stands beside it."""
        amount = str(price.get("amount", ""))
        number = convert(amount, "number:point")
        written = (
            text
            for text in self._numbered
            if (read := convert(text, declared))
            and read == {"amount": number, "currency": price.get("currency")}
        )
        return min(written, key=len, default=amount)

    @cached_property
    def _numbered(self) -> list[str]:
        index = self.index
        short = (e for e in index.begins if 0 < index.ends[e] - index.begins[e] < 32)
        texts = dict.fromkeys(map(text_in, short))
        return [text for text in texts if any(map(str.isdigit, text))]
