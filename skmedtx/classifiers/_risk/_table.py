"""A table's columns of numbers, read a part at a time.

Sources with labels of their own make a table that is wide and nearly all missing. A second copy of it would
take more memory than the whole fit otherwise needs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from skmedtx.classifiers._common._batches import slices

WIDE = 100  # columns, past which a table is fitted as a wide one
MOST_CELLS = 2_000_000  # that are read at once
_BATCH_CELLS = 100_000  # of rows to predict, which then stay in the processor's cache
_FEWEST_IN_BATCH = 512  # rows, since each batch costs a call for every column


@dataclass(frozen=True, eq=False)
class Table:
    """Columns with NaN for a missing value, which may be the caller's own memory and are never changed."""

    columns: Sequence[np.ndarray] | np.ndarray
    rows: np.ndarray | None = None  # the positions in each column that count, in order, if not all

    @property
    def n_columns(self) -> int:
        """How many columns it has."""
        return len(self.columns)

    @property
    def n_rows(self) -> int:
        """How many rows it has."""
        return len(self.columns[0] if self.rows is None else self.rows)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.column, range(self.n_columns))

    def column(self, position: int) -> np.ndarray:
        """One column's values."""
        column = self.columns[position]
        return column if self.rows is None else column.take(self.rows)

    def array(self, positions: np.ndarray | None = None) -> np.ndarray:
        """These columns, or all, with shape (column, row)."""
        if positions is None and self.rows is None:
            return np.ascontiguousarray(self.columns)
        if positions is None:
            positions = np.arange(self.n_columns)
        array = np.empty((len(positions), self.n_rows))
        for own, position in zip(array, positions.tolist(), strict=True):
            own[:] = self.column(position)
        return array

    def holding(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An array that has the wanted columns, with no copy if one is at hand, and their positions."""
        if isinstance(self.columns, np.ndarray) and self.rows is None:
            return self.columns, np.arange(self.n_columns)
        positions = np.unique(wanted)
        return self.array(positions), positions

    def of_rows(self, rows: np.ndarray) -> "Table":
        """The table of these rows, in their order. A narrow one is copied, which makes it quicker to read."""
        table = Table(self.columns, rows if self.rows is None else self.rows[rows])
        return table if self.n_columns > WIDE else Table(table.array())

    def batches(self) -> Iterator[np.ndarray]:
        """Consecutive rows of all columns, each time with shape (column, row)."""
        columns = list(self)
        for rows in slices(self.n_rows, max(_FEWEST_IN_BATCH, _BATCH_CELLS // self.n_columns)):
            yield np.array([column[rows] for column in columns])
