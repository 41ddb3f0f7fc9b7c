"""One patient's contributions as lines of plain words, one for each measurement."""

from collections import defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import pandas as pd

from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._describe import counted, short_number
from skmedtx.harmonize._events._summaries._parameters import SUMMARIES

NOT_MEASURED = "not measured"
UNUSABLE = "no usable value in "  # a missing-value code, or an unreadable or impossible value

_LEAST_SHOWN = 0.0005  # of a risk; a smaller part would print as 0.0 points
_COUNTED_UNITS = ("year", "month", "week", "day", "hour")  # words, which take a plural
# The summaries whose origin names all the readings, and not just one.
_OF_ALL_READINGS = ("mean", "count", "slope")


class Reason(NamedTuple):
    """One line of an explanation."""

    what: str
    origin: str
    risk: float


class _Part(NamedTuple):
    """A row of the contributions."""

    field: str
    measurement: str
    value: object
    unit: str
    origin: str
    risk: float

    @property
    def summary(self) -> str:
        """Such as "max". It is empty for the plain field."""
        return self.field.removeprefix(self.measurement).removeprefix("_")


def reasons_of(contributions: pd.DataFrame, n_reasons: int) -> list[Reason]:
    """The largest parts and the source's, then the sum of the other values, and that of the missing ones."""
    groups = defaultdict(list)
    for row in contributions[list(_Part._fields)].to_numpy():
        part = _Part(*row)
        groups[part.measurement].append(part)

    reasons: list[Reason] = []
    other_values: list[Reason] = []
    other_missing: list[Reason] = []
    for parts in sorted(groups.values(), key=lambda parts: -abs(sum(part.risk for part in parts))):
        reason, has_room = _reason(parts), len(reasons) < n_reasons
        if parts[0].field == SOURCE:
            reasons += [reason] if reason.risk else []
        elif any(part.value is not None for part in parts):
            (reasons if has_room else other_values).append(reason)
        else:
            is_notable = reason.origin or abs(reason.risk) >= _LEAST_SHOWN
            (reasons if has_room and is_notable else other_missing).append(reason)
    return [*reasons, *_summed(other_values, "with a value"), *_summed(other_missing, "with no value")]


def _summed(rest: Sequence[Reason], what: str) -> list[Reason]:
    """One line for all these, if there are any."""
    total = sum(reason.risk for reason in rest)
    return [Reason(f"{counted(len(rest), 'other field')} {what}", "", total)] if rest else []


def _reason(parts: Sequence[_Part]) -> Reason:
    """The line for a field together with its summaries."""
    name, risk = parts[0].measurement, sum(part.risk for part in parts)
    if name == SOURCE:
        return Reason(
            "at an average source" if parts[0].value is None else f"at {parts[0].value!r}", "", risk
        )
    known = sorted((part for part in parts if part.value is not None), key=_place)
    if not known:
        unusable = [part.origin for part in parts if part.origin != NOT_MEASURED]
        if unusable:
            return Reason(f"{name} is missing", unusable[0], risk)
        return Reason(f"{name} was not measured", "", risk)

    first, *rest = known
    words = [f"{first.field} is {_in_words(first.value)}{_unit_in_words(first)}"]
    # A summary that only repeats the value says nothing more.
    words += [f"{part.summary} {_in_words(part.value)}" for part in rest if part.value != first.value]
    origins = [part.origin for part in known]
    if of_all := [part.origin for part in known if part.summary in _OF_ALL_READINGS]:
        origins = [first.origin, of_all[0]]
    return Reason(", ".join(words), "; ".join(dict.fromkeys(origins)), risk)


def _place(part: _Part) -> int:
    return SUMMARIES.index(part.summary) if part.summary in SUMMARIES else 0


def _unit_in_words(part: _Part) -> str:
    """A unit as it follows a number, so that its own digits don't run into that: "16/min", "9 x 10^9/L"."""
    if part.unit.startswith("1/"):
        return part.unit.removeprefix("1")
    if part.unit.startswith("10^"):
        return f" x {part.unit}"
    if part.unit in _COUNTED_UNITS and part.value != 1:
        return f" {part.unit}s"
    return f" {part.unit}".rstrip()


def _in_words(value: object) -> str:
    return short_number(float(value)) if isinstance(value, Real) else str(value)
