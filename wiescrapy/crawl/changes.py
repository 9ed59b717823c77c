"""Which records are new, changed or gone, judged against what was last seen of each."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from wiescrapy.crawl import causes
from wiescrapy.crawl.list_pages import SAY_NOTHING, ListPages
from wiescrapy.records import Record, own_fields
from wiescrapy.store import Outcome, Sighting, Store
from wiescrapy.store.history import DOUBTED, KEPT, Missed

RUNS_TO_BELIEVE_AN_EMPTY_PAGE = 3
"""A page that loads but gives nothing may be a block page, or say that its product is no more."""


class Gone(NamedTuple):
    records: list[Record]
    unsure: int
    """How many more were not seen, but may have moved to a page that could not be read."""


def changed(
    record: Record, sighting: Sighting, earlier: Sequence[Sighting], with_was: bool
) -> Record | None:
    """Return a record with its `_change`, or None if it equals an `earlier` of its identity."""
    if any(each.digest == sighting.digest for each in earlier):
        return None
    if not earlier:
        return {**record, "_change": "new"}
    if not with_was or earlier[-1].data is None:
        return {**record, "_change": "changed"}
    old, new = (
        own_fields(json.loads(earlier[-1].data)),
        own_fields(json.loads(sighting.data or "{}")),
    )
    was = {name: old.get(name) for name in old | new if old.get(name) != new.get(name)}
    return {**record, "_change": "changed", "_was": was}


def settle_missed(store: Store, *, has_every_page: bool) -> Gone:
    """Decide which of the records that this run missed stay in the baseline, and which are gone.

    With `has_every_page`, as for a folder, a page that the run did not list is no more.
    """
    kept: dict[int, int] = {}
    candidates: defaultdict[bytes, list[Missed]] = defaultdict(list)
    still_there: set[bytes] = set()
    lists, unsure = ListPages(store.history), set()
    for missed in store.history.missed():
        reason = _reason_to_keep(missed, has_every_page)
        if reason is None and not missed.seen and lists.may_have_moved(missed.url):
            reason = KEPT
            unsure.add(missed.identity)
        if reason is not None and not missed.superseded:
            kept[missed.id] = reason
            still_there.add(missed.identity)
        elif not missed.seen and missed.data is not None:
            candidates[missed.identity].append(missed)
    store.history.keep(kept)
    gone = [rows[-1].data for identity, rows in candidates.items() if identity not in still_there]
    return Gone([{**json.loads(data or ""), "_change": "gone"} for data in gone], len(unsure))


def _reason_to_keep(missed: Missed, has_every_page: bool) -> int | None:
    if missed.found is not None or missed.cause in causes.NOT_FOUND or missed.url is None:
        return None
    if missed.outcome is None:
        return None if has_every_page and not missed.listed else KEPT
    if missed.outcome == Outcome.FAILED or missed.cause in SAY_NOTHING:
        return KEPT
    return DOUBTED if missed.doubts + 1 < RUNS_TO_BELIEVE_AN_EMPTY_PAGE else None
