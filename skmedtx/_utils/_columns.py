"""Reading and building a frame's columns, as cheaply for one row as for a million.

This is the only module that treats a small batch differently. Each call to pandas has a fixed cost, which
for a few rows outweighs the work. So a small batch is converted to numpy once, as a whole. A long table is
read a column at a time, which copies nothing.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import compress, filterfalse

import numpy as np
import pandas as pd

Rows = slice | np.ndarray  # positions in a table
NewColumns = Mapping[str, np.ndarray | pd.api.extensions.ExtensionArray]  # a numpy array holds floats

COPY_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3  # then a change to a frame can't reach another

_FEW_ROWS = 200  # up to here, converting the whole table is cheaper than a pandas call for each column
_MANY_COLUMNS = 50  # from here, a small batch repays the cost of putting its floats in one array
_DATE_KINDS = "mM"  # numpy's dtype kinds for durations and dates
_NUMBER_KINDS = "biuf"


class Columns:
    """A frame's columns as numpy arrays, which callers must not change."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.position: dict[str, int] = {label: i for i, label in enumerate(frame.columns.tolist())}
        self._series: dict[str, pd.Series] = {}
        self._views: dict[str, np.ndarray] = {}
        self._small_batch = _convert_whole(frame) if len(frame) <= _FEW_ROWS else None

    def __contains__(self, label: str) -> bool:
        return label in self.position

    @cached_property
    def dtypes(self) -> dict[str, np.dtype | pd.api.extensions.ExtensionDtype]:
        """Each column's dtype."""
        return dict(zip(self.position, self.frame.dtypes.tolist(), strict=True))

    def series(self, label: str) -> pd.Series:
        """A column as pandas holds it."""
        if label not in self._series:
            self._series[label] = self.frame[label]
        return self._series[label]

    def holds_numbers(self, label: str) -> bool:
        """Whether a column's dtype is a number or a boolean."""
        return self.dtypes[label].kind in _NUMBER_KINDS

    def spans(self, n_columns: int) -> Iterator[slice]:
        """How to split a list of columns for `floats`: all together in a small batch, or else one by one."""
        width = 1 if self._small_batch is None else max(n_columns, 1)
        return (slice(start, start + width) for start in range(0, n_columns, width))

    def floats(self, labels: Sequence[str]) -> np.ndarray:
        """The columns as floats, with a row for each. Text or dates raise ValueError or TypeError."""
        if self._small_batch is not None:
            return self._small_batch[[self.position[label] for label in labels]].astype(np.float64)
        if len(labels) == 1:
            return _as_floats(self.series(labels[0]))[None]
        return np.array([_as_floats(self.series(label)) for label in labels])

    def view(self, label: str) -> np.ndarray:
        """One column as floats. It is read-only if it is the frame's own memory, which `new_frame` shares."""
        if self._small_batch is not None:
            return self._small_batch[self.position[label]].astype(np.float64)
        if label not in self._views:
            column = self.series(label)
            if column.dtype != np.float64:
                return _as_floats(column)
            values = column.to_numpy()
            if not values.flags.contiguous:
                return values.copy()
            self._views[label] = values.view()
            self._views[label].flags.writeable = False
        return self._views[label]

    def shared_view(self, label: str) -> np.ndarray | None:
        """The `view` that was taken of a column, if `new_frame` can share it."""
        return self._views.get(label)

    def new_frame(self, columns: NewColumns) -> pd.DataFrame:
        """A frame with the same rows. A column that is still a `view` is copied only if either is changed."""
        if not self._views:
            return build_frame(columns, self.frame.index)
        viewed = {id(values): label for label, values in self._views.items()}
        shared: dict[str, object] = dict(columns)
        for name, values in columns.items():
            if id(values) in viewed:
                shared[name] = self.series(viewed[id(values)]) if COPY_ON_WRITE else values.copy()
        return pd.DataFrame(shared, index=self.frame.index, copy=False)

    def factorize(self, label: str) -> tuple[np.ndarray, list[str]]:
        """Each cell's index in a list of texts, or -1 if it is missing; and that list."""
        if self._small_batch is not None and self._small_batch.dtype == object:
            texts: dict[str, int] = {}
            cells = self._small_batch[self.position[label]]
            codes = [texts.setdefault(str(cell), len(texts)) if cell == cell else -1 for cell in cells]
            return np.array(codes, np.intp), list(texts)
        column = self.series(label).array
        if isinstance(column, pd.Categorical):
            return column.codes, [str(value) for value in column.categories]
        found, distinct = column.factorize()
        return found, [str(value) for value in distinct]

    def filled(self, labels: Sequence[str]) -> np.ndarray:
        """Which cells are not missing, with a row for each column."""
        if self._small_batch is not None:
            return pd.notna(self._small_batch[[self.position[label] for label in labels]])
        flags = np.empty((len(labels), len(self.frame)), bool)
        for own_flags, label in zip(flags, labels, strict=True):
            if self.dtypes[label].kind == "f":
                values = _as_floats(self.series(label))
                np.equal(values, values, out=own_flags)
            else:
                np.logical_not(np.asarray(self.series(label).array.isna()), out=own_flags)
        return flags

    def with_values(self, labels: Collection[str], rows: Rows) -> list[str]:
        """Those of the columns that are not wholly missing in the rows."""
        labels = list(labels)
        found: list[str] = []
        for span in self.spans(len(labels)):
            found += compress(labels[span], np.asarray(self.filled(labels[span])[:, rows].any(axis=1)))
        return found


