"""Describing a source's columns in brief, from a sample of its rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from skmedtx.harmonize._quantiles import LEVELS, MEDIAN
from skmedtx.harmonize._units._records import Census, SourceCensus

SAMPLED_ROWS = 2000
LEAST_FACTOR = 1.4  # between two medians, under which cohorts differ as much as any units do

# The levels at which decimals are counted: among the lowest values, throughout, and among the highest.
_DECIMAL_LEVELS = np.array([np.linspace(*span, 12) for span in ((0.01, 0.15), (0.05, 0.95), (0.85, 0.99))])
_USUAL_DECIMALS = -3  # the third most of those, since 5.0 shows too few and a filled-in mean too many
_POWERS_OF_TEN = 10.0 ** np.arange(5)  # a value that is whole under none of these was never rounded
_FLOAT32_ERROR = 2e-7  # relative

_FEWEST_AT_AN_END = 50  # values
_ENDS_IN_A_COLUMN = 3  # a column must be this many times as long as an end of it
_SHARE_AT_AN_END = 0.1


class Counts(NamedTuple):
    """A column's values in all of a source's rows."""

    stated: Mapping[str, int]  # by unit
    n_unstated: int


class Description(NamedTuple):
    """One source's columns in brief."""

    census: SourceCensus
    ends: list[SourceCensus]  # of their first values and their last, if some could be in two units


def describe(counts: Mapping[str, Counts], sample: np.ndarray) -> Description:
    """`sample` has a row for each column: some of the values that its `Census` describes, in their order."""
    return Description(_census(counts, sample), [_census(counts, end) for end in _unlike_ends(sample)])


def _census(counts: Mapping[str, Counts], sample: np.ndarray) -> SourceCensus:
    ordered, sizes = _in_order(sample)
    quantiles = _at_levels(ordered, sizes, LEVELS)
    decimals = _usual_decimals(_at_levels(ordered, sizes, _DECIMAL_LEVELS.ravel()))
    described = zip(counts.items(), quantiles, sizes.tolist(), decimals.tolist(), strict=True)
    return {column: Census(*own, *summary) for (column, own), *summary in described}


def _unlike_ends(sample: np.ndarray) -> list[np.ndarray]:
    """The columns' two ends, if the medians of some column's are far apart. Otherwise none."""
    if sample.shape[1] < _ENDS_IN_A_COLUMN * _FEWEST_AT_AN_END:
        return []
    ends = _ends(sample)
    medians = _at_levels(*_in_order(np.concatenate(ends)), LEVELS[[MEDIAN]])
    smaller, larger = np.sort(medians.reshape(len(ends), -1), axis=0)
    return ends if ((smaller > 0) & (larger >= LEAST_FACTOR * smaller)).any() else []


def _ends(values: np.ndarray) -> list[np.ndarray]:
    """Each column's first and last values that are not missing, padded with NaN. A short one has none."""
    has_value = ~np.isnan(values)
    sizes = has_value.sum(axis=1, keepdims=True)
    lengths = np.maximum(_SHARE_AT_AN_END * sizes, _FEWEST_AT_AN_END)
    steps = np.arange(int(lengths.max(initial=_FEWEST_AT_AN_END)))
    is_at_end = (steps < lengths) & (sizes >= _ENDS_IN_A_COLUMN * lengths)
    packed = np.append(values[has_value], np.nan)  # the columns end to end, and then the padding
    stops = sizes.cumsum(axis=0)
    return [packed[np.where(is_at_end, places, -1)] for places in (stops - sizes + steps, stops - 1 - steps)]


def _in_order(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column sorted, with its missing values last; and how many others it has."""
    return np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1)


def _at_levels(ordered: np.ndarray, sizes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A row of quantiles for each column."""
    positions = (sizes[:, None] * levels).astype(np.intp)
    return ordered[np.arange(len(sizes))[:, None], positions]


def _usual_decimals(values: np.ndarray) -> np.ndarray:
    """To how many decimals each column is written, given its values at `_DECIMAL_LEVELS`."""
    shifted = np.multiply.outer(_POWERS_OF_TEN, np.abs(values))
    decimals = (np.abs(shifted - np.rint(shifted)) > _FLOAT32_ERROR * shifted).sum(axis=0)
    return np.sort(decimals.reshape(-1, *_DECIMAL_LEVELS.shape))[..., _USUAL_DECIMALS]
