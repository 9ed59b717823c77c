"""A sparse matrix stored by column, to multiply by a sparse vector without importing SciPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wiescrapy.relevance.arrays import Floats


class Postings(NamedTuple):
    starts: NDArray[np.integer[Any]]
    rows: NDArray[np.integer[Any]]
    values: Floats
    row_count: int

    @classmethod
    def from_rows(cls, rows: Sequence[Mapping[int, float]], column_count: int) -> Postings:
        columns = np.fromiter(chain.from_iterable(rows), np.int64)
        values = np.fromiter(chain.from_iterable(row.values() for row in rows), np.float32)
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), [len(row) for row in rows])
        order = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[order], np.arange(column_count + 1))
        return cls(starts, owners[order], values[order], len(rows))

    def dot(self, vector: Mapping[int, float]) -> Floats:
        """Each row's product with a vector given as column: value."""
        columns = np.fromiter(vector, np.int64, len(vector))
        starts = self.starts[columns]
        sizes = self.starts[columns + 1] - starts
        at = np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
        factors = np.repeat(np.fromiter(vector.values(), np.float32, len(vector)), sizes)
        products = np.bincount(self.rows[at], self.values[at] * factors, self.row_count)
        return products.astype(np.float64)
