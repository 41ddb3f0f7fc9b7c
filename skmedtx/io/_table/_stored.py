"""The type of a sheet's column, from how its cells are stored."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx.io._table._arrays import TEXT, Values
from skmedtx.io._table._cells import as_typed
from skmedtx.io._table._typed import whole_if_possible


def as_stored(cells: np.ndarray, *, keep_as_text: bool) -> Values:
    """Text, numbers, datetimes or durations if all of a column's cells are stored so, or else objects."""
    types = set(map(type, cells.tolist())) - {type(None)}
    if types == {str}:
        return pa.array(cells, TEXT)
    if not keep_as_text:
        if types <= {int, float}:
            return whole_if_possible(cells.astype(np.float64))
        if types <= {datetime.date, datetime.datetime}:
            return pd.DatetimeIndex(cells).to_numpy("datetime64[us]", copy=True)
        if datetime.timedelta in types and types <= {datetime.timedelta, datetime.time}:
            return pd.to_timedelta(list(map(_as_duration, cells))).to_numpy(copy=True)
    return np.array(list(map(as_typed, cells)), object)


def _as_duration(cell: datetime.timedelta | datetime.time | None) -> datetime.timedelta | None:
    """Among durations, one under a day may be stored as a time of day."""
    return pd.Timedelta(cell.isoformat()) if isinstance(cell, datetime.time) else cell
