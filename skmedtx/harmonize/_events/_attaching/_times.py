"""A column of times as microseconds, with whatever could make two columns incomparable."""

import re
import warnings
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from skmedtx.clinical._parsing._missing import is_missing_marker
from skmedtx.exceptions import AmbiguousDataError

NO_TIME = np.iinfo(np.int64).min  # as numpy holds NaT
DAY = 86_400_000_000  # microseconds

_LONGEST_OFFSET = 1000 * 365 * DAY  # further from the origin, a number is in another unit than was stated
_LONGEST_MARKER = 7  # characters; a longer text, such as a date, needs no test for "NULL" or "unknown"
_DATE_LENGTH = len("2031-05-01")
_FORMATS_TRIED = 3  # in one column: a spreadsheet drops the time of day at midnight, or the seconds
_HAS_ZONE = r":\d\d(?:\.\d+)?\s*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_HAS_CLOCK = r"\d:\d|\dT\d"
_AT_MIDNIGHT = r"[ T]0?0:00(?::00(?:\.0+)?)?(?![\d:.])"
_PARTIAL_DATE = r"\d{4}(?:-\d\d)?"  # a year, or a month
_CLOCK_WORDS = ("now", "today")  # pandas reads these, in any format, as the time at which it runs


@dataclass(frozen=True, eq=False)
class Times:
    """Instants, or else offsets from some origin. Zoned instants are in UTC, but bare dates have no zone."""

    microseconds: np.ndarray  # NO_TIME where there is none
    kind: Literal["dates and times", "offsets"]
    zone: tzinfo | None = None
    is_date: np.ndarray | bool = False  # for each time, or for all: it names a day and no time of that day

    @property
    def is_naive(self) -> bool:
        """Whether it has times of day in no stated zone."""
        return self.zone is None and not np.all(self.is_date | (self.microseconds == NO_TIME))

    def at_days_end(self) -> "Times":
        """With each bare date as the last microsecond of its day."""
        if not np.any(self.is_date):
            return self
        is_moved = self.is_date & (self.microseconds != NO_TIME)
        return replace(self, microseconds=self.microseconds + is_moved * (DAY - 1))

    def with_dates_in(self, zone: tzinfo | None) -> "Times":
        """With each bare date taken to be in a zone, so that all are in UTC."""
        if zone is None or not np.any(self.is_date):
            return self
        local = pd.DatetimeIndex(self.microseconds.view("M8[us]"))
        zoned = local.tz_localize(zone, ambiguous=np.zeros(len(local), bool), nonexistent="shift_forward")
        return replace(self, microseconds=np.where(self.is_date, zoned.asi8, self.microseconds))


class Clock(NamedTuple):
    """Events' times, and the rows' index times to subtract from them, in microseconds."""

    events: np.ndarray
    rows: np.ndarray | None = None  # None if the events' times are offsets already


