"""From a quantity as written to a value in the field's unit, or to the reason why it has none."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from skmedtx.clinical._field import Field
from skmedtx.clinical._units import conversion
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.text._notes._language._prose import prose
from skmedtx.text._notes._numbers._written_units import UNKNOWN_UNIT

WRONG_UNIT = "in a unit that the field can't have"
IMPOSSIBLE = "outside the possible range"

_DECISIVE = 20  # how many times likelier one unit must be than any other
_MISTYPED = 1000  # the same, for doubting a unit that is stated
_COMMON = 0.05  # the share from which a unit is common
_RARE = 0.01  # and that under which it is rare
_EXTREME = 0.005  # the likelihood under which a value is too odd to rule out another unit
_USUAL = 0.002  # the least likelihood of a value for which a stated unit is taken as misprinted
_POINT_AS_THOUSANDS = 0.02  # the prior of "1.250" meaning 1250
_WHOLE_COUNTS = 0.3  # the share of "/uL"; prose gives cell counts whole far more often than tables do
_SAME_VALUE = 0.01  # the relative difference within which two units agree
_OUT_OF_HABIT = ("mg/dL", "mEq/L")  # what is written for an ion, and what is meant

_Z_OF_95TH_CENTILE = 1.645
_DEGREES_OF_FREEDOM = 4  # of Student's t, whose heavy tails leave room for the very sick


class Reading(NamedTuple):
    value: float | None
    objection: str | None = None
    note: str = ""
    unit: str = ""  # that it was read in
    candidates: tuple[float, ...] = ()  # the values that it may have, if its unit is in doubt


class Expectation(NamedTuple):
    """What a field's numbers are like, before a number is seen."""

    shares: Mapping[str, float]  # of each unit
    typical: tuple[float, float, float] | None  # the 5th, 50th and 95th centiles
    cohorts: tuple[float, float] | None  # the lowest and highest median of an unusual group of patients


class _Option(NamedTuple):
    """One way to read a number."""

    weight: float
    value: float
    share: float
    unit: str


@lru_cache(maxsize=4096)
def usual_expectation(field: Field) -> Expectation:
    """What is expected of a field when nothing is known of the source or the patient."""
    shares = dict(prose(field).get("unstated") or field.units) or {str(field.unit): 1.0}
    if field.unit and conversion("1/uL", field):
        shares["1/uL"] = max(shares.get("1/uL", 0), _WHOLE_COUNTS)
    return Expectation(shares, field.typical, field.cohorts)


def likelihood(value: float, typical: tuple[float, float, float] | None) -> float:
    """A heavy-tailed density around the usual values, which is 1 at their median.

    It is on a log scale where they allow one.
    """
    if not typical:
        return 1.0
    low, middle, high = typical
    if low > 0 and value > 0:
        low, middle, high, value = map(math.log, (low, middle, high, value))
    spread = high - middle if value > middle else middle - low
    z = _Z_OF_95TH_CENTILE * (value - middle) / (spread or high - low or 1.0)
    return (1 + z**2 / _DEGREES_OF_FREEDOM) ** (-(_DEGREES_OF_FREEDOM + 1) / 2)


@lru_cache(maxsize=65536)
def convert(values: tuple[float, ...], units: tuple[str, ...], field: Field) -> Reading:
    """The one value that a number can be, in the stated unit or else in any that is used for the field."""
    if field.unit is None:
        return Reading(values[0], None if _is_possible(values[0], field) else IMPOSSIBLE)
    if not is_stated(units, field):
        return infer_unit(values, field, usual_expectation(field))
    options = _options(values, field, Expectation(dict.fromkeys(units, 1.0), field.typical, None))
    if not options:
        return Reading(None, WRONG_UNIT)
    possible = [option for option in options if _is_possible(option.value, field)]
    if not possible:
        meant = _misprint(values, units[0], field) if len(units) == 1 else None
        return meant or Reading(options[0].value, IMPOSSIBLE)
    return _unless_mistyped(max(possible), values, field)


def is_stated(units: tuple[str, ...], field: Field) -> bool:
    """Whether these units say which one is meant, as that of "101 degrees" does not."""
    return bool(units) and not (units == ("deg",) and conversion("degC", field))


