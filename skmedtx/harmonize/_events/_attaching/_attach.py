"""Giving each row of a table its own events."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from skmedtx._utils._events._column import EVENTS, holds_events, read_events
from skmedtx._utils._events._lists import EventLists
from skmedtx._utils._tables import as_frame, is_frame
from skmedtx.harmonize._events._attaching._cells import Layout, read_cells
from skmedtx.harmonize._events._attaching._gathering import Clocks, gather
from skmedtx.harmonize._events._attaching._keys import match_keys
from skmedtx.harmonize._events._attaching._times import NO_TIME, Clock, Times, on_one_clock, read_times
from skmedtx.harmonize._overrides import did_you_mean

_N_STAGES = 4  # keys, times, cells, and gathering each row's
_PROGRESS_DELAY = 3  # seconds


def attach_events(
    table: Any,
    events: Any,
    *,
    on: str | Sequence[str],
    time: str | None,
    index_time: str | None = None,
    time_unit: str | None = None,
    item: str | None = None,
    value: str | None = None,
    unit: str | None = None,
    specimen: str | None = None,
    code: str | None = None,
    system: str | None = None,
    text: str | None = None,
    known_time: str | None = None,
    end_time: str | None = None,
) -> Any:
    """Give each row of a table its own timed events, in one ``events`` column.

    Call it once for each table of events. The harmonising steps then treat each item as they do a column,
    and :class:`EventSummarizer` reduces the readings in a window to one row. Events that belong to no row,
    or have no time or no item, are left out and counted in a warning.

    Parameters
    ----------
    table : DataFrame
        pandas or polars, with a row for each patient or stay.
    events : DataFrame
        pandas or polars, with a line for each event.
    on : str or list of str
        The key in both tables: a column, or a level of the index. One key may match several rows.
    time : str or None
        The events' column of datetimes, ISO text, durations, or numbers in ``time_unit``. A bare date
        counts as that day's end, and a column whose times are all midnight holds dates. None states that
        the events were known at the index time, which discharge diagnoses are not.
    index_time : str, default=None
        The table's column of the times that windows are measured from. A bare date counts as that day's
        start. Leave it out if ``time`` holds offsets from it.
    time_unit : {"ms", "s", "min", "h", "D", "W"}, default=None
        What times that are numbers count.
    item, code : str, default=None
        The columns that say what was measured: by label, by standard code, or both. With neither, and no
        ``value`` or ``text``, the table is wide: each of its other columns is an item.
    value : str, default=None
        The column of numbers or answers. With none, each event is a fact, such as a diagnosis.
    unit, specimen : str, default=None
        The columns of each value's unit, and of what it was measured in, such as blood or urine.
    system : str, default=None
        The codes' system: "loinc", "icd9", "icd10", "snomed", "atc" or "omop". Or a column that names it.
    text : str, default=None
        The column of dated notes. What :class:`NoteParser` reads from one becomes events at its time.
    known_time : str, default=None
        The events' column of when each was reported or charted, written as ``time`` is. No window that
        ends before then sees it.
    end_time : str, default=None
        The events' column of when each course of a medicine ended. It then counts in any window that it
        overlaps, and not only in one in which it started. A course with no end is still running.

    Returns
    -------
    DataFrame
        A copy of ``table``, of the same kind. Each cell of its ``events`` column is a list of the row's
        events, with their times as offsets from its index time.

    Examples
    --------
    >>> stays = pd.DataFrame({"stay": [1, 2], "admitted": ["2031-05-01 08:00", "2031-05-03 22:30"]})
    >>> labs = pd.DataFrame({"stay": [1, 1], "taken": ["2031-05-01 09:00", "2031-05-02 07:00"]})
    >>> labs = labs.assign(test="Sodium", result=[131, 136])
    >>> table = attach_events(
    ...     stays, labs, on="stay", index_time="admitted", time="taken", item="test", value="result"
    ... )
    >>> table["events"].list.len().tolist()
    [2, 0]
    """
    rows, lines = _as_table(table, "table"), _as_table(events, "events")
    on = [on] if isinstance(on, str) else list(on)
    layout = Layout(item, value, unit, specimen, code, system, text)
    _check_layout(layout, lines)
    _check_columns(rows, "the table", on, index_time=index_time)
    _check_columns(lines, "the events", on, time=time, known_time=known_time, end_time=end_time)
    _check_times(layout, time, known_time, end_time)
    earlier = _earlier_events(rows)

    with tqdm(desc="Attaching events", total=_N_STAGES, delay=_PROGRESS_DELAY, leave=False) as progress:
        keys = match_keys(rows, lines, on)
        progress.update()
        if time is None:
            clocks = Clocks(Clock(np.zeros(len(lines), np.int64)))
        else:
            index_times = _read_index_times(rows, index_time, time_unit)
            read = partial(_read_clock, lines, index_times=index_times, time_unit=time_unit)
            clocks = Clocks(
                read(time),
                known=read(known_time) if known_time else None,
                end=read(end_time) if end_time else None,
                runs_without_end=bool(end_time),
            )
        progress.update()
        reserved = [*on, *filter(None, [time, index_time, known_time])]
        parts = list(read_cells(lines, layout, reserved))
        progress.update()
        lists = gather(parts, keys, clocks)
    return _with_column(table, earlier.followed_by(lists).to_column())


def _as_table(table: Any, name: str) -> pd.DataFrame:
    if not is_frame(table):
        raise TypeError(f"{name} must be a pandas or polars DataFrame, not a {type(table).__name__}.")
    return as_frame(table, f"The {name} argument")


def _check_columns(frame: pd.DataFrame, where: str, on: Sequence[str] = (), **named: str | None) -> None:
    keys = [("on", label) for label in on if label not in frame.index.names]
    for argument, label in (*keys, *named.items()):
        if label is None:
            continue
        if not isinstance(label, str):
            raise TypeError(f"{argument} must be the label of a column, not a {type(label).__name__}.")
        if label not in frame:
            raise ValueError(f"{argument}={label!r} is no column of {where}.{did_you_mean(label, frame)}")


def _check_layout(layout: Layout, lines: pd.DataFrame) -> None:
    columns = {name: label for name, label in vars(layout).items() if name != "system"}
    _check_columns(lines, "the events", **columns)
    given = [name for name, label in vars(layout).items() if label is not None]
    if "text" in given and len(given) > 1:
        raise ValueError(f"Dated notes take text alone, not {given}. Attach other events in another call.")
    if "system" in given and "code" not in given:
        raise ValueError("system says what the codes are, so it needs code, the column that has them.")
    if "value" not in given and not {"unit", "specimen"}.isdisjoint(given):
        raise ValueError("unit and specimen describe values, so they need value, the column that has them.")


def _check_times(layout: Layout, time: str | None, known_time: str | None, end_time: str | None) -> None:
    if time is None and (known_time or end_time):
        raise ValueError("known_time and end_time need time, the column of when each event happened.")
    if end_time and (layout.value or not layout.is_long):
        raise ValueError("end_time is for facts such as prescriptions. Give item or code, and no value.")


def _earlier_events(rows: pd.DataFrame) -> EventLists:
    if EVENTS not in rows:
        return EventLists.empty(len(rows))
    if not holds_events(rows[EVENTS]):
        raise ValueError(
            f"The table has its own {EVENTS!r} column, and attach_events needs that label. "
            f"Rename it: table.rename(columns={{{EVENTS!r}: 'n_events'}})."
        )
    return read_events(rows[EVENTS])


def _read_index_times(rows: pd.DataFrame, index_time: str | None, time_unit: str | None) -> Times | None:
    if index_time is None:
        return None
    index_times = read_times(rows[index_time], f"The table's index_time {index_time!r}", time_unit)
    n_missing = np.count_nonzero(index_times.microseconds == NO_TIME)
    if n_missing:
        raise ValueError(
            f"The table's index_time {index_time!r} is empty in {n_missing} rows, so nothing says which "
            "of their events came too late. Fill it in, or drop those rows."
        )
    return index_times


def _read_clock(lines: pd.DataFrame, label: str, index_times: Times | None, time_unit: str | None) -> Clock:
    return on_one_clock(read_times(lines[label], f"The events' time {label!r}", time_unit), index_times)


def _with_column(table: Any, column: pd.arrays.ArrowExtensionArray) -> Any:
    """A copy of the caller's table, of the same kind, with the events column."""
    if isinstance(table, pd.DataFrame):
        return table.assign(**{EVENTS: pd.Series(column, table.index, copy=False)})
    frame = nw.from_native(table, eager_only=True)
    events = nw.from_arrow(pa.table({EVENTS: column.__arrow_array__()}), backend=frame.implementation)
    return frame.with_columns(events[EVENTS]).to_native()