def read_times(column: pd.Series, where: str, time_unit: str | None) -> Times:
    """Read datetimes, dates, text, durations, or numbers in `time_unit`. Errors call the column `where`."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.dtype.categories.dtype if column.notna().all() else object)
    if column.dtype == object:
        column = column.infer_objects()
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind in "mM":
        column = column.array.__arrow_array__().to_pandas(date_as_object=False)
    kind = column.dtype.kind
    if kind == "M":
        return _from_datetimes(pd.DatetimeIndex(column).as_unit("us"))
    if kind == "m":
        return Times(pd.TimedeltaIndex(column).as_unit("us").asi8, "offsets")
    if kind in "iuf":
        return _from_numbers(column, where, time_unit)
    plain = _plain_iso(column) if time_unit is None else None
    if plain is not None:
        return plain
    codes, distinct = pd.factorize(column)
    texts = pd.Series(distinct).astype(str).str.strip()
    short = texts[texts.str.len() <= _LONGEST_MARKER]
    texts[[position for position, text in short.items() if not text or is_missing_marker(text)]] = None
    times = _from_texts(texts, where, time_unit)
    is_date = times.is_date
    if isinstance(is_date, np.ndarray):
        is_date = np.append(is_date, False)[codes]
    return replace(times, microseconds=np.append(times.microseconds, NO_TIME)[codes], is_date=is_date)


def _plain_iso(column: pd.Series) -> Times | None:
    """The usual export, which Arrow reads at once: ISO 8601 dates and times.

    Other text takes the slower way, as does text with offsets from UTC that could be local midnights.
    """
    try:
        texts = pa.array(column, pa.large_string(), from_pandas=True)
        is_date = pc.less_equal(pc.binary_length(texts), _DATE_LENGTH).fill_null(False)
        if not pc.any(is_date).as_py():
            return _from_iso(texts)
        dates = _from_iso(pc.if_else(is_date, texts, None))
        others = _from_iso(pc.if_else(is_date, None, texts))
    except (pa.ArrowException, TypeError):
        return None
    if dates is None or others is None:
        return None
    flags = is_date.to_numpy(zero_copy_only=False)
    microseconds = np.where(flags, dates.microseconds, others.microseconds)
    return replace(others, microseconds=microseconds, is_date=others.is_date or flags)


def _from_iso(texts: pa.Array | pa.ChunkedArray) -> Times | None:
    """Texts that all have a zone, or that all lack one."""
    first = pc.first(texts).as_py()
    has_zone = first is not None and re.search(_HAS_ZONE, first)
    if has_zone and "00:00" in first and pc.all(pc.match_substring_regex(texts, "[ T]00:00")).as_py():
        return None
    stamps = texts.cast(pa.timestamp("us", "UTC" if has_zone else None))
    microseconds = stamps.cast(pa.int64()).fill_null(NO_TIME).to_numpy()
    return Times(microseconds, "dates and times", UTC if has_zone else None, _are_all_midnight(microseconds))


def _from_datetimes(stamps: pd.DatetimeIndex) -> Times:
    """A column whose times are all midnight holds dates."""
    local = stamps.tz_localize(None).asi8
    if _are_all_midnight(local):
        return Times(local, "dates and times", stamps.tz, is_date=True)
    return Times(stamps.asi8, "dates and times", stamps.tz)


def _are_all_midnight(local: np.ndarray) -> bool:
    # The first few usually settle it.
    return all(((part % DAY == 0) | (part == NO_TIME)).all() for part in (local[:100], local))


def _from_numbers(column: pd.Series, where: str, time_unit: str | None) -> Times:
    if time_unit is None:
        if column.isna().all():
            return Times(np.full(len(column), NO_TIME), "dates and times")
        raise ValueError(f"{where} holds numbers. Say what they count, such as time_unit='min' or 'h'.")
    scale = _microseconds_in(time_unit)
    if column.count() and max(-float(column.min()), float(column.max())) * scale > _LONGEST_OFFSET:
        raise ValueError(f"{where} spans over a thousand years with time_unit={time_unit!r}. Check the unit.")
    if column.dtype.kind in "iu" and not column.hasnans:
        return Times(column.to_numpy(np.int64) * scale, "offsets")
    scaled = np.rint(column.to_numpy(np.float64, na_value=np.nan) * scale)
    return Times(np.nan_to_num(scaled, copy=False, nan=NO_TIME).astype(np.int64), "offsets")


def _microseconds_in(time_unit: str) -> int:
    try:
        length = pd.Timedelta(1, {"d": "D", "H": "h"}.get(time_unit, time_unit))
    except (TypeError, ValueError):
        length = pd.Timedelta(0)
    if length < pd.Timedelta(1, "us"):
        raise ValueError(f"time_unit must be 'ms', 's', 'min', 'h', 'D' or 'W', not {time_unit!r}.")
    return length // pd.Timedelta(1, "us")


def _from_texts(texts: pd.Series, where: str, time_unit: str | None) -> Times:
    """Read distinct texts. None is quoted in an error, as a date can identify a patient."""
    is_filled = texts.notna()
    if time_unit is not None:
        numbers = pd.to_numeric(texts, errors="coerce")
        if numbers.count() == is_filled.sum():
            return _from_numbers(numbers, where, time_unit)
    has_clock = texts.str.contains(_HAS_CLOCK, na=False)
    has_zone = texts.str.contains(_HAS_ZONE, na=False)
    if has_zone.any() and (has_clock & ~has_zone).any():
        raise ValueError(f"{where} has times with a time zone beside times with none. Give all of them one.")
    if texts.str.fullmatch(_PARTIAL_DATE, na=False).any():
        raise ValueError(f"{where} has years or months with no day. Complete those dates, or drop them.")
    zone = UTC if has_zone.any() else None
    microseconds = _parse(texts, where)
    if texts[has_clock].str.contains(_AT_MIDNIGHT).all() or (
        zone is None and _are_all_midnight(microseconds)
    ):
        return Times(microseconds, "dates and times", zone, is_date=True)
    is_date = (is_filled & ~has_clock).to_numpy(bool)
    return Times(microseconds, "dates and times", zone, is_date if is_date.any() else False)


def _parse(texts: pd.Series, where: str) -> np.ndarray:
    """ISO 8601, or else a form in which only one order of day and month makes every text a date."""
    n_filled = texts.count()
    iso = _parse_as(texts, "ISO8601")
    if np.count_nonzero(iso != NO_TIME) == n_filled:
        return iso
    attempts = [_parse_in_order(texts, iso, day_first) for day_first in (True, False)]
    n_unread = [n_filled - np.count_nonzero(attempt != NO_TIME) for attempt in attempts]
    if min(n_unread):
        raise ValueError(
            f"{where} has {min(n_unread)} different cells that can't be read as a date and time. Convert it "
            "with pandas.to_datetime(..., format=...), or give time_unit if it holds numbers."
        )
    if not max(n_unread) and not np.array_equal(attempts[0], attempts[1]):
        raise AmbiguousDataError(
            f"{where} has dates such as 03/04/2020, which can be read day first or month first. "
            "Convert it with pandas.to_datetime(..., dayfirst=...)."
        )
    return attempts[int(np.argmin(n_unread))]


def _parse_in_order(texts: pd.Series, parsed: np.ndarray, day_first: bool) -> np.ndarray:
    """Add to the `parsed` times those of the other texts, read with the day or the month first."""
    parsed = parsed.copy()
    for _ in range(_FORMATS_TRIED):
        is_left = (parsed == NO_TIME) & texts.notna().to_numpy()
        form = _guess_format(texts[is_left].iloc[0], day_first) if is_left.any() else None
        if form is None:
            break
        parsed[is_left] = _parse_as(texts[is_left], form)
    return parsed


def _guess_format(text: str, day_first: bool) -> str | None:
    with warnings.catch_warnings(action="ignore"):  # pandas warns if it has to take the other order
        form = guess_datetime_format(text, dayfirst=day_first and not text[:4].isdigit())
    if form is None or "%d" not in form or "%Y" not in form:
        return None
    is_either_way = "%m" in form and not form.startswith("%Y")
    if is_either_way and (form.index("%d") < form.index("%m")) != day_first:
        return None
    return form


def _parse_as(texts: pd.Series, form: str) -> np.ndarray:
    texts = texts.mask(texts.isin(_CLOCK_WORDS))
    return pd.DatetimeIndex(pd.to_datetime(texts, format=form, errors="coerce", utc=True)).as_unit("us").asi8


def on_one_clock(times: Times, index_times: Times | None) -> Clock:
    """The events' times and the rows' index times, such that one can be subtracted from the other."""
    if (times.microseconds == NO_TIME).all():
        return Clock(times.microseconds)
    if index_times is None:
        if times.kind != "offsets":
            raise ValueError(
                "The events have dates and times, so each row needs one to measure them from. "
                "Name the table's column as index_time, such as the time of admission."
            )
        return Clock(times.microseconds)
    if times.kind != index_times.kind:
        raise ValueError(
            f"time holds {times.kind}, and index_time holds {index_times.kind}. Give both in one way, or "
            "leave index_time out if the events' times are already offsets from it."
        )
    zone = index_times.zone or times.zone
    if zone is not None and (times.is_naive or index_times.is_naive):
        zoned, naive = ("index_time", "time") if times.is_naive else ("time", "index_time")
        raise ValueError(
            f"{zoned} has a time zone and {naive} has none, so they could be hours apart. "
            f"State the zone of {naive} with Series.dt.tz_localize."
        )
    return Clock(
        times.at_days_end().with_dates_in(times.zone or zone).microseconds,
        index_times.with_dates_in(zone).microseconds,
    )
