"""A column's candidate units, each with what the column would look like if it were in that unit."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility._typical import Z_95, bell, possible_range
from skmedtx.clinical._plausibility._usual import UsualUnit, is_common, misreading, to_field_unit, usual_units
from skmedtx.clinical._units import UNCHANGED, conversion

_CENTILES = (0.05, 0.5, 0.95)  # those that the vocabulary gives for typical patients
_NO_UNIT = UsualUnit("", 1.0, UNCHANGED)

# A plausible column has most values within the range, and a median not far past any real cohort's.
_MIN_POSSIBLE_SHARE = 0.6
_MAX_BEYOND_COHORTS = 1.5  # standard deviations

# When one column is taken to mix two units:
_FAR_APART = 5.5  # standard deviations between the units, so that each value shows which it is in
_MIN_RATIO = 1.8  # of high values to low ones; F and C, the closest pair that is mixed, differ by more
_MIN_CLUSTER_SHARE = 0.02  # fewer values in the second unit are typos
_MIN_SEPARATED_SHARE = 0.97  # nearly every value is clearly in one unit or the other
_MAX_CLUSTER_DISTANCE = 2  # standard deviations between the converted clusters, which are of one cohort

# The likeness of a column to a concept falls as a bell curve does, with these widths:
_MEDIAN_WIDTH = 1.3  # for the z-score of its median
_SPREAD_WIDTH = 0.7  # for the logarithm of its spread
_UNUSUAL_SPREAD_WIDTH = 1.2  # the same in an unusual cohort, whose spread is unusual too
_UNUSUAL_MEDIAN_MISFIT = 1.6  # the most that is held against a median which some real cohort has
_MIN_SPREAD = 1e-3  # a constant column's spread is 0, which has no logarithm
_LIKENESS_BY_RANGE = 0.55  # for a concept with no typical values, where only the range can speak
_IMPOSSIBLE_POWER = 8  # a column with 8% of its values impossible is half as like
_RARITY_POWER = 0.2  # a unit that is 30 times rarer than the commonest is half as like


class UnitCandidate(NamedTuple):
    """A column, supposing that it is in one unit, or in two that are far apart."""

    units: tuple[str, ...]
    share: float  # of tables that use the unit
    possible_share: float  # of the column's values that are then within the field's range
    median: float  # of those values, in the field's unit
    z: float  # of that median among typical patients
    spread: float  # as a multiple of typical patients'
    low: float  # the 5th centile, in the field's unit
    high: float  # the 95th

    @property
    def unit(self) -> str | tuple[str, ...]:
        """Its one unit, or both."""
        return self.units[0] if len(self.units) == 1 else self.units


def unit_candidates(grid: np.ndarray, field: Field, unit: str | None = None) -> list[UnitCandidate]:
    """Each unit, or pair of units, in which some of a column's values are possible.

    `grid` is the column's values or its quantiles, sorted. A stated `unit` is the only one tried.
    """
    low, high = possible_range(field)
    candidates, common_units = [], []
    for usual in _units_to_try(field, unit):
        values = usual.convert(grid)
        possible = values[values.searchsorted(low) : values.searchsorted(high, "right")]
        if not len(possible):
            continue
        candidates.append(_describe(possible, len(grid), field, (usual.unit,), usual.share))
        if is_common(usual):
            common_units.append(usual)
    for first, second in itertools.combinations(common_units, 2):
        mixture = _mixture(grid, field, first, second)
        if mixture is not None:
            candidates.append(mixture)
    return candidates


def beyond_cohorts(candidate: UnitCandidate, field: Field) -> float:
    """How far the median is beyond that of any real cohort, in typical standard deviations."""
    if not (field.cohorts and field.typical):
        return 0.0
    lowest, highest = map(bell(field).z_score, field.cohorts)
    return max(lowest - candidate.z, candidate.z - highest, 0.0)


def is_plausible(candidate: UnitCandidate, field: Field) -> bool:
    """Whether some real cohort, however unusual, could have these values."""
    mostly_possible = candidate.possible_share >= _MIN_POSSIBLE_SHARE
    return mostly_possible and beyond_cohorts(candidate, field) < _MAX_BEYOND_COHORTS


def is_real_median(median: float, field: Field, slack: float = _MAX_BEYOND_COHORTS) -> bool:
    """Whether a cohort could have the median: at most `slack` standard deviations past those on record."""
    low, high = possible_range(field)
    if not low <= median <= high:
        return False
    if not (field.cohorts and field.typical):
        return True
    lowest, highest = map(bell(field).z_score, field.cohorts)
    return lowest - slack <= bell(field).z_score(median) <= highest + slack


def likeness(candidates: list[UnitCandidate], field: Field, any_cohort: bool) -> float:
    """From 0 to 1: how much a column looks like the field, in its best unit.

    With `any_cohort`, little is held against values that only an unusual cohort would have.
    """
    commonest = max((usual.share for usual in usual_units(field)), default=1.0)
    best = 0.0
    for candidate in candidates:
        shape = _shape_likeness(candidate, field, any_cohort)
        possibility = candidate.possible_share**_IMPOSSIBLE_POWER
        commonness = min(candidate.share / commonest, 1) ** _RARITY_POWER
        best = max(best, shape * possibility * commonness)
    return best


def _shape_likeness(candidate: UnitCandidate, field: Field, any_cohort: bool) -> float:
    """From 0 to 1: how near the median and the spread are to those of typical patients."""
    if not field.typical:
        return _LIKENESS_BY_RANGE
    median_misfit = (candidate.z / _MEDIAN_WIDTH) ** 2
    spread_width = _SPREAD_WIDTH
    if any_cohort and median_misfit > _UNUSUAL_MEDIAN_MISFIT:
        if field.cohorts and not beyond_cohorts(candidate, field):
            median_misfit, spread_width = _UNUSUAL_MEDIAN_MISFIT, _UNUSUAL_SPREAD_WIDTH
    spread_misfit = (math.log(max(candidate.spread, _MIN_SPREAD)) / spread_width) ** 2
    return math.exp(-(median_misfit + spread_misfit) / 2)


def _units_to_try(field: Field, stated: str | None) -> tuple[UsualUnit, ...]:
    if stated:
        convert = conversion(stated, field)
        if convert is not None:
            return (UsualUnit(stated, 1.0, convert),)
    return usual_units(field) or (_NO_UNIT,)


def _describe(
    possible: np.ndarray, n_values: int, field: Field, units: tuple[str, ...], share: float
) -> UnitCandidate:
    """The candidate under which the `possible` values, sorted and converted, remain of `n_values`."""
    low, median, high = (float(possible[int(len(possible) * level)]) for level in _CENTILES)
    z, spread = 0.0, 1.0
    if field.typical:
        z_score = bell(field).z_score
        z = z_score(median)
        spread = (z_score(high) - z_score(low)) / (2 * Z_95)
    return UnitCandidate(units, share, len(possible) / n_values, median, z, spread, low, high)


def _mixture(grid: np.ndarray, field: Field, first: UsualUnit, second: UsualUnit) -> UnitCandidate | None:
    """The candidate in two units, if the values fall in two clusters that convert to the same patients."""
    if not _far_apart(field, first, second) or grid[-2] < _MIN_RATIO * grid[1]:
        return None
    units = (first.unit, second.unit)
    converted = to_field_unit(grid, units, field)
    clusters = {usual: np.sort(converted[converted == usual.convert(grid)]) for usual in (first, second)}
    minor, major = sorted(clusters, key=lambda usual: len(clusters[usual]))
    if len(clusters[minor]) < _MIN_CLUSTER_SHARE * len(grid):
        return None
    separated = np.sort(np.concatenate(list(clusters.values())))
    if len(separated) < _MIN_SEPARATED_SHARE * len(grid):
        return None

    minor_median, major_median = _median(clusters[minor]), _median(clusters[major])
    z_score = bell(field).z_score
    if abs(z_score(minor_median) - z_score(major_median)) > _MAX_CLUSTER_DISTANCE:
        return None
    # Among ages in days, a few values near 50 may be infants, and not adults in years.
    if field.cohorts and field.cohorts[0] <= misreading(minor_median, minor, major) <= field.cohorts[1]:
        return None
    return _describe(separated, len(grid), field, units, first.share * second.share)


@lru_cache(maxsize=4096)
def _far_apart(field: Field, first: UsualUnit, second: UsualUnit) -> bool:
    """Whether a typical value in either unit would be an absurd one in the other."""
    if not field.typical:
        return False
    median = field.typical[1]
    misread = (misreading(median, first, second), misreading(median, second, first))
    return all(abs(bell(field).z_score(value)) >= _FAR_APART for value in misread)


def _median(ordered: np.ndarray) -> float:
    return float(ordered[len(ordered) // 2])
