"""The order in time of a flowsheet's columns or rows."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED = rf"(?ai:{'|'.join(_MONTHS)})[A-Za-z]{{0,6}}"
_IN_DIGITS = r"\d\d?/\d\d?(?:/\d{2,4})?|\d\d?[.-]\d\d?[.-]\d{2,4}|\d{4}-\d\d-\d\d"
_DATE = rf"{_IN_DIGITS}|{_NAMED} \d\d?|\d\d?[ -]{_NAMED}(?:-\d{{2,4}})?"
_CLOCK = r"(?:\d\d?:\d\d|[012]\d[0-5]\d)(?: ?[AaPp][Mm])?|\d\d? ?[AaPp][Mm]"
TIME = rf"(?:(?:{_DATE})(?: (?:{_CLOCK}))?|{_CLOCK})"

_PARTS = re.compile(rf"(?P<date>{_DATE})? ?(?P<clock>{_CLOCK})?")
_DIGITS = re.compile(r"\d+")

# Lengths of time, in minutes. A month need only be long enough to keep dates in order.
_HOUR = 60
_DAY = 24 * _HOUR
_MONTH = 31 * _DAY
_YEAR = len(_MONTHS) * _MONTH
_SEASON = 3 * _MONTH
_HOURS_ON_A_CLOCK = 12


def time_order(times: Sequence[str]) -> list[int]:
    """The positions of some matches of `TIME`, from the earliest to the latest.

    A flowsheet's times lie close together. That settles whether the day or the month comes first, and
    whether midnight or a new year lies between two of them.

    >>> time_order(["03/14", "03/13"]), time_order(["22:00", "02:00"]), time_order(["01/02", "12/30"])
    ([1, 0], [0, 1], [1, 0])
    """
    parts = [match.groups("") for match in map(_PARTS.fullmatch, times) if match]
    dates = [date for date, _ in parts]
    if any(dates) and not all(dates):
        return list(range(len(times)))
    readings = [_on_one_line(parts, day_first=day_first) for day_first in (False, True)]
    minutes = min(readings, key=lambda reading: max(reading) - min(reading))
    return sorted(range(len(times)), key=minutes.__getitem__)


def _on_one_line(parts: Sequence[Sequence[str]], *, day_first: bool) -> list[int]:
    """The minutes from the first time to each."""
    minutes = [_date_minutes(date, day_first=day_first) + _clock_minutes(clock) for date, clock in parts]
    steps = [later - earlier for earlier, later in pairwise(minutes)]
    has_years = all(len(_DIGITS.findall(date)) + bool(re.search(_NAMED, date)) > 2 for date, _ in parts)
    if not has_years:
        steps = _round_the_cycle(steps, _YEAR if parts[0][0] else _DAY)
    return list(accumulate(steps, initial=0))


def _round_the_cycle(steps: list[int], cycle: int) -> list[int]:
    """Each step the shorter way round. Times that are in order stay so, unless a new year is far likelier."""
    shorter = [cycle // 2 - (cycle // 2 - step) % cycle for step in steps]
    spans_new_year = cycle == _YEAR and abs(sum(shorter)) <= _SEASON
    return steps if all(step >= 0 for step in steps) and not spans_new_year else shorter


def _date_minutes(date: str, *, day_first: bool) -> int:
    if not date:
        return 0
    numbers = [int(number) for number in _DIGITS.findall(date)]
    if named := re.search(_NAMED, date):
        month = _MONTHS.index(named[0][: len("jan")].lower()) + 1
        day, year, *_ = *numbers, 0
    elif date[: len("2021")].isdecimal():
        year, month, day = numbers
    else:
        month, day, year, *_ = *numbers, 0
        if month > len(_MONTHS) or (day_first and day <= len(_MONTHS)):
            month, day = day, month
    return year * _YEAR + month * _MONTH + day * _DAY


def _clock_minutes(clock: str) -> int:
    if not clock:
        return 0
    digits = "".join(_DIGITS.findall(clock))
    hour, minute = (int(digits[:-2]), int(digits[-2:])) if len(digits) > 2 else (int(digits), 0)
    if clock[-1] in "Mm":
        hour = hour % _HOURS_ON_A_CLOCK + _HOURS_ON_A_CLOCK * (clock[-2] in "Pp")
    return hour * _HOUR + minute
