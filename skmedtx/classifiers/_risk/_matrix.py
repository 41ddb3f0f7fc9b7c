"""A table in the form that LightGBM reads.

LightGBM stores every NaN of the rows that it samples, but no zero. So a wide table that is mostly missing
goes to it as a sparse matrix whose zeros are the missing values, with each column moved up to start at 1.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_matrix

from skmedtx.classifiers._risk._table import WIDE, Table
from skmedtx.classifiers._risk._trees import Trees

_MOSTLY_MISSING = 0.75  # of the cells, past which a sparse matrix is the smaller by far


@dataclass(frozen=True, eq=False)
class Matrix:
    """The cells with shape (row, column), and what the trees that are grown on them need."""

    cells: np.ndarray | csc_matrix
    n_missing: np.ndarray  # in each column
    lowest: np.ndarray | None = None  # each column's value that a sparse matrix holds as 1

    @property
    def is_sparse(self) -> bool:
        """Whether a zero stands for a missing value."""
        return self.lowest is not None

    def in_table_units(self, trees: Trees) -> Trees:
        """The trees with thresholds for the table's own values."""
        if self.lowest is None:
            return trees
        below_all = trees.threshold < 1  # a split of the missing values from the rest
        thresholds = trees.threshold - 1 + self.lowest[trees.column]
        # In a column with one value, such as a ticked box, LightGBM doesn't mark the zeros as missing.
        missing_left = np.where(below_all, 1.0, trees.missing_left)
        return replace(trees, threshold=np.where(below_all, -np.inf, thresholds), missing_left=missing_left)


def to_matrix(table: Table) -> Matrix:
    """The table as a dense matrix, or as a sparse one if it is wide and mostly missing."""
    n_missing = np.array([np.count_nonzero(np.isnan(column)) for column in table])
    if table.n_columns <= WIDE or n_missing.mean() < _MOSTLY_MISSING * table.n_rows:
        return Matrix(table.array().T, n_missing)

    rows, values = [], []
    lowest = np.zeros(table.n_columns)
    for at, column in enumerate(table):
        known = np.flatnonzero(~np.isnan(column))
        if len(known):
            lowest[at] = column[known].min()
        rows.append(known)
        values.append(column[known] - lowest[at] + 1)
    starts = np.append(0, np.cumsum(table.n_rows - n_missing))
    cells = csc_matrix(
        (np.concatenate(values), np.concatenate(rows), starts), (table.n_rows, table.n_columns)
    )
    return Matrix(cells, n_missing, lowest)
