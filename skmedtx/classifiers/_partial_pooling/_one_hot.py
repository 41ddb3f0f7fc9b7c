"""A harmonised table as an array: numbers as they are, and categories one-hot."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._cells import MISSING, Cells
from skmedtx._utils._tables import source_codes
from skmedtx.classifiers._common._categories import common_values
from skmedtx.clinical._schema import SOURCE

_SHARE_DIGITS = 6  # so that rounding in their sums does not rank fields that are recorded alike

# Each field's categories, or None for a number or a flag.
Levels = Mapping[str, list[str] | None]


def find_levels(frame: pd.DataFrame) -> Levels:
    """The levels of every column but `source`."""
    levels: dict[str, list[str] | None] = {}
    for name, dtype in frame.dtypes.items():
        if name == SOURCE:
            continue
        if pd.api.types.is_numeric_dtype(dtype) or frame[name].infer_objects().dtype.kind in "biuf":
            levels[name] = None
        else:
            levels[name] = common_values(frame[name])
    return levels


def column_names(levels: Levels) -> list[str]:
    """A label for each column of `one_hot`'s array, such as "age" or "sex_male"."""
    names = []
    for name, categories in levels.items():
        if categories is None:
            names.append(name)
        else:
            names.extend(f"{name}_{category}" for category in categories)
    return names


def column_fields(levels: Levels) -> np.ndarray:
    """The position of each column's field, for the columns of `one_hot`'s array."""
    widths = [1 if categories is None else len(categories) for categories in levels.values()]
    return np.repeat(np.arange(len(widths)), widths)


def one_hot(step: BaseEstimator, frame: pd.DataFrame, levels: Levels) -> np.ndarray:
    """The table as floats, with NaN in all of a field's columns where it is missing. Errors name `step`."""
    first_column, width = _lay_out(levels)
    numbers = np.empty((len(frame), width), order="F")
    cells = Cells(step, frame)

    numeric = [name for name, categories in levels.items() if categories is None]
    for span, block in cells.blocks(numeric):
        columns = [first_column[name] for name in numeric[span]]
        numbers.T[columns] = block

    for name, categories in levels.items():
        if categories is not None:
            codes = cells.lookup(name, categories)
            start = first_column[name]
            indicators = numbers[:, start : start + len(categories)]
            indicators[:] = codes[:, None] == np.arange(len(categories))
            indicators[codes == MISSING] = np.nan
    return numbers


def one_hot_columns(
    step: BaseEstimator, frame: pd.DataFrame, levels: Levels, columns: np.ndarray
) -> np.ndarray:
    """Some columns of `one_hot`'s array, in its order. The fields that have none of them are not read."""
    fields = column_fields(levels)
    if len(columns) == len(fields):
        return one_hot(step, frame, levels)
    names = list(levels)
    wanted = {names[field]: levels[names[field]] for field in fields[columns]}
    columns_read = np.flatnonzero(np.isin(fields, fields[columns]))
    return one_hot(step, frame, wanted)[:, columns_read.searchsorted(columns)]


def coverage(frame: pd.DataFrame, levels: Levels) -> np.ndarray:
    """For each column of `one_hot`'s array, the sum over the sources of the share of rows that have it."""
    sources, _ = source_codes(frame)
    row_shares = 1 / np.bincount(sources)[sources]
    shares = np.array([row_shares @ pd.notna(frame[name].array) for name in levels])
    return shares.round(_SHARE_DIGITS)[column_fields(levels)]


def _lay_out(levels: Levels) -> tuple[dict[str, int], int]:
    """Each field's first column in the array, and the array's width."""
    first_column = {}
    width = 0
    for name, categories in levels.items():
        first_column[name] = width
        width += 1 if categories is None else len(categories)
    return first_column, width
