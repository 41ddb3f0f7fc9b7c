"""A table's cells before they have types, and what can be told of a whole column from its bytes."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
# A column: Arrow text with nulls for its empty cells, or a sheet's objects with None for them.
Cells: TypeAlias = pa.Array | np.ndarray
# A column that has its type: Arrow text, or an array of anything else.
Values: TypeAlias = pa.Array | np.ndarray

_PANDAS_TEXT = pd.Series([""]).dtype  # object before pandas 3


class Bytes(NamedTuple):
    """A column of text as one run of UTF-8."""

    data: np.ndarray
    bounds: np.ndarray  # where each cell starts, and then where the last one ends


def bytes_of(column: pa.Array) -> Bytes:
    """A view of a column's own memory."""
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1]
    start, end = bounds[0], bounds[-1]
    return Bytes(np.frombuffer(data or b"", np.uint8)[start:end], bounds - start if start else bounds)


def as_one_cell(column: pa.Array) -> pa.Array:
    """All of a column's text run together, which is far faster to search than its cells are."""
    data = bytes_of(column).data
    bounds = np.array([0, len(data)], np.int64)
    return pa.Array.from_buffers(TEXT, 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)])


def objects_of(column: Cells) -> np.ndarray:
    """The cells as Python's objects, with None for an empty one."""
    return column if isinstance(column, np.ndarray) else column.to_numpy(zero_copy_only=False)


def is_blank(column: Cells) -> np.ndarray:
    """Which cells are empty, or were cleared with the space bar."""
    if isinstance(column, np.ndarray):
        return pd.isna(column)
    return objects_of(pc.or_kleene(column.is_null(), pc.utf8_is_space(column)))


def blank_rows(columns: Iterable[Cells]) -> np.ndarray:
    """The rows in which every cell is empty. For most tables, the first column leaves none."""
    first, *others = columns
    rows = np.flatnonzero(is_blank(first))
    for column in others:
        if not len(rows):
            break
        rows = rows[is_blank(column.take(rows))]
    return rows


def is_among(column: Cells, texts: Iterable[str]) -> np.ndarray:
    """Which cells are one of these texts, but for any padding."""
    if isinstance(column, np.ndarray):
        return pd.Series(column, dtype=object).isin(list(texts)).to_numpy()
    return objects_of(pc.is_in(pc.utf8_trim_whitespace(column), pa.array(texts, TEXT)))


def without_rows(columns: dict[str, Cells], rows: Iterable[int]) -> dict[str, Cells]:
    """The columns without the rows at these positions."""
    kept = np.delete(np.arange(count_rows(columns)), list(rows))
    return {label: column.take(kept) for label, column in columns.items()}


def count_rows(columns: dict[str, Cells]) -> int:
    """How long each of the columns is."""
    return len(next(iter(columns.values())))


def as_frame(columns: dict[str, Values]) -> pd.DataFrame:
    """The table, with text in the form that pandas gives it by default."""
    return pd.DataFrame({label: _for_pandas(column) for label, column in columns.items()}, copy=False)


def _for_pandas(column: Values) -> np.ndarray | pd.api.extensions.ExtensionArray:
    if isinstance(column, np.ndarray):
        return column
    if isinstance(_PANDAS_TEXT, pd.StringDtype):
        return _PANDAS_TEXT.__from_arrow__(column)
    return np.where(objects_of(column.is_null()), np.nan, objects_of(column))