def _convert_whole(frame: pd.DataFrame) -> np.ndarray | None:
    """The cells with a row for each column, and NaN for every kind of missing value."""
    cells = frame.to_numpy().T
    if cells.dtype.kind in _DATE_KINDS:
        return None  # numpy would turn these into floats without complaint
    if cells.dtype == object:
        return np.where(pd.isna(cells), np.nan, cells)
    return cells


def _as_floats(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in _DATE_KINDS:
        raise TypeError("Dates and durations are not numbers.")
    if column.dtype == np.float64:
        return column.to_numpy()
    return column.to_numpy(np.float64, copy=True, na_value=np.nan)


def has_numbers(values: np.ndarray) -> bool:
    """Whether any of one or more floats is not NaN. The first usually settles it."""
    return not math.isnan(values[0]) or not math.isnan(np.fmax.reduce(values))


@lru_cache(maxsize=4096)
def _category_dtype(categories: tuple[str, ...], ordered: bool) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(categories), ordered)


def categorical(codes: np.ndarray, categories: Iterable[str], ordered: bool = False) -> pd.Categorical:
    """A column of categories from their indexes, with -1 for a missing value."""
    dtype = _category_dtype(tuple(categories), ordered)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def without_columns(frame: pd.DataFrame, labels: Collection[str]) -> pd.DataFrame:
    """A frame without some of its columns."""
    if len(frame) > _FEW_ROWS:
        return frame.drop(columns=list(labels))  # it never copies, but is slow to look the labels up
    kept = [position for position, label in enumerate(frame.columns.tolist()) if label not in labels]
    return frame.take(kept, axis=1)


def build_frame(columns: NewColumns, index: pd.Index) -> pd.DataFrame:
    """A frame of new columns.

    A small batch with many columns keeps its floats in one array, since each later call to pandas takes
    time for every array that a frame holds.
    """
    if len(index) > _FEW_ROWS or len(columns) < _MANY_COLUMNS:
        return pd.DataFrame(columns, index=index, copy=False)
    others = {name: values for name, values in columns.items() if not isinstance(values, np.ndarray)}
    floats = [values for name, values in columns.items() if name not in others]
    matrix = np.array(floats).reshape(len(floats), len(index))
    frame = frame_around(matrix, others, columns)
    frame.index = index
    return frame


def frame_around(matrix: np.ndarray, others: Mapping[str, object], labels: Iterable[str]) -> pd.DataFrame:
    """A frame with the `labels`, of which all but the `others` are floats, and the rows of one `matrix`."""
    float_part = pd.DataFrame(matrix.T, copy=False)
    other_part = pd.DataFrame(dict(enumerate(others.values())), float_part.index, copy=False)
    positions, columns = _arrangement(tuple(labels), tuple(others))
    frame = pd.concat([float_part, other_part], axis=1, ignore_index=True).take(positions, axis=1)
    frame.columns = columns.copy()
    return frame


@lru_cache(maxsize=32)
def _arrangement(labels: tuple[str, ...], last: tuple[str, ...]) -> tuple[np.ndarray, pd.Index]:
    """Where each label is, if some are put `last`; and the labels as pandas holds them."""
    first = filterfalse(set(last).__contains__, labels)
    position = {label: i for i, label in enumerate((*first, *last))}
    return np.array([position[label] for label in labels]), pd.Index(list(labels))


def cell_text(cell: object) -> str:
    """A cell as text, in which 7.0 is "7": pandas makes a column's integers floats if one is missing."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return str(cell)
