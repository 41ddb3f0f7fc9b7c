"""The people who were asked for, as a table with their sex, age and events."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from skmedtx._utils._events._column import EVENTS
from skmedtx._utils._events._lists import EventLists
from skmedtx.harmonize._events._attaching._cells import EventCells
from skmedtx.harmonize._events._attaching._gathering import Clocks, gather
from skmedtx.harmonize._events._attaching._keys import Keys
from skmedtx.harmonize._events._attaching._times import DAY, NO_TIME, Times, on_one_clock, read_times

# Where nothing says when a diagnosis was recorded, it counts from this long after its start. Nearly every
# stay is over by then, so a code given at discharge is not seen at admission.
DAYS_TO_BE_CODED = 30

_ROWS_IN_ERROR = 10
_DAYS_IN_YEAR = 365.25
_MIDDLE_OF_YEAR = 7  # July
_MIDDLE_OF_MONTH = 15
# A birth date that lacks its month or day is taken at the middle, and so is off by up to this many years.
_ERROR_WITHOUT_MONTH = 0.5
_ERROR_WITHOUT_DAY = 0.05
_LARGEST_RELATIVE_ERROR = 0.25  # an infant's age needs more than the year of birth


class Events(NamedTuple):
    """Some events that a reader found. The times are those of `attach_events`."""

    people: np.ndarray  # the key of each event's person
    cells: EventCells
    time: Times
    known: Times | None = None
    end: Times | None = None


def check_index_time(index_time: object) -> None:
    """Raise unless every person who is asked for has an id and a time."""
    if not isinstance(index_time, pd.Series) or index_time.index.nlevels > 1:
        raise TypeError("index_time must be a pandas Series of times, indexed by person id.")
    if index_time.empty:
        raise ValueError("index_time is empty, so it asks for nobody.")
    if index_time.index.hasnans:
        raise ValueError("index_time has rows with no person id in its index.")
    times = read_times(index_time, "index_time", None)
    if times.kind == "offsets":
        raise ValueError("index_time must hold dates or times, not durations.")
    n_missing = np.count_nonzero(times.microseconds == NO_TIME)
    if n_missing:
        raise ValueError(f"index_time is empty for {n_missing} people. Fill it in, or drop them.")


def check_all_found(keys: pd.Index, found: pd.Index, where: str) -> None:
    """Raise if someone who is asked for is not there. The error names no id."""
    n_absent = len(keys.difference(found))
    if n_absent:
        raise ValueError(
            f"{n_absent} of the {keys.nunique()} ids in index_time's index are not in {where}. "
            "Check that it is indexed by person, and not by visit or row number."
        )


def make_table(
    index_time: pd.Series, keys: pd.Index, people: pd.DataFrame, found: Iterable[Events]
) -> pd.DataFrame:
    """A row for each entry of `index_time`, whose people have these `keys`.

    `people` is indexed by key, and has "sex", and the "year", "month" and "day" of birth.
    """
    index_times = read_times(index_time, "index_time", None)
    of_rows, distinct = keys.factorize()
    lists = EventLists.empty(len(keys))
    for events in found:
        time = on_one_clock(events.time, index_times)
        known, end = (
            on_one_clock(each, index_times) if each else None for each in (events.known, events.end)
        )
        matched = Keys(of_rows, distinct.get_indexer(events.people).astype(np.int32), len(distinct))
        own = gather([events.cells], matched, Clocks(time, known, end))
        lists = lists.followed_by(own.without_unused_items())
    people = people.loc[keys]
    columns = {
        "sex": people["sex"].array,
        "age": _ages(people, index_times),
        "age_unit": "year",  # so that newborns' ages are not taken for days
        EVENTS: lists.to_column(),
    }
    return pd.DataFrame(columns, index_time.index.copy(), copy=False)


def _ages(people: pd.DataFrame, index_times: Times) -> np.ndarray:
    """Each person's age in years at their index time, unless their birth date is too rough to tell."""
    birth = people[["year", "month", "day"]].astype(float)
    has_month = birth["month"].notna().to_numpy()
    has_day = has_month & birth["day"].notna().to_numpy()
    birth["day"] = np.select([has_day, has_month], [birth["day"], _MIDDLE_OF_MONTH], 1)
    born = pd.to_datetime(birth.fillna({"month": _MIDDLE_OF_YEAR}), errors="coerce")
    then = index_times.microseconds.view("M8[us]")
    ages = (then - born.to_numpy("M8[us]")) / np.timedelta64(DAY, "us") / _DAYS_IN_YEAR

    error = np.select([has_day, has_month], [0.0, _ERROR_WITHOUT_DAY], _ERROR_WITHOUT_MONTH)
    unborn = np.flatnonzero(ages + error < -1 / _DAYS_IN_YEAR)  # a time zone can take away a day
    if len(unborn):
        raise ValueError(
            f"index_time is before the date of birth in {len(unborn)} rows, first at the positions "
            f"{unborn[:_ROWS_IN_ERROR].tolist()}. Correct those times, or drop those rows."
        )
    ages = ages.clip(0)
    return np.where(error <= _LARGEST_RELATIVE_ERROR * ages, ages, np.nan)
