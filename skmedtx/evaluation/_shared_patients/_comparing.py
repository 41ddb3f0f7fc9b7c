"""Comparing two records field by field, and how surprising each agreement would be in strangers."""

from dataclasses import dataclass

import numpy as np

from skmedtx._utils._compiled import compiled
from skmedtx.evaluation._shared_patients._evidence import (
    LEAST_NEW_VARIANCE,
    MOST_COARSE_VALUES,
    TINY,
    count_alike,
    new_variance,
    surprise_given_earlier_fields,
)
from skmedtx.evaluation._shared_patients._records import Records

# Rounding moves a value by under half of its source's step, so values a whole step apart differ.
_UNDER_HALF = 0.499
# The share by which storing a value in single precision can move it.
_SINGLE_PRECISION = 2e-7
# Two sources round alike if the finer step is at least this share of the coarser.
_SAME_ROUNDING = 0.99
# Keeps the chance that strangers agree on a field below 1.
_LEAST_SURPRISE = 0.01
# Even on a very common value, strangers are taken to differ this often, so differing is weak evidence.
_LEAST_CHANCE_TO_DIFFER = 0.5
# The part of flags' and grades' evidence that is taken field by field. The rest is from their joint pattern.
_INDEPENDENT_SHARE = 0.25


@dataclass(frozen=True)
class Agreements:
    """How candidate pairs compare. Each array is pair x field."""

    same: np.ndarray
    differ: np.ndarray  # both are false where a value is missing, or the field is derived from others
    surprise: np.ndarray  # minus the log of the chance that strangers would agree
    against_chance: np.ndarray  # minus the log of the chance that strangers would compare as these do

    def weights(self, reliability: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Each pair's log likelihood ratio of one patient to two, from the fields that are `used`."""
        return (
            self.against_chance @ used
            + self.same @ (np.log(reliability) * used)
            + self.differ @ (np.log1p(-reliability) * used)
        )


def compare_pairs(records: Records, left: np.ndarray, right: np.ndarray, fields: np.ndarray) -> Agreements:
    """Compare pairs of rows, from the same two sources, on `fields`."""
    sources = [records.sources[left[0]], records.sources[right[0]]]
    agree, rarity = (each[:, fields] for each in agreeing_fields(records, left, right))
    known = ~np.isnan(records.values[left] + records.values[right])[:, fields]

    # Three things make an agreement less surprising than its value is rare.
    new_share = new_variance(records, sources, fields)
    surprise = surprise_given_earlier_fields(rarity, new_share)
    surprise = np.maximum(
        surprise - _cost_of_two_grids(records.rounding[sources][:, fields]), _LEAST_SURPRISE
    )
    coarse = records.n_distinct[sources][:, fields].min(axis=0) <= MOST_COARSE_VALUES
    if coarse.any():
        one_by_one = (surprise * known)[:, coarse].sum(axis=1)
        surprise[:, coarse] *= _pattern_discount(records, left, right, fields[coarse], one_by_one)[:, None]

    known &= new_share >= LEAST_NEW_VARIANCE
    same, differ = agree & known, ~agree & known
    chance_to_differ = np.maximum(-np.expm1(-surprise), _LEAST_CHANCE_TO_DIFFER)
    against_chance = np.select([same, differ], [surprise, -np.log(chance_to_differ)])
    return Agreements(same, differ, surprise, against_chance)


def _cost_of_two_grids(rounding: np.ndarray) -> np.ndarray:
    """Where two sources round differently, a value can lie within rounding of two of the other's."""
    finer, coarser = rounding.min(axis=0), rounding.max(axis=0)
    ratio = finer / np.where(coarser > 0, coarser, 1)
    return np.where(finer < _SAME_ROUNDING * coarser, np.log1p(ratio), 0)


def _pattern_discount(
    records: Records, left: np.ndarray, right: np.ndarray, fields: np.ndarray, one_by_one: np.ndarray
) -> np.ndarray:
    """The share of its coarse fields' surprise that each pair keeps.

    Flags and grades come in patterns, so the sum of their surprises, `one_by_one`, overstates how rare
    the whole pattern is.
    """
    rarities = [
        records.sizes[records.sources[rows[0]]] / count_alike(records, rows, fields) for rows in (left, right)
    ]
    together = np.log(np.minimum(*rarities))
    return np.minimum(_INDEPENDENT_SHARE + (1 - _INDEPENDENT_SHARE) * together / (one_by_one + TINY), 1)


def agreeing_fields(records: Records, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each pair agrees on each field to within rounding, and how surprising that would be."""
    return _agreeing_fields(records.values, records.surprise, records.sources, records.rounding, left, right)


@compiled()
def _agreeing_fields(
    values: np.ndarray,
    surprise: np.ndarray,
    sources: np.ndarray,
    rounding: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    agree = np.empty((len(left), values.shape[1]), np.bool_)
    lesser_surprise = np.empty(agree.shape, np.float32)
    for pair in range(len(left)):
        one, other = left[pair], right[pair]
        for field in range(values.shape[1]):
            steps = rounding[sources[one], field] + rounding[sources[other], field]
            tolerance = _UNDER_HALF * steps + _SINGLE_PRECISION * abs(values[one, field])
            agree[pair, field] = abs(values[one, field] - values[other, field]) <= tolerance
            lesser_surprise[pair, field] = min(surprise[one, field], surprise[other, field])
    return agree, lesser_surprise
