"""A duration that is written like a time of day: "7:30" or "7:30:00"."""

import re
from collections.abc import Sequence

from skmedtx.clinical._parsing._digits import plain_characters
from skmedtx.clinical._parsing._numbers import NumberCell, read_number

HOURS, MINUTES, WITH_SECONDS = "h:mm", "m:ss", "h:mm:ss"
UNSURE, UNSURE_WITH_SECONDS = "x:xx", "x:xx:xx"  # in whatever unit the first number has
CLOCKS = (HOURS, MINUTES, WITH_SECONDS, UNSURE, UNSURE_WITH_SECONDS)

_UNIT_OF_TWO_NUMBERS = {HOURS: "h", MINUTES: "min"}
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?(\.\d+)?")
_SIXTY = 60


def clock_numbers(text: str) -> list[float]:
    """The two or three numbers of a cell such as "7:30", or else none."""
    match = _CLOCK.fullmatch(plain_characters(text).strip())
    if match is None:
        return []
    *whole, fraction = match.groups()
    numbers = [float(digits) for digits in whole if digits]
    numbers[-1] += float(fraction or 0)
    return numbers


def clock_amount(numbers: Sequence[float]) -> float:
    """A clock's numbers as one, in the unit of the first."""
    return sum(number / _SIXTY**place for place, number in enumerate(numbers))


def is_unsure(clock: str | None) -> bool:
    return clock in (UNSURE, UNSURE_WITH_SECONDS)


def read_duration(text: str, clock: str) -> NumberCell | None:
    """A cell of a column that is written as `clock`, unless it is on some other scale.

    >>> read_duration("7:30", "m:ss")
    NumberCell(values=(7.5,), unit='min', bound=False, decimal=None)
    """
    numbers = clock_numbers(text)
    if not numbers:
        number = None if is_unsure(clock) else read_number(text)
        return number if number and number.unit and len(number.values) == 1 else None
    amount = (clock_amount(numbers),)
    if is_unsure(clock):
        return NumberCell(amount) if len(numbers) == len(clock.split(":")) else None
    unit = _UNIT_OF_TWO_NUMBERS.get(clock) if len(numbers) == 2 else "h"
    return NumberCell(amount, unit) if unit else None
