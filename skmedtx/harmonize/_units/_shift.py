"""How a column's values have moved between two sets of rows: as by another unit, or as by other patients."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from skmedtx.clinical._units import UNCHANGED, Conversion
from skmedtx.harmonize._quantiles import LEVELS, MEDIAN
from skmedtx.harmonize._units._records import Census

_Z_SCORES = ndtri(LEVELS)
# The standard error of each quantile of a normal distribution, times the root of the number of values.
_QUANTILE_ERRORS = np.sqrt(LEVELS * (1 - LEVELS) * 2 * math.pi) * np.exp(_Z_SCORES**2 / 2)
_MOST_MISFIT = 1.6  # the root mean square of some standard errors, which chance seldom exceeds
_MOST_ERROR = 2.5  # the same for the largest of five
_TINY = 1e-12  # stands in for 0 and below, which have no logarithm

# How far a quantile strays besides, in standard deviations of the patients:
SAME_PATIENTS = 0.08  # from one period to the next,
OTHER_PATIENTS = 0.4  # and from one ward to another.


@dataclass(frozen=True)
class Shift:
    """One column in two sets of rows."""

    before: Census
    now: Census

    @property
    def n_values(self) -> int:
        """On the side that has fewer."""
        return min(self.before.n_described, self.now.n_described)

    def is_undone(self, old: Conversion, new: Conversion, leeway: float) -> bool:
        """Whether all quantiles agree if the values were in the `old` unit and are now in the `new`."""
        errors = self._errors(old, new, leeway)
        return are_small(errors) and bool(errors.max() < _MOST_ERROR)

    def move(self) -> float:
        """How far the median has moved, in standard errors among the same patients."""
        return float(self._errors(UNCHANGED, UNCHANGED, SAME_PATIENTS)[MEDIAN])

    def is_rounded_otherwise(self) -> bool:
        """Whether the values have other decimals than before, even than the earlier ones of their size."""
        if self.before.decimals is None or self.now.decimals is None:
            return False
        of_lowest, of_all, of_highest = self.before.decimals
        has_risen = self.now.quantiles[MEDIAN] > self.before.quantiles[MEDIAN]
        fewest, most = sorted((of_all, of_highest if has_risen else of_lowest))
        _, decimals, _ = self.now.decimals
        return not fewest <= decimals <= most

    def _errors(self, old: Conversion, new: Conversion, leeway: float) -> np.ndarray:
        """The distance at each quantile that rounding doesn't explain, in standard errors."""
        low_before, high_before = _unrounded(self.before, old)
        low_now, high_now = _unrounded(self.now, new)
        distances = np.maximum(low_now - high_before, low_before - high_now).clip(0)
        slopes = np.gradient(high_before, _Z_SCORES)  # the standard deviation, which skew makes local
        spreads = np.maximum(slopes, max(slopes.mean(), _TINY))
        sampling = _QUANTILE_ERRORS * math.sqrt(1 / self.before.n_described + 1 / self.now.n_described)
        return distances / (spreads * np.hypot(sampling, leeway))


def are_small(errors: ArrayLike) -> bool:
    """Whether chance explains some distances, which are in standard errors."""
    return bool(np.mean(np.square(errors)) < _MOST_MISFIT**2)


def _unrounded(census: Census, convert: Conversion) -> np.ndarray:
    """The logarithms of the least and the most that each quantile was before it was rounded, converted."""
    half_step = 0.5 / 10 ** census.decimals[1] if census.decimals else 0.0
    ends = convert(np.add.outer([-half_step, half_step], census.quantiles))
    return np.log(np.fmax(ends, _TINY))
