"""Copies of responses that can be revalidated. After a 304 the copy is read in its place."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from wiescrapy.store.database import Part, reads
from wiescrapy.store.schema import THIS_RUN

_RUNS_KEPT_UNUSED = 10


class Copy(NamedTuple):
    key: bytes
    headers: dict[str, list[str]]
    body: bytes
    """Compressed with zlib."""


class Copies(Part):
    @reads
    def headers(self, key: bytes) -> dict[str, list[str]]:
        return dict(
            json.loads(self.db.value("SELECT headers FROM copies WHERE key = ?", key) or "{}")
        )

    @reads
    def body(self, key: bytes) -> bytes | None:
        body: bytes | None = self.db.value("SELECT body FROM copies WHERE key = ?", key)
        return body

    def add(self, copies: Sequence[Copy]) -> None:
        self.db.run_many(
            f"INSERT INTO copies VALUES (?, {THIS_RUN}, ?, ?) ON CONFLICT (key) DO UPDATE"
            " SET run = excluded.run, headers = excluded.headers, body = excluded.body",
            [(key, json.dumps(headers), body) for key, headers, body in copies],
        )

    def prune(self, run: int, *, collapsed: bool) -> None:
        """Drop old copies, and those of a bad night, which may be of block pages."""
        self.db.run("DELETE FROM copies WHERE run <= ?", run - _RUNS_KEPT_UNUSED)
        if collapsed:
            self.db.run("DELETE FROM copies WHERE run = ?", run)
