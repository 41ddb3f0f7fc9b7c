"""Finding a table's events column, in any of the forms that pandas, polars, Dask and Parquet leave it in."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx._utils._columns import without_columns
from skmedtx._utils._events._lists import EVENT_TYPE, LONG_EVENT_TYPE, EventLists, concatenate

EVENTS = "events"  # the column's label

_COLUMN_TYPES = {tuple(each.names): pa.large_list(each) for each in (EVENT_TYPE, LONG_EVENT_TYPE)}
_LISTS = (list, tuple, np.ndarray)


def has_events(X: Any) -> bool:
    """Whether any input has events attached. A column of counts that is labelled "events" is not that."""
    if EVENTS not in getattr(X, "columns", ()):
        return False
    if isinstance(X, pd.DataFrame):
        return holds_events(X[EVENTS])
    return is_events_type(nw.from_native(X, eager_only=True)[EVENTS].head(0).to_arrow().type)


def holds_events(column: pd.Series) -> bool:
    """Whether a column's cells are lists of events."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return is_events_type(column.dtype.pyarrow_dtype)
    if column.dtype != object:
        return False
    has_lists = False
    for cell in column.dropna():
        if not isinstance(cell, _LISTS):
            return False
        if len(cell):
            return isinstance(cell[0], Mapping) and tuple(cell[0]) in _COLUMN_TYPES
        has_lists = True
    return has_lists


def is_events_type(arrow_type: pa.DataType) -> bool:
    """Whether an Arrow type is that of the events column, whatever the width of its offsets."""
    if not (pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type)):
        return False
    return pa.types.is_struct(arrow_type.value_type) and tuple(arrow_type.value_type.names) in _COLUMN_TYPES


def without_events(frame: pd.DataFrame) -> pd.DataFrame:
    """The table's other columns, which can be hashed and compared."""
    return without_columns(frame, [EVENTS]) if has_events(frame) else frame


def read_events(column: pd.Series) -> EventLists:
    """The events in a column that `holds_events`."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return EventLists.from_arrow(as_column_type(column.array.__arrow_array__()))
    cells = [list(cell) if isinstance(cell, _LISTS) else None for cell in column]
    is_long = any(len(cell[0]) == len(LONG_EVENT_TYPE) for cell in cells if cell)
    fields = LONG_EVENT_TYPE if is_long else EVENT_TYPE
    plain = pa.struct([field.with_type(pa.string()) if field.name == "item" else field for field in fields])
    return EventLists.from_arrow(as_column_type(pa.array(cells, pa.large_list(plain), from_pandas=True)))


def as_column_type(lists: Any) -> pa.ChunkedArray:
    """An Arrow array of events, in the type that `attach_events` gave it."""
    chunked = lists if isinstance(lists, pa.ChunkedArray) else pa.chunked_array([lists])
    own_type = _COLUMN_TYPES[tuple(chunked.type.value_type.names)]
    return chunked if chunked.type == own_type else chunked.cast(own_type)


def stack_events(frames: Mapping[str, pd.DataFrame]) -> pd.Series:
    """The events of each source's rows, end to end. A source that has none gets empty lists."""
    if len(frames) == 1:
        only = next(iter(frames.values()))[EVENTS]
        if getattr(only.dtype, "pyarrow_dtype", None) in _COLUMN_TYPES.values():
            return only.reset_index(drop=True)
    parts = []
    for source, frame in frames.items():
        if EVENTS in frame and not holds_events(frame[EVENTS]):
            raise ValueError(
                f"Source {source!r} has its own {EVENTS!r} column, and another source's attached events need "
                f"that label. Rename it: table.rename(columns={{{EVENTS!r}: 'n_events'}})."
            )
        parts.append(read_events(frame[EVENTS]) if EVENTS in frame else EventLists.empty(len(frame)))
    return pd.Series(concatenate(parts).to_column(), copy=False)


def to_pandas(frame: nw.DataFrame[Any]) -> pd.DataFrame:
    """A polars frame as pandas, in which events stay an Arrow column and don't become a dict each."""
    if EVENTS not in frame.columns or frame.schema[EVENTS] != nw.List:
        return frame.to_pandas()
    lists = frame[EVENTS].to_arrow()
    if not is_events_type(lists.type):
        return frame.to_pandas()
    converted = frame.with_columns(nw.lit(0).alias(EVENTS)).to_pandas()
    converted[EVENTS] = pd.arrays.ArrowExtensionArray(as_column_type(lists))
    return converted
