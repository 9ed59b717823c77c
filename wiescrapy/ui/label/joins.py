"""A list's rows beside their detail pages: the link between them, and their columns' names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.extractors.joining import Halves, place_columns
from wiescrapy.records import Record, own_fields
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.wrapper import Wrapper

if TYPE_CHECKING:
    from wiescrapy.ui.label.labelling import Labelling


class Link(NamedTuple):
    field: str
    row: Record
    detail: Sheet


def links(labelling: Labelling) -> Iterator[Link]:
    """Yield the row that leads to each of the detail pages that are open."""
    wrapper, waiting = labelling.wrapper(), labelling.of_kind(own=True)
    for sheet in labelling.of_kind(own=False):
        if not (wrapper and waiting):
            return
        for row in _rows(wrapper, sheet):
            for field, url in own_fields(row).items():
                is_link = isinstance(url, str) and "://" in url
                for detail in [each for each in waiting if is_link and each.is_at(url)]:
                    waiting.remove(detail)
                    yield Link(field, {**row, "_url": sheet.address}, detail)


@lru_cache(maxsize=64)
def _rows(wrapper: Wrapper, sheet: Sheet) -> list[Record]:
    with suppress(InputError):
        return wrapper.extract(sheet.page)
    return []


def halves(labelling: Labelling, wrapper: Wrapper) -> list[Halves]:
    pairs = ((link.row, _rows(wrapper, link.detail)) for link in links(labelling))
    return [(row, own) for row, own in pairs if own]


def names_beside(
    labelling: Labelling, names: Sequence[str], pairs: Sequence[Halves]
) -> dict[str, str]:
    """Return, for some columns of the detail pages, names that overwrite nothing of the list's.

    Only the same text shares a column. Two numbers that agree on a few pages may differ on others.
    """
    taken, placed = labelling.jobs[False].state.fields, place_columns(pairs, {})
    texts = {n for row, _ in pairs for n, v in row.items() if isinstance(v, str) and _is_words(v)}
    chosen: dict[str, str] = {}
    for name in names:
        home = placed.get(name, name)
        is_shared = name in placed and (home in texts or home == name == "currency")
        new = home if is_shared else name
        while new in chosen.values() or (not is_shared and (new in taken or name != new in names)):
            new, is_shared = f"page_{new}", False
        chosen[name] = new
    return chosen


def _is_words(text: str) -> bool:
    return "://" not in text and sum(map(str.isalpha, text)) > 3 * sum(map(str.isdigit, text))
