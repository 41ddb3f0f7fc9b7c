"""Which cells may be kept in a mapping, or shown in a report or an error.

A cell that few rows hold may be about one patient: a name, a remark or a record number in the wrong column.
"""

import numpy as np
import pandas as pd

from skmedtx.clinical._parsing._missing import MISSING_CODES
from skmedtx.harmonize._columns._raw import Column

FEWEST_ROWS = 5  # the usual threshold of statistical disclosure control

_STOCK_CODES = frozenset([*range(-9, 10), *MISSING_CODES])


def is_stock_code(cell: object) -> bool:
    """Whether a cell is a digit or a standard missing-value code, which says nothing of anyone."""
    return cell in _STOCK_CODES


def may_disclose(cell: object, n_rows: int) -> bool:
    return n_rows >= FEWEST_ROWS or is_stock_code(cell)


def with_rare_cells_once(column: Column, patients: np.ndarray) -> Column:
    """The column to learn from, in which a cell that few patients hold is as rare as they are.

    One patient's visits or readings may repeat a name any number of times. So such a cell is kept once for
    each of its patients, and is missing in their other rows. `patients` numbers each row's from 0.
    """
    column = column._replace(patients=patients)
    if column.cells is None:
        return column
    firsts = first_rows(column, patients, of_each_cell=True)
    n_patients = np.bincount(column.data[firsts], minlength=len(column.cells))
    data = np.where(np.append(n_patients, 0)[column.data] < FEWEST_ROWS, -1, column.data)
    data[firsts] = column.data[firsts]
    return column._replace(data=data)


def first_rows(column: Column, patients: np.ndarray, of_each_cell: bool = False) -> np.ndarray:
    """Each patient's first row that has a value, or their first with each of their different cells."""
    filled = np.flatnonzero(column.filled())
    keys = patients[filled].astype(np.int64)
    if of_each_cell:
        indexes, cells = column.coded()
        keys = keys * len(cells) + indexes[filled]
    return filled[~pd.Index(keys).duplicated()]