def infer_unit(values: tuple[float, ...], field: Field, expected: Expectation) -> Reading:
    """The value of a number with no unit, if one unit is far likelier than all others."""
    options = _options(values, field, expected)
    if not options:
        return Reading(None, WRONG_UNIT)
    possible = [option for option in options if _is_possible(option.value, field)]
    if not possible:
        return Reading(options[0].value, IMPOSSIBLE)
    best = max(possible)
    rivals = [option for option in sorted(possible, reverse=True) if _is_rival(option, best, expected)]
    if rivals:
        doubt = f"no unit, and both {best.unit} and {rivals[0].unit} are plausible"
        return Reading(None, doubt, candidates=tuple(option.value for option in (best, *rivals)))
    return Reading(best.value, None, f"no unit, so read as {best.unit}", best.unit)


def _options(values: tuple[float, ...], field: Field, expected: Expectation) -> list[_Option]:
    options = []
    for unit, share in expected.shares.items():
        step = conversion(unit, field) if unit != UNKNOWN_UNIT else None
        if step is None:
            continue
        for written, prior in zip(values, (1.0, _POINT_AS_THOUSANDS), strict=False):
            value = float(f"{step(written):.12g}")  # without the dust of floating point
            weight = share * prior * likelihood(value, expected.typical)
            options.append(_Option(weight, value, share * prior, unit))
    return options


def _is_possible(value: float, field: Field) -> bool:
    return field.range is None or field.range[0] <= value <= field.range[1]


def _is_rival(other: _Option, best: _Option, expected: Expectation) -> bool:
    """Whether another reading is plausible enough to put the likeliest in doubt."""
    if math.isclose(other.value, best.value, rel_tol=_SAME_VALUE):
        return False
    if other.weight * _DECISIVE > best.weight:
        return True
    if best.share < _COMMON:
        return True
    plausibility = likelihood(best.value, expected.typical)
    if plausibility < _EXTREME:
        # A rare unit explains nothing if it makes the value odder still, as 10^2/uL does "WBC 0.8".
        return other.share >= _RARE or likelihood(other.value, expected.typical) >= plausibility
    in_some_cohort = bool(expected.cohorts and expected.cohorts[0] <= other.value <= expected.cohorts[1])
    return other.share >= _COMMON and in_some_cohort


def _unless_mistyped(stated: _Option, values: tuple[float, ...], field: Field) -> Reading:
    """The reading in a stated unit, unless that is a rare one in which the number makes no sense."""
    is_rare = "/" in stated.unit and bool(field.units) and field.units.get(stated.unit, 0) < _COMMON
    as_field_unit = likelihood(values[0], field.typical)
    if not is_rare or as_field_unit <= _MISTYPED * likelihood(stated.value, field.typical):
        return Reading(stated.value, unit=stated.unit)
    doubt = f"implausible in {stated.unit}, which may be a typo for {field.unit}"
    return Reading(stated.value, doubt, candidates=(values[0],))


def _misprint(values: tuple[float, ...], stated: str, field: Field) -> Reading | None:
    """The reading of a concentration that nobody can have, if one typo in its unit makes it a usual one."""
    if not _is_impossible_concentration(values[0], stated, field):
        return None
    if _fits_another_specimen(values[0], stated, field):
        return None
    unstated = convert(values, (), field)
    if unstated.objection or unstated.value is None or likelihood(unstated.value, field.typical) < _USUAL:
        return None
    for unit in field.units:
        step = conversion(unit, field)
        if step and _is_one_typo_apart(stated, unit) and math.isclose(step(values[0]), unstated.value):
            return Reading(unstated.value, None, f"impossible in {stated}, so read as {unit}")
    return None


def _is_impossible_concentration(value: float, unit: str, field: Field) -> bool:
    # It goes by the concept, since a schema's range may be narrower and a true extreme is no misprint.
    concept = vocabulary().get(field.concept or "")
    amount, _, volume = unit.partition("/")
    if concept is None or not amount.isalpha() or not volume.endswith("L"):
        return False
    step = conversion(unit, concept)
    return step is not None and not _is_possible(step(value), concept)


def _fits_another_specimen(value: float, unit: str, field: Field) -> bool:
    """Whether the reading could be right as written of another fluid, as "albumin 35 mg/L" is of urine."""
    others = filter(None, (vocabulary().get(f"{specimen}_{field.concept}") for specimen in ("urine", "csf")))
    steps = ((conversion(unit, other), other) for other in others if unit in other.units)
    return any(step and _is_possible(step(value), other) for step, other in steps)


def _is_one_typo_apart(stated: str, meant: str) -> bool:
    amount, _, volume = stated.partition("/")
    return meant.startswith(f"{amount}/") or meant.endswith(f"/{volume}") or (stated, meant) == _OUT_OF_HABIT
