"""What the tools have found, kept so that each reply can be short."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, count, islice, takewhile
from typing import Any, Generic, TypeVar

from wiescrapy.errors import InputError
from wiescrapy.records import Record

T = TypeVar("T")

REPLY_CHARACTERS = 20_000
"""Of rows or text: about 5,000 tokens, which every client takes whole."""
_NOTE_CHARACTERS = 500
_MOST_NOTES = 12
_MOST_KEPT = 100
_PATIENCE_SECONDS = 40  # clients commonly give up on a call after 60


@dataclass
class Crawl:
    """Another thread fills it in."""

    rows: list[Record] = field(default_factory=list)
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    is_complete: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class Shelf(Generic[T]):
    """The latest things of a kind, each under a new name."""

    def __init__(self, kind: str) -> None:
        self._kind, self._numbers, self._lock = kind, count(1), threading.Lock()
        self.held: dict[str, T] = {}

    def add(self, thing: T) -> str:
        with self._lock:
            self.held[name := f"{self._kind}-{next(self._numbers)}"] = thing
            if len(self.held) > _MOST_KEPT:
                del self.held[next(iter(self.held))]
        return name


class Results(Shelf[Crawl | str]):
    def reply(self, name: str, offset: int = 0) -> str:
        """Return a result from a row or a character on, and how to get what is left."""
        result = self.held.get(name)
        if result is None:
            raise InputError(f"there is no result {name!r}. The latest {_MOST_KEPT} are kept.")
        if isinstance(result, Crawl):
            return self._rows(name, result, offset)
        end = offset + REPLY_CHARACTERS
        if end >= len(result):
            return result[offset:]
        end = result.rfind("\n", end - REPLY_CHARACTERS // 10, end) + 1 or end
        left = f"{len(result) - end:,} characters are left."
        return f"{result[offset:end]}\n\n[{left} {_call(name, end)}]"

    def _rows(self, name: str, crawl: Crawl, offset: int) -> str:
        # Rows that are there already need no waiting for.
        has_ended = crawl.ended.wait(0 if len(crawl.rows) > offset else _PATIENCE_SECONDS)
        total = len(crawl.rows)
        if has_ended and crawl.problem and not total:
            raise InputError(crawl.problem)
        rows = crawl.rows[offset:total]
        rows = rows[: _fitting(rows)] or [self._shortened(row) for row in rows[:1]]
        reply: dict[str, Any] = {"total": total, "complete": has_ended and crawl.is_complete}
        if crawl.problem:
            reply["problem"] = crawl.problem[: 4 * _NOTE_CHARACTERS]
        if (end := offset + len(rows)) < total or not has_ended:
            left = f"{total - end:,} rows are left." if has_ended else "The crawl is still running."
            reply |= {"result": name, "next_offset": end, "more": f"{left} {_call(name, end)}"}
        notes = [note[:_NOTE_CHARACTERS] for note in crawl.notes[:_MOST_NOTES]]
        return as_json(reply | {"notes": notes, "rows": rows})

    def _shortened(self, row: Record) -> Record:
        values = sorted(row.items(), key=lambda pair: len(as_json(pair)))
        advice = f"This row is too long for one reply. {_call(self.add(as_json(row)), 0)}"
        return {**dict(islice(values, _fitting(values))), "_shortened": advice}


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _fitting(things: Iterable[object]) -> int:
    sizes = accumulate(len(as_json(each)) + 2 for each in things)
    return sum(1 for _ in takewhile(lambda size: size <= REPLY_CHARACTERS, sizes))


def _call(name: str, offset: int) -> str:
    return f'Call more(result="{name}", offset={offset}).'
