"""A raw column of any dtype, as floats or as a few distinct cells."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import is_object_dtype

from skmedtx._utils._columns import Columns, Rows
from skmedtx.clinical._parsing._digits import SAS_ZERO, plain_number

Cell = float | str

DATE_DTYPE = "datetime64[us]"

_ANY_DATE = (
    "2000-01-01"  # stands for every date among the cells, where only the fact that they are dates matters
)
_SAS_ZERO_TEXT = re.compile(r"5\.(?:39\d*|40?)[eE]-0?79")
_CELLS_A_ROW = 4  # with more distinct cells than this for each row taken, sorting the rows beats a table


class CodedColumn(NamedTuple):
    """A column as each row's index among its distinct cells, with -1 for a missing value."""

    indexes: np.ndarray
    cells: Sequence[Cell]

    def counts(self) -> np.ndarray:
        """How many rows hold each cell."""
        return np.bincount(self.indexes + 1, minlength=len(self.cells) + 1)[1:]

    def numbers(self, of_cells: Sequence[float]) -> np.ndarray:
        """Each row's number, given each cell's."""
        return np.array([*of_cells, np.nan], np.float64)[self.indexes]

    def where(self, of_cells: Sequence[bool]) -> np.ndarray:
        """Each row's flag, given each cell's."""
        return np.array([*of_cells, False])[self.indexes]


class Column(NamedTuple):
    """A column's rows. Text is read once for each distinct cell, however many rows there are."""

    data: np.ndarray  # floats; or, if there are `cells`, the indexes of a `CodedColumn`
    cells: Sequence[Cell] | None = None
    dates: np.ndarray | None = None  # each row's, if pandas holds the column as dates
    patients: np.ndarray | None = None  # each row's, in a column to learn from in which any may have several

    def take(self, rows: Rows) -> "Column":
        """Some rows, with just the cells that they use, and as floats if those are all numbers."""
        if self.cells is None:
            return Column(self.data[rows])
        used, indexes = _renumber(self.data[rows], len(self.cells))
        cells = [_as_cell(self.cells[index]) for index in used.tolist()]
        numbers = [cell for cell in cells if isinstance(cell, float)]
        if len(numbers) == len(cells):
            return Column(CodedColumn(indexes, cells).numbers(numbers))
        return Column(indexes, cells, None if self.dates is None else self.dates[rows])

    def filled(self) -> np.ndarray:
        """Which rows are not missing."""
        if self.cells is None:
            return ~np.isnan(self.data)
        return self.data >= 0

    def n_filled(self) -> int:
        return int(np.count_nonzero(self.filled()))

    def coded(self) -> CodedColumn:
        """The column as indexes and cells, even if it holds numbers."""
        if self.cells is not None:
            return CodedColumn(self.data, self.cells)
        indexes, cells = pd.factorize(self.data)
        return CodedColumn(indexes, cells.tolist())


def _renumber(indexes: np.ndarray, n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells that some rows use, and the rows' indexes among just those."""
    if n_cells > _CELLS_A_ROW * len(indexes):
        # The added -1 sorts first whether or not a row is missing.
        used, renumbered = np.unique(np.append(indexes, -1), return_inverse=True)
        return used[1:], renumbered[:-1] - 1
    is_used = np.zeros(n_cells + 1, bool)  # the last place takes the -1 of missing rows
    is_used[indexes] = True
    used = np.flatnonzero(is_used[:-1])
    if len(used) == n_cells:
        return used, indexes
    new_indexes = np.append(np.cumsum(is_used[:-1]) - 1, -1)
    return used, new_indexes[indexes]


def _as_cell(value: object) -> Cell:
    """Any value as a float, if it is plainly a number, and otherwise as text."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        number = plain_number(value)
        if number is not None:
            return number
        return 0.0 if _SAS_ZERO_TEXT.fullmatch(value) else str(value)
    if isinstance(value, Real | np.bool_ | Decimal):
        return 0.0 if SAS_ZERO[0] < float(value) < SAS_ZERO[1] else float(value)
    return str(value)


def _with_true_zeros(values: np.ndarray) -> np.ndarray:
    """Floats, with 0 in place of what stands for it in a SAS transport file."""
    if len(values) == 1 and not SAS_ZERO[0] < values[0] < SAS_ZERO[1]:  # numpy is slow for a lone row
        return values
    is_zero = (values > SAS_ZERO[0]) & (values < SAS_ZERO[1])
    return np.where(is_zero, 0.0, values) if is_zero.any() else values


class Reader(Columns):
    """Reads some rows of a frame's columns. The rest, which are mostly other sources', cost nothing."""

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame)
        self.labels: Collection[str] = self.position.keys()
        self._whole: dict[str, Column] = {}  # with any cells still as pandas holds them

    def read(self, label: str, rows: Rows) -> Column:
        """Some rows of a column."""
        if self.holds_numbers(label):
            if label not in self._whole:
                self._whole[label] = Column(self.view(label))
            return Column(_with_true_zeros(self._whole[label].data[rows]))
        if label not in self._whole:
            cells = self.series(label).array[rows]
            if len(cells) < len(self.frame):
                return _factorize(cells, label).take(slice(None))
            self._whole[label] = _factorize(self.series(label).array, label)
        return self._whole[label].take(rows)


def _factorize(array: ExtensionArray, label: str) -> Column:
    if isinstance(array, pd.Categorical):
        return Column(array.codes.astype(np.intp), array.categories.to_numpy(object))
    if array.dtype.kind == "m":
        indexes, days = pd.factorize(pd.Series(array) / pd.Timedelta(days=1))
        return Column(indexes, [f"{day:.4f} days" for day in days])
    if array.dtype.kind == "M":
        dates = pd.DatetimeIndex(array).tz_localize(None).to_numpy(DATE_DTYPE)
        return Column(-np.asarray(array.isna(), np.intp), [_ANY_DATE], dates)
    try:
        indexes, cells = pd.factorize(np.asarray(array)) if is_object_dtype(array) else array.factorize()
    except (TypeError, NotImplementedError):
        raise ValueError(f"The column {label!r} holds lists or other nested cells.") from None
    return Column(indexes, np.asarray(cells, object).tolist())


def check_finite(values: np.ndarray, source: str, label: str) -> None:
    n_infinite = np.count_nonzero(np.isinf(values))
    if n_infinite:
        raise ValueError(
            f"The column {label!r} of source {source!r} holds infinity in {n_infinite} rows. "
            "Correct those cells or make them missing."
        )
