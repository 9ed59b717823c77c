"""A run's budget. Workers reserve it in blocks, so it stays exact without a write for each page."""

from __future__ import annotations

from wiescrapy.store.database import Part
from wiescrapy.store.schema import THIS_RUN

_LARGEST_BLOCK = 1024
# A block is at most this share of what is left, so that no worker sits on the last pages.
_SHARE_OF_THE_REST = 64

UNSPENT = "(budget IS NULL OR taken - (SELECT coalesce(sum(spare), 0) FROM workers) < budget)"
"""The condition on a row of `runs` that its budget has pages left."""


class Budget(Part):
    """Its methods run inside the transactions of others."""

    def left(self) -> int | None:
        """Return how many pages this worker could still get; None for any number."""
        left: int | None = self.db.value(
            "SELECT CASE WHEN cut_short = 1 THEN 0 ELSE budget - taken"
            " + coalesce((SELECT spare FROM workers WHERE id = ?), 0) END"
            " FROM runs ORDER BY id DESC LIMIT 1",
            self.db.worker,
        )
        return left

    def take(self, pages: int) -> int:
        """Spend up to `pages`, and return how many there were."""
        db = self.db
        spare = self._spare()
        block = self._reserve(pages - spare) if spare < pages else 0
        pages = min(pages, spare + block)
        db.run(
            "INSERT INTO workers (id, seen, spare) VALUES (?, 0, ?)"
            " ON CONFLICT (id) DO UPDATE SET spare = excluded.spare",
            db.worker,
            spare + block - pages,
        )
        return int(pages)

    def _spare(self) -> int:
        sql = f"SELECT spare FROM workers WHERE id = ? {self.db.for_update}"
        return self.db.value(sql, self.db.worker) or 0

    def _reserve(self, least: int) -> int:
        db = self.db
        left = db.value(f"SELECT budget - taken FROM runs WHERE id = {THIS_RUN} {db.for_update}")
        block = _LARGEST_BLOCK if left is None else min(_LARGEST_BLOCK, left // _SHARE_OF_THE_REST)
        block = max(block, least) if left is None else max(0, min(left, max(block, least)))
        self.refund(-block)
        return block

    def refund(self, pages: int) -> None:
        if pages:
            self.db.run(f"UPDATE runs SET taken = taken - ? WHERE id = {THIS_RUN}", pages)

    def release(self) -> None:
        """Return what this worker has reserved, for those that can use it."""
        if spare := self._spare():
            self.db.run("UPDATE workers SET spare = 0 WHERE id = ?", self.db.worker)
            self.refund(spare)

    def release_all(self) -> None:
        self.refund(int(self.db.value("SELECT coalesce(sum(spare), 0) FROM workers")))
        self.db.run("UPDATE workers SET spare = 0")
